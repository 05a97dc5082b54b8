"""Writes a new folder from the rows of others: to merge them, to leave rows out, or to give a game another id."""

import os
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, NamedTuple

from msgspec.structs import replace

from models.rows import LATEST_BY, USER
from storage.disk import make_folder, sync_folder, unique_name, writing
from storage.history.catalogue import Entry
from storage.history.overlap import Cut
from storage.history.runs import (
    FEEDS,
    FORMAT,
    MANIFEST,
    Manifest,
    Run,
    Segment,
    history_folder,
    run_folder,
    write_manifest,
)
from storage.history.scans import literal, quoted, rows_in, series, upkeep_connection, values
from storage.history.schema import GAME_TABLES, TABLES, column_names
from storage.history.survey import Holder
from storage.history.turning import turned

_ROW_GROUP: Final = 32_768  # a query for one game reads one or two of these


class Folder(NamedTuple):
    """A folder of ended runs: what the catalogue says of it, and what it says of itself."""

    entry: Entry
    runs: tuple[Run, ...]


class Renaming(NamedTuple):
    """The id that a game is to be stored under, and whether to exchange its sides."""

    name: str
    turn: bool


@dataclass
class Edits:
    """What is to change in some runs' rows."""

    dropped: set[Holder] = field(default_factory=set)
    cuts: list[Cut] = field(default_factory=list)
    renamed: dict[Holder, Renaming] = field(default_factory=dict)

    @property
    def runs(self) -> set[str]:
        return {run for run, _ in (*self.dropped, *self.renamed)} | {cut.run for cut in self.cuts}

    def empties(self, run: Run) -> bool:
        return bool(run.games) and all((run.run, game) in self.dropped for game in run.games)


def rewrite(data_dir: Path, sources: Sequence[Folder], edits: Edits, lost: Sequence[Segment] = ()) -> Folder | None:
    """The new folder, which no query sees until the catalogue has it, or None if nothing is left.

    `lost` are damaged segments. The new folder goes on listing them, so that their absence is still told.
    """
    runs = [run for source in sources for run in source.runs if not edits.empties(run)]
    if not runs:
        return None
    name = unique_name()
    draft = history_folder(data_dir) / "drafts" / name
    entries = [source.entry for source in sources]
    segments = list(lost)
    left: set[Holder] = set()
    with writing(draft), upkeep_connection(data_dir) as connection:
        make_folder(draft)
        for table in TABLES:
            if rows := rows_in(data_dir, entries, table):
                path = draft / f"{table}.{name.replace('.', '')}-1.parquet"  # as sealed segments do, it ends in a digit
                query = _edited(table, rows, edits, [run.run for run in runs])
                options = f"COMPRESSION zstd, ROW_GROUP_SIZE {_ROW_GROUP}"
                ((count,),) = connection.execute(f"COPY ({query}) TO {literal(path)} ({options})").fetchall()
                if count and edits.cuts and table != "parameters":
                    holders = f"SELECT DISTINCT run, {_game(table)} FROM ({query})"
                    left.update(connection.execute(holders).fetchall())
                segments += _keep(path, count)
        described = (_described(run, edits, None if lost else left) for run in runs)
        kept = tuple(new for old, new in zip(runs, described, strict=True) if new.games or not old.games)
        if not kept:
            return None
        manifest = write_manifest(draft / MANIFEST, Manifest(FORMAT, kept, tuple(segments)))
        make_folder(run_folder(data_dir, name).parent)
        draft.rename(run_folder(data_dir, name))
        sync_folder(run_folder(data_dir, name).parent)
    return Folder(Entry(name, live=False, files=(*segments, manifest)), kept)


def _keep(path: Path, rows: int) -> list[Segment]:
    """Make a file that DuckDB wrote private, and wait until it is on the disk."""
    if not rows:
        path.unlink()
        return []
    path.chmod(0o600)
    with path.open("r+b") as file:
        os.fsync(file.fileno())
        return [Segment.of(path.name, rows, file.read())]


