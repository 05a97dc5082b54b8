import asyncio
import json
import random
import time
from collections import defaultdict
from contextlib import asynccontextmanager

from aiohttp import web
from msgspec.structs import asdict

from feeds.live.clock import Clock
from feeds.live.leagues import choose_leagues
from feeds.live.link import Link
from feeds.live.registry import FEEDS
from models.events import BooksLost, Doubt, Frame, Prices
from storage.history import connect, read_rows
from tracker.live.joiner import Joiner
from tracker.live.pipeline import OWN, TIMER, Pipeline


class Server:
    """An HTTP and WebSocket server. A subclass gives `routes()` and `environment()`.

    Every request is kept in `requests`, and its time in `times_ns`.
    Replies put in `script[path]` are given first, in place of the usual one.
    """

    def __init__(self, clock=None):
        self.clock = clock or Clock()
        self.requests, self.times_ns = [], []
        self.script = defaultdict(list)

    def routes(self):
        return []

    def environment(self):
        """The variables that point a feed at this server."""
        return {}

    def asked(self, ending):
        return [request for request in self.requests if request.path.endswith(ending)]

    async def __aenter__(self):
        @web.middleware
        async def scripted(request, handler):
            self.times_ns.append(self.clock.now_ns())
            self.requests.append(request)
            waiting = self.script[request.path]
            return waiting.pop(0) if waiting else await handler(request)

        app = web.Application(middlewares=[scripted])
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, shutdown_timeout=0.05, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.host = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"http://{self.host}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()


def point_at(monkeypatch, *servers):
    for server in servers:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)


async def until(condition, timeout_s=60, every_s=0.005):
    """Wait for something to become true, and return it."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(every_s)
    return value


async def until_stored(data_dir, kind, **values):
    """Wait for a recorder to store a row with these values. That a server was asked says nothing of its answer."""
    with connect(data_dir) as history:
        await until(lambda: any(values.items() <= asdict(row).items() for row in read_rows(history, kind)), every_s=0.1)


class Heard(list):
    """Events, in order."""

    def of(self, kind):
        return [event for event in self if isinstance(event, kind)]

    def quotes(self):
        """The quotes that stand, by market and selection. Meant for one game."""
        standing = {}
        for event in self:
            if isinstance(event, Prices):
                standing |= {(quote.market, quote.selection): quote for quote in event.quotes}
            elif isinstance(event, BooksLost):
                standing = {}
        return standing

    def doubts(self):
        return {topic: why for topic, why in {e.topic: e.reason for e in self.of(Doubt)}.items() if why}


class Run:
    """A feed under its real supervisor and pipeline, with no engine and no disk."""

    def __init__(self, feed, leagues, clock, unsettled):
        self.frames, self.events, self.pipeline = [], Heard(), Pipeline(Joiner({}))
        self.decoder = self.pipeline.decoder(feed)
        self.link = Link(feed, self.receive, choose_leagues(leagues), clock, lambda: unsettled)

    def receive(self, frame):
        self.frames.append(frame)
        self.events += self.pipeline.tick(frame)


@asynccontextmanager
async def running(feed, clock, leagues=(), unsettled=(), transport=None):
    """Run a registered feed. Point its addresses at local servers first."""
    run = Run(feed, leagues, clock, unsettled)

    async def keep_time():
        while True:
            await clock.sleep(1)
            run.receive(Frame(clock.now_ns(), OWN, TIMER, b""))

    work = run.link.run(transport or FEEDS[feed].load_transport(), run.decoder)
    tasks = [asyncio.create_task(work), asyncio.create_task(keep_time())]
    try:
        yield run
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


ODD_VALUES = (None, "", "x", "NaN", "inf", "-1", "1e-320", "1e999", -1, 0, 1e30, 2**70, True, [], {}, [None], "9" * 500)


def mutations(message, count, seed):
    """Damaged copies of a JSON message, as bytes: cut short, with a byte changed, or with a value swapped or gone."""
    rng, text = random.Random(seed), json.dumps(message)
    for _ in range(count):
        how, place = rng.random(), rng.randrange(len(text))
        if how < 0.05:
            yield text[:place].encode()
        elif how < 0.25:
            yield text[:place].encode() + bytes([rng.randrange(256)]) + text[place + 1 :].encode()
        else:
            copy = json.loads(text)
            holder, key = rng.choice(list(_places(copy)))
            if how < 0.4:
                del holder[key]
            else:
                holder[key] = rng.choice(ODD_VALUES)
            yield json.dumps(copy).encode()


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
