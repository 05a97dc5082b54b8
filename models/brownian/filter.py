"""Implied volatility, carried from tick to tick."""

from typing import NamedTuple

from models.rules import Sport


class VolatilityFilter(NamedTuple):
    slope: float

    @classmethod
    def start(cls, sport: Sport) -> "VolatilityFilter":
        return cls(1 / sport.margin_sd)
