"""Polymarket's fee, delay and rules, where a market does not give them."""

from datetime import UTC, datetime
from typing import Final

from models.events import SECOND_NS, Rules, Terms
from models.markets import Market

VENUE: Final = "polymarket"
DELAY_S: Final = 3.0  # the longer of the two that are seen
RULES: Final = Rules(
    tied="half", called_off="half", walkover="half", retired_early="winner", retired="winner", unfinished="half"
)

_FIRST_TO_PAY: Final = frozenset({"ncaab", "seriea"})
_FEES: Final = (  # newest first: the day that it began, the taker's rate, and the only leagues that paid it
    (datetime(2026, 7, 10, tzinfo=UTC), 0.05, None),
    (datetime(2026, 3, 30, tzinfo=UTC), 0.03, None),
    (datetime(2026, 2, 18, tzinfo=UTC), 0.0175, _FIRST_TO_PAY),
)


def fee_rate(at_ns: int | None = None, league: str = "") -> float:
    """The taker's rate on sports markets on that date, or else today."""
    for began, rate, leagues in _FEES:
        if at_ns is None or at_ns >= began.timestamp() * SECOND_NS:
            return rate if leagues is None or league.casefold() in leagues else 0.0
    return 0.0


def usual_terms(market: Market | None = None, *, sport: str = "", league: str = "", at_ns: int | None = None) -> Terms:
    """A market of two selections is one book, seen from either side."""
    mirrored = market is not None and len(market.sides) == 2
    rate = fee_rate(at_ns, league or sport)
    return Terms(exchange=True, fee_rate=rate, delay_s=DELAY_S, mirrored=mirrored, contracts=True, rules=RULES)
