"""What a game's books say at one moment. Each part is worked out when it is first asked for."""

from collections.abc import Mapping, Sequence
from math import hypot
from typing import Final, NamedTuple

from msgspec import Struct

from models.books.book import Book, Pace
from models.books.offers import Offer, Problem
from models.books.pooling import Pool, VenuePrice, drift, pool, venue_sd
from models.events import SECOND_NS, GameState, Quote
from models.markets import THREE_WAY, TWO_WAY, Market, Pick, Priced, pick_of
from models.prices.book import Book as Reading
from models.prices.book import is_settled, read_book
from models.prices.fees import net_odds
from models.rules import Sport

PRE_GAME_GRACE_S: Final = 1800.0  # before the start, a price this much past stale still says what the market thinks
NEARLY_WHOLE: Final = 0.85  # a long shot's quotes are often one-sided; a book that lacks more is incomplete
NEAR_CERTAIN: Final = 0.95  # such a price need not move with the game
_UNREAD: Final = Reading(problem="empty")
_RESULTS: Final = tuple(Pick(THREE_WAY, side) for side in THREE_WAY.sides)
_WINNERS: Final = tuple(Pick(TWO_WAY, side) for side in TWO_WAY.sides)


class Conditions(Struct, frozen=True, gc=False):
    """What the game has done that bears on its prices."""

    state: GameState
    score: tuple[int, int] | None = None  # in the units that settle markets
    outdated_ns: int = 0  # a price confirmed before this is from before a score that matters
    overround: str = "power"
    sport: Sport | None = None
    scored_ns: int = 0  # the last change of score or cards


class QuotedResult(NamedTuple):
    """What the moneyline gives each result, and the error. A two-way moneyline leaves the draw out."""

    home: float
    draw: float
    away: float
    error: float


