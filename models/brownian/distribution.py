"""The normal model as chances of whole-number margins and totals."""

from functools import lru_cache
from math import sqrt
from typing import Final

import numpy as np

from models.brownian.formulas import normal_cdf
from models.outcomes import LEVEL, MARGINS, TOTALS, Array, Points
from models.rules import Sport

# Interpolating a table spares importing scipy. It is good to 1e-7.
_Z: Final = np.linspace(-9.0, 9.0, 12001)
_CDF: Final = np.array([normal_cdf(z) for z in _Z.tolist()])
_NARROW_WINS: Final = 1e-13 * 0.5 ** np.abs(MARGINS) * (MARGINS != 0)  # so that neither side's wins are ever empty


def points(
    sport: Sport,
    mean: float,
    sd: float,
    total_mean: float,
    total_sd: float,
    *,
    drift: float = 0.0,
    points_so_far: int = 0,
) -> Points:
    """Round a normal margin and a normal total to whole points. A standard deviation may be 0.

    A level game goes to `overtime`. The total is taken to include overtime, and can't end below `points_so_far`.
    """
    return Points(overtime(sport, bell(MARGINS, mean, sd), drift), total_chances(total_mean, total_sd, points_so_far))


def total_chances(mean: float, sd: float, points_so_far: int) -> Array:
    """The chances of `TOTALS`, none of which is below the points so far."""
    totals = bell(TOTALS, mean, sd)
    if reached := min(points_so_far, len(TOTALS) - 1):
        totals[reached] = totals[: reached + 1].sum()
        totals[:reached] = 0.0
    return totals


def bell(values: Array, mean: float, sd: float) -> Array:
    """The chance that a normal variable rounds to each of these consecutive whole numbers. The ends take the tails."""
    return _steps(np.interp((values + (0.5 - mean)) / max(sd, 1e-9), _Z, _CDF))


def overtime(sport: Sport, margin: Array, drift: float = 0.0) -> Array:
    """The chances of final `MARGINS`, from those at the end of regulation. `drift` is the whole-game one.

    Where the sport has overtime, a level game is played to a result. Elsewhere the draw stands.
    """
    if not sport.overtime_s:
        return margin
    root = sqrt(sport.overtime_s / sport.regulation_s)
    home = overtime_chance(sport, drift)
    level, winning_by = margin[LEVEL], _overtime_margins(sport.margin_sd * root)
    final = margin.copy()
    final[LEVEL] = 0.0
    final[LEVEL + 1 :] += level * home * winning_by
    final[:LEVEL] += level * (1 - home) * winning_by[::-1]
    return final


def overtime_chance(sport: Sport, drift: float) -> float:
    """That the home side wins a game that is level after regulation."""
    return normal_cdf(drift * sqrt(sport.overtime_s / sport.regulation_s) / sport.margin_sd)


def bent(chances: Array, knots: list[tuple[float, float]]) -> Array:
    """Bend a distribution so that where its cumulative chance was each knot's first value, it is the second.

    A knot that would need a negative chance, given those before it, is left out.
    """
    kept = [(0.0, 0.0), (1.0, 1.0)]
    for was, wanted in knots:
        if all((was - x) * (wanted - y) > 0 and abs(was - x) > 1e-4 for x, y in kept):
            kept.append((was, wanted))
    before, after = zip(*sorted(kept), strict=True)
    return _steps(np.interp(chances.cumsum(), before, after))


def with_home_chance(outcomes: Points, probability: float) -> Points:
    """Rescale the home wins and the away wins so that a two-way moneyline has this probability."""
    margin = outcomes.margin + _NARROW_WINS
    home, away = margin[LEVEL + 1 :], margin[:LEVEL]
    decided = 1 - margin[LEVEL] if margin[LEVEL] < 1 - 1e-9 else 0.0
    home *= decided * probability / home.sum()
    away *= decided * (1 - probability) / away.sum()
    return Points(margin, outcomes.total)


def _steps(below: Array) -> Array:
    """Chances from cumulative chances."""
    below[-1] = 1.0
    chances = below.copy()
    chances[1:] -= below[:-1]
    return np.maximum(chances, 0.0)


@lru_cache
def _overtime_margins(sd: float) -> Array:
    """The chance that the winner of overtime wins by 1, 2, 3 and so on."""
    shape: Array = np.exp(-0.5 * (MARGINS[LEVEL + 1 :] / sd) ** 2)
    return shape / float(shape.sum())
