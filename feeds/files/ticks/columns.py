"""The tick file's columns, and the words allowed in them."""

import re
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Final

from feeds.files.cells import clean
from feeds.files.tables import Table, column_key
from models.markets import OTHER_SCORES

GAME_COLUMNS: Final = ("sport", "home", "away", "league")
PICK_COLUMNS: Final = ("venue", "market", "selection", "line")
PRICE_COLUMNS: Final = ("odds", "lay", "size")
STATE_COLUMNS: Final = (
    "status", "home_score", "away_score", "period", "elapsed",
    "home_reds", "away_reds", "possession", "down", "to_go", "yards_to_goal",
)  # fmt: skip
ALIASES: Final = {"ts": ("timestamp", "time"), "game": ("game_id",), "odds": ("back",)}
DEFAULT_VENUE: Final = "book"
FORMULA_STARTS: Final = ("=", "+", "-", "@")

_SELECTIONS: Final = {"1": "home", "x": "draw", "tie": "draw", "the_draw": "draw", "2": "away"}

Cells = tuple[str, ...]


class BadCell(Exception):
    """Its arguments are the cause, under which repeats are counted, and the detail."""


def picker(table: Table, columns: Sequence[str]) -> Callable[[list[str]], Cells]:
    """Pick these columns out of a row that has an empty cell added at its end, to stand for any that are absent."""
    return itemgetter(*(table.columns.get(name, -1) for name in columns))


def read_name(text: str) -> str:
    """Trim a name, and drop the apostrophe that keeps a spreadsheet from taking it for a formula."""
    text = text.strip()
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def read_venue(text: str) -> str:
    return clean(read_name(text)).lower() or DEFAULT_VENUE


def read_selection(text: str) -> str:
    if match := re.fullmatch(r"(\d\d?) ?[-–:] ?(\d\d?)", clean(text)):
        return f"{int(match[1])}-{int(match[2])}"
    word = column_key(text)
    return _SELECTIONS.get(word, word)


def is_score(selection: str) -> bool:
    return selection in OTHER_SCORES or selection == "other" or bool(re.fullmatch(r"\d+-\d+", selection))
