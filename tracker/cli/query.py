"""`inplay query`: run SQL on the history."""

import argparse
import shutil
import sys
import tempfile
from itertools import count
from pathlib import Path

from models.errors import InputError
from storage.history.schema import IMPORTED, TABLES
from tracker.cli.options import add_data_dir_option, add_format_option
from tracker.output import FORMATS, print_rows
from tracker.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sql", metavar="SQL", help="a DuckDB query, or - to read it from standard input")
    add_format_option(parser, (*FORMATS, "parquet"))
    add_data_dir_option(parser)
    parser.epilog = (
        f"Tables: {', '.join([*TABLES, 'runs', *IMPORTED])}. "
        "List a table's columns with: inplay query 'DESCRIBE quotes'"
    )


def run(args: argparse.Namespace) -> int:
    from storage.history.sql import export_parquet, run_query

    if args.format == "parquet" and sys.stdout.isatty():
        raise InputError("Parquet is binary; send it to a file: inplay query SQL --format parquet > result.parquet")
    sql = sys.stdin.read() if args.sql == "-" else args.sql
    data_dir = load_settings(args).data_path
    if args.format == "parquet":
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "result.parquet")
            export_parquet(data_dir, sql, path)
            with path.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
    else:
        with run_query(data_dir, sql) as (names, rows):
            if names == ["explain_key", "explain_value"] and args.format == "table":
                names, rows = ["plan"], ([line] for _, plan in rows for line in plan.splitlines())
            print_rows(_distinct(names) if args.format == "json" else names, rows, args.format)
    return 0


def _distinct(names: list[str]) -> list[str]:
    """Number a repeated column name, since a JSON object would keep only one of its values."""
    distinct: list[str] = []
    for name in names:
        distinct.append(next(one for n in count() if (one := f"{name}_{n}" if n else name) not in distinct))
    return distinct
