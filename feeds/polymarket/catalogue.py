"""Reads Gamma's events: who plays, and what each contract is a bet on."""

import re
from typing import Any, Final, NamedTuple

import msgspec

from feeds.common.games import MAX_NAME_CHARS
from feeds.live.leagues import League
from feeds.live.reading import time_ns
from feeds.polymarket.wire import GammaEvent, GammaMarket, Team
from models.events import GameListed, Side, Terms
from models.markets import BTTS, SCORE, THREE_WAY, TWO_WAY, Market, spread, total
from models.teams import find_team

LEAGUE_CODES: Final = {
    "nfl": "nfl", "ncaaf": "cfb", "nba": "nba", "ncaab": "cbb", "epl": "epl", "laliga": "lal",
    "bundesliga": "bun", "seriea": "sea", "ligue1": "fl1", "mls": "mls", "ucl": "ucl", "uel": "uel",
}  # fmt: skip
ASSUMED_FEE_RATE: Final = 0.05
ASSUMED_DELAY_S: Final = 3.0
STALE_AFTER_S: Final = 15.0

_GAME_SLUG: Final = re.compile(r".*?-\d{4}-\d\d-\d\d")
_TITLE: Final = re.compile(r"(.+?) vs\.? (.+?)(?: - .*)?")
_SPREAD: Final = re.compile(r"Spread: (.+) \(([-+]?\d{1,3}(?:\.\d+)?)\)")
_TOTAL: Final = re.compile(r"[^:]+ vs\.? [^:]+: O/U (\d{1,3}(?:\.\d+)?)")
_THREE_WAY: Final = re.compile(r"Will .+ (?:win on \d{4}-\d\d-\d\d|end in a draw)\?")
_EXACT_SCORE: Final = re.compile(r"-exact-score-(?:(\d{1,2})-(\d{1,2})|any-other)$")


class Meaning(NamedTuple):
    """What one outcome is a bet on. `opposite` is the other outcome's selection, if the market has one."""

    market: Market
    outcome: int
    selection: str
    opposite: str = ""


def game_slug(event: GammaEvent) -> str:
    """The main event's slug, which every other event of the game extends."""
    found = _GAME_SLUG.match(event.slug)
    return found[0] if found else event.slug


def read_listing(event: GammaEvent, league: League, away_first: bool, ts_ns: int) -> GameListed | None:
    """None for an event that is not a game, such as a season's winner."""
    teams = {team.ordering: team for team in event.teams or () if team.name}
    title = _TITLE.fullmatch(event.title[:200])
    if "home" in teams and "away" in teams:
        home, away = teams["home"], teams["away"]
    elif title:
        home, away = (Team(title[2]), Team(title[1])) if away_first else (Team(title[1]), Team(title[2]))
    else:
        return None
    start_ns = time_ns(event.start_time)
    if start_ns is None or not event.slug:
        return None
    (home_name, *home_others), (away_name, *away_others) = (
        [name[:MAX_NAME_CHARS] for name in (team.name, team.alias, team.abbreviation) if name] for team in (home, away)
    )
    return GameListed(
        ts_ns, game_slug(event), league.sport, home_name, away_name, league.key, start_ns,
        tuple(home_others), tuple(away_others),
    )  # fmt: skip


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


def terms_of(market: GammaMarket) -> Terms:
    fees = market.fee_schedule
    rate = 0.0 if market.fees_enabled is False else ASSUMED_FEE_RATE if not fees or fees.rate is None else fees.rate
    return Terms(
        exchange=True,
        fee_rate=rate,
        fee_exponent=fees.exponent if fees else 1.0,
        delay_s=ASSUMED_DELAY_S if market.seconds_delay is None else market.seconds_delay,
        streamed=True,
        stale_after_s=STALE_AFTER_S,
    )


def meaning_of(market: GammaMarket, game: GameListed) -> Meaning | None:
    """None for any market but the full-game kinds that are modelled. Raises if one of those can't be read."""
    kind = market.sports_market_type or _kind_by_wording(market, game)
    if kind not in ("moneyline", "spreads", "totals", "soccer_exact_score", "both_teams_to_score"):
        return None
    names = [str(name) for name in listed(market.outcomes)]
    words = [name.lower() for name in names]
    if len(names) != 2:
        raise ValueError(f"{len(names)} outcomes")
    if kind == "totals":
        found = _TOTAL.fullmatch(market.question or "")
        line = _half_line(float(found[1]) if market.line is None and found else market.line)
        return Meaning(total(line), words.index("over"), "over", "under") if line else None
    if kind == "both_teams_to_score":
        return Meaning(BTTS, words.index("yes"), "yes", "no")
    if kind == "soccer_exact_score":
        return Meaning(SCORE, words.index("yes"), _exact_score(market))
    if kind == "moneyline" and game.sport == "soccer":
        return Meaning(THREE_WAY, words.index("yes"), _result(market, game))
    first, second = (side_of(name, game) for name in names)
    if not first or not second or first == second:
        raise ValueError(f"outcomes {names} are not {game.home} and {game.away}")
    if kind == "moneyline":
        return Meaning(TWO_WAY, 0, first, second)
    line = _half_line(_handicap(market, game, first))
    return Meaning(spread(first, line), 0, first, second) if line else None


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
