"""The Newton step of portfolio Kelly: a small quadratic programme, solved by the active-set method.

Few bets are ever staked at once, and at that size plain floats are several times quicker than numpy.
"""

from itertools import repeat
from operator import mul, sub
from typing import Final

_RIDGE: Final = 1e-9  # keeps duplicate and redundant bets solvable, without moving the optimum
_GAIN: Final = 1e-10  # a bound is released only for a slope steeper than this


def best_step(
    slope: list[float], curvature: list[list[float]], stakes: list[float], caps: list[float], room: float
) -> list[float]:
    """The d that maximises slope·d - d·curvature·d / 2, with 0 ≤ stakes + d ≤ caps and Σ(stakes + d) ≤ room."""
    step = [0.0] * len(stakes)
    free = [k for k, stake in enumerate(stakes) if 1e-14 < stake < caps[k] - 1e-14]
    spare = room - sum(stakes)
    left = slope  # the slope that remains after `step`
    for _ in range(10 * len(stakes) + 10):
        cash_price, blocked = 0.0, None
        if free:
            move, cash_price = _free_move(curvature, left, free, spare)
            share = 1.0
            for k, d in zip(free, move, strict=True):
                gap = (caps[k] if d > 0 else 0.0) - stakes[k] - step[k]
                if d and gap / d < share:
                    share, blocked = max(gap / d, 0.0), k
            for k, d in zip(free, move, strict=True):
                step[k] += share * d
                spare -= share * d
            if blocked is None and len(free) == len(stakes):
                break
            for k, d in zip(free, move, strict=True):
                left = list(map(sub, left, map(mul, curvature[k], repeat(share * d))))
        if blocked is not None:
            free.remove(blocked)
            continue
        best, steepest = None, _GAIN
        for k, g in enumerate(left):
            gain = cash_price - g if stakes[k] + step[k] > caps[k] / 2 else g - cash_price
            if gain > steepest and caps[k] > 0 and k not in free:
                best, steepest = k, gain
        if best is None:
            break
        free.append(best)
    return step


def _free_move(
    curvature: list[list[float]], slope: list[float], free: list[int], spare: float
) -> tuple[list[float], float]:
    """The best move of the free bets that spends at most `spare`, and the price of cash if it spends it all."""
    move = _solve(curvature, free, [slope[k] for k in free])
    if (over := sum(move) - spare) <= 0:
        return move, 0.0
    relief = _solve(curvature, free, [1.0] * len(free))
    price = over / sum(relief)
    move = [d - price * r for d, r in zip(move, relief, strict=True)]
    move[-1] = spare - sum(move[:-1]) if len(move) > 1 or spare > 1e-15 else 0.0
    return move, price


def _solve(matrix: list[list[float]], free: list[int], values: list[float]) -> list[float]:
    """Solve the free rows and columns of a positive semi-definite system, by Cholesky's method."""
    lower: list[list[float]] = []
    for i, k in enumerate(free):
        source = matrix[k]
        row: list[float] = []
        for j in range(i):
            row.append((source[free[j]] - sum(map(mul, row, lower[j]))) / lower[j][j])
        pivot = (abs(source[k] - sum(map(mul, row, row))) + _RIDGE * source[k] + 1e-18) ** 0.5
        values[i] = (values[i] - sum(map(mul, row, values))) / pivot
        row.append(pivot)
        lower.append(row)
    for i in range(len(free) - 1, -1, -1):
        row = lower[i]
        values[i] = value = values[i] / row[i]
        for j in range(i):
            values[j] -= row[j] * value
    return values
