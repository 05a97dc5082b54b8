"""The tick file's columns, and the words allowed in them."""

import re
from typing import Final, NamedTuple

from feeds.files.cells import Ambiguous, CellParser, clean
from feeds.files.tables import column_key
from models.errors import InputError
from models.markets import FULL_TIME, OTHER_SCORES, REGULATION, THREE_WAY, Market, is_line, market_of, spread, total
from models.sports import sport_named
from models.teams import find_team

GAME_COLUMNS: Final = ("sport", "home", "away", "league", "start", "real_times", "score_lag")
PICK_COLUMNS: Final = ("venue", "market", "selection", "line", "market_period")
TERMS_COLUMNS: Final = {  # and the field of `Terms` that each one sets
    "commission": "commission", "fee_rate": "fee_rate", "fee_exponent": "fee_exponent", "delay": "delay_s",
}  # fmt: skip
STATE_COLUMNS: Final = (
    "status", "home_score", "away_score", "period", "elapsed",
    "home_reds", "away_reds", "possession", "down", "to_go", "yards_to_goal",
    "half", "outs", "bases",
    "home_games", "away_games", "home_points", "away_points", "server", "best_of", "final_set",
    "playoff",
)  # fmt: skip
ALIASES: Final = {"ts": ("timestamp", "time"), "game": ("game_id",), "odds": ("back",)}
DEFAULT_VENUE: Final = "book"
GENERATED_LEAGUE: Final = "generated"
FORMULA_STARTS: Final = ("=", "+", "-", "@")
MAX_LAG_S: Final = 3600.0

_SELECTIONS: Final = {"1": "home", "x": "draw", "tie": "draw", "the_draw": "draw", "2": "away"}
_PERIODS: Final = {"full_time": FULL_TIME, "match": FULL_TIME, "60_minutes": REGULATION.period}
_TRUTH: Final = {"": True, "true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_MOST: Final = {"commission": 0.5, "fee_rate": 1.0, "fee_exponent": 4.0, "delay": 600.0, "score_lag": MAX_LAG_S}

Cells = tuple[str, ...]


class BadCell(Exception):
    """Its arguments are the cause, under which repeats are counted, and the detail."""


class Names(NamedTuple):
    """What a row says of its game as a whole."""

    sport: str = ""
    home: str = ""
    away: str = ""
    league: str = ""
    start_ns: int | None = None
    real_times: bool = True
    score_lag_s: float = 0.0
    fault: tuple[str, str] | None = None  # the cause and detail of a cell that could not be read, and was left out

    @classmethod
    def read(cls, cells: Cells, parse: CellParser) -> "Names":
        sport, home, away, league, start, real_times, score_lag = map(read_name, cells)
        home, away = " ".join(home.split()), " ".join(away.split())
        names = cls(clean(sport).lower(), home, away, league, real_times=_TRUTH.get(real_times.lower(), True))
        try:
            names = names._replace(score_lag_s=read_setting(parse, "score_lag", score_lag) or 0.0)
            names = names._replace(start_ns=parse.time_ns(start))
        except InputError as error:
            return names._replace(fault=("bad start", str(error)))
        except BadCell as error:
            return names._replace(fault=error.args)
        if real_times.lower() not in _TRUTH:
            return names._replace(fault=("bad real_times", f"{real_times[:40]!r} is neither true nor false"))
        return names


class PickCells(NamedTuple):
    """What a row says of its bet. `selection` may still be a team's name."""

    venue: str
    kind: str
    selection: str
    line: str
    period: str  # empty unless the row names one

    @classmethod
    def read(cls, cells: Cells) -> "PickCells":
        venue, kind, selection, line, period = cells
        venue, period = clean(read_name(venue)).lower() or DEFAULT_VENUE, column_key(period)
        return cls(venue, column_key(kind), selection, line, _PERIODS.get(period, period))

    def side(self, home: str, away: str, sport: str) -> str:
        """The selection in the project's words."""
        word = column_key(self.selection)
        teams = {column_key(home): "home", column_key(away): "away"}
        if word and word in teams and word not in ("home", "away"):
            return teams[word]
        if match := re.fullmatch(r"(\d\d?) ?[-–:] ?(\d\d?)", clean(self.selection)):
            return f"{int(match[1])}-{int(match[2])}"
        word = _SELECTIONS.get(word, word)
        if self.kind in ("moneyline", "spread") and word not in THREE_WAY.sides:
            team = find_team(self.selection, (home, away), None, sport)
            return {home: "home", away: "away"}.get(team, word) if team else word
        return word

    def market(self, side: str, sport: str, prices_draw: bool, parse: CellParser) -> Market:
        """Raises `BadCell` unless the row names a market and one of its selections."""
        period = self.period or FULL_TIME
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", period):
            raise BadCell("bad market_period", f"{period[:40]!r} is not a name such as regulation, first_half or games")
        if self.kind == "moneyline":
            market = moneyline_of(sport, prices_draw, self.period)
        elif self.kind in ("score", "btts"):
            market = market_of(self.kind, side, None, period=period)
        else:
            market = self._lined(side, period, parse)
            market = market if self.period else sport_named(sport).market_meant(market)
        if not (is_score(side) if self.kind == "score" else side in market.sides):
            allowed = ", ".join(market.sides or ("2-1", *OTHER_SCORES))
            raise BadCell("bad selection", f"{self.selection[:40]!r} in a {self.kind} market, which takes {allowed}")
        return market

    def _lined(self, side: str, period: str, parse: CellParser) -> Market:
        if self.kind not in ("spread", "total"):
            raise BadCell("bad market", f"{self.kind[:40]!r} is not one of moneyline, spread, total, score, btts")
        try:
            line = parse.number(self.line)
        except Ambiguous:
            raise
        except InputError as error:
            raise BadCell("bad line", str(error)) from None
        if line is None or not is_line(line) or (self.kind == "total" and line <= 0):
            raise BadCell("bad line", f"a {self.kind} needs a line in steps of 0.25, not {self.line[:40]!r}")
        return spread(side, line, period) if self.kind == "spread" else total(line, period)


def moneyline_of(sport_name: str, prices_draw: bool, period: str = "") -> Market:
    """What `moneyline` means. Where a level game goes on, a book with a draw is on regulation time, unless
    the row names its period."""
    sport = sport_named(sport_name)
    if period:
        three_way = prices_draw or sport.headline.three_way or period == REGULATION.period
        return Market("moneyline", period=period, three_way=three_way)
    if not prices_draw or sport.headline.three_way:
        return sport.headline
    return REGULATION if sport.overtime_s else THREE_WAY


def read_name(text: str) -> str:
    """Trim a name, and drop the apostrophe that keeps a spreadsheet from taking it for a formula."""
    text = text.strip()
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def read_share(parse: CellParser, text: str, most: float = 1.0) -> float | None:
    """Read `0.55` or `55%`."""
    number, percent, rest = clean(text).partition("%")
    value = parse.number(text if rest else number)
    if value is not None and not 0 <= (value := value / 100 if percent else value) <= most:
        raise InputError(f"{text[:40]!r} is not between 0 and {most:g}")
    return value


def read_setting(parse: CellParser, column: str, text: str) -> float | None:
    """A fee, a delay or a lag. Raises `BadCell`."""
    try:
        return read_share(parse, text, _MOST[column])
    except InputError as error:
        raise BadCell(f"bad {column}", str(error)) from None


def is_score(selection: str) -> bool:
    return selection in OTHER_SCORES or selection == "other" or bool(re.fullmatch(r"\d+-\d+", selection))
