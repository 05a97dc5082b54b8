"""Keeps a game's books up to date as its venues speak."""

from collections.abc import Callable, Sequence
from typing import Final

from msgspec.structs import replace

from models.books.book import TRADE_LIFE_S, Book, Pace
from models.books.view import PRE_GAME_GRACE_S, Conditions, MarketView
from models.events import SECOND_NS, GameState, MarketListed, Prices, Quote, Terms
from models.markets import Market

BookKey = tuple[str, Market]  # a venue and a market

_TIDY_NS: Final = 60 * SECOND_NS
_NEW_PACE: Final = Pace()


class Books:
    """Every venue's books for one game. `view` gives them as they stand, frozen.

    `terms_for` turns a venue's listed terms into the user's own.
    """

    def __init__(self, terms_for: Callable[[Terms], Terms] | None = None) -> None:
        self._terms_for = terms_for
        self._books: dict[BookKey, Book] = {}
        self._paces: dict[str, Pace] = {}
        self._left_behind: dict[BookKey, Book] = {}  # lines no longer quoted, kept for their terms
        self._ladders: set[tuple[str, str, str]] = set()  # a venue's kinds of market that have several lines at once
        self._tidy_ns = 0

    def __contains__(self, venue: str) -> bool:
        return venue in self._paces

    def view(self, now_ns: int, conditions: Conditions) -> MarketView:
        return MarketView(now_ns, self._books.copy(), self._paces.copy(), conditions)

    def list_market(self, event: MarketListed) -> None:
        key = (event.venue, event.market)
        if event.status == "closed":
            self._books.pop(key, None)
            self._left_behind.pop(key, None)
            return
        book = self._books.get(key) or self._open(key)
        terms = self._terms_for(event.terms) if self._terms_for else event.terms
        selections = event.selections or book.selections
        self._books[key] = replace(book, status=event.status, terms=terms, selections=selections, memo={})

    def take_prices(self, event: Prices, state: GameState) -> list[Quote]:
        """Apply quotes given in this state of the game, and return those whose best prices changed."""
        venue, quotes = event.venue, event.quotes
        if not quotes:
            return []
        moved: list[Quote] = []
        repeated, start, market = False, 0, quotes[0].market
        lined = market.line is not None
        for end, quote in enumerate(quotes):
            if quote.market is not market:
                repeated |= self._quote((venue, market), quotes[start:end], event, state, moved)
                start, market = end, quote.market
                lined |= market.line is not None
        repeated |= self._quote((venue, market), quotes[start:] if start else quotes, event, state, moved)
        self._paces[venue] = self._paces[venue].heard(event.ts_ns, event.source_ns, repeated)
        if event.ts_ns >= self._tidy_ns:
            self._tidy(event.ts_ns, PRE_GAME_GRACE_S if state.status == "pre" else 0.0)
        if lined and (book := self._books.get((venue, market))) and not book.terms.streamed:
            self._withdraw_old_lines(event)
        return moved

    def note_clock(self, state: GameState) -> None:
        """The game clock has become known. Books that moved in play without one count their standstill from here."""
        for key, book in self._books.items():
            if book.moved_in and book.moved_in.status != "pre" and book.moved_in.elapsed_s is None:
                self._books[key] = replace(book, moved_in=state)

    def pulse(self, venue: str, ts_ns: int) -> None:
        """A streaming venue has shown that its books are current."""
        self._paces[venue] = self._paces[venue].heard(ts_ns)

    def lose(self, venue: str) -> None:
        """Nothing that the venue has quoted stands until it is quoted again."""
        for key, book in self._books.items():
            if book.venue == venue:
                self._books[key] = replace(book, seen_ns={})

    def _quote(
        self, key: BookKey, quotes: Sequence[Quote], event: Prices, state: GameState, moved: list[Quote]
    ) -> bool:
        """Update one book, add its changed quotes to `moved`, and say whether any was a mere repeat."""
        book = self._books.get(key) or self._open(key)
        standing, seen_ns, selections = {**book.quotes}, {**book.seen_ns}, book.selections
        ts_ns, traded, repeated, moves = event.ts_ns, book.traded, False, len(moved)
        for quote in quotes:
            name = quote.selection
            old = standing.get(name)
            standing[name] = quote
            seen_ns[name] = ts_ns = (quote.last and event.source_ns) or event.ts_ns  # a trade may precede its report
            if old is None and name not in selections:
                selections += (name,)
            if (
                (quote.back or quote.lay or quote.last)
                if old is None
                else (old.back != quote.back or old.lay != quote.lay or old.last != quote.last)
            ):
                moved.append(quote)
                traded |= quote.last is not None
            elif quote.back and old == quote:
                repeated = True
        same = len(moved) == moves and selections is book.selections
        self._books[key] = Book(
            venue=book.venue,
            market=book.market,
            terms=book.terms,
            status=book.status,
            selections=selections,
            quotes=standing,
            seen_ns=seen_ns,
            touched_ns=ts_ns,
            moved_ns=book.moved_ns if same else event.ts_ns,
            moved_in=book.moved_in if same else state,
            traded=traded,
            memo=book.memo if same else {},
        )
        return repeated

    def _open(self, key: BookKey) -> Book:
        venue, market = key
        self._paces.setdefault(venue, _NEW_PACE)
        return self._left_behind.pop(key, None) or Book(
            venue=venue,
            market=market,
            terms=Terms(),
            status="open",
            selections=market.sides,
            quotes={},
            seen_ns={},
            touched_ns=0,
            moved_ns=0,
            moved_in=None,
            traded=False,
            memo={},
        )

    def _withdraw_old_lines(self, event: Prices) -> None:
        """A venue that quotes one line at a time has withdrawn the old one when it quotes another."""
        offered: dict[tuple[str, str, str], set[Market]] = {}
        for quote in event.quotes:
            if quote.back and quote.market.line is not None:
                offered.setdefault((event.venue, quote.market.kind, quote.market.period), set()).add(quote.market)
        for family, markets in offered.items():
            if len(markets) > 1:
                self._ladders.add(family)
            if family in self._ladders:
                continue
            for key, book in list(self._books.items()):
                others = (book.venue, book.market.kind, book.market.period) == family and book.market not in markets
                if others and book.touched_ns == event.ts_ns and any(quote.back for quote in book.quotes.values()):
                    self._ladders.add(family)
                elif others and 0 < book.touched_ns < event.ts_ns:
                    self._leave_behind(key)

    def _tidy(self, now_ns: int, grace_s: float) -> None:
        """Lines pile up as a game moves past them, so one that has long been silent is put aside."""
        self._tidy_ns = now_ns + _TIDY_NS
        silent_ns = now_ns - (TRADE_LIFE_S + grace_s) * SECOND_NS
        for key, book in list(self._books.items()):
            if book.market.line is not None and not book.terms.streamed and 0 < book.touched_ns < silent_ns:
                self._leave_behind(key)

    def _leave_behind(self, key: BookKey) -> None:
        self._left_behind[key] = replace(self._books.pop(key), seen_ns={})
