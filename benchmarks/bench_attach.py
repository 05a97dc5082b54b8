"""`inplay attach` on a recorder that is six hours into a busy day, and what attaching costs that recorder.

The recorder is the real one, with generated Polymarket messages in place of the sockets. The six hours are played at
once: 200 games are listed, one starts every 150 s, and about 50 are in play at the end. Then the games in play get
1,000 ticks a second in real time.
"""

import asyncio
import gc
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.bench_live import RATE, HurriedClock, Market, terminal
from benchmarks.bench_soak import MOVING_SHARE
from benchmarks.measure import INPLAY, Row
from models.events import SECOND_NS
from tracker.live.runtime import Runtime
from tracker.settings import Settings
from tracker.viewing.earlier import earlier_histories
from tracker.viewing.live import LiveRun

GAMES, BETWEEN_STARTS_S, DAY_S, STEP_S = 200, 150, 6 * 3600, 10
RELIST_S, WATCH_S = 1800, 6


def record_a_day(folder: Path) -> None:
    """The recorder's process. It notes each message's delay, and the CPU that it spends on anything else."""
    clock, settings = HurriedClock(), Settings(data_dir=str(folder))
    clock.ahead_ns = -DAY_S * SECOND_NS
    runtime = Runtime(settings, clock=clock)
    live, samples = LiveRun(runtime, settings), []

    ids: list[str] = []  # each game's, as the engine knows it

    def in_play(market: Market) -> bool:
        game = runtime.engine.games.get(ids[market.number])
        return clock.now_ns() >= market.start_ns and game is not None and game.state.status != "final"

    async def send_all() -> None:
        first_ns, markets = clock.now_ns(), []
        for number in range(GAMES):
            markets.append(Market(number, first_ns + (number + 1) * BETWEEN_STARTS_S * SECOND_NS, runtime.links[0]))
            ids.append(next(reversed(runtime.engine.games)))
            markets[-1].report()
        for second in range(0, DAY_S, STEP_S):
            clock.ahead_ns = first_ns + second * SECOND_NS - time.time_ns()
            for market in markets:
                if second % RELIST_S == 0 and (in_play(market) or clock.now_ns() < market.start_ns):
                    market.announce()
                if in_play(market):
                    if second % 100 == 0:
                        market.report()
                    for _ in range(len(market.picks) if second % 100 == 0 else 1):
                        market.move(share=1)
                elif clock.now_ns() < market.start_ns and (second // STEP_S + market.number) % 20 == 0:
                    market.move(share=1)
            await asyncio.sleep(0)
        playing = [market for market in markets if in_play(market)]
        points = sum(len(one.before.rows) + len(one.during.rows) for one in live.state.histories.values())
        assert playing, "no game is in play"
        (folder / "ready").write_text(json.dumps([len(runtime.engine.games), len(playing), points]))
        began_s, sent, feeding_s = time.monotonic(), 0, 0.0
        while not (folder / "enough").exists():
            cpu_s, until_s = time.thread_time(), time.monotonic() + 0.002
            late_s = time.monotonic() - began_s - sent / RATE
            while began_s + sent / RATE <= time.monotonic() < until_s:
                playing[sent % len(playing)].move(MOVING_SHARE)
                sent += 1
            feeding_s += time.thread_time() - cpu_s
            samples.append((time.monotonic(), time.thread_time() - feeding_s, max(late_s, 0)))
            await asyncio.sleep(max(began_s + sent / RATE - time.monotonic(), 0))
        live.stop()
        await asyncio.Event().wait()

    runtime.transports = [lambda link, decoder: link.spawn("generator", send_all)]
    live.on_trouble = print
    gc.freeze()  # as `inplay record` does
    asyncio.run(live.run())
    (folder / "found.json").write_text(json.dumps(samples))


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, waits = Path(name), []
        with subprocess.Popen([sys.executable, "-m", "benchmarks.bench_attach", name]) as recorder:
            try:
                while not (folder / "ready").exists():
                    assert recorder.poll() is None
                    time.sleep(0.5)
                spans = {"no screen": (time.monotonic(), time.monotonic() + WATCH_S)}
                time.sleep(WATCH_S)
                for _ in range(3):
                    began_s = time.monotonic()
                    with terminal(*INPLAY, "attach", "--data-dir", name) as screen:
                        screen.watch(60, "to win")
                        waits.append(time.monotonic() - began_s)
                        spans["a screen attached"] = (time.monotonic(), time.monotonic() + screen.watch(WATCH_S))
            finally:
                (folder / "enough").touch()
        games, playing, points = json.loads((folder / "ready").read_text())
        times, other_s, late_s = np.array(json.loads((folder / "found.json").read_text())).T
        began_s = time.perf_counter()
        restored = earlier_histories(folder, time.time_ns())
        restoring_s = time.perf_counter() - began_s
    work = f"attach, six hours in ({games} games, {playing} in play, {points:,} chart points)"
    yield Row(f"{work}: command to the board with its chart, slowest of 3 (limit 3 s)", max(waits))
    for what, span in spans.items():
        share = 100 * float(np.diff(np.interp(span, times, other_s))[0]) / WATCH_S
        yield Row(f"recorder with {what}: all but decoding and the engine", share, unit="% of a core")
        delays = late_s[(span[0] < times) & (times < span[1])]
        yield Row(f"recorder with {what}: a tick's wait, 99th percentile", float(np.quantile(delays, 0.99)))
    yield Row(f"a restarted recorder reads back the charts of {len(restored)} games, in the background", restoring_s)


if __name__ == "__main__":
    record_a_day(Path(sys.argv[1]))
