"""A signal as a row of the history, with its explanation in plain words."""

from collections.abc import Sequence
from typing import Final

from models.checks import meaning_of
from models.prices.fees import net_odds
from models.rows import SignalRow
from models.signals.policy import Staking
from models.signals.signal import Signal
from models.weights import CROSS_MARKET, CROSS_VENUE, MODEL

_WHOSE: Final = {MODEL: "the model", CROSS_MARKET: "the other markets", CROSS_VENUE: "other venues"}


def signal_row(signal: Signal, ts_ns: int, game: str, staking: Staking, drivers: Sequence[str] = ()) -> SignalRow:
    """`drivers` says what the model's opinion rests on."""
    offer = signal.offer
    market, selection, _ = offer.pick
    return SignalRow(
        ts_ns=ts_ns,
        game=game,
        venue=offer.venue,
        market=market.label,
        period=market.period,
        selection=selection,
        line=market.line_of(selection),
        three_way=market.three_way,
        side="lay" if signal.lay else "back",
        odds=signal.odds,
        ground=signal.ground,
        edge=signal.edge,
        stake=signal.stake,
        reason=signal.failed[0] if signal.failed else None,
        failed=", ".join(signal.failed) or None,
        market_prob=offer.priced.probability if offer.priced else None,
        model_prob=signal.opinion,
        decorrelated_prob=signal.decorrelated,
        fair_prob=signal.fair,
        weight=signal.weight.value,
        tested=signal.weight.tested,
        own_weight=signal.own_weight,
        model_edge=signal.edge_at(signal.opinion),
        model_stake=believed_stake(signal, staking),
        worst_odds=worst_odds(signal, staking.min_edge) if signal.believable else None,
        idea=signal.idea,
        explanation=explain(signal, drivers),
    )


def believed_stake(signal: Signal, staking: Staking) -> float:
    """The share of the bankroll to stake on this bet alone, if the opinion were wholly believed."""
    if signal.is_leg:
        return signal.stake
    return min(signal.kelly_at(signal.opinion) * staking.kelly_fraction, staking.game_cap)


def worst_odds(signal: Signal, min_edge: float) -> float | None:
    """The lowest price to back, or the highest to lay, that keeps `min_edge` after this venue's fees."""
    chance = signal.chance(signal.fair)
    needed = (1 + min_edge / signal.decided) / chance - 1 if chance else 0.0
    if needed <= 0:
        return None
    excess = signal.odds - 1
    for _ in range(6):  # net winnings are close to proportional to this excess, or to its inverse for a lay
        winnings = net_odds(1 + excess, signal.offer.terms, signal.lay) - 1
        if winnings <= 0:
            return None
        excess *= winnings / needed if signal.lay else needed / winnings
    return 1 + excess


def explain(signal: Signal, drivers: Sequence[str] = ()) -> str:
    offer = signal.offer
    bet = f"{'Lay' if signal.lay else 'Back'} {offer.pick.market.describe(offer.pick.selection)}"
    parts = [f"{bet} at {signal.odds:.4g} with {offer.venue}."]
    if signal.is_leg:
        parts.append(f"It is one leg of an arbitrage that returns {signal.edge:+.1%} if every leg fills.")
    else:
        parts.append(
            f"The market gives it {signal.market:.1%} and {_WHOSE.get(signal.ground, signal.ground)} "
            f"{signal.opinion:.1%}; a weight of {signal.weight.value:.2f} makes the fair chance {signal.fair:.1%}, "
            f"an edge of {signal.edge:+.1%} after fees."
        )
        if why := (*signal.why, *drivers):
            parts.append(f"Behind the difference: {'; '.join(why)}.")
        parts.append(signal.weight.evidence)
    if signal.failed:
        parts.append(f"No stake: {meaning_of(signal.failed[0])}.")
    else:
        parts.append(f"Stake {signal.stake:.2%} of the bankroll{'' if signal.weight.tested else ', on paper only'}.")
    return " ".join(parts)
