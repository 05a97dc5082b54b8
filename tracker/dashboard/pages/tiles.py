"""Lays a game's panels out in the room there is."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final, NamedTuple, TypeAlias

from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.text import Line, Panel, beside, box, inside, shares
from tracker.dashboard.panels import charts, margins, positions, prices, scores, sets, signals, tape, whatif

Draw: TypeAlias = Callable[[GameDisplay, int, int], Panel]


class Split(NamedTuple):
    across: bool
    parts: "Sequence[tuple[float, Layout]]"


Layout: TypeAlias = str | Split

_SHARED: Final[dict[str, Draw]] = {
    "probability": charts.probability,
    "volatility": charts.volatility,
    "prices": prices.prices,
    "signals": signals.game_signals,
    "what if": whatif.what_if,
    "serve": charts.serve_strength,
    "sets": sets.set_scores,
    "curve": positions.curve,
    "tape": tape.game_tape,
}
_SCORES: Final[dict[str, Draw]] = {"ends": scores.matrix, "margin": scores.goal_difference}
_MARGIN: Final[dict[str, Draw]] = {"ends": margins.ladder, "margin": margins.distribution}
_SLOW: Final = ("probability", "volatility", "margin", "path", "serve", "what if", "tape", "curve")


def across(*parts: tuple[float, Layout]) -> Split:
    return Split(True, parts)


def down(*parts: tuple[float, Layout]) -> Split:
    return Split(False, parts)


def panels_in(layout: Layout) -> set[str]:
    return {layout} if isinstance(layout, str) else {name for _, part in layout.parts for name in panels_in(part)}


def tile(display: GameDisplay, layout: Layout, width: int, height: int, own: Mapping[str, Draw]) -> list[Line]:
    """`own` replaces the panels of those names."""
    if isinstance(layout, str):
        path = charts.scoring_rates if display.by_rates else charts.fan
        panel = {**_SHARED, **(_SCORES if display.by_scores else _MARGIN), "path": path, **own}[layout]

        def draw() -> list[Line]:
            return box(panel(display, *inside(width, height)), width, height)

        return display.view.slowly((layout, display.game.id, width, height), draw) if layout in _SLOW else draw()
    sizes = shares(width if layout.across else height, [weight for weight, _ in layout.parts])
    parts = [
        tile(display, part, *((size, height) if layout.across else (width, size)), own)
        for size, (_, part) in zip(sizes, layout.parts, strict=True)
    ]
    return beside(parts) if layout.across else [line for part in parts for line in part]
