"""Which stochastic volatility model a series supports, by Bayes factors.

A model's evidence is its likelihood averaged over its prior, so a parameter that the series doesn't need counts against
it. It is estimated by Laplace's method from the posterior draws (Lewis and Raftery, 1997).
"""

from collections.abc import Mapping
from math import lgamma, log, pi
from typing import Final, NamedTuple

import numpy as np

from models.outcomes import Array
from models.volatility import jumps
from models.volatility.chains import Dynamics
from models.volatility.likelihood import log_likelihood
from models.volatility.model import PARAMETERS, Model, Parameters
from models.volatility.sampler import Fit, typical_return

CLEAR_FACTOR: Final = 3.0  # a richer model is chosen only if it is this many times likelier than every simpler one
_MARGIN: Final = 2.0  # of log variance, beyond the fitted path's band

# How each parameter is put on an unbounded scale, where its posterior is nearly normal. The rest already are.
_SIGNED: Final = ("persistence", "leverage")
_POSITIVE: Final = ("vol_of_vol", "jump_sd", "vol_jump_mean")
_RATES: Final = ("jump_rate", "vol_jump_rate")


class Support(NamedTuple):
    """How well one model accounts for a series."""

    log_likelihood: float  # at the posterior medians
    log_bayes_factor: float  # against the model with the most evidence, so at most 0
    probability: float  # that it is the right one of those compared, if they started level


def compare(returns: Array, fits: Mapping[Model, Fit]) -> dict[Model, Support]:
    """`fits` are of these same returns."""
    unit = typical_return(returns)
    likelihoods, evidence = [], []
    for model, fit in fits.items():
        medians = Parameters(**{name: fit.estimates[name].value for name in PARAMETERS[model]})
        lowest = min(2 * log(fit.low.min()), medians.level - 1) - _MARGIN
        highest = max(2 * log(fit.high.max()), medians.level + 1) + _MARGIN
        likelihoods.append(log_likelihood(returns, model, medians, lowest, highest))
        free = [_unbounded(name, fit.posterior[name].ravel()) for name in PARAMETERS[model]]
        spread = np.linalg.slogdet(2 * pi * np.cov(free)).logabsdet / 2
        evidence.append(likelihoods[-1] + _log_prior(model, medians, unit) + spread)
    factors = np.array(evidence) - max(evidence)
    chances = np.exp(factors) / np.exp(factors).sum()
    return dict(zip(fits, map(Support, likelihoods, factors.tolist(), chances.tolist()), strict=True))


def choose(supports: Mapping[Model, Support]) -> Model:
    """The simplest model that no other clearly beats."""
    close = [model for model, support in supports.items() if support.log_bayes_factor >= -log(CLEAR_FACTOR)]
    return min(close, key=lambda model: (len(PARAMETERS[model]), -supports[model].log_bayes_factor))


def _unbounded(name: str, draws: Array) -> Array:
    if name in _SIGNED:
        return np.arctanh(draws)
    if name in _RATES:
        return np.log(draws / (1 - draws))
    return np.log(draws) if name in _POSITIVE else draws


def _log_prior(model: Model, p: Parameters, unit: float) -> float:
    """The sampler's prior on the unbounded scale, less a constant that all four models share."""
    dynamics = np.array([p.level - 2 * log(unit), p.persistence, p.vol_of_vol, p.leverage]).reshape(4, 1, 1)
    density = float(Dynamics(*dynamics).log_prior()[0]) + _normal(p.drift, unit**2)
    if model != "sv":
        density += _beta(p.jump_rate, *jumps.JUMP_RATE)
        density += _inverse_gamma((p.jump_sd / unit) ** 2, *jumps.JUMP_VARIANCE) + log(2)
        density += _normal(p.jump_mean, p.jump_sd**2 / jumps.JUMP_MEAN_WEIGHT[0])
    if model in ("svcj", "svij"):
        density += _inverse_gamma(p.vol_jump_mean, *jumps.VOL_JUMP_MEAN)
    if model == "svcj":
        density += _normal(p.jump_link, p.jump_sd**2 / jumps.JUMP_MEAN_WEIGHT[1])
    if model == "svij":
        density += _beta(p.vol_jump_rate, *jumps.VOL_JUMP_RATE)
    return density


def _normal(value: float, variance: float) -> float:
    return -(value**2 / variance + log(2 * pi * variance)) / 2


def _beta(rate: float, hits: float, misses: float) -> float:
    """The log density of the rate's log odds."""
    return hits * log(rate) + misses * log(1 - rate) + lgamma(hits + misses) - lgamma(hits) - lgamma(misses)


def _inverse_gamma(value: float, shape: float, scale: float) -> float:
    """The log density of the value's log."""
    return shape * log(scale / value) - scale / value - lgamma(shape)
