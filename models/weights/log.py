"""What the market did after each opinion in one game, summed into a row for each venue and ground.

If the market is right, its later moves can't be predicted from the gap between an opinion and its price. Each sample
of that gap is followed from the first price that an order could have met, through the next few minutes, to the result.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import StrEnum
from heapq import heappop, heappush
from math import copysign, sqrt
from typing import Final, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from models.books import MarketView
from models.events import SECOND_NS, GameListed, MarketListed
from models.markets import Market, Pick, settle
from models.rows import EvidenceRow
from models.sports import sport_named
from models.weights.gaps import LastingGaps, Sample
from models.weights.lag import ScoreLag
from models.weights.priors import ARBITRAGE, CROSS_VENUE, MODEL
from models.weights.stoppages import Stoppages

SAMPLE_EVERY_NS: Final = 30 * SECOND_NS
PRE_GAME_EVERY_NS: Final = 900 * SECOND_NS
MOVE_NS: Final = 180 * SECOND_NS  # how long the market's next move lasts
REACTION_S: Final = 1.0  # no order arrives sooner than this, whatever the venue's delay
LONG_SHOT: Final = 0.04  # nearer 0 or 1 than this, a price says more about the tick size than about the game
WIDEST_GAP: Final = 0.25  # in log odds: a wider gap counts for no more, so that a few wild moments can't decide
_ENTRY_WAIT_NS: Final = 300 * SECOND_NS
_RETRY_NS: Final = 10 * SECOND_NS  # how often a move looks for a price to end on,
_LATE_RETRY_NS: Final = 1200 * SECOND_NS  # and once it is so overdue that the score has probably settled its pick


class Exclusion(StrEnum):
    """Why a game is no evidence about a real venue."""

    GENERATED = "generated"
    NO_REAL_TIMES = "no real times"
    FAULTED = "faulty data"
    FITTED_ON = "the model was fitted on it"


class _MoveSums(Struct, gc=False):
    """Sums over samples, each multiplied by its lever: how much the sample counts, signed as its gap is."""

    gap: float = 0.0
    lasting: float = 0.0
    move: float = 0.0
    variance: float = 0.0
    under_way: float = 0.0  # the levers of the moves that have begun and not ended


class _PickSums(Struct, gc=False):
    """One pick's sums, complete but for the result."""

    whole: _MoveSums = field(default_factory=_MoveSums)  # levered by the whole gap, as the figures below are
    new: _MoveSums = field(default_factory=_MoveSums)  # levered by the part of the gap that is new
    lever: float = 0.0
    later: float = 0.0  # the price at the end of the move
    later_sd: float = 0.0  # the result's standard deviation at that price
    pool_gap: float = 0.0
    pool_rest: float = 0.0
    samples: int = 0
    uses_score: bool = False


class _Lever(Struct, gc=False):
    """A sample's part in one `_MoveSums`."""

    size: float
    alongside: float = 0.0  # the levers under way when its move began, its own included

    def begin(self, sums: _MoveSums, gap: float, lasting: float) -> None:
        sums.gap += self.size * gap
        sums.lasting += self.size * lasting
        self.alongside = sums.under_way = sums.under_way + self.size

    def end(self, sums: _MoveSums, entry: float, later: float, at_stake: float = 1.0) -> None:
        """A fair price's p (1 - p) falls, on average, by the variance of its move."""
        sums.under_way -= self.size
        sums.move += at_stake * self.size * (later - entry)
        sums.variance += self.size * self.alongside * (entry * (1 - entry) - later * (1 - later))


class _Trial(Struct, order=True, gc=False):
    """A sample that waits for a price to enter at, and then for the end of the move."""

    due_ns: int
    number: int  # no two have the same, so these two fields alone order them
    sample: Sample
    whole: _Lever
    new: _Lever
    lasting: float  # the part of its gap that has lasted, in probability
    pooled: float
    entry: float = 0.0
    entered_ns: int = 0


