"""Merges the sources' reports of one game into the score that the rest of the engine goes by."""

from collections.abc import Mapping
from math import inf
from typing import Final

from msgspec import Struct
from msgspec.structs import astuple, replace

from models.events import SECOND_NS, GameState
from models.rules import OVER, Sport, score_of
from models.state.clock import MOST_ADDED_S, GameClock
from models.state.periods import PeriodScores

SILENT_NS: Final = 600 * SECOND_NS  # a source this far behind the others no longer counts

# What one source may know and another, with the same score, may not.
_DETAILS: Final = (
    "home_reds", "away_reds", "possession", "down", "to_go", "yards_to_goal", "best_of", "final_set", "playoff", "sets",
)  # fmt: skip


class Score(Struct, frozen=True):
    """What is known of a game's score and clock at one moment."""

    state: GameState  # with a clock that never stops carried on to that moment
    reported: GameState  # as the feeds gave it
    disagree: bool = False  # two sources have different scores
    unsure: bool = False  # in play, the score or the clock is missing, stuck or doubtful
    scored_ns: int = 0  # the last change of score or cards
    corrected_ns: int = 0  # the last time a score went down
    results: Mapping[str, tuple[int, int]] = {}  # by `Market.period`: the scores that were seen and are not disputed
    last_known: tuple[int, int] | None = None  # the latest score that any source gave


def differs(old: GameState, new: GameState) -> bool:
    """Whether anything changed but the time and the source."""
    return old != replace(new, ts_ns=old.ts_ns, source=old.source, source_ns=old.source_ns)


def _place_in_period(state: GameState, sport: Sport) -> tuple[float, ...]:
    """With no clock, a break may come within a period; and of two sources as far on, one may know more."""
    if sport.has_clock:
        return state.status == "break", state.elapsed_s or 0.0
    return sport.progress(state) or 0.0, -astuple(state).count(None), state.status != "break"


class Scoreboard:
    """One game's reports, the latest from each source. `now` gives what they add up to."""

    def __init__(self, game: str) -> None:
        self.reports: dict[str, GameState] = {}
        self._state = self._last_scored = GameState(0, game, "pre", inferred=True)
        self._last_known = score_of(self._state)
        self._disagree = False
        self._scored_ns = self._corrected_ns = 0
        self._scored_by_source: dict[str, int] = {}
        self._clock = GameClock()
        self._periods = PeriodScores()
        self._latest: Score | None = None
        self._sport: Sport | None = None  # by whose rules that was worked out,
        self._steady_until_ns = 0.0  # and how long it holds with no new report

    def report(self, new: GameState, sport: Sport) -> bool:
        """Take one source's report, and say whether anything known of the game changed."""
        if sport.clock_runs_on and not new.period and (new.elapsed_s or 0) > sport.regulation_s + MOST_ADDED_S:
            new = replace(new, period=sport.periods + 1)
        old = self.reports.get(new.source)
        if old is not None and new.source_ns and old.source_ns and new.source_ns < old.source_ns:
            return False
        if old is not None and score_of(old) != score_of(new):
            self._scored_by_source[new.source] = new.ts_ns
        new = self.reports[new.source] = sport.remember(old or new, new)
        disagreed = self._disagree
        merged = self._merge(new.ts_ns, sport) if len(self.reports) > 1 else new
        changed = differs(self._state, merged) or disagreed != self._disagree
        if changed:
            self._note_changes(merged, new.ts_ns, sport)
        self._state, self._latest = merged, None
        return changed

    def now(self, now_ns: int, sport: Sport) -> Score:
        """The same object is returned for as long as nothing in it changes."""
        reported, latest = self._state, self._latest
        if latest and now_ns < self._steady_until_ns and sport is self._sport:
            return latest
        self._sport = sport
        self._steady_until_ns = inf if reported.elapsed_s is None else self._clock.steady_until_ns(now_ns, sport)
        state = self._clock.carried(reported, now_ns, sport) if sport.clock_runs_on else reported
        unsure = state.status != "pre" and state.status not in OVER and self._unsure(state, now_ns, sport)
        if latest is None or latest.unsure != unsure or (latest.state is not state and latest.state != state):
            latest = self._latest = Score(
                state=state,
                reported=reported,
                disagree=self._disagree,
                unsure=unsure,
                scored_ns=self._scored_ns,
                corrected_ns=self._corrected_ns,
                results={} if self._disagree or reported.inferred else self._periods.results,
                last_known=self._last_known,
            )
        return latest

    def _unsure(self, state: GameState, now_ns: int, sport: Sport) -> bool:
        if state.home_score is None or state.away_score is None or (sport.has_model and sport.progress(state) is None):
            return True
        return sport.score_stuck(self._last_scored, state) or self._clock.doubtful(state, now_ns, sport)

    def _merge(self, now_ns: int, sport: Sport) -> GameState:
        """Follow the best informed source, and fill its gaps from those that agree with it."""
        reports = sorted(self.reports.values(), key=lambda state: self._rank(state, now_ns, sport), reverse=True)
        best = reports[0]
        peers = [
            state
            for state in reports[1:]
            if not state.inferred and state.home_score is not None and now_ns - state.ts_ns < SILENT_NS
        ]
        if best.ending == "retired":  # it has no score, and a source that is still in play has yet to hear of it
            peers = [state for state in peers if state.status in OVER]
        self._disagree = any(score_of(state) != score_of(best) for state in peers)
        for state in peers:
            if score_of(state) != score_of(best):
                continue
            best = replace(best, **{name: getattr(state, name) for name in _DETAILS if getattr(best, name) is None})
        return best

    def _rank(self, state: GameState, now_ns: int, sport: Sport) -> tuple[object, ...]:
        """Of two sources with one score, the one further into the game leads; else the last to change its score."""
        score = score_of(state)
        scored_ns = max(
            self._scored_by_source.get(name, 0) for name, other in self.reports.items() if score_of(other) == score
        )
        informed = state.home_score is not None or state.ending == "retired"
        return (
            informed and not state.inferred,
            state.status in OVER and not state.inferred,
            informed,
            now_ns - state.ts_ns < SILENT_NS,
            state.status != "pre",
            state.winner is not None,
            scored_ns,
            state.period or 0,
            *_place_in_period(state, sport),
            state.status in OVER,
            not state.inferred,
        )

    def _note_changes(self, new: GameState, now_ns: int, sport: Sport) -> None:
        old, score, last = self._state, score_of(new), self._last_known
        self._clock.note(old, new, now_ns, sport)
        if score and last and score != last:
            self._scored_ns = now_ns
            self._last_scored = new if new.elapsed_s else replace(new, elapsed_s=old.elapsed_s)
            if score[0] < last[0] or score[1] < last[1]:
                self._corrected_ns = now_ns
        if (new.home_reds or 0) + (new.away_reds or 0) > (old.home_reds or 0) + (old.away_reds or 0):
            self._scored_ns = now_ns
        if not (self._disagree or new.inferred):
            self._periods.note(new, sport)
        self._last_known = score or last
