"""The sports, a folder each: `rules.py` has its figures and rules, and `model.py` its in-play model.

Importing this loads only the rules, which need no numpy.
"""

from functools import lru_cache
from typing import Final

from models.rules import Sport
from models.sports.afl.rules import AFL
from models.sports.baseball.rules import MLB
from models.sports.basketball.rules import BASKETBALL, NBA, NCAAB, NCAAW, WNBA
from models.sports.football.rules import NCAAF, NFL
from models.sports.hockey.rules import ICE_HOCKEY, NHL
from models.sports.soccer.rules import SOCCER
from models.sports.tennis.rules import DOUBLES, TENNIS

__all__ = [
    "AFL",
    "BASKETBALL",
    "MLB",
    "NBA",
    "NCAAB",
    "NCAAF",
    "NCAAW",
    "NFL",
    "NHL",
    "SOCCER",
    "SPORTS",
    "TENNIS",
    "WNBA",
    "Sport",
    "sport_named",
]

SPORTS: Final[dict[str, Sport]] = {
    sport.name: sport for sport in (SOCCER, NFL, NBA, AFL, NCAAF, NCAAB, BASKETBALL, WNBA, NCAAW, MLB, TENNIS, NHL)
}
_UNMODELLED: Final = {sport.name: sport for sport in (DOUBLES, ICE_HOCKEY)}  # rules of their own, and nothing more


def sport_named(name: str) -> Sport:
    """The sport of this name. One that is not in `SPORTS` has no model, and as a rule plain rules."""
    return SPORTS.get(name) or _UNMODELLED.get(name) or _plain(name)


@lru_cache(maxsize=256)
def _plain(name: str) -> Sport:
    return Sport(name=name)
