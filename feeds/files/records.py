"""CSV text as rows, a block at a time. A quotation mark that is left open costs its own line and no other."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from feeds.files.sources import Source, Unreadable, read_text

MAX_LINE_CHARS: Final = 1 << 20
MAX_CELL_LINES: Final = 50  # that one quoted cell may run over
OPEN_QUOTE: Final = "a quotation mark is never closed"


class Record(NamedTuple):
    """One row as it was written, or why it can't be read."""

    line: int
    cells: list[str]
    fault: str = ""


def read_chunks(source: Source) -> Iterator[str]:
    """A file's text in whole lines, each ending in `\\n` whatever the file has. Only the very last may have no end."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    tail = ""
    for text in read_text(source):
        whole, end, tail = (tail + newlines.decode(text)).rpartition("\n")
        if end:
            yield whole + end
        if len(tail) > MAX_LINE_CHARS:
            raise Unreadable(source.name, f"a line is longer than {MAX_LINE_CHARS:,} characters")
    if tail := tail + newlines.decode("", final=True):
        yield tail


def split_plain(text: str, separator: str, width: int, count: int) -> list[Sequence[str]] | None:
    """The columns of `count` lines that are each one row of `width` cells; None if the text needs more care."""
    if not text.endswith("\n"):
        return None
    if '"' in text or (" " in text and (f"{separator} " in text or "\n " in text or text[0] == " ")):
        try:
            rows = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            return None
        return list(zip(*rows, strict=True)) if len(rows) == count and set(map(len, rows)) == {width} else None
    cells = text.replace("\n", f"{separator}\n{separator}").split(separator)
    cells.pop()
    if len(cells) != count * (width + 1) or cells[width :: width + 1].count("\n") != count:
        return None
    return [cells[column :: width + 1] for column in range(width)]


def split_records(text: str, first_line: int, separator: str, width: int, *, last: bool) -> tuple[list[Record], str]:
    """The rows that are not blank, and any lines left over because a quoted cell may go on in the next chunk."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    records: list[Record] = []
    taken = 0  # lines before this one are part of a row
    for at in [at for at, line in enumerate(lines) if line]:
        if at < taken:
            continue
        try:
            cells, length = _read_row(lines[at : at + MAX_CELL_LINES] if '"' in lines[at] else [lines[at]], separator)
        except csv.Error:
            records.append(Record(first_line + at, [], "a cell is too long"))
            continue
        if cells is None and not last and at + MAX_CELL_LINES > len(lines):
            return records, "".join(f"{line}\n" for line in lines[at:])
        if cells is None or (length > 1 and _swallows_rows(lines[at : at + length], cells, separator, width)):
            records.append(Record(first_line + at, [], OPEN_QUOTE))
            continue
        taken = at + length
        if "".join(cells).strip():
            records.append(Record(first_line + at, cells))
    return records, ""


def _read_row(lines: list[str], separator: str) -> tuple[list[str] | None, int]:
    """The first row in these lines and how many of them it takes; no row if a quoted cell runs past them all."""
    reader = csv.reader((f"{line}\n" for line in (*lines, "")), delimiter=separator, skipinitialspace=True)
    cells = next(reader)
    return (cells if reader.line_num <= len(lines) else None), reader.line_num


def _swallows_rows(lines: list[str], cells: list[str], separator: str, width: int) -> bool:
    """Whether a row that runs over several lines is really several rows, with a stray quotation mark in two."""
    whole_rows = sum(line.count(separator) >= width - 1 for line in lines)
    return len(cells) != width or (width > 1 and whole_rows > 1)
