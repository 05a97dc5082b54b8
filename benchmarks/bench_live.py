"""A live run with the dashboard in a 200x60 pseudo-terminal: 50 games, and 1,000 ticks a second that all move a price.

The run is the real one, journal and history included, with generated Polymarket messages in place of the sockets.
Making those messages is counted with the decoding.
"""

import asyncio
import fcntl
import json
import os
import pty
import select
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

import msgspec
import numpy as np

from benchmarks.bench_soak import catalogue, score_frame
from benchmarks.measure import Row
from feeds.live.clock import Clock
from feeds.live.link import Link
from models.events import SECOND_NS, Prices, Tick
from models.simulation import random_match
from models.sports import NBA, SOCCER
from tests.servers import polymarket as wire
from tracker.cli import tune_process
from tracker.cli.watch import show_live
from tracker.live.runtime import Runtime
from tracker.settings import Settings

COLUMNS, LINES = 200, 60
GAMES, RATE = 50, 1000
WARM_UP_S = 1500  # of each game, played at once so that the charts are full
WATCH_S, KEYS = 6, 40


class HurriedClock(Clock):
    ahead_ns = 0

    def now_ns(self) -> int:
        return super().now_ns() + self.ahead_ns


class Market:
    """One game's books, which drift away from the truth so that there are signals to show."""

    def __init__(self, number: int, start_ns: int, link: Link) -> None:
        self.match = random_match(str(number), (SOCCER, NBA)[number % 2], np.random.default_rng(number), 0.0)
        self.number, self.start_ns, self.link, self.rng = number, start_ns, link, Random(number)
        self.event, self.picks = catalogue(self.match, number, start_ns)
        self.bids, self.aims, self.turn = dict.fromkeys(self.picks, 0), {}, 0
        self.announce()
        self.send("market 1", [wire.book(token, [0.01], [0.99]) for token in self.picks])

    def send(self, channel: str, message: object) -> None:
        self.link.emit(channel, msgspec.json.encode(message))

    def announce(self) -> None:
        self.send("events epl" if self.match.sport is SOCCER else "events nba", {"events": [self.event]})

    def report(self) -> None:
        now_ns = self.link.clock.now_ns()
        wall_s = (now_ns - self.start_ns) / SECOND_NS
        self.send("scores", score_frame(self.match.state(now_ns, wall_s), self.match, self.number))
        tilt = 0.3 * self.match.sport.margin_sd * max(wall_s, 0) / WARM_UP_S
        wins, loses = self.match.truth(wall_s, tilt).chances(tuple(self.picks.values()))
        cents = np.clip(np.round(100 * wins / (wins + loses)) - 1, 2, 95).astype(int).tolist()
        self.aims = dict(zip(self.picks, cents, strict=True))

    def move(self, share: float = 1.0) -> None:
        self.turn += 1
        token = list(self.picks)[self.turn % len(self.picks)]
        old = self.bids[token]
        moves = not old or self.rng.random() < share
        new = self.bids[token] = self.aims[token] + (self.aims[token] == old) if moves else old
        changes = [("BUY", old / 100, 0), ("SELL", (old + 2) / 100, 0)] * moves
        changes += [("BUY", new / 100, 900), ("SELL", (new + 2) / 100, 900 + self.turn)]
        best = new / 100, (new + 2) / 100
        self.send("market 1", wire.price_change([(token, *c) for c in changes], self.link.clock.now_ns(), best))


