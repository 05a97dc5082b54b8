"""Do the prices and the game's state tell the same story?

The market hears of goals and cards before any score feed does, and a feed can be late, silent or the wrong way round.
Each looks like a large edge.
"""

from math import exp, inf
from typing import Final, NamedTuple

from models.books import MarketView, Problem
from models.events import SECOND_NS, GameState
from models.rules import Sport, score_of
from models.valuation import CLOSING, Valuation

CONTRADICTION: Final = 0.3  # of probability between market and model, where exchanging the sides would explain it
FAULT_NS: Final = 100 * SECOND_NS  # a contradiction that spans more than any ordinary lag is a fault,
FAULT_TICKS: Final = 3  # if it shows on this many ticks
FAULT: Final = "score and prices are on opposite sides"
JUMP: Final = 1.0  # in units of the least move that suggests unreported news
BACK: Final = 0.5  # a jump is over once the gap is back within this
SETTLING_NS: Final = 150 * SECOND_NS
BASELINE_S: Final = 180.0  # the usual gap is averaged over about this long
_SPACING_NS: Final = 5 * SECOND_NS  # between looks, in a sport in which nothing hidden happens suddenly
_MOST_WAITING: Final = 2000


class Observation(NamedTuple):
    """One tick of a game in play."""

    sport: Sport
    market: MarketView
    valuation: Valuation
    corrected_ns: int  # the last time a score went down

    @property
    def state(self) -> GameState:
        return self.market.conditions.state


class Verdict(NamedTuple):
    """What the ticks so far add up to."""

    fault: str | None = None  # it stands until the score is corrected, whatever the prices do
    mirrored: bool = False  # the prices have fitted the score far better with its sides exchanged
    jumped_ns: int = 0  # when they made a jump that is still unexplained


class Consistency:
    """Follows one game. Only the fault, which settlement needs, is kept up to date; the rest waits to be asked for."""

    def __init__(self) -> None:
        self.fault: str | None = None
        self._waiting: list[Observation] = []
        self._noted_ns = self._corrected_ns = 0
        self._reversals = self._reversed_ns = 0
        self._mirrored = False
        self._mirrored_after_ns = 0  # the correction that the suspicion is younger than
        self._jumped_ns = self._compared_ns = 0
        self._baseline = 0.0

    def note(self, seen: Observation) -> None:
        now_ns = seen.market.now_ns
        if now_ns - self._noted_ns < _SPACING_NS and not seen.sport.cooling_s:
            return
        self._noted_ns = now_ns
        self._look_for_fault(seen)
        self._waiting.append(seen)
        if len(self._waiting) > _MOST_WAITING:
            self.verdict()

    def verdict(self) -> Verdict:
        for seen in self._waiting:
            self._look_for_mirror(seen)
            self._look_for_jump(seen)
        self._waiting.clear()
        return Verdict(self.fault, self._mirrored, self._jumped_ns)

    def _look_for_fault(self, seen: Observation) -> None:
        """The side behind is priced as the winner, tick after tick, and the model can't explain it."""
        if seen.corrected_ns > self._corrected_ns:
            self._corrected_ns, self._reversals, self.fault = seen.corrected_ns, 0, None
        prices = _leader_and_trailer(seen)
        if prices is None or self.fault:
            return
        if prices.trailer < max(prices.leader, 0.5):
            self._reversals *= prices.leader <= prices.trailer
        elif _fit_of_sides(seen, prices) < 0:
            now_ns = seen.market.now_ns
            self._reversed_ns = self._reversed_ns if self._reversals else now_ns
            self._reversals += 1
            if self._reversals >= FAULT_TICKS and now_ns - self._reversed_ns >= FAULT_NS:
                self.fault = FAULT

    def _look_for_mirror(self, seen: Observation) -> None:
        """A suspicion lasts until the prices clearly agree with a lead, or the score is corrected."""
        if seen.corrected_ns > self._mirrored_after_ns:
            self._mirrored_after_ns, self._mirrored = seen.corrected_ns, False
        if prices := _leader_and_trailer(seen):
            self._mirrored = _fit_of_sides(seen, prices, mirrored=self._mirrored) < (1 if self._mirrored else 0)

    def _look_for_jump(self, seen: Observation) -> None:
        surprise, now_ns = seen.valuation.surprise, seen.market.now_ns
        if surprise is None:
            return
        size, error = surprise
        moved = abs(size - self._baseline) - error
        if self._jumped_ns:
            if min(abs(size - self._baseline), abs(size)) < BACK:
                self._jumped_ns, self._baseline = 0, size
        elif moved > JUMP:
            self._jumped_ns = now_ns
        else:
            keep = exp(-(now_ns - self._compared_ns) / SECOND_NS / BASELINE_S)
            self._baseline = keep * self._baseline + (1 - keep) * size
        self._compared_ns = now_ns


class _Chances(NamedTuple):
    """Of winning, for the side ahead and the side behind."""

    leader: float
    trailer: float


def _leader_and_trailer(seen: Observation) -> _Chances | None:
    """Bad data seldom makes a sound book, so failing one this takes prices to lay, each a floor under a chance."""
    home, away = score_of(seen.state) or (0, 0)
    if home == away:
        return None
    if quoted := seen.market.result:
        return _Chances(quoted.home, quoted.away) if home > away else _Chances(quoted.away, quoted.home)
    offers = seen.market.offers_in(seen.sport.headline)
    lays = {o.pick.selection: o.quote.lay for o in offers if o.problem not in (Problem.STALE, Problem.SUSPENDED)}
    leader, trailer = (1 / (lays.get(side) or inf) for side in (("home", "away") if home > away else ("away", "home")))
    return _Chances(leader, trailer) if max(leader, trailer) > 0.5 else None


def _fit_of_sides(seen: Observation, market: _Chances, mirrored: bool = False) -> int:
    """-1 if the prices fit the score far better with its sides exchanged, 1 if far better as it is, and otherwise 0."""
    state, valuation = seen.state, seen.valuation
    home_leads = (state.home_score or 0) > (state.away_score or 0)
    blind = valuation.prior_source != CLOSING  # a prior taken from live prices has absorbed any error in the score

    def miss(imagined: GameState) -> float:
        result = valuation.predict(imagined, unknown_teams=True).result if blind else None
        result = result or (valuation.model_result if imagined is state else None) or valuation.predict(imagined).result
        leader, trailer = (result.home, result.away) if home_leads else (result.away, result.home)
        return max(abs(leader - market.leader), abs(trailer - market.trailer))

    as_reported = miss(state)
    if as_reported < CONTRADICTION and not mirrored:
        return 0
    exchanged = miss(seen.sport.flip(state))
    if as_reported >= CONTRADICTION and exchanged < 0.6 * as_reported:
        return -1
    return int(exchanged >= CONTRADICTION and as_reported < 0.4 * exchanged)
