"""Many variants in one pass over a game, for strategies that only place orders.

Such a strategy changes nothing that another could see. So one engine works out the game, each question that the
variants ask is answered once a tick, and each variant bets in a ledger of its own.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from models.events import Damage
from models.markets import Market
from models.rows import Rows
from models.signals.signal import SignalKey
from models.strategy import GameView, Intent, Order, Price, Strategy
from tracker.backtest.ledgers import Ledger, Ledgers
from tracker.backtest.observers import Betting, GameObserver
from tracker.backtest.refusals import Refusals
from tracker.engine.context import Context
from tracker.engine.signals import Standing
from tracker.engine.strategies import STRATEGY_ERRORS, blame, intents_in
from tracker.strategies.allowance import Allowance


class HoldsOpinions(Exception):
    """A strategy wants its stakes sized, which takes an engine for each variant."""


class Entrant(NamedTuple):
    """One variant, ready to be called."""

    ground: str
    strategy: Strategy
    allowance: Allowance
    on_failure: Callable[[Damage], None]


class _Seat:
    """One variant in one game."""

    __slots__ = ("allowance", "call", "entrant", "ledger", "memory", "refusals")

    def __init__(self, entrant: Entrant, ledgers: Ledgers, bankroll: float) -> None:
        self.entrant = entrant
        self.allowance = entrant.allowance
        self.call = partial(entrant.strategy.function, **entrant.strategy.parameters)
        self.memory: dict[Any, Any] = {}
        self.ledger = Ledger(ledgers.game, bankroll)
        self.refusals = Refusals(ledgers, bankroll)


class _SharedView(GameView):
    """One tick's view, handed to each variant in turn with that variant's `memory` and `ledger`."""

    __slots__ = ("answers", "ledger")
    answers: dict[object, Any]
    ledger: Ledger

    def price(
        self,
        market: str | Market,
        selection: str,
        line: float | None = None,
        venue: str | None = None,
        *,
        side: str = "back",
    ) -> Price | None:
        question = (market, selection, line, venue, side)
        price: Price | None = self.answers.get(question, self)
        if price is self:  # type: ignore[comparison-overlap]
            price = self.answers[question] = super().price(market, selection, line, venue, side=side)
        return price

    def market(self, market: str | Market, selection: str, line: float | None = None) -> float | None:
        return self._once(GameView.market, market, selection, line)

    def model(self, market: str | Market, selection: str, line: float | None = None) -> float | None:
        return self._once(GameView.model, market, selection, line)

    def fair(self, market: str | Market, selection: str, line: float | None = None) -> float | None:
        return self._once(GameView.fair, market, selection, line)

    def position(self, market: str | Market, selection: str, line: float | None = None) -> float:
        ledger = self.ledger
        amount = ledger.at_risk.get((market, selection, line))
        if amount is None:
            named = self.pick(market, selection, line).market
            held = ledger.account.exposures(ledger.portfolio, self.books)
            stakes = [one.stake for one in held if one.pick.selection == selection and one.pick.market == named]
            amount = ledger.at_risk[market, selection, line] = sum(stakes, 0.0)
        return amount

    def _once(self, *question: Any) -> float | None:
        if question not in self.answers:
            self.answers[question] = question[0](self, *question[1:])
        probability: float | None = self.answers[question]
        return probability


class SweepObserver(GameObserver):
    """Calls every variant on each tick of a game that the engine only follows."""

    def __init__(self, game: str, bankroll: float, entrants: Sequence[Entrant]) -> None:
        super().__init__(game, bankroll, Rows)
        self._seats = [_Seat(entrant, self._ledgers, bankroll) for entrant in entrants]
        self._naming: object = None  # what decides which market a name such as `moneyline` means

    def update(self, context: Context, standing: Mapping[SignalKey, Standing], fault: str | None, ticked: bool) -> None:
        super().update(context, standing, fault, ticked)
        if self.ordering:
            self.ordering = any(seat.ledger.account.ordering for seat in self._seats)

    def betting(self) -> list[Betting]:
        return [
            Betting(list(seat.ledger.bets.values()), seat.ledger.rows.orders, seat.refusals.by_check())
            for seat in self._seats
        ]

    def _on_tick(self, context: Context) -> None:
        situation = context.situation
        if (naming := (situation.listing.sport, len(situation.market.books))) != self._naming:
            self._naming = naming
            for seat in self._seats:
                seat.ledger.at_risk.clear()
        view = _SharedView(situation.listing, situation.sport, situation.market, situation.valuation, context, "", {})
        view.answers = {}
        for seat in self._seats:
            view.memory, view.ledger, allowance = seat.memory, seat.ledger, seat.allowance
            allowance.calls += 1
            try:
                if not allowance.ready:
                    allowance.resume()
                yielded = iter(seat.call(view) or ())
                for first in yielded:
                    intents = intents_in(chain([first], yielded))
                    break
                else:
                    continue
            except STRATEGY_ERRORS as error:
                seat.entrant.on_failure(blame(seat.entrant.strategy, error, situation.now_ns))
            else:
                self._place(seat, intents, view, over=situation.over)

    def _place(self, seat: _Seat, intents: Sequence[Intent], view: GameView, *, over: bool) -> None:
        for order in intents:
            if not isinstance(order, Order):
                raise HoldsOpinions
            if not over:
                seat.refusals.note_orders(self._ledgers.order(seat.ledger, order, seat.entrant.ground, view))
                self.ordering = True
