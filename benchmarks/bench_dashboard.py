"""The dashboard starting up, and seeking in a replay."""

import time
from collections.abc import Iterable, Iterator
from random import Random

from benchmarks.bench_live import COLUMNS, LINES, terminal
from benchmarks.measure import DATA, INPLAY, Row
from models.events import Tick
from tracker.dashboard.pages.frame import framed
from tracker.dashboard.pages.game import GamePage
from tracker.dashboard.view import View
from tracker.demo import demo_ticks
from tracker.engine import EngineSetup
from tracker.replay import open_recordings
from tracker.viewing.playback import Playback

RECORDINGS = ("betfair/basic/middlesbrough_v_man_city_2017-04-30.bz2", "betfair/ladder/nba_cle_at_min_1.166811431.bz2")


def seek_rows(name: str, ticks: Iterable[Tick]) -> Iterator[Row]:
    """A seek is timed until its game screen is drawn. Only the part that has been read ahead can be reached at once."""
    began_s, playback = time.perf_counter(), Playback(ticks, EngineSetup())
    while playback.advance(0):
        pass
    yield Row(f"replay of {name}: reading all of it ahead, once", time.perf_counter() - began_s)
    view, times, rng = View(playback), [], Random(0)
    for _ in range(30):
        began_s = time.perf_counter()
        playback.seek_share(rng.random())
        view.begin_frame(began_s)
        view.open_game(next(iter(view.state.games)))
        framed(view, GamePage(view), COLUMNS, LINES)
        times.append(time.perf_counter() - began_s)
    yield Row(f"replay of {name}: slowest of 30 seeks (limit 1 s)", max(times))


def rows() -> Iterator[Row]:
    starts = []
    for _ in range(3):
        began_s = time.monotonic()
        with terminal(*INPLAY, "demo") as screen:
            screen.watch(30, "Everton")
            starts.append(time.monotonic() - began_s)
    yield Row("inplay demo: to the first screen with games on it (limit about 1 s)", min(starts))
    yield from seek_rows("the demo", demo_ticks())
    for path in (DATA / "inplay" / name for name in RECORDINGS):
        if path.exists():
            yield from seek_rows(path.name, open_recordings([path]))
