"""The one search for two goal rates and their dependence, in plain floats, which is quicker than numpy at this size.

Each caller says how far a guess is from its prices, as the normal equations of a least-squares step.
"""

from collections.abc import Callable
from math import exp, log
from typing import Final, TypeAlias

MIN_RATE: Final = 1e-4
MAX_RATE: Final = 8.0  # beyond it a score grid would cut off too much

Guess: TypeAlias = tuple[float, float, float]  # log home rate, log away rate, dependence
Equations: TypeAlias = tuple[tuple[float, float, float, float, float, float], Guess]
"""The upper triangle of the curvature, row by row, and the pull on each part of the guess."""

_LOG_MIN, _LOG_MAX = log(MIN_RATE), log(MAX_RATE)


def allowed_dependence(dependence: float, rate_home: float, rate_away: float) -> float:
    """The nearest dependence that leaves every score a positive chance."""
    if dependence > 0:
        return min(dependence, 0.9 / max(rate_home, rate_away, 1.0))
    return max(dependence, -0.9 / max(rate_home * rate_away, 1.0))


def solve(equations_at: Callable[[float, float, float], Equations], start: Guess, step: float) -> tuple[Guess, Guess]:
    """Gauss-Newton, until a step is shorter than `step` and gains next to nothing.

    Gives the best guess; and the variances of the two log rates, with their covariance.
    """
    x, y, z = start
    reach, last_x, last_y = 1.0, 0.0, 0.0
    for _ in range(40):
        (a, b, c, d, e, f), (pull_x, pull_y, pull_z) = equations_at(x, y, z)
        xx, xy, xz = d * f - e * e, c * e - b * f, b * e - c * d  # the inverse, times the determinant
        yy, yz, zz = a * f - c * c, b * c - a * e, a * d - b * b
        det = a * xx + b * xy + c * xz or 1e-300
        dx, dy = (xx * pull_x + xy * pull_y + xz * pull_z) / det, (xy * pull_x + yy * pull_y + yz * pull_z) / det
        dz = (xz * pull_x + yz * pull_y + zz * pull_z) / det
        longest = abs(dx) if abs(dx) > abs(dy) else abs(dy)
        if dx * last_x + dy * last_y < 0:  # it overshot
            reach = min(reach, max(abs(last_x), abs(last_y))) * 0.7
        if longest > reach:
            dx, dy, dz, longest = dx * reach / longest, dy * reach / longest, dz * reach / longest, reach
        x, y, z, last_x, last_y = x + dx, y + dy, z + dz, dx, dy
        if not (_LOG_MIN < x < _LOG_MAX and _LOG_MIN < y < _LOG_MAX):
            x, y = min(max(x, _LOG_MIN), _LOG_MAX), min(max(y, _LOG_MIN), _LOG_MAX)
        if dz:
            z = allowed_dependence(z, exp(x), exp(y))
        if longest < step and dx * pull_x + dy * pull_y + dz * pull_z < 0.02:
            break
    return (x, y, z), (xx / det, yy / det, xy / det)
