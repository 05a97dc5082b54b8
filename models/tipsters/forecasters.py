"""Venues and models as forecasters of a home win, against the market's consensus at the same moments."""

from collections.abc import Mapping
from typing import Final, NamedTuple

import numpy as np

from models.outcomes import Array
from models.record import MIN_GAMES, interval_by_game
from models.scoring import Interval, brier, log_loss
from models.tipsters.screen import Finding, Rules, findings
from models.tipsters.tips import Indices

DISAGREEMENT: Final = 0.02  # the gap from the market that makes a forecast a tip
_SCORED_AT_ONCE: Final = 100_000  # bounds the memory used


class Forecasts(NamedTuple):
    """One forecaster's chances of a home win, in time order within each game."""

    game: Indices
    chance: Array
    market: Array
    home_won: Array


class Standing(NamedTuple):
    """Scores weigh each game equally."""

    forecaster: str
    finding: Finding
    games: int
    tips: int
    log_loss: float
    brier: float
    gain: Interval  # the market's log loss less its own, at the same moments


def rank(forecasters: Mapping[str, Forecasts], rules: Rules) -> list[Standing]:
    """Best first. Each tips a game once, when it first disagrees with the market, so that tips are independent."""
    records = [_tips(forecasts) for forecasts in forecasters.values()]
    standings = []
    for (name, f), (won, _), finding in zip(forecasters.items(), records, findings(records, rules), strict=True):
        own, squared, market = _scores_by_game(f)
        gain = interval_by_game(market - own, np.arange(len(own)), np.ones(len(own)))
        standings.append(Standing(name, finding, len(own), len(won), float(own.mean()), float(squared.mean()), gain))
    return sorted(standings, key=lambda standing: (standing.games < MIN_GAMES, -standing.gain.value))


def _scores_by_game(f: Forecasts) -> Array:
    """Rows of each game's mean log loss, Brier score, and the market's log loss."""
    games = np.unique(f.game)
    totals = np.zeros((4, len(games)))
    for first in range(0, len(f.game), _SCORED_AT_ONCE):
        game, chance, market, won = (column[first : first + _SCORED_AT_ONCE] for column in f)
        scores = (log_loss(chance, won), brier(chance, won), log_loss(market, won), np.ones(len(game)))
        totals += [np.bincount(np.searchsorted(games, game), score, len(games)) for score in scores]
    return np.asarray(totals[:3] / totals[3])


def _tips(f: Forecasts) -> tuple[Array, Array]:
    apart = np.flatnonzero(np.abs(f.chance - f.market) >= DISAGREEMENT)
    first = apart[np.unique(f.game[apart], return_index=True)[1]]
    home = f.chance[first] > f.market[first]
    return (home == f.home_won[first]) * 1.0, np.where(home, f.market[first], 1 - f.market[first])[None]
