"""The leagues that can be followed. Each feed maps these keys to its own codes."""

from collections.abc import Iterable
from typing import Final, NamedTuple

from models.errors import InputError


class League(NamedTuple):
    key: str
    name: str
    sport: str  # a key of `models.sports.SPORTS`


LEAGUES: Final = {
    league.key: league
    for league in (
        League("nfl", "NFL", "nfl"),
        League("ncaaf", "College football", "ncaaf"),
        League("nba", "NBA", "nba"),
        League("ncaab", "Men's college basketball", "ncaab"),
        League("afl", "AFL", "afl"),
        League("epl", "Premier League", "soccer"),
        League("laliga", "La Liga", "soccer"),
        League("bundesliga", "Bundesliga", "soccer"),
        League("seriea", "Serie A", "soccer"),
        League("ligue1", "Ligue 1", "soccer"),
        League("mls", "MLS", "soccer"),
        League("ucl", "Champions League", "soccer"),
        League("uel", "Europa League", "soccer"),
    )
}
_OTHER_NAMES: Final = {
    "cfb": "ncaaf",
    "cbb": "ncaab",
    "lal": "laliga",
    "bun": "bundesliga",
    "sea": "seriea",
    "fl1": "ligue1",
}


def choose_leagues(names: Iterable[str]) -> tuple[League, ...]:
    """The leagues that these keys, names or sports mean. No names means all."""
    chosen: list[League] = []
    for name in names:
        word = _OTHER_NAMES.get(_squash(name), _squash(name))
        found = [league for league in LEAGUES.values() if word in map(_squash, league)]
        if not found:
            raise InputError(f"unknown league {name!r}; choose from {', '.join(LEAGUES)}, or soccer")
        chosen += found
    return tuple(dict.fromkeys(chosen or LEAGUES.values()))


def _squash(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
