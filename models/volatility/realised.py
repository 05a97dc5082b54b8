"""Realised volatility, from prices sampled on a time grid.

Bid-ask bounce inflates tick-by-tick variance several times over, so a path is first read at regular times.
"""

import numpy as np
from numpy.typing import ArrayLike

from models.outcomes import Array


def on_grid(times: ArrayLike, values: ArrayLike, step: float) -> tuple[Array, Array]:
    """Grid times `step` apart from the first of the sorted `times`, and the value standing at each. NaN is skipped."""
    at, level = np.asarray(times, dtype=np.float64), np.asarray(values, dtype=np.float64)
    known = np.isfinite(at) & np.isfinite(level)
    at, level = at[known], level[known]
    if not len(at):
        return at, level
    grid = at[0] + step * np.arange(np.ceil((at[-1] - at[0]) / step - 1e-6) + 1)
    return grid, level[np.searchsorted(at, grid + step * 1e-6, side="right") - 1]


def realised_volatility(
    times: ArrayLike, values: ArrayLike, *, step: float = 60.0, window: int | None = None, horizon: float | None = None
) -> tuple[Array, Array]:
    """Grid times, and at each the root mean square change of `values` over the last `window` steps (or all so far).

    It is scaled to `horizon`, in the units of `times`, or else is per step. With a whole game as the horizon and
    the expected final margin as `values`, the result is on the scale of a whole-game implied volatility.
    """
    grid, level = on_grid(times, values, step)
    squares = np.concatenate(([0.0], np.cumsum(np.diff(level) ** 2)))
    end = np.arange(1, len(grid))
    start = np.maximum(end - (window or len(grid)), 0)
    variance = (squares[end] - squares[start]) / (end - start)
    return grid[1:], np.sqrt(variance * (horizon or step) / step)
