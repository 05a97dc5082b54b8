"""One selection at one venue, as a strategy or an order meets it."""

from enum import StrEnum

from msgspec import Struct

from models.events import Quote, Terms
from models.markets import Pick, Priced


class Problem(StrEnum):
    """Why a quote can't be bet on. Each is also the name of a check."""

    SUSPENDED = "suspended"
    STALE = "stale quote"  # too old, older than the score, or repeated while the game moved on
    THIN = "thin market"  # only a last trade, back and lay crossed, or a selection that the score has settled


class Offer(Struct, frozen=True, gc=False):
    """A quote with its venue's terms, and what its own book makes of it."""

    venue: str
    pick: Pick
    quote: Quote
    terms: Terms
    back_net: float | None  # what one unit risked returns on a win, after fees
    lay_net: float | None
    priced: Priced | None  # the probability that its own book gives
    problem: Problem | None

    def odds(self, lay: bool) -> float | None:
        """The price to lay or to back, as quoted; failing both, the last one traded."""
        return self.quote.lay if lay else self.quote.back or self.quote.last

    def net(self, lay: bool) -> float | None:
        return self.lay_net if lay else self.back_net
