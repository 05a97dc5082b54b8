"""Fit a stochastic volatility model by MCMC."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np

from models.errors import NoEstimate
from models.outcomes import Array
from models.volatility.chains import Chains, Dynamics, start
from models.volatility.diagnostics import effective_size, r_hat
from models.volatility.diffusion import move_diffusion
from models.volatility.jumps import draw_jumps, move_locally
from models.volatility.model import PARAMETERS, Model

MAX_R_HAT: Final = 1.05
MIN_EFFECTIVE: Final = 200
DRAWS: Final = 800  # a chain, in each round
MAX_ROUNDS: Final = 4
_WARM_UP: Final = 400
_STRIDES: Final = 3  # tries at the dynamics in each sweep
_COLLAPSED: Final = -30.0  # log variance, where volatility is under a millionth of a typical return
_IN_RETURNS: Final = ("drift", "jump_mean", "jump_sd", "jump_link")

Progress = Callable[[range, str], Iterable[int]]


class Estimate(NamedTuple):
    """A posterior median and its 95% interval."""

    value: float
    low: float
    high: float
    r_hat: float
    effective: float

    @property
    def converged(self) -> bool:
        return self.r_hat <= MAX_R_HAT and self.effective >= MIN_EFFECTIVE


@dataclass(frozen=True, slots=True)
class Fit:
    """One model's posterior on one series."""

    estimates: dict[str, Estimate]  # the model's parameters, and `jump_share` of the variance where it has jumps
    volatility: Array  # each return's standard deviation without its jump: the posterior mean
    low: Array  # and a 95% band
    high: Array
    jump_probability: Array
    draws: int  # kept from each chain
    posterior: dict[str, Array]  # each estimate's draws, [chains, draws]

    @property
    def unsettled(self) -> list[str]:
        """The estimates that have not converged."""
        return [name for name, estimate in self.estimates.items() if not estimate.converged]


def typical_return(returns: Array) -> float:
    """A standard deviation that jumps don't inflate: the unit in which the priors are set."""
    return float(np.median(np.abs(returns))) / 0.6745


def sample(
    returns: Array,
    model: Model,
    *,
    chains: int = 4,
    draws: int | None = None,
    seed: int = 0,
    progress: Progress = lambda sweeps, label: sweeps,
) -> Fit:
    """Fit returns that are evenly spaced and never exactly 0. With no `draws`, run rounds until the chains converge."""
    unit = typical_return(returns)
    state = start(model, returns / unit, chains, np.random.default_rng(seed))
    kept: list[dict[str, Array]] = []
    sums = np.zeros((4, len(returns)))
    with np.errstate(all="ignore"):  # a wild proposal may overflow, and is then refused
        step, shape = _warm_up(state, progress(range(min(_WARM_UP, draws or DRAWS)), "Warming up"))
        for turn in range(1 if draws else MAX_ROUNDS):
            for _ in progress(range(draws or DRAWS), "Sampling on, to converge" if turn else "Sampling"):
                chance = _sweep(state, step, shape)[0]
                h = state.h[:, :-1]
                volatility = np.exp(h / 2)
                sums += [values.mean(axis=0) for values in (volatility, h, h * h, chance)]
                kept.append(_parameters(state, volatility, unit))
                if h.min() < _COLLAPSED:
                    raise NoEstimate("volatility falls to nothing, as it does when many returns are exactly the same")
            posterior = {name: np.hstack([draw[name] for draw in kept]) for name in kept[0]}
            estimates = {name: _estimate(values) for name, values in posterior.items()}
            if all(estimate.converged for estimate in estimates.values()):
                break
    volatility, h, square, chance = sums / len(kept)
    reach = 1.96 * np.sqrt(np.maximum(square - h * h, 0))
    low, high = unit * np.exp((h - reach) / 2), unit * np.exp((h + reach) / 2)
    return Fit(estimates, unit * volatility, low, high, chance, len(kept), posterior)


def _sweep(state: Chains, step: Array, shape: Array) -> tuple[Array, Array, Array]:
    strides = state.random.standard_normal((_STRIDES, *state.free.shape)) @ shape.T
    glided, strode = move_diffusion(state, step, strides)
    move_locally(state)
    return draw_jumps(state), glided, strode


def _warm_up(state: Chains, sweeps: Iterable[int]) -> tuple[Array, Array]:
    """Tune the leapfrog step, the shape of the strides and the reference path."""
    step, reach = np.full((len(state.h), 1), 0.2), 1.0
    shape = np.diag([0.15, 0.15, 0.15, 0.1])
    visited = []
    for sweep in sweeps:
        _, glided, strode = _sweep(state, step, reach * shape)
        rate = 2 / (10 + sweep) ** 0.6
        step = np.minimum(step * np.exp(rate * (glided[:, None] - 0.75)), 0.5)
        reach *= float(np.exp(rate * (strode.mean() - 0.27)))
        state.reference += (state.h - state.reference) / (2 + sweep / 6)
        visited.append(state.free.copy())
        if sweep % 50 == 49:
            recent = np.concatenate(visited[sweep // 3 :])
            shape = np.linalg.cholesky(np.cov(recent.T) + 1e-4 * np.eye(4))
    return step, reach * shape


def _parameters(state: Chains, volatility: Array, unit: float) -> dict[str, Array]:
    """One draw from each chain, in the units of the returns."""
    dynamics = Dynamics.of(state.free.copy())._asdict()
    draw = {name: dynamics[name] if name in dynamics else getattr(state, name) for name in PARAMETERS[state.model]}
    draw |= {name: draw[name] * unit for name in _IN_RETURNS if name in draw}
    draw["level"] = draw["level"] + 2 * np.log(unit)
    if state.model != "sv":
        jumps = np.vecdot(state.jumps, state.jumps)
        draw["jump_share"] = (jumps / (jumps + np.vecdot(volatility, volatility)))[:, None]
    return draw


def _estimate(draws: Array) -> Estimate:
    value, low, high = np.quantile(draws, (0.5, 0.025, 0.975)).tolist()
    return Estimate(value, low, high, r_hat(draws), effective_size(draws))
