"""Kalshi's fee and rules, where a series does not give them."""

from typing import Final

from msgspec.structs import replace

from models.events import Rules, Terms
from models.markets import Market

VENUE: Final = "kalshi"
FEE_RATE: Final = 0.07  # a taker pays this x the series' multiplier x P x (1 - P) for a contract, win or lose
RULES: Final = Rules(
    tied="half", called_off="fair price", walkover="fair price", retired_early="winner", retired="winner"
)
_ITF_RULES: Final = replace(RULES, walkover="half")
_MULTIPLIERS: Final = {"mlb": 0.5}


def usual_terms(market: Market | None = None, *, sport: str = "", league: str = "") -> Terms:
    """Each team's moneyline contract has a book of its own. A spread or a total is one contract, bought or sold."""
    multiplier = _MULTIPLIERS.get(league.casefold() or sport, 1.0)
    mirrored = market is not None and market.kind != "moneyline" and len(market.sides) == 2
    rules = _ITF_RULES if league.casefold().removeprefix("kx").startswith("itf") else RULES
    return Terms(exchange=True, fee_rate=FEE_RATE * multiplier, mirrored=mirrored, contracts=True, rules=rules)
