"""The distribution of the goals still to come: two Poisson counts, with Dixon and Coles's term for low scores."""

from math import factorial
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from models.errors import InputError
from models.goal_rates import MAX_RATE, allowed_dependence
from models.outcomes import MAX_GOALS, Array, Result, ScoreGrid

GOALS: Final = np.arange(MAX_GOALS + 1.0)
FACTORIALS: Final = np.array([float(factorial(goals)) for goals in range(MAX_GOALS + 1)])

# Measured on closing 1X2 and totals prices: `python -m studies.prices`.
USUAL_DEPENDENCE: Final = 0.075
DEPENDENCE_SD: Final = 0.06

# Where the dependence term adds and removes chance. Rows and columns sum to 0, so each side's goals stay Poisson.
LOW_SCORES: Final = np.zeros((MAX_GOALS + 1, MAX_GOALS + 1))
LOW_SCORES[:2, :2] = [[1, -1], [-1, 1]]


def score_grid(
    rate_home: float, rate_away: float, dependence: float = 0.0, home_score: int = 0, away_score: int = 0
) -> ScoreGrid:
    """The chance of each final score, given the goals that each side is still expected to score.

    `dependence` is minus Dixon and Coles's ρ: above 0 it moves chance from 1-0 and 0-1 to 0-0 and 1-1, in further
    goals. At 0 the final margin is the lead plus a Skellam variable.
    """
    if not (0 <= rate_home <= 3 * MAX_RATE and 0 <= rate_away <= 3 * MAX_RATE):
        raise InputError(f"goal rates of {rate_home:g} and {rate_away:g} must both be from 0 to {3 * MAX_RATE:g}")
    p = (rate_home**GOALS / FACTORIALS)[:, None] * (rate_away**GOALS / FACTORIALS)
    if dependence:
        p += allowed_dependence(dependence, rate_home, rate_away) * rate_home * rate_away * LOW_SCORES
    return ScoreGrid(home_score, away_score, p / p.sum())


def result_chances(grid: ScoreGrid) -> Result:
    """Home, draw and away."""
    return Result.of(grid)


def score_grids(rate_home: ArrayLike, rate_away: ArrayLike, dependence: ArrayLike = 0.0) -> Array:
    """`score_grid(...).p` for many games at once, indexed by game, further home goals and further away goals."""
    home, away = (np.asarray(rate, dtype=np.float64).reshape(-1, 1) for rate in (rate_home, rate_away))
    bounds = -0.9 / np.maximum(home * away, 1), 0.9 / np.maximum(np.maximum(home, away), 1)
    moved = np.clip(np.asarray(dependence, dtype=np.float64).reshape(-1, 1), *bounds) * home * away
    p: Array = (home**GOALS / FACTORIALS)[:, :, None] * (away**GOALS / FACTORIALS)[:, None, :]
    p[:, :2, :2] += moved[:, :, None] * LOW_SCORES[:2, :2]
    p /= p.sum(axis=(1, 2), keepdims=True)
    return p
