"""Whether chains agree, and how many independent draws they are worth (Vehtari and others, 2021)."""

import numpy as np
from scipy.special import ndtri

from models.outcomes import Array


def r_hat(draws: Array) -> float:
    """Rank-normalised split R-hat of [chains, draws], the worse of location and spread. Near 1 when they agree."""
    folded = np.abs(draws - np.median(draws))
    return max(float(np.sqrt(pooled / within)) for within, pooled in map(_variances, map(_halves, (draws, folded))))


def effective_size(draws: Array) -> float:
    """The bulk effective sample size of [chains, draws], by Geyer's initial monotone sequence."""
    halves = _halves(draws)
    length = halves.shape[1]
    within, pooled = _variances(halves)
    power = np.abs(np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length)) ** 2
    covariance = np.fft.irfft(power.mean(axis=0))[: length // 2 * 2] / length
    pairs = (1 - (within - covariance) / pooled).reshape(-1, 2).sum(axis=1)
    inflation = 2 * np.maximum(np.minimum.accumulate(pairs), 0).sum() - 1
    return halves.size / max(float(inflation), 1.0)


def _halves(draws: Array) -> Array:
    """Each chain cut in two, with every draw replaced by the normal score of its rank."""
    length = draws.shape[1] // 2
    halves = np.concatenate((draws[:, :length], draws[:, -length:]))
    _, which, ties = np.unique(halves.ravel(), return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - (ties - 1) / 2)[which].reshape(halves.shape)
    return np.asarray(ndtri((ranks - 0.375) / (halves.size + 0.25)))


def _variances(halves: Array) -> tuple[float, float]:
    length = halves.shape[1]
    within = max(float(halves.var(axis=1, ddof=1).mean()), 1e-12)
    return within, within * (length - 1) / length + float(halves.mean(axis=1).var(ddof=1))
