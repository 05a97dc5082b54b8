"""Contracts that pay 1 or nothing, as quotes and markets of an exchange."""

from collections import defaultdict
from typing import Final, Generic, NamedTuple, TypeAlias, TypeVar

from msgspec.structs import replace

from feeds.common.games import Game
from models.events import Event, GameListed, GameState, MarketListed, MarketStatus, Quote, Terms
from models.markets import Market

Top: TypeAlias = tuple[float, float, float, float]  # best bid and its size, best ask and its size

NO_PRICES: Top = (0.0, 0.0, 1.0, 0.0)
_LEAST_PRICE: Final = 1e-6


def contract_quote(market: Market, selection: str, top: Top, volume: float | None = None) -> Quote:
    """A contract that pays 1, as an exchange quote: buying backs it and selling lays it. 0 and 1 are no price."""
    bid, bid_size, ask, ask_size = top
    back, back_size = (1 / ask, round(ask * ask_size, 4)) if _LEAST_PRICE <= ask < 1 else (None, None)
    lay, lay_size = (1 / bid, round(bid * bid_size, 4)) if _LEAST_PRICE <= bid < 1 else (None, None)
    return Quote(market, selection, back, lay, back_size, lay_size, volume=volume)


class Meaning(NamedTuple):
    """What a contract is a bet on. Where its market has just one other selection, selling it backs that `opposite`."""

    market: Market
    selection: str
    opposite: str = ""


class BinaryContract:
    """One order book, for a contract that pays 1 if its selection wins."""

    def __init__(self, meaning: Meaning, terms: Terms) -> None:
        self.market, self.selection, self.opposite = meaning
        self.terms = terms
        self.status: MarketStatus = "open"
        self.payout: float | None = None  # once it is settled
        self.volume: float | None = None  # contracts traded, on either side

    def quotes(self, top: Top) -> list[Quote]:
        bid, bid_size, ask, ask_size = top
        quotes = [contract_quote(self.market, self.selection, top, self.volume)]
        if self.opposite:
            mirrored = round(1 - ask, 6), ask_size, round(1 - bid, 6), bid_size
            quotes.append(contract_quote(self.market, self.opposite, mirrored, self.volume))
        return quotes

    def payouts(self) -> dict[str, float]:
        """What each of its selections paid; nothing until it is settled."""
        if self.payout is None:
            return {}
        return {self.selection: self.payout} | ({self.opposite: round(1 - self.payout, 6)} if self.opposite else {})


C = TypeVar("C", bound=BinaryContract)


class ContractGame(Game, Generic[C]):
    """A game at a venue that trades contracts. It is held until they are settled, since only the venue can do that."""

    def __init__(self, listing: GameListed, venue: str) -> None:
        super().__init__(listing)
        self.contracts: dict[str, C] = {}  # by the venue's id
        self.joined_in_play = False  # so its first prices are not taken for closing prices, even with no score yet
        self._venue = venue
        self._announced: dict[Market, MarketListed] = {}

    @property
    def awaits_venue(self) -> bool:
        return any(contract.payout is None for contract in self.contracts.values())

    def has(self, meaning: Meaning) -> bool:
        """Whether one of its contracts is already this bet."""
        same_market = (contract for contract in self.contracts.values() if contract.market == meaning.market)
        return any(meaning.selection in (contract.selection, contract.opposite) for contract in same_market)

    def announce(self, ts_ns: int) -> list[Event]:
        """List each market whose status, terms, selections or payouts have changed. One can be several contracts."""
        self._end_if_settled(ts_ns)
        grouped: dict[Market, list[C]] = defaultdict(list)
        for contract in self.contracts.values():
            grouped[contract.market].append(contract)
        events: list[Event] = []
        for market, group in grouped.items():
            listed = self._market_listed(market, group)
            if listed != self._announced.get(market):
                self._announced[market] = listed
                events.append(replace(listed, ts_ns=ts_ns, in_play=self.joined_in_play or None))
        return events

    def report(self, state: GameState, doubt: str = "") -> list[Event]:
        ended_ns, events = self.ended_ns, super().report(state, doubt)
        self._end_if_settled(ended_ns or state.ts_ns)
        return events

    def _end_if_settled(self, ts_ns: int) -> None:
        """The venue's word ends a game, even if its score never says so."""
        if self.contracts and not self.awaits_venue:
            self.ended_ns = self.ended_ns or ts_ns

    def _market_listed(self, market: Market, group: list[C]) -> MarketListed:
        statuses = {contract.status for contract in group}
        status: MarketStatus = "open" if "open" in statuses else "suspended" if "suspended" in statuses else "closed"
        trading = [contract for contract in group if contract.status == status]
        worst = max((c.terms for c in trading), key=lambda terms: (not terms.streamed, terms.fee_rate, terms.delay_s))
        selections = market.sides or tuple(contract.selection for contract in group)
        listed = MarketListed(0, self.key, self._venue, market, status, worst, selections)
        if any(contract.payout is None for contract in group):
            return listed
        payouts = tuple(paid for contract in group for paid in contract.payouts().items())
        if all(paid in (0, 1) for _, paid in payouts):
            return replace(listed, results=tuple((name, 1.0 if paid else -1.0) for name, paid in payouts))
        return replace(listed, payouts=payouts)
