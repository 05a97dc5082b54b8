"""Start-up, the commands that no other benchmark times, and the engine with many games at once."""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from heapq import merge
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA, INPLAY, Row, whole_process
from models.simulation import World, play, random_match
from models.sports import NBA, SOCCER
from tracker.engine import Engine


def tick_time(games: int) -> float:
    """Engine time for one tick, with this many games in play together."""
    draws = [np.random.default_rng(number) for number in range(games)]
    matches = [random_match(str(number), (SOCCER, NBA)[number % 2], rng) for number, rng in enumerate(draws)]
    streams = [play(match, World(step_s=60), rng) for match, rng in zip(matches, draws, strict=True)]
    ticks, engine = list(merge(*streams, key=lambda tick: tick[0].ts_ns)), Engine()
    start = time.process_time()
    for tick in ticks:
        engine.process(tick)
        engine.drain()
    return (time.process_time() - start) / len(ticks)


def rows() -> Iterator[Row]:
    importing = whole_process(sys.executable, "-c", "import penaltyblog")
    yield Row("inplay --help", whole_process(*INPLAY, "--help"), "importing penaltyblog", importing, 5)
    yield Row("inplay demo --headless", whole_process(*INPLAY, "demo", "--headless", repeats=1))
    for games in (20, 200):
        yield Row(f"engine, a tick with {games} games at once", tick_time(games))
    with tempfile.TemporaryDirectory() as folder:
        scratch = ("--data-dir", Path(folder, "data"))

        def timed(*words: object) -> float:
            return whole_process(*INPLAY, *words, repeats=1)

        for games in (5, 50):
            path = Path(folder, f"{games}.csv")
            yield Row(f"inplay simulate games, {games} matches", timed("simulate", "--games", games, "-o", path))
            yield Row(f"inplay fit live, {games} matches", timed("fit", "live", path, "--dry-run", *scratch))
        for games in (2000, 20_000):
            took = timed("simulate", "tipsters", "--games", games, "-o", Path(folder, "tips.csv"))
            yield Row(f"inplay simulate tipsters, {games:,} games", took)
        for files, command in (
            ("soccer/football-data", ("fit", "prematch", "E0")),
            ("soccer/football-data", ("fit", "prematch", "soccer")),
            ("afl/quarters.parquet", ("fit", "margin", "afl")),
            ("nba/games.parquet", ("fit", "margin", "nba")),
        ):
            shutil.rmtree(scratch[1], ignore_errors=True)
            whole_process(*INPLAY, "import", DATA / "history" / files, *scratch, repeats=1)
            yield Row(f"inplay {' '.join(command)}", timed(*command, *scratch))
