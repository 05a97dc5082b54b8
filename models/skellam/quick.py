"""Pre-match goal rates from a 1X2 book, with or without over 2.5 goals. No score grid is built, so it is quick."""

from functools import partial
from math import exp, isfinite, log, nan
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from models.brownian.formulas import probit
from models.errors import NoEstimate
from models.goal_rates import MAX_RATE, MIN_RATE, Equations, allowed_dependence, solve
from models.outcomes import Array
from models.skellam.grid import DEPENDENCE_SD, USUAL_DEPENDENCE

_RESULT_WEIGHT: Final = 0.007**-2  # one over the variance of a sharp bookmaker's closing probabilities
_OVER_WEIGHT: Final = 0.01**-2


class Rates(NamedTuple):
    rate_home: Array
    rate_away: Array
    dependence: Array


def rates_from_1x2(home: float, draw: float, away: float, dependence: float = USUAL_DEPENDENCE) -> tuple[float, float]:
    """The two goal rates that give these chances from a level score. The chances are scaled to sum to 1.

    Three prices can't tell the dependence, so it is given. At 0, they imply too few goals.
    """
    if not (home > 0 and draw > 0 and away > 0):
        raise NoEstimate(f"1X2 chances of {home:g}, {draw:g} and {away:g} must all be above 0")
    want_home, want_away = home / (home + draw + away), away / (home + draw + away)
    miss = 1.0

    def equations_at(x: float, y: float, z: float) -> Equations:
        """In logs, so that a long shot is matched as closely as a favourite."""
        nonlocal miss
        wins, loses, a, b, c, d, _ = _results(exp(x), exp(y), z)
        a, b, c, d = a / wins, b / wins, c / loses, d / loses
        gap_home, gap_away = log(want_home / wins), log(want_away / loses)
        miss = gap_home * gap_home + gap_away * gap_away
        curvature = (a * a + c * c, a * b + c * d, 0.0, b * b + d * d, 0.0, 1.0)
        return curvature, (a * gap_home + c * gap_away, b * gap_home + d * gap_away, 0.0)

    (x, y, _), _ = solve(equations_at, (*_first_guess(want_home, want_away), dependence), step=2e-3)
    if miss > 1e-3 or max(x, y) >= log(MAX_RATE):
        raise NoEstimate(f"no goal rates up to {MAX_RATE:g} give 1X2 chances of {home:g}, {draw:g} and {away:g}")
    return exp(x), exp(y)


def fit_many(results: ArrayLike, over: ArrayLike | None = None, dependence: float = USUAL_DEPENDENCE) -> Rates:
    """Fit each match's rates, with its dependence shrunk toward `dependence`.

    `results` has a row of home, draw and away probabilities for each match, and `over` its probability of over 2.5
    goals. A match with NaN in `over` is fitted on its 1X2 alone, and one with NaN in `results` gets NaN.
    """
    rows = np.asarray(results, dtype=np.float64).reshape(-1, 3)
    quoted = np.column_stack((rows, np.full(len(rows), nan) if over is None else np.asarray(over, dtype=np.float64)))
    fitted = np.full((len(rows), 3), nan)
    for index in np.flatnonzero(np.isfinite(rows).all(axis=1)).tolist():
        chances = quoted[index].tolist()
        start = (*_first_guess(chances[0], chances[2]), dependence)
        fitted[index] = solve(partial(_closing_equations, chances, dependence), start, step=0.01)[0]
    return Rates(np.exp(fitted[:, 0]), np.exp(fitted[:, 1]), fitted[:, 2])


def _closing_equations(quoted: list[float], usual_dependence: float, x: float, y: float, z: float) -> Equations:
    home, away = exp(x), exp(y)
    wins, loses, a, b, c, d, low = _results(home, away, z)
    prices = [  # each with its weight, the gap to it, and its slopes in x, y and z
        (_RESULT_WEIGHT, quoted[0] - wins, a, b, -low),
        (_RESULT_WEIGHT, quoted[1] - (1 - wins - loses), -a - c, -b - d, 2 * low),
        (_RESULT_WEIGHT, quoted[2] - loses, c, d, -low),
    ]
    if isfinite(quoted[3]):  # the dependence moves chance only among scores of two goals or fewer
        goals = home + away
        two = exp(-goals) * goals * goals / 2
        prices.append((_OVER_WEIGHT, quoted[3] - (1 - exp(-goals) * (1 + goals) - two), home * two, away * two, 0.0))
    xx = xy = xz = yy = yz = pull_x = pull_y = 0.0
    zz, pull_z = DEPENDENCE_SD**-2, (usual_dependence - z) * DEPENDENCE_SD**-2
    for weight, gap, by_x, by_y, by_z in prices:
        wx, wy, wz = weight * by_x, weight * by_y, weight * by_z
        xx, xy, xz, yy, yz, zz = (
            xx + wx * by_x,
            xy + wx * by_y,
            xz + wx * by_z,
            yy + wy * by_y,
            yz + wy * by_z,
            zz + wz * by_z,
        )
        pull_x, pull_y, pull_z = pull_x + wx * gap, pull_y + wy * gap, pull_z + wz * gap
    return (xx, xy, xz, yy, yz, zz), (pull_x, pull_y, pull_z)


def _results(x: float, y: float, dependence: float) -> tuple[float, float, float, float, float, float, float]:
    """At rates x and y: the chances of a home win and of an away win, the slopes of each in the two log rates, and the
    chance that a unit of dependence takes from each.

    A home goal turns a draw into a win and a loss by one into a draw, which gives the slopes.
    """
    wins, loses, level, up, down = _skellam(x, y)
    low = exp(-x - y) * x * y
    moved = allowed_dependence(dependence, x, y) * low
    by_x, by_y = moved * (1 - x), moved * (1 - y)
    return wins - moved, loses - moved, x * level - by_x, -y * up - by_y, -x * down - by_x, y * level - by_y, low


def _first_guess(home: float, away: float) -> tuple[float, float]:
    """Log rates, from a margin that is normal, with a draw between -1/2 and 1/2."""
    above, below = (probit(min(max(chance, 1e-9), 1 - 1e-9)) for chance in (home, away))
    sd = 1 / max(-above - below, 0.3)
    mean, variance = sd * (above - below) / 2, sd * sd + 0.35 * (1 - (1 - home - away) ** 2)
    return log(max((variance + mean) / 2, home / 2, MIN_RATE)), log(max((variance - mean) / 2, away / 2, MIN_RATE))


def _skellam(x: float, y: float) -> tuple[float, float, float, float, float]:
    """The chances that Poisson(x) - Poisson(y) is above 0, below 0, exactly 0, exactly 1 and exactly -1."""
    p = q = level = q_below = p_below = 1.0
    wins = loses = up = down = goals = 0.0
    small = 1e-7 * min(x, y, 1.0)
    while p + q > small * p_below:
        goals += 1.0
        last_p, last_q = p, q
        p, q = p * x / goals, q * y / goals
        wins += p * q_below
        loses += q * p_below
        level += p * q
        up += p * last_q
        down += q * last_p
        p_below += p
        q_below += q
    whole = p_below * q_below
    return wins / whole, loses / whole, level / whole, up / whole, down / whole
