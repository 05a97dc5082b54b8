"""Tables that come from files of past results, not from the engine."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Final

from storage.disk import publish, unique_name
from storage.history.damage import check_segments
from storage.history.reader import name_faults
from storage.history.runs import Segment, history_folder
from storage.history.scans import literal
from storage.history.schema import IMPORTED
from storage.history.upkeep import changing, prepare
from storage.history.views import imported_select

if TYPE_CHECKING:
    import pandas as pd

_MOST_FILES: Final = 16  # of one table; with more, they are merged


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
    with changing(data_dir) as change, duckdb.connect() as connection, tempfile.TemporaryDirectory() as scratch:
        name_faults(list(check_segments(folder, change.imports, thorough=True)))

        def count() -> int:
            return int(connection.execute(f"SELECT count(*) FROM ({imported_select(folder, table)})").fetchall()[0][0])

        def store(rows: str) -> None:
            draft, name = Path(scratch, "rows.parquet"), f"{table}/{unique_name()}.parquet"
            ((stored,),) = connection.execute(f"COPY ({rows}) TO {literal(draft)} (COMPRESSION zstd)").fetchall()
            publish(folder / name, content := draft.read_bytes())
            change.imports = [*change.imports, Segment.of(name, stored, content)]

        before = count()
        connection.execute("SET TimeZone = 'UTC'")
        connection.register("frame", frame.drop_duplicates(list(key), keep="last"))
        rows = "SELECT * REPLACE (date::DATE AS date) FROM frame" if "date" in frame else "FROM frame"
        identity = ", ".join(f"""coalesce("{name}"::VARCHAR, '')""" for name in key)
        store(f"SELECT *, concat_ws(chr(31), {identity}) AS _key FROM ({rows})")
        merged = sorted(folder.glob(f"{table}/*.parquet"))
        if len(merged) > _MOST_FILES:
            store(imported_select(folder, table, keyed=True))
            change.imports = [one for one in change.imports if folder / one.file not in merged]
        gained = count() - before
    for path in merged if len(merged) > _MOST_FILES else ():
        path.unlink(missing_ok=True)  # until then it only repeats the newest file
    prepare(data_dir)
    return gained
