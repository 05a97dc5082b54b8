"""What a backtest keeps of one game while the engine plays it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from msgspec import Struct

from models.events import MarketListed
from models.rows import BetRow, GameRow, OrderRow, Rows
from models.signals.signal import SignalKey
from tracker.backtest.ledgers import Ledgers
from tracker.backtest.refusals import Refusals, Refused
from tracker.engine.context import Context
from tracker.engine.signals import Standing


class Betting(NamedTuple):
    """What one variant did in one game."""

    bets: list[BetRow]  # each as it last stood
    orders: list[OrderRow]
    refused: dict[str, Refused]  # by check


class TestedGame(Struct, frozen=True):
    """One game of a backtest."""

    row: GameRow
    start_ns: int
    updates: int  # how much was heard of it
    scored_ns: list[int]  # when each change of score arrived
    score_shift_s: float
    betting: list[Betting]  # by variant


class GameObserver:
    """Follows a game that the engine itself bets on. `engine_rows` gives the rows that have not been drained."""

    def __init__(self, game: str, bankroll: float, engine_rows: Callable[[], Rows]) -> None:
        self.ordering = False  # refused bets never hurry the engine, which would change its own
        self.first_ns = self.live_ns = self.updates = 0
        self.scored_ns = [0]
        self.bets: dict[str, BetRow] = {}
        self.orders: list[OrderRow] = []
        self._ledgers = Ledgers(game)
        self._refusals = Refusals(self._ledgers, bankroll)
        self._engine_rows = engine_rows
        self._last_order: OrderRow | None = None

    def update(self, context: Context, standing: Mapping[SignalKey, Standing], fault: str | None, ticked: bool) -> None:
        situation = context.situation
        self.updates += 1
        if not self.live_ns:
            self.first_ns = self.first_ns or situation.now_ns
            self.live_ns = 0 if situation.state.status == "pre" else situation.now_ns
        if (scored_ns := situation.market.conditions.scored_ns) > self.scored_ns[-1]:
            self.scored_ns.append(scored_ns)
        if standing:
            self._refusals.note_signals(standing, situation.now_ns)
        if ticked:
            self._on_tick(context)
        if self._ledgers.used:
            self._ledgers.update(situation, fault)

    def note_closed(self, listing: MarketListed) -> None:
        self._ledgers.note_closed(listing)

    def betting(self) -> list[Betting]:
        return [Betting(list(self.bets.values()), self.orders, self._refusals.by_check())]

    def _on_tick(self, context: Context) -> None:
        orders = self._engine_rows().orders
        if orders and orders[-1] is not self._last_order:
            self._last_order, now_ns = orders[-1], context.situation.now_ns
            self._refusals.note_orders(row for row in orders if row.ts_ns == now_ns and row.game == self._ledgers.game)
