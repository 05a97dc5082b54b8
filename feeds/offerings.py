"""What each feed gives for a league, and which other leagues the venues list today."""

import re
from collections.abc import Sequence
from typing import Final

import msgspec

from feeds.betfair.catalogue import COMPETITIONS
from feeds.espn.states import CLOCK_UNREAD
from feeds.kalshi.rest import URL
from feeds.live.clock import Clock
from feeds.live.http import Http
from feeds.live.leagues import LEAGUES, League, Scoring, choose_leagues, codes_of, rules_of, scoring_of
from feeds.live.link import Link
from feeds.polymarket.catalogue import with_sport
from feeds.polymarket.transport import GAMMA_URL
from feeds.polymarket.wire import SportEntry
from models.errors import InplayError

_PRICES: Final = "prices"
_STATE: Final[dict[str, dict[Scoring, str]]] = {  # what each feed says of a game in play
    "polymarket": {
        Scoring.HALVES: "score, clock",
        Scoring.COUNTDOWN: "score, clock",
        Scoring.INNINGS: "score, inning",
        Scoring.SETS: "games",
    },
    "espn": {
        Scoring.HALVES: "score, clock",
        Scoring.COUNTDOWN: "score, clock",
        Scoring.INNINGS: "score, bases",
        Scoring.SETS: "games",
    },
    "betfair": {Scoring.SETS: "points"},
    "kalshi": {
        Scoring.HALVES: "score, clock",
        Scoring.COUNTDOWN: "score, clock",
        Scoring.INNINGS: "score, bases",
        Scoring.SETS: "points",
    },
    "oddsapi": dict.fromkeys((Scoring.HALVES, Scoring.COUNTDOWN, Scoring.INNINGS), "score"),
    "apifootball": {Scoring.HALVES: "score, clock"},
}
_NO_PRICES: Final = ("espn",)
_GAME_SERIES: Final = re.compile(r"KX\w+(GAME|MATCH|FIGHT|DOUBLES)")

FEED_NAMES: Final = tuple(_STATE)


class _Series(msgspec.Struct):
    ticker: str = ""
    title: str | None = None


class _SeriesList(msgspec.Struct):
    series: list[_Series] | None = None


def has_league(feed: str, league: League) -> bool:
    return league.key in (COMPETITIONS if feed == "betfair" else codes_of(feed))


def gives(feed: str, league: League) -> str:
    """Such as `prices, score, clock`, for a league that the feed has."""
    state = _STATE[feed].get(scoring_of(league.sport), "")
    if feed == "espn" and rules_of(league.sport).family in CLOCK_UNREAD:
        state = "score"
    parts = "" if feed in _NO_PRICES else _PRICES, state
    return ", ".join(filter(None, parts))


async def other_leagues(feed: str) -> Sequence[League]:
    """The leagues that a venue lists and the table lacks. Only Polymarket and Kalshi can be asked."""
    link, found = Link(feed, lambda frame: None, (), Clock()), list[League]()
    try:
        async with link.resources:
            if feed == "polymarket":
                reply = await Http(link).get(f"{link.address('GAMMA_URL', GAMMA_URL)}/sports")
                for entry in msgspec.json.decode(reply.body, type=list[SportEntry], strict=False):
                    found += [with_sport(league, entry) for league in _unlisted(entry.sport, None)]
            elif feed == "kalshi":
                reply = await Http(link).get(f"{link.address('URL', URL)}/series", {"category": "Sports"})
                for series in msgspec.json.decode(reply.body, type=_SeriesList).series or ():
                    found += _unlisted(series.ticker, series.title) if _GAME_SERIES.fullmatch(series.ticker) else []
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise InplayError(f"{feed}'s list of leagues was unreadable") from None
    return found


def _unlisted(code: str, name: str | None) -> list[League]:
    try:
        leagues = choose_leagues([code])
    except InplayError:  # not a code that could be given to --league
        return []
    return [league._replace(name=name or league.name) for league in leagues if league.key not in LEAGUES]
