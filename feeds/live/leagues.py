"""The league table: each league's sport and each feed's code for it, and how feeds report each sport.

The rows are in `leagues.csv`. A league with no row can still be followed, by the code that a venue has for it.
"""

import csv
import re
from collections.abc import Iterable
from enum import Enum
from pathlib import Path
from typing import Final, NamedTuple

from models.errors import InputError
from models.rules import Sport
from models.sports import sport_named
from models.times import HOUR_NS, MINUTE_NS

OTHER_SPORT: Final = "other"


class League(NamedTuple):
    key: str
    name: str
    sport: str  # a name for `models.sports.sport_named`
    extra_time: bool = False  # a match may go on after its markets' 90 minutes, and a final score may include that


class Scoring(Enum):
    """What a feed's report of a game consists of."""

    HALVES = "goals, and a clock that counts up"
    COUNTDOWN = "points, and periods whose clock counts down"
    INNINGS = "runs and innings"
    SETS = "sets and games"
    UNREAD = "a score whose meaning is not known, so that only the status is read"


_ROWS: Final = list(csv.DictReader(Path(__file__).with_suffix(".csv").read_text(encoding="utf-8").splitlines()))

LEAGUES: Final = {row["key"]: League(row["key"], row["name"], row["sport"], bool(row["extra_time"])) for row in _ROWS}
DEFAULT_LEAGUES: Final = tuple(LEAGUES[row["key"]] for row in _ROWS if row["default"])

_AS_REPORTED: Final = {  # every league of these sports has one scoreboard, whether or not it has a model
    "baseball": sport_named("mlb"),
}
_SCORING: Final = {
    "soccer": Scoring.HALVES,
    **dict.fromkeys(("football", "basketball", "afl", "hockey"), Scoring.COUNTDOWN),
    "baseball": Scoring.INNINGS,
    "tennis": Scoring.SETS,
}
_SAME_START_NS: Final = {
    Scoring.INNINGS: 90 * MINUTE_NS,  # the same teams may play twice in a day
    Scoring.SETS: 36 * HOUR_NS,  # a match waits for the one before it, or for the next morning
}
_DOUBLES: Final = {"tennis": "tennis doubles"}
_OTHER_NAMES: Final = {"hockey": "nhl", "baseball": "mlb", "ncaawb": "ncaaw", "wncaab": "ncaaw"}
_VENUE_CODE: Final = re.compile(r"[a-z0-9][a-z0-9_-]{1,39}")


def codes_of(feed: str) -> dict[str, str]:
    """A feed's code for each league that it has, by the league's key."""
    return {row["key"]: row[feed] for row in _ROWS if row[feed]}


def league_named(key: str) -> League:
    """The league with this key. One with no row is of whatever sport its venue says."""
    return LEAGUES.get(key) or League(key, key, OTHER_SPORT, extra_time=True)


def rules_of(sport: str) -> Sport:
    """The periods and habits by which to read a feed's report of this sport."""
    return _AS_REPORTED.get(sport) or sport_named(sport)


def scoring_of(sport: str) -> Scoring:
    return _SCORING.get(rules_of(sport).family, Scoring.UNREAD)


def same_start_ns(sport: str) -> int | None:
    """How far two listings of one game can differ on its start, for a sport in which that is unusual."""
    return _SAME_START_NS.get(scoring_of(sport))


def sport_between(sport: str, home: str, away: str) -> str:
    """A tour lists doubles beside singles, and they have other rules."""
    return _DOUBLES.get(sport, sport) if "/" in home and "/" in away else sport


def choose_leagues(names: Iterable[str]) -> tuple[League, ...]:
    """The leagues that these keys, names, sports or venues' codes mean. No names means the default ones."""
    return tuple(dict.fromkeys(league for name in names for league in _meant_by(name))) or DEFAULT_LEAGUES


def _meant_by(name: str) -> list[League]:
    word = _OTHER_NAMES.get(_squash(name), _squash(name))
    if word in LEAGUES:
        return [LEAGUES[word]]
    if word == "all":
        return list(LEAGUES.values())
    for row in _ROWS:
        series = [f"{row['kalshi']}{ending}" for ending in ("", "game", "match") if row["kalshi"]]
        if word and word in map(_squash, (row["name"], row["polymarket"], *series)):
            return [LEAGUES[row["key"]]]
    if of_sport := [league for league in LEAGUES.values() if _squash(league.sport) == word]:
        return [league for league in of_sport if league in DEFAULT_LEAGUES] or of_sport
    if _VENUE_CODE.fullmatch(code := name.strip().lower()):
        return [league_named(code)]
    raise InputError(f"unknown league {name!r}; see inplay leagues, or give Polymarket's code or Kalshi's series")


def _squash(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
