"""A selection's best price and its probability, as screens and alerts both quote them."""

from typing import Final

from models.books import MarketView, Offer, Problem
from models.markets import FULL_TIME, Market, Pick
from models.signals.policy import Staking

TRUST: Final = (None, Problem.THIN, Problem.SUSPENDED, Problem.STALE)  # the most trusted first


def offers_to_back(view: MarketView, market: Market, selection: str, staking: Staking) -> list[Offer]:
    """Each venue's, the best first: sound, at a venue that the user can use, and highest after fees."""
    offers = (view.offer(venue, market, selection) for venue in view.paces)
    return sorted(
        (offer for offer in offers if offer and offer.back_net),
        key=lambda offer: (TRUST.index(offer.problem), not staking.allows(offer.venue), -(offer.back_net or 0.0)),
    )


def market_chance(view: MarketView, pick: Pick) -> float | None:
    """From the pick's own prices, pooled over the venues. The results' chances sum to one."""
    market = pick.market
    result = view.result if market.kind == "moneyline" and market.period == FULL_TIME else None
    if result and market.three_way == bool(result.draw):
        return {"home": result.home, "draw": result.draw, "away": result.away}.get(pick.selection)
    priced = view.probability(pick)
    return priced.probability if priced else None
