"""Pre-match goal rates for many matches at once, from 1X2 and over 2.5 goals."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from models.markets import Pick, total
from models.outcomes import RESULTS, Array, score_shares
from models.skellam.grid import DEPENDENCE_SD, FACTORIALS, GOALS, LOW_SCORES, MAX_RATE, USUAL_DEPENDENCE

_PICKS: Final = (*RESULTS, Pick(total(2.5), "over"))
_ERRORS: Final = np.array([0.007, 0.007, 0.007, 0.01])  # of a sharp bookmaker's closing probabilities
_CHUNK: Final = 2048  # matches at a time, which keeps the arrays in the cache


class Rates(NamedTuple):
    rate_home: Array
    rate_away: Array
    dependence: Array


def fit_many(results: ArrayLike, over: ArrayLike | None = None, dependence: float = USUAL_DEPENDENCE) -> Rates:
    """Fit each match's rates, with its dependence shrunk toward `dependence`.

    `results` has a row of home, draw and away probabilities for each match, and `over` its probability of over 2.5
    goals. A match with NaN in `over` is fitted on its 1X2 alone, and one with NaN in `results` gets NaN.
    """
    rows = np.asarray(results, dtype=np.float64).reshape(-1, 3)
    quoted = np.column_stack((rows, np.full(len(rows), np.nan) if over is None else np.asarray(over, dtype=np.float64)))
    fitted = np.full((len(rows), 3), np.nan)
    sound = np.flatnonzero(np.isfinite(rows).all(axis=1))
    for first in range(0, len(sound), _CHUNK):
        chunk = sound[first : first + _CHUNK]
        fitted[chunk] = _fit(quoted[chunk], dependence)
    return Rates(np.exp(fitted[:, 0]), np.exp(fitted[:, 1]), fitted[:, 2])


def _fit(quoted: Array, dependence: float) -> Array:
    """Gauss-Newton on the log rates and the dependence. Each match stops when its own step is small."""
    weights = np.isfinite(quoted) / _ERRORS**2
    quoted = np.nan_to_num(quoted)
    tilt = 0.9 * (quoted[:, 0] - quoted[:, 2])
    theta = np.column_stack((0.25 + tilt, 0.25 - tilt, np.full(len(quoted), dependence)))
    moving = np.arange(len(quoted))
    for _ in range(30):
        chances, slopes = _evaluate(theta[moving])
        weighted = slopes * weights[moving, None, :]
        pull = weighted @ (quoted[moving] - chances)[:, :, None]
        pull[:, 2, 0] += (dependence - theta[moving, 2]) / DEPENDENCE_SD**2
        curvature = weighted @ slopes.transpose(0, 2, 1) + np.diag([1e-6, 1e-6, DEPENDENCE_SD**-2])
        step = np.linalg.solve(curvature, pull)[:, :, 0]
        longest = np.abs(step).max(axis=1)
        theta[moving] = np.minimum(theta[moving] + step / np.maximum(2 * longest, 1)[:, None], np.log(MAX_RATE))
        if not len(moving := moving[longest > 1e-3]):
            break
    return theta


def _evaluate(theta: Array) -> tuple[Array, Array]:
    """Each match's four probabilities, and their slopes in its three parameters."""
    wins = score_shares(_PICKS, 0, 0)[0].reshape(len(_PICKS), len(GOALS), len(GOALS))
    rates = np.exp(theta[:, :2, None])
    poisson = np.exp(theta[:, :2, None] * GOALS - rates) / FACTORIALS
    tilted = poisson * (GOALS - rates)
    by_away = wins.transpose(1, 0, 2).reshape(len(GOALS), -1)
    plain, home = ((side[:, 0] @ by_away).reshape(len(theta), len(_PICKS), -1) for side in (poisson, tilted))
    low = poisson[:, 0, 1:2] * poisson[:, 1, 1:2] * (wins * LOW_SCORES).sum(axis=(1, 2))
    moved = theta[:, 2:] * low
    by_home_rate = np.einsum("nkj,nj->nk", home, poisson[:, 1]) + moved * (1 - rates[:, 0])
    by_away_rate = np.einsum("nkj,nj->nk", plain, tilted[:, 1]) + moved * (1 - rates[:, 1])
    return np.einsum("nkj,nj->nk", plain, poisson[:, 1]) + moved, np.stack((by_home_rate, by_away_rate, low), axis=1)
