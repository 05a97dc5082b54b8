"""The Brownian model of high-scoring sports: win probability, implied volatility and the fan of possible leads."""

from models.brownian.distribution import bell, overtime, points
from models.brownian.fit import MarginFit, fit_margin
from models.brownian.formulas import implied_volatility, lead_fan, lead_paths, remaining_volatility, win_probability

__all__ = [
    "MarginFit",
    "bell",
    "fit_margin",
    "implied_volatility",
    "lead_fan",
    "lead_paths",
    "overtime",
    "points",
    "remaining_volatility",
    "win_probability",
]
