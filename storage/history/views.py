"""The SQL that turns a data folder into tables. Every reader uses it, inplay and plain DuckDB clients alike."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path
from string import Template
from typing import Final

from models.rows import DELETED, LATEST_BY, USER
from storage.history import runs
from storage.history.catalogue import CATALOGUE
from storage.history.scans import literal, quoted, read_segments, with_run
from storage.history.schema import IMPORTED, TABLES, column_names

VIEWS_FILE: Final = "views.sql"
BLANK: Final = "blank.parquet"  # DuckDB needs one file to open, even for an empty table
_OWN_VIEWS: Final = ("games", "bets", "parameters")  # those that the template spells out


def views_script(data_dir: Path, catalogued: bool = True) -> str:
    history = runs.history_folder(data_dir)
    defined_as = "AS" if catalogued else "WITH (defer_binding) AS"
    template = Template(Path(__file__).with_name(VIEWS_FILE).read_text(encoding="utf-8"))
    return template.substitute(
        {f"{table}_columns": quoted(column_names(table)) for table in _OWN_VIEWS},
        **{table: imported_select(history, table) for table in IMPORTED},
        **{f"{table}_rows": _stored_rows(history, table) for table in _OWN_VIEWS},
        tables="\n\n".join(_plain_view(history, table, defined_as) for table in TABLES if table not in _OWN_VIEWS),
        catalogue=_pattern(history, CATALOGUE),
        manifests=_pattern(history, f"runs/*/{runs.MANIFEST}"),
        open_manifests=_pattern(history, f"runs/*/{runs.OPEN_MANIFEST}"),
        runs_folder=literal(f"{history / 'runs'}{os.sep}"),
        separator=literal(os.sep),
        grace_us=runs.GRACE_S * 10**6,
        format=runs.FORMAT,
        AS=defined_as,
        user=literal(USER),
        deleted=literal(DELETED),
    )


def leave_out(paths: Iterable[Path]) -> str:
    """SQL that has the views answer without these files, where they would otherwise stop at the first."""
    return f"SET VARIABLE left_out = [{', '.join(map(literal, paths))}]::VARCHAR[]"


def imported_select(history: Path, table: str, *, keyed: bool = False) -> str:
    """One row for each key, with each column's latest value."""
    if not any(history.glob(f"{table}/*.parquet")):
        empty = (column.split() for column in IMPORTED[table].split(", "))
        return f"SELECT {', '.join(f'NULL::{kind} AS {name}' for name, kind in empty)} WHERE false"
    files = f"read_parquet({_pattern(history, f'{table}/*.parquet')}, union_by_name = true, hive_partitioning = false)"
    key = ", _key" if keyed else ""
    return f"SELECT arg_max(COLUMNS(* EXCLUDE _key), filename){key} FROM {files} GROUP BY _key ORDER BY _key"


def _glob(history: Path, pattern: str) -> str:
    return str(Path(glob.escape(str(history)), pattern))


def _pattern(history: Path, pattern: str) -> str:
    return literal(_glob(history, pattern))


def _stored_rows(history: Path, table: str) -> str:
    """A table's rows in the segments that count.

    Joining on the file's name makes DuckDB leave other files unopened, if at most 256 are wanted. The tail is read
    apart so that it always is, since its replaced segments get deleted during a game.
    """
    parts = [
        f"""SELECT {with_run(table)}
    FROM {read_segments(table, [_glob(history, BLANK), _glob(history, f"runs/*/{table}.*{ending}")])} segment
    JOIN files ON segment.filename = files.path AND files.path GLOB '*{ending}'"""
        for ending in ("[0-9].parquet", runs.TAIL)
    ]
    files = f"FROM stored.files('{table}', {_pattern(history, f'runs/*/{table}.*.parquet')})"
    return f"(WITH files AS MATERIALIZED ({files})\n    {parts[0]}\n    UNION ALL {parts[1]})"


def _plain_view(history: Path, table: str, defined_as: str) -> str:
    latest = ""
    if table in LATEST_BY:
        key = quoted(("game", *LATEST_BY[table]))
        order = "ts DESC, live DESC, run DESC, file DESC, place DESC"
        latest = f"\nQUALIFY row_number() OVER (PARTITION BY {key} ORDER BY {order}) = 1"
    rows = f"SELECT {quoted(column_names(table))}\nFROM {_stored_rows(history, table)}{latest}"
    return f"CREATE OR REPLACE VIEW {table} {defined_as} {rows};"
