"""College football: the NFL's model in regulation, and then rounds of one possession each until a side is ahead.

Each possession starts 25 yards from goal. From the second round a touchdown must be followed by a try for two, and from
the third there are only those tries. The chances of a possession are stated, not fitted.
"""

from collections import defaultdict
from functools import lru_cache
from typing import Final, TypeAlias

import numpy as np

from models.events import GameState
from models.forecast.clock import Spot
from models.forecast.margins import Walk
from models.outcomes import LEVEL, MARGINS, TOTALS, Array
from models.sports.football.model import FootballModel

TOUCHDOWN: Final = 0.48
FIELD_GOAL: Final = 0.28  # from a side that can afford one
TOUCHDOWN_WHEN_NEEDED: Final = 0.55  # going for it on fourth down
EXTRA_POINT: Final = 0.97
TWO_POINT_TRY: Final = 0.44
OVERTIME_LEFT: Final = 0.15  # overtime swings the margin about as much as this share of a game does
_LAST_ROUND: Final = 24

Ends: TypeAlias = dict[tuple[int, int], float]  # the chance of each final margin with each number of further points


def possession(round_: int, behind: int | None) -> dict[int, float]:
    """The chance of each number of points. `behind` is None for the side that goes first."""
    if round_ > 2:
        return {2: TWO_POINT_TRY, 0: 1 - TWO_POINT_TRY}
    needed = behind is not None and behind > 3
    touchdown, kick = (TOUCHDOWN_WHEN_NEEDED, 0.0) if needed else (TOUCHDOWN, FIELD_GOAL)
    points = {0: 1 - touchdown - kick, 3: kick, 6: touchdown}
    if behind is None or behind >= 6:  # otherwise the touchdown ends the game, and there is no try
        after, made = (7, EXTRA_POINT) if round_ == 1 and behind != 8 else (8, TWO_POINT_TRY)
        points |= {after: touchdown * made, 6: touchdown * (1 - made)}
    return points


@lru_cache(maxsize=256)
def overtime_ends(round_: int, lead: int) -> Ends:
    """How overtime ends for a side that is `lead` ahead: at the start of a round if 0, and before the reply if not."""
    ends: Ends = defaultdict(float)
    if lead == 0 and round_ >= _LAST_ROUND:
        return {(2, 2): 0.5, (-2, 2): 0.5}
    for first, chance in (possession(round_, None) if lead == 0 else {0: 1.0}).items():
        for reply, replied in possession(round_, lead + first).items():
            margin = lead + first - reply
            for (end, more), then in ({(margin, 0): 1.0} if margin else overtime_ends(round_ + 1, 0)).items():
                for side in (1, -1) if lead == 0 else (1,):  # either side may go first
                    ends[side * end, first + reply + more] += chance * replied * then / (2 if lead == 0 else 1)
    return dict(ends)


def _chances(round_: int, lead: int, so_far: int = 0) -> tuple[Array, Array]:
    """Final margins and totals."""
    margin, total = np.zeros(len(MARGINS)), np.zeros(len(TOTALS))
    for (end, more), chance in overtime_ends(min(round_, 3), abs(lead)).items():
        margin[LEVEL + (end if lead >= 0 else -end)] += chance
        total[min(so_far + more, len(TOTALS) - 1)] += chance
    return margin, total


_FROM_LEVEL: Final = _chances(1, 0)[0]


class CollegeFootballModel(FootballModel):
    """No game ends level."""

    OVERTIME_PACE = 1.6  # about 14 points
    OVERTIME_SD = 8.0

    def left_at(self, period: int, elapsed_s: float) -> float:
        return OVERTIME_LEFT if period > self.sport.periods else super().left_at(period, elapsed_s)

    def locate(self, state: GameState) -> Spot:
        """A side that is ahead when a round has ended has won."""
        spot = super().locate(state)
        return spot._replace(left=0.0) if spot.overtime and spot.lead and state.status == "break" else spot

    def time_left(self, spot: Spot) -> str:
        return "in overtime" if spot.overtime else super().time_left(spot)

    def overtime_margins(self) -> Array:
        return _FROM_LEVEL

    def stretch_margin(self, now: Walk) -> Array:
        return self._rounds(now)[0] if now.spot.overtime and now.spot.left else super().stretch_margin(now)

    def final_total(self, now: Walk, stretch: Array) -> Array:
        return self._rounds(now)[1] if now.spot.overtime and now.spot.left else super().final_total(now, stretch)

    def _rounds(self, now: Walk) -> tuple[Array, Array]:
        return _chances(now.spot.period - self.sport.periods, now.lead, now.spot.home + now.spot.away)
