"""The forecast that the engine asks for on each tick."""

from typing import Final, NamedTuple

import numpy as np

from models.brownian.distribution import overtime, with_home_chance
from models.events import GameState
from models.forecast.clock import Spot, locate
from models.forecast.explain import explain
from models.forecast.football import (
    after_extra_point,
    drive_points,
    football_piece,
    sudden_death_margins,
    sudden_death_piece,
    winner_piece,
)
from models.forecast.margins import (
    FADE,
    Walk,
    afl_piece,
    basketball_piece,
    basketball_total_piece,
    overtime_total,
    total_piece,
    walk,
)
from models.forecast.parameters import LiveModels, SportModel
from models.forecast.soccer import goals_piece
from models.forecast.tilt import Piece, dial, tilt, within
from models.markets import Prior
from models.outcomes import FURTHER_GOALS, LEVEL, MARGINS, MAX_GOALS, TOTALS, Array, Outcomes, Points, ScoreGrid
from models.skellam import score_grid
from models.sports import Sport

_PIECES: Final = {"nfl": football_piece, "nba": basketball_piece, "afl": afl_piece}
_PLAIN: Final = SportModel()
_MARGIN_SIGNS: Final = np.sign(MARGINS)


class Forecast(NamedTuple):
    outcomes: Outcomes  # calibrated: the distribution to move a stake probability toward
    error: float  # the standard error of a typical selection's log-odds
    drivers: tuple[str, ...]  # short phrases for what the forecast rests on
    decorrelated: Outcomes | None  # overstates its edges, so it only picks the side
    gamma: float
    expected: tuple[float, float]  # goals or points still to come, home and away


def forecast(models: LiveModels, sport: Sport, prior: Prior, state: GameState) -> Forecast:
    """How the game will end. Every state has an answer; one that says too little has a large `error`."""
    model = models.sports.get(sport.forecaster, _PLAIN)
    spot = locate(models, sport, state)
    error, drivers = explain(sport, spot)
    outcomes: Outcomes
    if sport.model == "skellam":
        outcomes, expected = _goals(model, sport, prior, spot)
    else:
        outcomes, expected = _points(model, sport, prior, spot)
    if not model.decorrelation or sport.name != sport.forecaster or not spot.left:
        return Forecast(outcomes, error, drivers, None, 0.0, expected)
    return Forecast(outcomes, error, drivers, _decorrelate(model, sport, prior, spot, outcomes), model.gamma, expected)


def sudden_death(sport: Sport, spot: Spot) -> bool:
    return spot.overtime and sport.forecaster == "nfl"


def walk_from(sport: Sport, prior: Prior, spot: Spot) -> Walk:
    return walk(sport, prior, after_extra_point(spot) if sport.forecaster == "nfl" else spot)


def margin_piece(sport: Sport, now: Walk) -> Piece:
    """The margin when this stretch of play ends: regulation, or a period of overtime."""
    return (sudden_death_piece if sudden_death(sport, now.spot) else _PIECES[sport.forecaster])(sport, now)


def points_piece(sport: Sport, now: Walk) -> Piece:
    if sport.forecaster == "nba":
        return basketball_total_piece(sport, now)
    return total_piece(sport, now, drive_points(now.spot) if sport.forecaster == "nfl" else {})


def _goals(model: SportModel, sport: Sport, prior: Prior, spot: Spot) -> tuple[ScoreGrid, tuple[float, float]]:
    if not spot.left:
        return score_grid(0.0, 0.0, 0.0, spot.home, spot.away), (0.0, 0.0)
    chances = tilt(goals_piece(sport, prior, spot), model.coefficients)
    home, away = FURTHER_GOALS.dot(chances).tolist()
    return ScoreGrid(spot.home, spot.away, chances.reshape(MAX_GOALS + 1, -1)), (home, away)