class EvidenceLog:
    """Collects one game's evidence. Its memory does not grow with the length of the game.

    `lasting` has the gaps that have lasted so far. It is replaced, never changed.
    """

    def __init__(self) -> None:
        self.lasting = LastingGaps()
        self._next_ns = 0
        self._pre_game = False
        self._stoppages = Stoppages()
        self._trials = 0
        self._entering: list[_Trial] = []
        self._moving: list[_Trial] = []  # a heap
        self._sums: dict[tuple[str, str], dict[Pick, _PickSums]] = {}
        self._venue_grades: dict[tuple[Market, str], float] = {}

    def due(self, now_ns: int) -> bool:
        """Whether it is time for more samples."""
        return now_ns >= self._next_ns

    def waiting(self, now_ns: int) -> bool:
        """Whether a sample needs this tick's prices, even if they have not changed."""
        return bool(self._entering) or (bool(self._moving) and self._moving[0].due_ns <= now_ns)

    def observe(self, samples: Sequence[Sample], market: MarketView) -> None:
        """Take every opinion held now, whether or not it was worth flagging."""
        self._pre_game = market.conditions.state.status == "pre"
        self._next_ns = market.now_ns + (PRE_GAME_EVERY_NS if self._pre_game else SAMPLE_EVERY_NS)
        distinct: dict[tuple[str, str, Market, str], Sample] = {}
        at_once: dict[tuple[str, str], int] = defaultdict(int)
        for sample in samples:
            if sample.ground != ARBITRAGE and LONG_SHOT < sample.market_prob < 1 - LONG_SHOT:
                book, selection, _ = sample.pick  # one of two sides says all that both do
                key = (sample.venue, sample.ground, book, "" if len(book.sides) == 2 else selection)
                if key not in distinct:
                    distinct[key] = sample
                    at_once[sample.venue, sample.ground] += 1
        for sample in distinct.values():
            self._open(sample, market, share=1 / at_once[sample.venue, sample.ground])
        self.lasting = self.lasting.after(samples, market.now_ns)

    def follow(self, market: MarketView) -> None:
        """Take each tick's prices."""
        now_ns, state = market.now_ns, market.conditions.state
        self._stoppages.note(state, now_ns)
        if self._pre_game and state.status != "pre":
            self._pre_game, self._next_ns = False, 0
        if self._entering:
            self._entering = [trial for trial in self._entering if self._waits(trial, market)]
        while self._moving and self._moving[0].due_ns <= now_ns:
            trial = heappop(self._moving)
            pooled = market.probability(trial.sample.pick)
            if pooled and (later := _price(trial.sample, market)) is not None:
                self._add(trial, later, pooled.probability)
            else:  # to drop a move because the market closed on it would leave out the largest ones
                trial.due_ns = now_ns + (_RETRY_NS if now_ns - trial.entered_ns < 2 * MOVE_NS else _LATE_RETRY_NS)
                heappush(self._moving, trial)

    def note_closed(self, event: MarketListed) -> None:
        """Take a venue's own results, which settle what the score does not."""
        self._venue_grades.update({(event.market, selection): grade for selection, grade in event.results})
        self._venue_grades.update({(event.market, selection): 2 * paid - 1 for selection, paid in event.payouts})

    def finish(
        self,
        now_ns: int,
        listing: GameListed,
        results: Mapping[str, tuple[int, int]],
        lag: ScoreLag,
        *,
        faulted: bool = False,
        hindsight: bool = False,
    ) -> list[EvidenceRow]:
        """The game's rows, from the score of each period. A pick with no result gives nothing.

        It may be called again after a correction: the later rows replace the earlier ones. `hindsight` says that the
        model was fitted on this game.
        """
        unfinished: dict[tuple[str, str, Pick], list[_Trial]] = {}
        for trial in sorted(self._moving):
            unfinished.setdefault((trial.sample.venue, trial.sample.ground, trial.sample.pick), []).append(trial)
        rows, made_up = [], self._stoppages.made_up(sport_named(listing.sport))
        for (venue, ground), picks in self._sums.items():
            totals = [
                _close(sums, unfinished.get((venue, ground, pick), ()), grade or 0.0)
                for pick, sums in picks.items()
                if (grade := self._grade(pick, results)) is not None or faulted
            ]
            if not totals:
                continue
            timed = ground != CROSS_VENUE and any(sums.uses_score for sums in picks.values())
            summed = _Totals(*map(sum, zip(*totals, strict=True)))
            excluded = _exclusion(
                listing, made_up=made_up and timed, faulted=faulted, fitted_on=hindsight and ground == MODEL
            )
            rows.append(
                EvidenceRow(
                    ts_ns=now_ns,
                    game=listing.game,
                    sport=listing.sport,
                    venue=venue,
                    ground=ground,
                    excluded=excluded.value if excluded else None,
                    score_shift=lag.shift_s if timed else None,
                    score_lag=lag.seconds if timed else None,
                    **summed._asdict(),
                )
            )
        return rows

    def _open(self, sample: Sample, market: MarketView, share: float) -> None:
        """Start to follow a sample, which has this share of all that its venue and ground count for now."""
        venue, pick, price = sample.venue, sample.pick, sample.market_prob
        offer, pooled = market.offer(venue, pick.market, pick.selection), market.probability(pick)
        gap, lasting = sample.opinion - price, self.lasting.of(sample.ground, pick, price)
        if not (offer and pooled and gap and 0 <= sample.opinion <= 1):
            return
        lasting = gap if lasting is None else lasting
        wait_s = max(offer.terms.delay_s, REACTION_S) + offer.terms.lag_s + market.paces[venue].lag_s
        self._trials += 1
        trial = _Trial(
            due_ns=market.now_ns + int(wait_s * SECOND_NS),
            number=self._trials,
            sample=sample,
            whole=_lever(gap, price, share),
            new=_lever(gap - lasting, price, share),
            lasting=lasting,
            pooled=pooled.probability if sample.ground == CROSS_VENUE else price,
        )
        self._entering.append(trial)

    def _waits(self, trial: _Trial, market: MarketView) -> bool:
        """Start the trial's move if an order would be matched now, and say whether it must wait on."""
        sample, now_ns = trial.sample, market.now_ns
        if now_ns < trial.due_ns:
            return True
        venue, pick = sample.venue, sample.pick
        if market.confirmed_ns(venue, pick.market, pick.selection) >= trial.due_ns:
            offer, entry = market.offer(venue, pick.market, pick.selection), _price(sample, market)
            if offer and not offer.problem and entry is not None:
                trial.entry, trial.entered_ns, trial.due_ns = entry, now_ns, now_ns + MOVE_NS
                heappush(self._moving, trial)
                sums = self._sums.setdefault((venue, sample.ground), {}).setdefault(pick, _PickSums())
                sums.samples += 1
                sums.uses_score |= sample.uses_score
                trial.whole.begin(sums.whole, sample.opinion - sample.market_prob, trial.lasting)
                trial.new.begin(sums.new, sample.opinion - sample.market_prob, trial.lasting)
                sums.pool_gap += trial.whole.size * (trial.pooled - sample.market_prob)
                return False
        return now_ns < trial.due_ns + _ENTRY_WAIT_NS

    def _add(self, trial: _Trial, later: float, pooled: float) -> None:
        sums, lever = self._sums[trial.sample.venue, trial.sample.ground][trial.sample.pick], trial.whole.size
        sums.lever += lever
        trial.whole.end(sums.whole, trial.entry, later)
        trial.new.end(sums.new, trial.entry, later)
        sums.later += lever * later
        sums.later_sd += lever * sqrt(later * (1 - later))
        sums.pool_rest += lever * (pooled - later)

    def _grade(self, pick: Pick, results: Mapping[str, tuple[int, int]]) -> float | None:
        grade = self._venue_grades.get((pick.market, pick.selection))
        if grade is None and pick.market.kind != "other" and (score := results.get(pick.market.period)):
            home, away = score
            grade = float(settle(pick.market, pick.selection, home - away, home + away, pick.listed))
        return grade


