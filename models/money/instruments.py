"""Pools of liquidity, and how much of each paper orders have already taken."""

from dataclasses import dataclass
from math import inf
from typing import Final, NamedTuple

from models.books import MarketView
from models.events import Quote, Terms
from models.markets import Pick
from models.prices.fees import gross_odds

_SAME_PRICE: Final = 1e-9
_SAME_MIRRORED_PRICE: Final = 0.002  # a file rounds the odds of a book's two names apart


class Instrument(NamedTuple):
    """One side of one order book, under one name however many it has."""

    venue: str
    pick: Pick
    lay: bool


def instrument_of(venue: str, pick: Pick, lay: bool, terms: Terms) -> Instrument:
    """Equal for two bets that meet the same resting orders, as "lay under" and "back over" do in a mirrored book."""
    sides = pick.market.sides
    if lay and terms.mirrored and len(sides) == 2 and pick.selection in sides:
        return Instrument(venue, Pick(pick.market, sides[1 - sides.index(pick.selection)]), False)
    return Instrument(venue, pick, lay)


def risk_on_offer(quote: Quote, lay: bool) -> float | None:
    """The most that can be risked at the quote, in money; None where the venue doesn't say."""
    if not lay:
        return quote.back_size
    size = quote.back_size if quote.lay_size is None else quote.lay_size  # a tick file may have one size for both
    return None if size is None or quote.lay is None else size * (quote.lay - 1)


@dataclass(frozen=True, slots=True)
class _Take:
    """An amount taken at one price, as a contract's, under the name by which it was bet."""

    name: Instrument
    price: float
    amount: float


class TakenSize:
    """What paper orders have taken from one game's books.

    A paper fill leaves the real book as it was, so its size stays on show. It counts as gone until the best price
    moves past it, which shows that those orders have left the book.
    """

    def __init__(self) -> None:
        self._takes: list[_Take] = []

    def __bool__(self) -> bool:
        return bool(self._takes)

    def take(self, venue: str, pick: Pick, lay: bool, odds: float, amount: float) -> None:
        self._takes.append(_Take(Instrument(venue, pick, lay), 1 / gross_odds(odds, lay), amount))

    def left(self, venue: str, pick: Pick, lay: bool, quote: Quote, terms: Terms) -> float:
        """How much can still be risked at the quote; no limit where the venue gives no size."""
        size, odds = risk_on_offer(quote, lay), quote.lay if lay else quote.back
        if size is None or odds is None:
            return inf
        instrument, price = instrument_of(venue, pick, lay, terms), 1 / gross_odds(odds, lay)
        taken = sum(
            take.amount
            for take in self._takes
            if abs(take.price - price) <= _tolerance(terms) and instrument_of(*take.name, terms) == instrument
        )
        return max(size - taken, 0.0)

    def forget_passed(self, market: MarketView) -> None:
        if self._takes:
            self._takes = [take for take in self._takes if not _passed(take, market)]


def _tolerance(terms: Terms) -> float:
    return _SAME_MIRRORED_PRICE if terms.mirrored else _SAME_PRICE


def _passed(take: _Take, market: MarketView) -> bool:
    venue, pick, lay = take.name
    book = market.books.get((venue, pick.market))
    quote = book.quotes.get(pick.selection) if book else None
    odds = quote and (quote.lay if lay else quote.back)
    return bool(book and odds and 1 / gross_odds(odds, lay) > take.price + _tolerance(book.terms))
