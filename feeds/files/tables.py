"""The one reader of tables that people save: CSV in any dress, plain or compressed, streamed in constant memory."""

import csv
import io
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Final, TypeVar

from feeds.files.cells import CellParser, clean
from feeds.files.sources import Source, Unreadable, read_text
from models.errors import InputError

T = TypeVar("T")
OnDamage = Callable[[int, str, str], None]
"""Told the line, cause and detail of input that is skipped."""

MAX_LINE_CHARS: Final = 1 << 20
HEADER_LINES: Final = 50  # the header may stand below this many lines of titles and notes
_SEPARATORS: Final = ",;\t|"


def column_key(name: str) -> str:
    """The form in which column names are compared: `Home Score ` is `home_score`."""
    return re.sub(r"[\s_-]+", "_", clean(name).casefold())


class Table:
    """A table whose header has been found. Iterate it for `Row`s, any number of times.

    The header is the first line that has every `required` column. `aliases` gives a column's other names. `day_first`
    says how to read `03/04/2021`; by default the file's other dates decide. `extra_cells` lets a row run on beyond the
    header. A malformed row raises `InputError`.
    """

    def __init__(
        self,
        file: str | os.PathLike[str] | Source,
        required: Collection[str],
        *,
        aliases: Mapping[str, Collection[str]] | None = None,
        day_first: bool | None = None,
        extra_cells: bool = False,
    ) -> None:
        self.source = file if isinstance(file, Source) else Source.of(file)
        self.name = self.source.name
        self._extra_cells = extra_cells
        self._aliases = aliases or {}
        self.header_line, self._separator, self.header = self._find_header(required)
        self.columns = self._index(self.header)
        self.parse = CellParser(self._every_cell, separator=self._separator, day_first=day_first)

    def __iter__(self) -> Iterator["Row"]:
        return (Row(self, line, cells) for line, cells in self.cells())

    def cells(self, on_damage: OnDamage | None = None) -> Iterator[tuple[int, list[str]]]:
        """The fast way through: each row's line number and untrimmed cells, as many as the header has.

        With an `on_damage` to tell, a malformed row is skipped.
        """
        report = on_damage or self._refuse
        lines = _Lines(self.source)
        rows = csv.reader(islice(lines, self.header_line, None), delimiter=self._separator, skipinitialspace=True)
        width, header, skipped = len(self.header), self.header, self.header_line
        line = skipped + 1
        while True:
            try:
                for cells in rows:
                    following = skipped + rows.line_num + 1
                    if len(cells) == width and cells[0] and cells != header:
                        yield line, cells
                    elif "".join(cells).strip() and cells != header:
                        if cause := self._misshapen(cells, spans=following > line + 1, last=lines.unfinished):
                            report(line, cause, f"{len(cells)} cells under {width} columns")
                        elif not cells[0].startswith("#") or len(cells) >= width:
                            yield line, cells[:width] + [""] * (width - len(cells))
                    line = following
                return
            except csv.Error as error:
                report(line, "a quotation mark is never closed, or a cell is too long", str(error))
                line = skipped + rows.line_num + 1
            except Unreadable as error:
                report(line, error.cause, "")
                return

    def _misshapen(self, cells: list[str], *, spans: bool, last: bool) -> str | None:
        width = len(self.header)
        if len(cells) > width:
            return None if self._extra_cells or not "".join(cells[width:]).strip() else "more cells than columns"
        if len(cells) < width and spans:
            return "a quotation mark is never closed"
        return "the last line is cut short" if last and len(cells) <= max(self.columns.values()) else None

    def _refuse(self, line: int, cause: str, detail: str) -> None:
        raise InputError(f"{self.name}, line {line}: {cause}" + (f" ({detail})" if detail else ""))

    def _every_cell(self) -> Iterator[str]:
        return chain.from_iterable(cells for _, cells in self.cells(lambda *_: None))

    def _index(self, header: Sequence[str]) -> dict[str, int]:
        columns: dict[str, int] = {}
        for position, name in enumerate(header):
            if key := column_key(name):
                columns.setdefault(key, position)
        for name, others in self._aliases.items():
            present = [columns[key] for key in map(column_key, (name, *others)) if key in columns]
            if present:
                columns[name] = present[0]
        return columns

    def _find_header(self, required: Collection[str]) -> tuple[int, str, list[str]]:
        missing = list(required)
        empty = True
        for number, line in enumerate(islice(_Lines(self.source), HEADER_LINES), 1):
            if line.startswith(("PK\x03\x04", "PAR1")):
                raise Unreadable(self.name, "not a text table; save it as CSV")
            empty = empty and not line.strip()
            for separator in _SEPARATORS:
                try:
                    header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                except csv.Error:
                    continue
                columns = self._index(header)
                lacking = [name for name in required if name not in columns]
                if not lacking:
                    return number, separator, header
                missing = min(missing, lacking, key=len)
        cause = "the file is empty" if empty else f"found no header row with the column {', '.join(missing)}"
        raise Unreadable(self.name, cause)


class _Lines:
    """A file's lines, whichever line ends it uses. `unfinished` is set while the last is read, if it has no end."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.unfinished = False

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._batches())

    def _batches(self) -> Iterator[list[str]]:
        tail = ""
        for text in read_text(self._source):
            lines = io.StringIO(tail + text, newline="").readlines()
            tail = lines.pop() if lines and not lines[-1].endswith("\n") else ""
            yield lines
            if len(tail) > MAX_LINE_CHARS:
                raise Unreadable(self._source.name, f"a line is longer than {MAX_LINE_CHARS:,} characters")
        if tail:
            self.unfinished = not tail.endswith("\r")
            yield [tail]


class Row:
    """One row. An empty cell or absent column reads as "" or None; a bad cell raises `InputError` with its place."""

    __slots__ = ("_table", "cells", "line")

    def __init__(self, table: Table, line: int, cells: list[str]) -> None:
        self._table = table
        self.line = line
        self.cells = cells

    def text(self, column: str) -> str:
        position = self._table.columns.get(column)
        return "" if position is None else clean(self.cells[position])

    def number(self, column: str) -> float | None:
        return self.read(column, self._table.parse.number)

    def time_ns(self, column: str) -> int | None:
        return self.read(column, self._table.parse.time_ns)

    def read(self, column: str, parse: Callable[[str], T]) -> T:
        """Apply any parser to a cell, adding the file, line and column to its complaint."""
        try:
            return parse(self.text(column))
        except InputError as error:
            raise type(error)(f"{self.place}, column {column}: {error}") from None

    @property
    def place(self) -> str:
        return f"{self._table.name}, line {self.line}"
