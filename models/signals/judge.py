"""From candidates to verdicts: the stake probability, and the gates that each must pass."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import hypot
from statistics import NormalDist
from typing import Final, Protocol

from msgspec.structs import replace

from models.events import SECOND_NS
from models.markets import Pick
from models.outcomes import Outcomes, fair_probability, toward
from models.signals import gates, grounds
from models.signals.offers import Candidate, Key, Offer
from models.signals.policy import Staking
from models.signals.sizing import LEAST_STAKE, most_stake
from models.signals.weights import Weights

SCORE_LAG_NS: Final = 75 * SECOND_NS  # the longest that a working score feed runs behind the prices
PRICE_LAG_NS: Final = 20 * SECOND_NS  # and that prices run behind the score
STUCK_NS: Final = 240 * SECOND_NS
WARM_UP_NS: Final = 60 * SECOND_NS  # of prices, before a lag can be ruled out
TRAIL_STEP_NS: Final = 3 * SECOND_NS
CONFIRM_S: Final = 30  # in play, how long two markets or venues must disagree before one is thought wrong
LARGEST_GAP: Final = 0.25  # in probability
LARGEST_ODDS_RATIO: Final = 4.0
LARGEST_EDGE: Final = 0.3
LARGEST_ARBITRAGE: Final = 0.1
TAIL: Final = 0.04
WIDTH_ERROR: Final = 0.2  # of the sd of a distribution of points
_NORMAL: Final = NormalDist()


class View(Protocol):
    """A fit of the market, or a forecast."""

    @property
    def outcomes(self) -> Outcomes: ...


@dataclass(slots=True)
class Situation:
    """What is known of one game at one tick."""

    now_ns: int
    sport: str
    in_play: bool
    offers: Sequence[Offer]
    heard_ns: Mapping[str, int]  # when each venue last spoke
    market: View | None = None
    model: View | None = None
    decorrelated: Outcomes | None = None
    blocked: Mapping[str, str] = field(default_factory=dict)  # by ground: why the game allows it no stake
    coarseness: float = 0.0  # the sport's grain over the sd of the margin still to come
    textbook: View | None = None
    state_ns: int = 0  # when the game's state last changed

    def pooled(self, weight: float) -> Outcomes | None:
        """The market's distribution moved toward the model's, or whichever of the two there is."""
        if self.market and self.model and weight:
            return toward(self.market.outcomes, self.model.outcomes, weight)
        view = self.market or self.model
        return view.outcomes if view else None

    def staking_outcomes(self, candidates: Iterable[Candidate]) -> Outcomes | None:
        """The one distribution under which these bets are sized together."""
        return self.pooled(max((c.weight for c in candidates if c.ground == grounds.MODEL), default=0.0))


class Trail:
    """Recent views, a few seconds apart."""

    def __init__(self) -> None:
        self._views: deque[tuple[int, View]] = deque()

    def add(self, view: View, now_ns: int, keep_from_ns: int) -> None:
        views = self._views
        if not views or (view is not views[-1][1] and now_ns - views[-1][0] >= TRAIL_STEP_NS):
            views.append((now_ns, view))
        while len(views) > 1 and views[1][0] <= keep_from_ns:
            views.popleft()

    def reaches(self, ts_ns: int) -> bool:
        return bool(self._views) and self._views[0][0] <= ts_ns

    def probabilities(self, pick: Pick, since_ns: int = 0) -> Iterator[float]:
        """The pick's probability in each view that was held at some time since then."""
        for ts_ns, view in reversed(self._views):
            if (probability := fair_probability(view.outcomes, pick)) is not None:
                yield probability
            if ts_ns <= since_ns:
                return


def pool(market: float, opinion: float, weight: float) -> float:
    """Move a probability toward an opinion, by `weight` of the way in log odds."""
    wins: float = market ** (1 - weight) * opinion**weight
    loses: float = (1 - market) ** (1 - weight) * (1 - opinion) ** weight
    return wins / (wins + loses) if wins + loses > 0 else market


