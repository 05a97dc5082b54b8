"""Whether two accounts are of one game, and which id a game is stored under.

Different ids never merge. One id is one game, unless the teams or the times say that it is being used again.
"""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from enum import Enum
from functools import partial
from itertools import count
from typing import Final, TypeVar

from msgspec import Struct

from models.teams import Likeness, likeness
from models.times import DAY_NS, HOUR_NS

T = TypeVar("T")

LONGEST_PAUSE_NS: Final = 12 * HOUR_NS  # in a game that is under way
LONGEST_WAIT_NS: Final = 14 * DAY_NS  # between two sightings of a game that has not begun
_NUMBER: Final = re.compile(r"#\d+$")


class Sides(Enum):
    """How the teams of one account stand to those of another."""

    SAME = "same"
    TURNED = "turned"  # home and away the other way round, as happens on neutral ground
    DIFFERENT = "different"


class Sighting(Struct, kw_only=True, omit_defaults=True):
    """What one run knows of which game it saw."""

    first_ns: int
    last_ns: int
    sport: str = ""
    home: str | None = None
    away: str | None = None
    start_ns: int | None = None
    status: str = "pre"  # the last
    seen_in_play: bool = False


def compare_sides(ours: tuple[T, T], theirs: tuple[T, T], fit: Callable[[T, T], Likeness], *, same_time: bool) -> Sides:
    """Both names must fit. A team plays one game at a time, so at the `same_time` one certain name is enough."""
    best, best_fit = Sides.DIFFERENT, 0
    for sides, others in ((Sides.SAME, theirs), (Sides.TURNED, theirs[::-1])):
        worse, better = sorted(map(fit, ours, others))
        if (worse or (same_time and better is Likeness.SAME)) and worse + better > best_fit:
            best, best_fit = sides, worse + better
    return best


def compare(new: Sighting, old: Sighting) -> Sides:
    """For two sightings under one id: `DIFFERENT` if they are two games."""
    earlier, later = sorted((new, old), key=lambda sighting: sighting.first_ns)
    gap_ns = later.first_ns - earlier.last_ns
    same_start = new.start_ns is not None and new.start_ns == old.start_ns
    if gap_ns > 0 and not same_start:
        if gap_ns > (LONGEST_WAIT_NS if earlier.status == "pre" else LONGEST_PAUSE_NS):
            return Sides.DIFFERENT
        if earlier.status == "final" and later.seen_in_play:  # the second game of a doubleheader
            return Sides.DIFFERENT
    if not (new.home and new.away and old.home and old.away) or (new.home, new.away) == (old.home, old.away):
        return Sides.SAME
    fit = partial(likeness, sport=old.sport)
    return compare_sides((new.home, new.away), (old.home, old.away), fit, same_time=gap_ns <= 0)


def name_game(given: str, new: Sighting, stored: Mapping[str, Sequence[Sighting]]) -> tuple[str, Sides]:
    """The id to store a game under, and whether its sides must be turned to agree with what is stored.

    `stored` has the sightings under each id that was made from `given`.
    """
    for name, sightings in stored.items():
        named = [old for old in sightings if old.home and old.away]  # one without teams would fit any game of its time
        found = {compare(new, old) for old in named or sightings} - {Sides.DIFFERENT}
        if found:
            return name, Sides.TURNED if Sides.TURNED in found else Sides.SAME
    return free_name(given, stored), Sides.SAME


def free_name(given: str, taken: Container[str]) -> str:
    """The id itself, or else the first of `ID#2`, `ID#3` and so on that is not taken."""
    names = (given if use == 1 else f"{given}#{use}" for use in count(1))
    return next(name for name in names if name not in taken)


def other_side(column: str) -> str:
    """The column that holds the same for the other team: `odds_away` for `odds_home`. Any other stays as it is."""
    return "_".join({"home": "away", "away": "home"}.get(word, word) for word in column.split("_"))


def unnumbered(name: str) -> str:
    """An id without the number that a second use gives it."""
    return _NUMBER.sub("", name)
