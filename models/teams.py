"""The one place that compares team names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from itertools import chain
from typing import Final, TypeAlias

from models.sports import sport_named
from models.team_names import KNOWN_TEAMS

Aliases: TypeAlias = Mapping[str, Sequence[str]]
"""A team's name, and its other names."""

_LETTERS: Final = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", ".": "", "'": "", "’": ""})
_FILLER: Final = re.compile(
    r"a?fc|cf|[aers]c|ca|cd|cr|ud|rcd|ssc?|as|aj|us|acf|[bc]fc|bc|ogc|osc|sco|f?sv|vf[bl]|tsg|[fs]k|calcio|de|and|the|1[89]\d\d"
)
_SPELLED_OUT: Final = {"utd": "united", "nth": "north", "women": "w", "womens": "w", "ladies": "w", "wfc": "w"}
_CITIES: Final = {"la": "los angeles", "ny": "new york"}
_SQUAD: Final = re.compile(r"w|u\d\d|ii|b|res|reserves|youth|jong|castilla|femenino|feminin|frauen")
# Next to a shared name, these make another team: Michigan State, West Virginia, Port Adelaide.
_ANOTHER_AFTER: Final = re.compile(r"state|tech|a&[mt]|christian|southern|central|atlantic|international|oh")
_ANOTHER_BEFORE: Final = re.compile(r"(north|south|east|west)(ern)?|central|middle|port|new")


class Likeness(IntEnum):
    DIFFERENT = 0
    ALIKE = 1  # one name is a shortening of the other, which is evidence only if no other team fits
    SAME = 2


def team_key(name: str, aliases: Aliases | None = None, sport: str = "soccer") -> str:
    """A lower-case name that all of a team's known spellings share."""
    key = _known(sport).get(_plain(name), _plain(name))
    for usual, others in (aliases or {}).items():
        if any(team_key(other, None, sport) == key for other in others):
            return team_key(usual, None, sport)
    return key


def same_team(a: str, b: str, aliases: Aliases | None = None, sport: str = "soccer") -> bool:
    """Whether two names are certainly one team's."""
    return likeness(a, b, aliases, sport) is Likeness.SAME


def likeness(a: str, b: str, aliases: Aliases | None = None, sport: str = "soccer") -> Likeness:
    key_a, key_b = team_key(a, aliases, sport), team_key(b, aliases, sport)
    if not key_a or not key_b:
        return Likeness.DIFFERENT
    if key_a == key_b:
        return Likeness.SAME
    if key_a in _known(sport) and key_b in _known(sport):
        return Likeness.DIFFERENT
    for one in _spellings(a, sport):
        if any(_shortens(one, other) or _shortens(other, one) for other in _spellings(b, sport)):
            return Likeness.ALIKE
    return Likeness.DIFFERENT


def alike_names(names: Collection[str], others: Collection[str], sport: str) -> set[tuple[str, str]]:
    """Each name and other name that are not `DIFFERENT`, found without trying every pair."""
    found = _may_shorten(names, others, sport) | {pair[::-1] for pair in _may_shorten(others, names, sport)}
    return {(name, other) for name, other in found if likeness(name, other, None, sport)}


def _may_shorten(shorts: Collection[str], longs: Collection[str], sport: str) -> set[tuple[str, str]]:
    """A long name must have the short one's key, or its rarest whole word."""
    having: dict[str, set[str]] = defaultdict(set)
    for long in longs:
        having[f"={team_key(long, None, sport)}"].add(long)
        for word in chain.from_iterable(_spellings(long, sport)):
            having[word].add(long)
    found = set()
    for short in shorts:
        clues = [f"={team_key(short, None, sport)}"]
        for spelling in filter(None, _spellings(short, sport)):
            words = [word for word in spelling if not _SQUAD.fullmatch(word)] or spelling
            whole = words[:-1] if len(words) > 1 and words[-1].isalpha() else words
            clues.append(min(whole, key=lambda word: len(having[word])))
        found |= {(short, long) for clue in clues for long in having[clue]}
    return found


def find_team(name: str, teams: Collection[str], aliases: Aliases | None = None, sport: str = "soccer") -> str | None:
    """The one of `teams` that `name` means; None if none fits, or if several fit equally well."""
    if name in teams:
        return name
    fits = {team: likeness(name, team, aliases, sport) for team in teams}
    best = max(fits.values(), default=Likeness.DIFFERENT)
    found = [team for team, fit in fits.items() if fit == best]
    return found[0] if best and len(found) == 1 else None


@lru_cache(maxsize=8192)
def _plain(name: str) -> str:
    """Drop case, accents, punctuation and words such as FC, and spell out the usual abbreviations."""
    text = unicodedata.normalize("NFKD", name.casefold().translate(_LETTERS))
    text = re.sub(r"\b(?:under|u)[ -]?(\d\d)s?\b", r"u\1", re.sub("[\u0300-\u036f]", "", text))
    text = re.sub(r"(?<=[a-z] )2$", "ii", re.sub(r"^1 ?(?=fc|fsv)", "", text))
    written = re.findall(r"\w+(?:&\w+)?", text)
    words = [_SPELLED_OUT.get(word, word) for word in written if not _FILLER.fullmatch(word)] or written
    if len(words) > 1:
        words[0] = _CITIES.get(words[0], words[0])
    for place, word in enumerate(words):
        if word == "st":
            words[place] = "saint" if place == 0 or words[place - 1] == "mount" else "state"
    return " ".join(words)


@cache
def _known(sport: str) -> dict[str, str]:
    teams = (team.split(",") for team in re.split("[;\n]", KNOWN_TEAMS.get(sport, "")) if team)
    return {_plain(name): _plain(names[0]) for names in teams for name in names}


@lru_cache(maxsize=8192)
def _spellings(name: str, sport: str) -> list[list[str]]:
    """The name's words. An American team also goes by its city, which its nickname or code doesn't show."""
    known, plain = _known(sport), _plain(name)
    if sport_named(sport).away_first and plain in known:
        return [other.split() for other, key in known.items() if key == known[plain]]
    return [plain.split()]


def _shortens(short: list[str], long: list[str]) -> bool:
    """Whether `short` is a run of the words of `long`. After a whole word, its last may be cut: `Los Angeles C`."""
    if not short or list(filter(_SQUAD.fullmatch, short)) != list(filter(_SQUAD.fullmatch, long)):
        return False
    short, long = ([word for word in words if not _SQUAD.fullmatch(word)] or words for words in (short, long))
    may_be_cut = len(short) > 1 and short[-1].isalpha()
    for start in range(len(long) - len(short) + 1):
        end = start + len(short)
        last_fits = long[end - 1].startswith(short[-1]) if may_be_cut else long[end - 1] == short[-1]
        if last_fits and long[start : end - 1] == short[:-1]:
            before, after = long[start - 1] if start else "", long[end] if end < len(long) else ""
            return not _ANOTHER_BEFORE.fullmatch(before) and not _ANOTHER_AFTER.fullmatch(after)
    return False