def _described(run: Run, edits: Edits, left: set[Holder] | None) -> Run:
    """`left` has the games that still have rows after the cuts, where that is known."""
    games = {}
    for name, game in run.games.items():
        if (run.run, name) in edits.dropped or (edits.cuts and left is not None and (run.run, name) not in left):
            continue
        if renaming := edits.renamed.get((run.run, name)):
            game = copy(game)
            game.given = game.given or (name if renaming.name != name else None)
            if renaming.turn:
                game.home, game.away = game.away, game.home
                game.prices = game.prices and -game.prices  # still the same for two replays of one file
        games[renaming.name if renaming else name] = game
    whole = len(games) == len(run.games) and all(cut.run != run.run for cut in edits.cuts)
    return replace(run, games=games, fingerprint=run.fingerprint if whole else "")  # or a resumed replay would skip it


def _game(table: str) -> str:
    return "game" if table in GAME_TABLES else literal(FEEDS)


def _edited(table: str, rows: str, edits: Edits, runs: Sequence[str]) -> str:
    """A table's rows after the edits, each game's together and in the order in which they were stored."""
    wanted = values([[run] for run in runs], run="VARCHAR")
    rows = f"(SELECT *, {_game(table)} AS holder FROM {rows} SEMI JOIN {wanted} USING (run))"
    if table != "parameters":
        if edits.dropped:
            dropped = values(list(edits.dropped), run="VARCHAR", holder="VARCHAR")
            rows = f"(FROM {rows} ANTI JOIN {dropped} USING (run, holder))"
        rows = _without_cuts(table, rows, edits.cuts)
    if table in GAME_TABLES and edits.renamed:
        rows = _renamed(table, rows, edits.renamed)
    selected = quoted([*column_names(table), "run", "live"])
    return f"SELECT {selected} FROM {rows} {_only_latest(table)} ORDER BY holder, run, file, place"


def _without_cuts(table: str, rows: str, cuts: Sequence[Cut]) -> str:
    if not (own := [cut for cut in cuts if cut.table == table or (not cut.table and table != "quotes")]):
        return rows
    listed = values(
        [(cut.run, cut.game, cut.first, cut.last, cut.series, cut.spared) for cut in own],
        run="VARCHAR", game="VARCHAR", first="BIGINT", last="BIGINT", series="VARCHAR", spared="VARCHAR[]",
    )  # fmt: skip
    which = f"cut.series = {series(table)}" if table == "quotes" else f"NOT list_contains(spared, {series(table)})"
    if table == "bets":
        which += f" AND ground <> {literal(USER)}"
    return f"""(FROM {rows} r ANTI JOIN {listed} cut
        ON cut.run = r.run AND cut.game = r.holder AND epoch_us(ts) BETWEEN cut.first AND cut.last AND {which})"""


def _renamed(table: str, rows: str, renamed: Mapping[Holder, Renaming]) -> str:
    changes = [(*holder, *renaming) for holder, renaming in renamed.items()]
    listed = values(changes, run="VARCHAR", game="VARCHAR", new_name="VARCHAR", turn="BOOLEAN")
    others = [
        f'if(turn, {turned(table, name)}, "{name}") AS "{name}"' for name in column_names(table) if name != "game"
    ]
    return f"""(SELECT {", ".join(others)}, coalesce(new_name, game) AS game, coalesce(new_name, game) AS holder,
        run, live, file, place FROM {rows} LEFT JOIN {listed} USING (run, game))"""


def _only_latest(table: str) -> str:
    """Drops the versions of a row that no table shows."""
    key = {"games": (), "bets": ("bet", "ts", "revision"), **LATEST_BY}.get(table)
    if key is None:
        return ""
    order = f"{'updated' if table == 'bets' else 'ts'} DESC, file DESC, place DESC"
    return f"QUALIFY row_number() OVER (PARTITION BY {quoted(('run', 'game', *key))} ORDER BY {order}) = 1"
