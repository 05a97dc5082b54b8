"""Soccer: Poisson goals along the scoring curve, with rates that answer to cards, the score and the goals so far."""

from functools import lru_cache
from math import log
from typing import Final

import numpy as np

from models.forecast.clock import Spot
from models.forecast.tilt import Piece, within
from models.markets import Prior
from models.outcomes import FURTHER_GOALS, MAX_GOALS, Array
from models.skellam import score_grid

_GAMMA_SHAPE: Final = 10.0  # of the prior on a side's rate; the fitted coefficients say how much of the update to take
_HOME, _AWAY = FURTHER_GOALS


def goals_piece(prior: Prior, spot: Spot) -> Piece:
    """The goals to come. "goals" multiplies both rates; "edge" multiplies the home rate and divides the away rate."""
    left, played = spot.left, 1 - spot.left
    home, away = max(prior.home, 0.01), max(prior.away, 0.01)
    lead = within(spot.lead, 3)
    ahead = within(lead, 1)
    strength = within(log(home / away), 2.5)
    presses = strength * played * (lead * strength <= 0)  # the better side is not ahead
    home_reds, away_reds = min(spot.state.home_reds or 0, 4), min(spot.state.away_reds or 0, 4)
    # Gamma-Poisson: a rate's posterior mean over its prior mean is (k + goals seen) / (k + goals expected).
    home_update = log((_GAMMA_SHAPE + min(spot.home, 8)) / (_GAMMA_SHAPE + home * played))
    away_update = log((_GAMMA_SHAPE + min(spot.away, 8)) / (_GAMMA_SHAPE + away * played))
    features = {
        "goals": {
            "played": played,
            "mid-game": played * left,
            "update": home_update + away_update,
            "red cards": home_reds + away_reds,
            "a side leads": abs(ahead),
            "a side leads, late": abs(ahead) * played,
            "lead beyond one, late": abs(lead - ahead) * played,
            "favourite leads": ahead * strength,
            "favourite presses": abs(presses),
        },
        "edge": {
            "update": home_update - away_update,
            "red cards": away_reds - home_reds,
            "leader": ahead,
            "lead beyond one": lead - ahead,
            "strength, late": strength * played,
            "favourite presses": presses,
            "home, late": played,
        },
        "draw": {
            "played": played,
            "mid-game": played * left,
            "level": played * (lead == 0),
            "mismatch": abs(strength) * played,
        },
        "no goal": {"played": played},
        "winner": {"leader": ahead, "strength": strength * played},
        "swing": {"played": played, "mid-game": played * left},
    }
    base = score_grid(home * left, away * left, prior.dependence * left).p.ravel()
    return Piece(base, _shapes(int(within(spot.lead, 2 * MAX_GOALS))), features)


@lru_cache(maxsize=64)
def _shapes(lead: int) -> Array:
    margin = lead + _HOME - _AWAY
    return np.array(
        [
            _HOME + _AWAY,
            _HOME - _AWAY,
            margin == 0,
            _HOME + _AWAY == 0,
            np.sign(margin) / 2,
            np.minimum(abs(_HOME - _AWAY), 4) ** 2,
        ]
    )
