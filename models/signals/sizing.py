"""Stakes by fractional Kelly over one game's joint outcomes, given what is already held."""

from collections.abc import Sequence
from typing import Final, Protocol

import numpy as np

from models.markets import Pick
from models.outcomes import Array, Outcomes
from models.signals import gates
from models.signals.offers import Candidate, risk_on_offer
from models.signals.policy import Staking
from models.staking import kelly, payoff, portfolio

LEAST_STAKE: Final = 0.0005


class Position(Protocol):
    """A bet that is open, or an order that may become one."""

    pick: Pick
    lay: bool
    net: float
    stake: float


def most_stake(candidate: Candidate, staking: Staking) -> float:
    """The share of the bankroll that the amount on offer allows."""
    money = risk_on_offer(candidate.offer.quote, candidate.lay)
    return 1.0 if money is None else money / staking.bankroll


def stake_alone(candidate: Candidate, staking: Staking) -> float:
    """The fractional Kelly stake if this were the only bet, as far as the amount on offer allows."""
    full = kelly(candidate.chance(candidate.fair), candidate.net)
    return min(full * staking.kelly_fraction, most_stake(candidate, staking))


def room_left(held: Sequence[Position], elsewhere: float, staking: Staking) -> float:
    """What the caps leave for this game, with `elsewhere` at risk on other games."""
    return max(min(staking.game_cap, staking.total_cap - elsewhere) - sum(position.stake for position in held), 0.0)


def size_together(
    candidates: Sequence[Candidate],
    outcomes: Outcomes | None,
    held: Sequence[Position],
    elsewhere: float,
    staking: Staking,
) -> None:
    """Set each candidate's stake, or its reason for having none.

    `outcomes` says how the bets move together. Each bet's payout is adjusted so that it has its own judged edge under
    that distribution, and no bet gets more than it would alone. With no distribution, a game gets one bet: its best.
    """
    if not candidates:
        return
    room, fraction = room_left(held, elsewhere, staking), staking.kelly_fraction
    held = [position for position in held if position.pick.market.modelled]
    limits = np.array([stake_alone(candidate, staking) / fraction for candidate in candidates])
    stakes = np.zeros(len(candidates))
    if outcomes is None and not held:
        stakes[limits.argmax()] = limits.max()
    elif outcomes is not None and room >= LEAST_STAKE:
        chances, grades = outcomes.scenarios([c.offer.pick for c in candidates] + [position.pick for position in held])
        returns: Array = np.empty((len(chances), len(candidates)))
        for column, candidate in enumerate(candidates):
            signed = grades[:, column] * candidate.direction
            win, lose = float(chances @ np.maximum(signed, 0)), float(chances @ np.maximum(-signed, 0))
            returns[:, column] = payoff(grades[:, column], 1 + (candidate.edge + lose) / max(win, 1e-9), candidate.lay)
        wealth = np.zeros(len(chances))
        for column, position in enumerate(held, len(candidates)):
            wealth += position.stake / fraction * payoff(grades[:, column], position.net, position.lay)
        stakes = portfolio(chances, returns, np.maximum(wealth, -0.95), limits)
    stakes = stakes * fraction * max(1 - elsewhere, 0.0)
    stakes *= min(1.0, room / max(float(stakes.sum()), 1e-12))
    for candidate, stake in zip(candidates, stakes.tolist(), strict=True):
        _assign(candidate, stake, stake >= LEAST_STAKE)


def size_arbitrage(legs: Sequence[Candidate], room: float, staking: Staking) -> None:
    """Stake every leg to the same payout, as far as the smallest amount on offer allows.

    One leg may fill without the others, so a set gets only the Kelly fraction of the room that the caps leave.
    """
    on_offer = min(most_stake(leg, staking) * leg.net for leg in legs)
    payout = min(room * staking.kelly_fraction / sum(1 / leg.net for leg in legs), on_offer)
    for leg in legs:
        _assign(leg, payout / leg.net, payout >= LEAST_STAKE)


def _assign(candidate: Candidate, stake: float, worth_placing: bool) -> None:
    candidate.stake, candidate.reason = (stake, None) if worth_placing else (0.0, gates.COVERED)
