"""`inplay bet add`: record a real bet, and print only its id."""

import argparse

from tracker.bets import RealBets
from tracker.cli.bet.options import add_bet_options, confirm, report, slip_from
from tracker.cli.options import add_data_dir_option
from tracker.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Example: inplay bet add chiefs moneyline chiefs --contracts 500 --odds 57c --venue kalshi"
    parser.add_argument("game", metavar="GAME", help="a game's id, a team's name or 'last'")
    parser.add_argument("market", metavar="MARKET", help="moneyline, spread, total, score, btts, 1x2 or dnb")
    parser.add_argument("selection", metavar="SELECTION", help="home, draw, away, a team, over, under, yes, no or 2-1")
    add_bet_options(parser, new=True)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    settings, slip = load_settings(args), slip_from(args)
    with RealBets(settings) as bets:
        preview = bets.preview(slip)
        confirm(preview.doubts, args)
        (row,) = bets.add(preview.slip)
        print(row.bet, flush=True)
        report("Recorded", row, bets, settings)
    return 0
