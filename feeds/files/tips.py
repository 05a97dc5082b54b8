"""The tips file: `date`, `game`, `tipster`, `pick`, `winner`, `odds_home` and `odds_away`, as CSV or Parquet."""

import csv
import glob
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any, Final, NamedTuple, TextIO

import numpy as np

from feeds.files.cells import CellParser, clean, is_missing
from feeds.files.tables import Table, column_key
from feeds.files.units import TIPPED_BOOK, makes_sense, parse_price, unit_advice
from models.errors import InputError
from models.tipsters.tips import Tips

COLUMNS: Final = ("date", "game", "tipster", "pick", "winner", "odds_home", "odds_away")
MAX_TIPS: Final = 5_000_000
_DRAWN: Final = 2
_SIDES: Final = {"home": 1, "away": -1, "h": 1, "a": -1, **dict.fromkeys(("draw", "d", "tie", "void"), _DRAWN)}


# What stands in for a column that a Parquet file lacks: the columns needed, and the SQL.
_DERIVED: Final = {
    "game": (("game_id",), "{}"),
    "pick": (("tips_home",), "CASE {}::BOOLEAN WHEN true THEN 'home' WHEN false THEN 'away' END"),
    "winner": (("home_score", "away_score"), "['away', 'draw', 'home'][2 + sign({}::DOUBLE - {}::DOUBLE)::INTEGER]"),
    "odds_home": (("odds_home_close",), "{}"),
    "odds_away": (("odds_away_close",), "{}"),
}


class TipsFile(NamedTuple):
    tips: Tips
    left_out: Counter[str]  # rows, by reason


def read_tips(
    path: str | os.PathLike[str],
    exclude: Collection[str] = (),
    day_first: bool | None = None,
    price_format: str | None = None,
) -> TipsFile:
    """A game is known by its date and name together. One with no `winner` has not been played yet."""
    if Path(path).suffix.lower() == ".parquet":
        return _gather(
            f"{path}, row",
            enumerate(_parquet_rows(Path(path)), 1),
            CellParser(day_first=day_first),
            exclude,
            price_format,
        )
    table = Table(path, COLUMNS, day_first=day_first)
    wanted = itemgetter(*(table.columns[name] for name in COLUMNS))
    return _gather(
        f"{table.name}, line",
        ((line, wanted(cells)) for line, cells in table.cells()),
        table.parse,
        exclude,
        price_format,
    )


def write_tips(tips: Tips, stream: TextIO) -> None:
    sides = ("", "home", "away")  # by +1, -1 or 0
    games = [(date.fromordinal(day).isoformat(), name) for day, name in zip(tips.day.tolist(), tips.games, strict=True)]
    columns = (tips.game, tips.tipster, tips.pick, tips.winner[tips.game], *tips.odds.T)
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows(
        (*games[game], tips.tipsters[tipster], sides[pick], sides[winner], home, away)
        for game, tipster, pick, winner, home, away in zip(*(column.tolist() for column in columns), strict=True)
    )


class _Gathered:
    """Tips by game and tipster, checked against each other as they come."""

    def __init__(self) -> None:
        self.winners: dict[tuple[int, str], int] = {}
        self.tips: dict[tuple[tuple[int, str], str], tuple[int, float, float]] = {}

    def add(self, game: tuple[int, str], tipster: str, pick: int, winner: int, home: float, away: float) -> str | None:
        """Returns why the tip is left out, if it is."""
        if winner and self.winners.setdefault(game, winner) != winner:
            raise InputError(f"an earlier row gives {game[1]!r} on this date another winner")
        if not pick or pick == _DRAWN:
            return "no side picked"
        if winner == _DRAWN:
            return "drawn or void"
        if not home or not away:
            return "no odds"
        if not makes_sense(1 / home + 1 / away, TIPPED_BOOK):
            raise InputError(f"not a book on two sides: {unit_advice([home, away])}")
        tip = (pick, home, away)
        if (first := self.tips.setdefault((game, tipster), tip))[0] != pick:
            raise InputError(f"{tipster!r} has tipped both sides of {game[1]!r}")
        if len(self.tips) > MAX_TIPS:
            raise InputError(f"more than {MAX_TIPS:,} tips; split the file")
        return None if first is tip else "repeated"

    def finish(self) -> Tips:
        kept = {key: tip for key, tip in self.tips.items() if self.winners.get(key[0]) != _DRAWN}
        games = {game: i for i, game in enumerate(sorted({game for game, _ in kept}))}
        tipsters = {name: i for i, name in enumerate(sorted({name for _, name in kept}))}
        values = np.array(list(kept.values()), dtype=np.float64).reshape(-1, 3)
        return Tips(
            tipsters=tuple(tipsters),
            games=tuple(name for _, name in games),
            day=np.array([day for day, _ in games], dtype=np.intp),
            winner=np.array([self.winners.get(game, 0) for game in games], dtype=np.intp),
            tipster=np.array([tipsters[name] for _, name in kept], dtype=np.intp),
            game=np.array([games[game] for game, _ in kept], dtype=np.intp),
            pick=values[:, 0].astype(np.intp),
            odds=values[:, 1:],
        )


