"""Timing shared by the benchmarks. Each benchmark module has `rows()`, which yields `Row`s."""

import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("INPLAY_BENCH_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
INPLAY = (sys.executable, "-m", "tracker")


@dataclass(frozen=True)
class Row:
    """One measurement, in seconds unless `unit` says otherwise. With a peer, `target` is the ratio aimed for."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    unit: str = "s"


def per_call(function: Callable[[], object], repeats: int = 5) -> float:
    """The best time for one call, each repeat being long enough to time."""
    timer = timeit.Timer(function)
    calls, _ = timer.autorange()
    return min(timer.repeat(repeats, calls)) / calls


def whole_process(*command: object, repeats: int = 3, before: Callable[[], object] = lambda: None) -> float:
    """The best wall time of a command, start-up included. `before` runs untimed ahead of each repeat."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    times = []
    for _ in range(1 + repeats):  # the first run may have to compile bytecode, which pip does on installing
        before()
        start = time.perf_counter()
        subprocess.run([str(word) for word in command], check=True, capture_output=True, env=environment)
        times.append(time.perf_counter() - start)
    return min(times[1:])
