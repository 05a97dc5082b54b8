"""Moves of the jumps and their parameters.

The sizes of price jumps are integrated out of the local moves, so that a large return can pass between being a jump and
being a burst of volatility. A local move changes many stretches of the path at once: the points between the stretches
stay fixed, so each is accepted or refused alone.
"""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.outcomes import Array
from models.volatility.chains import Chains, Dynamics

# Priors, in units of a typical return. Jumps are rare and several times that size, or they would be only noise.
JUMP_RATE: Final = (1.5, 60.0)  # Beta
VOL_JUMP_RATE: Final = (2.0, 200.0)  # Beta
JUMP_VARIANCE: Final = (2.5, 60.0)  # inverse gamma
VOL_JUMP_MEAN: Final = (6.0, 5.0)  # inverse gamma
JUMP_MEAN_WEIGHT: Final = (0.5, 4.0)  # jump_mean and jump_link are normal about 0, with the jump variance over these

_WIDTHS: Final = (6, 16, 40)


class _Steps(NamedTuple):
    log_density: Array  # of each step's return and next log variance
    chance: Array  # that the price jumped
    excess: Array  # the return, less the drift and what the change in volatility reveals of it
    variance: Array  # of that, without a jump


def move_locally(chains: Chains) -> None:
    """Shake alternate points of the path; then add, remove, resize and slide jumps in volatility."""
    random, steps = chains.random, chains.y.shape[-1]
    density = _steps(chains, chains.h, chains.lifts).log_density
    inner = np.arange(1 + random.integers(2), steps, 2)
    h = chains.h.copy()
    h[:, inner] += 1.5 * Dynamics.of(chains.free).vol_of_vol * random.standard_normal((len(h), len(inner)))
    _try(chains, density, h, chains.lifts, _stretches(steps, int(inner[0]) - 1, 2))
    if chains.model in ("svcj", "svij"):
        for width in _WIDTHS:
            _slide_lifts(chains, density, int(random.geometric(0.35)))
            _toggle_lifts(chains, density, width)


def draw_jumps(chains: Chains) -> Array:
    """Draw the price jumps, the drift and the jumps' parameters. Returns each step's chance of a jump."""
    random = chains.random
    _, chance, excess, variance = _steps(chains, chains.h, chains.lifts)
    if chains.model != "sv":
        jumped = random.random(chance.shape) < chance
        chain, t = np.nonzero(jumped)
        expected = (chains.jump_mean + chains.jump_link * chains.lifts)[chain, t]
        share = chains.jump_sd[chain, 0] ** 2 / (chains.jump_sd[chain, 0] ** 2 + variance[chain, t])
        chains.jumps = np.zeros_like(chance)
        mean = expected + share * (excess[chain, t] - expected)
        chains.jumps[chain, t] = random.normal(mean, np.sqrt(share * variance[chain, t]))
        _draw_jump_parameters(chains, jumped)
    precision = 1 + (1 / variance).sum(axis=1, keepdims=True)  # the drift's prior is N(0, 1)
    total = ((excess + chains.drift - chains.jumps) / variance).sum(axis=1, keepdims=True)
    chains.drift = random.normal(total / precision, precision**-0.5)
    return chance


def _steps(chains: Chains, h: Array, lifts: Array) -> _Steps:
    d = Dynamics.of(chains.free)
    surprise = d.surprise(h, lifts) / d.vol_of_vol
    volatility = np.exp(h[:, :-1] / 2)
    excess = chains.y - chains.drift - d.leverage * volatility * surprise
    variance = volatility * volatility * (1 - d.leverage**2)
    calm: Array = -(excess * excess / variance + np.log(variance)) / 2
    density = -surprise * surprise / 2
    if chains.model == "sv":
        return _Steps(density + calm, np.zeros_like(calm), excess, variance)
    wide = variance + chains.jump_sd**2
    miss = excess - chains.jump_mean - chains.jump_link * lifts
    jumpy = np.log(chains.jump_rate) - (miss * miss / wide + np.log(wide)) / 2
    calm += np.log1p(-chains.jump_rate)
    if chains.model == "svcj":
        return _Steps(density + np.where(lifts > 0, jumpy, calm), np.sign(lifts), excess, variance)
    if chains.model == "svij":
        density += (lifts > 0) * np.log(chains.vol_jump_rate / (1 - chains.vol_jump_rate))
    chance = 1 / (1 + np.exp(np.minimum(calm - jumpy, 600)))
    return _Steps(density + np.maximum(jumpy - np.log(chance), calm), chance, excess, variance)


def _try(
    chains: Chains, density: Array, h: Array, lifts: Array, starts: NDArray[np.intp], hastings: Array | float = 0.0
) -> None:
    """Accept or refuse each stretch of steps, and keep `density` up to date."""
    proposed = _steps(chains, h, lifts).log_density
    taken = chains.accepts(np.add.reduceat(proposed - density, starts, axis=1) + hastings)
    changed = np.repeat(taken, np.diff(starts, append=chains.y.shape[-1]), axis=1)
    for old, new in ((chains.h[:, :-1], h[:, :-1]), (chains.lifts, lifts), (density, proposed)):
        np.copyto(old, new, where=changed)


