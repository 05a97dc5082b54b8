"""Lines of styled text. Nothing here is markup, so a name from a feed shows as it was typed."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct
from rich.cells import cell_len, chop_cells, set_cell_size

from tracker.output import printable

Click: TypeAlias = Callable[[], object] | str  # something to call, or the name of one of the app's actions
Align: TypeAlias = Literal["<", ">", "^"]


class Span(Struct, frozen=True, gc=False):  # a frame has thousands, which would keep the collector busy
    text: str
    style: str = ""  # names from the theme, separated by spaces; the later wins
    click: Click | None = None


Line: TypeAlias = list[Span]
Cell: TypeAlias = str | Span | Line


def line_of(cell: Cell) -> Line:
    return [Span(cell)] if isinstance(cell, str) else [cell] if isinstance(cell, Span) else cell


def text_width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text if text.isprintable() else printable(text))


def width_of(line: Line) -> int:
    return text_width(line[0].text if len(line) == 1 else "".join([span.text for span in line]))


def plain(line: Line) -> str:
    return printable("".join(span.text for span in line))


def fit(cell: Cell, width: int, align: Align = "<") -> Line:
    """Pad a cell to exactly `width` columns, or cut it short with an ellipsis."""
    line = line_of(cell)
    spare = width - width_of(line)
    if spare < 0:
        return _cut(line, width)
    if spare == 0:
        return line
    if align == "^":
        return [Span(" " * (spare // 2)), *line, Span(" " * (spare - spare // 2))]
    return [*line, Span(" " * spare)] if align == "<" else [Span(" " * spare), *line]


def _cut(line: Line, width: int) -> Line:
    kept: Line = []
    for span in line if width > 0 else ():
        size = text_width(span.text)
        if size >= width:
            return [*kept, Span(set_cell_size(printable(span.text), width - 1) + "…", span.style, span.click)]
        kept.append(span)
        width -= size
    return kept


def shortened(text: str, width: int) -> str:
    return text if text_width(text) <= width else plain(fit(text, width))


def under(line: Line, style: str, click: Click | None = None) -> Line:
    """Give a line a style and a click for wherever its spans have none of their own."""
    return [Span(span.text, f"{style} {span.style}", span.click or click) for span in line]


def joined(cells: Iterable[Cell], gap: str = "  ", width: int = 10_000) -> Line:
    """As many of the cells as fit in `width`, in order. Empty ones are skipped."""
    line: Line = []
    for cell in cells:
        if size := width_of(part := line_of(cell)):
            width -= size + (len(gap) if line else 0)
            if width < 0:
                break
            line += [Span(gap, "faint"), *part] if line else part
    return line


def ends(left: Cell, right: Cell, width: int) -> Line:
    """One cell at each end of a line. The left one gives way."""
    tail = line_of(right)
    return fit(fit(left, max(width - width_of(tail), 0)) + tail, width)


def wrap(text: str, width: int, style: str = "") -> list[Line]:
    rows = [""]
    for word in printable(text).split(" "):
        for piece in chop_cells(word, max(width, 2)) if text_width(word) > width else [word]:
            if rows[-1] and text_width(rows[-1]) + 1 + text_width(piece) > width:
                rows.append(piece)
            else:
                rows[-1] = f"{rows[-1]} {piece}" if rows[-1] else piece
    return [[Span(row, style)] for row in rows]


def notice(text: str, width: int, height: int) -> list[Line]:
    """A sentence in the middle of an otherwise empty space."""
    rows = [fit(row, width, "^") for row in wrap(text, min(width, 64), "dim")]
    return [[] for _ in range((height - len(rows)) // 2)] + rows


def block(lines: Sequence[Line], width: int, height: int) -> list[Line]:
    """Exactly `height` lines of exactly `width` columns."""
    return [fit(lines[row] if row < len(lines) else [], width) for row in range(height)]


def beside(blocks: Sequence[list[Line]]) -> list[Line]:
    return [[span for line in row for span in line] for row in zip(*blocks, strict=True)]


class Panel(NamedTuple):
    """What goes in a box. Notes sit in the top border and the legend in the bottom one, as far as there is room."""

    title: str
    lines: list[Line]
    notes: Sequence[Cell] = ()
    legend: Sequence[Cell] = ()


def inside(width: int, height: int) -> tuple[int, int]:
    """The room within a box of this size."""
    return max(width - 4, 1), max(height - 2, 1)


def box(panel: Panel, width: int, height: int) -> list[Line]:
    inner, rows = inside(width, height)
    title = fit(Span(f" {panel.title} ", "title"), min(text_width(panel.title) + 2, inner))
    notes = _padded(joined(panel.notes, "  ", inner - width_of(title) - 3))
    legend = _padded(joined(panel.legend, "  ", inner - 2))
    top = [Span("╭─", "border"), *title, Span("─" * (inner - width_of(title + notes)), "border"), *notes]
    bottom = [Span("╰─", "border"), *legend, Span("─" * (inner - width_of(legend)) + "─╯", "border")]
    body = [[Span("│ ", "border"), *line, Span(" │", "border")] for line in block(panel.lines, inner, rows)]
    lines = [[*top, Span("─╮", "border")], *body, bottom]
    return lines if width > 4 and height > 2 else block([], width, height)


def _padded(line: Line) -> Line:
    return under([Span(" "), *line, Span(" ")], "dim") if line else []


def shares(total: int, weights: Sequence[float]) -> list[int]:
    """Split `total` into whole parts in proportion to the weights."""
    edges = [round(total * sum(weights[:end]) / sum(weights)) for end in range(len(weights) + 1)]
    return [edges[part + 1] - edges[part] for part in range(len(weights))]
