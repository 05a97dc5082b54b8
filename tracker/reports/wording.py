"""Figures as the reports and their terminal summaries write them."""

from math import isfinite
from typing import Final, TypeAlias

from models.record import Record
from models.scoring import Interval

Figures: TypeAlias = dict[str, tuple[str, str]]  # headline numbers by label, each with its small print
GENERATED_NOTE: Final = (
    "The prices were generated, with mistakes put in on purpose, so this says nothing of real markets."
)


def percent(share: float | None, *, signed: bool = False) -> str:
    return "" if share is None or not isfinite(share) else f"{share:{'+' if signed else ''}.1%}"


def bounds(interval: Interval | None, style: str = "+.1%") -> str:
    """Empty where the interval has no bounds."""
    return f"{interval.low:{style}} to {interval.high:{style}}" if interval and isfinite(interval.low) else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def record_figures(record: Record) -> Figures:
    figures: Figures = {"Bets": (f"{record.bets:,}", f"{record.won:,} won, {record.lost:,} lost, {record.open:,} open")}
    if record.roi:
        figures["Profit"] = (f"{record.profit:+,.2f}", f"on {record.staked:,.2f} in {count(record.games, 'game')}")
        figures["Return"] = (
            percent(record.roi.value, signed=True),
            bounds(record.roi) or "too few games for an interval",
        )
        figures["Expected profit"] = (f"{record.expected:+,.2f}", "at the fair prices")
        figures["Worst drawdown"] = (percent(record.worst_drawdown), "below the bankroll's peak")
    if record.open:
        figures["At risk"] = (f"{record.at_risk:,.2f}", "on open bets")
    for label, move in (("Move after 1 minute", record.move_1m), ("Move after 5 minutes", record.move_5m)):
        if move:
            figures[label] = (f"{move.value:+.2%}", bounds(move, "+.2%") or "too few games for an interval")
    return figures
