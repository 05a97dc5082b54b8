"""What one unit of a bet comes to. Wins, pushes, quarter lines, dead heats and fair prices are all a `Payout`."""

from typing import Final, NamedTuple

from models.events import MarketListed
from models.markets import Pick, settle


class Payout(NamedTuple):
    """The share of a bet that wins at its full odds, and the share that is returned. The rest is lost."""

    won: float
    refunded: float = 0.0

    @classmethod
    def of_grade(cls, grade: float) -> "Payout":
        """From a grade as `models.markets.settle` gives it."""
        return cls(max(float(grade), 0.0) + 0.0, 1 - abs(float(grade)))

    @property
    def lost(self) -> float:
        return 1 - self.won - self.refunded

    @property
    def result(self) -> str:
        return _RESULTS.get(self, PART_PAID)

    def for_side(self, lay: bool) -> "Payout":
        """Given a selection's payout, that of backing or of laying it."""
        return Payout(self.lost, self.refunded) if lay else self


WON: Final = Payout(1.0)
LOST: Final = Payout(0.0)
REFUND: Final = Payout(0.0, 1.0)
HALF: Final = Payout(0.5)
PART_PAID: Final = "part paid"
BY_RESULT: Final = {
    "won": WON,
    "half won": Payout(0.5, 0.5),
    "push": REFUND,
    "half lost": Payout(0.0, 0.5),
    "lost": LOST,
}
BY_TREATMENT: Final = {"refund": REFUND, "half": HALF}
"""The rules of a venue that say by themselves what is paid. Under any other, only the venue can."""

_RESULTS: Final = {payout: result for result, payout in BY_RESULT.items()}


def payouts_of(listing: MarketListed) -> dict[str, Payout]:
    """What a venue paid on each selection of a closed market, as far as it has said."""
    graded = {selection: Payout.of_grade(grade) for selection, grade in listing.results}
    return graded | {selection: Payout(paid) for selection, paid in listing.payouts if 0 <= paid <= 1}


def payout_on_score(pick: Pick, home: int, away: int, if_tied: str = "refund") -> Payout | None:
    """What backing the pick pays at this final score of its period; None where only the venue can say."""
    market = pick.market
    if market.kind == "other":
        return None
    if market.kind == "moneyline" and not market.three_way and home == away:
        return BY_TREATMENT.get(if_tied)
    return Payout.of_grade(settle(market, pick.selection, home - away, home + away, pick.listed))
