"""Hubáček and Šír's simulation of how profit depends on a model's correlation with the market (their Table 4).

The paper doesn't define its multivariate Beta distribution. This is a Gaussian copula over Beta marginals.
"""

from collections.abc import Sequence
from itertools import product
from typing import Final, NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtr

from models.decorrelation import Form
from models.outcomes import Array, log_odds
from models.prematch.betting import agreement, bet, correlation
from models.prematch.features import Inputs
from models.prematch.learners import predict, train
from models.prematch.learners.training import TrainingData
from models.staking import allocate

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
    """One row of Table 4."""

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
    chances, prices = _both_sides(model), _both_sides(market)
    round_of = np.arange(len(truth)) // GAMES_A_ROUND
    sharpe, uniform = (bet(name, chances, 1 / prices, result, round_of) for name in ("sharpe", "uniform"))
    shares = {name: float(games.mean()) for name, games in agreement(chances, prices, result).items()}
    returns = (float(record.profit.sum() / record.staked.sum()) for record in (sharpe, uniform))
    return Simulated(next(returns), next(returns), shares["consensus"] + shares["spotted"], shares)


class Trained(NamedTuple):
    """A model trained on one loss, on games that it has not seen."""

    error: float  # the root mean square gap from the true probability
    with_truth: float
    with_market: float
    sharpe: float  # expected profit per unit staked, under the true probabilities
    uniform: float


class TrainingTrial:
    """Games whose true probabilities are known, for training a model that blends two opinions.

    Both opinions are as close to the truth, but one is closer to the market. The first half of the rounds is for
    training and the second for betting.
    """

    def __init__(self, rounds: int = 1000, seed: int = 0) -> None:
        self._count = rounds * GAMES_A_ROUND
        low, middle, high = LEVELS
        correlations = [  # of the truth, the market and the two opinions
            [1, middle, low, low],
            [middle, 1, high, low],
            [low, high, 1, low],
            [low, low, low, 1],
        ]
        true_variance, model_variance, market_variance = VARIANCES
        variances = (true_variance, market_variance, model_variance, model_variance)
        truth, market, *opinions = _copula(np.random.default_rng(seed), correlations, variances, 2 * self._count)
        self._truth, self._market, self._opinions = _both_sides(truth), _both_sides(market), log_odds(opinions).T

    def run(self, form: Form, gamma: float) -> Trained:
        earlier, later = slice(self._count), slice(self._count, None)
        training = TrainingData(
            inputs=Inputs(self._opinions[earlier]),
            happened=self._truth[earlier],
            market=self._market[earlier],
            weight=np.ones(self._count),
            gamma=gamma,
            form=form,
        )
        chances = predict(train("logistic", training), Inputs(self._opinions[later]))
        truth, market = self._truth[later], self._market[later]

        def profit(allocator: str) -> float:
            rounds = (table.reshape(-1, GAMES_A_ROUND, 2) for table in (chances, 1 / market))
            stakes = np.concatenate([allocate(allocator, *one) for one in zip(*rounds, strict=True)])
            return float((stakes * (truth / market - 1)).sum() / stakes.sum())

        return Trained(
            error=float(np.sqrt(np.mean((chances - truth) ** 2))),
            with_truth=correlation(chances, truth),
            with_market=correlation(chances, market),
            sharpe=profit("sharpe"),
            uniform=profit("uniform"),
        )


def _both_sides(home: Array) -> Array:
    return np.column_stack((home, 1 - home))


def _draw(random: np.random.Generator, with_truth: float, with_market: float, market_truth: float, count: int) -> Array:
    correlations = [[1, with_truth, market_truth], [with_truth, 1, with_market], [market_truth, with_market, 1]]
    return _copula(random, correlations, VARIANCES, count)


def _copula(
    random: np.random.Generator, correlations: list[list[float]], variances: Sequence[float], count: int
) -> Array:
    """A row of probabilities for each variance, all with a mean of a half."""
    normal = np.linalg.cholesky(correlations) @ random.standard_normal((len(variances), count))
    knots = np.linspace(-6, 6, 601)  # the Beta quantile is slow, and smooth enough to interpolate
    shapes = ((0.25 / variance - 1) / 2 for variance in variances)
    return np.array([np.interp(z, knots, betaincinv(a, a, ndtr(knots))) for z, a in zip(normal, shapes, strict=True)])
