"""`inplay query`: run SQL on the history."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from models.errors import InputError
from tracker.cli.output import FORMATS, add_format_option, print_rows
from tracker.settings import add_data_dir_option, load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sql", metavar="SQL", help="a DuckDB query, or - to read it from standard input")
    add_format_option(parser, (*FORMATS, "parquet"))
    add_data_dir_option(parser)
    parser.epilog = (
        "Tables: games, quotes, states, estimates, signals, bets, feeds, runs, results, player_box. "
        "List a table's columns with: inplay query 'DESCRIBE quotes'"
    )


def run(args: argparse.Namespace) -> int:
    from storage.history.sql import run_query, stream

    if args.format == "parquet" and sys.stdout.isatty():
        raise InputError("Parquet is binary; send it to a file: inplay query SQL --format parquet > result.parquet")
    sql = sys.stdin.read() if args.sql == "-" else args.sql
    with run_query(load_settings(args).data_path, sql) as result:
        if args.format == "parquet":
            with tempfile.TemporaryDirectory() as scratch:
                path = Path(scratch, "result.parquet")
                result.write_parquet(str(path), compression="zstd")
                with path.open("rb") as file:
                    shutil.copyfileobj(file, sys.stdout.buffer)
        else:
            # Selecting from the result numbers any repeated column name, which JSON would otherwise drop.
            named = result.select("*") if args.format == "json" else result
            print_rows(named.columns, stream(named), args.format)
    return 0
