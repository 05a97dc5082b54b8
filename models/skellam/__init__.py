"""The Skellam model of soccer: goals still to come are Poisson, and prices imply their rates."""

from models.skellam.fit import GoalFit, fit_goals
from models.skellam.grid import USUAL_DEPENDENCE, result_chances, score_grid, score_grids
from models.skellam.matrix import MatrixRates, rates_from_matrix
from models.skellam.quick import Rates, fit_many, rates_from_1x2

__all__ = [
    "USUAL_DEPENDENCE",
    "GoalFit",
    "MatrixRates",
    "Rates",
    "fit_goals",
    "fit_many",
    "rates_from_1x2",
    "rates_from_matrix",
    "result_chances",
    "score_grid",
    "score_grids",
]
