"""A year of use: a history of 1,000 runs and 10,000 games beside a new one, and one file replayed sixty times.

Times are the CPU time of a whole process, so that they mean something on a busy machine.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import duckdb
from msgspec.structs import replace

from benchmarks.measure import INPLAY, Row
from models.times import HOUR_NS
from storage.history import connect, runs, upkeep
from storage.history.runs import Manifest, Run, Segment
from storage.history.schema import GAME_TABLES, TIME, columns

RUNS = 1000
GAMES_PER_RUN = 10
HOURS_APART = 8
REPLAYS = 60
# Of the ten games' rows, so that the history is built in minutes. Fits and rankings read all that they would.
KEPT = {"quotes": "market = 'moneyline'", "signals": "stake > 0 OR hash(ts) % 10 = 0"}
# All that `inplay record` does before it connects to a feed.
START_RECORDING = """
import sys
from tracker.cli import record
from tracker.live.runtime import Runtime
from tracker.settings import Settings
from storage.history import HistoryWriter
HistoryWriter(Runtime(Settings(data_dir=sys.argv[1])).data_dir, live=True)"""


class Cost(NamedTuple):
    """What one process took."""

    cpu_s: float
    peak_mb: float


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        ticks, played, new, aged = (Path(scratch, name) for name in ("ticks.csv", "played", "new", "aged"))
        cost(*INPLAY, "simulate", "nba", "--games", GAMES_PER_RUN, "--bias", 0.2, "-o", ticks)
        yield from replaying_again(ticks, played)
        build(played, new, 1)
        build(played, aged, RUNS)
        yield from compare(new, aged)


def replaying_again(ticks: Path, data_dir: Path) -> Iterator[Row]:
    def measure(replays: int) -> tuple[Cost, Cost, float]:
        for _ in range(replays):
            replay = cost(*INPLAY, "replay", ticks, "--headless", "--jobs", 1, "--data-dir", data_dir)
        disk_mb = sum(path.stat().st_size for path in data_dir.rglob("*") if path.is_file()) / 2**20
        return replay, least(*INPLAY, "games", "--data-dir", data_dir), disk_mb

    (first, games_once, disk_once), (last, games, disk) = measure(1), measure(REPLAYS - 1)
    yield Row(f"the {REPLAYS}th replay of a file", last.cpu_s, "the first", first.cpu_s)
    yield Row("inplay games after them", games.cpu_s, "after one", games_once.cpu_s)
    yield Row("its memory", games.peak_mb, "after one", games_once.peak_mb, unit="MB")
    yield Row("the data folder", disk, "after one", disk_once, unit="MB")


def compare(new: Path, aged: Path) -> Iterator[Row]:
    with connect(new) as history:
        ((game,),) = history.execute("SELECT min(game) FROM games").fetchall()
    one_game = f"SELECT selection, avg(odds) FROM quotes WHERE game = '{game}' GROUP BY 1"
    page = new.with_name("report.html")
    for work, command in {
        "inplay query, one game": (*INPLAY, "query", one_game, "--data-dir"),
        "inplay report GAME": (*INPLAY, "report", game, "-o", page, "--data-dir"),
        "inplay report last": (*INPLAY, "report", "last", "-o", page, "--data-dir"),
        "the start of inplay record": (sys.executable, "-c", START_RECORDING),
    }.items():
        yield Row(f"{work}, {RUNS:,} runs", least(*command, aged).cpu_s, "one run", least(*command, new).cpu_s, 0.67)
    for words in ("fit live", "tipsters"):
        took = cost(*INPLAY, *words.split(), "--data-dir", aged)
        yield Row(f"inplay {words}, {RUNS:,} runs", took.cpu_s)
        yield Row("its memory", took.peak_mb, unit="MB")


def cost(*command: object) -> Cost:
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def least(*command: object) -> Cost:
    return min(cost(*command) for _ in range(4))


def build(played: Path, data_dir: Path, count: int) -> None:
    """Store the played games again and again as real ones, recorded live at later times under other ids."""
    upkeep.prepare(data_dir)
    games = {name: game for run in upkeep.stored_runs(played) for name, game in run.games.items()}
    with connect(played) as history:
        for table in GAME_TABLES:
            history.execute(
                f"CREATE TABLE my_{table} AS FROM {table} WHERE {KEPT.get(table, 'true')} ORDER BY game, ts"
            )
        history.execute("UPDATE my_games SET generated = false, league = 'nba'; UPDATE my_evidence SET excluded = NULL")
        for number in range(count):
            name, later_ns = f"run-{number:04}", number * HOURS_APART * HOUR_NS
            folder = runs.run_folder(data_dir, name)
            folder.mkdir(parents=True)
            segments = [one for table in GAME_TABLES for one in _copy(history, table, folder, number)]
            moved = {
                f"{number:04}-{id_}": replace(
                    game, first_ns=game.first_ns + later_ns, last_ns=game.last_ns + later_ns, generated=False
                )
                for id_, game in games.items()
            }
            run = Run(run=name, live=True, started_us=number, finished=True, games=moved)
            runs.write_manifest(folder / runs.MANIFEST, Manifest(runs.FORMAT, (run,), tuple(segments)))
            if number % 20 == 0 or number == count - 1:
                upkeep.tidy(data_dir, wait=True)


def _copy(history: duckdb.DuckDBPyConnection, table: str, folder: Path, number: int) -> list[Segment]:
    path = folder / f"{table}.000000001-000000001.parquet"
    later = (
        f'"{name}" + to_hours({number * HOURS_APART}) AS "{name}"'
        for _, name, kind, _ in columns(table)
        if kind == TIME
    )
    rows = f"SELECT * REPLACE ('{number:04}-' || game AS game, {', '.join(later)}) FROM my_{table}"
    ((count,),) = history.execute(f"COPY ({rows}) TO '{path}' (COMPRESSION zstd)").fetchall()
    return [Segment.of(path.name, count, path.read_bytes())] if count else []
