"""Converting odds, and removing the overround."""

import argparse

from models.errors import NoEstimate
from models.prices.odds import format_odds, parse_odds
from models.prices.overround import METHODS, remove_overround
from tracker.cli.price.options import Rows, add_method
from tracker.output import warn


def add_odds(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prices", nargs="+", metavar="ODDS", help="such as 2.5, -175, 13/2 or 0.62")


def odds(args: argparse.Namespace) -> Rows:
    rows: Rows = []
    for price in map(parse_odds, args.prices):
        american = format_odds(price, "american")
        rows.append(
            {
                "decimal": price,
                "american": american if args.format == "table" else int(american),
                "fractional": format_odds(price, "fractional"),
                "probability": 1 / price,
            }
        )
    return rows


def add_overround(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prices", nargs="+", metavar="ODDS", help="of every outcome, such as 1.5 4.2 7.0 or +155 -175")
    add_method(parser, "show all")


def overround(args: argparse.Namespace) -> Rows:
    prices = [parse_odds(text) for text in args.prices]
    rows: Rows = [{"odds": price, "implied": 1 / price} for price in prices]
    if args.overround:
        book = remove_overround(prices, args.overround)
        for row, p in zip(rows, book.probabilities, strict=True):
            row |= {"probability": p, "fair_odds": 1 / p if p else None}
    else:
        book = remove_overround(prices)
        for method in METHODS:
            for row, chance in zip(rows, _or_blank(prices, method), strict=True):
                row[method] = chance
    if book.margin < -0.1:
        warn(f"these odds sum to only {1 + book.margin:.1%}: if an outcome is missing, the probabilities are wrong")
    return [row | {"margin": round(book.margin, 12)} for row in rows]


def _or_blank(prices: list[float], method: str) -> tuple[float | None, ...]:
    try:
        return remove_overround(prices, method).probabilities
    except NoEstimate as refusal:
        warn(str(refusal))
        return (None,) * len(prices)
