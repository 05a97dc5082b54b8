"""One game of a tick file, ready to be played any number of times, in any process."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, Final

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from feeds.files.sources import Source, read_bytes
from feeds.files.ticks.loading import VOID_PAYOUT, RowArray
from feeds.files.ticks.sightings import Account
from feeds.files.ticks.states import NOTHING, Reported, combine, next_state, reported_in, status_is, with_blanks
from models.events import (
    Damage,
    Doubt,
    Event,
    GameListed,
    GameReleased,
    GameState,
    MarketListed,
    MarketStatus,
    OpinionGiven,
    Prices,
    Quote,
    Terms,
    Tick,
)
from models.identity import Sighting
from models.markets import Market
from models.sports import sport_named

ROWS_AT_ONCE: Final = 2048


class Book(Struct, frozen=True, gc=False):
    """One market at one venue."""

    venue: str
    market: Market
    terms: Terms
    selections: tuple[str, ...]


class TickGame(Struct, frozen=True):
    """A game's rows, in time order in a scratch file, with what their codes stand for."""

    listing: GameListed  # timed at its first row
    end_ns: int
    rows: Source
    dtype: Any
    books: Sequence[Book]
    picks: Sequence[tuple[int, str]]  # by a row's `pick`: a place in `books` and a selection. Pick 0 is no bet at all
    terms: Sequence[dict[str, float]]  # by a row's `terms`: what it changes
    faults: dict[int, tuple[str, str]]  # by a row's `fault`
    has_states: bool
    last_status: str  # pre, live or final
    seen_in_play: bool
    score_lag_s: float  # by which its file says that states should arrive late
    remarks: Sequence[Event] = ()  # damage and doubts about the game as a whole

    @property
    def id(self) -> str:
        return self.listing.game

    @property
    def start_ns(self) -> int:
        return self.listing.ts_ns

    @property
    def size(self) -> int:
        """How many rows it has."""
        return int(self.rows.size // self.dtype.itemsize)

    @property
    def account(self) -> Account:
        sighting = Sighting(
            first_ns=self.start_ns,
            last_ns=self.end_ns,
            sport=self.listing.sport,
            home=self.listing.home,
            away=self.listing.away,
            start_ns=self.listing.start_ns,
            status=self.last_status,
            seen_in_play=self.seen_in_play,
        )
        return Account(sighting, frozenset(book.venue for book in self.books))

    def named(self, name: str) -> "TickGame":
        """The same game under another id."""
        remarks = [replace(event, game=name) if isinstance(event, Doubt) else event for event in self.remarks]
        return replace(self, listing=replace(self.listing, game=name), remarks=remarks)

    def ticks(self, pool: str = "", state_source: str = "file") -> Iterator[Tick]:
        """Rows with one time are one tick. The first lists the game, and the last releases it."""
        playing = _Playing(self, pool, state_source)
        for rows in self._slices():
            yield from playing.ticks(rows)

    def _slices(self) -> Iterator[RowArray]:
        """The rows, some whole ticks at a time."""
        start, count, width = 0, ROWS_AT_ONCE, self.dtype.itemsize
        while start < self.size:
            end = min(start + count, self.size)
            rows = np.frombuffer(read_bytes(self.rows, (start * width, end * width)), self.dtype)
            if end < self.size:
                rows = rows[: np.searchsorted(rows["ts"], rows["ts"][-1])]
            if len(rows):
                yield rows
            start, count = start + len(rows), ROWS_AT_ONCE if len(rows) else 2 * count


class _Playing:
    """One playing of a game. Most ticks only change one venue's prices, and those are built a column at a time."""

    def __init__(self, game: TickGame, pool: str, state_source: str) -> None:
        self._game = game
        self._pool = pool
        self._sport = sport_named(game.listing.sport)
        self._state = GameState(0, game.id, "pre", source=state_source)
        self._clock_ns = 0  # when the clock in that state was read
        self._listed: dict[int, MarketListed] = {}  # by place in the game's books
        self._halted: set[int] = set()  # the books that are suspended or closed
        self._opined: set[int] = set()  # the picks that have had an opinion
        self._priced = np.zeros(len(game.picks), np.bool_)
        books = [game.books[book] if pick else None for pick, (book, _) in enumerate(game.picks)]
        self._markets = _objects([book and book.market for book in books])
        self._venues = _objects([book and book.venue for book in books])
        self._selections = _objects([selection for _, selection in game.picks])
        self._venue_codes = np.unique([str(venue) for venue in self._venues], return_inverse=True)[1]

    def ticks(self, rows: RowArray) -> Iterator[Tick]:
        picks, times = rows["pick"], rows["ts"]
        back, lay, size, lay_size, volume = (
            _numbers(rows, name) for name in ("odds", "lay", "size", "lay_size", "volume")
        )
        markets, selections = self._markets[picks].tolist(), self._selections[picks].tolist()
        quotes = list(map(Quote, markets, selections, back, lay, size, lay_size, repeat(None), volume))
        states = reported_in(rows)
        starts = np.flatnonzero(np.diff(times, prepend=0))
        plain = np.logical_and.reduceat(self._plain_rows(rows), starts)
        venues = self._venue_codes[picks]
        plain &= np.minimum.reduceat(venues, starts) == np.maximum.reduceat(venues, starts)
        plain &= (times[starts] > self._game.start_ns) & (times[starts] < self._game.end_ns)
        name, halted, edges = self._game.id, self._halted, starts.tolist()
        only_venues = np.where(plain, self._venues[picks[starts]], np.array(None)).tolist()
        details = None
        for ts_ns, start, end, venue in zip(
            times[starts].tolist(), edges, [*edges[1:], len(rows)], only_venues, strict=True
        ):
            if venue is not None and not halted:
                prices = Prices(ts_ns, name, venue, quotes[start:end])
                state = states and self._next_state(ts_ns, states[start:end])
                yield [state, prices] if state else [prices]
                continue
            details = details or _Details(rows, states)
            if tick := self._full_tick(ts_ns, range(start, end), quotes, details):
                yield tick

    def _plain_rows(self, rows: RowArray) -> np.ndarray:
        """Those that only price a selection that has been priced before, and perhaps give the state."""
        columns = rows.dtype.names or ()
        plain = np.zeros(len(rows), np.bool_)
        for name in {"odds", "lay"}.intersection(columns):
            plain |= rows[name] > 0
        priced = np.flatnonzero(plain)
        picks, firsts = np.unique(rows["pick"][priced], return_index=True)
        plain[priced[firsts[~self._priced[picks]]]] = False
        self._priced[picks] = True
        plain &= (rows["fault"] == 0) & (rows["terms"] == 0) & (rows["pick"] > 0) & ~status_is(rows, "suspended")
        if "payout" in columns:
            plain &= np.isnan(rows["payout"])
        return plain

    def _full_tick(self, ts_ns: int, places: range, quotes: list[Quote], details: "_Details") -> list[Event]:
        game = self._game
        events: list[Event] = []
        if ts_ns == game.start_ns:
            events += [replace(game.listing, pool=self._pool), *game.remarks]
        prices: dict[str, list[Quote]] = {}
        paid: dict[int, dict[str, float]] = {}
        for at in places:
            if fault := details.faults[at]:
                events.append(Damage(ts_ns, game.rows.name, details.lines[at], *game.faults[fault]))
            if not (pick := details.picks[at]):
                continue
            place, selection = game.picks[pick]
            book, quote = game.books[place], quotes[at]
            probability, payout = details.probabilities[at], details.payouts[at]
            if payout is not None:
                paid.setdefault(place, {})[selection] = payout
            elif quote.back or quote.lay or not (probability is not None or self._is_opinion(pick, place)):
                suspended = bool(details.states) and details.states[at].status == "suspended"
                events += self._list(ts_ns, place, "suspended" if suspended else "open", game.terms[details.terms[at]])
                prices.setdefault(book.venue, []).append(quote)
            else:
                self._opined.add(pick)
                events.append(OpinionGiven(ts_ns, game.id, book.venue, book.market, selection, probability))
        if state := self._next_state(ts_ns, details.states[places.start : places.stop]):
            events.append(state)
        events += [Prices(ts_ns, game.id, venue, venue_quotes) for venue, venue_quotes in prices.items()]
        events += [self._close(ts_ns, place, payouts) for place, payouts in paid.items()]
        if ts_ns == game.end_ns:
            events.append(GameReleased(ts_ns, game.id))
        return events

    def _is_opinion(self, pick: int, place: int) -> bool:
        """Whether a row with neither odds nor a probability withdraws an opinion, rather than a quote."""
        return pick in self._opined and place not in self._listed

    def _listing(self, place: int) -> MarketListed:
        book = self._game.books[place]
        return self._listed.get(place) or MarketListed(
            0, self._game.id, book.venue, book.market, terms=book.terms, selections=book.selections
        )

    def _list(self, ts_ns: int, place: int, status: MarketStatus, changes: dict[str, float]) -> list[Event]:
        """List a market when it is first met, and when its status or terms change. Once paid out, it stays closed."""
        old = self._listed.get(place)
        if old and (old.status == "closed" or (old.status == status and not changes)):
            return []
        listing = self._listing(place)
        terms = replace(listing.terms, **changes) if changes else listing.terms
        if old and (status, terms) == (old.status, old.terms):
            return []
        self._listed[place] = replace(listing, ts_ns=ts_ns, status=status, terms=terms)
        (self._halted.discard if status == "open" else self._halted.add)(place)
        return [self._listed[place]]

    def _close(self, ts_ns: int, place: int, payouts: dict[str, float]) -> MarketListed:
        listing = self._listing(place)
        if VOID_PAYOUT in payouts.values():
            listing = replace(listing, results=tuple((side, 0.0) for side in listing.selections), payouts=())
        else:
            losers = dict.fromkeys(listing.selections, 0.0) if 1 in payouts.values() else {}
            listing = replace(listing, results=(), payouts=tuple((dict(listing.payouts) | losers | payouts).items()))
        self._listed[place] = replace(listing, ts_ns=ts_ns, status="closed")
        return self._listed[place]

    def _next_state(self, ts_ns: int, rows: list[Reported]) -> GameState | None:
        reported = NOTHING
        for row in rows:
            if row is not NOTHING and row is not reported:
                reported = row if reported is NOTHING else combine(reported, row)
        if reported is NOTHING:
            return None
        old = self._state
        state = self._state = next_state(old, reported, ts_ns, self._sport, self._clock_ns)
        if state.elapsed_s != old.elapsed_s or state.status != old.status:
            self._clock_ns = ts_ns
        return state


class _Details:
    """The columns that only some ticks need, as lists."""

    def __init__(self, rows: RowArray, states: list[Reported]) -> None:
        self.states = states
        self.picks: list[int] = rows["pick"].tolist()
        self.lines: list[int] = rows["line"].tolist()
        self.faults: list[int] = rows["fault"].tolist()
        self.terms: list[int] = rows["terms"].tolist()
        self.probabilities = _numbers(rows, "probability")
        self.payouts = _numbers(rows, "payout")


def _objects(values: Sequence[object]) -> np.ndarray:
    return np.fromiter(values, object, len(values))


def _numbers(rows: RowArray, name: str) -> list[float | None]:
    return with_blanks(rows[name]) if name in (rows.dtype.names or ()) else [None] * len(rows)
