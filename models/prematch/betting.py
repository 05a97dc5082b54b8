"""What a set of forecasts would have won, a day's games at a time."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from models import scoring
from models.outcomes import Array
from models.prematch.games import Mask, Whole, runs
from models.scoring import Interval
from models.staking import allocate

UNIT_ALLOCATORS: Final = ("uniform", "sharpe", "greedy")  # these share out one unit a day
UNIT: Final = 0.02  # that unit, as a share of the bankroll
MIN_DAYS: Final = 30  # a resampled interval on fewer is too narrow to trust


@dataclass(frozen=True, slots=True)
class BettingRecord:
    """What an allocator staked and won on each day."""

    bets: int
    day: Whole  # each day of games
    staked: Array  # as shares of the bankroll that day
    profit: Array

    @property
    def bankroll(self) -> Array:
        """From 1 at the start, and then after each day."""
        return np.cumprod(np.append(1.0, np.maximum(1 + self.profit, 0)), dtype=np.float64)

    @property
    def worst_drawdown(self) -> float:
        return float(scoring.drawdown(self.bankroll).max())

    def return_on_stakes(self) -> Interval | None:
        return per_unit(self.profit, self.staked)


def bet(
    allocator: str, chances: Array, odds: Array, result: Whole, day: Whole, sides: Mask | None = None
) -> BettingRecord:
    """Stake on these chances, but only on the given `sides`. Greedy takes no notice of sides, or of prices."""
    days = runs(day)
    stakes = np.concatenate([allocate(allocator, chances[rows], odds[rows]) for rows in days])
    if sides is not None and allocator != "greedy":
        stakes *= sides
    starts = [rows.start for rows in days]
    staked = np.add.reduceat(stakes.sum(axis=1), starts)
    profit = np.add.reduceat((stakes * odds)[np.arange(len(day)), result], starts) - staked
    if allocator in UNIT_ALLOCATORS:
        size = np.divide(UNIT, staked, out=np.zeros(len(days)), where=staked > 0)
        staked, profit = staked * size, profit * size
    return BettingRecord(int((stakes > 0).sum()), day[starts], staked, profit)


def closing_line_value(backed: Mask, early_odds: Array, closing_chances: Array) -> Interval | None:
    """The return on equal stakes at the early odds, if the closing price with its overround removed is the truth."""
    return per_unit(np.where(backed, early_odds * closing_chances - 1, 0).sum(axis=1), backed.sum(axis=1) * 1.0)


def per_unit(profit: Array, staked: Array) -> Interval | None:
    if not staked.any():
        return None
    interval = scoring.bootstrap_interval(profit, per=staked)
    return interval if np.count_nonzero(staked) >= MIN_DAYS else Interval(interval.value, -np.inf, np.inf)


def correlation(chances: Array, other: Array) -> float:
    """Between two forecasters' chances of a home win. NaN if either never varies."""
    ours, theirs = chances[:, 0], other[:, 0]
    return float(np.corrcoef(ours, theirs)[0, 1]) if np.ptp(ours) and np.ptp(theirs) else np.nan


def confusion_matrix(chances: Array, result: Whole) -> Whole:
    """How many games had each result (rows) and each call (columns). The call is the likeliest outcome."""
    outcomes = chances.shape[1]
    return np.bincount(result * outcomes + chances.argmax(axis=1), minlength=outcomes**2).reshape(outcomes, -1)


def agreement(chances: Array, market: Array, result: Whole) -> dict[str, Mask]:
    """The games that both called right, that neither did, that only the market did, and that only the model did."""
    ours, theirs = chances.argmax(axis=1) == result, market.argmax(axis=1) == result
    return {"consensus": ours & theirs, "upset": ~ours & ~theirs, "missed": ~ours & theirs, "spotted": ours & ~theirs}
