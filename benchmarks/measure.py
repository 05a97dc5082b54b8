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
_PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))
"""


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


def output_of(*command: object, checkout: Path | None = None) -> str:
    """Run a command as an installed one runs, with its bytecode cached. `checkout` has other source to run."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    if checkout:
        environment["PYTHONPATH"] = str(checkout)
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True, env=environment, cwd=checkout).stdout


def one_run(*command: object, checkout: Path | None = None) -> float:
    """The wall time of a command, start-up included."""
    start = time.perf_counter()
    output_of(*command, checkout=checkout)
    return time.perf_counter() - start


def whole_process(*command: object, repeats: int = 3, before: Callable[[], object] = lambda: None) -> float:
    """The best wall time of a command. `before` runs untimed ahead of each repeat."""
    times = []
    for _ in range(1 + repeats):  # the first run may have to compile bytecode, which pip does on installing
        before()
        times.append(one_run(*command))
    return min(times[1:])


def peak_memory_mb(*command: object) -> float:
    """Of the command's largest process. A small one starts it, since a child is charged with its parent's peak."""
    return float(output_of(sys.executable, "-c", _PEAK_MEMORY, *command))


def replay_command(data_dir: Path, *arguments: object) -> tuple[object, ...]:
    return (*INPLAY, "replay", *arguments, "--headless", "--data-dir", data_dir)
