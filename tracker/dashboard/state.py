"""The engine's latest snapshot, with as much of the past as the screens show, in bounded memory."""

from collections.abc import Iterable
from copy import copy
from typing import Final, TypeVar

from models.checks import GONE
from models.events import SECOND_NS, FeedStatus
from models.names import Teams
from models.rows import DELETED, BetRow, EvidenceRow, Rows, SignalRow
from models.sports import sport_named
from models.weights import ARBITRAGE
from tracker.alerts.alert import AlertStatus
from tracker.dashboard.history import GameHistory
from tracker.engine.snapshot import GameSnapshot, Snapshot

MOST_SIGNALS: Final = 1000  # staked ones, and as many others
MOST_BETS: Final = 10_000
MOST_TEAMS: Final = 20_000
MOST_FINISHED: Final = 1000  # games that a replay keeps after the engine has let them go
FEED_SAMPLES: Final = 120

IdeaKey = tuple[str, str | None]  # the game and the idea
K = TypeVar("K")
V = TypeVar("V")


class DashboardState:
    """Give `absorb` every batch of rows that the engine makes, and `show` a snapshot before each drawing."""

    def __init__(self, snapshot: Snapshot, bets: Iterable[BetRow] = ()) -> None:
        self.snapshot = snapshot
        self.games: dict[str, GameSnapshot] = dict(snapshot.games)  # those open, and those kept
        self.histories: dict[str, GameHistory] = {}
        self.teams: dict[str, Teams] = {}  # they outlast their games, for the bets and signals
        self.staked: dict[IdeaKey, tuple[SignalRow, ...]] = {}  # each idea's bets as last staked, the oldest first
        self.unstaked: dict[IdeaKey, SignalRow] = {}
        self.bets: dict[str, BetRow] = {bet.bet: bet for bet in bets}
        self.evidence: dict[str, list[EvidenceRow]] = {}  # by game
        self.feeds: dict[str, tuple[FeedStatus, ...]] = {}  # recent reports
        self.errors: dict[str, FeedStatus] = {}  # each feed's last, kept after it has recovered
        self.alerts = AlertStatus()
        self.kept: dict[str, GameSnapshot] = {}  # as each last was, for when the engine has let it go
        self._own: set[str] = set()  # the histories that no copy shares

    def absorb(self, rows: Rows) -> None:
        for game in rows.games:
            teams = Teams(game.home or "", game.away or "", sport_named(game.sport).can_draw)
            _put_last(self.teams, game.game, teams, MOST_TEAMS)
        for state in rows.states:
            self._history(state.game).add_state(state)
        for estimate in rows.estimates:
            self._history(estimate.game).add_estimate(estimate)
        for quote in rows.quotes:
            self._history(quote.game).add_quote(quote)
        for signal in rows.signals:
            if signal.reason != GONE:
                self._note_signal(signal)
        for bet in rows.bets:
            self._note_bet(bet)
        for name in {row.game for row in rows.evidence}:
            _put_last(self.evidence, name, [row for row in rows.evidence if row.game == name], MOST_FINISHED)

    def show(self, snapshot: Snapshot) -> None:
        """Take this as the present, and let go of the games that have left it."""
        self.snapshot, self.games = snapshot, {**self.kept, **snapshot.games}
        for name in self.histories.keys() - self.games.keys():
            if self.histories[name].kept_until_ns < snapshot.now_ns:
                del self.histories[name]
                self._own.discard(name)
        for name, status in snapshot.feeds.items():
            samples = self.feeds.get(name, ())
            if not samples or status.ts_ns - samples[-1].ts_ns >= SECOND_NS:
                self.feeds[name] = (*samples[1 - FEED_SAMPLES :], status)
            if status.error:
                self.errors[name] = status

    def keep(self, game: GameSnapshot) -> None:
        """Go on showing the game, as it is here, once the engine has let it go."""
        self.kept[game.id] = game
        if len(self.kept) > MOST_FINISHED:
            del self.kept[oldest := next(iter(self.kept))]
            if oldest not in self.snapshot.games:
                self.histories.pop(oldest, None)
                self._own.discard(oldest)

    def copy(self) -> "DashboardState":
        """One that can go its own way. It is quick, since a game's history is copied only when it next changes."""
        twin = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict):
                setattr(twin, name, dict(value))
        self._own, twin._own = set(), set()
        return twin

    def _history(self, game: str) -> GameHistory:
        if game not in self._own:
            self._own.add(game)
            self.histories[game] = self.histories[game].copy() if game in self.histories else GameHistory()
        return self.histories[game]

    def _note_signal(self, row: SignalRow) -> None:
        key = (row.game, row.idea)
        if row.stake:
            legs = self.staked.get(key, ()) if row.ground == ARBITRAGE else ()
            others = [leg for leg in legs if leg.selection != row.selection]
            _put_last(self.staked, key, (*others, row), MOST_SIGNALS)
            self._history(row.game).add_signal(row)
        else:
            _put_last(self.unstaked, key, row, MOST_SIGNALS)

    def _note_bet(self, bet: BetRow) -> None:
        if bet.result == DELETED:
            self.bets.pop(bet.bet, None)
        else:
            self.bets[bet.bet] = bet
            _trim(self.bets, MOST_BETS)


def _put_last(items: dict[K, V], key: K, value: V, most: int) -> None:
    items.pop(key, None)
    items[key] = value
    _trim(items, most)


def _trim(items: dict[K, V], most: int) -> None:
    if len(items) > most:
        del items[next(iter(items))]
