"""Pieces of SQL that read segments, and the connection on which the history's upkeep runs them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Final

import msgspec

from storage.disk import StorageError, unique_name
from storage.history.catalogue import Entry
from storage.history.runs import history_folder, run_folder
from storage.history.schema import column_names, columns

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_UPKEEP_MEMORY: Final = "300MB"  # beyond this, DuckDB works on disk


def literal(text: object) -> str:
    return "NULL" if text is None else "'" + str(text).replace("'", "''") + "'"


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def values(rows: Sequence[Sequence[object]], **types: str) -> str:
    """Rows as a table whose columns have these names and SQL types."""
    records = msgspec.json.encode([dict(zip(types, row, strict=True)) for row in rows]).decode()
    shape = msgspec.json.encode([types]).decode()
    return f"(SELECT unnest(from_json({literal(records)}, {literal(shape)}), max_depth := 2))"


def read_segments(table: str, files: Iterable[str]) -> str:
    """Reads files or patterns. Columns are matched by name, and have their defaults in older segments."""
    stored = [(column.name, column.type, column.default) for column in columns(table)]
    schema = ", ".join(
        f"'{name}': {{name: '{name}', type: '{kind}', default_value: {literal(default)}}}"
        for name, kind, default in (*stored, ("run", "VARCHAR", None), ("live", "BOOLEAN", None))
    )
    # The stated size makes DuckDB look at the other side of a join first, however few rows it expects.
    return f"""read_parquet([{", ".join(map(literal, files))}],
        schema = MAP {{{schema}}},
        hive_partitioning = false, allow_empty = true, explicit_cardinality = 1000000000000)"""


def with_run(table: str) -> str:
    """The columns of a `segment` joined to its `files`: the table's, whose run it is, and its place in that run."""
    return f"""{", ".join(f'segment."{name}"' for name in column_names(table))},
        coalesce(segment.run, files.run) AS run, coalesce(segment.live, files.live) AS live,
        segment.filename AS file, segment.file_row_number AS place"""


def rows_in(data_dir: Path, entries: Iterable[Entry], table: str) -> str | None:
    """A table's rows in these folders, or None if they have none."""
    import glob

    files = [
        (str(run_folder(data_dir, entry.name) / segment.file), entry.name, entry.live)
        for entry in entries
        for segment in entry.segments
        if segment.table == table
    ]
    if not files:
        return None
    listed = values(files, path="VARCHAR", run="VARCHAR", live="BOOLEAN")
    segments = read_segments(table, (glob.escape(path) for path, _, _ in files))
    # With the bare file name, DuckDB would compare each file with every other.
    return f"(SELECT {with_run(table)} FROM {segments} segment JOIN {listed} files ON concat(filename, '') = path)"


def series(table: str) -> str:
    """Names one selection's quotes at one venue, or those that a signal, an order or a bet is on."""
    names = column_names(table)
    if not {"venue", "market", "selection", "line"} <= set(names):
        return "''"
    period = "period" if "period" in names else "'full'"
    three_way = "if(three_way, '3', '')" if "three_way" in names else "''"
    return f"concat_ws('|', venue, market, selection, coalesce(printf('%.3f', line + 0.0), ''), {period}, {three_way})"


@contextmanager
def upkeep_connection(data_dir: Path) -> Iterator["DuckDBPyConnection"]:
    import duckdb

    spill = history_folder(data_dir) / "drafts" / unique_name()
    try:
        with duckdb.connect(config={"temp_directory": str(spill), "memory_limit": _UPKEEP_MEMORY}) as connection:
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield connection
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        raise StorageError(
            f"cannot tidy the history: {str(error).splitlines()[0]}; what was stored is intact"
        ) from None
