"""Which of Kalshi's series are read, who plays in an event, and what each contract is a bet on."""

import re
from typing import Final, NamedTuple

from feeds.kalshi.wire import Listed, Milestone
from feeds.live.leagues import League
from models.markets import SCORE, THREE_WAY, TWO_WAY, Market, spread, total

SERIES_STEMS: Final = {
    "nfl": "KXNFL", "ncaaf": "KXNCAAF", "nba": "KXNBA", "ncaab": "KXNCAAMB", "afl": "KXAFL", "epl": "KXEPL",
    "laliga": "KXLALIGA", "bundesliga": "KXBUNDESLIGA", "seriea": "KXSERIEA", "ligue1": "KXLIGUE1", "mls": "KXMLS",
    "ucl": "KXUCL", "uel": "KXUEL",
}  # fmt: skip
WINNER: Final = "GAME"


class Team(NamedTuple):
    id: str
    code: str
    name: str


class Teams(NamedTuple):
    home: Team
    away: Team
    stated: bool  # the milestone says which is at home, so its scores can be placed too


class Meaning(NamedTuple):
    market: Market
    selection: str
    opposite: str = ""


def kinds_of(league: League) -> tuple[str, ...]:
    """The endings of a league's full-game series. Halves, quarters and team totals have series of their own."""
    return (WINNER, "SPREAD", "TOTAL", "SCORE") if league.sport == "soccer" else (WINNER, "SPREAD", "TOTAL")


def read_teams(event_ticker: str, contracts: list[Listed], milestone: Milestone, league: League) -> Teams | None:
    """The two sides of a winner's event. Without the milestone's word, the ticker's order says which is at home."""
    teams = [Team(_team_id(one), _code(one), one.yes_sub_title) for one in contracts if _code(one) != "TIE"]
    if len(teams) != 2 or not all(team.id and team.name for team in teams) or teams[0].id == teams[1].id:
        return None
    sides = milestone.details
    for home, away in (teams, teams[::-1]):
        if sides and (sides.home_team_id, sides.away_team_id) == (home.id, away.id):
            return Teams(home, away, stated=True)
    for first, second in (teams, teams[::-1]):
        if event_ticker.endswith(first.code + second.code):
            return Teams(first, second, False) if league.sport == "soccer" else Teams(second, first, False)
    return None


def meaning_of(kind: str, contract: Listed, teams: Teams, three_way: bool) -> Meaning | None:
    """Each team's winner contract has a book of its own, so neither is mirrored."""
    side = {teams.home.id: "home", teams.away.id: "away"}.get(_team_id(contract))
    if kind == WINNER:
        side = "draw" if three_way and _code(contract) == "TIE" else side
        return Meaning(THREE_WAY if three_way else TWO_WAY, side) if side else None
    if kind == "SCORE":
        for first, second, order in ((teams.home, teams.away, 1), (teams.away, teams.home, -1)):
            goals = rf"{re.escape(first.code)}(\d){re.escape(second.code)}(\d)"
            if found := re.fullmatch(goals, _code(contract)):
                return Meaning(SCORE, "-".join(found.groups()[::order]))
        return None
    line = contract.floor_strike
    if contract.strike_type != "greater" or line is None or line % 1 != 0.5:
        return None  # on a whole line a contract loses where a bookmaker's bet is pushed
    if kind == "TOTAL":
        return None if contract.custom_strike else Meaning(total(line), "over", "under")
    return Meaning(spread(side, -line), side, "away" if side == "home" else "home") if side else None


def _team_id(contract: Listed) -> str:
    return next((str(team) for key, team in (contract.custom_strike or {}).items() if key.endswith("_team")), "")


def _code(contract: Listed) -> str:
    return contract.ticker.rpartition("-")[2]
