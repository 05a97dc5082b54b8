"""The independent in-play models: how a game will end, from its prior and its state, never from live prices.

This package has what they share. Each sport's own is in its folder of `models.sports`.
"""

from models.forecast.model import Forecast, GameModel
from models.forecast.parameters import LiveModels, shipped
from models.forecast.predict import forecast, model_of, scoring_left

__all__ = ["Forecast", "GameModel", "LiveModels", "forecast", "model_of", "scoring_left", "shipped"]
