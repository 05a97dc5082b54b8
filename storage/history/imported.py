"""Tables that come from files of past results, not from the engine."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from storage.disk import publish, unique_name
from storage.history.runs import history_folder
from storage.history.schema import IMPORTED
from storage.history.views import imported_select, prepare

if TYPE_CHECKING:
    import pandas as pd


def store_imported(data_dir: Path, table: str, frame: "pd.DataFrame", key: Sequence[str]) -> int:
    """Add rows to `results` or `player_box`, and return how many rows the table gained.

    A row whose `key` columns match a stored row updates it, and its empty cells leave what was known.
    """
    import tempfile

    import duckdb

    if table not in IMPORTED:
        raise ValueError(f"{table} is not one of {', '.join(IMPORTED)}")
    if frame.empty:
        return 0
    prepare(data_dir)
    folder = history_folder(data_dir)
    with duckdb.connect() as connection, tempfile.TemporaryDirectory() as scratch:

        def count() -> int:
            return int(connection.execute(f"SELECT count(*) FROM ({imported_select(folder, table)})").fetchall()[0][0])

        before = count()
        connection.execute("SET TimeZone = 'UTC'")
        connection.register("frame", frame.drop_duplicates(list(key), keep="last"))
        rows = "SELECT * REPLACE (date::DATE AS date) FROM frame" if "date" in frame else "FROM frame"
        identity = ", ".join(f"""coalesce("{name}"::VARCHAR, '')""" for name in key)
        draft = Path(scratch, "rows.parquet")
        keyed = connection.sql(f"SELECT *, concat_ws(chr(31), {identity}) AS _key FROM ({rows})")
        keyed.write_parquet(str(draft), compression="zstd")
        publish(folder / table / f"{unique_name()}.parquet", draft.read_bytes())
        prepare(data_dir)
        return count() - before
