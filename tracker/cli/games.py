"""`inplay games`: list the games in the history."""

import argparse
from typing import Final

from tracker.cli.options import add_data_dir_option, add_format_option
from tracker.output import print_rows, warn
from tracker.settings import load_settings

_FOR_READING: Final = """
    strftime(coalesce(start, ts), '%Y-%m-%d %H:%M') AS "time (UTC)", game, sport, league, home, away,
    home_score || '-' || away_score || if(inferred, ' (inferred)', '') AS score, status, fault"""
_FOR_PROGRAMS: Final = "game, sport, league, home, away, start, home_score, away_score, status, inferred, fault, ts"
_SEARCHED: Final = "concat_ws(' ', game, sport, league, home, away, status)"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="only games with this team, league, sport or status")
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    from storage.history.scans import literal
    from storage.history.sql import run_query

    data_dir = load_settings(args).data_path
    found = (f"contains(lower(strip_accents({_SEARCHED})), lower(strip_accents({literal(w)})))" for w in args.words)
    sql = f"""
        SELECT {_FOR_READING if args.format == "table" else _FOR_PROGRAMS} FROM games
        WHERE {" AND ".join(found) or "true"} ORDER BY coalesce(start, ts), game"""
    with run_query(data_dir, sql) as (columns, found_rows):
        rows = list(found_rows)
    if args.format != "table":
        print_rows(columns, rows, args.format)
    elif rows:
        filled = [i for i in range(len(columns)) if any(row[i] for row in rows)]
        print_rows([columns[i] for i in filled], ([row[i] for i in filled] for row in rows))
    elif args.words:
        warn(f"no stored game matches {' '.join(args.words)}")
    else:
        warn(f"no games in {data_dir} yet; add some with `inplay watch` or `inplay replay FILE`")
    return 0
