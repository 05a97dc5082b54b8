"""Line charts in braille dots, sparklines and bars. Series differ in their dashes and end labels as well as colour."""

from collections.abc import Callable, Sequence
from itertools import groupby
from math import ceil, floor, isfinite, log10
from typing import Final, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from models.outcomes import Array
from tracker.dashboard.drawing.text import Line, Span, fit

Stroke = Literal["solid", "dashed", "dotted"]

LOOKS: Final[tuple[tuple[str, Stroke], ...]] = (("market", "solid"), ("model", "dashed"), ("good", "dotted"))

_DOTS: Final = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
_BRAILLE: Final = np.array([" ", *(chr(0x2800 + dots) for dots in range(1, 256))])
_DASHES: Final = {"solid": (1, 1), "dashed": (4, 6), "dotted": (1, 2)}  # dots drawn, out of so many
_SAMPLES: Final = {"solid": "⠒⠒⠒", "dashed": "⠒ ⠒", "dotted": "⠂⠂⠂"}
_RISING: Final = "▁▂▃▄▅▆▇█"


class Series(NamedTuple):
    name: str
    x: ArrayLike  # never falling
    y: ArrayLike  # NaN leaves a gap
    style: str
    stroke: Stroke = "solid"
    steps: bool = False  # a value holds until the next, as a price does
    label: str = ""  # written at the line's end

    @property
    def key(self) -> Span:
        return Span(f"{_SAMPLES[self.stroke]} {self.name}", self.style)


class Band(NamedTuple):
    x: Array
    low: Array
    high: Array
    style: str


class Mark(NamedTuple):
    """A label over a vertical rule or, without a rule, a sign at the foot of the chart."""

    x: float
    label: str
    style: str
    rule: bool = True


class Axis(NamedTuple):
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def place(self, values: ArrayLike, size: int) -> Array:
        """Where values fall among `size` dots or cells."""
        share = (np.asarray(values, dtype=np.float64) - self.low) / ((self.high - self.low) or 1)
        return np.round(np.clip(share, 0, 1) * (size - 1))


def round_axis(low: float, high: float, most: int, write: Callable[[float], str] = "{:g}".format) -> Axis:
    """An axis that covers the range, with at most about `most` steps between round numbers."""
    high = max(high, low + 1e-6 * max(abs(low), 1))
    rough = (high - low) / max(most, 1)
    step = next(size for factor in (1, 2, 5, 10) if (size := factor * 10.0 ** floor(log10(rough))) >= rough)
    values = [count * step + 0.0 for count in range(floor(low / step), ceil(high / step) + 1)]
    return Axis(values[0], values[-1], [(value, write(value)) for value in values])


class _Grid:
    """The cells of a plot's interior."""

    def __init__(self, columns: int, rows: int, x: Axis, y: Axis) -> None:
        self.columns, self.rows, self.x, self.y = columns, rows, x, y
        self.text = np.full((rows, columns), " ", dtype=object)
        self.styles = np.full((rows, columns), "", dtype=object)
        self.grounds = np.full((rows, columns), "", dtype=object)

    def row_of(self, value: float) -> int:
        return self.rows - 1 - int(self.y.place(value, self.rows * 4)) // 4

    def column_of(self, value: float) -> int:
        return int(self.x.place(value, self.columns * 2)) // 2

    def shade(self, band: Band) -> None:
        at = np.linspace(self.x.low, self.x.high, self.columns)
        low, high = (np.interp(at, band.x, edge, left=np.nan, right=np.nan) for edge in (band.low, band.high))
        middles = np.linspace(self.y.high, self.y.low, 2 * self.rows + 1)[1::2, None]
        self.grounds[(middles >= low) & (middles <= high)] = band.style

    def draw(self, series: Series) -> tuple[int, int] | None:
        """Draw a line, and return the cell in which it ends."""
        x, y = self.x.place(series.x, self.columns * 2), np.asarray(series.y, dtype=np.float64)
        if not np.isfinite(y).any():
            return None
        across = np.arange(x[0], x[-1] + 1)
        values = y[np.searchsorted(x, across, side="right") - 1] if series.steps else np.interp(across, x, y)
        down = self.rows * 4 - 1 - self.y.place(values, self.rows * 4)
        before = np.concatenate((down[:1], down[:-1]))
        known = np.isfinite(down)
        if not known.any():
            return None
        before = np.where(np.isfinite(before), before, down)[known].astype(np.int64)
        columns, rows = across[known].astype(np.int64), down[known].astype(np.int64)
        counts = np.maximum(np.abs(rows - before), 1)  # each column's dots run on from the last column's height
        to_go = np.repeat(counts.cumsum(), counts) - 1 - np.arange(counts.sum())
        columns, rows = (
            np.repeat(columns, counts),
            np.repeat(rows, counts) + np.repeat(np.sign(before - rows), counts) * to_go,
        )
        end = int(rows[-1]) // 4, int(columns[-1]) // 2
        drawn, period = _DASHES[series.stroke]
        inked = np.arange(len(rows)) % period < drawn
        rows, columns = rows[inked], columns[inked]
        cells = rows // 4, columns // 2
        dots = np.zeros((self.rows, self.columns), dtype=np.int64)  # a cell has one colour, so it holds one series
        np.bitwise_or.at(dots, cells, _DOTS[rows % 4, columns % 2])
        self.text[cells], self.styles[cells] = _BRAILLE[dots[cells]], series.style
        return end

    def write(self, row: int, column: int, text: str, style: str) -> None:
        self.text[row, column : column + len(text)] = list(text)
        self.styles[row, column : column + len(text)] = style

    def lines(self) -> list[Line]:
        rows = zip(self.text.tolist(), (self.grounds + " " + self.styles).tolist(), strict=True)
        return [_runs(text, styles) for text, styles in rows]


