"""The SQL that turns a data folder into tables. Every reader uses it, inplay and plain DuckDB clients alike."""

import glob
from pathlib import Path
from string import Template
from typing import Final

from models.rows import DELETED, LATEST_BY, USER
from storage.disk import StorageError, check_format, publish
from storage.history import runs, segments
from storage.history.folder import tidy
from storage.history.schema import IMPORTED, TABLES, columns

VIEWS_FILE: Final = "views.sql"
_RECORDERS_APART_US: Final = 250_000  # how far apart two recorders may get the same message
_BLANK: Final = "blank.parquet"  # DuckDB needs one file to open, even for an empty table


def prepare(data_dir: Path) -> None:
    """Make a data folder ready for writing and for plain clients."""
    folder = runs.history_folder(data_dir)
    if check_history(data_dir) < runs.FORMAT:
        publish(folder / _BLANK, segments.encode("covers", []))
        publish(folder / "format", b"%d\n" % runs.FORMAT)
    script, path = views_script(data_dir).encode(), Path(data_dir, VIEWS_FILE)
    if not path.exists() or path.read_bytes() != script:
        publish(path, script)
    tidy(data_dir)


def check_history(data_dir: Path) -> int:
    """Return the history's format, or 0 if nothing was ever stored. Refuse a newer format."""
    path = runs.history_folder(data_dir) / "format"
    try:
        found = int(path.read_bytes())
    except FileNotFoundError:
        return 0
    except NotADirectoryError:
        raise StorageError(f"{data_dir}: a file, where the data folder should be") from None
    except ValueError:
        raise StorageError(f"{path}: damaged; it should hold the history's format version, {runs.FORMAT}") from None
    check_format(path, found, runs.FORMAT)
    return found


def views_script(data_dir: Path, catalogued: bool = True) -> str:
    folder = runs.history_folder(data_dir)
    scans = {table: _scan(folder, table) for table in TABLES}
    rule = _template("rule.sql").substitute(scans, slack=_RECORDERS_APART_US, never=10**18).strip()
    own = _template(VIEWS_FILE).template
    others = [
        _plain_view(table, rule, scans[table]) for table in TABLES if f"VIEW {table} " not in own and table != "covers"
    ]
    return _template(VIEWS_FILE).substitute(
        {f"{table}_columns": ", ".join(f'"{column.name}"' for column in columns(table)) for table in TABLES},
        **scans,
        **{table: imported_select(folder, table) for table in IMPORTED},
        rule=rule,
        others="\n".join(others),
        deleted=literal(DELETED),
        manifests=_pattern(folder, f"runs/*/{runs.MANIFEST}"),
        grace_us=runs.GRACE_S * 10**6,
        format=runs.FORMAT,
        AS="AS" if catalogued else "WITH (defer_binding) AS",
        user=literal(USER),
    )


def _plain_view(table: str, rule: str, scan: str) -> str:
    names = ", ".join(f'"{column.name}"' for column in columns(table))
    key = ", ".join(f'r."{name}"' for name in ("game", *LATEST_BY.get(table, ())))
    latest = f"QUALIFY row_number() OVER (PARTITION BY {key} ORDER BY ts DESC, r.rank, position DESC) = 1"
    return f"""CREATE OR REPLACE VIEW {table} AS {rule} SELECT {names} FROM {scan} r
ANTI JOIN hidden h ON h.rank = r.rank AND h.game = r.game AND h.series = '' AND epoch_us(ts) BETWEEN h.first AND h.last
{latest if table in LATEST_BY else ""};"""


def imported_select(folder: Path, table: str) -> str:
    """One row for each key, with each column's latest value."""
    if not any(folder.glob(f"{table}/*.parquet")):
        empty = (column.split() for column in IMPORTED[table].split(", "))
        return f"SELECT {', '.join(f'NULL::{kind} AS {name}' for name, kind in empty)} WHERE false"
    files = f"read_parquet({_pattern(folder, f'{table}/*.parquet')}, union_by_name = true, hive_partitioning = false)"
    return f"SELECT arg_max(COLUMNS(* EXCLUDE _key), filename) FROM {files} GROUP BY _key ORDER BY _key"


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def _template(name: str) -> Template:
    return Template(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _pattern(folder: Path, pattern: str) -> str:
    return literal(Path(glob.escape(str(folder)), pattern))


def _scan(folder: Path, table: str) -> str:
    """A table's rows in the segments that count. Columns are matched by name, and are empty in older segments."""
    schema = ", ".join(
        f"'{name}': {{name: '{name}', type: '{kind}', default_value: {'NULL' if default is None else literal(default)}}}"
        for _, name, kind, default in columns(table)
    )

    def part(ending: str, joined_on: str) -> str:
        # The stated size makes DuckDB look at the list of files first, however few rows it expects.
        return f"""
    SELECT segment.*, files.rank, files.live, (files.file, segment.file_row_number) AS position
    FROM read_parquet([{_pattern(folder, _BLANK)}, {_pattern(folder, f"runs/*/{table}.*{ending}")}],
        schema = MAP {{{schema}}},
        hive_partitioning = false, allow_empty = true, explicit_cardinality = 1000000000000) segment
    JOIN files ON {joined_on} = files.path AND files.file GLOB '{table}.*{ending}'"""

    # Joining on the bare file name makes DuckDB leave other files unopened, which the tail needs, since its replaced
    # segments get deleted. That costs time in the square of the number of files, so the sealed part avoids it.
    sealed, tail = part("[0-9].parquet", "concat(segment.filename, '')"), part(runs.TAIL, "segment.filename")
    return f"({sealed}\n    UNION ALL{tail})"
