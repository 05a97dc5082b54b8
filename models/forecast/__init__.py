"""The independent in-play models: how a game will end, from its prior and its state, never from live prices."""

from models.forecast.clock import scoring_left
from models.forecast.parameters import LiveModels, shipped
from models.forecast.predict import Forecast, forecast

__all__ = ["Forecast", "LiveModels", "forecast", "scoring_left", "shipped"]
