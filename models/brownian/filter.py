"""Implied volatility carried from tick to tick, so that evidence builds up through a game and can follow a change.

It is a Kalman filter on the slope of `Φ⁻¹(p) = slope · margin / √left`. The slope is one over the volatility, so an
even game divides by nothing. A lone moneyline can't tell a change of slope from a change in what the market thinks of
the teams, so that is a second state, `lean`, which adds `lean · √left`.
"""

from math import log, sqrt
from typing import Final

from msgspec import Struct
from msgspec.structs import astuple, replace

from models.brownian.ladder import SLOPE_SD

SLOPE_WANDER: Final = 0.25  # the sd of the slope's change, as a share, each time what is left of the game falls by e
LEAN_WANDER: Final = 0.25  # the sd of the lean's change over a whole game, in margin sds
SAME_ERROR_FOR: Final = 0.03  # prices closer together than this share of what is left have much the same error
OUTLIER_AT: Final = 2.0  # standard errors, beyond which a price is more likely stale than right
WIDEST: Final = 2.0  # the volatility stays within this factor of the sport's


class Sighting(Struct, frozen=True, gc=False):
    """One tick's evidence: `value = slope · by_slope + lean · by_lean`, give or take."""

    value: float
    by_slope: float
    by_lean: float
    variance: float


class VolatilityFilter(Struct, frozen=True, gc=False):
    """The belief after some ticks. `slope` is the sport's usual volatility over this game's."""

    slope: float = 1.0
    lean: float = 0.0
    slope_variance: float = SLOPE_SD**2
    covariance: float = 0.0
    lean_variance: float = 0.0
    left: float = 1.0  # the share of the game that was still to play at the last tick

    @property
    def relative_error(self) -> float:
        """The standard error of the volatility, as a share of it."""
        return min(sqrt(self.slope_variance) / self.slope, 0.5)

    def advance(self, left: float, seen: Sighting | None) -> "VolatilityFilter":
        """Grow less sure with the play since the last tick, then learn from this one in proportion to that play."""
        slope, lean, slope_variance, covariance, lean_variance, was_left = astuple(self)
        if left >= was_left:  # a stoppage, overtime, or a clock put back
            return replace(self, left=left)
        passed = log(was_left / left)
        slope_variance += (SLOPE_WANDER * slope) ** 2 * passed
        lean_variance += LEAN_WANDER**2 * (was_left - left)
        if seen:
            value, by_slope, by_lean, noise = astuple(seen)
            with_slope = slope_variance * by_slope + covariance * by_lean
            with_lean = covariance * by_slope + lean_variance * by_lean
            own, miss = with_slope * by_slope + with_lean * by_lean, value - slope * by_slope - lean * by_lean
            surprise = miss * miss / (own + noise) / OUTLIER_AT**2
            if surprise > 1:
                noise = (noise + own * (surprise - 1)) * surprise
            if passed < SAME_ERROR_FOR:
                noise *= SAME_ERROR_FOR / passed
            gain = 1 / (own + noise)
            slope = min(max(slope + gain * with_slope * miss, 1 / WIDEST), WIDEST)
            lean += gain * with_lean * miss
            slope_variance -= gain * with_slope * with_slope
            covariance -= gain * with_slope * with_lean
            lean_variance -= gain * with_lean * with_lean
        return VolatilityFilter(slope, lean, slope_variance, covariance, lean_variance, left)
