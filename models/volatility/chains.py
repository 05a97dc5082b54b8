"""The state of several Markov chains, a row each. Returns are in units of their typical size."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.outcomes import Array
from models.volatility.model import Model


class Dynamics(NamedTuple):
    """How log variance moves. Each is a column, with a row per chain."""

    level: Array
    persistence: Array
    vol_of_vol: Array
    leverage: Array

    @classmethod
    def of(cls, free: Array) -> "Dynamics":
        """From four unbounded numbers a chain, on which a random walk can step."""
        return cls(free[:, 0:1], np.tanh(free[:, 1:2]), np.exp(free[:, 2:3]), np.tanh(free[:, 3:4]))

    def log_prior(self) -> Array:
        """The density of the unbounded numbers.

        level ~ N(0, 2²), (1 + persistence)/2 ~ Beta(20, 1.5), vol_of_vol ~ Gamma(2, 0.1), (1 + leverage)/2 ~ Beta(3, 3)
        """
        persistence = 20 * np.log1p(self.persistence) + 1.5 * np.log1p(-self.persistence)
        vol_of_vol = 2 * np.log(self.vol_of_vol) - self.vol_of_vol / 0.1
        return np.ravel(-(self.level**2) / 8 + persistence + vol_of_vol + 3 * np.log1p(-(self.leverage**2)))

    def surprise(self, h: Array, lifts: Array) -> Array:
        """What each step added to log variance, beyond its pull to the level and its jump."""
        return h[:, 1:] - self.persistence * h[:, :-1] - (1 - self.persistence) * self.level - lifts


@dataclass(slots=True, kw_only=True)
class Chains:
    model: Model
    random: np.random.Generator
    y: Array  # [steps]
    h: Array  # [chains, steps + 1]
    reference: Array  # a typical h, which shapes proposals and is fixed after the warm-up
    jumps: Array  # J Z, [chains, steps]
    lifts: Array  # K W, [chains, steps]
    free: Array  # [chains, 4], read by `Dynamics.of`
    drift: Array  # this and the rest are [chains, 1]
    jump_rate: Array
    jump_mean: Array
    jump_sd: Array
    jump_link: Array
    vol_jump_rate: Array
    vol_jump_mean: Array

    def accepts(self, log_ratio: Array) -> np.typing.NDArray[np.bool_]:
        """The Metropolis rule. NaN, from a proposal that overflowed, is refused."""
        return log_ratio > -self.random.standard_exponential(log_ratio.shape)


def start(model: Model, y: Array, count: int, random: np.random.Generator) -> Chains:
    """Chains that start far apart, so that their agreement means something."""
    padded = np.pad(np.abs(y), 10, mode="reflect")
    local = np.median(np.lib.stride_tricks.sliding_window_view(padded, 21), axis=1) / 0.6745
    outlying = (np.abs(y) > local * random.uniform(3, 6, (count, 1))) & (model != "sv")
    h = 2 * np.log(np.append(local, local[-1])) + random.normal(0, 0.3, (count, 1))
    ones = np.ones((count, 1))
    return Chains(
        model=model,
        random=random,
        y=y,
        h=h,
        reference=h.copy(),
        jumps=outlying * y,
        lifts=outlying * (0.2 if model == "svcj" else 0.0),
        free=random.normal((0.0, 1.5, -1.3, 0.0), (0.5, 0.4, 0.4, 0.3), (count, 4)),
        drift=0 * ones,
        jump_rate=0.02 * ones,
        jump_mean=0 * ones,
        jump_sd=6 * ones,
        jump_link=0 * ones,
        vol_jump_rate=0.01 * ones,
        vol_jump_mean=ones,
    )
