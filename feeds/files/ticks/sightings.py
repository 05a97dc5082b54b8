"""Whether two sets of rows under one id are of one game: the history's rule, with a file's own evidence added."""

from typing import NamedTuple

from msgspec.structs import replace

from models.identity import Sides, Sighting, compare
from models.times import HOUR_NS


class Account(NamedTuple):
    """What some rows say of which game they are about, and the venues that they quote."""

    sighting: Sighting
    venues: frozenset[str]


def is_one_game(new: Account, old: Account) -> bool:
    """Quite other names, at the same time and from other venues, are only another source's spelling."""
    one, other = new.sighting, old.sighting
    if compare(one, other) is not Sides.DIFFERENT:
        return True
    gap_ns = max(one.first_ns, other.first_ns) - min(one.last_ns, other.last_ns)
    nameless = compare(replace(one, home=None), other)
    return gap_ns <= HOUR_NS and not new.venues & old.venues and nameless is not Sides.DIFFERENT
