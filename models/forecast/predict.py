"""Finding a sport's model, and asking it for a forecast."""

from pkgutil import resolve_name

from models.errors import NoEstimate
from models.events import GameState
from models.forecast.model import Forecast, GameModel
from models.forecast.parameters import LiveModels
from models.markets import Prior
from models.rules import Sport


def model_of(models: LiveModels, sport: Sport) -> GameModel:
    """The class that the sport's rules name, with these coefficients."""
    if not sport.has_model:
        raise NoEstimate(f"there is no model of {sport.name}")
    model: GameModel = resolve_name(sport.model_class)(sport, models)
    return model


def forecast(models: LiveModels, sport: Sport, prior: Prior, state: GameState) -> Forecast:
    """How the game will end. Every state has an answer; one that says too little has a large `error`."""
    return model_of(models, sport).forecast(prior, state)


def scoring_left(models: LiveModels, sport: Sport, period: int | None, elapsed_s: float | None) -> float:
    """The share of a game's scoring still to come: 1 before the start, and above 0 in added time and overtime."""
    return model_of(models, sport).left(GameState(0, "", "live", period=period, elapsed_s=elapsed_s))