class Judge:
    """Judges one game's candidates, remembering what it needs of the recent past."""

    def __init__(self) -> None:
        self._markets = Trail()
        self._models = Trail()
        self._since_ns: dict[Key, int] = {}

    def remember(self, situation: Situation) -> None:
        now_ns = situation.now_ns
        if situation.market:  # a state that has stopped changing may be a feed that has stuck
            self._markets.add(situation.market, now_ns, max(situation.state_ns, now_ns - STUCK_NS) - SCORE_LAG_NS)
        if situation.model:
            self._models.add(situation.model, now_ns, now_ns - SCORE_LAG_NS - PRICE_LAG_NS)

    def judge(self, candidates: Iterable[Candidate], situation: Situation, weights: Weights, staking: Staking) -> None:
        """Give each candidate its stake probability and, if it fails a gate, the reason."""
        since_ns = {}
        for candidate in candidates:
            weigh(candidate, situation, weights)
            candidate.reason = (
                candidate.offer.problem or situation.blocked.get(candidate.ground) or _implausible(candidate)
            )
            if candidate.offer.problem is None:
                key = candidate.key
                since_ns[key] = self._since_ns.get(key, situation.now_ns)
                candidate.reason = (
                    candidate.reason
                    or self._too_soon(candidate, situation, since_ns[key])
                    or self._too_thin(candidate, situation, staking)
                )
        self._since_ns = since_ns

    def appraise(self, candidate: Candidate, situation: Situation, weights: Weights, staking: Staking) -> None:
        """Judge a price from outside the feeds. The model counts only as far as it would for a signal."""
        if grounds.MODEL in situation.blocked or _implausible(candidate) or situation.model is None:
            candidate.opinion = candidate.market
        elif situation.in_play:
            lean = replace(candidate, lay=candidate.opinion < candidate.market)
            candidate.opinion = pool(candidate.market, candidate.opinion, self.standing(lean, situation))
        weigh(candidate, situation, weights)
        candidate.reason = candidate.offer.problem or situation.blocked.get(grounds.CROSS_VENUE)
        if candidate.reason is None and candidate.edge > LARGEST_EDGE:
            candidate.reason = gates.TOO_LARGE
        elif candidate.reason is None and candidate.edge <= staking.min_edge:
            candidate.reason = gates.NO_EDGE

    def _too_soon(self, candidate: Candidate, situation: Situation, since_ns: int) -> str | None:
        wait_s, venues = candidate.offer.terms.delay_s, [candidate.offer.venue]
        if situation.in_play and candidate.ground in (grounds.CROSS_MARKET, grounds.CROSS_VENUE):
            wait_s = max(wait_s, CONFIRM_S)
        if situation.in_play and candidate.ground in (grounds.CROSS_VENUE, grounds.ARBITRAGE):
            venues = [
                o.venue for o in situation.offers if o.pick.market == candidate.offer.pick.market and not o.problem
            ]
        if any(situation.heard_ns[venue] < since_ns + wait_s * SECOND_NS for venue in venues):
            return gates.UNCONFIRMED
        return None

    def _too_thin(self, candidate: Candidate, situation: Situation, staking: Staking) -> str | None:
        if candidate.ground != grounds.ARBITRAGE:
            if reason := self._weak(candidate, situation, staking):
                return reason
        elif candidate.edge <= staking.min_edge:
            return gates.NO_EDGE
        if most_stake(candidate, staking) < LEAST_STAKE:
            return gates.NO_SIZE
        return None if staking.allows(candidate.offer.venue) else gates.OTHER_VENUE

    def _weak(self, candidate: Candidate, situation: Situation, staking: Staking) -> str | None:
        book_error = candidate.offer.priced.error if candidate.offer.priced else 1.0
        gap = candidate.direction * (candidate.opinion - candidate.market)
        standing = 1.0
        if candidate.ground == grounds.MODEL:
            if situation.decorrelated:
                other = fair_probability(situation.decorrelated, candidate.offer.pick) or 0.0
                if candidate.direction * (other - candidate.market) <= 0:
                    return gates.WRONG_SIDE
            if situation.in_play and (standing := self.standing(candidate, situation)) < 0.5:
                return gates.SCORE_MAY_LAG
            if (
                situation.in_play
                and not candidate.tested
                and _textbook_share(candidate, situation) - (1 - standing) < 0.5
            ):
                return gates.TUNING
        error = hypot(candidate.opinion_error, book_error, _shape_error(candidate, situation.coarseness))
        # Among a game's dozens of markets, some will miss our own fit by one error with nothing wrong.
        if gap < error * (2 if candidate.ground == grounds.CROSS_MARKET else 1):
            return gates.WITHIN_ERROR
        if candidate.weight <= 0:
            return gates.NO_WEIGHT
        if candidate.edge <= staking.min_edge:
            return gates.NO_EDGE
        cautious = candidate.market + standing * (candidate.fair - candidate.market)
        if candidate.edge_at(cautious - candidate.direction * book_error / 2) <= 0:
            return gates.WITHIN_ERROR
        return None

    def standing(self, candidate: Candidate, situation: Situation) -> float:
        """The share of the model's disagreement that no lag between score and prices could account for.

        With a late score, today's model matches the market of a little while ago; with late prices, the reverse. So
        the disagreement is taken between the nearest of the recent views on each side.
        """
        pick, sign = candidate.offer.pick, candidate.direction
        fitted = fair_probability(situation.market.outcomes, pick) if situation.market else None
        if fitted is None or not self._markets.reaches(situation.now_ns - WARM_UP_NS):
            return 0.0
        market_moved = max(sign * (p - fitted) for p in (fitted, *self._markets.probabilities(pick)))
        model_moved = max(
            sign * (candidate.opinion - p)
            for p in (candidate.opinion, *self._models.probabilities(pick, candidate.offer.moved_ns - PRICE_LAG_NS))
        )
        gap = sign * (candidate.opinion - candidate.market)
        return max(1 - (market_moved + model_moved) / gap, 0.0) if gap > 0 else 0.0


