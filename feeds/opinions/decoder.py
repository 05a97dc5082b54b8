"""Lines of a tick file as opinions. It has no I/O, so a journal's replay reads them as the live run did."""

import csv
from collections.abc import Iterator
from typing import Final, NamedTuple

from feeds.files.cells import CellParser, is_missing
from feeds.files.records import OPEN_QUOTE
from feeds.files.tables import HEADER_LINES, Header, read_header
from feeds.files.ticks.columns import ALIASES, PICK_COLUMNS, BadCell, PickCells, read_name, read_share
from feeds.opinions.follower import FEED
from models.errors import InputError
from models.events import Damage, Frame

COLUMNS: Final = ("ts", "game", "market", "selection", "probability")


class OpinionRow(NamedTuple):
    """One row, in its file's own names for the game and its sides."""

    line: int
    written_ns: int  # its `ts`
    game: str
    sport: str
    home: str
    away: str
    pick: PickCells
    probability: float | None


class OpinionDecoder:
    def __init__(self) -> None:
        self.parse = CellParser()
        self._header: Header | None = None
        self._names: dict[str, tuple[str, ...]] = {}  # by game: its sport and teams, which later rows may leave out

    def decode(self, frame: Frame) -> Iterator[OpinionRow | Damage]:
        first = int(frame.channel)
        if first == 1:
            self._header, self._names = None, {}
        for number, line in enumerate(frame.payload.decode("utf-8-sig", "replace").split("\n"), first):
            try:
                if line.strip() and (row := self._read(number, line.rstrip("\r"))):
                    yield row
            except BadCell as error:
                yield Damage(frame.ts_ns, FEED, number, *error.args)

    def _read(self, number: int, line: str) -> OpinionRow | None:
        if self._header is None:
            header = read_header(line, COLUMNS, ALIASES)
            if header.missing and (number >= HEADER_LINES or header.separator in line or "\0" in line):
                raise BadCell("no header yet", f"a header in UTF-8 needs the columns {', '.join(header.missing)}")
            if not header.missing:
                self._header, self.parse = header, CellParser(separator=header.separator)
            return None
        try:
            cells = next(csv.reader([line], delimiter=self._header.separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise BadCell(OPEN_QUOTE, str(error)) from None
        if "".join(cells[len(self._header.names) :]).strip():
            raise BadCell("more cells than columns", f"{len(cells)} cells under {len(self._header.names)} columns")
        if cells == self._header.names:
            return None
        given = {name: cells[place] for name, place in self._header.columns.items() if place < len(cells)}
        return self._opinion(number, dict.fromkeys((*COLUMNS, *PICK_COLUMNS, "sport", "home", "away"), "") | given)

    def _opinion(self, number: int, row: dict[str, str]) -> OpinionRow | None:
        """None for a row of prices or of the game's state: those come from the live feeds."""
        game = read_name(row["game"])
        named = (read_name(row["sport"]).lower(), read_name(row["home"]), read_name(row["away"]))
        sport, home, away = self._names[game] = named if all(named[1:]) else self._names.get(game, named)
        if is_missing(row["market"]) or not (is_missing(row.get("odds", "")) and is_missing(row.get("lay", ""))):
            return None
        column = "ts"
        try:
            if (written_ns := self.parse.time_ns(row["ts"])) is None:
                raise InputError("the cell is empty")
            column = "probability"
            probability = read_share(self.parse, row["probability"])
        except InputError as error:
            raise BadCell(f"bad {column}", str(error)) from None
        pick = PickCells.read(tuple(row[name] for name in PICK_COLUMNS))
        return OpinionRow(number, written_ns, game, sport, home, away, pick, probability)
