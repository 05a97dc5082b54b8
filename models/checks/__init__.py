"""The checks that a signal must pass to get a stake. They guard the data; doubt about an opinion is in its weight."""

from models.checks.consistency import Consistency, Observation, Verdict
from models.checks.rules import (
    CHECKS,
    COVERED,
    GONE,
    Check,
    GameFacts,
    checked,
    checked_together,
    failed_on_game,
    meaning_of,
    warnings_on,
)

__all__ = [
    "CHECKS",
    "COVERED",
    "GONE",
    "Check",
    "Consistency",
    "GameFacts",
    "Observation",
    "Verdict",
    "checked",
    "checked_together",
    "failed_on_game",
    "meaning_of",
    "warnings_on",
]
