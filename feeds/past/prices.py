"""Turns contracts' minute samples into a venue's events. Nothing is carried forward, interpolated or moved earlier."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from copy import copy
from typing import Final, NamedTuple

from msgspec.structs import replace

from feeds.common.contracts import BinaryContract, ContractGame
from feeds.past.games import PastGame, PriceChoice, PriceHistory, Reason, Skipped
from models.events import SECOND_NS, Prices, Quote
from models.times import HOUR_NS, MINUTE_NS

LEAD_IN_NS: Final = HOUR_NS  # of prices before the start, which give the closing line
USUAL_GAME_NS: Final = 8 * HOUR_NS  # with any overtime, where the venue does not say when it closed
LONGEST_GAME_NS: Final = 48 * HOUR_NS  # a match can be suspended overnight; Kalshi gives 83 hours in one reply


class Sample(NamedTuple):
    """A contract's best prices at an instant. A bid of 0 or an ask of 1 is no price."""

    ts_ns: int
    bid: float
    ask: float


class Window(NamedTuple):
    """The time for which a game's prices are fetched."""

    first_ns: int
    last_ns: int

    @classmethod
    def of(cls, start_ns: int, closed_ns: int | None) -> "Window":
        """It runs to when the venue closed the market, never to a scheduled end, which would lose overtime."""
        last_ns = min(closed_ns + MINUTE_NS, start_ns + LONGEST_GAME_NS) if closed_ns else start_ns + USUAL_GAME_NS
        return cls(min(start_ns, last_ns) - LEAD_IN_NS, last_ns)

    @property
    def first_s(self) -> int:
        return self.first_ns // SECOND_NS

    @property
    def last_s(self) -> int:
        return self.last_ns // SECOND_NS


async def price_history(
    game: PastGame,
    venue: str,
    contracts: Mapping[str, BinaryContract],
    choice: PriceChoice,
    window: Window,
    fetch: Callable[[str], Awaitable[Iterable[Sample]]],
) -> PriceHistory:
    """Fetch the samples of each chosen contract, by its key in `contracts`. A game needs its whole moneyline."""
    chosen = {
        key: one for key, one in contracts.items() if one.market.kind != "other" and choice.wants(one.market.kind)
    }
    if not chosen:
        raise Skipped(Reason.NO_MARKET)
    needed = [key for key, one in chosen.items() if one.market.kind == "moneyline" and one.market.modelled]
    if any(chosen[key].payout is None for key in needed):
        raise Skipped(Reason.UNSETTLED)
    quotes: dict[int, list[Quote]] = defaultdict(list)
    priced: dict[str, BinaryContract] = {}
    for key in dict.fromkeys([*needed, *chosen]):
        samples = {one.ts_ns: one for one in await fetch(key) if window.first_ns <= one.ts_ns <= window.last_ns}
        if any(one.bid > 0 or one.ask < 1 for one in samples.values()):
            priced[key] = chosen[key]
            for sample in samples.values():
                quotes[sample.ts_ns] += _quotes(chosen[key], sample)
        elif key in needed:
            raise Skipped(Reason.NO_PRICES)
    if not priced:
        raise Skipped(Reason.NO_PRICES)
    listed = ContractGame[BinaryContract](game.listing, venue)
    listed.contracts = {key: _as_it_traded(contract) for key, contract in priced.items()}
    events = listed.announce(min(quotes))
    events += (Prices(ts_ns, listed.key, venue, quotes[ts_ns]) for ts_ns in sorted(quotes))
    listed.contracts = priced
    events += listed.announce(window.last_ns + SECOND_NS)
    paid = sum(contract.payout is not None for contract in priced.values())
    return PriceHistory(events, ended_ns=window.last_ns, missing=len(chosen) - paid)


def _quotes(contract: BinaryContract, sample: Sample) -> list[Quote]:
    """No history gives sizes, and a listing's volume is the final one."""
    quotes = contract.quotes((sample.bid, 0.0, sample.ask, 0.0))
    return [replace(quote, back_size=None, lay_size=None, volume=None) for quote in quotes]


def _as_it_traded(contract: BinaryContract) -> BinaryContract:
    """A listing fetched today holds the result, which nobody knew then."""
    trading = copy(contract)
    trading.status, trading.payout = "open", None
    return trading
