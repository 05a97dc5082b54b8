"""What the later stages may ask about one game at one tick, each worked out only if they do."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from models.checks import GameFacts, Verdict, failed_on_game
from models.markets import Pick
from models.signals.weighing import Trust
from models.strategy import Basis, Exposure, GameView
from models.weights import MODEL
from tracker.engine.situation import Situation


class Context:
    """A situation, with how far its opinions are trusted and what is already at risk."""

    __slots__ = ("_facts", "_failed", "_verdict", "held", "situation", "trust")

    def __init__(
        self, situation: Situation, trust: Trust, held: Sequence[Exposure], verdict: Callable[[], Verdict] | Verdict
    ) -> None:
        self.situation = situation
        self.trust = trust
        self.held = held
        self._verdict = verdict
        self._facts: GameFacts | None = None
        self._failed: Mapping[str, Basis] | None = None

    def view(self, ground: str, memory: dict[Any, Any]) -> GameView:
        situation = self.situation
        return GameView(situation.listing, situation.sport, situation.market, situation.valuation, self, ground, memory)

    def settled(self) -> "Context":
        """The same, with no tie to anything that may yet change."""
        return Context(self.situation, self.trust, self.held, self.facts.verdict)

    @property
    def facts(self) -> GameFacts:
        if self._facts is None:
            situation = self.situation
            self._facts = GameFacts(
                now_ns=situation.now_ns,
                listing=situation.listing,
                sport=situation.sport,
                state=situation.state,
                playable=situation.playable,
                score=situation.score,
                scored_ns=situation.market.conditions.scored_ns,
                doubts=situation.doubts,
                valuation=situation.valuation,
                verdict=self._verdict() if callable(self._verdict) else self._verdict,
            )
        return self._facts

    @property
    def failed(self) -> Mapping[str, Basis]:
        """The checks on the game's data that fail, each with the least basis that it covers."""
        if self._failed is None:
            self._failed = failed_on_game(self.facts)
        return self._failed

    def passes(self, basis: Basis) -> bool:
        """Whether the data that an opinion of this basis rests on is sound."""
        return not self.failed or basis < min(self.failed.values())

    def exposures(self) -> Sequence[Exposure]:
        return self.held

    def doubts(self) -> tuple[str, ...]:
        return tuple([name for name, least in self.failed.items() if least <= Basis.STATE])

    def model_weight(self, pick: Pick, market: float, model: float) -> float:
        """The least that the model has, on this gap, at any of the game's venues."""
        trust, least = self.trust, None
        for venue in self.situation.market.paces:
            weight = trust.weight_on(trust.weight(venue, MODEL), MODEL, pick, market, model).value
            least = weight if least is None else min(least, weight)
        return least or 0.0

    def allows(self, venue: str) -> bool:
        return self.trust.staking.allows(venue)
