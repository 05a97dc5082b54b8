"""How fast a side scores, by its lead and the clock, as a multiple of its own average rate."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from models.outcomes import Array
from models.sports.hockey.rules import NHL

OPENING_S: Final = 120.0
CAUTIOUS_S: Final = 600.0  # a level game slows over this long, as both sides settle for the point that overtime gives


class Pace(NamedTuple):
    """Multiples of a side's rate, and when goalies are pulled. The defaults are constant rates until then."""

    periods: tuple[float, float, float] = (1.0, 1.0, 1.0)
    opening: float = 1.0  # in the first two minutes
    behind: float = 1.0
    ahead: float = 1.0
    ahead_in_third: float = 1.0  # on top of that
    level_at_the_end: float = 1.0
    pulled_s: tuple[float, float] = (90.0, 150.0)  # time left when half of the sides one behind have pulled, and two
    pull_spread_s: float = 20.0  # the scale of the logistic curve around that time
    pulled_three_behind: float = 0.0  # the share of sides that pull then, as early as when two behind
    empty_net: tuple[float, float] = (6.0, 6.0)  # of the side that shoots at it, one ahead and more
    extra_attacker: tuple[float, float] = (2.0, 2.0)  # of the side that has pulled, one behind and more

    def at(self, lead: ArrayLike, left_s: ArrayLike) -> Array:
        """The multiple for a side with this lead, and this much of the 60 minutes left. The two broadcast."""
        ahead, left = np.broadcast_arrays(np.asarray(lead), np.asarray(left_s, dtype=np.float64))
        period = np.clip((NHL.regulation_s - left) // NHL.period_s, 0, NHL.periods - 1).astype(np.intp)
        usual = np.take(self.periods, period) * np.where(left > NHL.regulation_s - OPENING_S, self.opening, 1.0)
        leading = self.ahead * np.where(left <= NHL.period_s, self.ahead_in_third, 1.0)
        level = self.level_at_the_end ** np.maximum(1 - left / CAUTIOUS_S, 0.0)
        usual *= np.where(ahead > 0, leading, np.where(ahead < 0, self.behind, level))

        gap, wide = np.abs(ahead), (np.abs(ahead) > 1).astype(np.intp)
        pulls = np.take((0.0, 1.0, 1.0, self.pulled_three_behind, 0.0), np.minimum(gap, 4))
        pulled = pulls * (1 + np.tanh((np.take(self.pulled_s, wide) - left) / (2 * self.pull_spread_s))) / 2
        with_net_empty = np.where(ahead > 0, np.take(self.empty_net, wide), np.take(self.extra_attacker, wide))
        multiple: Array = usual + pulled * (with_net_empty - usual)
        return multiple


FITTED: Final = Pace(
    periods=(0.951, 1.06, 0.917),
    opening=0.679,
    behind=1.01,
    ahead=0.954,
    ahead_in_third=0.954,
    level_at_the_end=0.819,
    pulled_s=(67.5, 149.0),
    pull_spread_s=26.5,
    pulled_three_behind=0.139,
    empty_net=(8.97, 6.64),
    extra_attacker=(2.98, 1.92),
)
"""On 1,434 regular-season games of 2017 to 2019. `python -m studies.hockey` prints these."""
