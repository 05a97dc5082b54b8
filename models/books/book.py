"""One venue's quotes for one market, and how long they are believed. Both records are frozen."""

from collections.abc import Mapping
from typing import Any, Final

from msgspec import Struct

from models.events import SECOND_NS, GameState, MarketStatus, Quote, Terms
from models.markets import Market

LEAST_STALE_S: Final = 30.0
MOST_STALE_S: Final = 300.0
STALE_GAPS: Final = 2.5  # a quote is stale after this many of its feed's usual gaps
TRADE_LIFE_S: Final = 600.0  # a last traded price older than this says nothing in play


class Pace(Struct, frozen=True, gc=False):
    """How often one venue speaks of one game, which sets how long its prices are believed."""

    heard_ns: int = 0
    usual_gap_s: float = 0.0
    limit_s: float = LEAST_STALE_S  # the age at which its quotes are stale
    lag_s: float = 0.0  # how old its latest prices were, by its own account, when they arrived
    repeats: bool = False  # it sends prices that have not changed, so one that it leaves out is no longer offered

    def heard(self, ts_ns: int, source_ns: int | None = None, repeated: bool = False) -> "Pace":
        """The pace once the venue has spoken again."""
        usual_s, limit_s = self.usual_gap_s, self.limit_s
        gap_s = (ts_ns - self.heard_ns) / SECOND_NS
        if 1 <= gap_s <= MOST_STALE_S:  # shorter gaps are one burst, and longer ones an outage
            usual_s += (gap_s - usual_s) * (0.2 if usual_s else 1.0)
            limit_s = STALE_GAPS * usual_s
            limit_s = LEAST_STALE_S if limit_s < LEAST_STALE_S else min(limit_s, MOST_STALE_S)
        lag_s = (ts_ns - source_ns) / SECOND_NS if source_ns and source_ns < ts_ns else 0.0
        return Pace(ts_ns, usual_s, limit_s, lag_s, self.repeats or repeated)


class Book(Struct, frozen=True, gc=False):
    """The quotes of one market at one venue. An update makes a new book."""

    venue: str
    market: Market
    terms: Terms
    status: MarketStatus
    selections: tuple[str, ...]  # the whole book
    quotes: Mapping[str, Quote]
    seen_ns: Mapping[str, int]  # when each quote was last sent; a lost book has none
    touched_ns: int  # and any of them
    moved_ns: int  # when a price last changed
    moved_in: GameState | None  # and the game's state then
    traded: bool  # it has had last traded prices in place of offers
    memo: dict[str, Any]  # what was worked out from these prices, shared by every book that has them

    def limit_s(self, pace: Pace) -> float:
        """The age at which a quote is stale."""
        return self.terms.stale_after_s or pace.limit_s

    def flows(self, pace: Pace, now_ns: int) -> bool:
        """Whether a streamed book's venue has spoken this very moment, so that age has no bearing on any quote."""
        return pace.heard_ns == now_ns and not self.traded and self.terms.lag_s + pace.lag_s < self.limit_s(pace)

    def quoted_ns(self, pace: Pace) -> int:
        """When any of the quotes was last known to stand."""
        return pace.heard_ns if self.terms.streamed else self.touched_ns

    def confirmed_ns(self, quote: Quote, pace: Pace) -> int:
        """When the quote was last known to stand; 0 if it no longer is."""
        seen_ns = self.seen_ns.get(quote.selection, 0)
        return pace.heard_ns if seen_ns and self.terms.streamed and quote.last is None else seen_ns

    def too_old(self, quote: Quote, pace: Pace, now_ns: int, since_ns: int) -> bool:
        """Whether a quote is from before `since_ns`, or too old to bet on with any lag that its feed admits to."""
        confirmed_ns, lag_s = self.confirmed_ns(quote, pace), self.terms.lag_s + pace.lag_s
        if confirmed_ns == now_ns and not lag_s:
            return False
        return confirmed_ns < since_ns or now_ns - confirmed_ns > (self.limit_s(pace) - lag_s) * SECOND_NS

    def current(self, pace: Pace, now_ns: int, since_ns: int, grace_s: float, in_play: bool = False) -> list[Quote]:
        """The quotes that still say what the market thinks, of those confirmed at or after `since_ns`."""
        terms, quotes = self.terms, self.quotes
        offers_ns = max(now_ns - (self.limit_s(pace) + grace_s) * SECOND_NS, since_ns, 1)
        if not self.traded and quotes and len(self.seen_ns) == len(quotes):
            if terms.streamed:
                return [*quotes.values()] if pace.heard_ns >= offers_ns else []  # they stand or fall together
            if min(self.seen_ns.values()) >= offers_ns:
                return [*quotes.values()]
        trades_ns = max(now_ns - (TRADE_LIFE_S + grace_s) * SECOND_NS, since_ns, 1)
        changes_only = not (pace.repeats or terms.streamed or terms.stale_after_s)
        if in_play and self.moved_in and self.moved_in.status == "pre":
            changes_only = False  # it may be a market that is not offered in play
        if changes_only and pace.heard_ns >= offers_ns and self.touched_ns >= trades_ns:
            offers_ns = 1  # what was not sent has not changed: good enough to estimate from, though not to bet on
        return [
            quote
            for quote in self.quotes.values()
            if self.confirmed_ns(quote, pace) >= (offers_ns if quote.last is None else trades_ns)
        ]
