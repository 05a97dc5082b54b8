"""Turns a feed's events round, for a game in which it has home and away the other way."""

from typing import Final

from msgspec.structs import replace

from models.events import ClosingPrices, Event, GameState, MarketListed, Prices, Quote, Side
from models.markets import Market, parse_score, spread

_OPPOSITE: Final = {"home": "away", "away": "home", "other_home": "other_away", "other_away": "other_home"}
_OTHER_SIDE: Final[dict[Side | None, Side]] = {"home": "away", "away": "home"}


def flip(event: Event) -> Event:
    if isinstance(event, Prices | ClosingPrices):
        return replace(event, quotes=[_quote(quote) for quote in event.quotes])
    if isinstance(event, MarketListed):
        market = event.market
        return replace(
            event,
            market=_market(market),
            selections=tuple(_selection(market, name) for name in event.selections),
            results=tuple((_selection(market, name), grade) for name, grade in event.results),
        )
    if isinstance(event, GameState):
        return replace(
            event,
            home_score=event.away_score,
            away_score=event.home_score,
            home_reds=event.away_reds,
            away_reds=event.home_reds,
            possession=_OTHER_SIDE.get(event.possession),
        )
    return event


def _quote(quote: Quote) -> Quote:
    return replace(quote, market=_market(quote.market), selection=_selection(quote.market, quote.selection))


def _market(market: Market) -> Market:
    if market.kind != "spread" or market.line is None:
        return market
    return replace(market, line=spread("away", market.line).line)


def _selection(market: Market, name: str) -> str:
    if market.kind == "other":
        return name
    score = parse_score(name)
    return f"{score[1]}-{score[0]}" if score else _OPPOSITE.get(name, name)
