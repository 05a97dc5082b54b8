"""Ice hockey's figures and rules."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

from models.events import GameState
from models.markets import FULL_TIME
from models.rules import BEFORE_PLAY, EITHER_WAY, OVER, REGULATION, SIDES, Sport, WhatIf, score_of

SHOOT_OUT: Final = 5  # the period, as feeds number it in the regular season
EMPTY_NET_S: Final = 180  # a side one or two behind pulls its goalie within about this long of the end
_BEFORE_A_PLAYOFF: Final = GameState(0, "", "pre", playoff=True)


@dataclass(frozen=True, kw_only=True)
class Hockey(Sport):
    """A game that is level after 60 minutes is won by exactly one goal, in overtime or for the shoot-out."""

    def in_overtime(self, state: GameState) -> bool:
        """Whether the game has gone beyond 60 minutes, a shoot-out included."""
        return (state.period or 0) > self.periods or (not state.period and (state.elapsed_s or 0) > self.regulation_s)

    def is_playoff(self, state: GameState) -> bool:
        """As the feed says, or else if overtime has outlasted the regular season's."""
        if state.playoff is not None:
            return state.playoff
        period = max(state.period or 0, self.periods + 1)
        return period > SHOOT_OUT or (state.elapsed_s or 0.0) > self.period_end_s(period)

    def in_shoot_out(self, state: GameState) -> bool:
        return state.period == SHOOT_OUT and not self.is_playoff(state)

    def progress(self, state: GameState) -> float | None:
        """Sudden death needs no clock."""
        if state.elapsed_s is None and self.in_overtime(state):
            return 1.0
        return super().progress(state)

    def is_end_game(self, state: GameState) -> bool:
        return self.in_overtime(state) or (state.elapsed_s or 0.0) > self.regulation_s - EMPTY_NET_S

    def before_play(self, state: GameState) -> GameState:
        return _BEFORE_A_PLAYOFF if state.playoff else BEFORE_PLAY

    @cached_property
    def parts(self) -> Mapping[str, tuple[int, int]]:
        return {REGULATION: (1, 3), "first_period": (1, 1), "second_period": (2, 2)}

    def final_results(self, final: GameState) -> Mapping[str, tuple[int, int]]:
        """A level final lacks the shoot-out's goal, and a wider margin than one has more than that goal."""
        score = score_of(final)
        if score is None:
            return {}
        level, margin = min(score), abs(score[0] - score[1])
        if not self.in_overtime(final):
            return {FULL_TIME: score} if margin else {}
        if margin > 1:
            return {}
        whole = {FULL_TIME: score} if margin else {FULL_TIME + EITHER_WAY: (level + 1, level)}
        return {REGULATION: (level, level), **whole}

    def show_clock(self, state: GameState) -> str:
        if state.status in OVER or not self.in_overtime(state):
            return super().show_clock(state)
        if self.in_shoot_out(state):
            return "SO"
        if not self.is_playoff(state):
            return super().show_clock(state)
        extra = max((state.period or 0) - self.periods, 1)
        clock = Sport.show_clock(replace(self, overtime_s=self.playoff_overtime_s), state)
        return clock.replace("OT", f"{extra}OT") if extra > 1 else clock

    def what_ifs(self, state: GameState) -> list[WhatIf]:
        state = self.under_way(state)
        if self.in_overtime(state) and state.home_score != state.away_score:
            return []
        goals = [WhatIf(side, "score", self.after_score(state, side, 1)) for side in SIDES]
        return goals + ([] if self.in_overtime(state) else self.after_wait(state, "No goal"))


ICE_HOCKEY: Final = Hockey(
    name="ice hockey",
    family="hockey",
    unit="goals",
    periods=3,
    period_s=1200,
    counts_down=True,
    overtime_s=300,
    playoff_overtime_s=1200,
    sudden_death=True,
    away_first=True,
    lasts_s=155 * 60,
    cooling_s=45,
    odd_endings=(),
)
NHL: Final = replace(
    ICE_HOCKEY,
    name="nhl",
    model="skellam",
    forecaster="nhl",
    model_class="models.sports.hockey.model:HockeyModel",
    match_maker="models.sports.hockey.generated:HockeyMatch",
    demo="models.sports.hockey.generated:demo_match",
    modelled_periods=(FULL_TIME, REGULATION),
    margin_sd=2.5,
    mean_total=6.0,
    total_sd=2.3,
    volatility_is_remaining=True,
)