def run_under_load(folder: Path) -> None:
    """The watched process. It notes each message's delay from when it was due, and the CPU spent on anything else."""
    tune_process()
    clock = HurriedClock()
    runtime = Runtime(Settings(data_dir=str(folder), bell=False), clock=clock)
    found = {"sent": 0, "heard": 0, "delays": [], "cpu": []}

    def hear(tick: Tick) -> None:
        found["heard"] += any(isinstance(event, Prices) for event in tick)

    async def send_all() -> None:
        markets = [Market(number, clock.now_ns() + 60 * SECOND_NS, runtime.links[0]) for number in range(GAMES)]
        for second in range(0, WARM_UP_S, 2):
            clock.ahead_ns += 2 * SECOND_NS
            for market in markets if second % 100 == 0 else markets[:1]:
                market.report()
                for _ in range(len(market.picks) if second % 100 == 0 else 2):
                    market.move()
            await asyncio.sleep(0)
        (folder / "ready").touch()
        runtime.on_tick, began_s, feeding_s = hear, time.monotonic(), 0.0
        while not (folder / "enough").exists():
            cpu_s, until_s = time.thread_time(), time.monotonic() + 0.002
            while (due_s := began_s + found["sent"] / RATE) <= time.monotonic() < until_s:
                market = markets[found["sent"] % GAMES]
                if market.turn % 100 == market.number:
                    market.report()
                market.move()
                found["sent"] += 1
                found["delays"].append((due_s, time.monotonic() - due_s))
            feeding_s += time.thread_time() - cpu_s
            found["cpu"].append((time.monotonic(), time.process_time() - feeding_s, feeding_s))
            await asyncio.sleep(max(due_s - time.monotonic(), 0))
        await asyncio.Event().wait()

    runtime.transports = [lambda link, decoder: link.spawn("generator", send_all)]
    show_live(runtime, Settings(data_dir=str(folder), bell=False))
    assert len(runtime.engine.games) == GAMES and not runtime.engine.damage, runtime.engine.damage
    (folder / "found.json").write_text(json.dumps(found))


class Terminal:
    def __init__(self, end: int) -> None:
        self._end = end

    def watch(self, seconds: float, until: str = "") -> float:
        """Read what is drawn for so long, or until some text is. Returns the time that took."""
        began_s, seen = time.monotonic(), b""
        while (left_s := began_s + seconds - time.monotonic()) > 0:
            if select.select([self._end], [], [], left_s)[0]:
                seen = seen[-100:] + os.read(self._end, 1 << 16)
                if until and until.encode() in seen:
                    return time.monotonic() - began_s
        assert not until, f"{until!r} never appeared"
        return seconds

    def press(self, key: str, until: str) -> float:
        os.write(self._end, key.encode())
        return self.watch(10, until)


@contextmanager
def terminal(*command: object) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", LINES, COLUMNS, 0, 0))
    environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    environment |= {"COLUMNS": str(COLUMNS), "LINES": str(LINES)}
    child = subprocess.Popen(list(map(str, command)), stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    try:
        yield Terminal(ours)
        os.write(ours, b"q")
        with suppress(OSError):  # reading fails once the other end has closed
            Terminal(ours).watch(30)
        assert child.wait(5) == 0
    finally:
        child.kill()
        os.close(ours)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, spans, waits, rng = Path(name), {}, [], Random(0)
        with terminal(sys.executable, "-m", "benchmarks.bench_live", folder) as screen:
            while not (folder / "ready").exists():
                screen.watch(0.2)
            for page, key in (("game", "2"), ("signals", "3"), ("board", "1")):
                screen.press(key, f"▸{key}")
                spans[page] = (time.monotonic(), time.monotonic() + screen.watch(WATCH_S))
            for press in range(KEYS):
                waits.append(screen.press("21"[press % 2], "▸" + "21"[press % 2]))
                screen.watch(rng.uniform(0.1, 0.3))
            (folder / "enough").touch()
            screen.watch(0.5)
        found = json.loads((folder / "found.json").read_text())
    work = f"dashboard, {GAMES} games at {RATE:,} ticks a second"
    times, other_s, feeding_s = np.array(found["cpu"]).T
    due_s, delays = np.array(found["delays"]).T
    delays = delays[due_s < spans["board"][1]]
    yield Row(f"{work}: ticks lost, of {found['sent']:,}", found["sent"] - found["heard"], unit="ticks")
    yield Row(f"{work}: ticks handled a second", found["heard"] / (times[-1] - times[0]), unit="ticks")
    yield Row(f"{work}: decoding and engine", 100 * feeding_s[-1] / (times[-1] - times[0]), unit="% of a core")
    for page, span in spans.items():
        share = 100 * float(np.diff(np.interp(span, times, other_s + feeding_s))[0]) / WATCH_S
        yield Row(f"{work}: the whole process, showing the {page} (limit 70)", share, unit="% of a core")
    yield Row(f"{work}: key to a new screen, median", float(np.median(waits)))
    yield Row(f"{work}: key to a new screen, slowest of {KEYS} (limit 100 ms)", max(waits))
    yield Row(f"{work}: frame to signal, median", float(np.median(delays)))
    yield Row(f"{work}: frame to signal, 99th percentile (limit 10 ms)", float(np.quantile(delays, 0.99)))


if __name__ == "__main__":
    run_under_load(Path(sys.argv[1]))
