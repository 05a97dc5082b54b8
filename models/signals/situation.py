"""What the gates are told of one game at one tick."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from models.outcomes import Outcomes, toward
from models.signals import grounds
from models.signals.offers import Candidate, Offer
from models.sports import Sport


class View(Protocol):
    """A fit of the market, or a forecast."""

    @property
    def outcomes(self) -> Outcomes: ...


@dataclass(slots=True)
class Situation:
    now_ns: int
    sport: Sport
    in_play: bool
    offers: Sequence[Offer]
    heard_ns: Mapping[str, int]  # when each venue last spoke
    market: View | None = None
    model: View | None = None
    decorrelated: Outcomes | None = None
    blocked: Mapping[str, str] = field(default_factory=dict)  # by ground: why the game allows it no stake
    left: float = 1.0  # the share of the game's scoring still to come
    textbook: View | None = None
    state_ns: int = 0  # when the game's state last changed
    _pooled: dict[float, Outcomes] = field(default_factory=dict, init=False)

    def pooled(self, weight: float) -> Outcomes | None:
        """The market's distribution moved toward the model's, or whichever of the two there is."""
        if self.market and self.model and weight:
            if weight not in self._pooled:
                self._pooled[weight] = toward(self.market.outcomes, self.model.outcomes, weight)
            return self._pooled[weight]
        view = self.market or self.model
        return view.outcomes if view else None

    def staking_outcomes(self, candidates: Iterable[Candidate]) -> Outcomes | None:
        """The one distribution under which these bets are sized together."""
        return self.pooled(max((c.weight for c in candidates if c.ground == grounds.MODEL), default=0.0))
