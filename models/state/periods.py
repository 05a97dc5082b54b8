"""The score at the end of each period, where the reports show it. What they leave open is never guessed."""

from collections.abc import Mapping
from typing import Final

from msgspec.structs import replace

from models.events import GameState
from models.rules import REGULATION, Sport, score_of
from models.state.clock import MOST_ADDED_S

REGULATION_MARGIN: Final = "regulation_margin"
"""In `Score.results` as (0, 0), for a game that went to overtime at a level score that was never seen."""

CLOCK_SLACK_S: Final = 120.0  # how far from a period's end the last reading of the clock may be


class PeriodScores:
    """A period's score is known from a report in the break after it, or from equal scores on both sides of its end.

    Play in a period withdraws its score and all later ones, so a stray report does no lasting harm.
    """

    def __init__(self) -> None:
        self.results: Mapping[str, tuple[int, int]] = {}  # by `Market.period`; replaced, never changed
        self._ends: dict[int, tuple[int, int]] = {0: (0, 0)}
        self._last: GameState | None = None  # the latest believable report of play
        self._unconfirmed: GameState | None = None  # a later period than that, with no clock to bear it out
        self._ended_by_final = False  # regulation's score is known only as the final one

    def note(self, state: GameState, sport: Sport) -> None:
        score = score_of(state)
        if state.status in ("pre", "void"):
            self.results = {}
            return
        if score is None:
            if state.status == "final" and state.ending:  # a retirement leaves only the finished periods
                self.results = sport.results_so_far(state)
            return
        if state.status == "final":
            self._note_final(state, score, sport)
        elif state.status == "break":
            if period := self._period_just_ended(state, sport):
                self._ends[period] = score
        else:
            self._note_play(state, score, sport)
        self.results = self._results(state, score, sport)

    def _note_play(self, state: GameState, score: tuple[int, int], sport: Sport) -> None:
        period, last = state.period or _period_by_clock(state, sport), self._last
        if not period:
            return
        if last and state.period == last.period and period not in self._ends:  # the usual case: the same period goes on
            self._last, self._unconfirmed = state, None
            return
        start_s = sport.period_end_s(period - 1)
        clocked = sport.has_clock and state.elapsed_s is not None
        if clocked and (state.elapsed_s or 0.0) < min(start_s, sport.regulation_s) - CLOCK_SLACK_S:
            return  # the clock says that this period can't have begun
        first, self._unconfirmed = self._unconfirmed, None
        if last and period > (last.period or 0) and not clocked and first is None:
            self._unconfirmed = state
            return
        self._ends = {ended: end for ended, end in self._ends.items() if ended < period}
        if period > 1 and clocked and state.elapsed_s == start_s and period <= sport.periods:
            self._ends[period - 1] = score
        self._bracket(first if first and first.period == period else state, period, sport)
        self._last = state if state.period else replace(state, period=period)

    def _bracket(self, after: GameState, period: int, sport: Sport) -> None:
        """Scores only rise, so one that was the same before and after the end of a period was the score at its end."""
        last = self._last
        if last is None or not last.period or (before := score_of(last)) is None:
            return
        level_at_the_horn = before[0] == before[1] and last.elapsed_s == sport.regulation_s
        if sport.overtime_s and level_at_the_horn and period > sport.periods:
            self._ends.setdefault(sport.periods, before)
        if before == score_of(after):
            self._ends |= dict.fromkeys(range(last.period, period), before)

    def _note_final(self, state: GameState, score: tuple[int, int], sport: Sport) -> None:
        if self._went_on(state, sport):
            after = self._unconfirmed or state
            self._bracket(after, max(after.period or 0, sport.periods + 1), sport)
            if self._ended_by_final:  # an earlier final did not mention the extra play
                self._ends.pop(sport.periods, None)
                self._ended_by_final = False
            return
        # Where overtime follows every level game, a final that names no period may hide one.
        seen_out = self._last is not None and score_of(self._last) == score and self._last.period == sport.periods
        if sport.periods and (not sport.overtime_s or state.period == sport.periods or seen_out):
            self._bracket(state, sport.periods, sport)
            self._ends[sport.periods], self._ended_by_final = score, True

    def _went_on(self, state: GameState, sport: Sport) -> bool:
        """Whether the game has gone beyond regulation."""
        last = self._last
        if state.status != "final":
            return last is not None and (last.period or 0) > sport.periods
        if sport.overtime_s and (state.elapsed_s or 0.0) > sport.regulation_s:
            return True
        last = self._unconfirmed or last
        return (state.period or (last and last.period) or 0) > sport.periods

    def _period_just_ended(self, state: GameState, sport: Sport) -> int | None:
        """Feeds give a break the number of the period before it or of the one after, so that alone is not enough."""
        if sport.has_clock and state.elapsed_s is not None:
            late_s = MOST_ADDED_S - CLOCK_SLACK_S if sport.clock_runs_on else 0.0
            for period in range(1, sport.periods + 1):
                near = -CLOCK_SLACK_S <= state.elapsed_s - period * sport.period_s <= late_s
                if near and state.period in (None, period, period + 1):
                    return period
            return None
        last = self._unconfirmed or self._last
        if last and last.period and state.period in (None, last.period, last.period + 1):
            return last.period if state.period != last.period + 1 or sport.periods == 2 else None
        return 1 if state.period == 1 else None

    def _results(self, state: GameState, score: tuple[int, int], sport: Sport) -> Mapping[str, tuple[int, int]]:
        results = dict(sport.results_so_far(state))
        for name, (first, last) in sport.parts.items():
            start, end = self._ends.get(first - 1), self._ends.get(last)
            # A score below a period's has corrected it, to something that nobody has said.
            if start and end and start[0] <= end[0] <= score[0] and start[1] <= end[1] <= score[1]:
                results[name] = (end[0] - start[0], end[1] - start[1])
        if sport.overtime_s and REGULATION not in results and self._went_on(state, sport):
            results[REGULATION_MARGIN] = (0, 0)
        if state.status == "final":
            results |= sport.final_results(state)
        return self.results if results == self.results else results


def _period_by_clock(state: GameState, sport: Sport) -> int | None:
    """Added time can pass for the start of the next half, so a reading that could be either gives none."""
    if state.elapsed_s is None or not sport.has_clock:
        return None
    done, into_s = divmod(max(state.elapsed_s - 1e-6, 0.0), sport.period_s)
    if sport.clock_runs_on and done and into_s < MOST_ADDED_S:
        return None
    return min(int(done), sport.periods) + 1