def weigh(candidate: Candidate, situation: Situation, weights: Weights) -> None:
    """Set the stake probability.

    The model's comes from one distribution pooled over the whole game. Where our fit of the market misses this
    selection's own price, that would flatter one side, so it is held to what pooling the selection alone gives.
    """
    weight = weights.get(situation.sport, candidate.offer.venue, candidate.ground)
    candidate.weight, candidate.tested, candidate.evidence = weight.value, weight.tested, weight.evidence
    candidate.fair = pool(candidate.market, candidate.opinion, weight.value)
    if situation.market is None or candidate.offer.problem or candidate.ground in situation.blocked:
        return
    outcomes = situation.pooled(weight.value if candidate.ground == grounds.MODEL else 0.0) or situation.market.outcomes
    wins, loses = (float(share[0]) for share in outcomes.chances((candidate.offer.pick,)))
    if wins > 0 and loses > 0:
        candidate.decided = wins + loses
        if candidate.ground == grounds.MODEL:
            candidate.fair = min(candidate.fair, wins / (wins + loses), key=candidate.chance)


def _textbook_share(candidate: Candidate, situation: Situation) -> float:
    """How much of the model's disagreement the textbook model shares. The rest is only as good as our fitting."""
    plain = fair_probability(situation.textbook.outcomes, candidate.offer.pick) if situation.textbook else None
    return 0.0 if plain is None else (plain - candidate.market) / (candidate.opinion - candidate.market)


def _shape_error(candidate: Candidate, coarseness: float) -> float:
    """How far a smooth distribution of points may be off at one line, by its lumps and by its width.

    The models are scored on who wins, so their moneyline needs no such allowance.
    """
    scored = candidate.ground == grounds.MODEL and candidate.offer.pick.market.kind == "moneyline"
    if not coarseness or scored or candidate.ground == grounds.CROSS_VENUE:
        return 0.0
    z = _NORMAL.inv_cdf(candidate.opinion)
    return _NORMAL.pdf(z) * hypot(coarseness, WIDTH_ERROR * z)


def _implausible(candidate: Candidate) -> str | None:
    if candidate.ground == grounds.ARBITRAGE:
        return gates.TOO_LARGE if candidate.edge > LARGEST_ARBITRAGE else None
    low, high = sorted((candidate.market, candidate.opinion))
    odds_apart = high * (1 - low) > LARGEST_ODDS_RATIO * low * (1 - high)
    if high - low > LARGEST_GAP or candidate.edge > LARGEST_EDGE:
        return gates.TOO_LARGE
    if low < TAIL or high > 1 - TAIL:
        return gates.TAIL
    return gates.TOO_LARGE if odds_apart else None
