"""Imported games and box scores, read from the history as arrays."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from models.errors import InputError
from models.outcomes import Array
from models.prematch.games import BOX_STATS, STATS, BoxScores, Games, Names, Whole, infer_seasons
from models.sports import sport_named
from models.teams import Aliases, find_team, team_key
from storage.history import connect

_WAYS: Final = ("home", "draw", "away")
_STATS: Final = [f"{side}_{stat}" for side in ("home", "away") for stat in STATS]
_ODDS: Final = [f"{kind}_{way}" for kind in ("odds", "early") for way in _WAYS]
_COLUMNS: Final = ["date", "sport", "league", "season", "home", "away", "neutral", "home_line", *_STATS, *_ODDS]
_LEAGUE_CODES: Final = {
    "epl": "E0", "premier league": "E0", "championship": "E1", "bundesliga": "D1", "la liga": "SP1", "laliga": "SP1",
    "serie a": "I1", "ligue 1": "F1", "primeira liga": "P1", "eredivisie": "N1",
}  # fmt: skip


def stored(history: DuckDBPyConnection, table: str, columns: Sequence[str], **equal_to: str) -> pd.DataFrame:
    """These columns of an imported table. One that no import has brought is empty."""
    present = set(history.table(table).columns)
    listed = ", ".join(f'"{name}"' for name in columns if name in present)
    where = "".join(f" AND {name} = ${name}" for name in equal_to)
    frame = history.execute(f"SELECT {listed} FROM {table} WHERE true{where}", equal_to).df()
    absent = {name: None for name in columns if name not in frame}
    return frame.assign(**absent).astype({"date": "datetime64[s]"} if "date" in columns else {})


def load_games(
    data_dir: Path, wanted: str | None, last_season: int | None = None, aliases: Aliases | None = None
) -> tuple[str, Games]:
    """The games of a league or of a whole sport, and their label. With neither named, those of the only sport."""
    with connect(data_dir) as history:
        column, label = _choose(stored(history, "results", ["sport", "league"]), wanted)
        frame = stored(history, "results", _COLUMNS, **{column: label}).sort_values(["date", "league", "home"])
    if frame.sport.nunique() > 1:
        raise InputError(f"{label} has games of {' and '.join(frame.sport.unique())}; import them with --sport")
    day, league = _days(frame), frame.league.to_numpy(str)
    season = _figures(frame, ["season"])[:, 0]
    sport, teams = frame.sport.iloc[0], frame[["home", "away"]].to_numpy(str)
    for rows in (league == name for name in np.unique(league)):
        season[rows] = _fill_seasons(season[rows], day[rows])
        teams[rows] = _one_spelling(teams[rows], day[rows], sport, aliases)
    stats, odds = _figures(frame, _STATS).reshape(-1, 2, len(STATS)), _figures(frame, _ODDS).reshape(-1, 2, 3)
    priced = ~np.isnan(odds[:, :, 0])
    draws = ~np.isnan(odds[:, :, 1][priced]) if priced.any() else stats[:, 0, 0] == stats[:, 1, 0]
    three_way = bool(draws.mean() > 0.1) or sport_named(sport).can_draw
    odds = odds if three_way else odds[..., [0, 2]]
    odds[np.isnan(odds).any(axis=2)] = np.nan
    if last_season is not None and last_season < season.min():
        raise InputError(f"the first season of {label} is {season.min():.0f}, which is after {last_season}")
    games = Games(
        sport=sport, three_way=three_way, day=day, league=league, season=season.astype(np.int64),
        teams=teams, stats=stats, neutral=_figures(frame, ["neutral"])[:, 0] == 1,
        closing=odds[:, 0], early=odds[:, 1], line=_figures(frame, ["home_line"])[:, 0],
    )  # fmt: skip
    return label, games.where(games.season <= (last_season or season.max()))


def load_box_scores(data_dir: Path, games: Games, aliases: Aliases | None = None) -> BoxScores | None:
    """The box scores of these games, under the games' team names."""
    with connect(data_dir) as history:
        frame = stored(history, "player_box", ["date", "team", "player", *BOX_STATS])
    teams = np.unique(games.teams).tolist()
    names = {name: find_team(name, teams, aliases, games.sport) for name in set(frame.team)}
    frame = frame.assign(team=frame.team.map(names)).dropna(subset="team").sort_values(["date", "team", "player"])
    played = pd.MultiIndex.from_arrays([games.day.repeat(2), games.teams.ravel()])
    frame = frame[pd.MultiIndex.from_arrays([_days(frame), frame.team]).isin(played)]
    if frame.empty:
        return None
    return BoxScores(
        day=_days(frame),
        team=frame.team.to_numpy(str),
        player=frame.player.to_numpy(str),
        stats=_figures(frame, list(BOX_STATS)),
    )


def _choose(frame: pd.DataFrame, wanted: str | None) -> tuple[str, str]:
    if frame.empty:
        raise InputError("the history has no past results; add some with `inplay import FILE`")
    choices = {
        (column, name.casefold()): name for column in ("league", "sport") for name in sorted(frame[column].unique())
    }
    if wanted is None and frame.sport.nunique() == 1:
        wanted = frame["league" if frame.league.nunique() == 1 else "sport"].iloc[0]
    word = (wanted or "").casefold()
    for name in (word, _LEAGUE_CODES.get(word.replace("-", " "), "").casefold()):
        for column in ("league", "sport"):
            if (column, name) in choices:
                return column, choices[column, name]
    listed = ", ".join({name.casefold(): name for name in reversed(choices.values())}.values())
    raise InputError(
        f"{f'no results of {wanted!r} are' if wanted else 'several sports are'} imported; name one of {listed}"
    )


def _one_spelling(teams: Names, day: Whole, sport: str, aliases: Aliases | None) -> Names:
    """Give each of a league's teams its latest name. Names that ever play on the same day are different teams."""
    which, names = pd.factorize(teams.ravel()[::-1])
    spellings = defaultdict(list)
    for number, name in enumerate(names):
        spellings[team_key(name, aliases, sport)].append(number)
    for numbers in (numbers for numbers in spellings.values() if len(numbers) > 1):
        days = np.concatenate([np.unique(day.repeat(2)[::-1][which == number]) for number in numbers])
        if len(np.unique(days)) == len(days):
            names[numbers] = names[numbers[0]]
    return np.array(names[which[::-1]], dtype=np.str_).reshape(-1, 2)


def _fill_seasons(given: Array, day: Whole) -> Array:
    """Infer the seasons that no file gave, numbered as the given ones are."""
    inferred, known = infer_seasons(day), ~np.isnan(given)
    shift = np.round(np.median((given - inferred)[known])) if known.any() else 0
    return np.where(known, given, inferred + shift)


def _days(frame: pd.DataFrame) -> Whole:
    return frame.date.to_numpy("datetime64[D]").astype(np.int64)


def _figures(frame: pd.DataFrame, columns: list[str]) -> Array:
    return frame[columns].astype("Float64").to_numpy(np.float64, na_value=np.nan, copy=True)
