"""The layouts of results files: three publishers' and our own. They differ mostly in what they call each column."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Final

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from feeds.files.cells import CellParser, clean, is_missing
from feeds.files.results.columns import Columns
from feeds.files.results.prices import first_book
from models.errors import InputError
from models.outcomes import Array
from models.prematch.games import BOX_STATS, Mask
from models.sports import SPORTS

GAME_COLUMNS: Final = ("date", "home", "away", "home_score", "away_score")
BOX_COLUMNS: Final = ("date", "team", "player")
_FIXTURE: Final = ["league", "date", "home", "away"]
OWN_LAYOUT: Final = "inplay"
UNKNOWN_SPORT: Final = "other"
# A few rows may be corrected by later ones. Past both of these the file follows games as they go, and holds no results.
MAX_CLASHES: Final = 3
CLASHING_SHARE: Final = 0.05

MEETING: Final = "meeting"  # a column that counts two teams' games on one day, from 0
_NOT_PLAYED_OUT: Final = re.compile(
    r"postp|cancel|abandon|suspend|delay|schedul|void|forfeit|not.?started|in.?progress|half.?time|^(pst|ppd|canc|abd|ns|tbd|pre|live)$",
    re.IGNORECASE,
)
_NEVER_SCORELESS: Final = ("nba", "wnba", "ncaab", "basketball", "nfl", "ncaaf", "afl", "mlb", "baseball", "tennis")

_SIDE_ALIASES: Final = {
    "{side}": ("{side}_team", "{side}team", "{s}t"),
    "{side}_score": ("ft{s}g", "{side}_final", "{side}_points", "{side}_pts", "{side}_goals", "{side}score", "{s}g"),
    "{side}_shots": ("{s}s",),
    "{side}_on_target": ("{s}st", "{side}_shots_on_target"),
    "{side}_xg": ("{s}xg", "xg_{side}"),
}
ALIASES: Final = {
    **{
        name.format(side=side): tuple(other.format(side=side, s=side[0]) for other in others)
        for side in ("home", "away")
        for name, others in _SIDE_ALIASES.items()
    },
    **{f"odds_{way}": (f"{way}_odds", f"{way}_moneyline") for way in ("home", "draw", "away")},
    **{f"close_{way}": (f"odds_{way}_close", f"{way}_odds_close") for way in ("home", "draw", "away")},
    **{f"early_{way}": (f"odds_{way}_open", f"{way}_odds_open") for way in ("home", "draw", "away")},
    "date": ("gameday", "game_date", "match_date"),
    "league": ("div", "competition"),
    "home_line": ("spread_line",),
    "home_handicap": ("home_line_close",),
    "neutral": ("neutral_venue", "neutral_venue?"),
    "status": ("status_type_name", "game_status", "match_status", "status_name"),
    "game_id": ("match_id", "game_pk", "gamepk", "event_id", "fixture_id"),
    "game_number": ("game_num", "game_no", "number_of_game"),
    "minutes": ("min", "mp"),
}
# football-data.co.uk's bookmakers, the sharpest first. A "c" after one marks its closing prices.
_BOOKS: Final = ("ps", "p", "avg", "bbav", "b365", "wh", "bw", "iw", "lb", "gb", "sb", "vc", "sj", "bs", "so", "sy")
_FRANCHISES: Final = {"OAK": "LV", "SD": "LAC", "STL": "LA"}  # nflverse keeps the code that a team had at the time
_FLAGS: Final = dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), 1.0) | dict.fromkeys(
    ("0", "0.0", "false", "f", "no", "n"), 0.0
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    sport: str | None = None
    league: str | None = None
    day_first: bool | None = None
    price_format: str | None = None  # one of `feeds.files.units.PRICE_FORMATS`
    early_odds: bool = False  # the plain odds columns are not closing prices


@dataclass(frozen=True, slots=True, kw_only=True)
class Batch:
    """What one file held."""

    table: str  # "results" or "player_box"
    layout: str
    rows: pd.DataFrame
    unplayed: int
    left_out: int
    problems: list[str]


def read_games(columns: Columns, options: Options) -> Batch:
    layout = _layout(columns)
    rows: dict[str, NDArray[Any]] = {
        "date": columns.days("date", day_first=options.day_first, usually_day_first=layout == "football-data"),
        "season": columns.numbers("season", _season),
    }
    for side in ("home", "away"):
        rows[side] = columns.text(side)
        rows[f"{side}_score"] = columns.numbers(f"{side}_score", partial(_score, columns.table.parse), needed=True)
    unplayed = np.isnan(rows["home_score"]) & np.isnan(rows["away_score"]) & ~columns.rejected
    called_off = [bool(status and _NOT_PLAYED_OUT.search(status)) for status in columns.text("status")]
    unplayed |= np.array(called_off, np.bool_) & ~columns.rejected
    unplayed &= pd.notna(rows["home"]) & pd.notna(rows["away"])
    _need(columns, rows, GAME_COLUMNS, ~unplayed)
    columns.reject((rows["home"] == rows["away"]) & ~unplayed, "a team plays itself")
    played = ~unplayed & ~columns.rejected

    if layout == "football-data" and "season" not in columns and played.any():
        rows["season"] = np.full(len(columns), _season_of_file(rows["date"][played]))
    rows |= {name: columns.numbers(name) for name in ALIASES if name.endswith(("_shots", "_on_target", "_xg"))}
    rows |= _odds(columns, layout, options)
    rows["home_line"] = _line(columns, np.where(played, rows["home_score"] - rows["away_score"], np.nan))
    rows["neutral"] = columns.numbers("neutral", _flag)
    if layout == "nflverse":
        rows["neutral"] = (columns.text("location") == "Neutral").astype(np.float64)
        rows |= {side: np.array([_FRANCHISES.get(team, team) for team in rows[side]]) for side in ("home", "away")}
    rows |= _labels(columns, layout, options, (rows["home_score"] + rows["away_score"])[played])
    rows["source"] = np.full(len(columns), layout)
    # Some sources give 0-0 for a game that was never played.
    unplayed |= played & (rows["home_score"] + rows["away_score"] == 0) & np.isin(rows["sport"], _NEVER_SCORELESS)
    rows[MEETING] = _meetings(columns, pd.DataFrame(rows), ~unplayed & ~columns.rejected)
    return _batch("results", layout, columns, rows, unplayed, [*_FIXTURE, MEETING])


def has_doubleheaders(sport: str) -> bool:
    """Whether two teams may meet twice in a day. In a sport that isn't known, they may."""
    return sport == "mlb" or sport not in (*SPORTS, "afl", "basketball")


