"""An engine that plays a recording, with what the screens show of it."""

from collections.abc import Sequence
from copy import copy

from models.events import BetStored, Tick
from models.money.settlement import GameResult, decide_again, settle_bets
from models.rows import DELETED, BetRow, Rows
from models.strategy import Strategy
from tracker.dashboard.state import DashboardState
from tracker.engine import Engine, EngineSetup
from tracker.viewing.clone import clone


class Player:
    """Finished games stay in `state` after the engine has let them go."""

    def __init__(self, setup: EngineSetup, strategies: Sequence[Strategy] = ()) -> None:
        self.engine = Engine(setup, strategies)
        self.state = DashboardState(self.engine.snapshot(), setup.open_bets)

    def play(self, tick: Tick) -> Rows:
        self.engine.process(tick)
        rows = self.engine.drain()
        self.state.absorb(rows)
        for row in rows.games:
            if row.game in self.engine.games:
                self.state.keep(self.engine.snapshot_of(row.game))
        return rows

    def take_bet(self, bet: BetRow) -> None:
        """If the engine has let its game go, as after a long seek, it settles on the last score seen."""
        if bet.game not in self.engine.games and bet.result != DELETED and (game := self.state.kept.get(bet.game)):
            faulted = bool(game.fault)
            called_off = game.state.status == "void" and not faulted
            result = GameResult({} if faulted else dict(game.score.results), called_off=called_off, faulted=faulted)
            others = [row for row in self.state.bets.values() if (row.game, row.ground) == (bet.game, bet.ground)]
            rows = [*(row for row in others if row.bet != bet.bet), bet]
            *others, bet = settle_bets([(row, decide_again(row, result, withdraw=False)) for row in rows])
            self.state.absorb(Rows(bets=others))  # commission is on their net
        self.play([BetStored(self.engine.now_ns, bet)])

    def copy(self) -> "Player":
        """One that can play on without changing this one."""
        twin = copy(self)
        twin.engine, twin.state = clone(self.engine), self.state.copy()
        return twin
