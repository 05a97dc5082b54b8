"""Which of Betfair's markets belong to the leagues that we follow, and which of them to subscribe to."""

import re
from collections.abc import Iterable
from typing import Final, NamedTuple

from msgspec import Struct, field

from feeds.betfair.wire import CatalogueEntry
from models.times import HOUR_NS


class Competition(NamedTuple):
    event_type: str
    id: str
    name: str  # a pattern for the whole name, in case the id has changed


COMPETITIONS: Final = {
    "nfl": Competition("6423", "12282733", "NFL"),
    "ncaaf": Competition("6423", "12529073", "NCAA ?F(ootball)?( Games| Matches)?|NCAA|College Football"),
    "nba": Competition("7522", "10547864", "NBA"),
    "ncaab": Competition(
        "7522",
        "",
        "NCAA ?B( Men'?s?)?( Games| Matches)?|NCAA( Men'?s?)?( Basketball)?( Games| Matches)?|College Basketball",
    ),
    "afl": Competition("61420", "11897406", "AFL"),
    "epl": Competition("1", "10932509", "English Premier League"),
    "laliga": Competition("1", "117", "Spanish La Liga"),
    "bundesliga": Competition("1", "59", "German Bundesliga"),
    "seriea": Competition("1", "81", "Italian Serie A"),
    "ligue1": Competition("1", "55", "French Ligue 1"),
    "mls": Competition("1", "141", "US (MLS|Major League (Soccer|Football))"),
    "ucl": Competition("1", "228", "UEFA Champions League"),
    "uel": Competition("1", "", "UEFA Europa League"),
    "nhl": Competition("7524", "", "NHL( Matches| Games)?"),
    "mlb": Competition("7511", "", "MLB( Matches| Games)?|Major League Baseball"),
    "wnba": Competition("7522", "", "WNBA( Matches| Games)?"),
    "ncaaw": Competition("7522", "", "(NCAA ?B? Women'?s?|WNCAAB?|NCAAW)( Basketball)?( Games| Matches)?"),
    "atp": Competition("2", "", r"(ATP|Men'?s) (?!.*\b(Challenger|Doubles)\b).+"),
    "wta": Competition("2", "", r"(WTA|Women'?s) (?!.*\bDoubles\b).+"),
}
WINNER_TYPES: Final = ("MATCH_ODDS", "MONEY_LINE")
OTHER_TYPES: Final = (  # the most useful first, as a subscription may not hold them all
    "CORRECT_SCORE", "HANDICAP", "COMBINED_TOTAL", "OVER_UNDER_25", "ASIAN_HANDICAP", "OVER_UNDER_15", "OVER_UNDER_35",
    "OVER_UNDER_05", "OVER_UNDER_45", "BOTH_TEAMS_TO_SCORE", "OVER_UNDER_55", "RT_MATCH_ODDS", "SET_BETTING",
    "SET_WINNER",
)  # fmt: skip
AHEAD_NS: Final = 2 * HOUR_NS  # until then, a game has only its winner's market, and only if there is room


class Entity(Struct, rename="camel"):
    id: str | int = ""
    name: str = ""
    open_date: str | None = None


class Description(Struct, rename="camel"):
    market_type: str = ""


class Placing(Struct, rename="camel"):
    """The parts of a catalogue's entry that say where its market belongs."""

    event: Entity
    event_type: Entity = field(default_factory=Entity)
    competition: Entity = field(default_factory=Entity)
    description: Description = field(default_factory=Description)


class Listed(NamedTuple):
    entry: CatalogueEntry
    game: str
    league: str
    start_ns: int
    rank: int  # 0 for a winner's market
    listed_ns: int


def league_of(placing: Placing, leagues: Iterable[str]) -> str | None:
    for league in leagues:
        event_type, known_id, name = COMPETITIONS[league]
        named = re.fullmatch(name, placing.competition.name.strip(), re.IGNORECASE)
        if str(placing.event_type.id) == event_type and (
            named or (known_id and known_id == str(placing.competition.id))
        ):
            return league
    return None


def rank_of(placing: Placing) -> int:
    kind = placing.description.market_type
    return OTHER_TYPES.index(kind) + 1 if kind in OTHER_TYPES else 0


def choose(markets: Iterable[Listed], now_ns: int, limit: int) -> list[str]:
    """Games that have begun come first, then those about to. Each gets its winner's market before any gets another."""

    def urgency(market: Listed) -> tuple[bool, bool, bool, int, int, str]:
        ahead_ns = market.start_ns - now_ns
        return ahead_ns > AHEAD_NS, market.rank > 0, ahead_ns > 0, market.rank, market.start_ns, market.entry.market_id

    return sorted(market.entry.market_id for market in sorted(markets, key=urgency)[:limit])
