"""The one reading of a tick file's text: its cells become numbers, a column at a time, and are filed by game."""

import math
import warnings
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from feeds.files.cells import Ambiguous, is_missing
from feeds.files.sources import Scratch, Source, read_bytes
from feeds.files.tables import Block, Table
from feeds.files.ticks.columns import (
    GAME_COLUMNS,
    PICK_COLUMNS,
    STATE_COLUMNS,
    TERMS_COLUMNS,
    Cells,
    read_name,
    read_share,
)
from feeds.files.ticks.states import BLANK, read_state_cell
from feeds.files.units import parse_price
from models.errors import InputError
from models.events import Damage

RowArray = NDArray[np.void]
"""Rows as one structured array. A blank number is NaN, and a blank cell of the game's state is `BLANK`."""

AMOUNT_COLUMNS: Final = ("size", "lay_size", "volume")
NUMBER_COLUMNS: Final = ("odds", "lay", *AMOUNT_COLUMNS, "probability", "payout")
VOID_PAYOUT: Final = -1.0
MOST_NAMED: Final = 1000  # faults of one cause that keep their own line and detail; the rest are counted

_BAD: Final = -999_999  # stands for a cell that can't be read, until its row has been marked
_REMEMBERED_CELLS: Final = 20_000
_CODED: Final = {"names": GAME_COLUMNS, "pick": PICK_COLUMNS, "terms": tuple(TERMS_COLUMNS)}


class Codes(dict[Any, int]):
    """Numbers each distinct value as it is first met."""

    def __missing__(self, value: Any) -> int:
        return self.setdefault(value, len(self))


class _Parsed(dict[str, float]):
    """Parses each distinct cell of a column once. A bad one gives `_BAD`."""

    def __init__(self, parse: Callable[[str], float | None], blank: float) -> None:
        self.parse = parse
        self._blank = blank

    def __missing__(self, text: str) -> float:
        if len(self) > _REMEMBERED_CELLS:
            self.clear()
        try:
            value = None if is_missing(text) else self.parse(text)
        except InputError:
            value = _BAD
        return self.setdefault(text, self._blank if value is None else value)


