"""One game as a strategy sees it: what was known at this tick, and nothing later."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple, Protocol

from models.books import Book, MarketView
from models.events import GameListed, GameState, Quote, Status
from models.markets import THREE_WAY, TWO_WAY, Market, Pick, pick_of
from models.pooling import pool_probability
from models.prices.fees import net_odds
from models.rules import Sport
from models.strategy.intents import Intent, named_market
from models.valuation import Valuation

_DRAW_FIRST: Final = (THREE_WAY, TWO_WAY)
_DRAW_LAST: Final = (TWO_WAY, THREE_WAY)


class Price(NamedTuple):
    """A quote that can be bet on, in decimal odds before fees."""

    back: float
    lay: float | None
    size: float | None  # on offer to back
    venue: str


class Exposure(NamedTuple):
    """Money at risk on one bet, filled or still in flight."""

    ground: str
    venue: str
    pick: Pick
    lay: bool
    stake: float
    net: float  # what one unit risked returns on a win


class Background(Protocol):
    """What a view fetches only if its strategy asks."""

    def exposures(self) -> Iterable[Exposure]: ...

    def doubts(self) -> tuple[str, ...]: ...

    def model_weight(self, pick: Pick, market: float, model: float) -> float: ...

    def allows(self, venue: str) -> bool: ...


class GameView:
    """The argument of a strategy. `market` is `moneyline`, `spread`, `total`, `score` or `btts`, or any `Market`."""

    __slots__ = ("_background", "_ground", "books", "listing", "memory", "rules", "state", "valuation")

    def __init__(
        self,
        listing: GameListed,
        rules: Sport,
        books: MarketView,
        valuation: Valuation | None,
        background: Background,
        ground: str,
        memory: dict[Any, Any],
    ) -> None:
        self.listing = listing
        self.rules = rules
        self.state: GameState = books.conditions.state
        self.books = books  # every venue's quotes
        self.valuation = valuation  # the market's fit and the model; None in a sport with no model
        self.memory = memory  # the strategy's own, for the length of the game
        self._background = background
        self._ground = ground

    @property
    def id(self) -> str:
        return self.listing.game

    @property
    def sport(self) -> str:
        return self.listing.sport

    @property
    def status(self) -> Status:
        return self.state.status

    @property
    def period(self) -> int | None:
        return self.state.period

    @property
    def elapsed(self) -> float | None:
        """Seconds of game clock played."""
        return self.state.elapsed_s

    @property
    def home_score(self) -> int | None:
        return self.state.home_score

    @property
    def away_score(self) -> int | None:
        return self.state.away_score

    @property
    def doubts(self) -> tuple[str, ...]:
        """The checks on the game's data that fail now, such as `prices contradict score`. They bind no `Order`."""
        return self._background.doubts()

    def price(
        self,
        market: "str | Market",
        selection: str,
        line: float | None = None,
        venue: str | None = None,
        *,
        side: str = "back",
    ) -> Price | None:
        """The best sound quote to back, or to lay. None if it is stale, suspended or not on offer.

        Fees only rank the venues. Those outside the `venues` setting count only when named.
        """
        named, books, lay = self._market(market, selection, line), self.books, side == "lay"
        best: tuple[Book, Quote] | None = None
        for name in (venue,) if venue else books.paces:
            book = books.books.get((name, named))
            quote = book.quotes.get(selection) if book else None
            if not (book and quote and (quote.lay if lay else quote.back)) or books.problem(book, quote):
                continue
            if (venue or self._background.allows(name)) and (not best or _net(book, quote, lay) > _net(*best, lay)):
                best = book, quote
        if best is None:
            return None
        book, quote = best
        return Price(quote.back or 1.0, quote.lay, quote.back_size, book.venue)

    def market(self, market: "str | Market", selection: str, line: float | None = None) -> float | None:
        """The market's probability: from the selection's own prices, or else from the fit of the game's others."""
        return market_probability(self.pick(market, selection, line), self.books, self.valuation)

    def model(self, market: "str | Market", selection: str, line: float | None = None) -> float | None:
        """The built-in model's probability. None where it has no view, or was fitted on this game."""
        if self.valuation is None or self.valuation.hindsight:
            return None
        return self.valuation.model_probability(self.pick(market, selection, line))

    def fair(self, market: "str | Market", selection: str, line: float | None = None) -> float | None:
        """The market's probability, moved toward the model's by the weight that the model has earned."""
        quoted, model = self.market(market, selection, line), self.model(market, selection, line)
        if quoted is None or model is None or self.doubts:
            return quoted
        return pool_probability(
            quoted, model, self._background.model_weight(self.pick(market, selection, line), quoted, model)
        )

    def position(self, market: "str | Market", selection: str, line: float | None = None) -> float:
        """The money that this strategy has at risk on the selection, backed or laid, orders in flight included."""
        named, at_risk = self._market(market, selection, line), 0.0
        for held in self._background.exposures():
            if held.pick.selection == selection and held.ground == self._ground and held.pick.market == named:
                at_risk += held.stake
        return at_risk

    def pick(self, market: "str | Market", selection: str, line: float | None = None) -> Pick:
        """The selection in full, as the books name it."""
        named = self._market(market, selection, line)
        if named.kind != "score" or not selection.startswith("other"):
            return Pick(named, selection)
        books = (book for book in self.books.books.values() if book.market == named)
        return pick_of(named, selection, next((book.selections for book in books), ()))

    def _market(self, market: "str | Market", selection: str, line: float | None) -> Market:
        """`moneyline` is the sport's usual one, unless only the other kind is quoted."""
        if isinstance(market, Market):
            return market
        named = named_market(market, selection, line)
        if named.kind != "moneyline" or named.three_way:
            return self.rules.market_meant(named)
        books = self.books
        moneylines = _DRAW_FIRST if self.rules.can_draw else _DRAW_LAST
        for candidate in moneylines:
            for venue in books.paces:
                if (venue, candidate) in books.books:
                    return candidate
        return moneylines[0]


@dataclass(frozen=True)
class Strategy:
    """A function, and the name under which its signals and bets are recorded: their `ground`."""

    name: str
    function: Callable[..., Iterable[Intent] | None]
    parameters: Mapping[str, Any] = field(default_factory=dict)  # passed to it as keywords
    source: str = ""  # its file's text, which a run records and never executes
    path: str = ""  # and the file, to name the line of an error
    line: int | None = None  # where the function starts in it
    least_books: int = 0  # a built-in one is not asked about a game with fewer,
    needs_model: bool = False  # nor, with this, about one in which the model has no view


def market_probability(pick: Pick, books: MarketView, valuation: Valuation | None) -> float | None:
    """From the pick's own prices, or else from the fit of the game's other markets."""
    if quoted := books.probability(pick):
        return quoted.probability
    return valuation.market_probability(pick) if valuation else None


def _net(book: Book, quote: Quote, lay: bool) -> float:
    return net_odds((quote.lay if lay else quote.back) or 0.0, book.terms, lay)
