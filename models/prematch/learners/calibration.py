"""A calibration penalty to train on: classwise calibration error, made smooth.

The measured error sorts forecasts into ten bins and takes each bin's absolute gap, which has no useful slope. Here a
forecast is shared among its nearby bins, and each gap is squared:

    penalty = Σ over outcomes and bins of games × (mean forecast − frequency)²
"""

from typing import Final

import numpy as np

from models.errors import InputError
from models.outcomes import Array

MOST: Final = 20.0  # with more, a boosting step overshoots
_CENTRES: Final = np.linspace(0.05, 0.95, 10)
_WIDTH: Final = 0.05


def check_penalty(penalty: float) -> float:
    if not 0 <= penalty <= MOST:
        raise InputError(f"the calibration penalty is {penalty:g}; it must be from 0 to {MOST:g}")
    return penalty


def calibration_penalty(chances: Array, happened: Array, weight: Array) -> tuple[float, Array]:
    """The penalty on [games, outcomes] of forecasts, and its gradient in their logits."""
    pull = (_CENTRES - chances[..., None]) / _WIDTH**2
    shares = np.exp(-((pull * _WIDTH) ** 2) / 2)
    shares *= weight[:, None, None] / shares.sum(axis=2, keepdims=True)
    miss = (chances - happened)[..., None]
    excess = (shares * miss).sum(axis=0)
    gaps = excess / (shares.sum(axis=0) + 1)  # the extra game steadies a bin that is almost empty
    # A forecast changes the penalty by its own miss, and by sliding from one bin to the next.
    mean_pull = (shares * pull).sum(axis=2, keepdims=True) / shares.sum(axis=2, keepdims=True)
    slope = (shares * (2 * gaps + (pull - mean_pull) * (2 * gaps * miss - gaps**2))).sum(axis=2)
    return float((excess * gaps).sum()), chances * (slope - (slope * chances).sum(axis=1, keepdims=True))
