"""Geometric Brownian motion: one drift and one volatility for the whole series."""

from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, stdtrit

from models.outcomes import Array
from models.scoring import Interval


class Gbm(NamedTuple):
    """Per step, with exact 95% intervals."""

    drift: Interval  # of the log price
    volatility: Interval

    @property
    def growth(self) -> float:
        """The μ of dS = μ S dt + σ S dB, which is above the drift of the log price by σ²/2."""
        return self.drift.value + self.volatility.value**2 / 2

    def paths(self, steps: int, count: int = 1000, seed: int = 0) -> Array:
        """A row for each simulated path of the change in log price, starting at 0."""
        moves = np.random.default_rng(seed).normal(self.drift.value, self.volatility.value, (count, steps))
        return np.hstack((np.zeros((count, 1)), moves.cumsum(axis=1)))


def fit_gbm(returns: Array) -> Gbm:
    mean, sd, freedom = float(returns.mean()), float(returns.std(ddof=1)), len(returns) - 1
    reach = float(stdtrit(freedom, 0.975)) * sd / sqrt(len(returns))
    low, high = (sd * sqrt(freedom / chdtri(freedom, tail)) for tail in (0.025, 0.975))
    return Gbm(Interval(mean, mean - reach, mean + reach), Interval(sd, low, high))
