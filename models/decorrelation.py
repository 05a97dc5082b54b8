"""The decorrelation loss of Hubáček and Šír, for two or more outcomes.

With model probability t, result r and market probability m, summed over outcomes:

    "market" form   (t - r)² - γ (t - m)²
    "truth" form    (t - r)² + γ (t - r)(m - r)      for simulations, where r is the true probability

An array of shape (n,) holds the first outcome of a two-way market; one of shape (n, k) holds all k outcomes.
A model trained this way overstates every edge on purpose. It picks the side, and is never the probability to stake on.
"""

from typing import Final, Literal

import numpy as np

from models.errors import InputError
from models.outcomes import Array

Form = Literal["market", "truth"]

DEFAULT_GAMMA: Final = 0.4
_FLOOR: Final = 1e-6


def check_gamma(gamma: float) -> float:
    """Refuse a γ at which the loss has no minimum."""
    if not 0 <= gamma < 1:
        raise InputError(f"gamma is {gamma:g}; it must be at least 0 and below 1")
    return gamma


def decorrelate(chance: float, habit: float, gamma: float) -> float:
    """The "market" form's minimiser, (p - γ m̂) / (1 - γ), given p = E[r | x] and m̂ = E[m | x].

    It stays inside (0, 1) by going no more than nine tenths of the way from p to either end.
    """
    leaning, least, most = (chance - gamma * habit) / (1 - gamma), chance / 10, 0.9 + chance / 10
    return least if leaning < least else most if leaning > most else leaning


def probabilities(logits: Array) -> Array:
    """The sigmoid of a column of logits, or the softmax of each row."""
    if logits.ndim == 1:
        return 0.5 + 0.5 * np.tanh(logits / 2)
    raised = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Array = raised / raised.sum(axis=1, keepdims=True)
    return shares


def loss(t: Array, r: Array, m: Array, gamma: float = DEFAULT_GAMMA, form: Form = "market") -> Array:
    """Each row's loss. A two-way row counts both of its outcomes, so both shapes give the same number."""
    check_gamma(gamma)
    penalty = -((t - m) ** 2) if form == "market" else (t - r) * (m - r)
    each = (t - r) ** 2 + gamma * penalty
    total: Array = 2 * each if t.ndim == 1 else each.sum(axis=1)
    return total


def derivatives(
    logits: Array, r: Array, m: Array, gamma: float = DEFAULT_GAMMA, form: Form = "market"
) -> tuple[Array, Array]:
    """The gradient of `loss` in the logits, and the diagonal of its Hessian.

    The Hessian is the Gauss-Newton one. It is always positive, as boosting needs, and exact at the minimum.
    """
    check_gamma(gamma)
    t = probabilities(logits)
    if form == "market":
        slope, bend = 2 * (t - r) - 2 * gamma * (t - m), 2 * (1 - gamma)
    else:
        slope, bend = 2 * (t - r) + gamma * (m - r), 2.0
    if t.ndim == 1:
        pace = t * (1 - t)
        return 2 * slope * pace, np.maximum(2 * bend * pace**2, _FLOOR)
    gradient = t * (slope - (slope * t).sum(axis=1, keepdims=True))
    hessian = bend * t**2 * (1 - 2 * t + (t**2).sum(axis=1, keepdims=True))
    return gradient, np.maximum(hessian, _FLOOR)
