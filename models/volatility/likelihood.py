"""The likelihood of a series under a model, with the volatility path and the jumps summed out on a grid."""

from math import ceil, log, pi, sqrt
from typing import Final

import numpy as np

from models.outcomes import Array
from models.volatility.model import Model, Parameters

MOST_POINTS: Final = 160


def log_likelihood(returns: Array, model: Model, p: Parameters, lowest: float, highest: float) -> float:
    """Filter forward over log variances from `lowest` to `highest`, which must cover the path."""
    own_variance = p.vol_of_vol**2 * (1 - p.leverage**2)
    points = min(ceil((highest - lowest) / min(sqrt(own_variance), 0.25)) + 1, MOST_POINTS)
    h, spacing = np.linspace(lowest, highest, points, retstep=True)
    variance = np.exp(h)
    wide = variance + p.jump_sd**2
    pulled = p.level + p.persistence * (h - p.level)
    echo = p.vol_of_vol * p.leverage * np.sqrt(variance)  # over the variance: how far a return moves log variance
    jump_rate = 0.0 if model == "sv" else p.jump_rate
    lifts, lift_chances = _lifts(p.vol_jump_mean, float(spacing), points)
    landings = np.add.outer(np.arange(points), np.arange(points)).ravel()

    def onward(centre: Array, spread: Array | float) -> Array:
        """From each log variance now (rows) to each next one, before any jump in it."""
        squares = (h - centre[:, None]) ** 2 / spread
        kernel = np.exp(np.maximum((squares.min(axis=1, keepdims=True) - squares) / 2, -200))
        return np.asarray(kernel / kernel.sum(axis=1, keepdims=True))

    # A jump hides most of the return's shock, and what is hidden widens the next log variance.
    spread_after_jump = (own_variance + (p.vol_of_vol * p.leverage * p.jump_sd) ** 2 / wide)[:, None]
    belief, total = _normal(h - p.level, 1.0) * spacing, 0.0
    for excess in returns - p.drift:
        calm = belief * (1 - jump_rate) * _normal(excess, variance)
        following = calm @ onward(pulled + echo * excess / variance, own_variance)
        if model == "svcj":
            misses = excess - p.jump_mean - p.jump_link * lifts
            jumpy = belief * jump_rate * lift_chances[:, None] * _normal(misses[:, None], wide)
            by_lift = jumpy @ onward(pulled + echo * (lift_chances @ misses) / wide, spread_after_jump)
            following += np.bincount(np.minimum(landings, points - 1), by_lift.ravel())
        elif model != "sv":
            miss = excess - p.jump_mean
            jumpy = belief * jump_rate * _normal(miss, wide)
            following += jumpy @ onward(pulled + echo * miss / wide, spread_after_jump)
        density = max(float(following.sum()), 1e-300)
        total, belief = total + log(density), following / density
        if model == "svij":
            belief += p.vol_jump_rate * (np.convolve(belief, lift_chances)[:points] - belief)
    return total


def _lifts(mean: float, spacing: float, points: int) -> tuple[Array, Array]:
    """An exponential jump in log variance, with each size shared between the grid points on either side of it."""
    steps, decay = np.arange(points, dtype=np.float64), spacing / mean
    chances = np.exp(-decay * steps) * 2 * (np.cosh(decay) - 1) / decay
    chances[0] = 1 + np.expm1(-decay) / decay
    return steps * spacing, chances


def _normal(miss: Array | float, variance: Array | float) -> Array:
    return np.asarray(np.exp(-miss * miss / variance / 2) / np.sqrt(2 * pi * variance))
