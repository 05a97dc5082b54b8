"""Tells real times from made-up ones. Where times follow the game clock, or the rows of a file, play never stops."""

from typing import Final

from models.events import SECOND_NS, GameState
from models.rules import Sport

HALF_TIME_S: Final = 240.0  # every real half-time is longer than this
TIME_OUT_S: Final = 100.0  # and a clock that stops does so for this long at least once in
TIME_OUT_EVERY: Final = 0.15  # this share of a game


class Stoppages:
    """The longest that one game's clock has stood still."""

    def __init__(self) -> None:
        self._first_s = self._elapsed_s = 0.0
        self._changed_ns = 0
        self._longest_s = 0.0

    def note(self, state: GameState, now_ns: int) -> None:
        if state.elapsed_s and state.elapsed_s != self._elapsed_s and not state.inferred:
            if self._elapsed_s:
                played_s = max(state.elapsed_s - self._elapsed_s, 0.0)
                self._longest_s = max(self._longest_s, (now_ns - self._changed_ns) / SECOND_NS - played_s)
            self._first_s = min(self._first_s or state.elapsed_s, state.elapsed_s)
            self._elapsed_s, self._changed_ns = state.elapsed_s, now_ns

    def made_up(self, sport: Sport) -> bool:
        """Whether the clock ran on where a real one would have stopped."""
        if not sport.has_clock:
            return False
        first, last = self._first_s / sport.regulation_s, self._elapsed_s / sport.regulation_s
        if first < 0.45 and last > 0.7:
            return self._longest_s < HALF_TIME_S
        return not sport.clock_runs_on and last - first > TIME_OUT_EVERY and self._longest_s < TIME_OUT_S
