"""Adding files of results to the history, so that a game is stored once however many files hold it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Final

import pandas as pd

from feeds.files.archives import files_in
from feeds.files.results import Batch, Options
from feeds.files.results.layouts import BOX_COLUMNS, MEETING, OWN_LAYOUT, UNKNOWN_SPORT
from models.errors import InputError
from models.identity import free_name, other_side
from storage.history import connect, store_imported
from tracker.fitting.prematch.datasets import stored
from tracker.fitting.prematch.matching import Match, match_results

SUFFIXES: Final = frozenset((".csv", ".tsv", ".parquet", ".xlsx", ".xls"))
_IDENTITY: Final = ["league", "date", "home", "away"]
_SCORE: Final = ["home_score", "away_score"]
_CLOSING: Final = ["odds_home", "odds_draw", "odds_away"]
_KNOWN: Final = ["game", "sport", *_IDENTITY, *_SCORE, *_CLOSING, "early_home", "early_away", "source"]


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
        aligned.append(
            _align(frame.drop_duplicates([*_IDENTITY, MEETING], keep="last").reset_index(drop=True), known, options)
        )
        known = pd.concat([known, aligned[-1][_KNOWN]]).drop_duplicates("game", keep="last", ignore_index=True)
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
    matches = match_results(new, known)
    for _ in range(2):  # names learnt from the plain matches settle the rest
        adopted = _adopt_names(new, matches, known, options)
        if not adopted.equals(new):
            new, matches = adopted, match_results(adopted, known)
    new = _turned(new, [match.new.place for match in matches if match.turned])
    old = known.iloc[[match.old.place for match in matches]].add_suffix("_old")
    old = old.set_axis([match.new.place for match in matches]).reindex(new.index)
    new["game"] = _ids(new, old.game_old, set(known.game))
    new = new.drop(columns=MEETING)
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


def _ids(new: pd.DataFrame, stored_ids: "pd.Series[str]", taken: set[str]) -> list[str]:
    """A new game is named by its league, date and teams. The second of a doubleheader gains a number."""
    ids = []
    for stored_id, name in zip(
        stored_ids, new.league + " " + new.date.astype(str) + " " + new.home + " v " + new.away, strict=True
    ):
        ids.append(stored_id if isinstance(stored_id, str) else free_name(name, taken))
        taken.add(ids[-1])
    return ids


def _turned(new: pd.DataFrame, places: list[int]) -> pd.DataFrame:
    """Exchange home and away in these rows, so that each team keeps its own score, figures and price."""
    result = new.copy()
    for name in new.columns if places else ():
        opposite = other_side(name)
        if opposite in new:
            result.loc[places, name] = new.loc[places, opposite]
    result.loc[places, "home_line"] *= -1
    return result


def _adopt_names(new: pd.DataFrame, matches: Sequence[Match], known: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Carry the stored names of matched games over to the file's other games, so that no team's history is split."""
    new = new.copy()
    by_leagues: dict[tuple[str, str], list[Match]] = defaultdict(list)
    for match in matches:
        by_leagues[match.new.league, match.old.league].append(match)
    for (league, old_league), matched in by_leagues.items():
        rows = new.league == league
        span = known.date[known.league == old_league]
        if len(matched) < 0.8 * (rows & new.date.between(span.min(), span.max())).sum():
            continue  # the file's league is more than the stored one
        spellings = Counter(
            pair
            for row, old, turned in matched
            for pair in zip((row.home, row.away), (old.away, old.home) if turned else (old.home, old.away), strict=True)
        )
        names = dict(pair for pair, _ in reversed(spellings.most_common()))
        for side in ("home", "away"):
            new.loc[rows, side] = new.loc[rows, side].map(names).fillna(new[side])
        if not options.league:
            new.loc[rows, "league"] = old_league
        if not options.sport and (sport := matched[0].old.sport) != UNKNOWN_SPORT:
            new.loc[rows, "sport"] = sport
    return new
