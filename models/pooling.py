"""Log pooling: moving one view of a game toward another, as `start^(1 - weight) * end^weight`."""

from collections.abc import Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Final, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Chance = TypeVar("Chance", float, "NDArray[np.float64]")

_FLOOR: Final = 1e-12  # so that `end` can't rule an outcome out alone


def lean(start: Chance, end: Chance, weight: float) -> Chance:
    """One outcome's pooled chance, or an array of them, before scaling to sum to 1."""
    leaned: Chance = start * ((abs(end) + _FLOOR) / (abs(start) + _FLOOR)) ** weight
    return leaned


def log_pool(start: Sequence[float], end: Sequence[float], weight: float) -> list[float]:
    """The pooled chances of outcomes of which exactly one happens."""
    leaned = [*map(lean, start, end, repeat(weight))]
    whole = sum(leaned)
    return [chance / whole for chance in leaned]


def pool_probability(start: float, end: float, weight: float) -> float:
    """The pooled chance of one selection against all the others."""
    wins = lean(start, end, weight)
    return wins / (wins + lean(1 - start, 1 - end, weight))
