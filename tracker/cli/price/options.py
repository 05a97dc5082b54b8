"""Reading what the calculators share: numbers, scores and the prices of one market."""

import argparse
from collections.abc import Sequence
from math import isfinite
from typing import Final, TypeAlias

from models.errors import InputError
from models.events import Quote
from models.markets import Market, Pick, Priced, parse_score
from models.prices.book import read_book
from models.prices.odds import parse_odds
from models.prices.overround import METHODS

Rows: TypeAlias = list[dict[str, object]]

_FAIR_ERROR: Final = 0.002
_PROBLEMS: Final = {
    "wide": "the margin is too large for these to be one book",
    "incomplete": "the prices leave out too many outcomes",
    "decided": "the score has already decided it",
    "empty": "the score has ruled out every selection",
}


def number(text: str) -> float:
    """A finite number of a sensible size. `5%` is 0.05."""
    try:
        value = float(text.replace("−", "-").removesuffix("%"))
    except ValueError:
        value = float("nan")
    if not (isfinite(value) and abs(value) <= 1e6):
        raise InputError(f"{text[:40]!r} is not a number between -1000000 and 1000000")
    return value / 100 if text.endswith("%") else value


def share(text: str) -> float:
    if not 0 <= (value := number(text)) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to 1; write 5% or 0.05")
    return value


def score(text: str) -> tuple[int, int]:
    goals = parse_score(text) if len(text) <= 5 else None
    if goals is None:
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a score such as 1-0")
    return goals


def line(text: str) -> float:
    if (value := number(text)) * 4 % 1:
        raise InputError(f"a line of {text} is not a multiple of 0.25")
    return value


def add_method(parser: argparse.ArgumentParser, default: str = "your overround setting, or power") -> None:
    parser.add_argument(
        "--method", dest="overround", choices=METHODS, help=f"to remove the margin (default: {default})"
    )


def read_sides(
    market: Market, prices: Sequence[str], method: str, goals: tuple[int, int] | None = None
) -> list[Priced]:
    """A market from the odds of all of its sides, or from its first side's alone, which are then taken as fair."""
    if len(prices) == 1:
        return [Priced(Pick(market, market.sides[0]), 1 / parse_odds(prices[0]), _FAIR_ERROR)]
    if len(prices) != len(market.sides):
        raise InputError(f"a {market.kind} needs the odds of {' and '.join(market.sides)}, or one fair price")
    return read_market(market, dict(zip(market.sides, map(parse_odds, prices), strict=True)), method, goals)


def read_market(market: Market, odds: dict[str, float], method: str, goals: tuple[int, int] | None) -> list[Priced]:
    quotes = [Quote(market, selection, price) for selection, price in odds.items()]
    book = read_book(quotes, tuple(odds), exchange=False, method=method, score=goals)
    if book.problem:
        name = market.kind if market.line is None else f"{market.kind} {market.line:g}"
        raise InputError(f"cannot use the {name} market: {_PROBLEMS[book.problem]}")
    return list(book.priced)
