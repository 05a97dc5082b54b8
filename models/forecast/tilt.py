"""The form that every in-play model takes: a plain distribution, reshaped by the state of the game.

    chance(outcome) ∝ base(outcome) * exp(Σ coefficient * feature(state) * shape(outcome))

A shape is a function of the outcome, such as the goals to come or whether the game ends level. The likelihood is
concave in the coefficients, so one fitter serves every sport. Every feature is 0 at the start, where the forecast is
therefore the prior's own distribution.
"""

from typing import Final, NamedTuple

import numpy as np

from models.forecast.parameters import Terms
from models.outcomes import Array

MAX_TILT: Final = 20.0  # so that no state, however absurd, revives an outcome from the far tail


class Piece(NamedTuple):
    """One distribution to reshape."""

    base: Array
    shapes: Array  # a row for each key of `features`, in order, and a column for each outcome
    features: Terms


def dial(features: dict[str, float], coefficients: dict[str, float] | None) -> float:
    """How strongly one shape applies."""
    total = 0.0
    if coefficients:
        for name, value in features.items():
            total += value * coefficients.get(name, 0.0)
    return total


def tilt(piece: Piece, coefficients: Terms) -> Array:
    dials = np.array([dial(features, coefficients.get(shape)) for shape, features in piece.features.items()])
    chances: Array = piece.base * np.exp(np.minimum(dials.dot(piece.shapes), MAX_TILT))
    chances /= chances.sum()
    return chances


def within(value: float, limit: float) -> float:
    """Hold a feature to the range that real games cover."""
    return -limit if value < -limit else limit if value > limit else value