def _gather(
    place: str,
    rows: Iterable[tuple[int, Sequence[str]]],
    parser: CellParser,
    exclude: Collection[str],
    price_format: str | None,
) -> TipsFile:
    def ordinal(text: str) -> int:
        if (day := parser.day(clean(text))) is None:
            raise InputError("it is empty")
        return day.toordinal()

    def odds(text: str) -> float:
        return 0.0 if is_missing(text) else parse_price(parser.with_point(text), price_format)

    readers = (ordinal, _name, _name, _side, _side, odds, odds)
    read_day, read_game, read_tipster, read_pick, read_winner, read_home, read_away = map(_reader, COLUMNS, readers)
    unwanted, met = {name.casefold() for name in exclude}, set()
    gathered, left_out = _Gathered(), Counter[str]()
    for line, (day, game, tipster, pick, winner, home, away) in rows:
        try:
            name = read_tipster(tipster)
            if unwanted and name.casefold() in unwanted:
                met.add(name.casefold())
            elif reason := gathered.add(
                (read_day(day), read_game(game)),
                name,
                read_pick(pick),
                read_winner(winner),
                read_home(home),
                read_away(away),
            ):
                left_out[reason] += 1
        except InputError as error:
            raise InputError(f"{place} {line}: {error}") from None
    if unwanted - met:
        raise InputError(f"there is no tipster {min(unwanted - met)!r} to exclude")
    return TipsFile(gathered.finish(), left_out)


def _reader(column: str, parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """Cells repeat down a tips file, so each spelling is parsed once."""

    @cache
    def read(text: str) -> Any:
        try:
            return parse(text)
        except InputError as error:
            raise InputError(f"column {column}: {error}") from None

    return read


def _name(text: str) -> str:
    if not (name := clean(text)):
        raise InputError("it is empty")
    return name


def _side(text: str) -> int:
    if is_missing(text):
        return 0
    if (side := _SIDES.get(clean(text).lower())) is None:
        raise InputError(f"{text[:40]!r} is not home or away")
    return side


def _parquet_rows(path: Path) -> Iterator[tuple[str, ...]]:
    import duckdb

    pattern = glob.escape(str(path.resolve(strict=True)))
    try:
        with duckdb.connect() as connection:
            connection.execute("SET TimeZone = 'UTC'")
            file = connection.read_parquet(pattern)
            quoted = {column_key(name): '"{}"'.format(name.replace('"', '""')) for name in file.columns}
            cells = []
            for name in COLUMNS:
                needs, sql = _DERIVED[name] if name in _DERIVED and name not in quoted else ((name,), "{}")
                if not quoted.keys() >= set(needs):
                    raise InputError(f"{path}: found no column {name}")
                cells.append(f"coalesce(({sql.format(*map(quoted.get, needs))})::VARCHAR, '') AS \"{name}\"")
            rows = connection.execute(f"SELECT {', '.join(cells)} FROM read_parquet(?)", [pattern])
            while batch := rows.fetchmany(10_000):
                yield from batch
    except duckdb.Error as error:
        raise InputError(f"{path}: not readable as Parquet: {str(error).splitlines()[0]}") from None
