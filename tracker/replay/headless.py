"""Plays ticks through an engine with no screen."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Final

from models.events import SECOND_NS, Tick
from models.rows import Rows
from tracker.engine import Engine, EngineSetup
from tracker.replay.parallel import drained
from tracker.replay.summary import Summary
from tracker.strategies import StrategyFile

LONGEST_WAIT_S: Final = 60.0  # of the recording's time: a longer silence is cut to this


def play(
    ticks: Iterable[Tick],
    setup: EngineSetup,
    on_rows: Callable[[Rows], None] | None = None,
    speed: float = math.inf,
    strategies: Sequence[StrategyFile] = (),
) -> Summary:
    """Run a new engine to the end of the ticks. `speed` is how many times faster than real time."""
    engine, summary = Engine(setup, [file.start() for file in strategies]), Summary()
    for rows in drained(engine, ticks) if speed == math.inf else drained(engine, _paced(ticks, speed), every=1):
        summary.add(rows)
        if on_rows:
            on_rows(rows)
    summary.add_engine(engine)
    return summary


def _paced(ticks: Iterable[Tick], speed: float) -> Iterator[Tick]:
    due_s, last_ns = time.monotonic(), None
    for tick in ticks:
        if last_ns is not None:
            due_s += min((tick[0].ts_ns - last_ns) / SECOND_NS, LONGEST_WAIT_S) / speed
            time.sleep(max(due_s - time.monotonic(), 0))
        last_ns = tick[0].ts_ns
        yield tick
