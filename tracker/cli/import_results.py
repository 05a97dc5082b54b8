"""`inplay import`: past results, closing odds and box scores into the history."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from models.errors import InputError
from tracker.cli.options import (
    add_data_dir_option,
    add_date_order_option,
    add_format_option,
    add_price_format_option,
    day_first,
)
from tracker.output import print_rows, progress, warn
from tracker.settings import load_settings

if TYPE_CHECKING:
    from feeds.files.results import Batch, Options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Recognises football-data.co.uk season files, nflverse games.csv and the aussportsbetting workbook. Any other "
        "CSV, Parquet file or workbook needs the columns date, home, away, home_score and away_score, and may have "
        "odds_home, odds_draw, odds_away and home_line. Box scores need date, team, player and minutes."
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file, or a folder of them")
    parser.add_argument("--league", help="the league of every game (default: from the file or its name)")
    parser.add_argument("--sport", type=str.lower, help="soccer, nfl, nba, afl or another name (default: likewise)")
    add_date_order_option(parser)
    add_price_format_option(parser)
    parser.add_argument("--early-odds", action="store_true", help="the file's odds are from before the close")
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    from feeds.files.results import Options, read_results
    from tracker.fitting.prematch.importing import tables_in

    data_dir = load_settings(args).data_path
    options = Options(
        sport=args.sport,
        league=args.league,
        day_first=day_first(args),
        price_format=args.price_format,
        early_odds=args.early_odds,
    )
    batches, failures = [], []
    for path in progress(list(tables_in(args.paths, warn)), "Reading"):
        try:
            batches.append(read_results(path, options))
        except (InputError, OSError) as error:
            failures.append(str(error))
    for message in [problem for batch in batches for problem in batch.problems] + failures:
        warn(message)
    if batches:
        _store(data_dir, batches, options, args.format)
    return 2 if failures else 0


def _store(data_dir: Path, batches: "list[Batch]", options: "Options", style: str) -> None:
    from feeds.files.results.layouts import UNKNOWN_SPORT
    from tracker.fitting.prematch.importing import store_box_scores, store_games

    counts = []
    if results := [batch for batch in batches if batch.table == "results" and len(batch.rows)]:
        games, added = store_games(data_dir, results, options)
        games["priced"] = games.odds_home.notna() | games.early_home.notna()
        rows = [
            (league, sport, len(part), int(part.priced.sum()), part.date.min().date(), part.date.max().date())
            for (league, sport), part in games.groupby(["league", "sport"])
        ]
        print_rows(("league", "sport", "games", "with_odds", "first", "last"), rows, style)
        counts.append(f"{len(games):,} games, {added:,} of them new")
        if (games.sport == UNKNOWN_SPORT).any():
            warn("the sport of some games isn't known; for `watch` to use their models, import them again with --sport")
    if boxes := [batch for batch in batches if batch.table == "player_box" and len(batch.rows)]:
        added = store_box_scores(data_dir, boxes)
        counts.append(f"{sum(len(batch.rows) for batch in boxes):,} box-score rows, {added:,} of them new")
    if unplayed := sum(batch.unplayed for batch in batches):
        counts.append(f"{unplayed:,} with no score yet")
    if left_out := sum(batch.left_out for batch in batches):
        counts.append(f"{left_out:,} bad {'row' if left_out == 1 else 'rows'} left out")
    summary = f"Read {'; '.join(counts)}."
    (print if style == "table" else warn)(summary)
