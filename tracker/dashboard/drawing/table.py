"""Tables that drop their least needed columns in a narrow terminal, and a cursor that stays on its row."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from tracker.dashboard.drawing.ink import Align, Cell, Click, Line, Span, fit, under

K = TypeVar("K", bound=Hashable)


class Column(NamedTuple):
    title: str
    width: int
    align: Align = "<"
    rank: int = 0  # the higher, the sooner it is dropped
    grow: int = 0  # how much wider it may become


class Table:
    """The columns that fit in `width`. A row is a mapping from their titles to cells."""

    def __init__(self, columns: Sequence[Column], width: int) -> None:
        kept = list(columns)
        while _spare(kept, width) < 0 and (last := max(reversed(kept), key=lambda column: column.rank)).rank:
            kept.remove(last)
        wanted = sum(column.grow for column in kept)
        share = min(max(_spare(kept, width), 0) / wanted, 1) if wanted else 0
        self.columns = [column._replace(width=column.width + int(column.grow * share)) for column in kept]
        self.widths = {column.title: column.width for column in self.columns}
        self._gap = Span(" " * (1 + min(max(_spare(self.columns, width), 0) // len(kept), 2)))
        self._width = width

    def header(self, titles: Mapping[str, Cell] | None = None) -> Line:
        return under(self.row({title: title for title in self.widths} | dict(titles or {})), "dim")

    def row(self, cells: Mapping[str, Cell], style: str = "", click: Click | None = None) -> Line:
        line: Line = []
        for column in self.columns:
            line += fit(cells.get(column.title, ""), column.width, column.align)
            line.append(self._gap)
        line = fit(line[:-1], self._width)
        return under(line, style, click) if style or click else line


def _spare(columns: Sequence[Column], width: int) -> int:
    return width + 1 - sum(column.width + 1 for column in columns)


class Cursor(Generic[K]):
    """The chosen row of a list that is re-sorted under it, and the part of the list that is in sight."""

    def __init__(self) -> None:
        self.key: K | None = None
        self.page = 1
        self._keys: Sequence[K] = ()
        self._index = self._top = 0

    def window(self, keys: Sequence[K], rows: int) -> Sequence[K]:
        """The keys to draw. If the chosen row has gone, the one in its place is chosen."""
        self._keys, self.page = keys, max(rows, 1)
        self._index = keys.index(self.key) if self.key in keys else self._index
        self.move(0)
        self._top = max(min(self._top, self._index, len(keys) - self.page), self._index - self.page + 1, 0)
        return keys[self._top : self._top + self.page]

    def move(self, rows: int) -> None:
        self._index = max(min(self._index + rows, len(self._keys) - 1), 0)
        self.key = self._keys[self._index] if self._keys else None

    def choose(self, key: K) -> None:
        self.key = key

    def mark(self, key: K) -> Span:
        return Span("▌" if key == self.key else " ", "accent")

    def style(self, key: K) -> str:
        return "on_cursor" if key == self.key else ""

    @property
    def place(self) -> str:
        """Where the cursor is, if some rows are out of sight."""
        return f"{self._index + 1}/{len(self._keys)} ↕" if len(self._keys) > self.page else ""
