"""Stakes by fractional Kelly over one game's joint outcomes, given what is already held.

Every amount here is a share of the bankroll.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from models.checks.rules import COVERED, LEAST_STAKE
from models.money import instrument_of, risk_on_offer
from models.prices.fees import payoff
from models.signals.policy import Staking
from models.signals.signal import Signal
from models.strategy import Basis, Exposure
from models.valuation import Valuation

if TYPE_CHECKING:
    from models.outcomes import Outcomes


class Holdings(NamedTuple):
    """What is at risk when stakes are sized."""

    here: Mapping[Hashable, Sequence[Exposure]]  # on this game, by instrument
    elsewhere: float  # on the other games that share the overall cap


class Sized(NamedTuple):
    """Every signal with its stake or its refusal, and the groups of them that are new orders."""

    signals: list[Signal]
    orders: list[Sequence[Signal]]


def size(
    singles: Sequence[Signal],
    arbitrages: Sequence[Sequence[Signal]],
    valuation: Valuation | None,
    holdings: Holdings,
    staking: Staking,
) -> Sized:
    """Size signals that have passed every check.

    An edge that lasts is one position: a signal that already has its bet shows that stake, or less if the price now
    warrants less, and adds none. An instrument is taken by one ground under one name.
    """
    sized = Sized([], [])
    held = [exposure for exposures in holdings.here.values() for exposure in exposures]
    taken = set(holdings.here)

    def already(signal: Signal) -> float:
        exposures = holdings.here.get(_instrument(signal), ())
        mine = (e for e in exposures if (e.ground, e.pick, e.lay) == (signal.ground, signal.offer.pick, signal.lay))
        return sum(exposure.stake for exposure in mine) / staking.bankroll

    for legs in arbitrages:
        stakes = [already(leg) for leg in legs]
        if not any(_instrument(leg) in taken for leg in legs):
            stakes = _size_arbitrage(legs, _room(held, holdings.elsewhere, staking), staking)
            if all(stakes):
                placed = [replace(leg, stake=stake) for leg, stake in zip(legs, stakes, strict=True)]
                sized.orders.append(placed)
                held += [_exposure(leg, staking) for leg in placed]
                taken.update(map(_instrument, legs))
        whole = all(stakes)
        sized.signals.extend(_staked(leg, stake * whole) for leg, stake in zip(legs, stakes, strict=True))

    fresh: list[Signal] = []
    for signal in sorted(singles, key=lambda single: -single.edge):
        if _instrument(signal) in taken:
            sized.signals.append(_staked(signal, min(already(signal), stake_alone(signal, staking))))
        else:
            fresh.append(signal)
            taken.add(_instrument(signal))
    if fresh:
        stakes = size_together(fresh, valuation, held, holdings.elsewhere, staking)
        new = [_staked(signal, stake) for signal, stake in zip(fresh, stakes, strict=True)]
        sized.signals.extend(new)
        sized.orders.extend([signal] for signal in new if signal.stake)
    return sized


def stake_alone(signal: Signal, staking: Staking) -> float:
    """The fractional Kelly stake if this were the only bet, as far as the amount on offer allows."""
    return min(signal.kelly_at(signal.fair) * staking.kelly_fraction, _on_offer(signal, staking))


def size_together(
    signals: Sequence[Signal],
    valuation: Valuation | None,
    held: Sequence[Exposure],
    elsewhere: float,
    staking: Staking,
) -> list[float]:
    """Each signal's stake. No bet gets more than it would alone.

    Bets that the game's final score does not settle, or all of them if there is no distribution of scores, may move
    together in unknown ways. So a game gets only one such bet: its best.
    """
    room = _room(held, elsewhere, staking)
    stakes = [0.0] * len(signals)
    if room < LEAST_STAKE:
        return stakes
    alone = [stake_alone(signal, staking) for signal in signals]
    weight = max((signal.weight.value for signal in signals if signal.basis is Basis.MODEL), default=0.0)
    ends = valuation.pooled(weight) if valuation and (held or len(signals) > 1) else None
    joint = [n for n, signal in enumerate(signals) if valuation and valuation.settles(signal.offer.pick.market)]
    if valuation and ends and joint:
        held = [exposure for exposure in held if valuation.settles(exposure.pick.market)]
        found = _joint_kelly([signals[n] for n in joint], [alone[n] for n in joint], ends, held, staking)
        for number, stake in zip(joint, found, strict=True):
            stakes[number] = stake
    elif not held:
        stakes[alone.index(max(alone))] = max(alone)
    scale = max(1 - elsewhere, 0.0)
    scale *= min(1.0, room / max(scale * sum(stakes), 1e-12))
    return [stake * scale if stake * scale >= LEAST_STAKE else 0.0 for stake in stakes]


def _joint_kelly(
    signals: Sequence[Signal], limits: Sequence[float], outcomes: "Outcomes", held: Sequence[Exposure], staking: Staking
) -> list[float]:
    """Each bet's payout is adjusted so that it has its own judged edge under this distribution."""
    import numpy as np  # a sport with no model never needs it

    from models.staking import portfolio

    fraction = staking.kelly_fraction
    chances, grades = outcomes.scenarios([signal.offer.pick for signal in signals] + [e.pick for e in held])
    returns = np.empty((len(chances), len(signals)))
    for column, signal in enumerate(signals):
        signed = -grades[:, column] if signal.lay else grades[:, column]
        win, lose = float(chances @ np.maximum(signed, 0)), float(chances @ np.maximum(-signed, 0))
        returns[:, column] = payoff(grades[:, column], 1 + (signal.edge + lose) / max(win, 1e-9), signal.lay)
    wealth = np.zeros(len(chances))
    for column, exposure in enumerate(held, len(signals)):
        wealth += exposure.stake / staking.bankroll / fraction * payoff(grades[:, column], exposure.net, exposure.lay)
    full = portfolio(chances, returns, np.maximum(wealth, -0.95), np.array(limits) / fraction)
    return [stake * fraction for stake in full.tolist()]


def _size_arbitrage(legs: Sequence[Signal], room: float, staking: Staking) -> list[float]:
    """Stake every leg to the same payout, as far as the smallest amount on offer allows.

    A leg may be left alone, so a set gets only the Kelly fraction of the room that the caps leave.
    """
    on_offer = min(_on_offer(leg, staking) * leg.net for leg in legs)
    payout = min(room * staking.kelly_fraction / sum(1 / leg.net for leg in legs), on_offer)
    return [payout / leg.net if payout >= LEAST_STAKE else 0.0 for leg in legs]


def _room(held: Sequence[Exposure], elsewhere: float, staking: Staking) -> float:
    """What the caps leave for this game."""
    here = sum(exposure.stake for exposure in held) / staking.bankroll
    return max(min(staking.game_cap, staking.total_cap - elsewhere) - here, 0.0)


def _on_offer(signal: Signal, staking: Staking) -> float:
    money = risk_on_offer(signal.offer.quote, signal.lay)
    return 1.0 if money is None else money / staking.bankroll


def _instrument(signal: Signal) -> Hashable:
    offer = signal.offer
    return instrument_of(offer.venue, offer.pick, signal.lay, offer.terms)


def _exposure(signal: Signal, staking: Staking) -> Exposure:
    offer = signal.offer
    return Exposure(signal.ground, offer.venue, offer.pick, signal.lay, signal.stake * staking.bankroll, signal.net)


def _staked(signal: Signal, stake: float) -> Signal:
    return replace(signal, stake=stake) if stake else replace(signal, failed=(COVERED,))
