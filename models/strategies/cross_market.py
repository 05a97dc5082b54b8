"""Each market against the fit of the game's others."""

from collections.abc import Sequence, Set
from math import hypot
from typing import Final

from models.books import MarketView, Problem
from models.events import SECOND_NS
from models.markets import Market, Pick, Priced
from models.strategies.cross_venue import longest_lag_ns
from models.strategy import GameView, Opinion
from models.valuation.valuation import modelled_prices

ERRORS: Final = 2.0  # among a game's dozens of prices, some will be one error from the rest with nothing wrong
CLEAR_MOVE: Final = 0.02  # in probability
ANSWER_NS: Final = 5 * SECOND_NS  # a quote this long after another market's move has had time to follow it
REFIT_NS: Final = SECOND_NS  # no order could arrive sooner
_WHY: Final = ("the game's other markets, fitted without this one",)


def cross_market(game: GameView) -> list[Opinion]:
    if game.valuation is None:
        return []
    board: Board = game.memory.get("board") or game.memory.setdefault("board", Board())
    return board.opinions(game)


class Board:
    """One game's markets from tick to tick. They hear news one by one, and the first to move is not the wrong one."""

    def __init__(self) -> None:
        self._prices: dict[Pick, float] = {}  # each as of its last clear move
        self._led_ns: dict[Market, int] = {}  # when a market moved ahead of others, which have yet to answer
        self._opinions: list[Opinion] = []
        self._due_ns = 0

    def opinions(self, game: GameView) -> list[Opinion]:
        books = game.books
        priced = modelled_prices(game.rules, books)
        if moved := self._moved(priced):
            self._opinions = [opinion for opinion in self._opinions if opinion.market not in moved]
            if _all_quoted_ns(priced, books) < books.now_ns:
                self._led_ns |= dict.fromkeys(moved, books.now_ns)
        if books.now_ns >= self._due_ns:
            self._due_ns = books.now_ns + REFIT_NS
            if self._led_ns:
                answered_ns = max(_all_quoted_ns(priced, books) - ANSWER_NS, books.now_ns - longest_lag_ns(game))
                self._led_ns = {market: ts_ns for market, ts_ns in self._led_ns.items() if ts_ns > answered_ns}
            self._opinions = _held_out(game, {item.pick.market for item in priced}, self._led_ns.keys())
        return self._opinions

    def _moved(self, priced: Sequence[Priced]) -> set[Market]:
        moved = set()
        for pick, probability, _ in priced:
            if not -CLEAR_MOVE < probability - self._prices.get(pick, -1.0) < CLEAR_MOVE:
                self._prices[pick] = probability
                moved.add(pick.market)
        return moved


def _held_out(game: GameView, markets: set[Market], leaders: Set[Market]) -> list[Opinion]:
    """An old price in the fit would make the fresh ones look wrong, so then there is no opinion.

    Totals alone can't price a market that turns on who scores, nor one line of a smooth curve another line.
    """
    books = game.books
    if len(markets) < 2 or not all(_has_fresh_price(market, books) for market in markets):
        return []
    sided = {market for market in markets if market.tells_teams_apart}
    judged = (markets if len(sided) > (2 if game.rules.grain else 1) else markets - sided) - leaders
    fit = game.valuation.fit if game.valuation and judged and not books.indicative else None
    opinions = []
    for priced, estimate in zip(fit.priced, fit.held_out(), strict=True) if fit else ():
        market, selection, _ = priced.pick
        if estimate and market in judged:
            probability, error = estimate
            opinions.append(
                Opinion(market, selection, probability, why=_WHY, error=ERRORS * hypot(error, priced.error))
            )
    return opinions


def _all_quoted_ns(priced: Sequence[Priced], books: MarketView) -> int:
    """The time since which every priced market has had a quote at some venue."""
    touched_ns = dict.fromkeys([item.pick.market for item in priced], 0)
    for book in books.books.values():
        if book.touched_ns > touched_ns.get(book.market, book.touched_ns):
            touched_ns[book.market] = book.touched_ns
    return min(touched_ns.values(), default=0)


def _has_fresh_price(market: Market, books: MarketView) -> bool:
    return any(offer.problem is not Problem.STALE for offer in books.offers_in(market))
