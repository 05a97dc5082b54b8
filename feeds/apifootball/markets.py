"""Turns API-Football's bets into our markets. Only those that cover the whole 90 minutes are read."""

from collections import Counter
from collections.abc import Iterator
from math import nan
from typing import Final

from feeds.apifootball.wire import Bet, Bookmaker, Row
from feeds.common.board import usable_odds
from models.events import Quote
from models.markets import BTTS, SCORE, THREE_WAY, TWO_WAY, Market, is_line, parse_score, spread, total

# The ids of live bets. Before the match, the same ids mean other bets.
_PLAIN: Final = {59: THREE_WAY, 23: SCORE, 69: BTTS, 48: TWO_WAY}
_TOTALS: Final = (25, 36)
_HANDICAP: Final = 33


def live_markets(bets: list[Bet], score: tuple[int, int]) -> dict[Market, list[Quote]]:
    """The open prices of each market. Where two bets offer one market, the first is kept."""
    lined = [bet for bet in bets if bet.id in _TOTALS or bet.id == _HANDICAP]
    # Some replies round every line to a whole number, so lines count only if a fraction shows that this one doesn't.
    exact = any(_number(row.handicap) % 1 > 0 for bet in lined for row in bet.values or ())
    found: dict[Market, list[Quote]] = {}
    for bet in bets:
        if bet.id in _PLAIN or (exact and bet in lined):  # its handicaps count the goals already scored
            offered: dict[Market, list[Quote]] = {}
            for quote in _quotes(bet, score):
                offered.setdefault(quote.market, []).append(quote)
            found = offered | found
    return found


def closing_quotes(bookmaker: Bookmaker) -> list[Quote]:
    """The result and the total of 2.5 goals, by name, from odds that were taken before the match."""
    prices = {(bet.name, row.value): _odds(row) for bet in bookmaker.bets or () for row in bet.values or ()}
    result = [Quote(THREE_WAY, side, prices.get(("Match Winner", side.title()))) for side in THREE_WAY.sides]
    line = total(2.5)
    goals = [Quote(line, side, prices.get(("Goals Over/Under", f"{side.title()} 2.5"))) for side in line.sides]
    return [quote for book in (result, goals) if all(quote.back for quote in book) for quote in book]


def _quotes(bet: Bet, score: tuple[int, int]) -> Iterator[Quote]:
    rows, plain = bet.values or [], _PLAIN.get(bet.id or 0)
    picks = [(str(row.value).lower(), 0.0 if plain else _number(row.handicap)) for row in rows]
    copies, mains = Counter(picks), Counter(pick for pick, row in zip(picks, rows, strict=True) if row.main)
    for (name, line), row in zip(picks, rows, strict=True):
        odds = _odds(row)
        # Of rows with one label, `main` marks the real one. A line that repeats has been rounded.
        real = copies[name, line] == 1 or (plain and row.main and mains[name, line] == 1)
        if not (odds and real and is_line(line)):
            continue
        market = plain or (spread(name, line) if bet.id == _HANDICAP else total(line))
        if name in market.sides:
            yield Quote(market, name, odds)
        final = parse_score(name) if market == SCORE and len(name) <= 5 else None
        if final and final[0] >= score[0] and final[1] >= score[1]:
            yield Quote(market, f"{final[0]}-{final[1]}", odds)


def _odds(row: Row) -> float | None:
    return None if row.suspended else usable_odds(_number(row.odd))


def _number(value: str | float | None) -> float:
    try:
        return nan if value is None else float(value)
    except ValueError:
        return nan
