"""A recording read ahead of the viewer, by the one engine whose rows are stored.

That engine never goes back and never hears of the user, so its rows are the same however the recording is watched.
"""

import time
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import Final, NamedTuple

from models.errors import InplayError
from models.events import SECOND_NS, GameState, Tick
from models.rows import Rows
from models.rules import OVER
from models.sports import Sport, sport_named
from models.timeline import state_of
from tracker.dashboard.source import QUIET_NS, Landmark
from tracker.viewing.player import Player

STRETCH_S: Final = 0.12  # of engine work between checkpoints, which bounds what a seek has to play again
STRETCH_TICKS: Final = 1000
STRETCHES_EACH_WAY: Final = 200  # held ahead of the viewer, and behind
LONGEST_GAP_NS: Final = 120 * SECOND_NS  # a longer silence takes no more room on the timeline
DEAD_TIME_SHARE: Final = 0.005
_NO_SPORT: Final = sport_named("unknown")


class Checkpoint(NamedTuple):
    """A copy of the engine, from which a seek plays on."""

    position: int  # how many ticks it has played
    player: Player


class ReplayBuffer:
    """Positions count ticks from the start of the recording. The lists hold those from `first` to `end`."""

    def __init__(self, ticks: Iterable[Tick], player: Player, on_rows: Callable[[Rows], None] | None) -> None:
        unread = iter(ticks)
        self._unread = chain(list(islice(unread, 1)), unread)  # a file that can't be read fails before a screen opens
        self._on_rows = on_rows
        self._player = player
        self.engine = self._player.engine
        self.checkpoints = [Checkpoint(0, self._player.copy())]
        self.ticks: list[Tick] = []
        self.times: list[int] = []  # never falling
        self.lengths: list[float] = []  # distance along the timeline, on which time with nothing in play is short
        self.in_play: list[bool] = []
        self.landmarks: list[Landmark] = []
        self.ended = False
        self.error: InplayError | OSError | None = None
        self._playing: dict[str, GameState] = {}
        self._sports: dict[str, Sport] = {}
        self._signalled: set[tuple[str, str | None]] = set()
        self._work_s = self._copy_s = 0.0

    @property
    def first(self) -> int:
        return self.checkpoints[0].position

    @property
    def end(self) -> int:
        return self.first + len(self.ticks)

    def position_at(self, ts_ns: int) -> int:
        return self.first + bisect_right(self.times, ts_ns)

    def time_of(self, position: int) -> int:
        """The time of the tick that is played next from this position."""
        return self.times[position - self.first]

    def checkpoint_before(self, position: int) -> Checkpoint:
        return self.checkpoints[max(self._stretch_of(position), 0)]

    def wants_reading(self, position: int) -> bool:
        return not self.ended and len(self.checkpoints) - self._stretch_of(position) <= STRETCHES_EACH_WAY

    def read(self, deadline_s: float) -> None:
        """Play ticks until `time.perf_counter` passes the deadline."""
        now_s = time.perf_counter()
        while not self.ended:
            try:
                tick = next(self._unread, None)
                if tick is None:
                    self.ended = True
                    return
                started_s = time.perf_counter()
                self._play(tick)
            except (InplayError, OSError) as error:
                self.error, self.ended = error, True
                return
            now_s = time.perf_counter()
            self._work_s += now_s - started_s
            if (
                self._work_s > max(STRETCH_S, 2 * self._copy_s)
                or self.end - self.checkpoints[-1].position >= STRETCH_TICKS
            ):
                self.checkpoints.append(Checkpoint(self.end, self._player.copy()))
                self._work_s, self._copy_s = 0.0, time.perf_counter() - now_s
            if now_s > deadline_s:
                return

    def forget_before(self, position: int) -> None:
        """Let go of what lies too far behind the viewer."""
        if (surplus := self._stretch_of(position) - STRETCHES_EACH_WAY) > 0:
            count = self.checkpoints[surplus].position - self.first
            del self.ticks[:count], self.times[:count], self.lengths[:count], self.in_play[:count]
            del self.checkpoints[:surplus]
            self.landmarks = [mark for mark in self.landmarks if mark.ts_ns >= self.times[0]]

    def _stretch_of(self, position: int) -> int:
        return bisect_right(self.checkpoints, position, key=lambda checkpoint: checkpoint.position) - 1

    def _play(self, tick: Tick) -> None:
        rows = self._player.play(tick)
        if self._on_rows and rows:
            self._on_rows(rows)
        now_ns, games = self.engine.now_ns, self.engine.games
        gap_ns = min(now_ns - self.times[-1], LONGEST_GAP_NS) if self.times else 0
        step = gap_ns * (1.0 if self.in_play and self.in_play[-1] else DEAD_TIME_SHARE)
        self._note_landmarks(rows, now_ns)
        self.ticks.append(tick)
        self.times.append(now_ns)
        self.lengths.append(self.lengths[-1] + step if self.lengths else 0.0)
        self.in_play.append(any(name in games and now_ns - games[name].heard_ns < QUIET_NS for name in self._playing))

    def _note_landmarks(self, rows: Rows, now_ns: int) -> None:
        self._sports |= {row.game: sport_named(row.sport) for row in rows.games}
        for state in map(state_of, rows.states):
            before = self._playing.pop(state.game, None)
            if state.status not in ("pre", *OVER):
                self._playing[state.game] = state
                if before is None:
                    self.landmarks.append(Landmark(now_ns, "start", state.game))
            if before and self._sports.get(state.game, _NO_SPORT).is_news(before, state):
                self.landmarks.append(Landmark(now_ns, "goal", state.game))
        for signal in rows.signals:
            if signal.stake and (signal.game, signal.idea) not in self._signalled:
                self._signalled.add((signal.game, signal.idea))
                self.landmarks.append(Landmark(now_ns, "signal", signal.game))
