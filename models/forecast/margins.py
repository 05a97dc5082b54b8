"""What the high-scoring sports share: a Brownian margin and total, which basketball and AFL reshape a little."""

from functools import lru_cache
from math import exp, hypot, sqrt
from typing import Final, NamedTuple

import numpy as np

from models.brownian import points
from models.forecast.clock import Spot
from models.forecast.parameters import Terms
from models.forecast.tilt import Piece, within
from models.markets import Prior
from models.outcomes import MARGINS, TOTALS, Array, Points
from models.sports import AFL, Sport

_LAST_PLAY: Final = {"nfl": 3.5, "nba": 1.8, "afl": 3.0}  # points that can still swing, however little time is left
_OVERTIME_POINTS: Final = {"nfl": (0.6, 2.0), "nba": (1.05, 10.0)}  # against regulation's pace, and their spread
_NO_OVERTIME: Final = AFL  # the profile with which `points` only rounds
FADE: Final = 8  # left ** FADE is half gone after a twelfth of a game


class Walk(NamedTuple):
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
    plain: Points  # a level game is left level


def walk(sport: Sport, prior: Prior, spot: Spot) -> Walk:
    left, played = spot.left, 1 - spot.left
    # The prices' own spread of margins is needed to reproduce them. In play the sport's forecasts better.
    whole_sd = sport.margin_sd + ((prior.margin_sd or sport.margin_sd) - sport.margin_sd) * left**FADE
    last_play = _LAST_PLAY[sport.forecaster] ** 2 * played if left else 0.0
    sd, total_sd = sqrt(whole_sd**2 * left + last_play), sqrt(sport.total_sd**2 * left + last_play)
    lead, drift, expected = (
        int(within(spot.lead, MARGINS[-1])),
        (prior.home - prior.away) * left,
        prior.home + prior.away,
    )
    so_far = spot.home + spot.away
    total = min(so_far + expected * left, len(TOTALS) - 1)
    plain = points(_NO_OVERTIME, lead + drift, sd, total, total_sd, points_so_far=so_far)
    return Walk(spot, lead, drift, sd, played, left * sport.regulation_s, expected, total, total_sd, plain)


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


def walk_shapes(lead: int) -> list[Array]:
    return [MARGINS - lead, (MARGINS - lead) ** 2 / 2, np.sign(MARGINS) / 2, 1.0 * (MARGINS == 0)]


def afl_piece(sport: Sport, now: Walk) -> Piece:
    """Only quarter-time scores were there to fit on, so there is no end game."""
    features = walk_features(now)
    shift, spread = features["shift"], features["spread"]
    few = {"shift": {name: shift[name] for name in ("lead", "strength")}, "spread": {"played": spread["played"]}}
    return Piece(now.plain.margin, _basketball_shapes(now.lead)[:2], few)


def basketball_piece(sport: Sport, now: Walk) -> Piece:
    """Leads revert, the trailing side fouls and shoots threes, and close games bunch at overtime."""
    features = walk_features(now)
    ending, last_shot = exp(-now.seconds / 150), exp(-now.seconds / 20)
    ahead, safe = within(now.lead, 1), within(abs(now.lead) / now.sd, 4)
    features["shift"]["leader, end game"] = ahead * ending / now.sd
    features["spread"] |= {"end game": ending / now.sd**2, "last shot": last_shot / now.sd**2}
    features["winner"] |= {
        "standing, end game": ahead * safe * ending,
        "leader, last shot": ahead * last_shot,
        "strength": within(now.drift / now.sd, 2) * now.played,
    }
    features["level"] |= {"end game": ending}
    features["one point"] = {"played": now.played}
    features["no change"] = {"last shot": last_shot, "decided": last_shot * safe}
    return Piece(now.plain.margin, _basketball_shapes(now.lead), features)


@lru_cache(maxsize=128)
def _basketball_shapes(lead: int) -> Array:
    return np.array([*walk_shapes(lead), abs(MARGINS) == 1, lead == MARGINS])


def total_piece(sport: Sport, now: Walk, level: float, own: dict[str, float]) -> Piece:
    """The final total. `level` is the chance of overtime, and `own` the sport's own reasons to expect more points."""
    spot, left, played, variance = now.spot, now.spot.left, now.played, now.total_sd**2
    so_far = spot.home + spot.away
    pace = 0.0 if spot.overtime else within(so_far - now.expected * played, 4 * sport.total_sd)
    shapes = _total_shapes(so_far, round(now.total), round(3 * now.total_sd))
    features = {"points": {"pace": pace * left / variance}, "scatter": {"played": played / variance}}
    if not sport.overtime_s:
        return Piece(now.plain.total, shapes[:2], features)
    base = now.plain.total
    # The prior's total already allows for overtime, until the game is late enough for the score to say more.
    if (extra := level * (1 - 4 * left)) > 1e-4:
        base = (1 - extra) * base + extra * overtime_total(sport, now)
    to_come = now.expected * left / variance
    close = exp(-((now.lead / (6 + now.sd)) ** 2))
    features["points"] |= {
        "played": to_come * played,
        "late": to_come * played**4,
        "close": to_come * played**2 * close,
    }
    features["points"] |= {name: value / variance for name, value in own.items()}
    features["scatter"]["late"] = played**8 / variance
    features["no points"] = {"end game": exp(-now.seconds / 40)}
    return Piece(base, shapes, features)


def overtime_total(sport: Sport, now: Walk) -> Array:
    """The total if a period of overtime follows."""
    share, scatter = _OVERTIME_POINTS[sport.forecaster]
    mean, sd = now.total + share * now.expected * sport.overtime_s / sport.regulation_s, hypot(now.total_sd, scatter)
    return points(_NO_OVERTIME, 0, 0, mean, sd, points_so_far=now.spot.home + now.spot.away).total


@lru_cache(maxsize=512)
def _total_shapes(so_far: int, centre: int, reach: int) -> Array:
    """Flat beyond `reach`, so that what is learnt about regulation leaves overtime's far-off totals alone."""
    gap = (TOTALS - centre).clip(-reach, reach)
    return np.array([gap, gap**2 / 2, so_far == TOTALS])
