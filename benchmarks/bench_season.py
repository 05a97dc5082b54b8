"""Replaying real NBA games with model, signals and history: beside version 0.1, and at ten times the games.

Set INPLAY_BENCH_BASE to a checkout of version 0.1, commit b2dd3f6. Each command is long, so it is run once.
"""

import gzip
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.measure import DATA, Row, one_run, peak_memory_mb, replay_command

BASE = os.environ.get("INPLAY_BENCH_BASE")
MARKETS = DATA / "markets"
TARGETS = {"one core": (("--jobs", 1), 3), "every core": ((), 5)}


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as name:

        def replay(prices: Path, plays: Path, *options: object) -> tuple[object, ...]:
            return replay_command(Path(mkdtemp(dir=name)), prices, "--state", plays, *options)

        base = Path(BASE).resolve() if BASE else None
        prices, plays = files_of("nba_minutes")
        few = a_tenth(prices, plays, Path(name))
        for checkout in {None, base}:
            one_run(*replay(*few), checkout=checkout)  # to compile the bytecode
        for games in ("nba_minutes", "nba_moves"):
            theirs = one_run(*replay(*files_of(games)), checkout=base) if base else None
            for cores, (options, target) in TARGETS.items():
                ours = one_run(*replay(*files_of(games), *options))
                yield Row(f"replay {games} with its plays, {cores}", ours, "0.1" if base else "", theirs, target)
        small, large = (peak_memory_mb(*replay(*files, "--jobs", 1)) for files in (few, (prices, plays)))
        work = f"peak memory, all of nba_minutes ({large:.0f} MB) over a tenth of it ({small:.0f} MB) (limit 1.3)"
        yield Row(work, large / small, unit="×")


def files_of(games: str) -> tuple[Path, Path]:
    return MARKETS / f"{games}.prices.csv.gz", MARKETS / f"{games}.plays.csv.gz"


def a_tenth(prices: Path, plays: Path, folder: Path) -> tuple[Path, Path]:
    """Copies with the first tenth of the games, whose id is the second column."""
    games = list(dict.fromkeys(row.split(b",")[1] for row in gzip.decompress(prices.read_bytes()).splitlines()[1:]))
    kept = set(games[: round(len(games) / 10)])
    for path in (prices, plays):
        header, *body = gzip.decompress(path.read_bytes()).splitlines(keepends=True)
        (folder / path.name).write_bytes(gzip.compress(header + b"".join(r for r in body if r.split(b",")[1] in kept)))
    return folder / prices.name, folder / plays.name
