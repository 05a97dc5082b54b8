"""Which of Kalshi's series are read, who plays in an event, and what each contract is a bet on."""

import re
from typing import Final, NamedTuple

from feeds.common.contracts import Meaning
from feeds.common.states import GAMES, MatchFormat, match_format, set_period
from feeds.kalshi.wire import Listed, Milestone, Sides
from feeds.live.leagues import LEAGUES, League, Scoring, codes_of, rules_of, scoring_of
from models.markets import FULL_TIME, REGULATION, SCORE, THREE_WAY, TWO_WAY, Market, spread, total

SERIES_STEMS: Final = codes_of("kalshi")
WINNER: Final = "GAME"

_MATCH: Final = "MATCH"
_LINES: Final = {  # by the ending of a series: the kind of bet, and its period
    "SPREAD": ("spread", FULL_TIME),
    "TOTAL": ("total", FULL_TIME),
    "GSPREAD": ("spread", GAMES),
    "GTOTAL": ("total", GAMES),
}
_EXACT: Final = ("SCORE", "EXACTMATCH")
_SET_WINNER: Final = "SETWINNER"
_OTHER_KINDS: Final = {  # halves, quarters and team totals have series of their own, which are not read
    Scoring.HALVES: ("SPREAD", "TOTAL", "SCORE"),
    Scoring.COUNTDOWN: ("SPREAD", "TOTAL"),
    Scoring.INNINGS: ("SPREAD", "TOTAL"),
    Scoring.SETS: ("GSPREAD", "GTOTAL", "EXACTMATCH", _SET_WINNER),
    Scoring.UNREAD: (),  # nothing says whether its lines count maps, rounds or runs
}
_MILESTONE_SPORTS: Final = {
    "soccer": "soccer",
    "hockey": "ice hockey",
    "baseball": "baseball",
    "tennis_tournament_singles": "tennis",
    "tennis_tournament_doubles": "tennis doubles",
}
_WHOLE_SERIES: Final = re.compile(r"(KX.+)(GAME|MATCH)|(KX)(.+)")


class Team(NamedTuple):
    id: str
    code: str
    name: str


class Teams(NamedTuple):
    home: Team
    away: Team
    stated: bool  # the milestone says which is at home, so its scores can be placed too


def stem_of(league: str) -> str:
    """A league with no row in the table is named by its winner's series, as `kxliigagame`, or by the middle of it."""
    whole = _WHOLE_SERIES.fullmatch(league.upper())
    return SERIES_STEMS.get(league) or (whole[1] or whole[3] if whole else f"KX{league.upper()}")


def winner_kinds(league: League) -> tuple[str, ...]:
    """The endings that the series on who wins may have."""
    if league.key in LEAGUES:
        return (_MATCH if scoring_of(league.sport) is Scoring.SETS else WINNER,)
    whole = _WHOLE_SERIES.fullmatch(league.key.upper())
    return (whole[2] or whole[4],) if whole else (WINNER, _MATCH)


def kinds_of(league: League) -> tuple[str, ...]:
    """The endings of the series that are read, the winner's first."""
    return winner_kinds(league) + (_OTHER_KINDS[scoring_of(league.sport)] if stem_of(league.key) != "KX" else ())


def with_sport(league: League, milestone: Milestone) -> League:
    """Give a league with no row in the table the sport that a game's milestone shows."""
    sports = (sport for start, sport in _MILESTONE_SPORTS.items() if (milestone.type or "").startswith(start))
    return league if league.key in LEAGUES else league._replace(sport=next(sports, league.sport))


def format_of(milestone: Milestone, league: League) -> MatchFormat:
    details = milestone.details or Sides()
    usual = match_format(league.key, f"{details.tournament_name} {details.round}" if details.tournament_name else "")
    return usual._replace(best_of=details.best_of) if details.best_of in (3, 5) else usual


def read_teams(event_ticker: str, contracts: list[Listed], milestone: Milestone, league: League) -> Teams | None:
    """The two sides of a winner's event. Without the milestone's word, the ticker's order says which is at home."""
    teams = [
        Team(_team_id(one) or _code(one), _code(one), one.yes_sub_title) for one in contracts if _code(one) != "TIE"
    ]
    if len(teams) != 2 or not all(team.id and team.name for team in teams) or teams[0].id == teams[1].id:
        return None
    sides = milestone.details or Sides()
    stated = sides.home_team_id or sides.first_competitor_id, sides.away_team_id or sides.second_competitor_id
    for home, away in (teams, teams[::-1]):
        if stated == (home.id, away.id):
            return Teams(home, away, stated=True)
    for first, second in (teams, teams[::-1]):
        if re.search(re.escape(first.code + second.code) + r"(G?\d)?$", event_ticker):  # a doubleheader's are numbered
            return Teams(second, first, False) if rules_of(league.sport).away_first else Teams(first, second, False)
    return None


def winner_market(sport: str, contracts: list[Listed]) -> Market:
    rules = rules_of(sport)
    if rules.can_draw or any(_code(one) == "TIE" for one in contracts):
        return REGULATION if rules.overtime_s else THREE_WAY
    return TWO_WAY


def meaning_of(kind: str, contract: Listed, teams: Teams, winner: Market) -> Meaning | None:
    """Each team's winner contract has a book of its own, so neither is mirrored."""
    side = {teams.home.id: "home", teams.away.id: "away"}.get(_team_id(contract) or _code(contract))
    if kind in _EXACT:
        return _exact_score(_code(contract), teams)
    if kind == _SET_WINNER:
        number = contract.ticker.rpartition("-")[0].rpartition("-")[2]
        period = set_period(int(number)) if number in tuple("12345") else None
        return Meaning(Market("moneyline", period=period), side) if side and period else None
    if kind not in _LINES:
        side = "draw" if winner.three_way and _code(contract) == "TIE" else side
        return Meaning(winner, side) if side else None
    (bet, period), line = _LINES[kind], contract.floor_strike
    if contract.strike_type != "greater" or line is None or line % 1 != 0.5:
        return None  # on a whole line a contract loses where a bookmaker's bet is pushed
    if bet == "total":
        return None if contract.custom_strike else Meaning(total(line, period), "over", "under")
    return Meaning(spread(side, -line, period), side, "away" if side == "home" else "home") if side else None


def _exact_score(code: str, teams: Teams) -> Meaning | None:
    """Read goals as `AAA2BBB0`, or sets as `AAA20`."""
    for first, second, order in ((teams.home, teams.away, 1), (teams.away, teams.home, -1)):
        if found := re.fullmatch(rf"{re.escape(first.code)}(\d)(?:{re.escape(second.code)})?(\d)", code):
            return Meaning(SCORE, "-".join(found.groups()[::order]))
    return None


def _team_id(contract: Listed) -> str:
    """The key is the sport's own, such as `hockey_team` or `tennis_competitor`."""
    ids = (contract.custom_strike or {}).items()
    return next((str(team) for key, team in ids if key.endswith(("_team", "_competitor", "_player"))), "")


def _code(contract: Listed) -> str:
    return contract.ticker.rpartition("-")[2]
