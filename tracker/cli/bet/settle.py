"""`inplay bet settle`: settle a real bet by hand."""

import argparse

from tracker.bets import RealBets
from tracker.bets.importing import RESULTS, read_result
from tracker.cli.bet.options import add_id_argument, report
from tracker.cli.price.options import share
from tracker.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Your word stands over any feed's. With no option, the history's result is used."
    add_id_argument(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--result", metavar="RESULT", help=f"of your bet: {', '.join(RESULTS)} (open undoes it)")
    add("--paid", "--payout", type=share, metavar="P", help="what a contract on the selection paid; a dead heat is 0.5")


def run(args: argparse.Namespace) -> int:
    settings, result = load_settings(args), read_result(args.result) if args.result else None
    with RealBets(settings) as bets:
        row = bets.settle(args.id, result, args.paid)
        report("Reopened" if row.profit is None else "Settled", row, bets, settings)
    return 0
