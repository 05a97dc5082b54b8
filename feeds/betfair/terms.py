"""The Betfair exchange's commission, delay and rules, where a market's definition does not give them."""

from typing import Final

from models.events import Rules, Terms, Treatment

VENUE: Final = "betfair"
SPORTSBOOK: Final = ("sportsbook", "_sb")  # in a venue's name, these mean Betfair's bookmaker, not its exchange
COMMISSION: Final = 0.05
DELAY_S: Final = 5.0
# Soccer's two-way market is draw no bet. In other sports each market has its own rule, so its result is awaited.
_TIED: Final[dict[str, Treatment]] = {"soccer": "refund", "afl": "half"}


def usual_terms(*, sport: str = "") -> Terms:
    rules = Rules(
        tied=_TIED.get(sport, "unknown"), retired_early="refund", retired="winner", unfinished="refund unless decided"
    )
    return Terms(exchange=True, commission=COMMISSION, delay_s=DELAY_S, rules=rules)
