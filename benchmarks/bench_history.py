"""The history at scale: 50 million quotes from 400 runs, and the cost of writing."""

import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb
from msgspec.structs import replace

from benchmarks.measure import INPLAY, Row, whole_process
from models.events import SECOND_NS
from models.rows import GameRow, QuoteRow, Rows
from storage.history import HistoryWriter, connect, runs, upkeep

RUNS = 400
QUOTES_PER_RUN = 125_000
START_NS = 1_700_000_000 * SECOND_NS


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        data_dir = Path(scratch)
        game = one_game()
        start = time.process_time()
        with HistoryWriter(data_dir, live=False) as writer:
            for first in range(0, QUOTES_PER_RUN, 1000):
                writer.write(Rows(games=game.games if first == 0 else [], quotes=game.quotes[first : first + 1000]))
        yield Row("history: write one quote", (time.process_time() - start) / QUOTES_PER_RUN)
        yield from commands(data_dir, "125,000 quotes")
        multiply(data_dir, writer.run)
        with connect(data_dir) as history:
            assert history.execute("SELECT count(*) FROM quotes").fetchone() == (RUNS * QUOTES_PER_RUN,)
        yield from commands(data_dir, f"50 million quotes in {RUNS} runs")


def commands(data_dir: Path, size: str) -> Iterator[Row]:
    for work, words in {
        "inplay games": ["games"],
        "inplay query, one game": ["query", "SELECT selection, avg(odds) FROM quotes WHERE game = 'game-0' GROUP BY 1"],
        "inplay query, every quote": ["query", "SELECT venue, avg(odds) FROM quotes GROUP BY 1"],
    }.items():
        yield Row(f"{work}, {size}", whole_process(*INPLAY, *words, "--data-dir", data_dir))


def one_game() -> Rows:
    """Twenty totals markets, their prices on a random walk."""
    rng = random.Random(1)
    quotes, odds = [], 2.0
    for i in range(QUOTES_PER_RUN):
        odds = round(max(1.01, odds + rng.choice((-0.01, 0.01))), 2)
        prices = (odds, round(odds + 0.02, 2), rng.randrange(2, 900) / 2, rng.randrange(2, 900) / 2, None, 1 / odds)
        series = ("betfair", "total", "full", rng.choice(("over", "under")), rng.randrange(20) + 0.5)
        quotes.append(QuoteRow(START_NS + i * 50_000_000, "game-0", *series, *prices))
    known = {"ts_ns": START_NS, "game": "game-0", "sport": "soccer", "status": "final"}
    return Rows(games=[GameRow(**dict.fromkeys(GameRow.__struct_fields__) | known)], quotes=quotes)


def multiply(data_dir: Path, run: str) -> None:
    """Copy a run under other game ids, segment for segment, which is far quicker than replaying that many games."""
    source = runs.run_folder(data_dir, run)
    manifest = runs.read_json(source / runs.MANIFEST, runs.Manifest)
    (original,) = manifest.runs
    with duckdb.connect() as scratch:
        for number, segment in enumerate(manifest.segments):
            scratch.execute(f"CREATE TABLE t{number} AS FROM read_parquet(?)", [str(source / segment.file)])
        for copy in range(1, RUNS):
            folder, segments = runs.run_folder(data_dir, f"{run}-{copy}"), []
            folder.mkdir()
            for number, segment in enumerate(manifest.segments):
                renamed = scratch.sql(f"SELECT * REPLACE ('game-{copy}' AS game) FROM t{number}")
                renamed.write_parquet(str(folder / segment.file), compression="zstd")
                segments.append(runs.Segment.of(segment.file, segment.rows, (folder / segment.file).read_bytes()))
            described = replace(original, run=folder.name, games={f"game-{copy}": original.games["game-0"]})
            runs.write_manifest(folder / runs.MANIFEST, runs.Manifest(runs.FORMAT, (described,), tuple(segments)))
    upkeep.tidy(data_dir, wait=True)
