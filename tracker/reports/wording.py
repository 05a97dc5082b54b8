"""Figures as the reports and their terminal summaries write them."""

from math import isfinite

from models.markets import market_of
from models.rows import BetRow, GameRow, SignalRow
from models.scoring import Interval


def percent(share: float | None, *, signed: bool = False) -> str:
    return "" if share is None or not isfinite(share) else f"{share:{'+' if signed else ''}.1%}"


def bounds(interval: Interval | None, style: str = "+.1%") -> str:
    """Empty where the interval has no bounds."""
    return f"{interval.low:{style}} to {interval.high:{style}}" if interval and isfinite(interval.low) else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def pick_name(row: SignalRow | BetRow, game: GameRow | None) -> str:
    """Such as `Everton -0.5` or `lay over 2.5`."""
    text = market_of(row.market, row.selection, row.line).describe(row.selection)
    team = {"home": game.home, "away": game.away}.get(row.selection) if game else None
    if team and text.startswith(row.selection):
        text = team + text.removeprefix(row.selection)
    return f"lay {text}" if row.side == "lay" else text
