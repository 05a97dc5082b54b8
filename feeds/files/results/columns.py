"""A table read a column at a time. Each distinct cell is parsed once, which is what makes imports quick."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from feeds.files.cells import Ambiguous, CellParser, clean
from feeds.files.results.sheets import MAX_ROWS
from feeds.files.tables import Table
from models.errors import InputError
from models.outcomes import Array
from models.prematch.games import Mask

MOST_NAMED: Final = 5  # rows with one kind of problem; the rest are counted
_VALUES: Final = re.compile(r"""(['"]).*\1|\(.*\)""")  # the parts of a complaint that differ from row to row


class Columns:
    """A bad cell reads as missing and is named in `problems`. If its column is `needed`, its row is also `rejected`."""

    def __init__(self, table: Table, place: Callable[[int], str]) -> None:
        self.table = table
        self._named: dict[str, list[str]] = {}  # by kind of problem
        self._counts: Counter[str] = Counter()
        self._place = place
        self.malformed = 0
        rows = list(islice(table.cells(self._skip), MAX_ROWS + 1))
        if len(rows) > MAX_ROWS:
            raise InputError(f"{table.name}: more than {MAX_ROWS:,} rows; split the file")
        self._lines = [line for line, _ in rows]
        self._rows = [cells for _, cells in rows]
        self.rejected = np.zeros(len(rows), dtype=np.bool_)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, name: str) -> bool:
        return name in self.table.columns

    @property
    def problems(self) -> list[str]:
        lines = []
        for kind, named in self._named.items():
            more = self._counts[kind] - len(named)
            lines += [*named, f"{self.table.name}: and {more:,} more like that"] if more else named
        return lines

    def place(self, row: int) -> str:
        return self._where(self._lines[row])

    def cells(self, name: str) -> list[str]:
        position = self.table.columns[name]
        return [row[position] for row in self._rows]

    def text(self, name: str) -> NDArray[np.object_]:
        return self.read(name, lambda cell: " ".join(clean(cell).split()) or None, np.object_)

    def numbers(self, name: str, parse: Callable[[str], float | None] | None = None, *, needed: bool = False) -> Array:
        return self.read(name, parse or self.table.parse.number, np.float64, needed=needed)

    def days(self, name: str, *, day_first: bool | None, usually_day_first: bool = False) -> NDArray[np.datetime64]:
        parser = CellParser(partial(self.cells, name), day_first=day_first)
        try:
            return self.read(name, lambda cell: parser.day(clean(cell)), "datetime64[D]", needed=True)
        except Ambiguous:
            if not usually_day_first:
                raise
            return self.days(name, day_first=True)

    def read(self, name: str, parse: Callable[[str], object], dtype: Any, *, needed: bool = False) -> NDArray[Any]:
        if name not in self:
            return np.full(len(self), None, dtype=dtype)
        cells = self.cells(name)
        distinct = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
        which = np.fromiter(map(distinct.__getitem__, cells), np.intp, len(cells))
        values: list[object] = [None] * len(distinct)
        for cell, number in distinct.items():
            try:
                values[number] = parse(cell)
            except InputError as error:
                cause = f"column {clean(self.table.header[self.table.columns[name]])}: {error}"
                if isinstance(error, Ambiguous):
                    raise Ambiguous(f"{self.place(cells.index(cell))}, {cause}") from None
                if needed:
                    self.reject(which == number, cause)
                else:
                    self.note(which == number, f"{cause}; the row is kept without it")
        return np.array(values, dtype=dtype)[which]

    def note(self, rows: Mask, cause: str) -> None:
        for row in np.flatnonzero(rows & ~self.rejected):
            self._add_problem(self._lines[row], cause)

    def reject(self, rows: Mask, cause: str) -> None:
        self.note(rows, f"{cause}; the row is left out")
        self.rejected |= rows

    def _skip(self, line: int, cause: str, detail: str) -> None:
        self.malformed += 1
        self._add_problem(line, f"{cause}{f' ({detail})' if detail else ''}; the row is left out")

    def _add_problem(self, line: int, cause: str) -> None:
        kind = _VALUES.sub("", cause)
        self._counts[kind] += 1
        if self._counts[kind] <= MOST_NAMED:
            self._named.setdefault(kind, []).append(f"{self._where(line)}, {cause}")

    def _where(self, line: int) -> str:
        return f"{self.table.name}, {self._place(line)}"
