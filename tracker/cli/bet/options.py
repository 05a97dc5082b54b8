"""What the `bet` commands share: a bet's options, asking before a doubtful one, and saying what was done."""

import argparse
import sys
from collections.abc import Sequence

from models.errors import InputError
from models.money import Position
from models.rows import BetRow
from tracker.asking import confirmed
from tracker.bets import BetSlip, RealBets, describe_bet
from tracker.bets.recorded import RecordedGame
from tracker.cli.options import add_data_dir_option
from tracker.lookup import title
from tracker.output import printable, warn
from tracker.settings import Settings


def add_id_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="as `inplay bet list` shows it")
    add_data_dir_option(parser)


def add_bet_options(parser: argparse.ArgumentParser, *, new: bool) -> None:
    add = parser.add_argument
    add("--odds", "--price", required=new, metavar="O", help="such as 2.5, +150, 6/4 or 57c")
    size = parser.add_mutually_exclusive_group(required=new).add_argument
    size("--stake", metavar="S", help="the money risked, before any fee; for a lay, the liability")
    size("--backers-stake", metavar="S", help="a lay's size as an exchange shows it")
    size("--contracts", metavar="N", help="how many were bought or sold")
    side = parser.add_mutually_exclusive_group().add_argument
    side("--lay", "--sell", dest="side", action="store_const", const="lay", help="you laid or sold it")
    side("--back", "--buy", dest="side", action="store_const", const="back", help="you backed or bought it")
    add("--line", metavar="L", help="the selection's own handicap, or the total")
    add("--period", metavar="P", help="such as first_half or regulation (default: full)")
    add("--venue", metavar="V", help="where you bet, which sets the fee and the rules (default: my bookmaker)")
    add("--at", metavar="TIME", help="when you bet, in UTC unless it has an offset (default: now)")
    add("--fee", metavar="AMOUNT", help="what you paid on entry (default: the venue's usual fee)")
    add("--commission", dest="own_commission", metavar="C", help="on net winnings, such as 2%% (default: the venue's)")
    add("--note", metavar="TEXT", help="anything that you want to keep with it")
    add("-y", "--yes", action="store_true", help="don't ask about a price that is far from the market")


def slip_from(args: argparse.Namespace) -> BetSlip:
    texts = {name: value for name, value in vars(args).items() if isinstance(value, str)}
    return BetSlip.read(texts | {"commission": args.own_commission})


def confirm(doubts: Sequence[str], args: argparse.Namespace) -> None:
    """Warn, and at a terminal go on only if the user agrees."""
    for doubt in doubts:
        warn(doubt)
    if doubts and not args.yes and not confirmed("Record it anyway?", unasked=True):
        raise InputError("nothing was recorded")


def report(done: str, row: BetRow, bets: RealBets, settings: Settings) -> None:
    """Say what the bet now is, on standard error."""
    held, game = Position.of(row), bets.recorded.games([row.game]).get(row.game) or RecordedGame.unlisted(row.game)
    text = f"{done} bet {row.bet}, {title(game.row)}: {describe_bet(held, game.teams, settings.odds_format)}."
    if held.fee:
        text += f" Cost {held.cost:,.2f} and a fee of {held.fee:,.2f}."
    if row.profit is not None and done != "Deleted":
        text += f" {row.result.capitalize()}: {row.profit * row.bankroll:+,.2f}."
    print(printable(text), file=sys.stderr)
