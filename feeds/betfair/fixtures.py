"""Which game a market belongs to: its teams, which is at home, and its sport, by Betfair's table of leagues."""

import re
from typing import Final

from msgspec import Struct

from feeds.betfair.wire import Definition
from feeds.live.leagues import sport_between
from feeds.live.reading import time_ns

_SPORTS: Final = {
    "1": "soccer", "2": "tennis", "3": "golf", "4": "cricket", "5": "rugby union", "7": "horse racing",
    "1477": "rugby league", "3503": "darts", "4339": "greyhounds", "6422": "snooker", "6423": "nfl",
    "7511": "baseball", "7522": "basketball", "7524": "ice hockey", "61420": "afl",
}  # fmt: skip

# A nickname is not enough for basketball: Australia has its Kings and Hawks too.
_NBA_TEAM: Final = re.compile(
    "atlanta hawks|boston celtics|brooklyn nets|charlotte hornets|chicago bulls|cleveland cavaliers|dallas mavericks|"
    "denver nuggets|detroit pistons|golden state|houston rockets|indiana pacers|clippers|lakers|memphis grizzlies|"
    "miami heat|milwaukee bucks|timberwolves|pelicans|knicks|oklahoma city|orlando magic|76ers|phoenix suns|"
    "trail ?blazers|sacramento kings|san antonio spurs|toronto raptors|utah jazz|washington wizards"
)
_NFL_TEAM: Final = re.compile(
    "arizona cardinals|atlanta falcons|ravens|buffalo bills|carolina panthers|chicago bears|cincinnati bengals|browns|"
    "dallas cowboys|denver broncos|detroit lions|packers|texans|colts|jacksonville jaguars|chiefs|"
    "(vegas|oakland) raiders|chargers|(angeles|la|louis) rams|dolphins|minnesota vikings|patriots|saints|giants|jets|"
    "philadelphia eagles|steelers|francisco 49ers|seahawks|bay buccaneers|titans|commanders|redskins|football team"
)
_NHL_TEAM: Final = re.compile(
    "anaheim ducks|coyotes|boston bruins|sabres|calgary flames|carolina hurricanes|blackhawks|avalanche|blue jackets|"
    "dallas stars|red wings|edmonton oilers|florida panthers|angeles kings|minnesota wild|canadiens|nashville|"
    "jersey devils|york islanders|york rangers|ottawa senators|philadelphia flyers|pittsburgh penguins|jose sharks|"
    "kraken|louis blues|bay lightning|maple leafs|utah (hockey|mammoth)|vancouver canucks|golden knights|"
    "washington capitals|winnipeg jets"
)
_MLB_TEAM: Final = re.compile(
    "diamondbacks|atlanta braves|orioles|red sox|cubs|white sox|cincinnati reds|cleveland|rockies|detroit tigers|"
    "astros|city royals|angels|dodgers|marlins|brewers|minnesota twins|mets|yankees|athletics|phillies|pirates|padres|"
    "francisco giants|seattle mariners|louis cardinals|bay rays|texas rangers|blue jays|nationals"
)
_MAJOR_TEAMS: Final = {"basketball": _NBA_TEAM, "nfl": _NFL_TEAM, "ice hockey": _NHL_TEAM, "baseball": _MLB_TEAM}
_MAJOR_LEAGUES: Final = {"ice hockey": "nhl", "baseball": "mlb"}
_VERSUS: Final = re.compile(r"(.+?) (v|vs\.?|@) (.+)", re.IGNORECASE)


class Fixture(Struct, frozen=True):
    sport: str
    home: str = ""
    away: str = ""
    start_ns: int | None = None
    away_first: bool = False  # "A @ B", where the first runner too is the away side


def read_fixture(definition: Definition, league: str = "") -> Fixture:
    """An event with no two sides, such as a race meeting, has its name as `home`."""
    name = (definition.event_name or definition.venue or "").strip()
    home, between, away = match.groups() if (match := _VERSUS.fullmatch(name)) else (name, "", "")
    if between == "@":
        home, away = away, home
    start_ns = time_ns(definition.open_date or definition.market_time)
    return Fixture(_sport(definition, home, away, league), home, away, start_ns, between == "@")


def _sport(definition: Definition, home: str, away: str, league: str) -> str:
    sport = _SPORTS.get(str(definition.event_type_id), "unknown")
    if sport not in _MAJOR_TEAMS:
        return sport_between(sport, home, away)
    words, pattern = league.upper().split(), _MAJOR_TEAMS[sport]
    runners = [runner.name for runner in (definition.runners or ())[:2] if runner.name]
    major = any(
        len(names) == 2 and all(pattern.search(name.lower()) for name in names) for names in ([home, away], runners)
    )
    if sport in _MAJOR_LEAGUES:
        return _MAJOR_LEAGUES[sport] if major or _MAJOR_LEAGUES[sport].upper() in words else sport
    if sport == "nfl":
        return "nfl" if "NFL" in words or (not league and (major or not away)) else "ncaaf"
    if words == ["NBA"] or (major and (not league or "NBA" in words) and "SUMMER" not in words):
        return "nba"
    if "NCAA" in league.upper():
        return "ncaaw" if re.search("WOMEN|WNCAA|NCAAW", league.upper()) else "ncaab"
    return "wnba" if "WNBA" in words else "basketball"
