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
from models.signals.weighing import flagged, lacks_edge, legs_of, offers_for
from models.strategy import Arbitrage, Basis, GameView, Opinion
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


class _Edgeless(Struct, frozen=True, gc=False):
    """An opinion's signals, none with an edge, and all that they were worked out from."""

    opinion: Opinion  # held so that no other opinion can take its `id`
    inputs: object
    signals: Sequence[Signal]
    since_ns: Mapping[SignalKey, int]


class Signals:
    """The signals that stand in one game."""

    def __init__(self) -> None:
        self.standing: Mapping[SignalKey, Standing] = {}  # replaced, never changed
        self._since_ns: dict[SignalKey, int] = {}  # when each gap opened
        self._edgeless: dict[int, _Edgeless] = {}  # by the opinion's `id`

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
        edgeless, self._edgeless = self._edgeless, {}
        for ground, view, intents in said:
            for intent in intents:
                if isinstance(intent, Opinion):
                    known = edgeless.get(id(intent)) if edgeless else None
                    if known and known.inputs == _inputs(intent, view, context):
                        self._edgeless[id(intent)] = known
                        self._since_ns |= known.since_ns
                        found.singles.extend(known.signals)
                    elif signals := flagged(intent, ground, view, context.trust, self.standing):
                        found.singles.extend(self._check_singles(signals, intent, view, before, context))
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
            if old and old.signal is signal:
                standing[key] = old
                continue
            if old and not _changed(old.signal, old.row, signal):
                standing[key] = Standing(signal, old.row)
                continue
            drivers = situation.valuation.drivers if situation.valuation and signal.basis is Basis.MODEL else ()
            rows.append(signal_row(signal, situation.now_ns, situation.listing.game, context.trust.staking, drivers))
            standing[key] = Standing(signal, rows[-1])
        self.standing = standing
        return rows + [_last_row(old.row, situation.now_ns) for old in ended.values()]

    def _check_singles(
        self, signals: list[Signal], opinion: Opinion, view: GameView, before: Mapping[SignalKey, int], context: Context
    ) -> list[Signal]:
        """Most flags have no edge at their weight, and stand unchanged while the game's other markets tick."""
        shown, settled = [], len(view.books.books) > 1
        for signal in signals:
            signal = self._confirmed(signal, before, context)
            settled = settled and signal.confirmed and signal.key in self.standing and lacks_edge(signal)
            if self._worth_showing(signal):
                shown.append(checked(signal, context.failed, context.trust.staking))
        if settled and opinion.venue is None:
            since_ns = {signal.key: self._since_ns[signal.key] for signal in shown}
            self._edgeless[id(opinion)] = _Edgeless(opinion, _inputs(opinion, view, context), shown, since_ns)
        return shown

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


def _inputs(opinion: Opinion, view: GameView, context: Context) -> object:
    offers = offers_for(opinion, view)
    pooled = view.books.probability(offers[0].pick) if len(offers) > 1 else None
    return opinion.probability, offers, pooled, context.trust, context.failed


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
