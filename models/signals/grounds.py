"""The four grounds for thinking a price wrong. Each yields candidates; none decides on a stake."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import sqrt
from typing import Final

from models.markets import Market, Pick
from models.outcomes import Outcomes
from models.signals.offers import Candidate, Offer

MODEL: Final = "model"
CROSS_MARKET: Final = "cross-market"
CROSS_VENUE: Final = "cross-venue"
ARBITRAGE: Final = "arbitrage"

FLAG_GAP: Final = 0.02  # an opinion must beat the break-even probability by this much to be flagged
LEAST_GAP: Final = 0.01  # and by this much to stay flagged, so that a signal does not flicker
LEAST_ARBITRAGE: Final = 0.002


def _flag(offer: Offer, ground: str, opinion: float, error: float, drivers: tuple[str, ...]) -> Candidate | None:
    if offer.back_net and opinion - 1 / offer.back_net >= LEAST_GAP:
        return Candidate(offer, False, ground, opinion, error, drivers)
    if offer.lay_net and 1 - opinion - 1 / offer.lay_net >= LEAST_GAP:
        return Candidate(offer, True, ground, opinion, error, drivers)
    return None


def model_error(opinion: float, logit_error: float) -> float:
    """A forecast's error in log odds, as an error of one of its probabilities."""
    return logit_error * opinion * (1 - opinion)


def against_model(
    offers: Sequence[Offer], outcomes: Outcomes, logit_error: float, drivers: tuple[str, ...]
) -> Iterator[Candidate]:
    """Prices that the independent model disagrees with."""
    if not offers:
        return
    wins, loses = outcomes.chances(tuple([offer.pick for offer in offers]))
    for offer, win, lose in zip(offers, wins.tolist(), loses.tolist(), strict=True):
        if win > 0 and lose > 0:  # otherwise the score has settled it, and a price for it is a leftover
            opinion = win / (win + lose)
            if found := _flag(offer, MODEL, opinion, model_error(opinion, logit_error), drivers):
                yield found


def against_markets(offers: Sequence[Offer], held_out: Mapping[Pick, tuple[float, float]]) -> Iterator[Candidate]:
    """Prices that the fit of the game's other markets disagrees with."""
    drivers = ("the game's other markets, fitted without this one",)
    for offer in offers:
        estimate = held_out.get(offer.pick)
        if estimate and (found := _flag(offer, CROSS_MARKET, *estimate, drivers)):
            yield found


def against_venues(offers: Sequence[Offer]) -> Iterator[Candidate]:
    """Prices that the other venues' consensus disagrees with."""
    sound: dict[Pick, list[Offer]] = defaultdict(list)
    for offer in offers:
        if offer.priced and not offer.problem:
            sound[offer.pick].append(offer)
    for offer in offers:
        others = [other for other in sound.get(offer.pick, ()) if other.venue != offer.venue]
        if others:
            opinion, error = consensus([other.priced[1:] for other in others if other.priced])
            drivers = ("the prices at " + ", ".join(other.venue for other in others),)
            if found := _flag(offer, CROSS_VENUE, opinion, error, drivers):
                yield found


def consensus(readings: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """Pool (probability, error) pairs. Venues copy each other, so the error is never less than the best one's."""
    if len(readings) == 1:
        return readings[0]
    weights = [1 / max(error, 1e-4) ** 2 for _, error in readings]
    mean = sum(weight * p for weight, (p, _) in zip(weights, readings, strict=True)) / sum(weights)
    scatter = sum(weight * (p - mean) ** 2 for weight, (p, _) in zip(weights, readings, strict=True)) / sum(weights)
    return mean, sqrt(1 / max(weights) + scatter)


def arbitrages(offers: Sequence[Offer]) -> Iterator[list[Candidate]]:
    """Sets of bets at more than one venue that can't lose together, after fees. Each market gives its best set."""
    by_market: dict[Market, dict[Pick, list[Offer]]] = defaultdict(lambda: defaultdict(list))
    for offer in offers:
        if not offer.problem:
            by_market[offer.pick.market][offer.pick].append(offer)
    for market, by_pick in by_market.items():
        backs = {pick: max(found, key=lambda offer: offer.back_net or 0) for pick, found in by_pick.items()}
        covers = [
            [(backs[pick], False), (max(found, key=lambda offer: offer.lay_net or 0), True)]
            for pick, found in by_pick.items()
        ]
        if market.sides and len(backs) == len(market.sides):
            covers.append([(offer, False) for offer in backs.values()])
        sets = [[Candidate(offer, lay, ARBITRAGE, 0.0, 0.0) for offer, lay in cover] for cover in covers]
        sets = [legs for legs in sets if all(leg.net for leg in legs) and len({leg.offer.venue for leg in legs}) > 1]
        if sets and (cost := _cost(legs := min(sets, key=_cost))) < 1 - LEAST_ARBITRAGE:
            drivers = tuple(f"{leg.offer.venue} at {leg.odds:.3g}" for leg in legs)
            for leg in legs:  # the probabilities under which every leg has the set's own edge
                leg.opinion = leg.chance(1 / (leg.net * cost))
                leg.drivers = drivers
            yield legs


def _cost(legs: list[Candidate]) -> float:
    """What must be risked to be paid one unit whatever happens."""
    return sum(1 / leg.net for leg in legs)
