"""The margin as Brownian motion with drift (Stern; Polson and Stern).

Everything is from the home side. `drift` and `volatility` are for a whole game, and `left` is the share still to play.
"""

from math import erfc, inf, isfinite, sqrt
from statistics import NormalDist
from typing import Final

import numpy as np

from models.errors import InputError, NoEstimate
from models.outcomes import Array

probit: Final = NormalDist().inv_cdf


def normal_cdf(z: float) -> float:
    return 0.5 * erfc(-z * 0.7071067811865476)


def remaining_volatility(volatility: float, left: float) -> float:
    """The standard deviation of the change in the margin from now to the end."""
    if not 0 <= left <= 1:
        raise InputError(f"the share of the game left is {left:g}; it must be from 0 to 1")
    if not 0 <= volatility < inf:
        raise InputError(f"a volatility of {volatility:g} must be 0 or more")
    return volatility * sqrt(left)


def win_probability(*, lead: float = 0.0, drift: float = 0.0, volatility: float, left: float = 1.0) -> float:
    """Φ((lead + drift · left) / (volatility · √left)). With no time left it is 1 or 0, or a half for a level game."""
    margin, sd = lead + drift * left, remaining_volatility(volatility, left)
    if not isfinite(margin):
        raise InputError(f"a lead of {lead:g} and a drift of {drift:g} must both be finite")
    return normal_cdf(margin / sd) if sd else 0.5 if margin == 0 else float(margin > 0)


def implied_volatility(probability: float, *, lead: float = 0.0, drift: float, left: float = 1.0) -> float:
    """(lead + drift · left) / (Φ⁻¹(probability) · √left), as it stands. `fit_margin` is the form for live use."""
    if not 0 < left <= 1:
        raise NoEstimate(f"the share of the game left is {left:g}; it must be above 0 and at most 1")
    if not 0 < probability < 1:
        raise NoEstimate(f"the win probability is {probability:g}; it must be strictly between 0 and 1")
    margin, z = lead + drift * left, probit(probability)
    if not 0 < margin * z < inf:
        raise NoEstimate(f"the price ({probability:.1%}) and the expected margin ({margin:+g}) do not favour one side")
    return margin / (z * sqrt(left))


def lead_paths(
    *, lead: float = 0.0, drift: float = 0.0, volatility: float, left: float = 1.0, paths: int = 1000, seed: int = 0
) -> tuple[Array, Array]:
    """Simulate the rest of a game in steps of about 1/200: the times, up to 1, and a row of leads for each path."""
    sd = remaining_volatility(volatility, left)
    steps = max(round(200 * left), 1)
    moves = np.random.default_rng(seed).normal(drift * left / steps, sd / sqrt(steps), (paths, steps))
    return np.linspace(1 - left, 1, steps + 1), lead + np.hstack((np.zeros((paths, 1)), moves.cumsum(axis=1)))


def lead_fan(leads: Array, quantiles: tuple[float, ...] = (0.05, 0.25, 0.5, 0.75, 0.95)) -> Array:
    """The fan of possible leads: a row for each quantile of `lead_paths`' leads, and a column for each time."""
    return np.quantile(leads, quantiles, axis=0)
