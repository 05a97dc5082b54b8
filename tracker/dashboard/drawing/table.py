"""Tables that drop their least needed columns in a narrow terminal, and a cursor that stays on its row."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from tracker.dashboard.drawing.text import Align, Cell, Click, Line, Span, fit, shares, under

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
        spare, wanted = max(_spare(kept, width), 0), sum(column.grow for column in kept)
        gap = min(max(spare - wanted, spare // 2) // max(len(kept) - 1, 1), 2)
        spare -= gap * (len(kept) - 1)
        # A figure would run into the words that follow it, so spare room goes there first.
        tight = [b.title for a, b in pairwise(kept) if (a.align, b.align) == (">", "<") and not gap][::-1]
        self._indented = tight[:spare]
        spare -= len(self._indented)
        growth = shares(min(spare, wanted), [column.grow for column in kept]) if wanted else [0] * len(kept)
        self.columns = [column._replace(width=column.width + more) for column, more in zip(kept, growth, strict=True)]
        self.widths = {column.title: column.width for column in self.columns}
        self._gap = Span(" " * (1 + gap))
        self._width = width

    def header(self, titles: Mapping[str, Cell] | None = None) -> Line:
        return under(self.row({title: title for title in self.widths} | dict(titles or {})), "dim")

    def row(self, cells: Mapping[str, Cell], style: str = "", click: Click | None = None) -> Line:
        line: Line = []
        for column in self.columns:
            line += [Span(" ")] * (column.title in self._indented)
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
        self.touched = False  # by the user
        self._keys: Sequence[K] = ()
        self._index = self._top = 0

    def window(self, keys: Sequence[K], rows: int) -> Sequence[K]:
        """The keys to draw. If the chosen row has gone, the one in its place is chosen."""
        self._keys, self.page = keys, max(rows, 1)
        self._index = keys.index(self.key) if self.key in keys else self._index
        self._go(self._index)
        self._top = max(min(self._top, self._index, len(keys) - self.page), self._index - self.page + 1, 0)
        return keys[self._top : self._top + self.page]

    def move(self, rows: int) -> None:
        self.touched = True
        self._go(self._index + rows)

    def choose(self, key: K) -> None:
        self.key, self.touched = key, True

    def _go(self, index: int) -> None:
        self._index = max(min(index, len(self._keys) - 1), 0)
        self.key = self._keys[self._index] if self._keys else None

    def mark(self, key: K) -> Span:
        return Span("▌" if key == self.key else " ", "accent")

    def style(self, key: K) -> str:
        return "on_cursor" if key == self.key else ""

    @property
    def place(self) -> str:
        """Where the cursor is, if some rows are out of sight."""
        return f"{self._index + 1}/{len(self._keys)} ↕" if len(self._keys) > self.page else ""


class Scroll:
    """How far down a list with no chosen row the user has gone."""

    def __init__(self) -> None:
        self._top = 0

    def move(self, rows: int) -> None:
        self._top = max(self._top + rows, 0)

    def top(self, most: int) -> int:
        self._top = max(min(self._top, most), 0)
        return self._top
