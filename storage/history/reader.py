"""Reading the history from Python."""

import shutil
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, TypeVar

from models.rows import USER, BetRow
from storage.disk import StorageError, tell, unique_name
from storage.history import locks
from storage.history.catalogue import Catalogue, read_catalogue, stored_format
from storage.history.damage import Fault, find_faults
from storage.history.runs import FORMAT, history_folder
from storage.history.scans import literal
from storage.history.schema import TABLES, TIME, columns
from storage.history.upkeep import prepare, tidy
from storage.history.views import leave_out, views_script

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

T = TypeVar("T")

_FRUGAL: Final = {"memory_limit": "128MB", "threads": "2"}
_MOST_NAMED: Final = 10
_told: set[Path] = set()  # a command names a file once, however often it connects


def connect(data_dir: Path | str, *, catalogued: bool = False, frugal: bool = False) -> "DuckDBPyConnection":
    """An in-memory DuckDB connection with the history's tables as views. It holds up no writer and sees new rows.

    A missing or damaged file is named on standard error and left out. With `catalogued` it opens more slowly, and
    DuckDB's own catalogue lists the columns of views not yet used. A `frugal` one works on disk sooner than grow.
    """
    import tempfile

    import duckdb

    with ExitStack() as held:
        folder, catalogue = _opened(Path(data_dir).expanduser(), held)
        held.callback(locks.keep_replaced_files(folder))
        faults = find_faults(folder, catalogue)
        if faults:  # they may be files that another process has just replaced
            faults = find_faults(folder, read_catalogue(folder))
        name_faults(faults)
        spill = Path(tempfile.gettempdir(), f"inplay-{unique_name()}")
        connection = duckdb.connect(config={"temp_directory": str(spill), **(_FRUGAL if frugal else {})})
        connection.execute(f"{leave_out(fault.path for fault in faults)}; {views_script(folder, catalogued)}")
        weakref.finalize(connection, held.pop_all().close)
    return connection


def _opened(data_dir: Path, held: ExitStack) -> tuple[Path, Catalogue]:
    """The folder to read. One that can't be written to is read as it is or, if in an older format, from a copy."""
    import tempfile

    try:
        prepare(data_dir)
        return data_dir, tidy(data_dir)
    except StorageError:
        found = stored_format(data_dir)
        if not found:
            raise
        if found == FORMAT:
            return data_dir, read_catalogue(data_dir)
    copy = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="inplay-")))
    shutil.copytree(history_folder(data_dir), history_folder(copy), copy_function=shutil.copyfile)
    for path in filter(Path.is_dir, copy.rglob("*")):
        path.chmod(0o700)
    prepare(copy)
    return copy, tidy(copy)


def name_faults(faults: Sequence[Fault]) -> None:
    if new := [fault for fault in faults if fault.path not in _told]:
        take_as_named(new)
        for fault in new[:_MOST_NAMED]:
            tell(f"{fault}; `inplay doctor` can deal with it")
        if new[_MOST_NAMED:]:
            tell(f"{len(new) - _MOST_NAMED:,} more files are missing or damaged; `inplay doctor` lists them")


def take_as_named(faults: Iterable[Fault]) -> None:
    """For a command that names these files in its own way."""
    _told.update(fault.path for fault in faults)


def past_damage(data_dir: Path, read: Callable[[], T]) -> T:
    """Call a function that connects and reads. If a file proves damaged within, name it and call again without it."""
    import duckdb

    try:
        return read()
    except duckdb.Error as error:
        if not found_hidden_damage(data_dir, error):
            raise
    return read()


def found_hidden_damage(data_dir: Path, error: Exception) -> bool:
    """After a read has failed: check every byte, and say whether that found a file to leave out next time."""
    import duckdb

    in_the_sql = duckdb.ParserException | duckdb.BinderException | duckdb.CatalogException | duckdb.ConversionException
    if isinstance(error, in_the_sql | duckdb.InterruptException):
        return False
    try:
        faults = find_faults(data_dir, read_catalogue(data_dir), thorough=True)
    except StorageError:
        return False
    found = any(fault.path not in _told for fault in faults)
    name_faults(faults)
    return found


def read_rows(
    connection: "DuckDBPyConnection", kind: type[T], where: str = "true", parameters: Sequence[object] = ()
) -> list[T]:
    """Rows as the engine made them, in time order: `read_rows(connection, EstimateRow, "game = ?", [game])`."""
    table = next(table for table, row in TABLES.items() if row is kind)
    return [kind(*row) for row in connection.execute(_select(table, table, where), parameters).fetchall()]


def open_bets(data_dir: Path, *, settled_since_ns: int | None = None) -> list[BetRow]:
    """The bets that a live run carries on with. A replay's paper bets are not among them.

    They are the unsettled ones, and those settled since `settled_since_ns`, whose result may yet be corrected.
    """
    if not any(history_folder(data_dir).glob("runs/*/bets.*.parquet")):
        return []
    wanted = "result = 'open'" + (f" OR epoch_ns(updated) >= {settled_since_ns:d}" if settled_since_ns else "")
    query = _select("bets", "stored.latest_bets", f"({wanted}) AND (live OR ground = {literal(USER)})")
    return sorted((BetRow(*row) for row in recall(data_dir, query)), key=lambda bet: (bet.ts_ns, bet.bet))


def recall(data_dir: Path, query: str) -> list[tuple[Any, ...]]:
    """A query's rows, for a recording that is about to start. If the history can't give them, it starts without."""
    import duckdb

    def read() -> list[tuple[Any, ...]]:
        with connect(data_dir) as connection:
            return connection.execute(query).fetchall()

    try:
        return past_damage(data_dir, read)
    except (duckdb.Error, StorageError, OSError) as error:
        stored_format(data_dir)  # a newer format is no damage, and stops the recording
        tell(f"going on without the earlier runs' games and bets: {str(error).splitlines()[0]}")
        return []


def _select(table: str, view: str, where: str) -> str:
    fields = (f'epoch_ns("{name}")' if kind == TIME else f'"{name}"' for _, name, kind, _ in columns(table))
    numbered = f"SELECT *, row_number() OVER () AS stored_order FROM {view} WHERE {where}"
    return f"SELECT {', '.join(fields)} FROM ({numbered}) ORDER BY ts, stored_order"
