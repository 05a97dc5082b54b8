"""Removing the overround from many books at once."""

import numpy as np
from numpy.typing import ArrayLike

from models.errors import NoEstimate
from models.outcomes import Array
from models.prices.overround import remove_overround


def remove_overrounds(odds: ArrayLike, method: str = "power") -> Array:
    """A row of probabilities for each row of decimal odds; NaN where a price is missing or the method refuses."""
    books = np.atleast_2d(np.asarray(odds, dtype=np.float64))
    sound = ((books > 1) & np.isfinite(books)).all(axis=1)
    rows = np.ascontiguousarray(books[sound])
    as_bytes = rows.view(f"S{rows.itemsize * rows.shape[1]}").ravel()  # these sort several times faster than rows do
    _, first, which = np.unique(as_bytes, return_index=True, return_inverse=True)
    distinct = rows[first]
    solved = np.array([_or_nan(book, method) for book in distinct.tolist()]).reshape(distinct.shape)
    probabilities = np.full(books.shape, np.nan)
    probabilities[sound] = solved[which]
    return probabilities


def _or_nan(book: list[float], method: str) -> tuple[float, ...]:
    try:
        return remove_overround(book, method).probabilities
    except NoEstimate:
        return (np.nan,) * len(book)
