"""One game on Kalshi, and its contracts."""

from collections.abc import Iterable
from typing import Final

from msgspec.structs import replace

from feeds.common.contracts import NO_PRICES, Announcer, BinaryContract, Top
from feeds.common.games import Game
from feeds.kalshi.catalogue import Meaning, Teams
from feeds.kalshi.wire import Levels, Listed
from models.events import Event, GameListed, MarketStatus, Prices, Quote, Terms
from models.times import HOUR_NS

VENUE: Final = "kalshi"
FEE_RATE: Final = 0.07  # a taker pays this x the series' multiplier x P x (1 - P) for a contract, win or lose
STALE_S: Final = 15.0
MAX_CONTRACTS: Final = 300  # of one game

_SETTLEMENT_NS: Final = HOUR_NS  # how long after the end a game with no score waits for its contracts to settle
_STATUSES: Final[dict[str, MarketStatus]] = {
    "active": "open",
    **dict.fromkeys(("closed", "determined", "disputed", "amended", "finalized", "settled"), "closed"),
}


def sizes(levels: Levels) -> dict[float, float]:
    return {price: size for price, size in levels or () if size}


def top_of(yes: dict[float, float], no: dict[float, float], *, no_in_yes_prices: bool) -> Top:
    """A book holds only bids. One for No at q is an ask for Yes at 1 - q."""
    bid = max(yes, default=0.0)
    level = min(no, default=1.0) if no_in_yes_prices else max(no, default=0.0)
    return bid, yes.get(bid, 0.0), level if no_in_yes_prices else round(1 - level, 6), no.get(level, 0.0)


class Contract(BinaryContract):
    def __init__(self, ticker: str, game: "KalshiGame", meaning: Meaning) -> None:
        super().__init__(*meaning, Terms(exchange=True, fee_rate=FEE_RATE, stale_after_s=STALE_S))
        self.ticker, self.game = ticker, game
        self.book: dict[str, dict[float, float]] | None = None  # by side, while the socket keeps it
        self._shown: Top | None = None

    def keep(self, book: dict[str, dict[float, float]] | None) -> None:
        self.book, self._shown = book, None
        self.terms = replace(self.terms, streamed=book is not None)

    def take_status(self, listed: Listed) -> None:
        """A contract can be closed before it has a result."""
        status = _STATUSES.get(listed.status, "suspended")
        if "closed" in (status, self.status):  # the socket stops following it
            self.keep(None)
        if status != self.status:
            self.status, self._shown = status, None
        if status == "closed" and listed.result and listed.status != "disputed":
            self.payout = {"yes": 1.0, "no": 0.0}.get(listed.result, listed.settlement_value_dollars)

    def quote(self, top: Top, *, repeat: bool) -> list[Quote]:
        """A paused contract keeps its book, but can't be traded."""
        if self.status != "open":
            top = NO_PRICES
        if self.status == "closed" or (top == self._shown and not repeat):
            return []
        self._shown = top
        return self.quotes(top)


class KalshiGame(Game):
    teams: Teams
    milestone: str

    def __init__(self, listing: GameListed) -> None:
        super().__init__(listing)
        self.contracts: dict[str, Contract] = {}
        self.needs_closing = self.joined_late
        self._announcer = Announcer(self.key, VENUE)

    def unsettled(self) -> list[Contract]:
        return [contract for contract in self.contracts.values() if contract.payout is None]

    def finished(self, now_ns: int) -> bool:
        waiting = self.state.home_score is None and self.unsettled() and now_ns - self.ended_ns < _SETTLEMENT_NS
        return super().finished(now_ns) and not waiting

    def announce(self, ts_ns: int) -> list[Event]:
        if self.contracts and not self.unsettled():
            self.ended_ns = self.ended_ns or ts_ns
        return self._announcer.announce(self.contracts.values(), ts_ns, in_play=self.joined_late)


def prices_of(quoted: Iterable[tuple[Contract, list[Quote]]], ts_ns: int, source_ns: int | None = None) -> list[Event]:
    by_game: dict[str, list[Quote]] = {}
    for contract, quotes in quoted:
        by_game.setdefault(contract.game.key, []).extend(quotes)
    return [Prices(ts_ns, game, VENUE, quotes, source_ns) for game, quotes in by_game.items() if quotes]
