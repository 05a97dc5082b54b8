"""One Yes/No market and its order book."""

from collections.abc import Iterable
from typing import Final

from feeds.common.contracts import NO_PRICES, BinaryContract, Meaning, Top
from feeds.polymarket.wire import Change, Level
from models.events import Quote, Terms

_UNSEEDED_WIDTH: Final = 0.975  # a market that nobody has priced is quoted 0.01 to 0.99


def best_prices(bids: Iterable[Level] | None, asks: Iterable[Level] | None) -> tuple[float, float]:
    return (
        max((level.price for level in bids or () if level.size), default=0.0),
        min((level.price for level in asks or () if level.size), default=1.0),
    )


class Contract(BinaryContract):
    """Holds the book of one outcome only. The other's is its mirror image, so the two can never be out of step."""

    def __init__(self, game: str, token: str, meaning: Meaning, terms: Terms) -> None:
        super().__init__(meaning, terms)
        self.game = game
        self.token = token
        self.clear()

    def clear(self) -> None:
        """Forget the book, and ignore changes until a snapshot comes."""
        self._bids: dict[float, float] = {}
        self._asks: dict[float, float] = {}
        self._shown: Top | None = None
        self.has_book = False
        self.astray_ns = 0  # since when our best prices have differed from those that the exchange states

    def replace(self, bids: Iterable[Level] | None, asks: Iterable[Level] | None) -> None:
        self._bids = {level.price: level.size for level in bids or () if level.size}
        self._asks = {level.price: level.size for level in asks or () if level.size}
        self.has_book, self.astray_ns = True, 0

    def change(self, change: Change) -> None:
        levels = {"BUY": self._bids, "SELL": self._asks}[change.side.upper()]
        if change.size:
            levels[change.price] = change.size
        else:
            levels.pop(change.price, None)

    def check(self, change: Change, ts_ns: int) -> None:
        """There are no sequence numbers, so a missed message shows only as a wrong best price."""
        if change.best_bid is None or change.best_ask is None:
            return
        stated = float(change.best_bid or 0), float(change.best_ask or 1) or 1.0
        self.astray_ns = 0 if stated == self.best else self.astray_ns or ts_ns

    @property
    def best(self) -> tuple[float, float]:
        return max(self._bids, default=0.0), min(self._asks, default=1.0)

    def new_quotes(self) -> list[Quote]:
        """The quotes, if the top of the book has changed since they were last given."""
        bid, ask = self.best
        top = (bid, self._bids.get(bid, 0.0), ask, self._asks.get(ask, 0.0))
        if self.status != "open" or self.astray_ns or (bid and ask < 1 and ask - bid > _UNSEEDED_WIDTH):
            top = NO_PRICES
        if top == self._shown:
            return []
        self._shown = top
        return self.quotes(top)
