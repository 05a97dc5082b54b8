"""Ways to spread stakes over one round of simultaneous games, for backtests.

Each takes probabilities and decimal odds with a row per game and a column per outcome, and returns stakes in that
shape. The Kelly family returns fractions of the bankroll. The others share out one unit.
Any leading axes are further rounds.
"""

from collections.abc import Callable
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from models.errors import InputError
from models.outcomes import Array
from models.prices.batch import remove_overrounds
from models.staking.single import kelly_market


def uniform(probabilities: Array, odds: Array) -> Array:
    """Equal stakes on every selection with an edge."""
    return _one_unit(np.where(probabilities * odds > 1, 1.0, 0.0))


def sharpe(probabilities: Array, odds: Array) -> Array:
    """The highest Sharpe ratio with bets taken as independent: stakes go as edge over variance, p(1 - p)o²."""
    variance = np.maximum(probabilities * (1 - probabilities), 1e-12) * odds**2
    return _one_unit(np.maximum(probabilities * odds - 1, 0) / variance)


def greedy(probabilities: Array, odds: Array) -> Array:
    """Each game's share on its likeliest outcome, whatever the price."""
    return _one_unit(np.eye(odds.shape[-1])[probabilities.argmax(axis=-1)])


def full_kelly(probabilities: Array, odds: Array) -> Array:
    """Kelly on each game's market, scaled down if the round would take more than the bankroll."""
    games = zip(*(values.reshape(-1, odds.shape[-1]).tolist() for values in (probabilities, odds)), strict=True)
    stakes: Array = np.array([kelly_market(*game) for game in games]).reshape(odds.shape)
    return stakes / np.maximum(_staked(stakes), 1.0)


def fractional_kelly(probabilities: Array, odds: Array, fraction: float = 0.25) -> Array:
    return fraction * full_kelly(probabilities, odds)


def posterior_kelly(probabilities: Array, odds: Array, trust: float = 0.5) -> Array:
    """Kelly under a Dirichlet posterior whose prior is the market, the model being the share `trust` of the evidence.

    Expected log wealth is linear in the probabilities, so this is Kelly at the posterior mean.
    """
    market = remove_overrounds(odds.reshape(-1, odds.shape[-1])).reshape(odds.shape)
    return full_kelly(trust * probabilities + (1 - trust) * market, odds)


ALLOCATORS: Final[dict[str, Callable[[Array, Array], Array]]] = {
    "uniform": uniform,
    "sharpe": sharpe,
    "greedy": greedy,
    "kelly": full_kelly,
    "fractional": fractional_kelly,
    "posterior": posterior_kelly,
}


def allocate(name: str, probabilities: ArrayLike, odds: ArrayLike) -> Array:
    """The stakes of the allocator of this name."""
    if name not in ALLOCATORS:
        raise InputError(f"unknown allocator {name!r}: choose from {', '.join(ALLOCATORS)}")
    chances, prices = (np.atleast_2d(np.asarray(values, dtype=np.float64)) for values in (probabilities, odds))
    return ALLOCATORS[name](chances, prices)


def _one_unit(weights: Array) -> Array:
    return weights / np.maximum(_staked(weights), 1e-300)


def _staked(stakes: Array) -> Array:
    totals: Array = stakes.sum(axis=(-2, -1), keepdims=True)
    return totals
