"""One line on how fast the home side's price is moving, and whether its last move was a jump."""

from typing import Final

from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.text import Line, Span, fit

_ROOMY: Final = 66


def price_action(display: GameDisplay, width: int) -> Line:
    """In points of probability. Empty unless the game is in play and its price has moved a few times."""
    action = display.history.jumps.action() if display.in_play else None
    if action is None:
        return []
    roomy = width >= _ROOMY
    style = "warn bold" if action.jump_probability >= 0.5 else "text"
    line = [
        Span("Swing ", "dim"),
        Span(f"±{100 * action.swing:.1f}"),
        Span(" points a minute   last move " if roomy else "/min  last ", "dim"),
        Span(f"{100 * action.move:+.1f}", style),
        Span("   jump chance " if roomy else "  jump ", "dim"),
        Span(f"{min(action.jump_probability, 0.99):.0%}", style),
    ]
    return fit(line, width)
