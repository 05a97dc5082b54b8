"""Each venue's usual terms, for every source. A feed or a file replaces only what it really states."""

from typing import Final

from feeds.betfair import terms as betfair
from feeds.kalshi import terms as kalshi
from feeds.polymarket import terms as polymarket
from models.events import Terms
from models.markets import Market

BOOKMAKER_DELAY_S: Final = 5.0  # no service says how long a bookmaker holds a bet in play; this is usual
EXCHANGE_COMMISSION: Final = 0.05  # where a source gives none, the highest usual rate is assumed
OTHER_EXCHANGES: Final = frozenset({"matchbook", "smarkets", "novig", "prophetx", "betopenly"})


def terms_of(
    venue: str, market: Market | None = None, *, sport: str = "", league: str = "", at_ns: int | None = None
) -> Terms:
    """How a venue trades and settles a market, on the date `at_ns` or else today.

    The delay is that of a game in play. A name that is not known is a bookmaker's: no fee, no delay, ties refunded.
    """
    name = venue.casefold()
    if name.startswith(kalshi.VENUE):
        return kalshi.usual_terms(market, sport=sport, league=league)
    if name.startswith(polymarket.VENUE):
        return polymarket.usual_terms(market, sport=sport, league=league, at_ns=at_ns)
    if name.startswith(betfair.VENUE) and not any(word in name for word in betfair.SPORTSBOOK):
        return betfair.usual_terms(sport=sport)
    if name in OTHER_EXCHANGES:
        return Terms(commission=EXCHANGE_COMMISSION)
    return Terms()
