"""One game on Polymarket: its contracts, gathered from several events, and how far its books can be trusted."""

from typing import Final

from feeds.common.contracts import ContractGame
from feeds.polymarket.contract import Contract
from feeds.polymarket.scores import Scorekeeper
from feeds.polymarket.terms import VENUE
from feeds.polymarket.wire import Point
from models.events import SECOND_NS, BooksLost, ClosingPrices, Event, GameListed, Pulse, Quote
from models.markets import FULL_TIME
from models.times import MINUTE_NS

MAX_CONTRACTS: Final = 200  # so that a game fits on one socket
_CLOSING_LINES: Final = 6  # of spreads, and of totals


class Game(ContractGame[Contract]):
    """Its contracts are held by the token whose book is kept."""

    def __init__(self, listing: GameListed) -> None:
        super().__init__(listing, VENUE)
        self.scores = Scorekeeper(self)
        self.slug = ""  # of its main event
        self.game_id = ""  # what its events and its scores share
        self.socket = ""  # the channel that its books come on; empty while it has none
        self.heard_ns = 0  # when its books were last shown to be current
        self.needs_closing = listing.ts_ns > self.start_ns - MINUTE_NS
        self._pulsed_ns = 0
        self._closing: list[Quote] = []

    def under_way(self, now_ns: int) -> bool:
        return self.playing or (now_ns >= self.start_ns and not self.ended_ns)

    def tokens(self, *kinds: str) -> list[str]:
        """The tokens of contracts that have not closed, of these kinds or of any."""
        return [
            token
            for token, contract in self.contracts.items()
            if contract.status != "closed" and (not kinds or contract.market.kind in kinds)
        ]

    def closing_tokens(self) -> list[str]:
        lines = self.tokens("spread")[:_CLOSING_LINES] + self.tokens("total")[:_CLOSING_LINES]
        return self.tokens("moneyline") + lines

    @property
    def winner(self) -> str:
        """The selection that the moneyline has resolved to, if it has."""
        moneylines = (
            c for c in self.contracts.values() if (c.market.kind, c.market.period) == ("moneyline", FULL_TIME)
        )
        return next((name for contract in moneylines for name, paid in contract.payouts().items() if paid == 1), "")

    def hear(self, ts_ns: int) -> list[Event]:
        """Note that the books are current, and say so at most once a second."""
        self.heard_ns = ts_ns
        if ts_ns - self._pulsed_ns < SECOND_NS:
            return []
        self._pulsed_ns = ts_ns
        return [Pulse(ts_ns, VENUE, self.key)]

    def lose_books(self, ts_ns: int) -> BooksLost:
        self.socket = ""
        for contract in self.contracts.values():
            contract.clear()
        return BooksLost(ts_ns, VENUE, self.key)

    def note_history(self, token: str, points: list[Point]) -> None:
        """Keep a contract's last price before the start. One that never left 0.5 was never priced."""
        before = [point for point in points if point.t * SECOND_NS <= self.start_ns and 0 < point.p < 1]
        if any(point.p != 0.5 for point in before):
            price = min(max(max(before, key=lambda point: point.t).p, 0.001), 0.999)
            bet = self.contracts[token]
            self._closing.append(Quote(bet.market, bet.selection, last=1 / price))
            if bet.opposite:
                self._closing.append(Quote(bet.market, bet.opposite, last=1 / (1 - price)))

    def closing_prices(self, ts_ns: int) -> list[Event]:
        quotes, self._closing, self.needs_closing = self._closing, [], False
        return [ClosingPrices(ts_ns, self.key, VENUE, quotes)] if quotes else []
