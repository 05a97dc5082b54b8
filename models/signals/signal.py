"""A price that an opinion says is too good."""

from typing import Final

from msgspec import Struct

from models.books import Offer
from models.markets import FULL_TIME, Pick
from models.prices.fees import kelly_at_net
from models.strategy import Basis
from models.weights import Weight

_OPPOSITES: Final = {"home": "away", "away": "home", "over": "under", "under": "over", "yes": "no", "no": "yes"}


class SignalKey(Struct, frozen=True, gc=False):
    """What makes one signal the same from tick to tick."""

    venue: str
    pick: Pick
    lay: bool
    ground: str


class Signal(Struct, frozen=True, gc=False):
    """One bet and the case for it. Probabilities are the selection's, whichever the side."""

    ground: str
    basis: Basis
    offer: Offer
    lay: bool
    market: float
    opinion: float
    fair: float  # the probability to stake at
    weight: Weight
    own_weight: bool = False  # the user set it, and it was not earned
    decorrelated: float | None = None
    decided: float = 1.0  # the share of the stake that is not pushed
    why: tuple[str, ...] = ()
    is_leg: bool = False  # of an arbitrage, with its ground's other signals in this market
    confirmed: bool = True  # the price has been seen to stand since the gap opened
    failed: tuple[str, ...] = ()  # the checks that refuse it a stake
    believable: bool = True  # none of those casts doubt on the data
    stake: float = 0.0  # a share of the bankroll

    @property
    def key(self) -> SignalKey:
        return SignalKey(self.offer.venue, self.offer.pick, self.lay, self.ground)

    @property
    def idea(self) -> str:
        """What the bet comes down to, however it is named and whatever its line: such as `home` or `under`."""
        market, selection, _ = self.offer.pick
        if self.is_leg:
            text = f"arbitrage {market.label}" + ("" if market.line is None else f" {market.line:g}")
            text += " 1X2" if market.three_way else ""
        elif selection in _OPPOSITES and market.kind != "other":
            text = _OPPOSITES[selection] if self.lay else selection
        else:
            text = f"{'not ' if self.lay else ''}{selection if selection == 'draw' else market.describe(selection)}"
        return text if market.period == FULL_TIME else f"{text} ({market.period})"

    @property
    def odds(self) -> float:
        return self.offer.odds(self.lay) or 0.0

    @property
    def net(self) -> float:
        """What one unit risked returns on a win, after fees."""
        return self.offer.net(self.lay) or 0.0

    @property
    def edge(self) -> float:
        return self.edge_at(self.fair)

    def chance(self, probability: float) -> float:
        """The chance that the bet wins, given the selection's."""
        return 1 - probability if self.lay else probability

    def edge_at(self, probability: float) -> float:
        """Expected profit per unit risked."""
        chance, net = (1 - probability, self.offer.lay_net) if self.lay else (probability, self.offer.back_net)
        return self.decided * (chance * (net or 0.0) - 1)

    def kelly_at(self, probability: float) -> float:
        """The full Kelly stake, were this the only bet."""
        return kelly_at_net(self.chance(probability), self.net)
