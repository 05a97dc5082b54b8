"""`inplay bet delete`: take a real bet out of the record."""

import argparse

from tracker.bets import RealBets
from tracker.cli.bet.options import add_id_argument, report
from tracker.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "`inplay bet list ID` still shows what it was."
    add_id_argument(parser)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    with RealBets(settings) as bets:
        report("Deleted", bets.delete(args.id), bets, settings)
    return 0
