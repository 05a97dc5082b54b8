"""Sets an opinion against each price on offer, and moves from the market toward it by its weight."""

from collections.abc import Container, Sequence
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from models.books import Offer
from models.errors import InputError
from models.markets import Market, Pick, pick_of
from models.pooling import pool_probability
from models.signals.policy import Staking
from models.signals.signal import Signal, SignalKey
from models.strategy import Arbitrage, Basis, GameView, Opinion
from models.weights import ARBITRAGE, CROSS_MARKET, CROSS_VENUE, LastingGaps, Weight, Weights, chosen_weight

FLAG_GAP: Final = 0.02  # an opinion must beat the break-even probability by this much to be flagged
LEAST_GAP: Final = 0.01  # and by this much to stay flagged, so that a signal does not flicker


class Trust(Struct, frozen=True, gc=False):
    """How far each opinion on one game is believed."""

    weights: Weights
    staking: Staking
    sport: str
    score_lag_s: float | None  # the most that the game's score may be running behind its prices
    lasting: LastingGaps

    def is_own(self, ground: str) -> bool:
        """The `model_weight` setting covers the model, and the user's own opinions."""
        return self.staking.model_weight is not None and ground not in (CROSS_MARKET, CROSS_VENUE, ARBITRAGE)

    def weight(self, venue: str, ground: str, prior: float | None = None) -> Weight:
        if self.staking.model_weight is not None and self.is_own(ground):
            return chosen_weight(self.staking.model_weight)
        return self.weights.get(self.sport, venue, ground, self.score_lag_s, prior)

    def weight_on(self, weight: Weight, ground: str, pick: Pick, market: float, opinion: float) -> Weight:
        """The weight on one gap, which may earn more for being new."""
        return weight.on_gap(opinion - market, self.lasting.of(ground, pick, market)) if weight.new_extra else weight


def flagged(
    opinion: Opinion, ground: str, game: GameView, trust: Trust, standing: Container[SignalKey]
) -> list[Signal]:
    """The prices that the opinion beats clearly, or by enough to stake on. `standing` holds those flagged before."""
    believed, found = opinion.probability, []
    bold = believed if opinion.decorrelated is None else opinion.decorrelated
    least, most = (believed, bold) if believed < bold else (bold, believed)
    for offer in offers_for(opinion, game):
        if offer.back_net and least * offer.back_net > 1:
            lay, gap = False, bold - 1 / offer.back_net
        elif offer.lay_net and (1 - most) * offer.lay_net > 1:
            lay, gap = True, 1 - bold - 1 / offer.lay_net
        else:
            continue
        was_flagged = SignalKey(offer.venue, offer.pick, lay, ground) in standing
        if gap < opinion.error and not was_flagged:
            continue
        signal = weigh(opinion, ground, offer, lay, _market_against(offer, lay, opinion, game), game, trust)
        clear = gap >= (LEAST_GAP if was_flagged else FLAG_GAP)
        if opinion.prior_weight is not None and signal.edge <= 0:
            continue  # it is the other venues that are out of line
        if clear or signal.edge > trust.staking.min_edge:
            found.append(signal)
    return found


def offers_for(opinion: Opinion, game: GameView) -> Sequence[Offer]:
    """The prices that an opinion bears on."""
    market, selection, offers = opinion.market, opinion.selection, None
    if type(market) is Market:
        offers = game.books.offers_by_pick.get(pick_of(market, selection, ()))
    if offers is None:
        offers = game.books.offers_by_pick.get(game.pick(market, selection, opinion.line), [])
    return _at_venue(offers, opinion.venue) if opinion.venue else offers


def _at_venue(offers: Sequence[Offer], venue: str) -> Sequence[Offer]:
    for offer in offers:
        if offer.venue == venue:
            return (offer,)
    return ()


def weigh(
    opinion: Opinion, ground: str, offer: Offer, lay: bool, market: float, game: GameView, trust: Trust
) -> Signal:
    """The bet on one price, where the market gives its selection the probability `market`."""
    weight = trust.weight(offer.venue, ground, opinion.prior_weight)
    weight = trust.weight_on(weight, ground, offer.pick, market, opinion.probability)
    signal = Signal(
        ground=ground,
        basis=opinion.basis,
        offer=offer,
        lay=lay,
        market=market,
        opinion=opinion.probability,
        fair=pool_probability(market, opinion.probability, weight.value),
        weight=weight,
        own_weight=trust.is_own(ground),
        decorrelated=opinion.decorrelated,
        why=opinion.why,
    )
    return _over_the_scores(signal, game) if signal.edge > 0 and not offer.problem else signal


def lacks_edge(signal: Signal) -> bool:
    """Whether its own price and weight leave it none, whatever the game's other markets say."""
    return signal.edge_at(pool_probability(signal.market, signal.opinion, signal.weight.value)) <= 0


def legs_of(arbitrage: Arbitrage, ground: str, game: GameView) -> list[Signal]:
    """A signal for each leg, at the probabilities under which every leg has the set's own edge."""
    bets: list[tuple[Offer, bool, float]] = []
    for order in arbitrage.legs:
        pick, lay = game.pick(order.market, order.selection, order.line), order.side == "lay"
        offer = game.books.offer(order.venue or "", pick.market, pick.selection)
        if offer is None or not (net := offer.net(lay)):
            raise InputError(f"the leg {pick.market.describe(pick.selection)} needs a venue that offers it")
        bets.append((offer, lay, net))
    cost = sum(1 / net for _, _, net in bets)
    certain = Weights().get(game.sport, "", ARBITRAGE)
    legs = []
    for offer, lay, net in bets:
        fair = 1 - 1 / (net * cost) if lay else 1 / (net * cost)
        market = offer.priced.probability if offer.priced else fair
        legs.append(
            Signal(
                ground=ground,
                basis=Basis.PRICES,
                offer=offer,
                lay=lay,
                market=market,
                opinion=fair,
                fair=fair,
                weight=certain,
                is_leg=True,
            )
        )
    return legs


def _market_against(offer: Offer, lay: bool, opinion: Opinion, game: GameView) -> float:
    """The market's probability, taken so that it shows no edge by itself: that must all come from the opinion.

    Where the opinion is the other venues', the market is this venue alone.
    """
    readings = [1 / (offer.odds(lay) or 1.0)]
    if offer.priced:
        readings.append(offer.priced.probability)
    if opinion.prior_weight is None and (pooled := game.books.probability(offer.pick)):
        readings.append(pooled.probability)
    return max(readings) if lay else min(readings)


def _over_the_scores(signal: Signal, game: GameView) -> Signal:
    """Allow for pushes, and price the model's bets from one distribution pooled over the game's scores.

    Where our fit of the market misses the selection's own price, that would flatter one side, so the result is held to
    what pooling the selection alone gives.
    """
    pick, valuation = signal.offer.pick, game.valuation
    if valuation is None or not game.rules.is_modelled(pick.market):
        return signal
    outcomes = valuation.pooled(signal.weight.value if signal.basis is Basis.MODEL else 0.0)
    if outcomes is None:
        return signal
    wins, loses = (float(share[0]) for share in outcomes.chances((pick,)))
    if not (wins > 0 and loses > 0):
        return signal
    fair = min(signal.fair, wins / (wins + loses), key=signal.chance) if signal.basis is Basis.MODEL else signal.fair
    return replace(signal, fair=fair, decided=wins + loses)