def _points(model: SportModel, sport: Sport, prior: Prior, spot: Spot) -> tuple[Points, tuple[float, float]]:
    now = walk_from(sport, prior, spot)
    margin, total = now.plain.margin, now.plain.total
    if spot.left:
        margin = tilt(margin_piece(sport, now), model.coefficients)
        if sudden_death(sport, spot):
            total = _sudden_death_total(now.spot, margin)
        else:
            total = tilt(points_piece(sport, now), model.coefficients)
            # The prior's total already allows for overtime. Football's adds too few points to matter until late.
            level = float(margin[LEVEL]) * (1 - spot.left**FADE if sport.forecaster == "nba" else 1 - 4 * spot.left)
            if sport.overtime_s and level > 1e-4:
                total += level * (overtime_total(sport, now) - total)
            margin = _play_on(sport, prior, now, margin)
            if sport.forecaster == "nfl" and "win" in model.coefficients:
                home = float(tilt(winner_piece(sport, now), model.coefficients)[1])
                margin = with_home_chance(Points(margin, total), home).margin
    elif sport.overtime_s and not spot.lead and spot.state.status != "final" and not _tied(sport, spot):
        margin, total = _play_on(sport, prior, now, margin), overtime_total(sport, now)
    swing, more = float(margin.dot(MARGINS)) - now.lead, float(total.dot(TOTALS)) - spot.home - spot.away
    return Points(margin, total), (max((more + swing) / 2, 0.0), max((more - swing) / 2, 0.0))


def _tied(sport: Sport, spot: Spot) -> bool:
    return spot.overtime and sport.name == "nfl"


def _play_on(sport: Sport, prior: Prior, now: Walk, margin: Array) -> Array:
    """Settle a level game in overtime: as the prior's prices did at the start, and as games really go by the end."""
    drift = (prior.home - prior.away) * now.played
    if sport.name == "nfl":
        # Sudden death takes over from the Brownian overtime, with the slope of a win probability over six minutes.
        sudden = float(margin[LEVEL]) * now.played
        margin[LEVEL] -= sudden
        lean = within(0.3 * drift / sport.margin_sd, 0.6)
        ends: Array = overtime(sport, margin, drift) + sudden_death_margins(0) * (
            sudden + sudden * lean * _MARGIN_SIGNS
        )
        return ends
    return overtime(sport, margin, drift)


def _sudden_death_total(spot: Spot, margin: Array) -> Array:
    """The points to come are the swing in the margin, but for a reply that ties and is then outscored."""
    totals = np.minimum(spot.home + spot.away + abs(MARGINS - spot.lead), TOTALS[-1])
    return np.bincount(totals.astype(np.intp), margin, len(TOTALS)).astype(np.float64)


def _result_signs(outcomes: Outcomes) -> tuple[Array, Array]:
    """The chance of each end, and whether it is a home win (1), a draw (0) or an away win (-1)."""
    if isinstance(outcomes, Points):
        return outcomes.margin, _MARGIN_SIGNS
    return outcomes.p.ravel(), np.sign(
        FURTHER_GOALS[0] - FURTHER_GOALS[1] + (outcomes.home_score - outcomes.away_score)
    )


def side_features(sport: Sport, prior: Prior, spot: Spot) -> dict[str, float]:
    """What the decorrelated model may lean on, in standard deviations of the rest of the game."""
    sd = sport.margin_sd * (spot.left + 0.02) ** 0.5
    return {
        "lead": within(spot.lead / sd, 3),
        "strength": within((prior.home - prior.away) * spot.left / sd, 3),
        "lead, late": within(spot.lead / sd, 3) * (1 - spot.left),
    }


def _decorrelate(model: SportModel, sport: Sport, prior: Prior, spot: Spot, outcomes: Outcomes) -> Outcomes:
    """Move the log-odds of a home win against an away win by what the decorrelation loss taught."""
    chances, signs = _result_signs(outcomes)
    moved = chances * np.exp(signs * (dial(side_features(sport, prior, spot), model.decorrelation) / 2))
    moved /= moved.sum()
    if isinstance(outcomes, Points):
        return Points(moved, outcomes.total)
    return ScoreGrid(spot.home, spot.away, moved.reshape(outcomes.p.shape))
