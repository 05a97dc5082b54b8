"""The units that prices are written in, and the one check that a file's prices make sense as odds."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Final

from models.errors import InputError
from models.prices.odds import MAX_ODDS, from_american, parse_odds

# What a plain number means in each format. A sign, a slash, `%` or `¢` says what a price is in any of them.
PRICE_FORMATS: Final[dict[str, Callable[[float], float]]] = {
    "decimal": lambda number: number,
    "american": from_american,
    "cents": lambda number: 100 / number,
    "hong-kong": lambda number: 1 + number,
}
# What one over the odds of a whole book may add up to. The best prices of many bookmakers come to a little under 1, and
# the meanest to about 1.2. In a tick file a book's sides may be quoted at different times, and an exchange's be thin.
CLOSING_BOOK: Final = (0.9, 1.35)
TIPPED_BOOK: Final = (0.8, 1.5)
TICKED_BOOK: Final = (0.5, 1.6)
EXCHANGE_BOOK: Final = (0.5, math.inf)


def parse_price(text: str, price_format: str | None = None) -> float:
    """Decimal odds. With no format, a plain number is decimal odds, or a probability if it is below 1."""
    if price_format is None or not text.replace(".", "", 1).isdecimal():
        return parse_odds(text)
    with suppress(ZeroDivisionError):
        if 1 < (odds := PRICE_FORMATS[price_format](float(text))) <= MAX_ODDS:
            return odds
    raise InputError(f"{text[:40]!r} is not a price in the format {price_format}")


def makes_sense(book_sum: Any, limits: tuple[float, float]) -> Any:
    """Whether a whole book with this sum of one over its odds could have been offered. Numbers or numpy arrays."""
    return (book_sum >= limits[0]) & (book_sum <= limits[1])


def unit_advice(odds: list[float]) -> str:
    """Say why a book makes no sense, which format would make sense of it, and how to name that."""
    shown = " and ".join(f"{price:g}" for price in odds[:3])
    said = f"decimal odds of {shown} make no sense as a book: their chances add up to {sum(1 / o for o in odds):.0%}"
    for name, to_odds in PRICE_FORMATS.items():
        with suppress(InputError):
            numbers = [1 / price for price in odds] if name == "hong-kong" else odds
            if makes_sense(sum(1 / to_odds(number) for number in numbers), CLOSING_BOOK):
                return f"{said}. If they are {name} prices, give --price-format {name}"
    return f"{said}. If they are in another unit, give --price-format {'|'.join(PRICE_FORMATS)}"
