"""The Skellam model of soccer: goals still to come are Poisson, and prices imply their rates."""

from models.skellam.fit import GoalFit, fit_goals
from models.skellam.grid import USUAL_DEPENDENCE, result_chances, score_grid, score_grids

__all__ = ["USUAL_DEPENDENCE", "GoalFit", "fit_goals", "result_chances", "score_grid", "score_grids"]
