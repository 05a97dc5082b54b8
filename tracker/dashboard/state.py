"""An engine together with as much of its past as the screens show, in bounded memory."""

from collections import deque
from copy import copy
from typing import Final, Generic, TypeVar

from msgspec.structs import replace

from models.events import SECOND_NS, FeedStatus, GameState
from models.names import Teams
from models.rows import BetRow, EstimateRow, QuoteRow, Rows, SignalKey, SignalRow, StateRow, signal_key
from models.signals import gates
from models.timeline import state_of
from tracker.dashboard import words
from tracker.describe.tape import PriceLog
from tracker.engine import Engine, Game
from tracker.viewing.clone import clone

MOST_SIGNALS: Final = 1000  # staked ones, and as many refused
MOST_BETS: Final = 10_000
MOST_FINISHED: Final = 1000  # games that a replay keeps after the engine has let them go
MOST_STATES: Final = 1000
MOST_MOVES: Final = 300
MOST_RUNNERS: Final = 160
FEED_SAMPLES: Final = 120

Row = TypeVar("Row", EstimateRow, QuoteRow)
K = TypeVar("K")
V = TypeVar("V")


class Trace(Generic[Row]):
    """The last row of each step of time. The step doubles whenever there are too many."""

    def __init__(self, most: int) -> None:
        self.rows: list[Row] = []
        self._most = most
        self._step_ns = SECOND_NS

    def add(self, row: Row) -> None:
        if self.rows and self.rows[-1].ts_ns // self._step_ns == row.ts_ns // self._step_ns:
            self.rows.pop()
        self.rows.append(row)
        while len(self.rows) > self._most:
            self._step_ns *= 2
            self.rows = list({kept.ts_ns // self._step_ns: kept for kept in self.rows}.values())


class GameHistory:
    """As much of one game's past as its charts and its tape need."""

    def __init__(self) -> None:
        self.before: Trace[EstimateRow] = Trace(200)
        self.during: Trace[EstimateRow] = Trace(1000)
        self.states: list[GameState] = []
        self.prices = PriceLog(MOST_MOVES)
        self.staked: dict[SignalKey, SignalRow] = {}  # as each was first staked
        self.runners: dict[str, Trace[QuoteRow]] = {}  # of the first market, in a game with no home and away
        self.market = ""
        self.priced: EstimateRow | None = None  # the last estimate that had a market probability
        self.by_rates = False  # its prices have been read as scoring rates
        self.started_ns = 0

    def add_state(self, row: StateRow) -> None:
        """A state that differs from the last only in the clock or the ball is not kept."""
        state = state_of(row)
        if not self.states or _standing(self.states[-1]) != _standing(state):
            self.states.append(state)
            del self.states[:-MOST_STATES]
        if row.status != "pre" and not self.started_ns:
            self.started_ns = row.ts_ns

    def add_estimate(self, row: EstimateRow) -> None:
        (self.during if 0 < self.started_ns <= row.ts_ns else self.before).add(row)
        if row.market_home is not None:
            self.priced = row
        if row.rate_home is not None:
            self.by_rates = True

    def add_quote(self, row: QuoteRow) -> None:
        if row.market == "moneyline":
            self.prices.add(row)
        elif self.priced is None:
            self._add_runner(row)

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


class DashboardState:
    """Give `absorb` every batch of rows that the engine makes."""

    def __init__(self, engine: Engine, *, keep_finished: bool) -> None:
        self.engine = engine
        self.games: dict[str, Game] = dict(engine.games)
        self.histories: dict[str, GameHistory] = {name: GameHistory() for name in engine.games}
        self.titles: dict[str, Teams] = {}  # the teams of games that have bets or signals
        self.staked: dict[SignalKey, SignalRow] = {}  # each signal as it last stood, the oldest first
        self.refused: dict[SignalKey, SignalRow] = {}
        self.bets: dict[str, BetRow] = {bet.bet: bet for bet in engine.setup.open_bets}
        self.feeds: dict[str, deque[FeedStatus]] = {}
        self.errors: dict[str, FeedStatus] = {}  # each feed's last, kept after it has recovered
        self._most_finished = MOST_FINISHED if keep_finished else 0

    def absorb(self, rows: Rows) -> None:
        histories = self.histories
        for listed in rows.games:
            self._note_game(listed.game)
        for state in rows.states:
            if history := histories.get(state.game):
                history.add_state(state)
        for estimate in rows.estimates:
            if history := histories.get(estimate.game):
                history.add_estimate(estimate)
        for quote in rows.quotes:
            if history := histories.get(quote.game):
                history.add_quote(quote)
        for signal in rows.signals:
            self._note_signal(signal)
        for bet in rows.bets:
            self._note_teams(bet.game)
            self.bets[bet.bet] = bet
            _trim(self.bets, MOST_BETS)
        self._note_feeds()
        if len(self.games) > len(self.engine.games) + self._most_finished:
            self._forget()

    def copy(self) -> "DashboardState":
        """A state that can be played on without changing this one. Finished games are shared."""
        twin = copy(self)
        playing = {name: self.histories[name] for name in self.engine.games if name in self.histories}
        twin.engine, playing, twin.feeds = clone((self.engine, playing, self.feeds))
        twin.games = self.games | {name: twin.engine.games[name] for name in playing}
        twin.histories = self.histories | playing
        twin.titles, twin.bets, twin.errors = dict(self.titles), dict(self.bets), dict(self.errors)
        twin.staked, twin.refused = dict(self.staked), dict(self.refused)
        return twin

    def reopen(self, name: str) -> None:
        """Hand a finished game back to the engine, so that a bet on it can be settled."""
        if name in self.games and name not in self.engine.games:
            self.engine.games[name] = clone(self.games[name])
            self._note_game(name)

    def _note_game(self, name: str) -> None:
        game = self.engine.games.get(name)
        if game and self.games.get(name) is not game:
            self.games[name] = game
            self.histories[name] = clone(self.histories[name]) if name in self.histories else GameHistory()

    def _note_teams(self, name: str) -> None:
        if game := self.games.get(name):
            _put_last(self.titles, name, words.teams(game.listing), MOST_BETS)

    def _note_signal(self, row: SignalRow) -> None:
        if row.reason == gates.GONE:
            return
        key = signal_key(row)
        self._note_teams(row.game)
        _put_last(self.refused if row.reason else self.staked, key, row, MOST_SIGNALS)
        if row.reason is None and (history := self.histories.get(row.game)):
            history.staked.setdefault(key, row)
            _trim(history.staked, MOST_SIGNALS)

    def _note_feeds(self) -> None:
        for name, status in self.engine.feeds.items():
            samples = self.feeds.get(name) or self.feeds.setdefault(name, deque([status], maxlen=FEED_SAMPLES))
            if status.ts_ns - samples[-1].ts_ns >= SECOND_NS:
                samples.append(status)
            if status.error:
                self.errors[name] = status

    def _forget(self) -> None:
        finished = [name for name in self.games if name not in self.engine.games]
        for name in finished[: len(finished) - self._most_finished]:
            del self.games[name], self.histories[name]


def _put_last(items: dict[K, V], key: K, value: V, most: int) -> None:
    items.pop(key, None)
    items[key] = value
    _trim(items, most)


def _trim(items: dict[K, V], most: int) -> None:
    if len(items) > most:
        del items[next(iter(items))]
