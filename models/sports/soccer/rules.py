"""Soccer's figures and rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from msgspec.structs import replace

from models.events import GameState
from models.markets import FULL_TIME
from models.rules import MISSED_SCORE_NS, OVER, SIDES, Incident, Sport, WhatIf, score_of


def _reds(state: GameState) -> tuple[int, int]:
    return state.home_reds or 0, state.away_reds or 0


@dataclass(frozen=True, kw_only=True)
class Soccer(Sport):
    """Every goal and every red card moves every price."""

    def playable(self, state: GameState) -> bool:
        """A match with no clock is still modelled, since goal rates can be read from prices without one."""
        return state.status not in OVER and not self.past_full_time(state) and score_of(state) is not None

    def can_infer(self, state: GameState) -> bool:
        no_clock = state.elapsed_s is None and state.period is None and state.status in ("live", "suspended")
        return no_clock or score_of(state) is None

    def outdates(self, quoted: GameState, now: GameState) -> bool:
        return super().outdates(quoted, now) or sum(_reds(now)) > sum(_reds(quoted))

    def frozen(self, moved: GameState, now: GameState, *, moved_ns: int, scored_ns: int) -> bool:
        missed_goal = moved_ns < scored_ns - MISSED_SCORE_NS
        return missed_goal or super().frozen(moved, now, moved_ns=moved_ns, scored_ns=scored_ns)

    @cached_property
    def parts(self) -> Mapping[str, tuple[int, int]]:
        """Full-time bets end after 90 minutes, whatever follows."""
        return {FULL_TIME: (1, 2), "regulation": (1, 2), "first_half": (1, 1), "second_half": (2, 2)}

    def final_results(self, final: GameState) -> Mapping[str, tuple[int, int]]:
        """The final score may include extra time, so it settles nothing by itself."""
        return {}

    def incidents(self, before: GameState, after: GameState) -> list[Incident]:
        cards = zip(SIDES, _reds(before), _reds(after), strict=True)
        reds = [Incident("red", f"red ({side})", side) for side, old, new in cards if new > old]
        return super().incidents(before, after) + reds

    @property
    def axis_ticks(self) -> tuple[tuple[float, str], ...]:
        return tuple((minute / 90, f"{minute}'") for minute in range(0, 91, 15))

    def situation(self, state: GameState) -> str:
        men = [f"{side} down to {11 - reds}" for side, reds in zip(SIDES, _reds(state), strict=True) if reds > 0]
        return ", ".join(men)

    def what_ifs(self, state: GameState) -> list[WhatIf]:
        state = self.under_way(state)
        home_reds, away_reds = _reds(state)
        return [
            *(WhatIf(side, "score", self.after_score(state, side, 1)) for side in SIDES),
            *self.after_wait(state, "No goal"),
            WhatIf("home", "red card", replace(state, home_reds=home_reds + 1)),
            WhatIf("away", "red card", replace(state, away_reds=away_reds + 1)),
        ]


SOCCER: Final = Soccer(
    name="soccer",
    family="soccer",
    model="skellam",
    forecaster="soccer",
    model_class="models.sports.soccer.model:SoccerModel",
    match_maker="models.sports.soccer.generated:SoccerMatch",
    demo="models.sports.soccer.generated:demo_match",
    unit="goals",
    periods=2,
    period_s=2700,
    clock_runs_on=True,
    can_draw=True,
    lasts_s=115 * 60,
    margin_sd=1.65,
    mean_total=2.75,
    total_sd=1.65,
    volatility_is_remaining=True,
    cooling_s=90,
    hidden_news_lasts=True,
)
