"""What a game's books say at one moment. Each part is worked out when it is first asked for."""

from collections.abc import Mapping, Sequence
from math import hypot, inf
from typing import Final, NamedTuple

from msgspec import Struct

from models.books.book import Book, Pace
from models.books.offers import Offer, Problem
from models.books.pooling import Pool, VenuePrice, drift, pool, venue_sd
from models.events import SECOND_NS, GameState, Quote
from models.lazy import lazy
from models.markets import THREE_WAY, TWO_WAY, Market, Pick, Priced, pick_of
from models.prices.book import Book as Reading
from models.prices.book import is_settled, read_book
from models.prices.fees import net_odds
from models.rules import Sport

PRE_GAME_GRACE_S: Final = 1800.0  # before the start, a price this much past stale still says what the market thinks
NEARLY_WHOLE: Final = 0.85  # a long shot's quotes are often one-sided; a book that lacks more is incomplete
NEAR_CERTAIN: Final = 0.95  # such a price need not move with the game
_ON_THE_MARGIN: Final = ("moneyline", "spread")  # no score settles these before the end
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

    def __init__(
        self, now_ns: int, books: Mapping[tuple[str, Market], Book], paces: Mapping[str, Pace], conditions: Conditions
    ) -> None:
        self.now_ns = now_ns
        self.books = books
        self.paces = paces  # by venue
        self.conditions = conditions
        self._readings: dict[tuple[str, Market], Reading] = {}
        self._offers: dict[tuple[str, Market], Mapping[str, Offer]] = {}
        self._pools: dict[Market, Mapping[Pick, Pool]] = {}
        self._probabilities: dict[Market, Mapping[Pick, Priced]] = {}

    def __deepcopy__(self, memo: object) -> "MarketView":
        return self

    # One quote

    def confirmed_ns(self, venue: str, market: Market, selection: str) -> int:
        """When the quote was last known to stand; 0 if it no longer is."""
        book = self.books.get((venue, market))
        quote = book.quotes.get(selection) if book else None
        return book.confirmed_ns(quote, self.paces[venue]) if book and quote else 0

    def problems(self, book: Book, quotes: Sequence[Quote]) -> list[Problem | None]:
        """Why each of these quotes of the book can't be bet on now; None for one that can."""
        conditions, pace, market = self.conditions, self.paces[book.venue], book.market
        if book.status != "open" or conditions.state.status == "suspended":
            return [Problem.SUSPENDED] * len(quotes)
        fresh_ns = inf if self.frozen(book) else max(conditions.outdated_ns, book.fresh_from_ns(pace, self.now_ns))
        score = None if market.kind in _ON_THE_MARGIN else conditions.score
        problems: list[Problem | None] = []
        for quote in quotes:
            back, lay = quote.back, quote.lay
            if not (back or lay):
                problems.append(Problem.THIN if quote in self.current(book) else Problem.STALE)
            elif book.confirmed_ns(quote, pace) < fresh_ns:
                problems.append(Problem.STALE)
            elif (back and lay and back > lay) or (score and is_settled(market, quote.selection, score)):
                problems.append(Problem.THIN)
            else:
                problems.append(None)
        return problems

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
        score = None if book.market.kind in _ON_THE_MARGIN else conditions.score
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
            key = (reading, quotes, self.problems(book, quotes))
            known: tuple[object, Mapping[str, Offer]] | None = book.memo.get("offers")
            if known is None or known[0] != key:
                known = book.memo["offers"] = (key, _offers(book, *key))
            offers = self._offers[book.venue, book.market] = known[1]
        return offers

    # Every venue

    def offers_in(self, market: Market) -> list[Offer]:
        books = (self.books.get((venue, market)) for venue in self.paces)
        return [offer for book in books if book for offer in self.offers_of(book).values()]

    @lazy
    def offers(self) -> list[Offer]:
        return [offer for book in self.books.values() for offer in self.offers_of(book).values()]

    @lazy
    def offers_by_pick(self) -> Mapping[Pick, list[Offer]]:
        """Each selection that some venue shows a price for, with those prices."""
        found: dict[Pick, list[Offer]] = {}
        for offer in self.offers:
            found.setdefault(offer.pick, []).append(offer)
        return found

    @property
    def picks(self) -> list[Pick]:
        return list(self.offers_by_pick)

    def pools(self, market: Market) -> Mapping[Pick, Pool]:
        """Each of a market's picks, pooled over the venues. Last trades and frozen prices are a last resort."""
        pools = self._pools.get(market)
        if pools is None:
            firm: dict[Pick, list[VenuePrice]] = {}
            weak: dict[Pick, list[VenuePrice]] = {}
            for venue in self.paces if self.conditions.state.status != "suspended" else ():
                if (book := self.books.get((venue, market))) and (reading := self.reading(book)).priced:
                    found = weak if reading.indicative or self.frozen(book) else firm
                    for priced, price in zip(
                        reading.priced, _venue_prices(book, reading, self._age_s(book)), strict=True
                    ):
                        found.setdefault(priced.pick, []).append(price)
            pools = self._pools[market] = {pick: pool(prices) for pick, prices in (weak | firm).items()}
        return pools

    def probability(self, pick: Pick) -> Priced | None:
        """The market's probability of a pick that is quoted, pooled over the venues."""
        known = self._probabilities.get(pick.market)
        if known is None:
            known = self._probabilities[pick.market] = {priced.pick: priced for priced in self._pooled(pick.market)}
        return known.get(pick)

    def _pooled(self, market: Market) -> Sequence[Priced]:
        books = [book for venue in self.paces if (book := self.books.get((venue, market)))]
        if len(books) != 1 or self.conditions.state.status == "suspended":
            return [Priced(pick, pooled.probability, pooled.error) for pick, pooled in self.pools(market).items()]
        found, age_s = self.reading(books[0]).priced, self._age_s(books[0])
        return [Priced(pick, p, hypot(error, drift(p, age_s))) for pick, p, error in found] if age_s else found

    @property
    def priced(self) -> Sequence[Priced]:
        """Every pick that the full-time score settles, pooled over the venues: what a fit of the market is given."""
        return self._survey[0]

    @property
    def indicative(self) -> bool:
        """Whether nothing is priced but by last trades."""
        return self._survey[1]

    @lazy
    def quotes_draw(self) -> bool:
        """Whether any venue has a 1X2."""
        return any((venue, THREE_WAY) in self.books for venue in self.paces)

    @lazy
    def result(self) -> QuotedResult | None:
        """From the 1X2 if it is quoted, and otherwise from the two-way moneyline."""
        if self.quotes_draw:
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

    @lazy
    def _survey(self) -> tuple[list[Priced], bool]:
        books = [book for book in self.books.values() if book.market.modelled and self.reading(book).priced]
        if len(books) > 1:
            books = [book for book in books if not self.frozen(book)] or books  # frozen ones may be all there is
        priced: list[Priced] = []
        for market in {book.market: None for book in books}:
            priced += self._pooled(market)
        return priced, bool(priced) and all(self.reading(book).indicative for book in books)

    def _age_s(self, book: Book) -> int:
        """In play, how far the book is behind the game's latest prices."""
        if self.conditions.state.status != "live" or book.traded:
            return 0
        pace = self.paces[book.venue]
        latest_ns = pace.heard_ns if len(self.paces) == 1 else max([pace.heard_ns for pace in self.paces.values()])
        age_s = int((latest_ns - book.quoted_ns(pace)) // SECOND_NS + book.terms.lag_s + pace.lag_s)
        return age_s if age_s > 1 else 0


def _venue_prices(book: Book, reading: Reading, age_s: int) -> list[VenuePrice]:
    """One for each priced selection. The two sides of a market of two are equally sure, so their pools sum to 1."""
    known: tuple[Reading, int, object, list[VenuePrice]] | None = book.memo.get("venue prices")
    if known and known[0] is reading and known[1] == age_s and known[2] is book.quotes:
        return known[3]
    sds = [venue_sd(priced, book.quotes[priced.pick.selection], book.terms) for priced in reading.priced]
    if len(sds) == len(book.market.sides) == 2:
        sds = [min(sds) if book.terms.exchange else max(sds)] * 2
    prices = [
        VenuePrice(book.venue, p, hypot(error, moved := drift(p, age_s)), hypot(sd, moved))
        for (_, p, error), sd in zip(reading.priced, sds, strict=True)
    ]
    book.memo["venue prices"] = (reading, age_s, book.quotes, prices)
    return prices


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
