"""What the high-scoring sports share: a Brownian margin and total, and the features that reshape them."""

from functools import lru_cache
from math import exp, sqrt
from typing import Final

import numpy as np
from msgspec import Struct

from models.brownian.distribution import bell, total_chances
from models.forecast.clock import Spot
from models.forecast.parameters import Terms
from models.forecast.tilt import Piece, within
from models.markets import Prior
from models.outcomes import MARGINS, TOTALS, Array
from models.rules import Sport

_MOST_POINTS: Final = len(TOTALS) - 1
FADE: Final = 8  # left ** FADE is half gone after a twelfth of a game


class Walk(Struct, frozen=True, gc=False):
    """The plain Brownian view of the rest of regulation, or of this period of overtime."""

    spot: Spot
    lead: int
    drift: float  # the margin still expected
    sd: float
    played: float
    seconds: float
    expected: float  # the prior's total for a whole game
    total: float
    total_sd: float

    @property
    def plain_margin(self) -> Array:
        """A level game is left level."""
        return bell(MARGINS, self.lead + self.drift, self.sd)

    @property
    def plain_total(self) -> Array:
        return total_chances(self.total, self.total_sd, self.spot.home + self.spot.away)


def walk(sport: Sport, prior: Prior, spot: Spot, last_play_sd: float) -> Walk:
    """`last_play_sd` is the points that can still swing, however little time is left."""
    left, played = spot.left, 1 - spot.left
    # The prices' own spread of margins is needed to reproduce them. In play the sport's forecasts better.
    whole_sd = sport.margin_sd + ((prior.margin_sd or sport.margin_sd) - sport.margin_sd) * left**FADE
    last_play = last_play_sd**2 * played if left else 0.0
    sd, total_sd = sqrt(whole_sd**2 * left + last_play), sqrt(sport.total_sd**2 * left + last_play)
    lead, drift, expected = (
        int(within(spot.lead, MARGINS[-1])),
        (prior.home - prior.away) * left,
        prior.home + prior.away,
    )
    so_far = spot.home + spot.away
    total = min(so_far + expected * left, _MOST_POINTS)
    return Walk(spot, lead, drift, sd, played, left * sport.regulation_s, expected, total, total_sd)


def walk_features(now: Walk) -> Terms:
    """A "shift" of x moves the expected margin by about x * sd²; a positive "spread" widens the distribution."""
    left, variance = now.spot.left, now.sd**2
    lead = within(now.lead, 4 * now.sd + 20)
    standing = within(lead / now.sd, 4)
    return {
        "shift": {
            "lead": lead * left / variance,
            "lead, late": lead * left * now.played / variance,
            "strength": now.drift * now.played / variance,
            "strength, late": now.drift * now.played**2 / variance,
        },
        "spread": {"played": now.played / variance, "late": now.played**4 / variance},
        "winner": {"standing": standing * now.played},
        "level": {"played": now.played},
    }


@lru_cache(maxsize=128)
def walk_shapes(lead: int) -> Array:
    """A row for each shape of `walk_features`."""
    return np.array([MARGINS - lead, (MARGINS - lead) ** 2 / 2, np.sign(MARGINS) / 2, MARGINS == 0])


def total_piece(sport: Sport, now: Walk, own: dict[str, float]) -> Piece:
    """The total if no more overtime follows. `own` holds the sport's own reasons to expect more points."""
    spot, left, played, variance = now.spot, now.spot.left, now.played, now.total_sd**2
    pace = 0.0 if spot.overtime else within(spot.home + spot.away - now.expected * played, 4 * sport.total_sd)
    shapes = _total_shapes(spot.home + spot.away, round(now.total), round(4 * now.total_sd))
    points, scatter = {"pace": pace * left / variance}, {"played": played / variance}
    if not sport.overtime_s:
        return Piece(now.plain_total, shapes[:2], {"points": points, "scatter": scatter})
    to_come, ending = now.expected * left / variance, exp(-now.seconds / 40)
    chasing = exp(-now.seconds / 120) * (1 < abs(now.lead) < 3 * now.sd + 3)  # fouls, or a hurried last drive
    points["overtime"] = to_come * (1 - left**FADE)  # the prior's allowance for it, which is added back separately
    points["played"] = to_come * played
    points["late"] = to_come * played**4
    points["chasing"] = chasing / now.total_sd
    points["last play"] = ending / now.total_sd
    for name, value in own.items():
        points[name] = value / variance
    scatter["late"] = played**8 / variance
    scatter["chasing"] = chasing / variance
    skew = {"played": played**2, "late": played**8, "chasing": chasing}
    features = {"points": points, "scatter": scatter, "no points": {"last play": ending}, "skew": skew}
    return Piece(now.plain_total, shapes, features)


@lru_cache(maxsize=512)
def _total_shapes(so_far: int, centre: int, reach: int) -> Array:
    """Flat beyond `reach`, so that the far tails keep their shape."""
    gap = (TOTALS - centre).clip(-reach, reach)
    return np.array([gap, gap**2 / 2, so_far == TOTALS, np.tanh(8 * gap / max(reach, 1))])
