"""Tables that come from files of past results, not from the engine."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from storage.disk import publish, unique_name
from storage.history.reader import connect
from storage.history.runs import history_folder
from storage.history.schema import IMPORTED
from storage.history.views import prepare

if TYPE_CHECKING:
    import pandas as pd


def store_imported(data_dir: Path, table: str, frame: "pd.DataFrame", key: Sequence[str]) -> int:
    """Add rows to `results` or `player_box`, and return how many rows the table gained.

    A row whose `key` columns match a stored row updates it, and its empty cells leave what was known.
    """
    import tempfile

    if table not in IMPORTED:
        raise ValueError(f"{table} is not one of {', '.join(IMPORTED)}")
    if frame.empty:
        return 0
    prepare(data_dir)
    before = _count(data_dir, table)
    with connect(data_dir) as connection, tempfile.TemporaryDirectory() as scratch:
        connection.register("frame", frame.drop_duplicates(list(key), keep="last"))
        # A column with nothing in it has no reliable type, so it must not widen the type that other imports gave it.
        cells = [_cell(name, empty=bool(frame[name].isna().all())) for name in frame.columns]
        identity = ", ".join(f"coalesce({_quoted(name)}::VARCHAR, '')" for name in key)
        rows = f"SELECT *, concat_ws(chr(31), {identity}) AS _key FROM (SELECT {', '.join(cells)} FROM frame)"
        draft = Path(scratch, "rows.parquet")
        connection.sql(rows).write_parquet(str(draft), compression="zstd")
        publish(history_folder(data_dir) / table / f"{unique_name()}.parquet", draft.read_bytes())
    prepare(data_dir)
    return _count(data_dir, table) - before


def _count(data_dir: Path, table: str) -> int:
    with connect(data_dir) as connection:
        return int(connection.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0])


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _cell(name: str, empty: bool) -> str:
    value = f"{_quoted(name)}::DATE" if name == "date" else "NULL::BOOLEAN" if empty else _quoted(name)
    return f"{value} AS {_quoted(name)}"
