"""`inplay bet edit`: correct a real bet."""

import argparse

from models.errors import InputError
from tracker.bets import BetSlip, RealBets
from tracker.cli.bet.options import add_bet_options, add_id_argument, confirm, report, slip_from
from tracker.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Give only what changes. `inplay bet list ID` shows the bet's earlier versions."
    add_id_argument(parser)
    for name in ("game", "market", "selection"):
        parser.add_argument(f"--{name}", help=f"another {name}, as for `bet add`")
    add_bet_options(parser, new=False)


def run(args: argparse.Namespace) -> int:
    settings, changes = load_settings(args), slip_from(args)
    if changes == BetSlip():
        raise InputError("say what to change, such as --odds 2.1 or --stake 50")
    with RealBets(settings) as bets:
        confirm(bets.preview(changes, args.id).doubts, args)
        report("Changed", bets.edit(args.id, changes), bets, settings)
    return 0
