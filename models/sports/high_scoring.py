"""The rules that football, basketball and AFL share: many points, on a clock that stops."""

from dataclasses import dataclass
from typing import Final

from msgspec.structs import replace

from models.events import GameState, Side
from models.rules import SIDES, Incident, Sport, WhatIf, other_side, score_of

LEAD_DRIFT: Final = 0.2  # a price is out of date once the lead has moved by this share of the margin sd
LONGEST_DROUGHT: Final = 1.2  # the points usually scored meanwhile, in margin sds: 3 minutes of the NBA, 20 of the AFL


@dataclass(frozen=True, kw_only=True)
class HighScoring(Sport):
    """A sport whose margin moves in so many steps that it is near enough Brownian motion."""

    model: str = "brownian"
    counts_down: bool = True
    plays: tuple[tuple[int, str], ...]  # the usual scores, the largest first: points and name

    def score_stuck(self, last_scored: GameState, now: GameState) -> bool:
        played = ((now.elapsed_s or 0.0) - (last_scored.elapsed_s or 0.0)) / self.regulation_s
        return self.mean_total * played > LONGEST_DROUGHT * self.margin_sd

    def outdates(self, quoted: GameState, now: GameState) -> bool:
        before, after = score_of(quoted), score_of(now)
        if before is None or after is None:
            return False
        return abs(after[0] - after[1] - before[0] + before[1]) > LEAD_DRIFT * self.margin_sd

    def incidents(self, before: GameState, after: GameState) -> list[Incident]:
        """Also the start of each period, which is the news where scores are too many to be."""
        found = super().incidents(before, after)
        period = after.period or 0
        began = period > (before.period or 1) or (period == before.period and before.status == "break")
        if period > 1 and began and after.status == "live" and score_of(after):
            label = f"{self.period_name(period)} {self.show_score(after)}"
            found.append(Incident("period", label, None, not self.big_score))
        return found

    def what_ifs(self, state: GameState) -> list[WhatIf]:
        state = self.under_way(state)
        (points, name), *lesser = self.plays
        return [
            *(WhatIf(side, name, self.after_score(state, side, points)) for side in SIDES),
            *self.after_wait(state, "Same lead"),
            *(WhatIf(side, name, self.after_score(state, side, points)) for side in SIDES for points, name in lesser),
        ]

    def after_score(self, state: GameState, side: Side, points: int) -> GameState:
        state = super().after_score(state, side, points)
        return replace(state, possession=other_side(side) if state.possession else None)
