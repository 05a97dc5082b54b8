"""Reads a tick file as ticks in time order."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Final

import msgspec

from feeds.files.cells import Ambiguous, is_missing
from feeds.files.sources import Source
from feeds.files.tables import Table
from feeds.files.ticks.columns import (
    ALIASES,
    GAME_COLUMNS,
    PICK_COLUMNS,
    PRICE_COLUMNS,
    STATE_COLUMNS,
    BadCell,
    Cells,
    picker,
    read_name,
)
from feeds.files.ticks.games import GameRows
from feeds.files.ticks.states import NOTHING, StateReader
from feeds.files.ticks.survey import Survey, survey
from models.errors import InputError
from models.events import Damage, Event, GameReleased, Quote, Tick
from models.prices.odds import parse_odds, parse_signless

_REMEMBERED_CELLS: Final = 20_000
_TimedRow = tuple[int, int, list[str]]  # time, line and cells


class TickFile:
    """Iterate it for ticks, any number of times. A bad row gives a `Damage` event, and rows may come in any order.

    Opening reads the file through once. It raises `InputError` for a table that is no tick file.
    """

    def __init__(self, file: str | os.PathLike[str] | Source, *, day_first: bool | None = None) -> None:
        self._day_first = day_first
        self.source = file if isinstance(file, Source) else Source.of(file)
        table = self._table()
        self.survey = survey(table)
        if "market" in table.columns and "odds" not in table.columns and not self.survey.exchanges:
            raise InputError(f"{table.name}, line {table.header_line}: there is a market column but no odds column")

    def __iter__(self) -> Iterator[Tick]:
        return self.ticks()

    def ticks(self, pool: str = "", state_source: str = "file") -> Iterator[Tick]:
        return _Pass(self._table(), self.survey, pool, state_source).ticks()

    def _table(self) -> Table:
        table = Table(self.source, ("ts", "game"), aliases=ALIASES, day_first=self._day_first)
        if not table.columns.keys() & {"odds", "lay", *STATE_COLUMNS}:
            raise InputError(f"{table.name}, line {table.header_line}: no column of odds or of game state")
        return table


class _Remembered(dict[str, float | None]):
    """Parses each distinct cell of a column once."""

    def __init__(self, column: str, parse: Callable[[str], float | None]) -> None:
        self._column = column
        self._parse = parse

    def __missing__(self, text: str) -> float | None:
        if len(self) > _REMEMBERED_CELLS:
            self.clear()
        try:
            return self.setdefault(text, None if is_missing(text) else self._parse(text))
        except Ambiguous:
            raise
        except InputError as error:
            raise BadCell(f"bad {self._column}", str(error)) from None


class _Pass:
    """One reading of the file."""

    def __init__(self, table: Table, found: Survey, pool: str, state_source: str) -> None:
        self._table = table
        self._found = found
        self._pool = pool
        self._state_source = state_source
        self._games: dict[str, GameRows] = {}
        self._damage: list[Event] = []
        self._now_ns = found.start_ns

    def ticks(self) -> Iterator[Tick]:
        table = self._table
        names_of, pick_of, prices_of, state_of = (
            picker(table, columns) for columns in (GAME_COLUMNS, PICK_COLUMNS, PRICE_COLUMNS, STATE_COLUMNS)
        )
        game_at = table.columns["game"]
        decimal_odds = _Remembered("odds", lambda text: parse_odds(table.parse.with_point(text)))
        american_odds = _Remembered("odds", lambda text: parse_signless(table.parse.with_point(text)))
        lost_plus = self._found.lost_plus
        sizes, states = _Remembered("size", self._size), StateReader(table.parse)
        ticking: dict[str, GameRows] = {}  # by the cell as typed
        last_state: Cells | None = None
        row, suspended, last_game = NOTHING, False, None
        for ts_ns, line, cells in self._rows():
            if ts_ns != self._now_ns or len(self._damage) > _REMEMBERED_CELLS:
                yield from self._end_ticks(ticking, ts_ns)
                last_game = None
            if not ts_ns:
                continue
            game = ticking.get(cells[game_at]) or ticking.setdefault(cells[game_at], self._game(cells[game_at]))
            book = None
            try:
                if (names := names_of(cells)) != game.names:
                    game.name(names, ts_ns)
                book, selection = game.picks.get(pick := pick_of(cells)) or game.pick(pick)
                if (state := state_of(cells)) != last_state or game is not last_game:
                    row = states.read(state)
                    last_state, last_game, suspended = state, game, row.status == "suspended"
                    game.report(row)
                odds, lay, size = prices_of(cells)
                if book is None:
                    if not (is_missing(odds) and is_missing(lay)):
                        raise BadCell("bad market", "a price with no market")
                    continue
                read = american_odds if book.venue in lost_plus else decimal_odds
                quote = Quote(book.market, selection, read[odds], read[lay], sizes[size])
            except Ambiguous as error:
                raise Ambiguous(f"{table.name}, line {line}: {error}") from None
            except BadCell as error:
                self._skip(line, *error.args)
                if book is None:
                    continue
                quote = Quote(book.market, selection)  # the old price must not stand beside the tick's new ones
            if book.suspended is not suspended:
                game.list_market(book, suspended, ts_ns)
            game.quotes.setdefault(book.venue, []).append(quote)
        yield from self._end_ticks(ticking, self._now_ns + 1)

    def _end_ticks(self, ticking: dict[str, GameRows], next_ns: int) -> Iterator[Tick]:
        if self._damage:
            damage, self._damage = self._damage, []
            yield damage
        if next_ns in (0, self._now_ns):
            return
        for game in dict.fromkeys(ticking.values()):
            events = game.end_tick(self._now_ns)
            if self._now_ns >= self._found.ends_ns[game.id]:
                del self._games[game.id]
                events.append(GameReleased(self._now_ns, game.id))
            if events:
                yield events
        ticking.clear()
        self._now_ns = next_ns

    def _game(self, cell: str) -> GameRows:
        name = read_name(cell)
        if name not in self._games:
            self._games[name] = GameRows(
                name, self._found, self._table.parse, pool=self._pool, source=self._state_source
            )
        return self._games[name]

    def _skip(self, line: int, cause: str, detail: str = "") -> None:
        self._damage.append(Damage(self._now_ns, self._table.name, line, cause, detail))

    def _rows(self) -> Iterator[_TimedRow]:
        return self._timed_rows() if self._found.ordered else self._sorted_rows()

    def _timed_rows(self) -> Iterator[_TimedRow]:
        """The rows that have a time and a game. Among many that don't, a time of 0 lets their damage be passed on."""
        ts_at, game_at, time_ns = self._table.columns["ts"], self._table.columns["game"], self._table.parse.time_ns
        previous, ts_ns, detail = None, None, ""
        for line, cells in self._table.cells(self._skip):
            if cells[ts_at] != previous:
                previous = cells[ts_at]
                try:
                    ts_ns, detail = time_ns(previous), "the cell is empty"
                except InputError as error:
                    ts_ns, detail = None, str(error)
            if ts_ns and cells[game_at].strip():
                cells.append("")
                yield ts_ns, line, cells
                continue
            self._skip(line, *(("bad game", "the cell is empty") if ts_ns else ("bad ts", detail)))
            if len(self._damage) > _REMEMBERED_CELLS:
                yield 0, line, cells

    def _sorted_rows(self) -> Iterator[_TimedRow]:
        """Sort on disk, in SQLite's temporary database, so that memory stays flat."""
        import sqlite3

        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.execute("create table rows (ts, line, cells)")
            rows = ((ts_ns, line, msgspec.msgpack.encode(cells)) for ts_ns, line, cells in self._timed_rows() if ts_ns)
            database.executemany("insert into rows values (?, ?, ?)", rows)
            ties = "desc" if self._found.newest_first else "asc"
            for ts_ns, line, cells in database.execute(f"select * from rows order by ts, line {ties}"):
                yield ts_ns, line, msgspec.msgpack.decode(cells)

    def _size(self, text: str) -> float | None:
        size = self._table.parse.number(text)
        if size is not None and size < 0:
            raise InputError(f"{text[:40]!r} is below 0")
        return size