def plot(
    series: Sequence[Series],
    x: Axis,
    y: Axis,
    width: int,
    height: int,
    *,
    marks: Sequence[Mark] = (),
    bands: Sequence[Band] = (),
    level: float | None = None,
) -> list[Line]:
    """A chart of `height` lines. Later series lie over earlier ones, and `level` is ruled across. Labels are ASCII."""
    gutter = max(len(label) for _, label in y.ticks)
    ruled = [mark for mark in marks if mark.rule]
    columns, rows = width - gutter - 1, height - 1 - bool(ruled)
    if columns < 8 or rows < 2:
        return []
    grid = _Grid(columns, rows, x, y)
    for band in bands:
        grid.shade(band)
    if level is not None and y.low < level < y.high:
        grid.write(grid.row_of(level), 0, "┄" * columns, "border")
    for mark in ruled:
        grid.text[:, grid.column_of(mark.x)], grid.styles[:, grid.column_of(mark.x)] = "┊", "faint"
    for mark in (mark for mark in marks if not mark.rule):
        grid.write(rows - 1, grid.column_of(mark.x), mark.label[0], mark.style)
    _label_ends(grid, [(one, grid.draw(one)) for one in series])
    labels = {grid.row_of(value): label for value, label in y.ticks}
    lines = [
        [*fit(Span(labels.get(row, ""), "dim"), gutter, ">"), Span("┤" if row in labels else "│", "border"), *line]
        for row, line in enumerate(grid.lines())
    ]
    indent = Span(" " * (gutter + 1))
    under_axis = [Mark(at, label, "dim") for at, label in x.ticks]
    return [*([[indent, *_label_row(grid, ruled)]] if ruled else []), *lines, [indent, *_label_row(grid, under_axis)]]


def _label_ends(grid: _Grid, ends: list[tuple[Series, tuple[int, int] | None]]) -> None:
    """Name each line just past its end, where there is room, keeping the names in the order of the lines."""
    taken = -1
    for (row, column), series in sorted(((end, one) for one, end in ends if end and one.label), key=_height_at_end):
        taken = max(row, taken + 1)
        if taken < grid.rows and column + 2 + len(series.label) <= grid.columns:
            grid.write(taken, column + 2, series.label, f"{series.style} bold")


def _height_at_end(item: tuple[tuple[int, int], Series]) -> tuple[int, float]:
    return item[0][0], -float(np.asarray(item[1].y)[-1])


def _label_row(grid: _Grid, marks: Sequence[Mark]) -> Line:
    """Centre each label on its place. One that would touch an earlier label is moved along a little, or left out."""
    text, styles = [" "] * grid.columns, [""] * grid.columns
    for mark in marks:
        size = len(mark.label)
        centred = min(max(grid.column_of(mark.x) - size // 2, 0), grid.columns - size)
        for start in range(centred, min(centred + size // 2 + (size > 1), grid.columns - size) + 1):
            if start >= 0 and not any(styles[max(start - (size > 1), 0) : start + size + (size > 1)]):
                text[start : start + size], styles[start : start + size] = list(mark.label), [mark.style] * size
                break
    return _runs(text, styles)


def _runs(text: list[str], styles: list[str]) -> Line:
    line, start = [], 0
    for style, run in groupby(styles):
        end = start + len(list(run))
        line.append(Span("".join(text[start:end]), style))
        start = end
    return line


def sparkline(values: Sequence[float | None], least_range: float = 0.0) -> str:
    """One character for each value. A range below `least_range` is not blown up to the full height."""
    known = [value for value in values if value is not None and isfinite(value)]
    if not known:
        return ""
    reach = max(max(known) - min(known), least_range) or 1.0
    low = (max(known) + min(known) - reach) / 2
    return "".join(
        _RISING[min(max(int((value - low) / reach * 8), 0), 7)] if value in known and value is not None else " "
        for value in values
    )


def bar(share: float, width: int) -> str:
    """A bar that fills `share` of the width, a little short of full height so that it stands apart from the next."""
    return ("▆" * round(min(max(share, 0), 1) * width)).ljust(width)
