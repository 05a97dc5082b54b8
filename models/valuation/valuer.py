"""Remembers what a game's valuations need from earlier ticks: its prior, its inferred score and its filter."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from msgspec import Struct

from models.books import MarketView
from models.estimates import Clues
from models.events import SECOND_NS, ClosingPrices, GameListed, GameState, MarketListed, Quote
from models.lazy import Latest
from models.markets import Market, Pick, Priced, pick_of
from models.prices.book import read_book
from models.rules import Sport, score_of
from models.state import Score, differs
from models.valuation.priors import Closing, Start, late_start, tells_teams_apart
from models.valuation.saved import Models
from models.valuation.valuation import ModelView, Valuation, modelled_prices

CLEARING_NS: Final = 300 * SECOND_NS  # venues clear their books one by one over about this long before the start
TRADE_NS: Final = 90 * SECOND_NS  # older trades may be from before a goal


class _PreGame(Struct, frozen=True, gc=False):
    """One tick before the start, whose prices may turn out to be the closing ones."""

    models: Models
    sport: Sport
    market: MarketView
    listing: GameListed

    def closing(self) -> Closing | None:
        market, sport = self.market, self.sport
        if not _says_enough(sport, priced := modelled_prices(sport, market)):
            return None
        return Closing(
            self.models, sport, priced, self.listing, market.now_ns, sport.before_play(market.conditions.state)
        )


class Valuer:
    """One game's. In play, `value` does no work until the valuation is asked for something."""

    def __init__(self, sport: Sport, models: Models) -> None:
        self.sport = sport
        self.inferred_ns = 0  # when an inferred score last changed
        self._models = models
        self._origin: Closing | Start | None = None
        self._unread: Latest[_PreGame, Closing | Start] | None = None  # later than `_origin`, and ending in it
        self._most_prices = (0, 0)  # lately, before the start, and when
        self._view: ModelView | None = None
        self._last: Valuation | None = None
        self._memory: object = None
        self._inferred = (0, 0)
        self._winners: list[Pick] = []
        self._saw_start = self._sided = False
        self._kick_off_ns = 0

    def take_closing(self, event: ClosingPrices, listing: GameListed, method: str) -> None:
        """Prices from just before the start, for a game that was joined late."""
        self._read_closing()
        if not self.sport.has_model or isinstance(self._origin, Closing):
            return
        books: dict[Market, list[Quote]] = defaultdict(list)
        for quote in event.quotes:
            if self.sport.is_modelled(quote.market):
                books[quote.market].append(quote)
        priced: list[Priced] = []
        for market, quotes in books.items():
            listed = market.sides or [quote.selection for quote in quotes]
            priced += read_book(quotes, listed, exchange=any(quote.lay for quote in quotes), method=method).priced
        if _says_enough(self.sport, priced):
            self._origin = Closing(self._models, self.sport, priced, listing, event.ts_ns)

    def note_closed(self, event: MarketListed) -> None:
        """A market that a venue has paid out on is a clue to the score."""
        if event.market.modelled and event.market.kind in ("total", "score"):
            self._winners += [Pick(event.market, selection) for selection, grade in event.results if grade > 0]

    def infer(self, state: GameState, market: MarketView, listing: GameListed, score: Score) -> GameState:
        """The state with whatever the sport can work out from prices filled in, and marked as inferred if so."""
        if state.status == "pre" or not self.sport.can_infer(state):
            return state
        now_ns, start = market.now_ns, self._start()
        if not self._kick_off_ns:
            self._kick_off_ns = min(listing.start_ns, now_ns) if listing.start_ns and not self._saw_start else now_ns
        self._sided = self._sided or any(key.modelled and key.tells_teams_apart for _, key in market.books)
        clues = Clues(
            now_ns=now_ns,
            kick_off_ns=self._kick_off_ns,
            quotes=_current_quotes(market),
            exchange=any(book.terms.exchange for book in market.books.values()),
            sided=self._sided,
            winners=self._winners,
            closing=start.closing if start else None,
            reported=score.last_known,
            inferred=self._inferred,
        )
        completed = self._models.of(self.sport).infer(state, clues)
        if score_of(state) is None and (inferred := score_of(completed)) and inferred != self._inferred:
            self._inferred, self.inferred_ns = inferred, now_ns
        return completed

    def value(self, market: MarketView, state: GameState, listing: GameListed, score: Score) -> Valuation:
        sport, view, last = self.sport, self._view, self._last
        if last is not None and last.estimated is not None:
            self._memory = last.estimated[1]
        elif state.status == "pre" and len(market.books) == 1 and self._takes_closing(market, listing):
            return self._value_unread(market, state, listing)
        self._read_closing()
        if state.status == "pre":
            self._saw_start = True
            self._follow_closing(market, listing)
        elif self._origin is None and sport.has_model and sport.playable(state) and not score.disagree:
            self._start_late(market, state, listing.league)
        if isinstance(self._origin, Closing) and (
            view is None or view.state is not state or view.origin is not self._origin
        ):
            self._origin = self._in_format(self._origin, state)
        same_state = view is not None and (view.state is state or not differs(view.state, state))
        if view is None or not same_state or view.origin is not self._origin:
            view = self._view = ModelView(self._models, sport, state, self._origin)
        self._last = Valuation(view, market, self._memory)
        return self._last

    def _value_unread(self, market: MarketView, state: GameState, listing: GameListed) -> Valuation:
        """A lone book's closing prices are simply its last sound ones, so none is read until somebody asks."""
        self._saw_start = True
        seen = _PreGame(self._models, self.sport, market, listing)
        self._unread = Latest(_PreGame.closing, seen, self._unread or self._origin)
        self._last = Valuation(ModelView(self._models, self.sport, state, self._unread), market, self._memory)
        return self._last

    def _read_closing(self) -> None:
        if self._unread:
            self._origin, self._unread = self._unread.get(), None

    def _takes_closing(self, market: MarketView, listing: GameListed) -> bool:
        """A feed can go on saying "not started" after the start."""
        return not (listing.start_ns and market.now_ns > listing.start_ns) and self.sport.has_model

    def _in_format(self, closing: Closing, state: GameState) -> Closing:
        """Closing prices are read afresh if the format of the game becomes known only later."""
        before = self.sport.before_play(state)
        return closing if before == closing.state else replace(closing, state=before)

    def _start(self) -> Start | None:
        self._read_closing()
        return self._origin.start if isinstance(self._origin, Closing) else self._origin

    def _follow_closing(self, market: MarketView, listing: GameListed) -> None:
        """Take the latest pre-game prices as the closing ones, unless venues are clearing their books for the start."""
        now_ns, origin = market.now_ns, self._origin
        if not self._takes_closing(market, listing):
            return
        priced, (most, most_ns) = modelled_prices(self.sport, market), self._most_prices
        lately = now_ns - most_ns < CLEARING_NS
        if (len(priced) < most / 2 and lately) or not _says_enough(self.sport, priced):
            return
        if len(priced) >= most or not lately:
            self._most_prices = (len(priced), now_ns)
        if not (isinstance(origin, Closing) and origin.priced == priced and origin.listing == listing):
            self._origin = Closing(self._models, self.sport, priced, listing, now_ns)

    def _start_late(self, market: MarketView, state: GameState, league: str) -> None:
        sport = self.sport
        if sport.progress(state) is not None and _says_enough(sport, priced := modelled_prices(sport, market)):
            self._origin = late_start(self._models, sport, priced, state, league)


def _says_enough(sport: Sport, priced: Sequence[Priced]) -> bool:
    """Where draws are common, one price can't tell who is the better side from how much scoring there will be."""
    return len(priced) > sport.can_draw and tells_teams_apart(priced)


def _current_quotes(market: MarketView) -> list[tuple[Pick, Quote]]:
    recent_ns = market.now_ns - TRADE_NS
    return [
        (pick_of(book.market, quote.selection, book.selections), quote)
        for book in market.books.values()
        if book.market.modelled and book.status == "open"
        for quote in book.current(market.paces[book.venue], market.now_ns, 0, 0.0)
        if quote.back
        or quote.lay
        or (quote.last and market.confirmed_ns(book.venue, book.market, quote.selection) >= recent_ns)
    ]
