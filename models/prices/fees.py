"""What a bet pays after a venue's fees."""

from typing import Any

from models.events import Terms


def net_odds(odds: float, terms: Terms, lay: bool = False) -> float:
    """What one unit risked returns on a win, itself included, after fees. For a lay the unit is of liability."""
    gross = odds / (odds - 1) if lay else odds
    if terms.fee_rate:
        price = 1 / gross
        gross = 1 / (price + terms.fee_rate * (price * (1 - price)) ** terms.fee_exponent)
    return gross - terms.commission * (gross - 1) if gross > 1 else gross


def payoff(grade: Any, net: Any, lay: bool = False) -> Any:
    """Profit per unit risked at net odds, for a selection's grade as `settle` gives it: numbers or numpy arrays."""
    signed = -grade if lay else grade
    return signed * (1 + (signed > 0) * (net - 2))
