"""Do the prices and the game's state tell the same story?

The market hears of goals and cards before any score feed does, and a feed can be late, silent or the wrong way round.
Each looks like a large edge.
"""

from enum import Enum, auto
from math import exp, inf
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from models.books import MarketView, Problem
from models.events import SECOND_NS, GameState
from models.rules import SIDES, Sport, score_of
from models.valuation import CLOSING, Valuation

CONTRADICTION: Final = 0.3  # of probability between market and model, where exchanging the sides would explain it
ODD_QUOTE: Final = 0.05  # added to that where there is no sound book, but a price to lay says odds-on
UNKNOWN_TEAMS: Final = 0.15  # added to that, at the start, for a game joined with no closing price
ONE_SCORE: Final = 3.5  # in grains of the sport: a touchdown, or a three-pointer
FAULT_NS: Final = 100 * SECOND_NS  # a contradiction that spans more than any ordinary lag is a fault,
FAULT_TICKS: Final = 3  # if it shows on this many ticks
FORGOTTEN_NS: Final = 1200 * SECOND_NS  # with no gap as long as this
FAULT: Final = "score and prices are on opposite sides"
JUMP: Final = 1.0  # in units of the least move that suggests unreported news
BACK: Final = 0.5  # a jump is over once the gap is back within this
OPINION: Final = 1.5  # a gap up to this size that is there from the start is no news; a red card is 2 or more
OPENING: Final = 0.99  # the share of the scoring still to come, at the start
SETTLING_NS: Final = 150 * SECOND_NS  # a score reported this soon after a jump explains it
WARY_NS: Final = 300 * SECOND_NS  # after a contradiction, before prices that agree can lift the suspicion
BASELINE_S: Final = 180.0  # the usual gap is averaged over about this long
_SPACING_NS: Final = 5 * SECOND_NS  # between looks, in a sport in which nothing hidden happens suddenly
_MOST_WAITING: Final = 2000


class Observation(Struct, frozen=True, gc=False):
    """One tick of a game in play."""

    sport: Sport
    market: MarketView
    valuation: Valuation
    corrected_ns: int  # the last time a score went down

    @property
    def state(self) -> GameState:
        return self.market.conditions.state

    @property
    def scored_ns(self) -> int:
        return self.market.conditions.scored_ns

    @property
    def settling(self) -> bool:
        """Whether the prices may still be from before the last score."""
        return self.market.now_ns - self.scored_ns < self.sport.cooling_s * SECOND_NS


class Verdict(Struct, frozen=True, gc=False):
    """What the ticks so far add up to."""

    fault: str | None = None  # the score is not to be trusted, even to settle a bet
    mirrored: bool = False  # the prices have fitted the score far better with its sides exchanged
    jumped_ns: int = 0  # when they made a jump that is still unexplained


class Consistency:
    """Follows one game. Only the fault, which settlement needs, is kept up to date; the rest waits to be asked for."""

    def __init__(self) -> None:
        self._fault, self._mirror, self._jump = _FaultWatch(), _MirrorWatch(), _JumpWatch()
        self._waiting: list[Observation] = []
        self._noted_ns = 0
        self._verdict = Verdict()

    @property
    def fault(self) -> str | None:
        return FAULT if self._fault.found else None

    def note(self, seen: Observation) -> None:
        now_ns = seen.market.now_ns
        if now_ns - self._noted_ns < _SPACING_NS and not seen.sport.cooling_s:
            return
        self._noted_ns = now_ns
        self._fault.observe(seen)
        self._waiting.append(seen)
        if len(self._waiting) > _MOST_WAITING:
            self.verdict()

    def verdict(self) -> Verdict:
        if self._waiting:
            for seen in self._waiting:
                self._mirror.observe(seen)
                self._jump.observe(seen)
            self._waiting.clear()
            self._verdict = Verdict(self.fault, bool(self._mirror.contradicted_ns), self._jump.jumped_ns)
        return self._verdict


class _FaultWatch:
    """Notices the side behind being priced as the winner, again and again, where the model can't explain it.

    That stands until the score is corrected, or changes to one that the prices clearly agree with.
    """

    def __init__(self) -> None:
        self.found = False
        self._ticks = self._first_ns = self._last_ns = 0
        self._reversed = False  # on one of those ticks, the side ahead was clearly priced below it

    def observe(self, seen: Observation) -> None:
        if self._ticks and seen.corrected_ns > self._last_ns:
            self.found, self._ticks = False, 0
        if not (self._ticks or _clear_lead(seen)):
            return
        prices = None if seen.settling else _leader_and_trailer(seen)
        if prices is None:
            return
        if prices.trailer > 0.5 and _clear_lead(seen) and _better_sides(seen, prices) is _Sides.EXCHANGED:
            self._ticks *= self.found or seen.market.now_ns - self._last_ns < FORGOTTEN_NS
            self._last_ns = seen.market.now_ns
            self._first_ns = self._first_ns if self._ticks else self._last_ns
            self._reversed = (self._reversed and self._ticks > 0) or prices.trailer > prices.leader + ODD_QUOTE
            self._ticks += 1
            self.found |= self._reversed and self._ticks >= FAULT_TICKS and self._last_ns - self._first_ns >= FAULT_NS
        elif self._ticks and seen.scored_ns > self._last_ns and self._cleared_by(seen, prices):
            self.found, self._ticks = False, 0

    def _cleared_by(self, seen: Observation, prices: "_Chances") -> bool:
        """A late score explains a few ticks once it has caught up. A fault needs clear agreement."""
        if not (prices.whole and prices.leader > 0.5):
            return False
        return not self.found or _better_sides(seen, prices, suspected=True) is _Sides.AS_REPORTED


