"""A game's score and clock, from however many sources report them."""

from typing import Final

from msgspec.structs import replace

from models.events import SECOND_NS, GameState
from models.sports import Sport
from tracker.engine.clock import MOST_ADDED_S, Clock

SILENT_NS: Final = 600 * SECOND_NS  # a source this far behind the others no longer counts
OVER: Final = ("final", "void")

_DETAILS: Final = ("home_reds", "away_reds", "possession", "down", "to_go", "yards_to_goal")


def score_of(state: GameState) -> tuple[int, int] | None:
    if state.home_score is None or state.away_score is None:
        return (0, 0) if state.status == "pre" else None
    return state.home_score, state.away_score


def differs(old: GameState, new: GameState) -> bool:
    """Whether anything changed but the time and the source."""
    return old != replace(new, ts_ns=old.ts_ns, source=old.source, source_ns=old.source_ns)


class Scoreboard:
    """Merges the sources' reports into one state, and remembers when the parts that move prices last changed."""

    def __init__(self, game: str) -> None:
        self.state = GameState(0, game, "pre", inferred=True)
        self.score = score_of(self.state)
        self.reports: dict[str, GameState] = {}
        self.disagree = False
        self.scored_ns = 0  # the last change of score or cards
        self.scored_s = 0.0  # the game clock at the last change of score
        self.corrected_ns = 0  # the last time a score went down
        self.regulation_score: tuple[int, int] | None = None  # once extra time has begun
        self.clock = Clock()
        self._scored_by_source: dict[str, int] = {}

    def report(self, new: GameState, sport: Sport | None) -> bool:
        """Take one source's report, and say whether the game's state changed."""
        if (
            sport
            and sport.clock_runs_on
            and not new.period
            and (new.elapsed_s or 0) > sport.regulation_s + MOST_ADDED_S
        ):
            new = replace(new, period=sport.periods + 1)
        old = self.reports.get(new.source)
        if old is not None and new.source_ns and old.source_ns and new.source_ns < old.source_ns:
            return False
        if old is not None and score_of(old) != score_of(new):
            self._scored_by_source[new.source] = new.ts_ns
        self.reports[new.source] = new
        merged = self._merge(new.ts_ns) if len(self.reports) > 1 else new
        changed = differs(self.state, merged)
        if changed:
            self._note_changes(merged, new.ts_ns, sport)
        self.state = merged
        return changed

    @property
    def result(self) -> tuple[int, int] | None:
        """The score that settles full-time markets, once a source has reported it."""
        if self.state.inferred or self.disagree:
            return None
        return self.regulation_score or (score_of(self.state) if self.state.status == "final" else None)

    def _merge(self, now_ns: int) -> GameState:
        """Follow the best informed source, and fill its gaps from those that agree with it."""
        reports = sorted(self.reports.values(), key=lambda state: self._rank(state, now_ns), reverse=True)
        best = reports[0]
        peers = [
            state
            for state in reports[1:]
            if not state.inferred and state.home_score is not None and now_ns - state.ts_ns < SILENT_NS
        ]
        self.disagree = any(score_of(state) != score_of(best) for state in peers)
        for state in peers:
            if score_of(state) != score_of(best):
                continue
            best = replace(best, **{name: getattr(state, name) for name in _DETAILS if getattr(best, name) is None})
        return best

    def _rank(self, state: GameState, now_ns: int) -> tuple[object, ...]:
        """Of two sources with one score, the one further into the game leads; else the last to change its score."""
        score = score_of(state)
        scored_ns = max(
            self._scored_by_source.get(name, 0) for name, other in self.reports.items() if score_of(other) == score
        )
        informed = state.home_score is not None
        return (
            informed and not state.inferred,
            state.status in OVER and not state.inferred,
            informed,
            now_ns - state.ts_ns < SILENT_NS,
            state.status != "pre",
            scored_ns,
            state.period or 0,
            state.status == "break",
            state.elapsed_s or 0.0,
            state.status in OVER,
            not state.inferred,
        )

    def _note_changes(self, new: GameState, now_ns: int, sport: Sport | None) -> None:
        old, score = self.state, score_of(new)
        self.clock.note(old, new, now_ns, sport)
        if score and self.score and score != self.score:
            self.scored_ns, self.scored_s = now_ns, new.elapsed_s or old.elapsed_s or 0.0
            if score[0] < self.score[0] or score[1] < self.score[1]:
                self.corrected_ns = now_ns
        if (new.home_reds or 0) + (new.away_reds or 0) > (old.home_reds or 0) + (old.away_reds or 0):
            self.scored_ns = now_ns
        if sport and not sport.overtime_s and (new.period or 0) > sport.periods and self.regulation_score is None:
            self.regulation_score = score if score and score[0] == score[1] else self.score
        self.score = score or self.score
