"""From candidates to verdicts: the stake probability, and the gates that each must pass."""

from collections.abc import Iterable
from math import hypot, sqrt
from statistics import NormalDist
from typing import Final

from msgspec.structs import replace

from models.events import SECOND_NS
from models.outcomes import fair_probability
from models.signals import gates, grounds
from models.signals.lags import Lags
from models.signals.offers import Candidate, Key
from models.signals.policy import Staking
from models.signals.situation import Situation
from models.signals.sizing import LEAST_STAKE, most_stake
from models.signals.weights import Weights

CONFIRM_S: Final = 30  # in play, how long two markets or venues must disagree before one is thought wrong
LARGEST_GAP: Final = 0.25  # in probability
LARGEST_ODDS_RATIO: Final = 4.0
LARGEST_EDGE: Final = 0.3
LARGEST_ARBITRAGE: Final = 0.1
TAIL: Final = 0.04
LEAST_STANDING: Final = 0.5  # the share of a disagreement that must be left when lags are allowed for
WIDTH_ERROR: Final = 0.2  # of the sd of a distribution of points
TOTAL_ERROR: Final = 0.1  # of a total, in its sds
_NORMAL: Final = NormalDist()


def pool(market: float, opinion: float, weight: float) -> float:
    """Move a probability toward an opinion, by `weight` of the way in log odds."""
    wins: float = market ** (1 - weight) * opinion**weight
    loses: float = (1 - market) ** (1 - weight) * (1 - opinion) ** weight
    return wins / (wins + loses) if wins + loses > 0 else market


class Judge:
    """Judges one game's candidates, remembering what it needs of the recent past."""

    def __init__(self) -> None:
        self._lags = Lags()
        self._latest: Situation | None = None
        self._since_ns: dict[Key, int] = {}

    def judge(self, candidates: Iterable[Candidate], situation: Situation, weights: Weights, staking: Staking) -> None:
        """Give each candidate its stake probability and, if it fails a gate, the reason."""
        if self._latest:  # not sooner, so that a price appraised between ticks is held to the same past as a signal
            self._lags.remember(self._latest)
        self._latest = situation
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
        else:
            tested = weights.get(situation.sport.name, candidate.offer.venue, candidate.ground).tested
            lean = replace(candidate, lay=candidate.opinion < candidate.market, tested=tested)
            standing = self._lags.model_share(lean, situation) if situation.in_play else 1.0
            # A doubtful opinion may count against the bet, but never for it.
            if candidate.opinion > candidate.market and (
                standing < LEAST_STANDING or _doubt(lean, situation, standing)
            ):
                standing = 0.0
            candidate.opinion = pool(candidate.market, candidate.opinion, standing)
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
        standing, lagging = 1.0, gates.VENUE_MAY_LAG
        if candidate.ground == grounds.MODEL and situation.in_play:
            standing, lagging = self._lags.model_share(candidate, situation), gates.SCORE_MAY_LAG
        elif candidate.ground in (grounds.CROSS_VENUE, grounds.ARBITRAGE):
            standing = self._lags.venue_share(candidate, situation)
        if standing < LEAST_STANDING:
            return lagging
        if reason := _weak(candidate, situation, standing, staking):
            return reason
        if most_stake(candidate, staking) < LEAST_STAKE:
            return gates.NO_SIZE
        return None if staking.allows(candidate.offer.venue) else gates.OTHER_VENUE


def _weak(candidate: Candidate, situation: Situation, standing: float, staking: Staking) -> str | None:
    """`standing` is the share of the disagreement that no lag explains."""
    if candidate.ground == grounds.ARBITRAGE:
        return gates.NO_EDGE if candidate.edge <= staking.min_edge else None
    if reason := _doubt(candidate, situation, standing):
        return reason
    if candidate.weight <= 0:
        return gates.NO_WEIGHT
    if candidate.edge <= staking.min_edge:
        return gates.NO_EDGE
    cautious = candidate.market + standing * (candidate.fair - candidate.market)
    cautious -= candidate.direction * _book_error(candidate) / 2
    return gates.WITHIN_ERROR if candidate.edge_at(cautious) <= 0 else None


def _doubt(candidate: Candidate, situation: Situation, standing: float) -> str | None:
    """Why the opinion is not to be acted on, whatever the price."""
    if candidate.ground == grounds.MODEL:
        other = fair_probability(situation.decorrelated, candidate.offer.pick) if situation.decorrelated else None
        if other is not None and candidate.direction * (other - candidate.market) <= 0:
            return gates.WRONG_SIDE
        if situation.in_play and not candidate.tested and _textbook_share(candidate, situation) - (1 - standing) < 0.5:
            return gates.TUNING
    error = hypot(candidate.opinion_error, _book_error(candidate), _shape_error(candidate, situation))
    if candidate.ground == grounds.CROSS_MARKET:  # a bookmaker's margin bends all of its markets the same way
        bent = (o.priced.error for o in situation.offers if o.priced and not o.terms.exchange)
        error = hypot(error, max(bent, default=0.0))
    # Among a game's dozens of prices, some will be one error from the rest with nothing wrong.
    errors = 1 if candidate.ground == grounds.MODEL else 2
    if candidate.direction * (candidate.opinion - candidate.market) < errors * error:
        return gates.WITHIN_ERROR
    return None


def _book_error(candidate: Candidate) -> float:
    return candidate.offer.priced.error if candidate.offer.priced else 1.0


def weigh(candidate: Candidate, situation: Situation, weights: Weights) -> None:
    """Set the stake probability.

    The model's comes from one distribution pooled over the whole game. Where our fit of the market misses this
    selection's own price, that would flatter one side, so it is held to what pooling the selection alone gives.
    """
    weight = weights.get(situation.sport.name, candidate.offer.venue, candidate.ground)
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


def _shape_error(candidate: Candidate, situation: Situation) -> float:
    """How far a smooth distribution of points may be off at one line, by its lumps and by its width.

    The models are scored on who wins, so their moneyline has no lumps to allow for. Their totals are the least exact.
    """
    sport, kind = situation.sport, candidate.offer.pick.market.kind
    if not sport.grain or candidate.ground == grounds.CROSS_VENUE:
        return 0.0
    own_ground = candidate.ground == grounds.MODEL and kind == "moneyline"
    lumps = 0.0 if own_ground else sport.grain / (sport.margin_sd * sqrt(situation.left))
    z = _NORMAL.inv_cdf(candidate.opinion)
    return _NORMAL.pdf(z) * hypot(lumps, WIDTH_ERROR * z, TOTAL_ERROR if kind == "total" else 0.0)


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
