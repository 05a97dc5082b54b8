"""The textbook calibration: a correct-score matrix, summed by goal difference, matched to a Skellam distribution."""

from collections.abc import Mapping
from math import sqrt
from typing import Final, NamedTuple

import numpy as np

from models.errors import InputError, NoEstimate
from models.outcomes import Array
from models.prices.matrix import listed_share
from models.prices.overround import remove_overround

FITS: Final = ("moments", "likelihood")
MIN_SHARE: Final = 0.8  # of all results, that the priced scores must cover


class MatrixRates(NamedTuple):
    rate_home: float
    rate_away: float
    margin: float  # the overround of the scores that can still happen
    differences: dict[int, float]  # the market's chance of each change in the goal difference

    @property
    def implied_vol(self) -> float:
        return sqrt(self.rate_home + self.rate_away)


def rates_from_matrix(
    odds: Mapping[tuple[int, int], float],
    home_score: int = 0,
    away_score: int = 0,
    *,
    fit: str = "moments",
    overround: str = "power",
) -> MatrixRates:
    """Goals still to come, from the decimal odds of final scores, which are taken as the whole book.

    `moments` matches the mean and variance of the goal difference, and `likelihood` maximises its likelihood.
    """
    if fit not in FITS:
        raise InputError(f"unknown fit {fit!r}: choose from {', '.join(FITS)}")
    possible = {final: price for final, price in odds.items() if final[0] >= home_score and final[1] >= away_score}
    if len(possible) < 3:
        raise NoEstimate(f"only {len(possible)} priced scores can follow {home_score}-{away_score}; 3 are needed")
    if listed_share(possible, (home_score, away_score)) < MIN_SHARE:
        raise NoEstimate(f"the {len(possible)} priced scores leave out too many others to stand for the whole book")
    book = remove_overround(list(possible.values()), overround)
    differences: dict[int, float] = {}
    for (home, away), p in zip(possible, book.probabilities, strict=True):
        change = home - away - (home_score - away_score)
        differences[change] = differences.get(change, 0.0) + p
    changes, chances = np.array(list(differences.items())).T
    mean = float(chances @ changes)
    variance = float(chances @ (changes - mean) ** 2)
    if fit == "likelihood":
        goals = _likeliest_total(changes, chances, mean)
    elif (goals := variance) < abs(mean):
        raise NoEstimate(f"the goal difference's variance ({variance:.3f}) is below its mean, as no Skellam's is")
    return MatrixRates((goals + mean) / 2, (goals - mean) / 2, book.margin, dict(sorted(differences.items())))


def _likeliest_total(changes: Array, chances: Array, mean: float) -> float:
    """The likeliest rates differ by the mean, which leaves a search over the smaller one."""
    from scipy.optimize import minimize_scalar
    from scipy.special import ive

    def loss(smaller: float) -> float:
        home, away = smaller + max(mean, 0.0), smaller + max(-mean, 0.0)
        both = 2 * sqrt(home * away)
        bessel = np.log(np.maximum(ive(np.abs(changes), both), 1e-300)) + both
        return -float(chances @ (changes / 2 * np.log(home / away) - home - away + bessel))

    best = minimize_scalar(loss, bounds=(1e-9, 50.0), method="bounded", options={"xatol": 1e-9})
    return 2 * float(best.x) + abs(mean)
