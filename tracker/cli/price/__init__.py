"""`inplay price`: calculators for odds, margins, volatility, goal rates and stakes.

Each has an `add_*` function for its options, and a function that returns the rows to print.
"""

import argparse

from tracker.cli.options import add_format_option
from tracker.cli.price import books, goals, hedges, margins, stakes
from tracker.output import print_rows

_CALCULATORS = (
    ("odds", "convert odds between formats", books.add_odds, books.odds),
    ("overround", "remove a book's margin, by five methods", books.add_overround, books.overround),
    ("win", "win probability from lead, drift and volatility", margins.add_win, margins.win),
    ("volatility", "implied volatility from a moneyline or spreads", margins.add_volatility, margins.volatility),
    ("rates", "goal rates from correct scores, 1X2, totals and handicaps", goals.add_rates, goals.rates),
    ("kelly", "stakes for one bet, one market or several bets on a game", stakes.add_kelly, stakes.kelly),
    ("hedge", "the bet that levels a back or a lay, and the profit that it locks in", hedges.add_hedge, hedges.hedge),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Odds may be decimal (2.5), American (+150, -175), fractional (13/2, evens) or a price (0.40, 40%)."
    calculators = parser.add_subparsers(metavar="CALCULATOR", title="calculators", required=True)
    for name, summary, add_options, calculate in _CALCULATORS:
        calculator = calculators.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        add_options(calculator)
        add_format_option(calculator)
        calculator.set_defaults(calculate=calculate)


def run(args: argparse.Namespace) -> int:
    rows = args.calculate(args)
    print_rows(list(rows[0]), [list(row.values()) for row in rows], args.format)
    return 0
