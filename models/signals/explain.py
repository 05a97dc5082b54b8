"""A judged candidate as a row of the history, with its explanation in plain words."""

from models.rows import SignalRow
from models.signals import gates, grounds
from models.signals.offers import Candidate
from models.signals.policy import Staking
from models.staking import net_odds

_OPINION = {grounds.MODEL: "the model", grounds.CROSS_MARKET: "the other markets", grounds.CROSS_VENUE: "other venues"}


def signal_row(candidate: Candidate, ts_ns: int, game: str, staking: Staking) -> SignalRow:
    offer = candidate.offer
    market, selection, _ = offer.pick
    sound = candidate.reason is None or candidate.reason in gates.STILL_EVIDENCE
    return SignalRow(
        ts_ns=ts_ns,
        game=game,
        venue=offer.venue,
        market=market.label,
        selection=selection,
        line=market.line_of(selection),
        side="lay" if candidate.lay else "back",
        odds=candidate.odds,
        ground=candidate.ground,
        edge=candidate.edge,
        stake=candidate.stake,
        reason=candidate.reason,
        market_prob=offer.priced.probability if offer.priced else None,
        model_prob=candidate.opinion,
        fair_prob=candidate.fair,
        weight=candidate.weight,
        tested=candidate.tested,
        worst_odds=worst_odds(candidate, staking.min_edge) if sound else None,
        explanation=explain(candidate),
        three_way=market.three_way,
    )


def worst_odds(candidate: Candidate, min_edge: float) -> float | None:
    """The lowest price to back, or the highest to lay, that keeps `min_edge` after this venue's fees."""
    needed = (1 + min_edge / candidate.decided) / candidate.chance(candidate.fair) - 1
    if needed <= 0:
        return None
    excess = candidate.odds - 1
    for _ in range(6):  # net winnings are close to proportional to this excess, or to its inverse for a lay
        winnings = net_odds(1 + excess, candidate.offer.terms, candidate.lay) - 1
        if winnings <= 0:
            return None
        excess *= (needed / winnings) ** candidate.direction
    return 1 + excess


def explain(candidate: Candidate) -> str:
    offer = candidate.offer
    bet = f"{'Lay' if candidate.lay else 'Back'} {offer.pick.market.describe(offer.pick.selection)}"
    parts = [f"{bet} at {candidate.odds:.4g} with {offer.venue}."]
    if candidate.ground == grounds.ARBITRAGE:
        parts.append(f"Arbitrage: {' and '.join(candidate.drivers)} return {candidate.edge:+.1%} if every leg fills.")
    else:
        parts.append(
            f"The market gives it {candidate.market:.1%} and {_OPINION[candidate.ground]} {candidate.opinion:.1%}; "
            f"a weight of {candidate.weight:.2f} makes the stake probability {candidate.fair:.1%}, "
            f"an edge of {candidate.edge:+.1%} after fees."
        )
        if candidate.drivers:
            parts.append(f"Behind the difference: {'; '.join(candidate.drivers)}.")
        parts.append(candidate.evidence)
    if candidate.reason:
        parts.append(f"No stake: {gates.MEANINGS.get(candidate.reason, candidate.reason)}.")
    else:
        parts.append(f"Stake {candidate.stake:.2%} of the bankroll{'' if candidate.tested else ', on paper only'}.")
    return " ".join(parts)
