"""Contracts that pay 1 or nothing, as quotes and markets of an exchange."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Final, TypeAlias

from msgspec.structs import replace

from models.events import Event, MarketListed, MarketStatus, Quote, Terms
from models.markets import Market

Top: TypeAlias = tuple[float, float, float, float]  # best bid and its size, best ask and its size

NO_PRICES: Top = (0.0, 0.0, 1.0, 0.0)
_LEAST_PRICE: Final = 1e-6


def contract_quote(market: Market, selection: str, bid: float, bid_size: float, ask: float, ask_size: float) -> Quote:
    """A contract that pays 1, as an exchange quote: buying backs it and selling lays it. 0 and 1 are no price."""
    back, back_size = (1 / ask, round(ask * ask_size, 4)) if _LEAST_PRICE <= ask < 1 else (None, None)
    lay, lay_size = (1 / bid, round(bid * bid_size, 4)) if _LEAST_PRICE <= bid < 1 else (None, None)
    return Quote(market, selection, back, lay, back_size, lay_size)


class BinaryContract:
    """Buying it backs `selection`. Where its market has just one other selection, selling it backs that `opposite`."""

    def __init__(self, market: Market, selection: str, opposite: str, terms: Terms) -> None:
        self.market, self.selection, self.opposite = market, selection, opposite
        self.terms = terms
        self.status: MarketStatus = "open"
        self.payout: float | None = None  # once it is settled

    def quotes(self, top: Top) -> list[Quote]:
        bid, bid_size, ask, ask_size = top
        quotes = [contract_quote(self.market, self.selection, *top)]
        if self.opposite:
            mirrored = round(1 - ask, 6), ask_size, round(1 - bid, 6), bid_size
            quotes.append(contract_quote(self.market, self.opposite, *mirrored))
        return quotes

    def results(self) -> list[tuple[str, float]]:
        """Each selection's grade. A contract that pays a half is taken as pushed."""
        if self.payout is None:
            return []
        grade = 2 * self.payout - 1
        return [(name, value) for name, value in ((self.selection, grade), (self.opposite, 0.0 - grade)) if name]


class Announcer:
    """Lists each of a game's markets whose status, terms or selections have changed. One can be several contracts."""

    def __init__(self, game: str, venue: str) -> None:
        self._game, self._venue = game, venue
        self._announced: dict[Market, MarketListed] = {}

    def announce(self, contracts: Iterable[BinaryContract], ts_ns: int, *, in_play: bool = False) -> list[Event]:
        grouped: dict[Market, list[BinaryContract]] = defaultdict(list)
        for contract in contracts:
            grouped[contract.market].append(contract)
        events: list[Event] = []
        for market, group in grouped.items():
            listed = self._listing(market, group)
            if listed != self._announced.get(market):
                self._announced[market] = listed
                events.append(replace(listed, ts_ns=ts_ns, in_play=in_play or None))
        return events

    def _listing(self, market: Market, group: list[BinaryContract]) -> MarketListed:
        statuses = {contract.status for contract in group}
        status: MarketStatus = "open" if "open" in statuses else "suspended" if "suspended" in statuses else "closed"
        trading = [contract for contract in group if contract.status == status]
        worst = max((c.terms for c in trading), key=lambda terms: (not terms.streamed, terms.fee_rate, terms.delay_s))
        selections = market.sides or tuple(contract.selection for contract in group)
        settled = all(contract.payout is not None for contract in group)
        results = tuple(result for contract in group for result in contract.results()) if settled else ()
        return MarketListed(0, self._game, self._venue, market, status, worst, selections, results=results)
