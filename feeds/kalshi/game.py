"""One game on Kalshi, and its contracts."""

from collections.abc import Iterable
from typing import Final

from msgspec.structs import replace

from feeds.common.contracts import NO_PRICES, BinaryContract, ContractGame, Meaning, Top
from feeds.common.states import MatchFormat
from feeds.kalshi.catalogue import Teams
from feeds.kalshi.terms import VENUE, usual_terms
from feeds.kalshi.wire import Levels, Listed
from models.events import Event, GameListed, MarketStatus, Prices, Quote

STALE_S: Final = 15.0
MAX_CONTRACTS: Final = 300  # of one game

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
    """What Kalshi calls a market."""

    def __init__(self, ticker: str, game: "KalshiGame", meaning: Meaning) -> None:
        terms = usual_terms(meaning.market, sport=game.listing.sport, league=game.listing.league)
        super().__init__(meaning, replace(terms, stale_after_s=STALE_S))
        self.ticker, self.game = ticker, game
        self.book: dict[str, dict[float, float]] | None = None  # by side, while the socket keeps it
        self.polled_ns = 0  # when its own prices were last fetched, which a list's are not
        self._listed_as: MarketStatus = "open"
        self._shown: Top | None = None

    def keep(self, book: dict[str, dict[float, float]] | None) -> None:
        self.book, self._shown = book, None
        self.terms = replace(self.terms, streamed=book is not None)

    def take_status(self, listed: Listed, *, paused: bool) -> None:
        """A contract can be closed before it has a result, and a result can be amended."""
        self._listed_as = _STATUSES.get(listed.status, "suspended")
        self.volume = self.volume if listed.volume_fp is None else listed.volume_fp
        if "closed" in (self._listed_as, self.status):  # the socket stops following it
            self.keep(None)
        self.pause(paused)
        if self.status == "closed" and listed.result and listed.status != "disputed":
            self.payout = {"yes": 1.0, "no": 0.0}.get(listed.result, listed.settlement_value_dollars)

    def pause(self, paused: bool) -> None:
        """While the whole exchange is paused, its contracts are still listed as active."""
        status = "suspended" if paused and self._listed_as == "open" else self._listed_as
        if status != self.status:
            self.status, self._shown = status, None

    def quote(self, top: Top, *, repeat: bool) -> list[Quote]:
        """A paused contract keeps its book, but can't be traded."""
        if self.status != "open":
            top = NO_PRICES
        if self.status == "closed" or (top == self._shown and not repeat):
            return []
        self._shown = top
        return self.quotes(top)


class KalshiGame(ContractGame[Contract]):
    """Its contracts are held by ticker."""

    teams: Teams
    milestone: str

    def __init__(self, listing: GameListed) -> None:
        super().__init__(listing, VENUE)
        self.match_format = MatchFormat()
        self.needs_closing = self.joined_in_play = self.joined_late

    def unsettled(self) -> list[Contract]:
        return [contract for contract in self.contracts.values() if contract.payout is None]


def prices_of(quoted: Iterable[tuple[Contract, list[Quote]]], ts_ns: int, source_ns: int | None = None) -> list[Event]:
    by_game: dict[str, list[Quote]] = {}
    for contract, quotes in quoted:
        by_game.setdefault(contract.game.key, []).extend(quotes)
    return [Prices(ts_ns, game, VENUE, quotes, source_ns) for game, quotes in by_game.items() if quotes]
