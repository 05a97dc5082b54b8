"""An engine that plays a recording, with what the screens show of it."""

from collections.abc import Sequence
from copy import copy

from models.events import Tick
from models.rows import Rows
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

    def copy(self) -> "Player":
        """One that can play on without changing this one."""
        twin = copy(self)
        twin.engine, twin.state = clone(self.engine), self.state.copy()
        return twin
