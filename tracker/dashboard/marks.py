"""The signs that say how far a value or a signal can be trusted. Each is a character as well as a style."""

from typing import Final

from models.rows import SignalRow
from models.signals import gates
from tracker.dashboard import words
from tracker.dashboard.drawing.text import Line, Span
from tracker.dashboard.view import View

SOUND: Final = ""
INFERRED: Final = "inferred"
LOOKS: Final = {  # the sign that goes before a value, and its style
    SOUND: ("", ""),
    gates.INDICATIVE: ("≈", "italic"),
    gates.STALE: ("?", "dim italic"),
    gates.SUSPENDED: ("×", "dim strike"),
    INFERRED: ("~", "italic"),
}
LEGEND: Final = ("? stale", "× suspended", "≈ last trade", "~ inferred")


def flawed(text: str, flaw: str, style: str = "") -> Span:
    """A value with the sign of its flaw, if it has one."""
    sign, look = LOOKS[flaw]
    return Span(text, "faint") if text == words.NOTHING else Span(sign + text, f"{style} {look}")


def flashing(view: View, key: object, value: float, span: Span) -> Line:
    """A price, followed by an arrow while it has just moved."""
    direction = view.moved(key, value)
    tint = f"on_{'good' if direction > 0 else 'bad'}_5"
    if not direction:
        return [span, Span(" ")]
    return [Span(span.text, f"{span.style} {tint}"), Span("▲" if direction > 0 else "▼", tint)]


def believed(row: SignalRow) -> bool:
    """Whether the data behind a signal is sound, staked or not."""
    return row.reason is None or row.reason in gates.STILL_EVIDENCE


def signal_mark(row: SignalRow) -> Span:
    """Staked and tested, staked on paper, or refused."""
    return Span("○", "faint") if row.reason else Span("●", "good bold") if row.tested else Span("◐", "warn bold")


def signal_edge(row: SignalRow) -> Span:
    """A refused edge is in brackets, and one that rests on doubtful data is not shown at all."""
    if row.reason is None:
        return Span(f"{row.edge:+.1%}", signal_mark(row).style)
    if not believed(row):
        return Span(words.NOTHING, "faint")
    return Span(f"({row.edge:+.{int(abs(row.edge) < 0.0995)}%})", "dim")


def signal_rank(row: SignalRow) -> tuple[bool, bool, bool, float]:
    """Sorts the most actionable first."""
    return row.reason is not None, not believed(row), not row.tested, -row.edge if believed(row) else 0.0
