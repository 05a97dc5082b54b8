"""One venue's prices for one market: what they are, what they imply, and whether they still stand."""

from typing import Final

from models.events import SECOND_NS, MarketListed, MarketStatus, Quote, Terms
from models.markets import Market
from models.prices.book import Book, read_book

LEAST_STALE_S: Final = 30.0
MOST_STALE_S: Final = 300.0
TRADE_LIFE_S: Final = 600.0  # a last traded price older than this says nothing in play

_UNREAD: Final = Book(problem="empty")


class Pace:
    """How often one venue speaks of one game, which sets how long its prices are believed."""

    __slots__ = ("_gap_s", "heard_ns", "lag_s", "limit_s", "repeats")

    def __init__(self) -> None:
        self.heard_ns = 0
        self.limit_s = LEAST_STALE_S
        self.lag_s = 0.0  # how old its latest prices were, by its own account, when they arrived
        self.repeats = False  # it sends prices that have not changed, so one that it leaves out is no longer offered
        self._gap_s = 0.0

    def hear(self, ts_ns: int, source_ns: int | None = None) -> None:
        if ts_ns - self.heard_ns >= SECOND_NS:  # shorter gaps are one burst
            gap_s = (ts_ns - self.heard_ns) / SECOND_NS
            if gap_s <= MOST_STALE_S:  # and longer ones an outage
                self._gap_s += (gap_s - self._gap_s) * (0.2 if self._gap_s else 1.0)
                self.limit_s = min(max(LEAST_STALE_S, 2.5 * self._gap_s), MOST_STALE_S)
        self.heard_ns = ts_ns
        self.lag_s = (ts_ns - source_ns) / SECOND_NS if source_ns and source_ns < ts_ns else 0.0


class MarketBook:
    """The quotes of one market at one venue."""

    __slots__ = (
        "_read_for", "edits", "lost", "market", "moves", "pace", "probabilities",
        "quotes", "reading", "seen_ns", "selections", "status", "terms", "touched_ns", "traded", "venue",
    )  # fmt: skip

    def __init__(self, venue: str, market: Market, pace: Pace) -> None:
        self.venue = venue
        self.market = market
        self.pace = pace
        self.terms = Terms()
        self.status: MarketStatus = "open"
        self.selections = market.sides
        self.quotes: dict[str, Quote] = {}
        self.seen_ns: dict[str, int] = {}  # when each quote was last sent
        self.touched_ns = 0  # and any of them
        self.traded = False  # it has had last traded prices in place of offers
        self.lost = False
        self.moves = 0  # counts changes of price or terms
        self.edits = 0  # and of size too
        self.reading = _UNREAD  # these two are as of the last `read`
        self.probabilities: dict[str, float] = {}
        self._read_for: object = None

    def relist(self, event: MarketListed) -> None:
        self.status = event.status
        self.terms = event.terms
        self.selections = event.selections or self.selections
        self.moves += 1
        self.edits += 1

    def update(self, quote: Quote, ts_ns: int) -> bool:
        """Take a quote, and say whether a best price changed."""
        if self.lost:  # what was quoted before the loss is not confirmed by this quote
            self.lost = False
            self.seen_ns.clear()
        name = quote.selection
        old = self.quotes.get(name)
        self.quotes[name] = quote
        self.seen_ns[name] = self.touched_ns = ts_ns
        if old is None:
            if name not in self.selections:
                self.selections += (name,)
            moved = bool(quote.back or quote.lay or quote.last)
        else:
            moved = old.back != quote.back or old.lay != quote.lay or old.last != quote.last
        if moved:
            self.moves += 1
            self.edits += 1
            self.traded |= quote.last is not None
        elif old != quote:
            self.edits += 1
        elif quote.back:
            self.pace.repeats = True
        return moved

    @property
    def limit_s(self) -> float:
        """The age at which a quote is stale."""
        return self.terms.stale_after_s or self.pace.limit_s

    @property
    def quoted_ns(self) -> int:
        """When any of the quotes was last known to stand."""
        return self.pace.heard_ns if self.terms.streamed else self.touched_ns

    def confirmed_ns(self, quote: Quote) -> int:
        """When the quote was last known to stand; 0 if it no longer is."""
        seen_ns = 0 if self.lost else self.seen_ns.get(quote.selection, 0)
        return self.pace.heard_ns if seen_ns and self.terms.streamed and quote.last is None else seen_ns

    def age_s(self, quote: Quote, now_ns: int) -> float:
        return (now_ns - self.confirmed_ns(quote)) / SECOND_NS

    def stale(self, quote: Quote, now_ns: int) -> bool:
        """Whether the quote is too old to bet on, counting any lag that its feed admits to."""
        return bool(self.stale_among([quote], now_ns))

    def stale_among(self, quotes: list[Quote], now_ns: int) -> list[str]:
        """The selections whose offers are too old to bet on."""
        oldest_ns = now_ns - (self.limit_s - self.terms.lag_s - self.pace.lag_s) * SECOND_NS
        return [q.selection for q in quotes if q.last is None and self.confirmed_ns(q) < oldest_ns]

    def current(self, now_ns: int, since_ns: int = 0, grace_s: float = 0.0) -> list[Quote]:
        """The quotes that still say what the market thinks, of those confirmed at or after `since_ns`."""
        pace, confirmed = self.pace, self.confirmed_ns
        offers_ns = max(now_ns - (self.limit_s + grace_s) * SECOND_NS, since_ns, 1)
        if self.terms.streamed and not (self.traded or self.lost) and len(self.seen_ns) == len(self.quotes):
            return list(self.quotes.values()) if pace.heard_ns >= offers_ns else []  # they stand or fall together
        trades_ns = max(now_ns - (TRADE_LIFE_S + grace_s) * SECOND_NS, since_ns, 1)
        changes_only = not (pace.repeats or self.terms.streamed or self.terms.stale_after_s)
        if changes_only and pace.heard_ns >= offers_ns and self.touched_ns >= trades_ns:
            offers_ns = 1  # what was not sent has not changed: good enough to estimate from, though not to bet on
        return [q for q in self.quotes.values() if confirmed(q) >= (offers_ns if q.last is None else trades_ns)]

    def read(
        self, now_ns: int, method: str, score: tuple[int, int] | None = None, since_ns: int = 0, grace_s: float = 0.0
    ) -> list[Quote]:
        """Bring `reading` and `probabilities` up to date, and return the quotes that they rest on."""
        quotes = self.current(now_ns, since_ns, grace_s) if self.status == "open" else []
        ages_s = [self.age_s(quote, now_ns) for quote in quotes] if self.traded else None
        key = (self.moves, score, ages_s, len(quotes) == len(self.quotes) or [quote.selection for quote in quotes])
        if key != self._read_for:
            self._read_for = key
            self.reading = _UNREAD
            if quotes:
                exchange = self.terms.exchange
                self.reading = read_book(
                    quotes, self.selections, exchange=exchange, method=method, score=score, ages_s=ages_s
                )
            self.probabilities = {priced.pick.selection: priced.probability for priced in self.reading.priced}
        return quotes
