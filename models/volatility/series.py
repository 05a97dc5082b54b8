"""From a price series as it was recorded to returns that the models can take, and back."""

from dataclasses import dataclass, replace
from typing import Final, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from models.errors import NoEstimate
from models.events import SECOND_NS
from models.outcomes import Array, log_odds
from models.volatility.realised import on_grid

Kind: TypeAlias = Literal["price", "probability", "odds"]

MIN_MOVES: Final = 30
MAX_RETURNS: Final = 100_000
MINUTE_S: Final = 60.0
_MAX_GRID: Final = 5_000_000
_NEIGHBOURS: Final = 10  # on each side, over which the share of steps that moved is taken


@dataclass(frozen=True, slots=True)
class PriceSeries:
    ts_ns: NDArray[np.int64]  # rising
    values: Array  # as given: prices, probabilities or decimal odds
    kind: Kind = "price"
    dated: bool = True  # False where the times only count steps, as if seconds since 1970

    @classmethod
    def of(cls, ts_ns: ArrayLike, values: ArrayLike, kind: Kind = "price", *, dated: bool = True) -> "PriceSeries":
        """Sort by time, leave out NaN, and keep the last value given for each time."""
        times, given = np.asarray(ts_ns, dtype=np.int64), np.asarray(values, dtype=np.float64)
        known = np.isfinite(given)
        times, last = np.unique(times[known][::-1], return_index=True)
        return cls(times, given[known][::-1][last], kind, dated)

    @property
    def levels(self) -> Array:
        """What the models see: log prices, or log odds."""
        if self.kind == "price":
            return np.log(self.values)
        return log_odds(self.values if self.kind == "probability" else 1 / self.values)

    @property
    def gaps_s(self) -> Array:
        return np.diff(self.ts_ns) / SECOND_NS

    @property
    def step_s(self) -> float:
        """The usual time between prices."""
        return float(np.median(self.gaps_s)) if len(self.ts_ns) > 1 else 0.0

    def every(self, step_s: float) -> "PriceSeries":
        """The series read on a time grid."""
        if len(self.ts_ns) < 2:
            return self
        seconds = (self.ts_ns - self.ts_ns[0]) / SECOND_NS
        if seconds[-1] / step_s > _MAX_GRID:
            raise NoEstimate(f"a step of {step_s:g} s gives over {_MAX_GRID:,} readings: choose a longer --step")
        grid, values = on_grid(seconds, self.values, step_s)
        return replace(self, ts_ns=self.ts_ns[0] + np.rint(grid * 1e6).astype(np.int64) * 1000, values=values)

    def bounce(self) -> float:
        """Variance from tick to tick over variance from minute to minute; 1 where the two can't be compared."""
        if not self.dated or self.step_s > MINUTE_S / 2 or self.gaps_s.sum() > MINUTE_S * _MAX_GRID:
            return 1.0
        slow = np.diff(self.every(MINUTE_S).levels)
        if np.count_nonzero(slow) < MIN_MOVES:
            return 1.0
        return float((np.diff(self.levels) ** 2).sum() / (slow**2).sum())


class Returns:
    """A series' returns, scaled to its usual step.

    A return of exactly 0 says that nothing traded, not that volatility is 0, which is what a normal likelihood would
    make of it. So the stochastic models are fitted to the `moves`, and `spread` puts the still steps back.
    """

    def __init__(self, series: PriceSeries) -> None:
        self.raw = np.diff(series.levels)
        self.moved = np.abs(self.raw) > 1e-12
        count, moves = len(self.raw), int(self.moved.sum())
        if count < MIN_MOVES:
            raise NoEstimate(f"too little data: {len(series.values)} prices, and a fit needs at least {MIN_MOVES + 1}")
        if not moves:
            raise NoEstimate("the series is constant, so it has no volatility to estimate")
        if moves < MIN_MOVES:
            raise NoEstimate(f"too little data: the price changes {moves} times, and a fit needs {MIN_MOVES} changes")
        if count > MAX_RETURNS:
            raise NoEstimate(f"{count:,} returns are over the limit of {MAX_RETURNS:,}: choose a longer --step")
        low, middle, high = np.quantile(self.raw[self.moved], (0.1, 0.5, 0.9))
        if high - low < 1e-3 * abs(middle):
            raise NoEstimate("the price changes at a constant rate, so it has no volatility to estimate")
        gaps = series.gaps_s / series.step_s
        self.scaled = self.raw / gaps ** (_clock_power(gaps[self.moved], self.raw[self.moved]) / 2)
        self.moves = self.scaled[self.moved]

    def spread(self, volatility: Array) -> Array:
        """From the volatility of each move to that of each step, which is lower where the price often stands still."""
        latest = np.maximum(self.moved.cumsum() - 1, 0)
        window = np.hanning(2 * _NEIGHBOURS + 3)[1:-1]
        nearby, room = (np.convolve(steps, window, "same") for steps in (self.moved, np.ones(len(self.moved))))
        return np.asarray(volatility[latest] * np.sqrt((nearby + self.moved.mean()) / (room + 1)))


def _clock_power(gaps: Array, moves: Array) -> float:
    """How variance grows with the gap: 1 for a market that runs on unseen, and near 0 for one that shuts at night."""
    logs = np.log(gaps) - np.log(gaps).mean()
    doubt = 5.0  # holds the slope at 1 until the gaps differ enough to measure it
    return float(np.clip((logs @ np.log(moves**2) + doubt) / (logs @ logs + doubt), 0, 1))
