"""A game's clock: carried forward where it never stops, and doubted when it does something that no clock does."""

from typing import Final

from msgspec.structs import replace

from models.events import SECOND_NS, GameState
from models.rules import Sport

MOST_ADDED_S: Final = 900.0
LONG_ADDED_S: Final = 480.0  # more than this, and the end of the half has probably gone unreported
INTERVAL_S: Final = 1080.0
LONGEST_STOP_S: Final = 300.0  # of a clock in play: a score, its advertisements and the restart take four minutes
SLIP_S: Final = 60.0  # referees do put a clock back a little
PACE_SPAN_S: Final = 120.0
DOUBT_S: Final = 300.0


class GameClock:
    """Remembers when the clock was last read, and until when it is in doubt."""

    def __init__(self) -> None:
        self._read_ns = 0  # when it last showed a new reading
        self._doubted_until_ns = 0
        self._steps_back = 0
        self._paced_from: GameState | None = None

    def note(self, old: GameState, new: GameState, now_ns: int, sport: Sport) -> None:
        if (old.elapsed_s, old.period, old.status) == (new.elapsed_s, new.period, new.status):
            return
        if (
            sport.has_clock
            and old.elapsed_s is not None
            and new.elapsed_s is not None
            and old.status == new.status == "live"
        ):
            doubt_s = self._doubt_s(old, new, new.elapsed_s - old.elapsed_s, now_ns, sport)
            self._doubted_until_ns = max(self._doubted_until_ns, now_ns + int(doubt_s * SECOND_NS) if doubt_s else 0)
        else:
            self._paced_from = None
        self._read_ns = now_ns

    def carried(self, state: GameState, now_ns: int, sport: Sport) -> GameState:
        """The state with its clock run on to now, in a sport whose clock does not stop."""
        if not sport.clock_runs_on or state.status != "live" or state.elapsed_s is None:
            return state
        period = state.period or (1 if state.elapsed_s <= sport.period_s else 2)
        elapsed_s = state.elapsed_s + max(now_ns - self._read_ns, 0) // SECOND_NS
        latest_s = max(period * sport.period_s + MOST_ADDED_S, state.elapsed_s)
        return replace(state, period=period, elapsed_s=min(elapsed_s, latest_s))

    def doubtful(self, state: GameState, now_ns: int, sport: Sport) -> bool:
        if state.elapsed_s is None or not sport.has_clock:
            return False
        if state.period and state.period <= sport.periods and state.status == "live":
            into_s = state.elapsed_s - (state.period - 1) * sport.period_s
            if not -SLIP_S <= into_s <= sport.period_s + (LONG_ADDED_S if sport.clock_runs_on else SLIP_S):
                return True
        stuck = not sport.clock_runs_on and now_ns - self._read_ns > LONGEST_STOP_S * SECOND_NS
        return now_ns < self._doubted_until_ns or (stuck and state.status == "live")

    def steady_until_ns(self, now_ns: int, sport: Sport) -> float:
        """With no new reading, `carried` and `doubtful` give the same answers until then."""
        if sport.clock_runs_on:
            moves_ns: float = now_ns + SECOND_NS - (now_ns - self._read_ns) % SECOND_NS
        else:
            moves_ns = self._read_ns + LONGEST_STOP_S * SECOND_NS
        return min(moves_ns, self._doubted_until_ns) if now_ns < self._doubted_until_ns else moves_ns

    def _doubt_s(self, old: GameState, new: GameState, step_s: float, now_ns: int, sport: Sport) -> float:
        """For how long this change of reading casts doubt on the clock."""
        if old.period != new.period:
            self._paced_from = None
            stopped_s = (now_ns - self._read_ns) / SECOND_NS - step_s
            ran_through = sport.clock_runs_on and (old.period, new.period) == (1, 2) and stopped_s < INTERVAL_S / 2
            return INTERVAL_S if ran_through else 0.0  # this may really be half-time
        self._steps_back = self._steps_back + 1 if step_s < 0 else 0
        if step_s < -SLIP_S or self._steps_back > 1:
            return DOUBT_S
        start = self._paced_from = self._paced_from or replace(old, ts_ns=self._read_ns)
        if sport.clock_runs_on and (passed_s := (now_ns - start.ts_ns) / SECOND_NS) >= PACE_SPAN_S:
            self._paced_from = None
            if (new.elapsed_s or 0.0) - (start.elapsed_s or 0.0) < passed_s / 4:  # as when it is given in minutes
                return DOUBT_S
        return 0.0
