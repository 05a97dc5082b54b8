"""A bookmaker's prices for one game, where each reply is a full snapshot."""

from collections.abc import Mapping
from typing import Final, NamedTuple

from models.events import Event, MarketListed, Prices, Quote, Terms
from models.markets import Market

MAX_ODDS: Final = 10_001.0


class Offered(NamedTuple):
    """One market of a snapshot."""

    quotes: list[Quote]
    terms: Terms
    seen_ns: int  # when the service last saw these prices at the bookmaker


def usable_odds(price: float | None) -> float | None:
    """A suspended or decided selection can show 0 or 1 in place of a price."""
    return price if price is not None and 1 < price <= MAX_ODDS else None


class Board:
    def __init__(self, game: str, venue: str, *, in_play: bool = False) -> None:
        self._game, self._venue, self._in_play = game, venue, in_play or None
        self.shown: Mapping[Market, Offered] = {}

    def show(self, markets: Mapping[Market, Offered], ts_ns: int) -> list[Event]:
        """Quote a snapshot, and withdraw whatever it no longer has. Its age is that of its oldest market."""
        events: list[Event] = []
        for market, offered in markets.items():
            old = self.shown.get(market)
            selections = _selections(market, offered)
            if old is None or (old.terms, _selections(market, old)) != (offered.terms, selections):
                known = offered.terms, selections, self._in_play
                events.append(MarketListed(ts_ns, self._game, self._venue, market, "open", *known))
        fresh = [quote for offered in markets.values() for quote in offered.quotes]
        standing = {(quote.market, quote.selection) for quote in fresh}
        before = (quote for offered in self.shown.values() for quote in offered.quotes)
        gone = [Quote(old.market, old.selection) for old in before if (old.market, old.selection) not in standing]
        self.shown = markets
        if gone or fresh:
            seen_ns = min((min(offered.seen_ns, ts_ns) for offered in markets.values()), default=None)
            events.append(Prices(ts_ns, self._game, self._venue, gone + fresh, seen_ns))
        return events


def _selections(market: Market, offered: Offered) -> tuple[str, ...]:
    return market.sides or tuple(quote.selection for quote in offered.quotes)
