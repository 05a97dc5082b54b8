"""The odds columns of a results file."""

from functools import partial

import numpy as np

from feeds.files.cells import CellParser, is_missing
from feeds.files.results.columns import Columns
from feeds.files.tables import column_key
from feeds.files.units import CLOSING_BOOK, makes_sense, parse_price, unit_advice
from models.outcomes import Array


def first_book(columns: Columns, books: list[list[str]], price_format: str | None = None) -> Array:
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
        american = signed or "moneyline" in column_key(header)
        parse = partial(_price, columns.table.parse, price_format, american)
        book = np.column_stack([columns.numbers(name, parse) for name in names])
        whole = wanted & ~np.isnan(book[:, [0, 2]]).any(axis=1)
        sound = whole & makes_sense(np.nansum(1 / book, axis=1), CLOSING_BOOK)
        cause = f"column {header}: these odds don't make a whole book; the row is kept without them"
        if whole.any() and not sound.any():
            cause += f" ({unit_advice([price for price in book[whole][0].tolist() if price > 1])})"
        columns.note(whole & ~sound, cause)
        odds[sound] = book[sound]
    return odds


def _price(parser: CellParser, price_format: str | None, american: bool, cell: str) -> float | None:
    """In a column of American odds, the plus sign may be missing."""
    if is_missing(cell):
        return None
    text = parser.with_point(cell)
    lost_plus = american and len(text.partition(".")[0]) > 2
    return parse_price(text, price_format or ("american" if lost_plus else None))
