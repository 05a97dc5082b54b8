"""Kept only until `fit live` calls `fit_habit` itself."""

from collections.abc import Sequence

from models.forecast.parameters import LiveModels, SportModel
from models.forecast.training import HABIT_GAMES_NEEDED, PlayedGame, fit_habit
from models.rules import Sport
from models.scoring import Interval

QUOTED_GAMES_NEEDED = HABIT_GAMES_NEEDED


def fit_sides(
    models: LiveModels, sport: Sport, games: Sequence[PlayedGame]
) -> tuple[SportModel, dict[float, Interval]]:
    return fit_habit(models, sport, games).model, {}
