"""One game's signals from tick to tick: flagged, checked, and written as a row when one changes."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import Final, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from models.books import MarketView, Problem
from models.checks import GONE, checked, checked_together, meaning_of
from models.explain import signal_row
from models.markets import THREE_WAY, TWO_WAY
from models.rows import SignalRow
from models.signals.signal import Signal, SignalKey
from models.signals.weighing import flagged, legs_of, offers_for
from models.strategy import Arbitrage, Basis, Opinion
from models.weights import Sample
from tracker.engine.context import Context
from tracker.engine.strategies import Said

_MONEYLINES: Final = (TWO_WAY, THREE_WAY, "moneyline")
_FEW: Final = 4
_ENDED: Final = f"No stake: {meaning_of(GONE)}."


class Checked(Struct, frozen=True, gc=False):
    """One tick's signals, each with the checks that it fails."""

    singles: list[Signal]
    arbitrages: list[list[Signal]]


class Standing(NamedTuple):
    """A signal as it is now, and the row last written for it."""

    signal: Signal
    row: SignalRow


class Signals:
    """The signals that stand in one game."""

    def __init__(self) -> None:
        self.standing: Mapping[SignalKey, Standing] = {}  # replaced, never changed
        self._since_ns: dict[SignalKey, int] = {}  # when each gap opened

    @property
    def waiting(self) -> bool:
        """Whether any gap is open, flagged or not yet confirmed."""
        return bool(self._since_ns)

    @property
    def staked(self) -> bool:
        return any(standing.signal.stake for standing in self.standing.values())

    def check(self, said: Iterable[Said], context: Context) -> Checked:
        """Find the prices that each ground flags. One that nobody could take is kept only to say what became of it."""
        found, staking = Checked([], []), context.trust.staking
        before, self._since_ns = self._since_ns, {}
        for ground, view, intents in said:
            for intent in intents:
                if isinstance(intent, Opinion):
                    for signal in flagged(intent, ground, view, context.trust, self.standing):
                        signal = self._confirmed(signal, before, context)
                        if self._worth_showing(signal):
                            found.singles.append(checked(signal, context.failed, staking))
                elif isinstance(intent, Arbitrage):
                    legs = [self._confirmed(leg, before, context) for leg in legs_of(intent, ground, view)]
                    if legs and all(map(self._worth_showing, legs)):
                        found.arbitrages.append(checked_together(legs, context.failed, staking))
        return found

    def publish(self, signals: Sequence[Signal], context: Context) -> list[SignalRow]:
        """Make these the standing signals, and give a row for each that is new, has changed or has ended."""
        situation, rows = context.situation, []
        ended, standing = dict(self.standing), {}
        for signal in signals:
            key = signal.key
            old = ended.pop(key, None)
            if old and not _changed(old.signal, old.row, signal):
                standing[key] = Standing(signal, old.row)
                continue
            drivers = situation.valuation.drivers if situation.valuation and signal.basis is Basis.MODEL else ()
            rows.append(signal_row(signal, situation.now_ns, situation.listing.game, context.trust.staking, drivers))
            standing[key] = Standing(signal, rows[-1])
        self.standing = standing
        return rows + [_last_row(old.row, situation.now_ns) for old in ended.values()]

    def _confirmed(self, signal: Signal, before: Mapping[SignalKey, int], context: Context) -> Signal:
        """In play, a price last seen before the gap opened may have moved since, and would close it."""
        market, offer, key = context.situation.market, signal.offer, signal.key
        since_ns = self._since_ns[key] = before.get(key, market.now_ns)
        if context.situation.state.status == "pre" or offer.quote.last:
            return signal
        confirmed = market.confirmed_ns(offer.venue, offer.pick.market, offer.pick.selection) >= since_ns
        return signal if confirmed else replace(signal, confirmed=False)

    def _worth_showing(self, signal: Signal) -> bool:
        return (signal.confirmed and signal.offer.problem is not Problem.STALE) or signal.key in self.standing


def as_of(signals: Sequence[Signal], market: MarketView, context: Context) -> Sequence[Signal]:
    """The signals at a later time than they were checked, when their prices may have gone stale."""
    aged = []
    for signal in signals:
        offer = market.offer(signal.offer.venue, signal.offer.pick.market, signal.offer.pick.selection)
        problem = offer.problem if offer else Problem.STALE
        if problem and not signal.offer.problem:
            signal = replace(signal, offer=replace(signal.offer, problem=problem), stake=0.0)
            aged.append(checked(signal, context.failed, context.trust.staking))
    broken = {(signal.ground, signal.idea): signal for signal in aged if signal.is_leg}
    refused = {signal.key: signal for signal in aged}
    return [
        replace(signal, stake=0.0, failed=leg.failed, believable=False)
        if (leg := broken.get((signal.ground, signal.idea)) if broken else None)
        else refused.get(signal.key, signal)
        for signal in signals
    ]


def samples(said: Iterable[Said], context: Context, every_market: bool) -> list[Sample]:
    """Each opinion of a sound price on sound data, flagged or not: the evidence for the weights.

    Without `every_market`, a ground is sampled on the moneyline alone, or failing that on its first few opinions.
    """
    market, found = context.situation.market, []
    if all(offer.problem for offers in market.offers_by_pick.values() for offer in offers):
        return []
    least_failed = min(context.failed.values(), default=inf)
    for ground, view, intents in said:
        opinions = [intent for intent in intents if isinstance(intent, Opinion) and intent.basis < least_failed]
        if not every_market:
            opinions = [opinion for opinion in opinions if opinion.market in _MONEYLINES] or opinions[:_FEW]
        for opinion in opinions:
            for offer in offers_for(opinion, view):
                if offer.problem or offer.priced is None:
                    continue
                if priced := offer.priced if opinion.prior_weight is not None else market.probability(offer.pick):
                    uses_score = opinion.basis > Basis.PRICES
                    found.append(
                        Sample(offer.venue, ground, offer.pick, priced.probability, opinion.probability, uses_score)
                    )
    return found


def _changed(old: Signal, row: SignalRow, new: Signal) -> bool:
    """A signal changes with the checks that it fails, and a staked one with its price or its stake too."""
    return old.failed != new.failed or (not new.failed and (row.odds, row.stake) != (new.odds, new.stake))


def _last_row(row: SignalRow, now_ns: int) -> SignalRow:
    return replace(
        row,
        ts_ns=now_ns,
        edge=0.0,
        stake=0.0,
        reason=GONE,
        failed=None,
        worst_odds=None,
        model_edge=0.0,
        model_stake=0.0,
        explanation=_ENDED,
    )
