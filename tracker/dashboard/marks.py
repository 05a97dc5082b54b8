"""The signs that say how far a value or a signal can be trusted. Each is a character as well as a style."""

from typing import Final

from models.books import Problem
from models.money.holdings import cents
from models.rows import SignalRow
from tracker.dashboard import words
from tracker.dashboard.drawing.text import Line, Span
from tracker.dashboard.view import View

SOUND: Final = ""
INFERRED: Final = "inferred"
LOOKS: Final[dict[str, tuple[str, str]]] = {  # the sign that goes before a value, and its style
    SOUND: ("", ""),
    Problem.THIN: ("≈", "italic"),
    Problem.STALE: ("?", "dim italic"),
    Problem.SUSPENDED: ("×", "dim strike"),
    INFERRED: ("~", "italic"),
}
LEGEND: Final = ("? stale", "× suspended", "≈ not firm", "~ inferred")

TESTED: Final = Span("●", "good bold")
OWN_WEIGHT: Final = Span("◈", "accent bold")
UNTESTED: Final = Span("◐", "warn bold")
FLAGGED: Final = Span("○", "text")
REFUSED: Final = Span("⊘", "faint")
HELD: Final = Span("$", "accent bold")
PAST: Final = Span("·", "dim")
SIGNAL_LEGEND: Final = (Span("● staked", "good"), Span("◐ untested", "warn"), "○ no stake")
OWN_WEIGHT_KEY: Final = Span("◈ own weight", "accent")


def flawed(text: str, flaw: str | None, style: str = "") -> Span:
    """A value with the sign of its flaw, if it has one."""
    sign, look = LOOKS[flaw or SOUND]
    return Span(text, "faint") if text == words.NOTHING else Span(sign + text, f"{style} {look}")


def gain(value: float | None, text: str) -> Span:
    """A figure, coloured by its sign."""
    return Span(words.NOTHING, "faint") if value is None else Span(text, "good" if value > 0 else "bad" * (value < 0))


def profit(amount: float | None, sign: str = "") -> Span:
    """Money won or lost."""
    rounded = None if amount is None else cents(amount)
    return gain(rounded, sign + words.money(rounded or 0.0, "+"))


def flashing(view: View, key: object, value: float, span: Span) -> Line:
    """A price, followed by an arrow while it has just moved."""
    direction = view.moved(key, value)
    tint = f"on_{'good' if direction > 0 else 'bad'}_5"
    if not direction:
        return [span, Span(" ")]
    return [Span(span.text, f"{span.style} {tint}"), Span("▲" if direction > 0 else "▼", tint)]


def signal_mark(row: SignalRow) -> Span:
    """What a signal's stake rests on, or that it has none."""
    return FLAGGED if not row.stake else OWN_WEIGHT if row.own_weight else TESTED if row.tested else UNTESTED


def colour_of(mark: Span) -> str:
    return mark.style.split()[0]


def signal_edge(row: SignalRow) -> Span:
    """A staked signal's edge; or, in brackets, the edge that a flag would have if its opinion were believed."""
    if row.stake:
        return Span(f"{row.edge:+.1%}", signal_mark(row).style)
    edge = row.edge if row.model_edge is None else row.model_edge
    return Span(f"({edge:+.{int(abs(edge) < 0.0995)}%})", "dim")


def signal_legend(view: View) -> list[Span | str]:
    return [*[OWN_WEIGHT_KEY] * (view.staking.model_weight is not None), *SIGNAL_LEGEND]
