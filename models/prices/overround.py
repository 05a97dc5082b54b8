"""Five ways to turn a whole book's odds into probabilities that sum to 1. Plain floats, for speed on short books."""

from collections.abc import Callable, Sequence
from math import exp, inf, log, sqrt
from typing import Final

from msgspec import Struct

from models.errors import InputError, NoEstimate

_STEPS: Final = range(100)
_CLOSE: Final = 1e-9  # of the sum to 1, before the last rescaling


class FairBook(Struct, frozen=True, gc=False):
    probabilities: tuple[float, ...]
    margin: float  # the inverse odds' sum less 1; negative for an underround book
    method: str


def remove_overround(odds: Sequence[float], method: str = "power") -> FairBook:
    """Probabilities from the decimal odds of every outcome of one market.

    `power`, `proportional` and `odds-ratio` always answer. `additive` and `shin` raise `NoEstimate` where they fail.
    """
    solve = METHODS.get(method)
    if solve is None:
        raise InputError(f"unknown overround method {method!r}: choose from {', '.join(METHODS)}")
    if len(odds) < 2:
        raise InputError(f"a book needs the odds of at least two outcomes, not {len(odds)}")
    implied = []
    for price in odds:
        if not 1.0 < price < inf:
            raise InputError(f"odds of {price} are not decimal odds above 1")
        implied.append(1.0 / price)
    booksum = sum(implied)
    shares = solve(implied, booksum)
    whole = sum(shares)
    return FairBook(tuple([share / whole for share in shares]), booksum - 1.0, method)


def _proportional(implied: list[float], booksum: float) -> list[float]:
    return implied


def _additive(implied: list[float], booksum: float) -> list[float]:
    cut = (booksum - 1) / len(implied)
    if (least := min(implied)) < cut:
        raise NoEstimate(f"the additive method gives odds of {1 / least:g} a negative probability ({least - cut:.6f})")
    return [q - cut for q in implied]


def _power(implied: list[float], booksum: float) -> list[float]:
    """p = q^k. The log of the sum is convex in k, so Newton's method converges from anywhere."""
    logs = list(map(log, implied))
    slope = 0.0
    for q, log_q in zip(implied, logs):  # noqa: B905  (`strict` doubles the cost of a short zip)
        slope += q * log_q
    k, whole = 1.0, booksum
    for _ in _STEPS:
        k -= log(whole) * whole / slope
        shares = []
        whole = slope = 0.0
        for log_q in logs:
            p = exp(k * log_q)
            shares.append(p)
            whole += p
            slope += p * log_q
        if -_CLOSE < whole - 1 < _CLOSE:
            break
    return shares


def _shin(implied: list[float], booksum: float) -> list[float]:
    """Shin's insider model, rearranged: p ∝ √(t² + q²) - t, where those terms sum to √(t² + Σq) - t."""
    if booksum < 1.0 - _CLOSE:
        raise NoEstimate(f"Shin's method does not apply to a book with a negative margin ({booksum - 1:.2%})")
    others = len(implied) - 1.0
    if others == 1.0:
        cut = (booksum - 1.0) / 2.0
        return [implied[0] - cut, implied[1] - cut]
    t = (booksum - sqrt(booksum)) / others  # Newton's first step from 0
    for _ in _STEPS:
        square = t * t
        whole = sqrt(square + booksum)
        excess, flattening = -others * t - whole, -1.0 / whole
        for q in implied:
            root = sqrt(square + q * q)
            excess += root
            flattening += 1.0 / root
        step = excess / (others - t * flattening)
        t += step
        if step < 2e-5:  # what is left is about the square of the step
            break
    shares, square = [], t * t
    for q in implied:
        shares.append(q * q / (sqrt(square + q * q) + t))
    return shares


def _odds_ratio(implied: list[float], booksum: float) -> list[float]:
    """Every outcome's odds against are multiplied by one factor c."""
    against = [1 / q - 1 for q in implied]
    c = 1.0
    for _ in _STEPS:
        shares = []
        whole = slope = 0.0
        for b in against:
            p = 1 / (1 + c * b)
            shares.append(p)
            whole += p
            slope += b * p * p
        if -_CLOSE < whole - 1 < _CLOSE:
            break
        step = (whole - 1) * whole / slope
        c = c + step if step > -0.9 * c else c / 10
    return shares


METHODS: Final[dict[str, Callable[[list[float], float], list[float]]]] = {
    "power": _power,
    "proportional": _proportional,
    "additive": _additive,
    "shin": _shin,
    "odds-ratio": _odds_ratio,
}
