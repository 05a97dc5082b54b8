"""The fitted figures of the in-play models. `python -m studies.forecast_fit` rewrites the shipped ones."""

from functools import cache
from pathlib import Path
from typing import TypeAlias

import msgspec
from msgspec import Struct, field

Terms: TypeAlias = dict[str, dict[str, float]]
"""Numbers by shape and then by feature: a state's feature values, or the coefficients that multiply them."""


class GoalCurve(Struct, frozen=True):
    """When goals come in soccer."""

    halves: tuple[tuple[float, ...], ...]  # each half's share of all goals in equal spans of normal time
    added: tuple[float, ...]  # each half's share of all goals in added time


class SportModel(Struct, frozen=True):
    """One forecaster. With no coefficients it is the plain Skellam or Brownian model."""

    coefficients: Terms = field(default_factory=dict)
    games: int = 0  # how many it was fitted on
    fitted_on: tuple[str, ...] = ()  # the user's own games among them, which are no evidence for a stake weight
    gamma: float = 0.0  # of the decorrelated model; 0 for the default
    habit: Terms = field(default_factory=dict)  # the regression of live prices on state; empty until one is fitted
    habit_games: int = 0


class LiveModels(Struct, frozen=True):
    curve: GoalCurve
    sports: dict[str, SportModel]  # by `Sport.forecaster`

    def with_sport(self, forecaster: str, model: SportModel) -> "LiveModels":
        return LiveModels(self.curve, self.sports | {forecaster: model})


@cache
def shipped() -> LiveModels:
    return msgspec.json.decode(Path(__file__).with_name("shipped.json").read_bytes(), type=LiveModels)
