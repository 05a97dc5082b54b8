"""The one reader of tables that people save: CSV in any dress, plain or compressed, streamed in constant memory."""

import csv
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Final, NamedTuple, TypeVar

from feeds.files.cells import CellParser, clean
from feeds.files.records import OPEN_QUOTE, Record, read_chunks, split_plain, split_records
from feeds.files.sources import Source, Unreadable
from models.errors import InputError

T = TypeVar("T")
Aliases = Mapping[str, Collection[str]]
OnDamage = Callable[[int, str, str], None]
"""Told the line, cause and detail of input that is skipped."""

HEADER_LINES: Final = 50  # the header may stand below this many lines of titles and notes
_SEPARATORS: Final = ",;\t|"


def column_key(name: str) -> str:
    """The form in which column names are compared: `Home Score ` is `home_score`."""
    return re.sub(r"[\s_-]+", "_", clean(name).casefold())


class Header(NamedTuple):
    """A line, read as a table's header."""

    separator: str
    names: list[str]  # as written
    columns: dict[str, int]  # each column's place, by its `column_key` and by the name that it is an alias of
    missing: list[str]  # the required columns that it lacks


def read_header(line: str, required: Collection[str], aliases: Aliases) -> Header:
    """With the separator that finds the most of the required columns."""
    readings = [Header(",", [], {}, list(required))]
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            columns: dict[str, int] = {}
            for place, name in enumerate(names):
                if key := column_key(name):
                    columns.setdefault(key, place)
            for name, others in aliases.items():
                if present := [columns[key] for key in map(column_key, (name, *others)) if key in columns]:
                    columns[name] = present[0]
            readings.insert(-1, Header(separator, names, columns, [name for name in required if name not in columns]))
    return min(readings, key=lambda header: len(header.missing))


class Block(NamedTuple):
    """Some rows of a table: their line numbers, and their untrimmed cells a column at a time."""

    lines: Sequence[int]
    columns: Sequence[Sequence[str]]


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
        aliases: Aliases | None = None,
        day_first: bool | None = None,
        extra_cells: bool = False,
    ) -> None:
        self.source = file if isinstance(file, Source) else Source.of(file)
        self.name = self.source.name
        self._extra_cells = extra_cells
        self.header_line, found = self._find_header(required, aliases or {})
        self.separator, self.header, self.columns = found.separator, found.names, found.columns
        self.parse = CellParser(self._every_cell, separator=self.separator, day_first=day_first)

    def __iter__(self) -> Iterator["Row"]:
        return (Row(self, line, cells) for line, cells in self.cells())

    def cells(self, on_damage: OnDamage | None = None) -> Iterator[tuple[int, Sequence[str]]]:
        """Each row's line number and untrimmed cells, as many as the header has.

        With an `on_damage` to tell, a malformed row is skipped.
        """
        for block in self.blocks(on_damage):
            yield from zip(block.lines, zip(*block.columns, strict=True), strict=True)

    def blocks(self, on_damage: OnDamage | None = None) -> Iterator[Block]:
        """The fast way through: the same rows, many at a time. No block is empty."""
        report = on_damage or self._refuse
        line, waiting, width = 1, "", len(self.header)
        fault = None
        try:
            for chunk in read_chunks(self.source):
                while line <= self.header_line and chunk:
                    line, chunk = line + 1, chunk.partition("\n")[2]
                text = waiting + chunk
                count = text.count("\n")
                if len(text) == count:
                    waiting = ""
                elif (columns := split_plain(text, self.separator, width, count)) and self._all_data(columns[0]):
                    waiting = ""
                    yield Block(range(line, line + count), columns)
                else:
                    torn = None if text.endswith("\n") else line + count
                    records, waiting = split_records(text, line, self.separator, width, last=torn is not None)
                    yield from self._sound_rows(records, report, torn)
                line += count - waiting.count("\n")
        except Unreadable as error:
            fault = error
        yield from self._sound_rows(split_records(waiting, line, self.separator, width, last=True)[0], report, None)
        if fault:
            report(line + waiting.count("\n"), fault.cause, "")

    def _all_data(self, first_column: Sequence[str]) -> bool:
        """Whether no row can be empty, or the header again."""
        return "" not in first_column and self.header[0] not in first_column

    def _sound_rows(self, records: list[Record], report: OnDamage, torn_line: int | None) -> Iterator[Block]:
        width = len(self.header)
        lines, rows = [], []
        for line, cells, fault in records:
            if fault:
                report(line, fault, "")
            elif len(cells) > width and not self._extra_cells and "".join(cells[width:]).strip():
                report(line, "more cells than columns", f"{len(cells)} cells under {width} columns")
            elif line == torn_line and len(cells) <= max(self.columns.values()):
                report(line, "the last line is cut short", f"{len(cells)} cells under {width} columns")
            elif cells != self.header and not (cells[0].startswith("#") and len(cells) < width):
                lines.append(line)
                rows.append(cells[:width] + [""] * (width - len(cells)))
        if rows:
            yield Block(lines, list(zip(*rows, strict=True)))

    def _refuse(self, line: int, cause: str, detail: str) -> None:
        raise InputError(f"{self.name}, line {line}: {cause}" + (f" ({detail})" if detail else ""))

    def _every_cell(self) -> Iterator[str]:
        return chain.from_iterable(cells for _, cells in self.cells(lambda *_: None))

    def _find_header(self, required: Collection[str], aliases: Aliases) -> tuple[int, Header]:
        missing = list(required)
        empty = True
        chunks = read_chunks(self.source)
        lines = (line for chunk in chunks for line in chunk.removesuffix("\n").split("\n", HEADER_LINES))
        for number, line in enumerate(islice(lines, HEADER_LINES), 1):
            if line.startswith(("PK\x03\x04", "PAR1")):
                raise Unreadable(self.name, "not a text table; save it as CSV")
            empty = empty and not line.strip()
            header = read_header(line, required, aliases)
            if not header.missing:
                if header.names[-1].count(header.separator) and line.count('"') % 2:
                    raise Unreadable(self.name, f"line {number}: {OPEN_QUOTE}")
                return number, header
            missing = min(missing, header.missing, key=len)
        cause = "the file is empty" if empty else f"found no header row with the column {', '.join(missing)}"
        raise Unreadable(self.name, cause)


class Row:
    """One row. An empty cell or absent column reads as "" or None; a bad cell raises `InputError` with its place."""

    __slots__ = ("_table", "cells", "line")

    def __init__(self, table: Table, line: int, cells: Sequence[str]) -> None:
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
