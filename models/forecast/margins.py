"""What the high-scoring sports share: a Brownian margin and total, which basketball and AFL reshape a little."""

from functools import lru_cache
from math import exp, hypot, sqrt
from typing import Final, NamedTuple

import numpy as np

from models.brownian import points as rounded
from models.brownian.distribution import total_chances
from models.forecast.clock import Spot
from models.forecast.parameters import Terms
from models.forecast.tilt import Piece, within
from models.markets import Prior
from models.outcomes import MARGINS, TOTALS, Array, Points
from models.sports import AFL, NBA, Sport

_LAST_PLAY: Final = {"nfl": 3.5, "nba": 1.8, "afl": 3.0}  # points that can still swing, however little time is left
_OVERTIME_POINTS: Final = {"nfl": (0.6, 2.0), "nba": (1.05, 10.0)}  # against regulation's pace, and their spread
_NO_OVERTIME: Final = AFL  # the profile with which `points` only rounds
_MOST_POINTS: Final = len(TOTALS) - 1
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
    total = min(so_far + expected * left, _MOST_POINTS)
    plain = rounded(_NO_OVERTIME, lead + drift, sd, total, total_sd, points_so_far=so_far)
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
    few = {
        "shift": {name: shift[name] for name in ("lead", "strength")},
        "spread": {"played": spread["played"]},
        "winner": features["winner"],
    }
    return Piece(now.plain.margin, _basketball_shapes(now.lead)[:3], few)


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


def basketball_total_piece(sport: Sport, now: Walk) -> Piece:
    """A period opens slowly and closes with a burst. A game that can still be won ends in free throws; a rout does not.

    High and low totals drift toward the league's, which is known only for the NBA.
    """
    elapsed_s = 0.0 if now.spot.overtime else sport.regulation_s - now.seconds
    break_s = min(max(round(elapsed_s / sport.period_s), 1), sport.periods - 1) * sport.period_s
    contest = 1 / (1 + exp(within(2.5 * (abs(now.lead) / now.sd - 3.9), 30)))
    late, ending, last_play = (
        contest * share for share in (now.played**8, exp(-now.seconds / 120), exp(-now.seconds / 20))
    )
    high = within(now.expected - sport.mean_total, 2 * sport.total_sd) if sport is NBA else 0.0
    own = {
        "near a break": exp(-abs(elapsed_s - break_s) / 30),
        "middle quarters": max(1 - 4 * abs(now.played - 0.5), 0.0),  # the third scores more than the second
        "high total": high * now.spot.left * now.played,
        "contest": late,
        "contest, last play": last_play,
    }
    piece = total_piece(sport, now, own)
    piece.features["scatter"]["contest"] = ending / now.total_sd**2
    piece.features["skew"] |= {"contest": ending, "last play": exp(-now.seconds / 40)}
    piece.features["no points"]["contest"] = last_play
    return piece


def total_piece(sport: Sport, now: Walk, own: dict[str, float]) -> Piece:
    """The total if no more overtime follows. `own` holds the sport's own reasons to expect more points."""
    spot, left, played, variance = now.spot, now.spot.left, now.played, now.total_sd**2
    pace = 0.0 if spot.overtime else within(spot.home + spot.away - now.expected * played, 4 * sport.total_sd)
    shapes = _total_shapes(spot.home + spot.away, round(now.total), round(4 * now.total_sd))
    points, scatter = {"pace": pace * left / variance}, {"played": played / variance}
    if not sport.overtime_s:
        return Piece(now.plain.total, shapes[:2], {"points": points, "scatter": scatter})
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
    return Piece(now.plain.total, shapes, features)


def overtime_total(sport: Sport, now: Walk) -> Array:
    """The total if a period of overtime follows."""
    share, scatter = _OVERTIME_POINTS[sport.forecaster]
    mean = now.total + share * now.expected * sport.overtime_s / sport.regulation_s
    return total_chances(mean, hypot(now.total_sd, scatter), now.spot.home + now.spot.away)


@lru_cache(maxsize=512)
def _total_shapes(so_far: int, centre: int, reach: int) -> Array:
    """Flat beyond `reach`, so that the far tails keep their shape."""
    gap = (TOTALS - centre).clip(-reach, reach)
    return np.array([gap, gap**2 / 2, so_far == TOTALS, np.tanh(8 * gap / max(reach, 1))])
