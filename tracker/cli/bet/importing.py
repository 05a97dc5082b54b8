"""`inplay bet import`: add the real bets in a CSV file."""

import argparse

from tracker.bets import RealBets, read_bets
from tracker.cli.options import add_data_dir_option, add_date_order_option, day_first
from tracker.output import warn
from tracker.settings import load_settings

_MOST_WARNINGS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The columns are game, market, selection, odds, and stake or contracts; and if you like line, period, side, "
        "venue, at, fee, commission, result and note."
    )
    parser.add_argument("file", metavar="FILE")
    add_date_order_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    settings, imported = load_settings(args), read_bets(args.file, day_first(args))
    with RealBets(settings) as bets:
        added, doubts = bets.take(imported)
    for doubt in doubts[:_MOST_WARNINGS]:
        warn(doubt)
    if len(doubts) > _MOST_WARNINGS:
        warn(f"and {len(doubts) - _MOST_WARNINGS} more like these")
    known = len(imported) - len(added)
    print(f"Added {len(added)} bet{'s' * (len(added) != 1)}" + f"; {known} already recorded" * bool(known) + ".")
    return 0
