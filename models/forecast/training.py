"""Fitting a forecaster to finished games, and scoring it on others."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from models.events import GameState
from models.forecast.clock import Spot, locate
from models.forecast.fitting import fit_coefficients
from models.forecast.football import winner_piece
from models.forecast.parameters import LiveModels, SportModel
from models.forecast.predict import forecast, margin_piece, points_piece, sudden_death, walk_from
from models.forecast.soccer import goals_piece
from models.forecast.tilt import Piece
from models.markets import Prior
from models.outcomes import LEVEL, MAX_GOALS, TOTALS, Array, Points
from models.scoring import FLOOR
from models.sports import Sport


class PlayedGame(NamedTuple):
    """A finished game. Choose its `states` by the clock, never by how the game went on."""

    game: str
    prior: Prior
    home: int  # the final score
    away: int
    last_period: int
    states: Sequence[GameState]
    market: Sequence[tuple[float, float] | None] = ()  # at each state, the chances of a home win and of a draw


def fit_sport(models: LiveModels, sport: Sport, games: Sequence[PlayedGame], start_games: float = 0) -> SportModel:
    """Refit a forecaster's coefficients. Those in `models` count as `start_games` games of evidence."""
    start = models.sports.get(sport.forecaster, SportModel())
    spots = sorted(_spots(models, sport, games), key=lambda pair: pair[1].left)  # like states pad to like widths
    fitted = dict(start.coefficients)

    def fit(seen: Iterator[tuple[Piece, int]]) -> None:
        fitted.update(fit_coefficients(seen, len(games), start.coefficients, start_games))

    if sport.model == "skellam":
        fit((goals_piece(sport, game.prior, spot), _cell(game, spot.home, spot.away)) for game, spot in spots)
    else:
        usual = [(game, spot) for game, spot in spots if not sudden_death(sport, spot)]
        for kind in (usual, [(game, spot) for game, spot in spots if sudden_death(sport, spot)]):
            fit((margin_piece(sport, walk_from(sport, g.prior, spot)), _margin(sport, g, spot)) for g, spot in kind)
        if sport.forecaster == "nfl":
            decided = [(game, spot) for game, spot in usual if game.home != game.away]
            fit((winner_piece(sport, walk_from(sport, g.prior, spot)), int(g.home > g.away)) for g, spot in decided)
        ended = [(game, spot) for game, spot in usual if not _went_on(sport, game, spot)]
        fit((points_piece(sport, walk_from(sport, g.prior, spot)), g.home + g.away) for g, spot in ended)
    return replace(start, coefficients=fitted, games=len(games))


def game_losses(models: LiveModels, sport: Sport, games: Sequence[PlayedGame]) -> Array:
    """Each game's log loss on its final score, summed over its states, as `forecast` gives it to the engine."""
    losses = dict.fromkeys((game.game for game in games), 0.0)
    for game, spot in _spots(models, sport, games):
        outcomes = forecast(models, sport, game.prior, spot.state).outcomes
        if isinstance(outcomes, Points):
            chances = [outcomes.margin[LEVEL + game.home - game.away], outcomes.total[game.home + game.away]]
        else:
            chances = [outcomes.p.ravel()[_cell(game, spot.home, spot.away)]]
        losses[game.game] -= float(np.log(np.maximum(chances, FLOOR)).sum())
    return np.array(list(losses.values()))


def _spots(models: LiveModels, sport: Sport, games: Sequence[PlayedGame]) -> Iterator[tuple[PlayedGame, Spot]]:
    """The states with play to come, from which the final score can be reached."""
    most = MAX_GOALS if sport.model == "skellam" else LEVEL
    for game in games:
        if abs(game.home - game.away) > LEVEL or game.home + game.away >= len(TOTALS):
            continue
        for state in game.states:
            spot = locate(models, sport, state)
            if 0 < spot.left < 1 and 0 <= game.home - spot.home <= most and 0 <= game.away - spot.away <= most:
                yield game, spot


def _cell(game: PlayedGame, home: int, away: int) -> int:
    return (game.home - home) * (MAX_GOALS + 1) + game.away - away


def _went_on(sport: Sport, game: PlayedGame, spot: Spot) -> bool:
    return game.last_period > max(spot.period, sport.periods)


def _margin(sport: Sport, game: PlayedGame, spot: Spot) -> int:
    return LEVEL if _went_on(sport, game, spot) else LEVEL + game.home - game.away
