"""Judges a price at the user's own bookmaker against the market that is being tracked."""

from msgspec.structs import replace

from models.books import MarketView, Offer, Problem
from models.checks import COVERED, checked
from models.events import Quote, Terms
from models.markets import Pick, Priced
from models.rows import USER
from models.signals.signal import Signal
from models.signals.weighing import weigh
from models.sizing import size_together
from models.strategy import Basis, Opinion
from models.strategy.view import market_probability
from models.weights import MODEL
from tracker.engine.context import Context


def appraise(pick: Pick, odds: float, market: MarketView, context: Context) -> Signal | None:
    """The model counts only as far as it would for a signal: at its weight, and where it passes every check."""
    valuation, staking = context.situation.valuation, replace(context.trust.staking, venues=())
    probability = market_probability(pick, market, valuation)
    if probability is None or not 0 < probability < 1:
        return None
    tracked = [offer for offer in market.offers_in(pick.market) if offer.pick == pick]
    offer = Offer(
        venue=min(market.paces, key=lambda venue: context.trust.weight(venue, MODEL).value),
        pick=pick,
        quote=Quote(pick.market, pick.selection, odds),
        terms=Terms(),
        back_net=odds,
        lay_net=None,
        priced=Priced(pick, probability, 0.0),
        problem=_problem(tracked or market.offers),
    )
    view = context.view(MODEL, {})
    model = valuation.model_probability(pick) if valuation and context.passes(Basis.MODEL) else None
    opinions = [Opinion(pick.market, pick.selection, probability, basis=Basis.PRICES)]
    if model is not None:
        opinions.insert(0, Opinion(pick.market, pick.selection, model, basis=Basis.MODEL))
    signals = [
        checked(weigh(opinion, MODEL, offer, False, probability, view, context.trust), context.failed, staking)
        for opinion in opinions
    ]
    signal = next((signal for signal in signals if signal.believable), signals[-1])
    if signal.failed:
        return signal
    real = [held for held in context.held if held.ground == USER]
    (stake,) = size_together([signal], valuation, real, 0.0, staking)
    return replace(signal, stake=stake) if stake else replace(signal, failed=(COVERED,))


def _problem(offers: list[Offer]) -> Problem | None:
    """A price is judged only against a market in which something can be bet."""
    return None if any(offer.problem is None for offer in offers) else offers[0].problem if offers else Problem.STALE
