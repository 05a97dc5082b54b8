"""Fitting a sport's model to finished games, and scoring it on others."""

from collections.abc import Iterator, Sequence
from math import log
from typing import Final, NamedTuple

import numpy as np
from msgspec.structs import replace

from models.forecast.fitting import fit_coefficients
from models.forecast.habit import Textbook, habitual_price, regress
from models.forecast.model import GameModel, PlayedGame
from models.forecast.parameters import LiveModels, SportModel, Terms
from models.forecast.predict import model_of
from models.outcomes import Array, Result
from models.rules import Sport
from models.scoring import FLOOR

__all__ = ["HABIT_GAMES_NEEDED", "HabitFit", "PlayedGame", "fit_habit", "fit_sport", "game_losses"]

HABIT_GAMES_NEEDED: Final = 30

Quotes = list[tuple[Textbook, Result]]


class HabitFit(NamedTuple):
    """The model to save, and what to tell the user."""

    model: SportModel
    games: int  # that had live prices
    before: float | None  # the textbook's root mean square miss of the home price, on the later half of the games
    after: float | None  # and that of a regression on the earlier half
    evidence: str


def fit_sport(models: LiveModels, sport: Sport, games: Sequence[PlayedGame], start_games: float = 0) -> SportModel:
    """Refit a sport's coefficients. Those in `models` count as `start_games` games of evidence."""
    model = model_of(models, sport)
    start = model.saved.coefficients
    fitted = dict(start)
    for lesson in model.lessons(games):
        fitted |= fit_coefficients(lesson, len(games), start, start_games)
    return replace(model.saved, coefficients=fitted, games=len(games))


def game_losses(models: LiveModels, sport: Sport, games: Sequence[PlayedGame]) -> Array:
    """Each game's log loss on its final score, summed over its states, as the engine would forecast them."""
    model = model_of(models, sport)
    return np.array([-sum(log(max(chance, FLOOR)) for chance in model.score_chances(game)) for game in games])


def fit_habit(models: LiveModels, sport: Sport, games: Sequence[PlayedGame]) -> HabitFit:
    """Regress live prices on state, for the decorrelated model. The games are in time order; results are not used.

    The regression is kept only if one on the earlier half predicts the later half's prices better than the textbook.
    """
    model = model_of(models, sport)
    quoted = [quotes for game in games if (quotes := list(_quotes(model, game)))]
    if len(quoted) < HABIT_GAMES_NEEDED:
        text = f"Unchanged: the market's usual price needs {HABIT_GAMES_NEEDED} real games with live prices and state."
        return HabitFit(model.saved, len(quoted), None, None, text)
    half = len(quoted) // 2
    earlier, later = ([quote for quotes in part for quote in quotes] for part in (quoted[:half], quoted[half:]))
    before, after = _miss(later, {}), _miss(later, regress(earlier, half, sport.can_draw))
    text = (
        f"on {len(quoted) - half} later games, a regression on the first {half} misses the live price by "
        f"{100 * after:.1f} points, and the textbook formula by {100 * before:.1f}."
    )
    if after >= before:
        return HabitFit(model.saved, len(quoted), before, after, f"Unchanged: {text}")
    habit = regress(earlier + later, len(quoted), sport.can_draw)
    fitted = replace(model.saved, habit=habit, habit_games=len(quoted))
    return HabitFit(fitted, len(quoted), before, after, f"Refitted: {text}")


def _quotes(model: GameModel, game: PlayedGame) -> Iterator[tuple[Textbook, Result]]:
    for state, market in zip(game.states, game.market, strict=False):
        if market and model.sport.playable(state) and model.left(state) < 1:  # at the start it is the closing price
            home, draw = market
            yield model.forecast(game.prior, state).textbook, Result(home, draw, max(1 - home - draw, 0.0))


def _miss(quotes: Quotes, habit: Terms) -> float:
    gaps = np.array([habitual_price(now, habit).home - market.home for now, market in quotes])
    return float(np.sqrt(np.mean(gaps**2)))
