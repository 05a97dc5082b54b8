"""What a download stored, and what it left out and why."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from typing import NamedTuple

from feeds.past.games import Reason, Skipped


class Loss(Enum):
    """What was left out."""

    DAY = "days not listed"
    PRICES = "games skipped"
    PLAYS = "games without its plays"


class Cause(NamedTuple):
    loss: Loss
    feed: str
    reason: Reason


class Omission(NamedTuple):
    name: str  # of the game or the day
    why: str


@dataclass
class Tally:
    """Counts games, not files: one that two venues list is one game."""

    stored: int = 0  # new, or added to
    unchanged: int = 0
    skipped: int = 0  # listed by a venue, and stored from none
    with_plays: int = 0  # of those stored or unchanged
    missing_contracts: int = 0
    requests: int = 0
    empty_days: dict[str, list[date]] = field(default_factory=lambda: defaultdict(list))  # by feed
    omissions: dict[Cause, list[Omission]] = field(default_factory=lambda: defaultdict(list))

    def omit(self, loss: Loss, feed: str, name: str, skipped: Skipped) -> None:
        self.omissions[Cause(loss, feed, skipped.reason)].append(Omission(name, str(skipped)))

    @property
    def failed(self) -> bool:
        """Whether a service failed, so that running again may bring more."""
        return any(cause.reason is Reason.FAILED for cause in self.omissions)
