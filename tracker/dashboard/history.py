"""As much of one game's past as its charts and its tape need, in bounded memory."""

from copy import copy
from typing import Final, Generic, TypeVar

from msgspec.structs import replace

from models.events import SECOND_NS, GameState
from models.rows import EstimateRow, QuoteRow, SignalKey, SignalRow, StateRow, signal_key
from models.timeline import state_of
from models.volatility.realtime import JumpFilter
from tracker.describe.tape import PriceLog

MOST_STATES: Final = 1000
MOST_MOVES: Final = 300
MOST_STAKED: Final = 1000
MOST_RUNNERS: Final = 160

Row = TypeVar("Row", EstimateRow, QuoteRow)


class Trace(Generic[Row]):
    """The last row of each step of time. The step doubles whenever there are too many."""

    def __init__(self, most: int) -> None:
        self.rows: list[Row] = []
        self._most = most
        self._step_ns = SECOND_NS

    def copy(self) -> "Trace[Row]":
        twin = copy(self)
        twin.rows = list(self.rows)
        return twin

    def add(self, row: Row) -> None:
        if self.rows and self.rows[-1].ts_ns // self._step_ns == row.ts_ns // self._step_ns:
            self.rows.pop()
        self.rows.append(row)
        while len(self.rows) > self._most:
            self._step_ns *= 2
            self.rows = list({kept.ts_ns // self._step_ns: kept for kept in self.rows}.values())


class GameHistory:
    """Give it each of a game's rows, in time order within each table, and states before estimates."""

    def __init__(self) -> None:
        self.before: Trace[EstimateRow] = Trace(200)
        self.during: Trace[EstimateRow] = Trace(1000)
        self.states: list[GameState] = []
        self.prices = PriceLog(MOST_MOVES)
        self.staked: dict[SignalKey, SignalRow] = {}  # as each was first staked
        self.runners: dict[str, Trace[QuoteRow]] = {}  # of the first market, in a game with no home and away
        self.market = ""
        self.priced: EstimateRow | None = None  # the last estimate that had a market probability
        self.jumps = JumpFilter()  # on the market's chance of a home win in play
        self.by_rates = False  # its prices have been read as scoring rates
        self.modelled = False  # the model has had a view of it in play
        self.started_ns = 0
        self.kept_until_ns = 0  # though the game is not on the board: after a restart, the feeds have yet to list it

    def copy(self) -> "GameHistory":
        twin = copy(self)
        twin.before, twin.during, twin.prices = self.before.copy(), self.during.copy(), self.prices.copy()
        twin.states, twin.staked = list(self.states), dict(self.staked)
        twin.runners = {name: trace.copy() for name, trace in self.runners.items()}
        return twin

    def add_state(self, row: StateRow) -> None:
        """A state that differs from the last only in the clock or the ball is not kept."""
        state = state_of(row)
        if not self.states or _standing(self.states[-1]) != _standing(state):
            self.states.append(state)
            del self.states[:-MOST_STATES]
        if row.status != "pre" and not self.started_ns:
            self.started_ns = row.ts_ns

    def add_estimate(self, row: EstimateRow) -> None:
        in_play = 0 < self.started_ns <= row.ts_ns
        (self.during if in_play else self.before).add(row)
        if in_play and row.model_home is not None:
            self.modelled = True
        if row.market_home is not None:
            self.priced = row
            if in_play:
                self.jumps = self.jumps.after(row.ts_ns, row.market_home)
        if row.rate_home is not None:
            self.by_rates = True

    def add_quote(self, row: QuoteRow) -> None:
        if row.market == "moneyline":
            self.prices.add(row)
        elif self.priced is None:
            self._add_runner(row)

    def add_signal(self, row: SignalRow) -> None:
        if row.stake and len(self.staked) < MOST_STAKED:
            self.staked.setdefault(signal_key(row), row)

    def _add_runner(self, row: QuoteRow) -> None:
        market = row.market.removesuffix(row.selection).rstrip(": ")  # where many can win, each has its own market
        self.market = self.market or market
        if market == self.market and (row.selection in self.runners or len(self.runners) < MOST_RUNNERS):
            if row.selection not in self.runners:
                self.runners[row.selection] = Trace(300)
            self.runners[row.selection].add(row)


def _standing(state: GameState) -> GameState:
    ball = {"possession": None, "down": None, "to_go": None, "yards_to_goal": None}
    return replace(state, ts_ns=0, elapsed_s=None, source="", **ball)
