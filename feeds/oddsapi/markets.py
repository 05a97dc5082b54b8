"""Turns one bookmaker's outcomes into our markets. Sides come from team names, as outcomes are in no order."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from feeds.common.board import usable_odds
from feeds.live.leagues import rules_of
from feeds.live.reading import time_ns
from feeds.oddsapi.wire import Book, Bookmaker, Outcome
from models.events import GameListed, Quote
from models.markets import REGULATION, THREE_WAY, TWO_WAY, Market, is_line, spread, total
from models.prices.odds import from_american

_OTHER_NAMES: Final = {"Draw": "draw", "Over": "over", "Under": "under"}


class Seen(NamedTuple):
    quotes: list[Quote]
    seen_ns: int


def read_markets(bookmaker: Bookmaker, listing: GameListed) -> dict[Market, Seen]:
    """The full-game markets. A price to lay is joined to its price to back, and never stands for one."""
    found: dict[Market, Seen] = {}
    books = {book.key: book for book in bookmaker.markets or ()}
    for key in ("h2h", "h2h_3_way", "spreads", "totals"):
        book, lay_book = books.get(key), books.get(f"{key}_lay", Book())
        if book is None or (seen_ns := time_ns(book.last_update or bookmaker.last_update)) is None:
            continue  # a price of unknown age can't be told from a suspended one
        lays = dict(_prices(key, lay_book, listing))
        for (market, side), back in _prices(key, book, listing):
            quotes = found.setdefault(market, Seen([], seen_ns)).quotes
            if all(quote.selection != side for quote in quotes):
                quotes.append(Quote(market, side, back, lays.get((market, side))))
    return found


def _prices(key: str, book: Book, listing: GameListed) -> Iterator[tuple[tuple[Market, str], float]]:
    outcomes, sides = book.outcomes or [], {**_OTHER_NAMES, listing.home: "home", listing.away: "away"}
    # Decimal odds are asked for, but a reply doesn't say which it holds. No decimal book is all above 100.
    american = len(outcomes) > 1 and all(abs(outcome.price or 0) >= 100 for outcome in outcomes)
    for outcome in outcomes:
        side, price = sides.get(outcome.name, ""), outcome.price
        if american and price:
            price = from_american(price)
        market, odds = _market(key, outcome, side, len(outcomes), listing.sport), usable_odds(price)
        if market and odds and side in market.sides:
            yield (market, side), odds


def _market(key: str, outcome: Outcome, side: str, outcomes: int, sport: str) -> Market | None:
    if key in ("spreads", "totals"):
        if outcome.point is None or not is_line(outcome.point):
            return None
        return spread(side, outcome.point) if key == "spreads" else total(outcome.point)
    if outcomes == 3:
        return REGULATION if rules_of(sport).overtime_s else THREE_WAY
    # Two outcomes in soccer may be "draw no bet", "to qualify" or a book with one outcome taken down.
    return TWO_WAY if outcomes == 2 and key == "h2h" and not rules_of(sport).can_draw else None
