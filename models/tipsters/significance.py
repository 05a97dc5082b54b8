"""Whether a run of bets did better or worse than the market's chances of them explain."""

from math import sqrt
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import stdtr

from models.outcomes import Array

Correction: TypeAlias = Literal["holm", "fdr", "none"]


def strike_test(won: Array, chances: Array) -> tuple[float, float]:
    """The exact two-sided binomial test, with each bet at its own chance: the p-value, and the surplus of wins."""
    wins, spread = int(won.sum()), _wins_distribution(chances)
    tail = min(spread[: wins + 1].sum(), spread[wins:].sum())
    return float(np.clip(2 * tail, 1e-12, 1)), wins - float(chances.sum())  # below that floor is rounding error


def profit_test(won: Array, chances: Array) -> tuple[float, float]:
    """The two-sided t-test of mean profit at fair odds: the p-value, and the mean.

    Twenty short favourites that all win, or long shots that all lose, have almost no sample variance and would pass a
    plain t-test. So the variance is never taken to be less than the odds themselves imply.
    """
    profits = won / chances - 1
    variance = max(float(profits.var(ddof=1)), float((1 / chances - 1).mean()))
    mean = float(profits.mean())
    return float(2 * stdtr(len(won) - 1, -abs(mean) / sqrt(variance / len(won)))), mean


def corrected(p_values: Array, correction: Correction) -> Array:
    """Allow for testing many. Holm bounds the chance of any false find; Benjamini-Hochberg, their expected share."""
    order, count = np.argsort(p_values), len(p_values)
    adjusted = p_values.copy()
    if correction == "holm":
        adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(count, 0, -1))
    elif correction == "fdr":
        adjusted[order] = np.minimum.accumulate((p_values[order] * count / np.arange(1, count + 1))[::-1])[::-1]
    return np.minimum(adjusted, 1.0)


def _wins_distribution(chances: Array) -> Array:
    """The chance of each number of wins, by multiplying the bets' generating polynomials in pairs."""
    padded = np.zeros(1 << (len(chances) - 1).bit_length())
    padded[: len(chances)] = chances
    rows = np.column_stack((1 - padded, padded))
    while len(rows) > 1:
        spectra, top = np.fft.rfft(rows, 2 * (rows.shape[1] - 1)), rows[::2, -1] * rows[1::2, -1]
        rows = np.column_stack((np.fft.irfft(spectra[::2] * spectra[1::2]), top))
        rows[:, 0] -= top  # the highest term wraps round onto the lowest
    return np.asarray(rows[0])
