"""Hubáček and Šír's simulation of how profit depends on a model's correlation with the market (their Table 4).

The paper doesn't define its multivariate Beta distribution. This is a Gaussian copula over Beta marginals.
"""

from itertools import product
from typing import Final, NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtr

from models.outcomes import Array
from models.prematch.betting import agreement, bet

LEVELS: Final = (0.85, 0.90, 0.95)
GAMES_A_ROUND: Final = 30
VARIANCES: Final = (0.08, 0.054, 0.054)  # of the true probability, the model's and the market's

# By the model's correlation with the truth and then with the market: the paper's Sharpe and uniform profits, in %.
PUBLISHED: Final = dict(
    zip(
        product(LEVELS, LEVELS),
        [(11.15, 3.14), (6.14, 0.52), (-1.73, -5.46), (18.14, 8.56), (14.05, 5.74), (9.60, 3.38), (25.30, 13.42),
         (22.95, 12.69), (20.79, 11.87)],
        strict=True,
    )
)  # fmt: skip


class Simulated(NamedTuple):
    sharpe: float  # profit per unit staked
    uniform: float
    accuracy: float
    agreement: dict[str, float]


def simulate(with_truth: float, with_market: float, rounds: int = 10_000, seed: int = 0) -> Simulated:
    """Bet `rounds` rounds at fair odds for each level of the market's own correlation with the truth."""
    random = np.random.default_rng(seed)
    count = rounds * GAMES_A_ROUND
    truth, model, market = np.hstack([_draw(random, with_truth, with_market, level, count) for level in LEVELS])
    result = (random.random(len(truth)) >= truth).astype(np.int64)
    chances, prices = (np.column_stack((p, 1 - p)) for p in (model, market))
    round_of = np.arange(len(truth)) // GAMES_A_ROUND
    sharpe, uniform = (bet(name, chances, 1 / prices, result, round_of) for name in ("sharpe", "uniform"))
    shares = {name: float(games.mean()) for name, games in agreement(chances, prices, result).items()}
    returns = (float(record.profit.sum() / record.staked.sum()) for record in (sharpe, uniform))
    return Simulated(next(returns), next(returns), shares["consensus"] + shares["spotted"], shares)


def _draw(random: np.random.Generator, with_truth: float, with_market: float, market_truth: float, count: int) -> Array:
    correlation = [[1, with_truth, market_truth], [with_truth, 1, with_market], [market_truth, with_market, 1]]
    normal = np.linalg.cholesky(correlation) @ random.standard_normal((3, count))
    knots = np.linspace(-6, 6, 601)  # the Beta quantile is slow, and smooth enough to interpolate
    shapes = ((0.25 / variance - 1) / 2 for variance in VARIANCES)
    return np.array([np.interp(z, knots, betaincinv(a, a, ndtr(knots))) for z, a in zip(normal, shapes, strict=True)])
