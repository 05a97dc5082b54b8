"""Why did it move: the game's tape, the latest first."""

from typing import Final

from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.table import Scroll
from tracker.dashboard.drawing.text import Line, Panel, Span, fit, notice, text_width, wrap
from tracker.describe.tape import Entry, Happening, tape

_LOOKS: Final = {
    Happening.SCORE: Span("●", "text bold"),
    Happening.CARD: Span("■", "bad bold"),
    Happening.PERIOD: Span("┼", "dim"),
    Happening.SUSPENSION: Span("×", "warn"),
    Happening.MOVE: Span("↕", "market"),
}
_CLOCK: Final = 9  # columns
_MARGIN: Final = 11 + _CLOCK  # the time, the clock and the sign


def game_tape(display: GameDisplay, width: int, height: int, scroll: Scroll | None = None) -> Panel:
    title, history = "Why did it move", display.history
    entries = tape(history.states, history.prices, display.sport, display.teams, history.during.rows)
    if not entries:
        return Panel(title, notice("No score, suspension or large move yet.", width, height))
    skipped = scroll.top(len(entries) - height // 2) if scroll else 0
    lines = [line for entry in entries[::-1][skipped : skipped + height] for line in _lines(entry, width)]
    place = f"{skipped + 1}/{len(entries)} ↕" if scroll and (skipped or len(lines) > height) else ""
    return Panel(title, lines, [place], ["venues are timed by when their prices got here"])


def _lines(entry: Entry, width: int) -> list[Line]:
    """The detail goes beneath, where there is no room for it beside."""
    sign = _LOOKS[entry.kind]
    when = [Span(f"{words.local_time(entry.ts_ns)} ", "dim"), *fit(Span(entry.clock, "dim"), _CLOCK)]
    line = [*when, sign, Span(f" {entry.what}", sign.style)]
    if _MARGIN + text_width(f"{entry.what}  {entry.detail}") <= width or not entry.detail:
        return [[*line, Span(f"  {entry.detail}")]]
    return [line, *([Span(" " * _MARGIN), *rest] for rest in wrap(entry.detail, max(width - _MARGIN, 10)))]
