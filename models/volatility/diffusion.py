"""Moves of the whole volatility path and of its dynamics, given the jumps.

The path pins its parameters down far more tightly than the data do, so drawing each in turn barely moves. Here a normal
approximation to the path's posterior, with a tridiagonal precision, carries the path along when the parameters move,
and is the mass matrix of a Hamiltonian move. Both are Metropolis steps: a poor approximation costs only speed.
"""

from typing import Final

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs

from models.outcomes import Array
from models.volatility.chains import Chains, Dynamics

LEAPFROGS: Final = 5


class Posterior:
    """The density of the path and its dynamics, and the approximation to it around the chains' reference path."""

    def __init__(self, chains: Chains, free: Array) -> None:
        self._dynamics = d = Dynamics.of(free)
        self._lifts = chains.lifts
        self._diffusive = chains.y - chains.drift - chains.jumps
        self._echo = d.vol_of_vol * d.leverage  # how far a return's shock moves log variance
        self._precision = 1 / (d.vol_of_vol**2 * (1 - d.leverage**2))
        gradient, shock, slope = self.gradient(chains.reference)
        diagonal, beside = np.zeros((2, *gradient.shape))
        beside[:, :-1] = -slope * self._precision
        diagonal[:, :-1] = 0.05 + 0.45 * shock**2 - slope * beside[:, :-1]
        diagonal[:, 1:] += self._precision
        diagonal[:, 0] += 1
        # The chains are factored as one long system, in which a zero parts each from the next.
        self._d, self._l, _ = dpttrf(diagonal.ravel(), beside.ravel()[:-1])
        self._root = np.sqrt(self._d).reshape(gradient.shape)
        self._centre = chains.reference + self.solve(gradient)
        self.log_volume: Array = -np.log(self._root).sum(axis=1)

    def log_density(self, h: Array) -> Array:
        shock, own = self._shocks(h)
        path = h[:, :-1].sum(axis=1) + np.vecdot(shock, shock) + self._precision[:, 0] * np.vecdot(own, own)
        first = (h[:, 0] - self._dynamics.level[:, 0]) ** 2
        scale = own.shape[1] * np.log(self._precision[:, 0])
        return np.asarray((scale - path - first) / 2 + self._dynamics.log_prior())

    def gradient(self, h: Array) -> tuple[Array, Array, Array]:
        """Also each return's shock, and the slope of each next log variance on the last."""
        shock, own = self._shocks(h)
        slope = self._dynamics.persistence - self._echo / 2 * shock
        own *= self._precision
        gradient = np.zeros_like(h)
        gradient[:, :-1] = (shock * shock - 1) / 2 + own * slope
        gradient[:, 1:] -= own
        gradient[:, :1] -= h[:, :1] - self._dynamics.level
        return gradient, shock, slope

    def solve(self, force: Array) -> Array:
        return np.asarray(dpttrs(self._d, self._l, force.ravel())[0]).reshape(force.shape)

    def momentum(self, white: Array) -> Array:
        """Standard normal noise, given the approximation's precision as its covariance."""
        flat: Array = (white * self._root).ravel()
        flat[1:] += self._l * flat[:-1]
        return flat.reshape(white.shape)

    def whiten(self, h: Array) -> Array:
        flat = (h - self._centre).ravel()
        flat[:-1] += self._l * flat[1:]
        return np.asarray(flat.reshape(h.shape) * self._root)

    def path(self, white: Array) -> Array:
        return self._centre + self.solve(self.momentum(white))

    def _shocks(self, h: Array) -> tuple[Array, Array]:
        shock = self._diffusive * np.exp(-0.5 * h[:, :-1])
        return shock, self._dynamics.surprise(h, self._lifts) - self._echo * shock


def move_diffusion(chains: Chains, step: Array, strides: Array) -> tuple[Array, Array]:
    """Move the path with leapfrog steps of `step`, then try each of `strides` on the dynamics. Returns who moved."""
    posterior = Posterior(chains, chains.free)
    glided = _glide(chains, posterior, step * chains.random.uniform(0.5, 1.2, step.shape))
    white = posterior.whiten(chains.h)
    current = posterior.log_density(chains.h) + posterior.log_volume
    strode = np.zeros(len(white))
    for stride in strides:
        free = np.clip(chains.free + stride, -12, 12)  # far past any mass, and keeps the factorisation finite
        other = Posterior(chains, free)
        h = other.path(white)
        proposed = other.log_density(h) + other.log_volume
        taken = chains.accepts(proposed - current)
        chains.free[taken], chains.h[taken], current[taken] = free[taken], h[taken], proposed[taken]
        strode += taken / len(strides)
    return glided, strode


def _glide(chains: Chains, posterior: Posterior, step: Array) -> Array:
    h = chains.h
    momentum = posterior.momentum(white := chains.random.standard_normal(h.shape))
    before = posterior.log_density(h) - np.vecdot(white, white) / 2
    for leap in range(LEAPFROGS):
        momentum += (step if leap else step / 2) * posterior.gradient(h)[0]
        momentum = np.clip(momentum, -1e12, 1e12)  # an overflow in one chain would spread through the long system
        h = np.clip(h + step * posterior.solve(momentum), -100, 100)
    momentum = np.clip(momentum + step / 2 * posterior.gradient(h)[0], -1e12, 1e12)
    taken = chains.accepts(posterior.log_density(h) - np.vecdot(momentum, posterior.solve(momentum)) / 2 - before)
    chains.h[taken] = h[taken]
    return taken.astype(np.float64)
