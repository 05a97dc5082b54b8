"""The widget that shows lines of styled text, repainting only those that changed."""

from itertools import groupby

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tracker.dashboard.drawing.text import Click, Line, Span, text_width
from tracker.dashboard.drawing.theme import style_of
from tracker.output import printable


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._looks: list[Line] = []  # the lines without their clicks
        self._theme = "dark"

    def show(self, lines: list[Line], theme: str) -> None:
        looks = [[Span(span.text, span.style) if span.click else span for span in line] for line in lines]
        if theme != self._theme or len(looks) != len(self._looks):
            self.refresh()
        elif changed := [y for y, look in enumerate(looks) if look != self._looks[y]]:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))
        self.lines, self._looks, self._theme = lines, looks, theme

    def render_line(self, y: int) -> Strip:
        look, theme = self._looks[y] if y < len(self._looks) else [], self._theme
        runs = groupby(look, key=lambda span: style_of(theme, span.style))
        segments = [Segment(printable("".join([span.text for span in run])), style) for style, run in runs]
        return Strip(segments).adjust_cell_length(self.size.width, style_of(theme, ""))

    def click_at(self, x: int, y: int) -> Click | None:
        for span in self.lines[y] if x >= 0 and 0 <= y < len(self.lines) else ():
            x -= text_width(span.text)
            if x < 0:
                return span.click
        return None