class _MirrorWatch:
    """Holds a suspicion from the first contradiction until the prices clearly agree with a lead."""

    def __init__(self) -> None:
        self.contradicted_ns = 0

    def observe(self, seen: Observation) -> None:
        if seen.corrected_ns > self.contradicted_ns:
            self.contradicted_ns = 0
        prices = _leader_and_trailer(seen)
        if prices is None or (seen.settling and not (prices.whole and seen.valuation.prior_source == CLOSING)):
            return
        sides, now_ns = _better_sides(seen, prices, suspected=bool(self.contradicted_ns)), seen.market.now_ns
        if sides is _Sides.EXCHANGED:
            self.contradicted_ns = now_ns
        elif sides is _Sides.AS_REPORTED and prices.whole and now_ns - self.contradicted_ns >= WARY_NS:
            self.contradicted_ns = 0


class _JumpWatch:
    """Notices the gap between market and model leaving its usual size, and holds that until it is back."""

    def __init__(self) -> None:
        self.jumped_ns = 0
        self._usual = 0.0
        self._seen_ns = 0

    def observe(self, seen: Observation) -> None:
        if not seen.sport.big_score:
            return
        if 0 <= seen.scored_ns - self.jumped_ns < SETTLING_NS:
            self.jumped_ns = 0
        surprise, now_ns = None if seen.settling else seen.valuation.surprise, seen.market.now_ns
        if surprise is None:
            return
        if not self._seen_ns and seen.valuation.left > OPENING and abs(surprise.size) < OPINION:
            self._usual = surprise.size
        moved = min(abs(surprise.size - self._usual), abs(surprise.size))
        if moved - surprise.error > JUMP:
            self.jumped_ns = self.jumped_ns or now_ns
        elif surprise.error < 2 * JUMP and (moved < BACK or not self.jumped_ns):
            keep = exp(-min((now_ns - self._seen_ns) / SECOND_NS, BASELINE_S / 2) / BASELINE_S)
            self._usual = keep * self._usual + (1 - keep) * surprise.size
            self.jumped_ns, self._seen_ns = 0, now_ns


class _Chances(Struct, frozen=True, gc=False):
    """Of winning, for the side ahead and the side behind."""

    leader: float
    trailer: float
    whole: bool  # from a sound book; otherwise they are only floors


class _Sides(Enum):
    """Which way round the prices fit the score far better."""

    AS_REPORTED = auto()
    EXCHANGED = auto()


def _clear_lead(seen: Observation) -> bool:
    """Whether the lead is more than the side behind may be about to score, unknown to the feed."""
    return abs((seen.state.home_score or 0) - (seen.state.away_score or 0)) > ONE_SCORE * seen.sport.grain


def _leader_and_trailer(seen: Observation) -> _Chances | None:
    """Bad data seldom makes a sound book, so failing one this takes prices to lay, each a floor under a chance."""
    home, away = score_of(seen.state) or (0, 0)
    if home == away:
        return None
    if quoted := seen.market.result:
        return _Chances(quoted.home, quoted.away, True) if home > away else _Chances(quoted.away, quoted.home, True)
    offers = seen.market.offers_in(seen.sport.headline)
    lays = {o.pick.selection: o.quote.lay for o in offers if o.problem not in (Problem.STALE, Problem.SUSPENDED)}
    leader, trailer = (1 / (lays.get(side) or inf) for side in (SIDES if home > away else reversed(SIDES)))
    return _Chances(leader, trailer, False) if trailer > 0.5 else None


def _better_sides(seen: Observation, market: _Chances, suspected: bool = False) -> _Sides | None:
    """Agreement is looked for only where the score is already `suspected`."""
    state, valuation = seen.state, seen.valuation
    home_leads = (state.home_score or 0) > (state.away_score or 0)
    blind = valuation.prior_source != CLOSING  # a prior taken from live prices has absorbed any error in the score

    def miss(imagined: GameState) -> float:
        known = valuation.model_result if imagined is state and not blind else None
        result = known or valuation.predict(imagined, unknown_teams=blind).result
        leader, trailer = (result.home, result.away) if home_leads else (result.away, result.home)
        return max(abs(leader - market.leader), abs(trailer - market.trailer)) if market.whole else 0.5 - trailer

    # Between unknown teams, much of the gap may be that one is far the better.
    least = CONTRADICTION + (UNKNOWN_TEAMS * valuation.left if blind else 0.0)
    as_reported = miss(state) - (0.0 if market.whole else ODD_QUOTE)
    if as_reported < least and not suspected:
        return None
    exchanged = miss(seen.sport.flip(state))
    if as_reported >= least and (exchanged < 0.7 * as_reported or not market.whole):
        return _Sides.EXCHANGED
    # Who has the ball can outweigh a narrow lead, and says nothing of which way round the score is.
    exchanged = min(exchanged, miss(replace(state, home_score=state.away_score, away_score=state.home_score)))
    return _Sides.AS_REPORTED if exchanged >= CONTRADICTION and as_reported < 0.4 * exchanged else None
