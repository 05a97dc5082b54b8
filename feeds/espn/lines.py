"""The closing line. ESPN's odds are from before the start, so they set a prior and are never taken as prices."""

import re
from collections.abc import Iterable
from typing import Final

from feeds.espn.wire import Moves, Odds, Price, TeamOdds
from feeds.live.leagues import rules_of
from models.errors import InputError
from models.events import Quote
from models.markets import Market, spread, total
from models.prices.odds import parse_odds

_NOT_CLOSING: Final = {"59", "200", "1002", "1003", "1004"}  # providers of in-play lines, and of models' forecasts
_LINE: Final = re.compile(r"[ou]?([-+]?\d{1,3}(?:\.\d+)?)")


def closing_quotes(offers: Iterable[Odds], sport: str) -> list[Quote]:
    """The whole books of the first bookmaker that has any."""
    for odds in offers:
        if str(odds.provider.id) not in _NOT_CLOSING and (quotes := _quotes(odds, sport)):
            return quotes
    return []


def _quotes(odds: Odds, sport: str) -> list[Quote]:
    home, away, draw = (flat or TeamOdds() for flat in (odds.home_team_odds, odds.away_team_odds, odds.draw_odds))
    flat = {"home": Price(home.money_line), "draw": Price(draw.money_line), "away": Price(away.money_line)}
    quotes = _book(rules_of(sport).headline, _closing(odds.moneyline) or flat)
    prices = _closing(odds.point_spread) or {
        "home": Price(home.spread_odds, odds.spread),
        "away": Price(away.spread_odds),
    }
    if (line := _line(prices.get("home"))) is not None:
        quotes += _book(spread("home", line), prices)
    prices = _closing(odds.total) or {"over": Price(odds.over_odds, odds.over_under), "under": Price(odds.under_odds)}
    if line := _line(prices.get("over")):
        quotes += _book(total(line), prices)
    return quotes


def _closing(nested: dict[str, Moves | str | None] | None) -> dict[str, Price]:
    return {name: moves.close for name, moves in (nested or {}).items() if isinstance(moves, Moves) and moves.close}


def _book(market: Market, prices: dict[str, Price]) -> list[Quote]:
    try:
        return [Quote(market, side, parse_odds(_american(prices[side].odds))) for side in market.sides]
    except (KeyError, InputError):  # a side is missing, or "OFF"
        return []


def _american(value: str | float | None) -> str:
    text = f"{value:g}" if isinstance(value, float) else (value or "").upper().replace("EVEN", "100")
    return text if text.startswith(("+", "-")) else f"+{text}"


def _line(price: Price | None) -> float | None:
    found = _LINE.fullmatch(str(price.line).replace("PK", "0")) if price else None
    return float(found[1]) if found else None