def _meetings(columns: Columns, frame: pd.DataFrame, kept: Mask) -> NDArray[np.int64]:
    """Numbers the rows of one fixture that are different games: by the file's own ids, or as a doubleheader's two."""
    meetings = np.zeros(len(frame), np.int64)
    own_ids = [columns.text(name) for name in ("game_id", "game_number")]
    repeated = frame[kept][frame[kept].duplicated(_FIXTURE, keep=False)]
    for _, rows in repeated.groupby(_FIXTURE):
        marks: list[object] = [tuple(ids[place] for ids in own_ids) for place in rows.index]
        if marks[0] == (None, None) and len(rows.drop_duplicates()) == 2 and has_doubleheaders(rows.sport.iloc[0]):
            marks = list(pd.util.hash_pandas_object(rows, index=False))
        numbers: dict[object, int] = {}
        meetings[rows.index] = [numbers.setdefault(mark, len(numbers)) for mark in marks]
    return meetings


def read_box(columns: Columns, options: Options) -> Batch:
    if "seconds" not in columns and "minutes" not in columns:
        raise InputError(f"{columns.table.name}: box scores need a column of minutes or seconds played")
    rows: dict[str, NDArray[Any]] = {"date": columns.days("date", day_first=options.day_first)}
    rows |= {name: columns.text(name) for name in ("team", "player")}
    rows |= {name: columns.numbers(name, _flag if name == "starter" else None) for name in BOX_STATS}
    if "seconds" not in columns:
        rows["seconds"] = columns.numbers("minutes", partial(_seconds, columns.table.parse))
    _need(columns, rows, BOX_COLUMNS, ~columns.rejected)
    return _batch("player_box", "box scores", columns, rows, np.zeros(len(columns), np.bool_), list(BOX_COLUMNS))


def _batch(table: str, layout: str, columns: Columns, rows: dict[str, Any], unplayed: Mask, key: list[str]) -> Batch:
    frame = pd.DataFrame(rows)[~unplayed & ~columns.rejected]
    if frame.duplicated(key).any():
        frame = frame.drop_duplicates(keep="last")
        clashes = frame.index[frame.duplicated(key, keep="last")]
        if len(clashes) > max(MAX_CLASHES, CLASHING_SHARE * len(frame)):
            raise InputError(
                f"{columns.place(clashes[0])}: a later row gives other figures for the same game, as with "
                f"{len(clashes):,} of {len(frame):,} rows; in-play prices go in a tick file, for `inplay replay`"
            )
        columns.reject(np.isin(np.arange(len(columns)), clashes), "a later row gives other figures for the same game")
        frame = frame.drop(clashes)
    if frame.empty and not unplayed.any():
        first = columns.problems[0].removesuffix("; the row is left out") if columns.problems else None
        raise InputError(f"{first}; no row could be read" if first else f"{columns.table.name}: the table has no rows")
    left_out = int(columns.rejected.sum()) + columns.malformed
    return Batch(
        table=table, layout=layout, rows=frame, unplayed=int(unplayed.sum()), left_out=left_out,
        problems=columns.problems,
    )  # fmt: skip


