"""Scores for probability forecasts and for betting records.

`forecast` is [games, outcomes] with `result` the index of what happened, or [games] for the chance of one event with
`result` 1 where it happened. Scores come one per game, so that they can be averaged, differenced and bootstrapped.
"""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from models.errors import NoEstimate
from models.outcomes import Array

FLOOR: Final = 1e-12  # a certain forecast that fails costs 27.6, not infinity


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


class Reliability(NamedTuple):
    """One entry per bin that holds a forecast."""

    forecast: Array  # the mean forecast
    observed: Array  # how often the event happened
    games: Array


def log_loss(forecast: ArrayLike, result: ArrayLike) -> Array:
    chances, happened = _table(forecast, result)
    losses: Array = -np.log(np.maximum((chances * happened).sum(axis=1), FLOOR))
    return losses


def brier(forecast: ArrayLike, result: ArrayLike) -> Array:
    """Squared error summed over the columns given: one event scores 0 to 1, a full table 0 to 2."""
    chances, happened = _table(forecast, result)
    errors = (chances - happened) ** 2
    return errors[:, 1] if np.ndim(forecast) == 1 else np.asarray(errors.sum(axis=1))


def ranked_probability_score(forecast: ArrayLike, result: ArrayLike) -> Array:
    """For ordered outcomes, such as home, draw, away."""
    chances, happened = _table(forecast, result)
    scores: Array = (np.cumsum(chances - happened, axis=1)[:, :-1] ** 2).mean(axis=1)
    return scores


def reliability(forecast: ArrayLike, happened: ArrayLike, bins: int = 10) -> Reliability:
    """Forecasts of one event against its frequency, in bins of equal width."""
    chances = np.asarray(forecast, dtype=np.float64).ravel()
    which = np.minimum((chances * bins).astype(np.intp), bins - 1)
    games = np.bincount(which, minlength=bins).astype(np.float64)
    used = games > 0
    hits = np.bincount(which, np.asarray(happened, dtype=np.float64).ravel(), bins)
    return Reliability(np.bincount(which, chances, bins)[used] / games[used], hits[used] / games[used], games[used])


def calibration_error(forecast: ArrayLike, result: ArrayLike, bins: int = 10) -> float:
    """Classwise expected calibration error: each outcome's mean gap between forecast and frequency, averaged."""
    chances, happened = _table(forecast, result)
    curves = (reliability(chance, hit, bins) for chance, hit in zip(chances.T, happened.T, strict=True))
    return float(np.mean([np.average(abs(c.forecast - c.observed), weights=c.games) for c in curves]))


def drawdown(bankroll: ArrayLike) -> Array:
    """The share of its highest value so far that a bankroll has lost, at each step. It must start above 0."""
    path = np.asarray(bankroll, dtype=np.float64)
    return 1 - path / np.maximum.accumulate(path)


def bootstrap_interval(
    values: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    per: ArrayLike | None = None,
    level: float = 0.95,
    draws: int = 2000,
    seed: int = 0,
) -> Interval:
    """The mean of `values`, or sum(values) / sum(per), with an interval from resampling whole groups.

    Rows that share an outcome, such as the quotes of one game, belong in one group. With profits as `values` and
    stakes as `per`, this is the return on turnover. One group alone gives an interval without bounds.
    """
    tops = np.asarray(values, dtype=np.float64)
    bottoms = np.ones(len(tops)) if per is None else np.asarray(per, dtype=np.float64)
    if groups is not None:
        which = np.unique(np.asarray(groups), return_inverse=True)[1]
        tops, bottoms = np.asarray(np.bincount(which, tops)), np.asarray(np.bincount(which, bottoms))
    tops, bottoms = tops[bottoms != 0], bottoms[bottoms != 0]
    if not len(tops):
        raise NoEstimate("there is nothing to average")
    value = float(tops.sum() / bottoms.sum())
    if len(tops) < 2:
        return Interval(value, -np.inf, np.inf)
    random = np.random.default_rng(seed)
    batch = max(1, 500_000 // len(tops))  # bounds the memory used
    picks = (random.integers(len(tops), size=(min(batch, draws - done), len(tops))) for done in range(0, draws, batch))
    means = np.concatenate([tops[rows].sum(axis=1) / bottoms[rows].sum(axis=1) for rows in picks])
    low, high = np.quantile(means, [(1 - level) / 2, (1 + level) / 2])
    return Interval(value, float(low), float(high))


def _table(forecast: ArrayLike, result: ArrayLike) -> tuple[Array, Array]:
    chances = np.asarray(forecast, dtype=np.float64)
    if chances.ndim == 1:
        chances = np.column_stack((1 - chances, chances))
    return chances, np.eye(chances.shape[1])[np.asarray(result, dtype=np.intp)]
