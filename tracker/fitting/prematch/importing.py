"""Adding files of results to the history, so that a game is stored once however many files hold it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Final

import pandas as pd

from feeds.files.archives import files_in
from feeds.files.results import Batch, Options
from feeds.files.results.layouts import BOX_COLUMNS, OWN_LAYOUT, UNKNOWN_SPORT
from models.errors import InputError
from models.teams import Likeness, likeness
from storage.history import connect, store_imported
from tracker.fitting.prematch.past import stored

SUFFIXES: Final = frozenset((".csv", ".tsv", ".parquet", ".xlsx", ".xls"))
_IDENTITY: Final = ["league", "date", "home", "away"]
_SCORE: Final = ["home_score", "away_score"]
_CLOSING: Final = ["odds_home", "odds_draw", "odds_away"]
_KNOWN: Final = ["game", "sport", *_IDENTITY, *_SCORE, *_CLOSING, "source"]


def tables_in(paths: Iterable[Path], warn: Callable[[str], None]) -> Iterator[Path]:
    """The files named, and the tables in and below the folders named."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        files = sorted(map(Path, files_in(str(path), warn)))
        tables = (file for file in files if SUFFIXES & set(map(str.lower, file.suffixes)))
        if not (found := [file for file in tables if not file.name.startswith("~")]):  # Excel's lock files
            raise InputError(f"{path}: the folder has no CSV, Parquet or workbook files")
        yield from found


def store_box_scores(data_dir: Path, batches: Sequence[Batch]) -> int:
    """Returns how many rows are new."""
    return store_imported(data_dir, "player_box", pd.concat([batch.rows for batch in batches]), BOX_COLUMNS)


def store_games(data_dir: Path, batches: Sequence[Batch], options: Options) -> tuple[pd.DataFrame, int]:
    """Returns the games under the names that they are stored by, and how many are new."""
    with connect(data_dir) as connection:
        known = stored(connection, "results", _KNOWN)
    published = [batch.rows for batch in batches if batch.layout != OWN_LAYOUT]
    frames = [pd.concat(published)] if published else []
    aligned = []
    for frame in frames + [batch.rows for batch in batches if batch.layout == OWN_LAYOUT]:
        aligned.append(_align(frame.drop_duplicates(_IDENTITY, keep="last").reset_index(drop=True), known, options))
        known = pd.concat([known, aligned[-1][_KNOWN]]).drop_duplicates("game", keep="last")
    games = pd.concat(aligned)
    if games["game"].duplicated().any():
        games = games.groupby("game", as_index=False, sort=False).last()  # each column's last value that isn't empty
    games = games.astype(dict.fromkeys([*_SCORE, "season"], "Int64") | {"neutral": "boolean"})
    # A game of no known sport takes its league's, even if it was stored before that was known.
    sports = known[known.sport != UNKNOWN_SPORT].groupby("league").sport.last().to_dict()
    unknown = known[(known.sport == UNKNOWN_SPORT) & known.league.isin(list(sports))]
    added = store_imported(data_dir, "results", games, ["game"])
    store_imported(data_dir, "results", unknown[["game", "date"]].assign(sport=unknown.league.map(sports)), ["game"])
    return games.assign(sport=[sports.get(*pair) for pair in zip(games.league, games.sport, strict=True)]), added


def _align(new: pd.DataFrame, known: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Give each game the id and the names that it is known by."""
    spellings = {name.casefold(): name for name in [*new.league.value_counts().index[::-1], *known.league.unique()]}
    new = new.assign(date=new.date.astype("datetime64[s]"), league=new.league.str.casefold().map(spellings))
    pairs = _pairs(new, known)
    for _ in range(2):  # names learnt from the plain matches settle the rest
        new = _adopt_names(new, pairs, known, options)
        pairs = _pairs(new, known)
    old = pairs.set_index("index").reindex(new.index)
    new["game"] = old["game"].fillna(new.league + " " + new.date.astype(str) + " " + new.home + " v " + new.away)
    for name in ("date", "home", "away", *([] if options.league else ["league"])):
        new[name] = old[f"{name}_old"].fillna(new[name])
    if not options.sport:
        new["sport"] = old.sport_old.where(old.sport_old != UNKNOWN_SPORT).fillna(new.sport)
    # A publisher's file says which odds are closing prices, so it outranks a file that only has "odds".
    outranked = (new.source == OWN_LAYOUT) & old.source_old.notna() & (old.source_old != OWN_LAYOUT)
    for name in _CLOSING:
        new[name] = new[name].mask(outranked & old.odds_home_old.notna(), old[f"{name}_old"].astype(float))
    new.loc[outranked, "source"] = old.source_old[outranked]
    return new


def _pairs(new: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Games on both sides: the same league, date and teams, or else like names with the same score within a day."""
    ours = new[_KNOWN[1:]].reset_index()
    theirs = known.rename(columns={name: f"{name}_old" for name in _KNOWN[1:]})

    def joined(rows: pd.DataFrame, on: list[str]) -> pd.DataFrame:
        return rows.merge(theirs, left_on=on, right_on=[f"{name}_old" for name in on])

    exact = joined(ours, _IDENTITY)
    ours, theirs = ours[~ours["index"].isin(exact["index"])], theirs[~theirs.game.isin(exact.game)]
    if (ours.source == "football-data").all():  # its own files never differ over a name
        theirs = theirs[theirs.source_old != "football-data"]
    near = pd.concat(joined(ours.assign(date=ours.date + pd.Timedelta(days=d)), ["date", *_SCORE]) for d in (0, 1, -1))
    columns = (near[name].tolist() for name in ("sport_old", "home", "home_old", "away", "away_old"))
    in_file = {*new.home.unique(), *new.away.unique()}

    @cache
    def alike(name: str, old: str, sport: str) -> Likeness:
        """Two names that one file tells apart are two teams."""
        return Likeness.DIFFERENT if name != old and old in in_file else likeness(name, old, None, sport)

    fits = [(alike(a, b, sport), alike(c, d, sport)) for sport, a, b, c, d in zip(*columns, strict=True)]
    # A team plays once a day, so within a league and a day one name is enough.
    one_day = ((near.league == near.league_old) & (new.date[near["index"]].to_numpy() == near.date_old)).tolist()
    same = [min(fit) > 0 or (day and max(fit) is Likeness.SAME) for fit, day in zip(fits, one_day, strict=True)]
    return pd.concat([exact, near.loc[same]]).drop_duplicates("index").drop_duplicates("game")


def _adopt_names(new: pd.DataFrame, pairs: pd.DataFrame, known: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Carry the stored names of matched games over to the file's other games, so that no team's history is split."""
    new = new.copy()
    for (league, old_league), matched in pairs.groupby(["league", "league_old"]):
        rows = new.league == league
        span = known.date[known.league == old_league]
        if len(matched) < 0.8 * (rows & new.date.between(span.min(), span.max())).sum():
            continue  # the file's league is more than the stored one
        written, usual = (pd.concat([matched[f"home{end}"], matched[f"away{end}"]]) for end in ("", "_old"))
        names = dict(pair for pair, _ in reversed(Counter(zip(written, usual, strict=True)).most_common()))
        for side in ("home", "away"):
            new.loc[rows, side] = new.loc[rows, side].map(names).fillna(new[side])
        if not options.league:
            new.loc[rows, "league"] = str(old_league)
        if not options.sport and (sport := matched.sport_old.iloc[0]) != UNKNOWN_SPORT:
            new.loc[rows, "sport"] = sport
    return new