def _need(columns: Columns, rows: dict[str, Any], names: tuple[str, ...], among: Mask) -> None:
    for name in names:
        columns.reject(among & pd.isna(rows[name]), f"column {name}: the cell is empty")


def _layout(columns: Columns) -> str:
    if "fthg" in columns or ("hg" in columns and "res" in columns):
        return "football-data"
    if "gameday" in columns and "game_type" in columns:
        return "nflverse"
    return "aussportsbetting" if "play_off_game?" in columns or "playoff_game?" in columns else OWN_LAYOUT


def _odds(columns: Columns, layout: str, options: Options) -> dict[str, Array]:
    ways = ("home", "draw", "away")
    close, plain, early = ([[f"{kind}_{way}" for way in ways]] for kind in ("close", "odds", "early"))
    if layout == "football-data":
        close, early = ([[book + when + way for way in "hda"] for book in _BOOKS] for when in ("c", ""))
    if options.early_odds or layout == "aussportsbetting" or "close_home" in columns:
        early += plain
    else:
        close += plain
    prices = {
        kind: first_book(columns, books, options.price_format) for kind, books in (("odds", close), ("early", early))
    }
    return {f"{kind}_{way}": book[:, place] for kind, book in prices.items() for place, way in enumerate(ways)}


def _line(columns: Columns, margin: Array) -> Array:
    name, sign = ("home_handicap", -1) if "home_handicap" in columns else ("home_line", 1)
    line = sign * columns.numbers(name)
    agreement = np.nan_to_num(np.sign(line * margin))
    if agreement.sum() < -3 * np.sqrt(abs(agreement).sum()):
        raise InputError(
            f"{columns.table.name}, column {name}: most of its favourites lost, so its sign looks reversed; "
            "home_line is positive when the home side is favoured, and home_handicap negative"
        )
    return line


def _labels(columns: Columns, layout: str, options: Options, totals: Array) -> dict[str, NDArray[Any]]:
    """Each row's sport and league: from the options, the file's columns, its layout, its name or its scores."""
    path = Path(columns.table.name)
    league, sport = columns.text("league"), columns.read("sport", lambda cell: clean(cell).lower() or None, np.object_)
    if layout == "football-data" and "country" in columns:
        league = np.array([f"{a} {b}" for a, b in zip(columns.text("country"), league, strict=True)], np.object_)
    words = re.findall("[a-z]+", f"{options.league} {path.stem} {path.absolute().parent.name}".lower())
    guess = {"football-data": "soccer", "nflverse": "nfl"}.get(layout) or next((w for w in words if w in SPORTS), None)
    if guess is None and len(totals):
        afl = layout == "aussportsbetting" and totals.mean() > 100
        guess = "afl" if afl else "soccer" if totals.mean() < 4.5 or "odds_draw" in columns else UNKNOWN_SPORT
    # Without its years, so that a file for each season makes one league.
    series = re.sub(r"\d{2,}|\(\d\)", "", path.name.split(".")[0]).strip(" -_") or "unnamed"
    pairs = list(zip(sport.tolist(), league.tolist(), strict=True))
    labels = {}
    for named, competition in set(pairs):
        kind = options.sport or named or (competition.lower() if str(competition).lower() in SPORTS else guess)
        usual = kind.upper() if kind in SPORTS and kind != "soccer" else series
        labels[named, competition] = kind, options.league or competition or usual
    sport, league = np.array([labels[pair] for pair in pairs], np.object_).reshape(-1, 2).T
    return {"sport": sport, "league": league}


def _score(parser: CellParser, cell: str) -> int | None:
    score = parser.integer(cell)
    if score is not None and not 0 <= score < 10_000:
        raise InputError(f"{cell!r} is not a score")
    return score


def _season(cell: str) -> int | None:
    if is_missing(cell):
        return None
    if not (match := re.match(r"(1[89]|2[01])\d\d(?!\d)", clean(cell))):
        raise InputError(f"{cell[:40]!r} is not a season such as 2024 or 2024/25")
    return int(match[0])


def _season_of_file(days: NDArray[np.datetime64]) -> float:
    """The starting year of a European season, if the file holds just one."""
    first, last = days.min().item(), days.max().item()
    year: int = first.year - (first.month < 7)
    return year if (last.year, last.month, last.day) <= (year + 1, 8, 3) else np.nan  # Serie A's 2019/20 ran latest


def _flag(cell: str) -> float | None:
    if not is_missing(cell) and clean(cell).lower() not in _FLAGS:
        raise InputError(f"{cell[:40]!r} is not true or false")
    return _FLAGS.get(clean(cell).lower())


def _seconds(parser: CellParser, cell: str) -> float | None:
    minutes, _, seconds = cell.partition(":")
    whole = parser.number(minutes)
    return None if whole is None else 60 * whole + (parser.number(seconds.partition(":")[0]) or 0)
