"""Reads Gamma's events: who plays, and what each contract is a bet on."""

import re
from typing import Any, Final, NamedTuple

import msgspec
from msgspec.structs import replace

from feeds.common.contracts import Meaning
from feeds.common.games import MAX_NAME_CHARS
from feeds.common.states import GAMES, set_period
from feeds.live.leagues import LEAGUES, League, codes_of, rules_of, sport_between
from feeds.live.reading import time_ns
from feeds.polymarket.terms import usual_terms
from feeds.polymarket.wire import GammaEvent, GammaMarket, SportEntry, Team
from models.events import GameListed, Side, Terms
from models.markets import BTTS, FULL_TIME, REGULATION, SCORE, THREE_WAY, Market, spread, total
from models.teams import find_team

LEAGUE_CODES: Final = codes_of("polymarket")
STALE_AFTER_S: Final = 15.0

_SPORT_TAGS: Final = {"100350": "soccer", "864": "tennis", "100088": "ice hockey", "678": "baseball"}
_NAMED_BY_MASCOT: Final = ("ncaaf",)  # leagues in which a team's `name` is its mascot, and its `alias` is the school
_TYPES: Final = {  # each type that is read: the kind of bet, and its period; None for the set that the question names
    "moneyline": ("moneyline", FULL_TIME),
    "spreads": ("spread", FULL_TIME),
    "totals": ("total", FULL_TIME),
    "soccer_exact_score": ("score", FULL_TIME),
    "both_teams_to_score": ("btts", FULL_TIME),
    "tennis_set_handicap": ("spread", FULL_TIME),
    "tennis_set_totals": ("total", FULL_TIME),
    "tennis_match_totals": ("total", GAMES),
    "tennis_first_set_winner": ("moneyline", "first_set"),
    "tennis_first_set_totals": ("total", "first_set"),
    "tennis_set_winner": ("moneyline", None),
    "tennis_set_games_totals": ("total", None),
}

_GAME_SLUG: Final = re.compile(r".*?-\d{4}-\d\d-\d\d")
_TITLE: Final = re.compile(r"(.+?) vs\.? (.+?)(?: - .*)?")
_NOTE: Final = re.compile(r" \([^()]*\)$")
_SPREAD: Final = re.compile(r"(?:Spread|Set Handicap): (.+?) \(([-+]?\d{1,3}(?:\.\d+)?)\)(?: vs\.? .*)?")
_SET: Final = re.compile(r"\bSet (\d)\b")
_TOTAL: Final = re.compile(r"[^:]+ vs\.? [^:]+: O/U (\d{1,3}(?:\.\d+)?)")
_THREE_WAY: Final = re.compile(r"Will .+ (?:win on \d{4}-\d\d-\d\d|end in a draw)\?")
_EXACT_SCORE: Final = re.compile(r"-exact-score-(?:(\d{1,2})-(\d{1,2})|any-other)$")


class Outcome(NamedTuple):
    """Which of a market's two outcomes has its book kept, and what that is a bet on."""

    place: int
    meaning: Meaning


def code_of(league: str) -> str:
    """A league with no row in the table goes by Polymarket's own code."""
    return LEAGUE_CODES.get(league, league)


def with_sport(league: League, entry: SportEntry | None) -> League:
    """Give a league with no row in the table the sport that its tags show."""
    if league.key in LEAGUES or entry is None:
        return league
    tags = entry.tags.split(",") if isinstance(entry.tags, str) else map(str, entry.tags or ())
    return league._replace(sport=next((_SPORT_TAGS[tag] for tag in tags if tag in _SPORT_TAGS), league.sport))


def game_slug(event: GammaEvent) -> str:
    """The main event's slug, which every other event of the game extends."""
    found = _GAME_SLUG.match(event.slug)
    return found[0] if found else event.slug


def slug_day_ns(event: GammaEvent) -> int | None:
    """The start of the day on which the game was first to be played."""
    return time_ns(game_slug(event)[-10:])


def tournament_of(event: GammaEvent) -> str:
    """What comes before the sides in a title such as `Cincinnati Open: Lehecka vs Fils`."""
    return event.title[:200].partition(" vs")[0].rpartition(": ")[0]


def start_of(event: GammaEvent, markets: list[GammaMarket]) -> int | None:
    starts = (event.start_time, *(market.game_start_time for market in markets))
    return next(filter(None, map(time_ns, starts)), None)


def read_listing(event: GammaEvent, league: League, away_first: bool, start_ns: int, ts_ns: int) -> GameListed | None:
    """None for an event that is not a game, such as a season's winner."""
    teams = {team.ordering: team for team in event.teams or () if team.name}
    title = _TITLE.fullmatch(event.title[:200].removeprefix(f"{tournament_of(event)}: "))
    if "home" in teams and "away" in teams:
        home, away = teams["home"], teams["away"]
    elif title:
        # A title can end with a note: `(W)` for women, or after a tournament's name such a thing as `(BO3)`.
        last = _NOTE.sub("", title[2]) if tournament_of(event) else title[2].removesuffix(" (W)")
        first, second = Team(title[1]), Team(last)
        home, away = (second, first) if away_first else (first, second)
    else:
        return None
    (home_name, *home_others), (away_name, *away_others) = _names(home, league), _names(away, league)
    if not event.slug or not home_name or not away_name:
        return None
    return GameListed(
        ts_ns,
        game_slug(event),
        sport_between(league.sport, home_name, away_name),
        home=home_name,
        away=away_name,
        league=league.key,
        start_ns=start_ns,
        home_aliases=tuple(home_others),
        away_aliases=tuple(away_others),
    )