class MarketView:
    """A game's books at one moment. It never changes, and reading it changes no book."""

    __slots__ = ("_offers", "_pools", "_priced", "_readings", "books", "conditions", "now_ns", "paces")

    def __init__(
        self, now_ns: int, books: Mapping[tuple[str, Market], Book], paces: Mapping[str, Pace], conditions: Conditions
    ) -> None:
        self.now_ns = now_ns
        self.books = books
        self.paces = paces  # by venue
        self.conditions = conditions
        self._readings: dict[tuple[str, Market], Reading] = {}
        self._offers: dict[tuple[str, Market], Mapping[str, Offer]] = {}
        self._priced: tuple[list[Priced], bool] | None = None
        self._pools: dict[Pick, Pool] | None = None

    def __deepcopy__(self, memo: object) -> "MarketView":
        return self

    # One quote

    def confirmed_ns(self, venue: str, market: Market, selection: str) -> int:
        """When the quote was last known to stand; 0 if it no longer is."""
        book = self.books.get((venue, market))
        quote = book.quotes.get(selection) if book else None
        return book.confirmed_ns(quote, self.paces[venue]) if book and quote else 0

    def problem(self, book: Book, quote: Quote) -> Problem | None:
        """Why one of the book's quotes can't be bet on now."""
        conditions, pace = self.conditions, self.paces[book.venue]
        if book.status != "open" or conditions.state.status == "suspended":
            return Problem.SUSPENDED
        back, lay = quote.back, quote.lay
        if not (back or lay):
            return Problem.THIN if quote in self.current(book) else Problem.STALE
        confirmed_ns = book.confirmed_ns(quote, pace)
        if confirmed_ns < conditions.outdated_ns or confirmed_ns < book.fresh_from_ns(pace, self.now_ns):
            return Problem.STALE
        if self.frozen(book):
            return Problem.STALE
        if (back and lay and back > lay) or is_settled(book.market, quote.selection, conditions.score):
            return Problem.THIN
        return None

    def offer(self, venue: str, market: Market, selection: str) -> Offer | None:
        """None if the venue shows no price for it."""
        book = self.books.get((venue, market))
        return self.offers_of(book).get(selection) if book else None

    # One book

    def current(self, book: Book) -> list[Quote]:
        """The book's quotes that still say what the market thinks."""
        if book.status != "open":
            return []
        in_play = self.conditions.state.status != "pre"
        grace_s = 0.0 if in_play else PRE_GAME_GRACE_S
        return book.current(self.paces[book.venue], self.now_ns, self.conditions.outdated_ns, grace_s, in_play)

    def frozen(self, book: Book) -> bool:
        """Whether a feed is repeating prices that should have moved."""
        conditions = self.conditions
        if book.moved_ns == self.now_ns or book.traded or not (conditions.sport and book.moved_in):
            return False
        if not conditions.sport.frozen(
            book.moved_in, conditions.state, moved_ns=book.moved_ns, scored_ns=conditions.scored_ns
        ):
            return False
        return all(1 / (quote.back or quote.lay or 100.0) < NEAR_CERTAIN for quote in book.quotes.values())

    def reading(self, book: Book) -> Reading:
        """The probabilities that the book gives, with its overround removed."""
        reading = self._readings.get((book.venue, book.market))
        if reading is None:
            reading = self._readings[book.venue, book.market] = self._read(book)
        return reading

    def _read(self, book: Book) -> Reading:
        quotes, conditions = self.current(book), self.conditions
        if not quotes:
            return _UNREAD
        pace = self.paces[book.venue]
        ages_s = [(self.now_ns - book.confirmed_ns(q, pace)) / SECOND_NS for q in quotes] if book.traded else None
        score = None if book.market.kind in ("moneyline", "spread") else conditions.score
        key = (score, ages_s, len(quotes) == len(book.quotes) or [quote.selection for quote in quotes])
        known: tuple[object, Reading] | None = book.memo.get("reading")
        if known is None or known[0] != key:
            exchange, method = book.terms.exchange, conditions.overround
            reading = read_book(quotes, book.selections, exchange=exchange, method=method, score=score, ages_s=ages_s)
            known = book.memo["reading"] = (key, reading)
        return known[1]

    def offers_of(self, book: Book) -> Mapping[str, Offer]:
        """By selection, each of the book's quotes that has a price."""
        offers = self._offers.get((book.venue, book.market))
        if offers is None:
            reading = self.reading(book)
            quotes = [quote for quote in book.quotes.values() if quote.back or quote.lay or quote.last]
            key = (reading, quotes, [self.problem(book, quote) for quote in quotes])
            known: tuple[object, Mapping[str, Offer]] | None = book.memo.get("offers")
            if known is None or known[0] != key:
                known = book.memo["offers"] = (key, _offers(book, *key))
            offers = self._offers[book.venue, book.market] = known[1]
        return offers

    # Every venue

    def offers_in(self, market: Market) -> list[Offer]:
        books = (self.books.get((venue, market)) for venue in self.paces)
        return [offer for book in books if book for offer in self.offers_of(book).values()]

    @property
    def offers(self) -> list[Offer]:
        return [offer for book in self.books.values() for offer in self.offers_of(book).values()]

    @property
    def picks(self) -> list[Pick]:
        """Every selection that some venue shows a price for."""
        picks = [offer.pick for offer in self.offers]
        return picks if len(self.paces) == 1 else list(dict.fromkeys(picks))

    def venue_prices(self, pick: Pick) -> list[VenuePrice]:
        """What each venue makes of the pick. Last trades and frozen prices count only where there is nothing else."""
        found: list[tuple[bool, Book, Priced]] = []
        for venue in self.paces if self.conditions.state.status != "suspended" else ():
            if book := self.books.get((venue, pick.market)):
                reading = self.reading(book)
                weak = reading.indicative or self.frozen(book)
                found += [(weak, book, priced) for priced in reading.priced if priced.pick == pick]
        all_weak = all(weak for weak, _, _ in found)
        return [self._venue_price(book, priced) for weak, book, priced in found if all_weak or not weak]

    def pool(self, pick: Pick) -> Pool | None:
        if self._pools is None:
            self._pools = {}
        if pick not in self._pools and (prices := self.venue_prices(pick)):
            self._pools[pick] = pool(prices)
        return self._pools.get(pick)

    def probability(self, pick: Pick) -> Priced | None:
        """The market's probability of a pick that is quoted, pooled over the venues."""
        if len(self.paces) == 1 and self.conditions.state.status != "suspended":
            for venue in self.paces:
                book = self.books.get((venue, pick.market))
                for priced in self.reading(book).priced if book else ():
                    if priced.pick == pick:
                        return priced
            return None
        pooled = self.pool(pick)
        return Priced(pick, pooled.probability, pooled.error) if pooled else None

    @property
    def priced(self) -> Sequence[Priced]:
        """Every pick that the full-time score settles, pooled over the venues: what a fit of the market is given."""
        return self._survey()[0]

    @property
    def indicative(self) -> bool:
        """Whether nothing is priced but by last trades."""
        return self._survey()[1]

    @property
    def result(self) -> QuotedResult | None:
        """From the 1X2 if it is quoted, and otherwise from the two-way moneyline."""
        if any((venue, THREE_WAY) in self.books for venue in self.paces):
            quoted = [self.probability(pick) for pick in _RESULTS]
            known = [priced for priced in quoted if priced]
            total = sum(priced.probability for priced in known)
            if len(known) == 3 or (len(known) == 2 and NEARLY_WHOLE < total < 1):
                home, draw, away = (priced.probability if priced else 1 - total for priced in quoted)
                whole = home + draw + away
                return QuotedResult(home / whole, draw / whole, away / whole, max(priced.error for priced in known))
        for pick in _WINNERS:
            if priced := self.probability(pick):
                home = priced.probability if pick.selection == "home" else 1 - priced.probability
                return QuotedResult(home, 0.0, 1 - home, priced.error)
        return None

    def _survey(self) -> tuple[list[Priced], bool]:
        if self._priced is None:
            books = [book for book in self.books.values() if book.market.modelled and self.reading(book).priced]
            books = [book for book in books if not self.frozen(book)] or books  # frozen ones may be all there is
            priced: list[Priced] = []
            if self.conditions.state.status == "suspended":
                books = []
            elif len(self.paces) == 1:
                for book in books:
                    found, age_s = self.reading(book).priced, self._age_s(book)
                    priced += [Priced(pick, p, hypot(e, drift(p, age_s))) for pick, p, e in found] if age_s else found
            else:
                picks = dict.fromkeys(item.pick for book in books for item in self.reading(book).priced)
                priced += filter(None, map(self.probability, picks))
            self._priced = (priced, bool(books) and all(self.reading(book).indicative for book in books))
        return self._priced

    def _age_s(self, book: Book) -> int:
        """In play, how far the book is behind the game's latest prices."""
        if self.conditions.state.status != "live" or book.traded:
            return 0
        pace, latest_ns = self.paces[book.venue], max(pace.heard_ns for pace in self.paces.values())
        age_s = int((latest_ns - book.quoted_ns(pace)) // SECOND_NS + book.terms.lag_s + pace.lag_s)
        return age_s if age_s > 1 else 0

    def _venue_price(self, book: Book, priced: Priced) -> VenuePrice:
        quote, moved = book.quotes[priced.pick.selection], drift(priced.probability, self._age_s(book))
        fee = 1 / net_odds(quote.back, book.terms) - 1 / quote.back if quote.back else 0.0
        sd = venue_sd(priced.error, exchange=book.terms.exchange, fee=fee, size=quote.back_size)
        return VenuePrice(book.venue, priced.probability, hypot(priced.error, moved), hypot(sd, moved))


def _offers(book: Book, reading: Reading, quotes: list[Quote], problems: list[Problem | None]) -> dict[str, Offer]:
    priced = {found.pick.selection: found for found in reading.priced}
    if book.market.three_way and len(priced) < 3 and sum(p.probability for p in reading.priced) < NEARLY_WHOLE:
        priced = {}
    offers = {}
    for quote, problem in zip(quotes, problems, strict=True):
        name, back, lay = quote.selection, quote.back or quote.last, quote.lay
        found = priced.get(name)
        offers[name] = Offer(
            venue=book.venue,
            pick=found.pick if found else pick_of(book.market, name, book.selections),
            quote=quote,
            terms=book.terms,
            back_net=net_odds(back, book.terms) if back else None,
            lay_net=net_odds(lay, book.terms, True) if lay else None,
            priced=found,
            problem=problem,
            moved_ns=book.moved_ns,
        )
    return offers
