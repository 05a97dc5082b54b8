"""Split a price series into drift, diffusion and jumps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.outcomes import Array
from models.volatility.comparison import Support, choose, compare
from models.volatility.gbm import Gbm, fit_gbm
from models.volatility.model import Model
from models.volatility.sampler import Fit, Progress, sample
from models.volatility.series import PriceSeries, Returns


@dataclass(frozen=True, slots=True)
class Analysis:
    """The arrays have an entry for each return, which belongs to the later of its two prices."""

    series: PriceSeries
    returns: Returns
    gbm: Gbm
    fit: Fit | None  # None for geometric Brownian motion alone
    volatility: Array  # per usual step, jumps left out
    low: Array
    high: Array
    jump_probability: Array

    def likely_jumps(self) -> list[int]:
        return [int(step) for step in np.flatnonzero(self.jump_probability >= 0.5)]


@dataclass(frozen=True, slots=True)
class Comparison:
    """Several models of one series, and the one to use."""

    analyses: Mapping[Model, Analysis]
    supports: dict[Model, Support]
    chosen: Model

    @classmethod
    def of(cls, analyses: Mapping[Model, Analysis]) -> "Comparison":
        moves = next(iter(analyses.values())).returns.moves
        supports = compare(moves, {model: one.fit for model, one in analyses.items() if one.fit})
        return cls(analyses, supports, choose(supports))


def analyse(
    series: PriceSeries,
    model: Model | Literal["gbm"] = "svj",
    *,
    chains: int = 4,
    draws: int | None = None,
    seed: int = 0,
    progress: Progress = lambda sweeps, label: sweeps,
) -> Analysis:
    """Raises `NoEstimate` for a series that is too short or never moves."""
    returns = Returns(series)
    gbm = fit_gbm(returns.scaled)
    chances = np.zeros(len(returns.raw))
    if model == "gbm":
        volatility, low, high = (np.full(len(chances), value) for value in gbm.volatility)
        return Analysis(series, returns, gbm, None, volatility, low, high, chances)
    fit = sample(returns.moves, model, chains=chains, draws=draws, seed=seed, progress=progress)
    chances[returns.moved] = fit.jump_probability
    volatility, low, high = map(returns.spread, (fit.volatility, fit.low, fit.high))
    return Analysis(series, returns, gbm, fit, volatility, low, high, chances)
