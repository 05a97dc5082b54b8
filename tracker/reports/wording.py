"""Figures as the reports and their terminal summaries write them."""

from math import isfinite
from typing import Final

from models.scoring import Interval

GENERATED_NOTE: Final = (
    "The prices were generated, with mistakes put in on purpose, so this says nothing of real markets."
)


def percent(share: float | None, *, signed: bool = False) -> str:
    return "" if share is None or not isfinite(share) else f"{share:{'+' if signed else ''}.1%}"


def bounds(interval: Interval | None, style: str = "+.1%") -> str:
    """Empty where the interval has no bounds."""
    return f"{interval.low:{style}} to {interval.high:{style}}" if interval and isfinite(interval.low) else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
