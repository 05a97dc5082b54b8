"""Reading the history from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from models.rows import USER, BetRow
from storage.disk import StorageError, unique_name
from storage.history.runs import history_folder
from storage.history.schema import TABLES, TIME, columns
from storage.history.views import check_history, prepare, views_script

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

T = TypeVar("T")


def connect(data_dir: Path | str, *, catalogued: bool = True) -> "DuckDBPyConnection":
    """An in-memory DuckDB connection with the history's tables as views. It locks nothing and sees new rows.

    Without `catalogued` a large history opens sooner, but DuckDB's catalogue lacks the columns of views not yet used.
    """
    import tempfile

    import duckdb

    folder = Path(data_dir).expanduser()
    try:
        prepare(folder)
    except StorageError:
        if not check_history(folder):  # a history that can't be written to can still be read
            raise
    spill = Path(tempfile.gettempdir(), f"inplay-{unique_name()}")
    connection = duckdb.connect(config={"temp_directory": str(spill)})
    connection.execute(views_script(folder, catalogued))
    return connection


def read_rows(
    connection: "DuckDBPyConnection",
    kind: type[T],
    where: str = "true",
    parameters: Sequence[object] = (),
    *,
    apart: bool = False,
) -> list[T]:
    """Rows as the engine made them, in time order: `read_rows(connection, EstimateRow, "game = ?", [game])`.

    With `apart`, games that share an id are named `ID#1`, `ID#2` and so on.
    """
    table = next(table for table, row in TABLES.items() if row is kind)
    query = _select(table, f"apart('{table}')" if apart else table, where)
    return [kind(*row) for row in connection.execute(query, parameters).fetchall()]


def open_bets(data_dir: Path) -> list[BetRow]:
    """The unsettled bets that a live run carries on with. A replay's paper bets are not among them."""
    if not any(history_folder(data_dir).glob("runs/*/bets.*.parquet")):
        return []
    with connect(data_dir, catalogued=False) as connection:
        query = _select("bets", "stored.bets", "result = 'open' AND (live OR ground = ?)")
        return [BetRow(*row) for row in connection.execute(query, [USER]).fetchall()]


def _select(table: str, view: str, where: str) -> str:
    fields = (f'epoch_ns("{name}")' if kind == TIME else f'"{name}"' for _, name, kind, _ in columns(table))
    numbered = f"SELECT *, row_number() OVER () AS stored_order FROM {view} WHERE {where}"
    return f"SELECT {', '.join(fields)} FROM ({numbered}) ORDER BY ts, stored_order"
