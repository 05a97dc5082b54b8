"""Turns a feed's events round, for a game in which it has home and away the other way."""

from typing import Final

from msgspec.structs import replace

from models.events import ClosingPrices, Event, GameListed, GameState, MarketListed, OpinionGiven, Prices, Quote
from models.markets import Market, parse_score, spread
from models.sports import sport_named

_OPPOSITE: Final = {"home": "away", "away": "home", "other_home": "other_away", "other_away": "other_home"}


def flip(event: Event, sport: str = "") -> Event:
    match event:
        case Prices() | ClosingPrices():
            return replace(event, quotes=[_quote(quote) for quote in event.quotes])
        case GameState():
            return sport_named(sport).flip(event)
        case MarketListed(market=market):
            return replace(
                event,
                market=_market(market),
                selections=tuple(_selection(market, name) for name in event.selections),
                results=tuple((_selection(market, name), grade) for name, grade in event.results),
                payouts=tuple((_selection(market, name), payout) for name, payout in event.payouts),
            )
        case OpinionGiven(market=market):
            return replace(event, market=_market(market), selection=_selection(market, event.selection))
        case GameListed():
            aliases = {"home_aliases": event.away_aliases, "away_aliases": event.home_aliases}
            return replace(event, home=event.away, away=event.home, **aliases)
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