def _stretches(steps: int, first: int, width: int) -> NDArray[np.intp]:
    """Where each stretch starts. Those at the ends may be short."""
    return np.maximum(np.arange(first - width if first else 0, steps, width), 0)


def _slide_lifts(chains: Chains, density: Array, distance: int) -> None:
    """Swap the volatility jumps of each stretch's two halves, which moves each earlier or later by `distance`."""
    count, steps = density.shape
    first = int(chains.random.integers(2 * distance))
    whole = slice(first, steps - (steps - first) % (2 * distance))
    lifts, h = chains.lifts.copy(), chains.h.copy()
    if first + 2 * distance <= steps:
        lifts[:, whole] = chains.lifts[:, whole].reshape(count, -1, 2, distance)[:, :, ::-1].reshape(count, -1)
        h[:, 1:] += (lifts - chains.lifts).cumsum(axis=1)
        _try(chains, density, h, lifts, _stretches(steps, first, 2 * distance))


def _toggle_lifts(chains: Chains, density: Array, width: int) -> None:
    """In each stretch, pick a step: give it a jump in volatility, or else remove or resize the one that it has.

    The path takes the change as a sawtooth, so that both ends of the stretch stay where they are.
    """
    random, steps = chains.random, chains.y.shape[-1]
    starts = _stretches(steps, int(random.integers(width)), width)
    lengths = np.diff(starts, append=steps)
    vacant = np.ones_like(density)
    if chains.model == "svcj":  # look hardest where the return is large
        vacant += width * (chains.y**2 > 6 * np.exp(chains.reference[:, :-1]))
    weights = np.where(chains.lifts > 0, width, vacant)
    totals = np.add.reduceat(weights, starts, axis=1)
    targets = totals.cumsum().reshape(totals.shape) - totals * random.uniform(1e-6, 1 - 1e-6, totals.shape)
    picked = np.searchsorted(weights.cumsum(), targets)  # places in the flattened rows

    old = chains.lifts.take(picked)
    removed = (old > 0) & (random.random(old.shape) < 0.5)
    resized = (old > 0) & ~removed
    new = np.where(removed, 0.0, random.exponential(chains.vol_jump_mean, old.shape))
    new = np.where(resized, old * np.exp(0.35 * random.standard_normal(old.shape)), new)
    forth, back = weights.take(picked), np.where(removed, vacant.take(picked), width)
    hastings = np.log(back / (totals - forth + back) * totals / forth) + np.log(2) * (removed * 1.0 - (old == 0))
    hastings += np.where(resized, np.log(new / old) - (new - old) / chains.vol_jump_mean, 0.0)

    lifts = chains.lifts.copy()
    lifts.put(picked, new)
    h = chains.h.copy()
    h[:, 1:] += (lifts - chains.lifts - np.repeat((new - old) / lengths, lengths, axis=1)).cumsum(axis=1)
    _try(chains, density, h, lifts, starts, hastings)


def _draw_jump_parameters(chains: Chains, jumped: NDArray[np.bool_]) -> None:
    random, steps = chains.random, chains.y.shape[-1]

    def total(values: Array | NDArray[np.bool_]) -> Array:
        return np.asarray(values.sum(axis=1, keepdims=True), dtype=np.float64)

    count = total(jumped)
    chains.jump_rate = random.beta(JUMP_RATE[0] + count, JUMP_RATE[1] + steps - count)
    lifted = total(chains.lifts > 0)
    chains.vol_jump_rate = random.beta(VOL_JUMP_RATE[0] + lifted, VOL_JUMP_RATE[1] + steps - lifted)
    chains.vol_jump_mean = (VOL_JUMP_MEAN[1] + total(chains.lifts)) / random.gamma(VOL_JUMP_MEAN[0] + lifted)

    # A conjugate regression of the jumps' sizes on their lifts, with the lifts centred to part its two coefficients.
    linked = chains.model == "svcj"
    lifts = chains.lifts * linked
    mean_precision = JUMP_MEAN_WEIGHT[0] + count
    mean, mean_lift = total(chains.jumps) / mean_precision, total(lifts) / mean_precision
    link_precision = JUMP_MEAN_WEIGHT[1] + total(lifts**2) - mean_precision * mean_lift**2
    link = (total(lifts * chains.jumps) - mean_precision * mean * mean_lift) / link_precision
    squares = total(chains.jumps**2) - mean_precision * mean**2 - link_precision * link**2
    chains.jump_sd = np.sqrt((JUMP_VARIANCE[1] + squares / 2) / random.gamma(JUMP_VARIANCE[0] + count / 2))
    chains.jump_link = random.normal(link, chains.jump_sd / np.sqrt(link_precision)) * linked
    chains.jump_mean = random.normal(mean - chains.jump_link * mean_lift, chains.jump_sd / np.sqrt(mean_precision))
