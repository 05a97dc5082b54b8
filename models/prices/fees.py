"""What a bet pays after a venue's fees."""

from functools import lru_cache
from typing import Any

from models.events import Terms


def gross_odds(odds: float, lay: bool = False) -> float:
    """What one unit risked returns on a win, itself included, before fees. For a lay the unit is of liability."""
    return odds / (odds - 1) if lay else odds


def contract_fee(price: float, terms: Terms) -> float:
    """What is paid on top of the price for one contract that pays 1, win or lose."""
    fee: float = terms.fee_rate * (price * (1 - price)) ** terms.fee_exponent
    return fee


@lru_cache(maxsize=8192)  # venues quote the same few hundred prices
def net_odds(odds: float, terms: Terms, lay: bool = False) -> float:
    """The same as `gross_odds`, after the fee and commission."""
    gross = gross_odds(odds, lay) if lay else odds
    if terms.fee_rate:
        gross = 1 / (1 / gross + contract_fee(1 / gross, terms))
    return gross - terms.commission * (gross - 1) if gross > 1 else gross


def kelly_at_net(chance: float, net: float) -> float:
    """The full Kelly stake on one bet, (p·o - 1) / (o - 1) at net odds o, or 0 with no edge."""
    return max((chance * net - 1) / (net - 1), 0.0) if net > 1 else 0.0


def payoff(grade: Any, net: Any, lay: bool = False) -> Any:
    """Profit per unit risked at net odds, for a selection's grade as `settle` gives it: numbers or numpy arrays."""
    signed = -grade if lay else grade
    return signed * (1 + (signed > 0) * (net - 2))
