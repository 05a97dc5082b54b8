"""The records that pass between the engine, the grounds and the gates."""

from typing import NamedTuple

from msgspec import Struct

from models.events import Quote, Terms
from models.markets import Pick, Priced


class Offer(Struct, frozen=True, gc=False):
    """One selection at one venue, as it stands now."""

    venue: str
    pick: Pick
    quote: Quote
    terms: Terms
    back_net: float | None  # what one unit risked returns on a win, after fees
    lay_net: float | None
    priced: Priced | None  # the probability that its own book gives
    problem: str | None  # why the quote can't be staked on
    moved_ns: int  # when a price in its market last moved


class Key(NamedTuple):
    """What makes one signal the same from tick to tick."""

    venue: str
    pick: Pick
    lay: bool
    ground: str


class Candidate(Struct, gc=False):
    """A price that a ground's opinion says is too good. Probabilities are the selection's, whichever the side."""

    offer: Offer
    lay: bool
    ground: str
    opinion: float
    opinion_error: float
    drivers: tuple[str, ...] = ()
    outside: bool = False  # the price is from another venue than the offer's probability
    weight: float = 0.0
    tested: bool = False
    evidence: str = ""
    fair: float = 0.0  # the stake probability
    decided: float = 1.0  # the share of the stake that is not pushed
    reason: str | None = None
    stake: float = 0.0

    @property
    def key(self) -> Key:
        return Key(self.offer.venue, self.offer.pick, self.lay, self.ground)

    @property
    def odds(self) -> float:
        quote = self.offer.quote
        return (quote.lay if self.lay else quote.back) or quote.last or 0.0

    @property
    def net(self) -> float:
        return (self.offer.lay_net if self.lay else self.offer.back_net) or 0.0

    @property
    def market(self) -> float:
        """The book's probability, held to what the price itself implies: a book can't show an edge against itself."""
        if self.offer.priced is None:
            return 1 / self.odds
        probability = self.offer.priced.probability
        return probability if self.outside else min(probability, 1 / self.odds, key=self.chance)

    @property
    def direction(self) -> int:
        """+1 if the bet gains from the selection being likelier, -1 if it loses."""
        return -1 if self.lay else 1

    def chance(self, probability: float) -> float:
        """The chance that the bet wins, given the selection's."""
        return 1 - probability if self.lay else probability

    def edge_at(self, probability: float) -> float:
        """Expected profit per unit risked."""
        return self.decided * (self.chance(probability) * self.net - 1)

    @property
    def gap(self) -> float:
        """How far the opinion is beyond the probability at which the bet breaks even."""
        return self.chance(self.opinion) - 1 / self.net

    @property
    def edge(self) -> float:
        return self.edge_at(self.fair)


def risk_on_offer(quote: Quote, lay: bool) -> float | None:
    """The most that can be risked at the quote, in money; None where the venue doesn't say."""
    if not lay:
        return quote.back_size
    size = quote.back_size if quote.lay_size is None else quote.lay_size  # a tick file has one size for both
    return None if size is None or quote.lay is None else size * (quote.lay - 1)