class Loader:
    """Reads a table through once. Its rows wait in a scratch file, so memory does not grow with their number.

    The cells that name things are kept as codes: a row's `names`, `pick` and `terms` are places in `cells`, and its
    `fault`, unless 0, is a place in `faults`.
    """

    def __init__(self, table: Table, price_format: str | None) -> None:
        self.table = table
        self.damage: dict[str, list[Damage]] = {}  # by cause: the first rows that belong to no game
        self.damage_counts: dict[str, int] = {}
        self.faults = Codes({("", ""): 0})  # cause and detail
        self.cells = {name: Codes() for name in _CODED}
        self._price_format = price_format
        self._scratch = Scratch()
        self._kept: Source | None = None
        self._stretches: dict[str, array[int]] = {}  # by game: the start and end of each in the scratch file
        self._fault_counts: dict[str, int] = {}
        self._times = _Parsed(table.parse.time_ns, 0)
        self._parsed = {name: self._parser(name) for name in (*STATE_COLUMNS, *NUMBER_COLUMNS) if name in table.columns}
        self.dtype = np.dtype(
            [("ts", "i8"), ("line", "u4"), ("fault", "u2"), ("signed", "?")]
            + [(name, "u4") for name in _CODED]
            + [(name, "f8" if name in (*NUMBER_COLUMNS, "elapsed") else "i2") for name in self._parsed]
        )
        self._rises = self._falls = 0
        self._last_ns = np.zeros(0, np.int64)
        for block in table.blocks(self._skip):
            self._load(block)

    @property
    def newest_first(self) -> bool:
        return self._falls > self._rises

    @property
    def ids(self) -> list[str]:
        return list(self._stretches)

    def games(self) -> Iterator[tuple[str, RowArray]]:
        """Each id, with its rows in the file's order."""
        for game, stretches in self._stretches.items():
            assert self._kept
            yield game, np.frombuffer(read_bytes(self._kept, stretches), self.dtype)

    def _parser(self, column: str) -> _Parsed:
        parse = self.table.parse
        if column in STATE_COLUMNS:
            return _Parsed(partial(read_state_cell, parse, column), math.nan if column == "elapsed" else BLANK)
        if column in AMOUNT_COLUMNS:
            return _Parsed(self._amount, math.nan)
        if column == "probability":
            return _Parsed(partial(read_share, parse), math.nan)
        return _Parsed(self._payout if column == "payout" else self._price, math.nan)

    def _price(self, text: str) -> float:
        """Decimal odds, negated if the price was written with a sign."""
        text = self.table.parse.with_point(text)
        odds = parse_price(text, self._price_format)
        return -odds if text.startswith(("+", "-")) else odds

    def _amount(self, text: str) -> float | None:
        amount = self.table.parse.number(text)
        if amount is not None and amount < 0:
            raise InputError(f"{text[:40]!r} is below 0")
        return amount

    def _payout(self, text: str) -> float | None:
        return VOID_PAYOUT if text.strip().lower() == "void" else read_share(self.table.parse, text)

    def _load(self, block: Block) -> None:
        rows = np.zeros(len(block.lines), self.dtype)
        rows["line"] = block.lines
        rows["ts"] = self._read_times(self._column(block, "ts"))
        for name, columns in _CODED.items():
            rows[name] = self._encode(block, columns, self.cells[name])
        for name, parsed in self._parsed.items():
            cells = self._column(block, name)
            values = self._plain_amounts(cells) if name in AMOUNT_COLUMNS else None
            if values is None:
                values = np.fromiter(map(parsed.__getitem__, cells), np.float64, len(cells))
                for at in np.flatnonzero(values == _BAD).tolist():
                    complaint = self._complaint(parsed, cells[at], block.lines[at])
                    rows["fault"][at] = rows["fault"][at] or self._fault(f"bad {name}", complaint)
                    values[at] = parsed[""]
            if name == "odds":
                rows["signed"] = values < 0
            rows[name] = np.abs(values) if name in ("odds", "lay") else values
        self._file_by_game(block, rows)

    def _column(self, block: Block, name: str) -> Sequence[str]:
        return block.columns[self.table.columns[name]]

    def _encode(self, block: Block, columns: Sequence[str], codes: Codes) -> NDArray[np.intp] | int:
        """Each row's code for its cells in these columns. Most columns say the same thing all through a block."""
        count = len(block.lines)
        fixed = dict.fromkeys(columns, "")
        varying: dict[str, Sequence[str]] = {}
        for name in filter(self.table.columns.__contains__, columns):
            cells = self._column(block, name)
            if cells[0] == cells[-1] and cells.count(cells[0]) == count:
                fixed[name] = cells[0]
            else:
                varying[name] = cells
        if not varying:
            return codes[tuple(fixed.values())]
        local, alone = Codes(), len(varying) == 1
        keys = next(iter(varying.values())) if alone else zip(*varying.values(), strict=True)
        places = np.fromiter(map(local.__getitem__, keys), np.intp, count)
        whole: list[Cells] = [
            tuple((fixed | dict(zip(varying, (key,) if alone else key, strict=True))).values()) for key in local
        ]
        return np.array([codes[cells] for cells in whole])[places]

    def _read_times(self, cells: Sequence[str]) -> NDArray[np.int64]:
        """ISO times in UTC, as nearly every large file has them, are read by numpy. Any other goes cell by cell."""
        with suppress(ValueError, Warning), warnings.catch_warnings(action="error"):
            if 16 <= len(cells[0]) <= max(map(len, cells)) <= 40:
                texts = np.array(
                    "\n".join([*cells, ""]).replace("Z\n", "\n").replace("+00:00\n", "\n").split("\n"), "S"
                )
                if (texts.view("S1")[4 :: texts.itemsize][:-1] == b"-").all() and len(texts) == len(cells) + 1:
                    times = texts[:-1].astype("M8[us]")
                    if np.datetime64("1971") < times.min() and times.max() < np.datetime64("2200"):
                        return times.astype("M8[ns]").view(np.int64)
        return np.fromiter(map(self._times.__getitem__, cells), np.int64, len(cells))

    def _plain_amounts(self, cells: Sequence[str]) -> NDArray[np.float64] | None:
        """Amounts are mostly all different, so are converted outright where no spelling is in doubt."""
        if self.table.separator == ",":
            with suppress(ValueError):
                amounts = np.fromiter(map(float, [cell or "nan" for cell in cells]), np.float64, len(cells))
                return None if ((amounts < 0) | np.isinf(amounts)).any() else amounts
        return None

    def _complaint(self, parsed: _Parsed, text: str, line: int) -> str:
        """Why a cell is bad. One that can be read two ways stops the reading."""
        try:
            parsed.parse(text)
        except Ambiguous as error:
            raise Ambiguous(f"{self.table.name}, line {line}: {error}") from None
        except InputError as error:
            return str(error)
        return "the cell is empty" if is_missing(text) else f"{text[:40]!r} is out of range"

    def _fault(self, cause: str, detail: str) -> int:
        count = self._fault_counts[cause] = self._fault_counts.get(cause, 0) + 1
        return self.faults[cause, detail if count <= MOST_NAMED else ""]

    def _file_by_game(self, block: Block, rows: RowArray) -> None:
        spellings, ids = Codes(), Codes({"": 0})
        spelt = np.fromiter(map(spellings.__getitem__, self._column(block, "game")), np.intp, len(rows))
        games = np.array([ids[read_name(cell)] for cell in spellings])[spelt]
        for at in np.flatnonzero((rows["ts"] <= 0) | (games == 0)).tolist():
            line, games[at] = block.lines[at], 0
            if rows["ts"][at] > 0:
                self._skip(line, "bad game", "the cell is empty")
            else:
                self._skip(line, "bad ts", self._complaint(self._times, self._column(block, "ts")[at], line))
        times = np.concatenate([self._last_ns, rows["ts"][games > 0]])
        steps, self._last_ns = np.diff(times), times[-1:]
        self._rises += int((steps > 0).sum())
        self._falls += int((steps < 0).sum())
        kept = self._scratch.keep(self.table.name, [rows.take(np.argsort(games, kind="stable")).tobytes()])
        self._kept = Source(kept.name, kept.path, kept.offset + kept.size)
        ends = (kept.offset + np.cumsum(np.bincount(games, minlength=len(ids))) * rows.itemsize).tolist()
        for game, start, end in zip(list(ids)[1:], ends, ends[1:], strict=False):
            if end > start:
                self._stretches.setdefault(game, array("q")).extend((start, end))

    def _skip(self, line: int, cause: str, detail: str) -> None:
        count = self.damage_counts[cause] = self.damage_counts.get(cause, 0) + 1
        if count <= MOST_NAMED:
            self.damage.setdefault(cause, []).append(Damage(0, self.table.name, line, cause, detail))
