"""The Kelly stakes that have a closed form. Stakes are full Kelly, as fractions of the bankroll."""

from collections.abc import Sequence
from math import inf

from models.errors import InputError
from models.events import Terms
from models.prices.fees import kelly_at_net, net_odds


def kelly(probability: float, odds: float, *, commission: float = 0.0, lay: bool = False) -> float:
    """The stake on one bet, (p·o - 1) / (o - 1) at net odds o, or 0 with no edge.

    `probability` is that the selection wins, pushes left out. For a lay the result is the liability.
    """
    _check([probability], [odds], commission)
    net = net_odds(odds, Terms(commission=commission), lay)
    return kelly_at_net(1 - probability if lay else probability, net)


def kelly_market(probabilities: Sequence[float], odds: Sequence[float], *, commission: float = 0.0) -> list[float]:
    """Stakes on mutually exclusive selections that maximise Σ pᵢ ln(1 - Σf + fᵢoᵢ).

    Selections are taken in order of p·o while that exceeds the share of the bankroll kept as cash, which can fall
    below 1: a selection with a negative edge may be backed as a hedge. Outcomes left out lose every stake.
    """
    _check(probabilities, odds, commission)
    net = [price - commission * (price - 1) for price in odds]
    chance_left = price_left = cash = 1.0
    for value, p, price in sorted([(p * o, p, o) for p, o in zip(probabilities, net, strict=True)], reverse=True):
        if value <= cash * (1 + 1e-12) or price_left <= 1 / price:
            break
        chance_left -= p
        price_left -= 1 / price
        cash = max(chance_left, 0.0) / price_left
    return [stake if (stake := p - cash / o) > 1e-12 else 0.0 for p, o in zip(probabilities, net, strict=True)]


def _check(probabilities: Sequence[float], odds: Sequence[float], commission: float) -> None:
    if len(probabilities) != len(odds):
        raise InputError(f"{len(odds)} prices need as many probabilities, not {len(probabilities)}")
    for p, price in zip(probabilities, odds, strict=True):
        if not 0 <= p <= 1:
            raise InputError(f"a probability of {p:g} is not between 0 and 1")
        if not 1 < price < inf:
            raise InputError(f"odds of {price:g} are not decimal odds above 1")
    if sum(probabilities) > 1 + 1e-6:
        raise InputError(f"the probabilities of one market sum to {sum(probabilities):g}, which is more than 1")
    if not 0 <= commission < 1:
        raise InputError(f"a commission of {commission:g} is not a share of winnings: 5% is 0.05")
