"""American football's figures and rules."""

from dataclasses import asdict, dataclass
from dataclasses import replace as variant
from typing import Final

from msgspec.structs import replace

from models.events import GameState, Side
from models.rules import OVER, other_side, score_of
from models.sports.high_scoring import HighScoring

KICK_RETURN: Final = 70  # yards to goal
DOWNS: Final = ("1st", "2nd", "3rd", "4th")


@dataclass(frozen=True, kw_only=True)
class Football(HighScoring):
    """The NFL's overtime is a timed period that can end level."""

    def situation(self, state: GameState) -> str:
        parts = []
        if state.down and 1 <= state.down <= len(DOWNS):
            parts.append(DOWNS[state.down - 1] + (f" & {state.to_go}" if state.to_go else " down"))
        if state.down and state.yards_to_goal is not None:
            parts.append(f"{state.yards_to_goal} to goal")
        return ", ".join(parts)

    def after_score(self, state: GameState, side: Side, points: int) -> GameState:
        state = super().after_score(state, side, points)
        return replace(state, possession=other_side(side), down=1, to_go=10, yards_to_goal=KICK_RETURN)


@dataclass(frozen=True, kw_only=True)
class CollegeFootball(Football):
    """Overtime is rounds of one possession each, with no clock, until a side is ahead."""

    def progress(self, state: GameState) -> float | None:
        return 1.0 if self._in_overtime(state) else super().progress(state)

    def is_end_game(self, state: GameState) -> bool:
        return self._in_overtime(state) or super().is_end_game(state)

    def show_clock(self, state: GameState) -> str:
        if not self._in_overtime(state) or state.status in OVER:
            return super().show_clock(state)
        rounds = (state.period or 0) - self.periods
        return f"{rounds}OT" if rounds > 1 else "OT"

    def _in_overtime(self, state: GameState) -> bool:
        return (state.period or 0) > self.periods and score_of(state) is not None


NFL: Final = Football(
    name="nfl",
    family="football",
    forecaster="nfl",
    model_class="models.sports.football.model:FootballModel",
    match_maker="models.sports.football.generated:FootballMatch",
    demo="models.sports.football.generated:demo_match",
    periods=4,
    period_s=900,
    overtime_s=600,
    away_first=True,
    lasts_s=195 * 60,
    margin_sd=13.2,
    mean_total=45.0,
    total_sd=13.4,
    margin_per_log_odds=7.0,
    grain=2,
    cooling_s=45,
    big_score=3,
    has_conversions=True,
    plays=((7, "touchdown"), (3, "field goal")),
)

# No college games were available to fit on. They borrow the NFL's coefficients, with customary figures for spread.
NCAAF: Final = variant(
    CollegeFootball(**asdict(NFL)),
    name="ncaaf",
    model_class="models.sports.football.college:CollegeFootballModel",
    demo="",
    odd_endings=(),
    lasts_s=215 * 60,
    margin_sd=15.5,
    mean_total=54.0,
    total_sd=16.5,
    margin_per_log_odds=8.2,
    grain=2.4,
)
