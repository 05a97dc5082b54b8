"""A paper order, and what can become of each of its legs."""

from enum import StrEnum

from msgspec import Struct

from models.events import Terms
from models.markets import Pick


class Leg(Struct, frozen=True, gc=False):
    """One bet that an order asks for."""

    venue: str
    pick: Pick
    lay: bool
    odds: float  # on offer when it was placed
    limit: float | None  # the worst odds to take; None for any. An arbitrage goes by whether its legs still pay
    stake: float  # to risk, fees included
    fair_prob: float | None = None  # that the BET wins, where the order rests on an opinion

    def accepts(self, odds: float, limit: float | None) -> bool:
        """Whether these odds are no worse for this leg than the limit."""
        return limit is None or (odds <= limit + 1e-9 if self.lay else odds >= limit - 1e-9)


class PaperOrder(Struct, frozen=True, gc=False):
    """One bet, or an arbitrage: legs of which one must win, each staked to return more than they all cost."""

    game: str
    ground: str
    legs: tuple[Leg, ...]
    placed_ns: int
    tested: bool
    bankroll: float
    id: str = ""  # given by the exchange


class MissReason(StrEnum):
    PRICE_MOVED = "price moved"
    NO_SIZE = "no size left"
    WITHDRAWN = "not on offer"
    BAD_QUOTE = "unsound quote"
    HALTED = "suspended or over"
    EXPIRED = "no quote in time"


class Fill(Struct, frozen=True, gc=False):
    """All or part of a leg was matched. What was not is cancelled."""

    order: PaperOrder
    leg: Leg
    ts_ns: int
    odds: float
    stake: float
    terms: Terms
    whole: bool = True  # False if the size on offer cut it short
    closing: bool = False  # it levels an arbitrage that was left with a lone leg


class Miss(Struct, frozen=True, gc=False):
    """A leg was not matched."""

    order: PaperOrder
    leg: Leg
    ts_ns: int
    reason: MissReason
    closing: bool = False  # so the arbitrage is left with a lone leg for good
