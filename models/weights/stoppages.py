"""Tells real times from made-up ones. Where times follow the game clock, or the rows of a file, play never stops."""

from typing import Final

from models.events import SECOND_NS, GameState
from models.rules import Sport
from models.state import differs

HALF_TIME_S: Final = 240.0  # every real half-time is longer than this
TIME_OUT_S: Final = 100.0  # and a clock that stops does so for this long at least once in
TIME_OUT_EVERY: Final = 0.15  # this share of a game
LEAST_PLAYS: Final = 20  # with no clock: over this many plays,
UNEVEN: Final = 1.3  # the longest real wait for the next is at least this many times the mean one


class Stoppages:
    """The longest that one game's clock has stood still; or with no clock, how evenly its plays came."""

    def __init__(self) -> None:
        self._first_s = self._elapsed_s = 0.0
        self._changed_ns = 0
        self._longest_s = 0.0
        self._last_play: GameState | None = None
        self._plays = self._first_play_ns = self._last_play_ns = self._longest_wait_ns = 0

    def note(self, state: GameState, now_ns: int) -> None:
        if state.elapsed_s is None and state is not self._last_play:
            self._note_play(state, now_ns)
        if state.elapsed_s and state.elapsed_s != self._elapsed_s and not state.inferred:
            if self._elapsed_s:
                played_s = max(state.elapsed_s - self._elapsed_s, 0.0)
                self._longest_s = max(self._longest_s, (now_ns - self._changed_ns) / SECOND_NS - played_s)
            self._first_s = min(self._first_s or state.elapsed_s, state.elapsed_s)
            self._elapsed_s, self._changed_ns = state.elapsed_s, now_ns

    def _note_play(self, state: GameState, now_ns: int) -> None:
        last, self._last_play = self._last_play, state
        if state.status in ("live", "break") and not state.inferred and (last is None or differs(last, state)):
            if self._plays:
                self._longest_wait_ns = max(self._longest_wait_ns, now_ns - self._last_play_ns)
            else:
                self._first_play_ns = now_ns
            self._plays, self._last_play_ns = self._plays + 1, now_ns

    def made_up(self, sport: Sport) -> bool:
        """Whether the clock ran on where a real one would have stopped, or the plays came like clockwork."""
        if not sport.has_clock:
            mean_wait_ns = (self._last_play_ns - self._first_play_ns) / max(self._plays - 1, 1)
            return self._plays >= LEAST_PLAYS and self._longest_wait_ns < UNEVEN * mean_wait_ns
        first, last = self._first_s / sport.regulation_s, self._elapsed_s / sport.regulation_s
        if first < 0.45 and last > 0.7:
            return self._longest_s < HALF_TIME_S
        return not sport.clock_runs_on and last - first > TIME_OUT_EVERY and self._longest_s < TIME_OUT_S
