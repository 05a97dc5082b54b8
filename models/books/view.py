"""What a game's books say at one moment. Each part is worked out when it is first asked for."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse
from math import hypot
from operator import attrgetter
from typing import Final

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
_SHORT_BOOK: Final = 3
_price_of: Final = attrgetter("selection", "back", "lay")
_UNREAD: Final = Reading(problem="empty")
_WINNERS: Final = tuple(Pick(TWO_WAY, side) for side in TWO_WAY.sides)


class Conditions(Struct, frozen=True, gc=False):
    """What the game has done that bears on its prices."""

    state: GameState
    score: tuple[int, int] | None = None  # in the units that settle markets
    outdated_ns: int = 0  # a price confirmed before this is from before a score that matters
    overround: str = "power"
    sport: Sport | None = None
    scored_ns: int = 0  # the last change of score or cards


class QuotedResult(Struct, frozen=True, gc=False):
    """What the moneyline gives each result, and the error. A two-way moneyline leaves the draw out."""

    home: float
    draw: float
    away: float
    error: float


class _Steady(Struct, frozen=True, gc=False):
    """A streamed book's reading and offers, and what they were worked out from."""

    seen_ns: Mapping[str, int]  # every update of a book replaces this
    conditions: Conditions
    reading: Reading
    offers: Mapping[str, Offer]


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
        self._probabilities: dict[Market, Sequence[Priced]] = {}

    def __deepcopy__(self, memo: object) -> "MarketView":
        return self

    # One quote

    def confirmed_ns(self, venue: str, market: Market, selection: str) -> int:
        """When the quote was last known to stand; 0 if it no longer is."""
        book = self.books.get((venue, market))
        quote = book.quotes.get(selection) if book else None
        return book.confirmed_ns(quote, self.paces[venue]) if book and quote else 0

    def problem(self, book: Book, quote: Quote) -> Problem | None:
        """Why one of the book's quotes can't be bet on now; None if it can."""
        conditions, back, lay = self.conditions, quote.back, quote.lay
        if book.status != "open" or conditions.state.status == "suspended":
            return Problem.SUSPENDED
        if not (back or lay):
            return Problem.THIN if quote in self.current(book) else Problem.STALE
        if book.too_old(quote, self.paces[book.venue], self.now_ns, conditions.outdated_ns) or self.frozen(book):
            return Problem.STALE
        if back and lay and back > lay:
            return Problem.THIN
        settled = book.market.kind not in _ON_THE_MARGIN and is_settled(book.market, quote.selection, conditions.score)
        return Problem.THIN if settled else None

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
        if book.moved_in is conditions.state or book.traded or book.moved_ns == self.now_ns:
            return False
        if not (conditions.sport and book.moved_in):
            return False
        if not conditions.sport.frozen(
            book.moved_in, conditions.state, moved_ns=book.moved_ns, scored_ns=conditions.scored_ns
        ):
            return False
        return all(1 / (quote.back or quote.lay or 100.0) < NEAR_CERTAIN for quote in book.quotes.values())

    def reading(self, book: Book) -> Reading:
        """The probabilities that the book gives, with its overround removed."""
        key = (book.venue, book.market)
        reading = self._readings.get(key)
        if reading is None:
            steady = book.terms.streamed and self._steady(book)
            reading = self._readings[key] = steady.reading if steady else self._read(book)
            if steady:
                self._offers[key] = steady.offers
        return reading

    def _steady(self, book: Book) -> _Steady | None:
        """What an earlier view made of a streamed book, if neither it nor the game has changed and data still flows."""
        known: _Steady | None = book.memo.get("steady")
        same = known and known.seen_ns is book.seen_ns and known.conditions is self.conditions
        return known if same and book.flows(self.paces[book.venue], self.now_ns) else None

    def _read(self, book: Book) -> Reading:
        quotes, conditions = self.current(book), self.conditions
        if not quotes:
            return _UNREAD
        ages_s = self._ages_s(book, quotes) if book.traded else None
        score = None if book.market.kind in _ON_THE_MARGIN else conditions.score
        key = (score, ages_s, len(quotes) == len(book.quotes) or [quote.selection for quote in quotes])
        known: tuple[object, Reading] | None = book.memo.get("reading")
        if known is None or known[0] != key:
            exchange, method = book.terms.exchange, conditions.overround
            if ages_s is None and len(quotes) <= _SHORT_BOOK:
                prices = tuple(map(_price_of, quotes))
                reading = _read_prices(book.market, prices, book.selections, exchange, method, score)
            else:
                reading = read_book(
                    quotes, book.selections, exchange=exchange, method=method, score=score, ages_s=ages_s
                )
            known = book.memo["reading"] = (key, reading)
        return known[1]

    def _ages_s(self, book: Book, quotes: Sequence[Quote]) -> list[float]:
        return [(self.now_ns - book.confirmed_ns(quote, self.paces[book.venue])) / SECOND_NS for quote in quotes]

    def offers_of(self, book: Book) -> Mapping[str, Offer]:
        """By selection, each of the book's quotes that has a price."""
        key = (book.venue, book.market)
        offers = self._offers.get(key)
        if offers is None:
            reading, quoted = self.reading(book), []
            if key in self._offers:
                return self._offers[key]
            for quote in book.quotes.values():
                if quote.back or quote.lay or quote.last:
                    quoted.append((quote, self.problem(book, quote)))
            known: tuple[Reading, object, Mapping[str, Offer]] | None = book.memo.get("offers")
            if known is None or known[0] is not reading or known[1] != quoted:
                known = book.memo["offers"] = (reading, quoted, _offers(book, reading, quoted))
            offers = self._offers[key] = known[2]
            if book.terms.streamed and book.flows(self.paces[book.venue], self.now_ns):
                book.memo["steady"] = _Steady(book.seen_ns, self.conditions, reading, offers)
        return offers

    # Every venue

    def offers_in(self, market: Market) -> list[Offer]:
        offers: list[Offer] = []
        for book in self._books_of(market):
            offers += self.offers_of(book).values()
        return offers

    def _books_of(self, market: Market) -> list[Book]:
        books = []
        for venue in self.paces:
            if book := self.books.get((venue, market)):
                books.append(book)
        return books

    @lazy
    def offers(self) -> list[Offer]:
        return [offer for book in self.books.values() for offer in self.offers_of(book).values()]

    @lazy
    def offers_by_pick(self) -> Mapping[Pick, list[Offer]]:
        """Each selection that some venue shows a price for, with those prices."""
        found: dict[Pick, list[Offer]] = {}
        for book in self.books.values():
            for offer in self.offers_of(book).values():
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
            for book in self._books_of(market) if self.conditions.state.status != "suspended" else ():
                if (reading := self.reading(book)).priced:
                    found = weak if reading.indicative or self.frozen(book) else firm
                    for priced, price in zip(
                        reading.priced, _venue_prices(book, reading, self._age_s(book)), strict=True
                    ):
                        found.setdefault(priced.pick, []).append(price)
            pools = self._pools[market] = {pick: pool(prices) for pick, prices in (weak | firm).items()}
        return pools

    def probability(self, pick: Pick) -> Priced | None:
        """The market's probability of a pick that is quoted, pooled over the venues."""
        for priced in self._pooled(pick.market):
            if priced.pick == pick:
                return priced
        return None

    def _pooled(self, market: Market) -> Sequence[Priced]:
        found = self._probabilities.get(market)
        if found is None:
            books = self._books_of(market)
            if len(books) != 1 or self.conditions.state.status == "suspended":
                found = _of_pools(self.pools(market))
            elif (found := self.reading(books[0]).priced) and (age_s := self._age_s(books[0])):
                found = _aged(found, age_s)
            self._probabilities[market] = found
        return found

    @property
    def priced(self) -> Sequence[Priced]:
        """Every pick that the full-time score settles, pooled over the venues: what a fit of the market is given."""
        return self._survey[0]

    @property
    def indicative(self) -> bool:
        """Whether nothing is priced but by last trades."""
        for book in self.books.values():
            if book.traded:
                return self._survey[1]
        return False

    @lazy
    def quotes_draw(self) -> bool:
        """Whether any venue has a 1X2."""
        return bool(self._books_of(THREE_WAY))

    @lazy
    def result(self) -> QuotedResult | None:
        """From the 1X2 if it is quoted, and otherwise from the two-way moneyline."""
        if self.quotes_draw and (result := _three_way(self._pooled(THREE_WAY))):
            return result
        for pick in _WINNERS:
            if priced := self.probability(pick):
                home = priced.probability if pick.selection == "home" else 1 - priced.probability
                return QuotedResult(home, 0.0, 1 - home, priced.error)
        return None

    @lazy
    def _survey(self) -> tuple[Sequence[Priced], bool]:
        books = []
        for book in self.books.values():
            if book.market.modelled and self.reading(book).priced:
                books.append(book)
        if len(books) > 1:
            books = list(filterfalse(self.frozen, books)) or books  # frozen ones may be all there is
        elif books:
            return self._pooled(books[0].market), self.reading(books[0]).indicative
        priced: list[Priced] = []
        markets, indicative = set(), True
        for book in books:
            indicative = indicative and self.reading(book).indicative
            if book.market not in markets:
                markets.add(book.market)
                priced += self._pooled(book.market)
        return priced, indicative and bool(priced)

    def _age_s(self, book: Book) -> int:
        """In play, how far the book is behind the game's latest prices."""
        if self.conditions.state.status != "live" or book.traded:
            return 0
        pace = self.paces[book.venue]
        latest_ns = pace.heard_ns if len(self.paces) == 1 else max([pace.heard_ns for pace in self.paces.values()])
        age_s = int((latest_ns - book.quoted_ns(pace)) // SECOND_NS + book.terms.lag_s + pace.lag_s)
        return age_s if age_s > 1 else 0


@lru_cache(maxsize=4096)
def _read_prices(
    market: Market,
    prices: tuple[tuple[str, float | None, float | None], ...],
    selections: tuple[str, ...],
    exchange: bool,
    method: str,
    score: tuple[int, int] | None,
) -> Reading:
    """Prices go in steps, so a short book shows the same ones again and again."""
    quotes = [Quote(market, *price) for price in prices]
    return read_book(quotes, selections, exchange=exchange, method=method, score=score)


def _of_pools(pools: Mapping[Pick, Pool]) -> list[Priced]:
    return [Priced(pick, pooled.probability, pooled.error) for pick, pooled in pools.items()]


def _aged(priced: Sequence[Priced], age_s: int) -> list[Priced]:
    return [Priced(pick, p, hypot(error, drift(p, age_s))) for pick, p, error in priced]


def _three_way(priced: Sequence[Priced]) -> QuotedResult | None:
    """A long shot that is not priced has what the other two leave."""
    chances = {found.pick.selection: found.probability for found in priced if found.pick.selection in THREE_WAY.sides}
    rest = 1 - sum(chances.values())
    if len(chances) < 3 and not (len(chances) == 2 and 0 < rest < 1 - NEARLY_WHOLE):
        return None
    home, draw, away = chances.get("home", rest), chances.get("draw", rest), chances.get("away", rest)
    whole = home + draw + away
    return QuotedResult(home / whole, draw / whole, away / whole, max([found.error for found in priced]))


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


def _offers(book: Book, reading: Reading, quoted: Sequence[tuple[Quote, Problem | None]]) -> dict[str, Offer]:
    priced = {found.pick.selection: found for found in reading.priced}
    if book.market.three_way and len(priced) < 3 and sum(p.probability for p in reading.priced) < NEARLY_WHOLE:
        priced = {}
    offers = {}
    for quote, problem in quoted:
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
        )
    return offers
