"""How much of a disagreement could be nothing but one source running behind another.

A late score, a late price and a slow venue each look like an edge. Each also leaves a trace: the two sides agreed a
little while ago. So a disagreement counts only as far as it holds between their recent views too.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from typing import Final, Generic, TypeVar

from models.brownian.formulas import normal_cdf, probit
from models.events import SECOND_NS
from models.markets import Pick
from models.outcomes import fair_probability
from models.signals.offers import Candidate, Offer
from models.signals.situation import Situation, View

SCORE_LAG_NS: Final = 75 * SECOND_NS  # the longest that a working score feed runs behind the prices
PRICE_LAG_NS: Final = 20 * SECOND_NS  # and that prices run behind the score
VENUE_LAG_NS: Final = 120 * SECOND_NS  # and that one venue runs behind another in play
PRE_GAME_LAG_NS: Final = 600 * SECOND_NS
STUCK_NS: Final = 240 * SECOND_NS
WARM_UP_NS: Final = 60 * SECOND_NS  # of prices in play, before a lag can be ruled out
STEP_NS: Final = 3 * SECOND_NS

T = TypeVar("T")


class _Trail(Generic[T]):
    """Recent values, a few seconds apart."""

    def __init__(self) -> None:
        self._values: deque[tuple[int, T]] = deque()

    def add(self, value: T, now_ns: int, keep_from_ns: int) -> None:
        values = self._values
        if not values or now_ns - values[-1][0] >= STEP_NS:
            values.append((now_ns, value))
        while len(values) > 1 and values[1][0] <= keep_from_ns:
            values.popleft()

    def since(self, since_ns: int = 0) -> Iterator[tuple[int, T]]:
        """Each value that was held at some time since then, the newest first."""
        for ts_ns, value in reversed(self._values):
            yield ts_ns, value
            if ts_ns <= since_ns:
                return


class _Recalled(dict[Pick, float | None]):
    """A past view, which is asked about the same picks on tick after tick."""

    def __init__(self, view: View) -> None:
        self.view = view

    def __missing__(self, pick: Pick) -> float | None:
        return self.setdefault(pick, fair_probability(self.view.outcomes, pick))


class Lags:
    """One game's recent past."""

    def __init__(self) -> None:
        self._markets = _Trail[_Recalled]()
        self._models = _Trail[_Recalled]()
        self._offers = _Trail[Sequence[Offer]]()

    def remember(self, situation: Situation) -> None:
        now_ns = situation.now_ns
        if situation.market:  # a state that has stopped changing may be a feed that has stuck
            self._markets.add(
                _Recalled(situation.market), now_ns, max(situation.state_ns, now_ns - STUCK_NS) - SCORE_LAG_NS
            )
        if situation.model:
            self._models.add(_Recalled(situation.model), now_ns, now_ns - SCORE_LAG_NS - PRICE_LAG_NS)
        if len(situation.heard_ns) > 1:
            self._offers.add(
                situation.offers, now_ns, now_ns - (VENUE_LAG_NS if situation.in_play else PRE_GAME_LAG_NS)
            )

    def model_share(self, candidate: Candidate, situation: Situation) -> float:
        """The share of the model's disagreement that no lag between score and prices could account for."""
        pick, sign = candidate.offer.pick, candidate.direction
        fitted = fair_probability(situation.market.outcomes, pick) if situation.market else None
        markets = list(self._markets.since())
        if fitted is None or not markets or markets[-1][0] > situation.now_ns - WARM_UP_NS:
            return 0.0
        models = self._models.since(candidate.offer.moved_ns - PRICE_LAG_NS)
        market_moved = max(sign * (p - fitted) for p in (fitted, *_probabilities(markets, pick)))
        model_moved = max(sign * (candidate.opinion - p) for p in (candidate.opinion, *_probabilities(models, pick)))
        return _share_left(candidate, market_moved + model_moved + _unreported_points(candidate, situation))

    def venue_share(self, candidate: Candidate, situation: Situation) -> float:
        """The share of a disagreement with other venues that is not just this one having moved first."""
        offer = candidate.offer
        past = [
            (ts_ns, old.priced.probability)
            for ts_ns, offers in self._offers.since()
            for old in offers
            if old.priced and old.venue == offer.venue and old.pick == offer.pick
        ]
        if situation.in_play and not (past and past[-1][0] <= situation.now_ns - WARM_UP_NS):
            return 0.0
        return _share_left(candidate, max([0.0] + [candidate.direction * (p - candidate.market) for _, p in past]))


def _unreported_points(candidate: Candidate, situation: Situation) -> float:
    """A score that is steadily late always hides a few points, which flatters the under and leaves no other trace."""
    sport, selection = situation.sport, candidate.offer.pick.selection
    if sport.model != "brownian" or selection != ("over" if candidate.lay else "under"):
        return 0.0
    hidden = sport.mean_total * SCORE_LAG_NS / SECOND_NS / sport.regulation_s / (sport.total_sd * sqrt(situation.left))
    return abs(candidate.opinion - normal_cdf(probit(candidate.opinion) - candidate.direction * hidden))


def _probabilities(views: Iterable[tuple[int, _Recalled]], pick: Pick) -> list[float]:
    return [p for _, view in views if (p := view[pick]) is not None]


def _share_left(candidate: Candidate, moved: float) -> float:
    gap = candidate.direction * (candidate.opinion - candidate.market)
    return max(1 - moved / gap, 0.0) if gap > 0 else 0.0
