"""The odds columns of a results file."""

from functools import partial
from typing import Final

import numpy as np

from feeds.files.cells import CellParser, is_missing
from feeds.files.results.columns import Columns
from feeds.files.tables import column_key
from models.outcomes import Array
from models.prices.odds import parse_odds, parse_signless

BOOK_SUMS: Final = (0.9, 1.35)  # the best prices of many bookmakers sum to a little under 1, the meanest to about 1.2


def first_book(columns: Columns, books: list[list[str]]) -> Array:
    """Each row's decimal odds for home, draw and away, from the first of these sets of columns that is sound."""
    odds = np.full((len(columns), 3), np.nan)
    for names in books:
        wanted = np.isnan(odds[:, 0])
        if names[0] not in columns or names[2] not in columns or not wanted.any():
            continue
        header = columns.table.header[columns.table.columns[names[0]]]
        signed = any(
            cell.lstrip()[:1] in ("-", "−") and not is_missing(cell) and len(cell) > 3 and "." not in cell.rstrip(".0")
            for name in (names[0], names[2])
            for cell in set(columns.cells(name))
        )
        parse = partial(_price, columns.table.parse, signed or "moneyline" in column_key(header))
        book = np.column_stack([columns.numbers(name, parse) for name in names])
        whole = wanted & ~np.isnan(book[:, [0, 2]]).any(axis=1)
        total = np.nansum(1 / book, axis=1)
        sound = whole & (total >= BOOK_SUMS[0]) & (total <= BOOK_SUMS[1])
        columns.note(
            whole & ~sound, f"column {header}: these odds don't make a whole book; the row is kept without them"
        )
        odds[sound] = book[sound]
    return odds


def _price(parser: CellParser, american: bool, cell: str) -> float | None:
    """In a column of American odds, the plus sign may be missing."""
    if is_missing(cell):
        return None
    return (parse_signless if american else parse_odds)(parser.with_point(cell))
