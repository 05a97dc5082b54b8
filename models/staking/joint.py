"""Kelly for bets that share one game: the stakes that maximise expected log wealth over its joint outcomes."""

from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from models.errors import InputError
from models.outcomes import Array
from models.staking.quadratic import best_step

_RESERVE: Final = 1e-9  # of the bankroll, never staked, so that no outcome leaves nothing
_MAX_FALL: Final = 0.6  # a Newton step that cuts no outcome's wealth by more than this share always gains


def growth(chances: ArrayLike, returns: ArrayLike, fractions: ArrayLike) -> float:
    """Expected log growth of the bankroll under these stakes."""
    return float(np.asarray(chances) @ np.log1p(np.asarray(returns) @ np.asarray(fractions)))


def portfolio(
    chances: ArrayLike,
    returns: ArrayLike,
    held: ArrayLike | None = None,
    limits: ArrayLike | None = None,
    *,
    budget: float = 1.0,
) -> Array:
    """Full Kelly stakes f ≥ 0 that maximise Σ chances · ln(1 + held + returns @ f).

    `returns[s, k]` is bet k's profit per unit risked in outcome s, so -1 for a loss. `held[s]` is the profit of open
    positions, and `limits[k]` the most that bet k can take. Stakes sum to at most `budget`, and to no more than the
    open positions' worst outcome leaves. Of two equal bets, the first is filled first.
    """
    p = np.asarray(chances, dtype=np.float64)
    columns = np.asarray(returns, dtype=np.float64).T
    wealth = np.ones(len(p)) if held is None else 1 + np.asarray(held, dtype=np.float64)
    stakes = [0.0] * len(columns)
    room = min(budget, (1.0 if held is None else min(float(wealth.min()), 1.0)) - _RESERVE)
    if not stakes or not room > 0:
        return np.array(stakes)
    if not (columns.min() >= -1 - 1e-12 and p.min() >= 0):
        raise InputError("chances must be at least 0, and returns at least -1, the loss of the stake")
    caps = [room] * len(stakes) if limits is None else np.clip(np.asarray(limits, dtype=np.float64), 0, room).tolist()
    for _ in range(100):
        relative = columns / wealth
        slope, curvature = relative.dot(p).tolist(), (relative * p).dot(relative.T).tolist()
        step = best_step(slope, curvature, stakes, caps, room)
        change = np.dot(step, relative)
        fall = -float(change.min())
        if fall > _MAX_FALL:
            step, change = [d * _MAX_FALL / fall for d in step], change * (_MAX_FALL / fall)
        stakes = [f + d for f, d in zip(stakes, step, strict=True)]
        if fall < 1e-3 and change.max() < 1e-3:  # the error left is about the square of the last change
            break
        wealth = wealth * (1 + change)
    shrink = room / max(sum(stakes), room)
    return np.array([min(f * shrink, cap) if f > 1e-12 else 0.0 for f, cap in zip(stakes, caps, strict=True)])
