"""Correct-score odds as people save them: a grid with home goals down the side, or a list of scores."""

import os
import re
from collections.abc import Iterator
from typing import Final

from feeds.files.tables import Row, Table
from models.errors import InputError
from models.markets import OTHER_SCORES
from models.prices.odds import parse_odds

MAX_SCORE: Final = 30
_LIST_NAMES: Final = {"score": ("selection",), "odds": ("price",)}
_NO_PRICE: Final = ("", "-", "–", "—")


def score_selection(text: str) -> str:
    """Spell a correct-score selection as `2-1`, `other`, `other_home`, `other_draw` or `other_away`."""
    name = re.sub(r"[\s_]+", "_", text.strip().lower()).removeprefix("any_").removesuffix("_win")
    if name == "other" or name in OTHER_SCORES:
        return name
    goals = re.fullmatch(r"([0-9]{1,2})_?[-–:]_?([0-9]{1,2})", name)
    if not goals or max(int(goals[1]), int(goals[2])) > MAX_SCORE:
        raise InputError(f"{text[:40]!r} is not a score such as 2-1, or other, {', '.join(OTHER_SCORES)}")
    return f"{int(goals[1])}-{int(goals[2])}"


def read_matrix(path: str | os.PathLike[str]) -> dict[str, float]:
    """Each selection's decimal odds, from a grid whose header counts away goals, or from `score` and `odds` columns."""
    try:
        table = Table(path, ("score", "odds"), aliases=_LIST_NAMES)
    except InputError:
        try:
            table = Table(path, ("0", "1"))
        except InputError as error:
            raise InputError(f"{error}; a matrix has the columns score and odds, or away goals 0, 1, ...") from None
    odds: dict[str, float] = {}
    for row, selection, column in _cells(table):
        if row.text(column) in _NO_PRICE:
            continue
        if selection in odds:
            raise InputError(f"{row.place}: {selection} is priced twice")
        odds[selection] = row.read(column, lambda text: parse_odds(table.parse.with_point(text)))
    if not odds:
        raise InputError(f"{table.name}: no score has a price")
    return odds


def _cells(table: Table) -> Iterator[tuple[Row, str, str]]:
    """Each row, selection and the column of its price."""
    if "score" in table.columns and "odds" in table.columns:
        yield from ((row, row.read("score", score_selection), "odds") for row in table)
        return
    side = table.columns["0"] - 1
    if side < 0:
        raise InputError(f"{table.name}, line {table.header_line}: the column before 0 must hold the home goals")
    columns = [name for name, position in table.columns.items() if position > side]
    for row in table:
        for column in columns:
            try:
                yield row, score_selection(f"{table.parse.integer(row.cells[side])}-{column}"), column
            except InputError:
                raise InputError(f"{row.place}: {row.cells[side][:20]!r} and {column!r} are not both goals") from None