class _Totals(NamedTuple):
    """One pick's part of each sum in an `EvidenceRow`."""

    samples: int
    gap: float
    move: float
    rest: float
    move_variance: float
    rest_variance: float
    pool_gap: float
    pool_rest: float
    lasting: float
    new_gap: float
    new_lasting: float
    new_move: float
    new_variance: float


def _close(sums: _PickSums, unfinished: Sequence[_Trial], grade: float) -> _Totals:
    """Add the result. A move that the end of the game cut short runs to the result, and a push moves nothing."""
    won, at_stake = float(grade > 0), abs(grade)
    whole, new = replace(sums.whole), replace(sums.new)
    for trial in unfinished:
        trial.whole.end(whole, trial.entry, won, at_stake)
        trial.new.end(new, trial.entry, won, at_stake)
    return _Totals(
        samples=sums.samples,
        gap=whole.gap,
        move=whole.move,
        rest=at_stake * (won * sums.lever - sums.later),
        move_variance=whole.variance,
        rest_variance=sums.later_sd**2,
        pool_gap=sums.pool_gap,
        pool_rest=sums.pool_rest,
        lasting=whole.lasting,
        new_gap=new.gap,
        new_lasting=new.lasting,
        new_move=new.move,
        new_variance=new.variance,
    )


def _lever(gap: float, price: float, share: float) -> _Lever:
    log_odds = gap / (price * (1 - price))
    return _Lever(share * (log_odds if abs(log_odds) < WIDEST_GAP else copysign(WIDEST_GAP, log_odds)))


def _price(sample: Sample, market: MarketView) -> float | None:
    """The price that the sample's gap was measured from, as it stands now."""
    if sample.ground == CROSS_VENUE:
        offer = market.offer(sample.venue, sample.pick.market, sample.pick.selection)
        priced = offer.priced if offer else None
    else:
        priced = market.probability(sample.pick)
    return priced.probability if priced else None


def _exclusion(listing: GameListed, *, made_up: bool, faulted: bool, fitted_on: bool) -> Exclusion | None:
    if listing.generated:
        return Exclusion.GENERATED
    if made_up or not listing.real_times:
        return Exclusion.NO_REAL_TIMES
    return Exclusion.FAULTED if faulted else Exclusion.FITTED_ON if fitted_on else None