def _names(team: Team, league: League) -> list[str]:
    """The name to show, then the others. Many schools share a mascot, so it is never a team's name alone."""
    name, others = team.name or "", [team.alias, team.abbreviation]
    if league.key in _NAMED_BY_MASCOT and team.alias and team.alias not in name:
        name, others = team.alias if name in team.alias else f"{team.alias} {name}", [*others, name]
    return [name[:MAX_NAME_CHARS], *(other[:MAX_NAME_CHARS] for other in others if other)]


def side_of(name: str, game: GameListed) -> Side | None:
    """The side that a name or code means."""
    home, away = (game.home, *game.home_aliases), (game.away, *game.away_aliases)
    at_home, is_away = (name.casefold() in map(str.casefold, names) for names in (home, away))
    if at_home != is_away:
        return "home" if at_home else "away"
    found = find_team(name[:MAX_NAME_CHARS], (game.home, game.away), sport=game.sport)
    return None if found is None else "home" if found == game.home else "away"


def listed(value: str | list[Any] | None) -> list[Any]:
    return msgspec.json.decode(value, type=list) if isinstance(value, str) and value else list(value or ())


def tokens_of(market: GammaMarket) -> list[str]:
    """The two outcomes' asset ids; none for a version that is not known."""
    ids = {"v1": market.clob_token_ids, "v2": market.position_ids}.get(market.version or "v1")
    return [str(token) for token in listed(ids)]


def terms_of(listed_as: GammaMarket, market: Market, game: GameListed) -> Terms:
    """The venue's usual terms, with whatever the market states."""
    terms = replace(usual_terms(market, sport=game.sport, league=game.league, at_ns=game.start_ns), streamed=True)
    fees = listed_as.fee_schedule
    rate = terms.fee_rate if not fees or fees.rate is None else fees.rate
    return replace(
        terms,
        fee_rate=0.0 if listed_as.fees_enabled is False else rate,
        fee_exponent=fees.exponent if fees else 1.0,
        delay_s=terms.delay_s if listed_as.seconds_delay is None else listed_as.seconds_delay,
        stale_after_s=STALE_AFTER_S,
    )


def outcome_of(market: GammaMarket, game: GameListed) -> Outcome | None:
    """None for a market of a type that is not read. Raises if one that is can't be."""
    kind, period = _TYPES.get(market.sports_market_type or _kind_by_wording(market, game), ("", ""))
    if not kind:
        return None
    period = period or _set_named(market)
    names = [str(name) for name in listed(market.outcomes)]
    words = [name.lower().partition(" ")[0] for name in names]
    if len(names) != 2:
        raise ValueError(f"{len(names)} outcomes")
    if kind == "total":
        found = _TOTAL.fullmatch(market.question or "")
        line = _half_line(float(found[1]) if market.line is None and found else market.line)
        return Outcome(words.index("over"), Meaning(total(line, period), "over", "under")) if line else None
    if kind == "btts":
        return Outcome(words.index("yes"), Meaning(BTTS, "yes", "no"))
    if kind == "score":
        return Outcome(words.index("yes"), Meaning(SCORE, _exact_score(market)))
    if kind == "moneyline" and sorted(words) == ["no", "yes"]:  # one of three results, each a market of its own
        results = REGULATION if rules_of(game.sport).overtime_s else THREE_WAY
        return Outcome(words.index("yes"), Meaning(results, _result(market, game)))
    first, second = (side_of(name, game) for name in names)
    if not first or not second or first == second:
        raise ValueError(f"outcomes {names} are not {game.home} and {game.away}")
    if kind == "moneyline" and rules_of(game.sport).can_draw:
        return None  # it may be "to qualify"
    if kind == "moneyline":
        return Outcome(0, Meaning(Market("moneyline", period=period), first, second))
    line = _half_line(_handicap(market, game, first))
    return Outcome(0, Meaning(spread(first, line, period), first, second)) if line else None


def _set_named(market: GammaMarket) -> str:
    found = _SET.search(market.question or "")
    if period := set_period(int(found[1]) if found else market.line):
        return period
    raise ValueError(f"no set is named in {market.question!r}")


def _kind_by_wording(market: GammaMarket, game: GameListed) -> str:
    """Older markets have no type."""
    question = (market.question or "")[:300]
    if _SPREAD.fullmatch(question):
        return "spreads"
    if _TOTAL.fullmatch(question):
        return "totals"
    return "moneyline" if market.slug == game.game or _THREE_WAY.fullmatch(question) else ""


def _handicap(market: GammaMarket, game: GameListed, side: Side) -> float | None:
    """The first outcome's handicap. The question gives its sign: `line` has been seen as 4.5 for a side at -4.5."""
    found = _SPREAD.fullmatch(market.question or "")
    if not found:
        return market.line
    named, line = side_of(found[1], game), float(found[2])
    if named is None or (market.line is not None and abs(market.line) != abs(line)):
        raise ValueError(f"line {market.line} does not fit {market.question!r}")
    return line if named == side else -line


def _half_line(line: float | None) -> float | None:
    """How a contract on any other line settles a tie is not documented."""
    return line if line is not None and line % 1 == 0.5 else None


def _exact_score(market: GammaMarket) -> str:
    found = _EXACT_SCORE.search(market.slug or "")
    if not found:
        raise ValueError(f"no score in {market.slug!r}")
    return f"{int(found[1])}-{int(found[2])}" if found[1] else "other"


def _result(market: GammaMarket, game: GameListed) -> str:
    title, ending = market.group_item_title or "", (market.slug or "").rpartition("-")[2]
    if ending == "draw" or title.partition(" (")[0].lower() == "draw":
        return "draw"
    if side := side_of(title or ending, game):
        return side
    raise ValueError(f"{title!r} is not {game.home} or {game.away}")
