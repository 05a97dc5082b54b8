"""Runs the feeds, the engine and the writers together."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from typing import Any, Final

from feeds.live.clock import Clock
from feeds.live.leagues import choose_leagues
from feeds.live.link import Link
from feeds.live.registry import choose_feeds
from feeds.opinions.follower import Follower
from models.errors import InplayError
from models.events import Damage, Frame, Tick
from models.rows import Rows
from storage.history import HistoryWriter
from storage.journal import JournalWriter
from tracker.engine import Engine, load_setup
from tracker.live.bets import BetChanges
from tracker.live.memory import known_games
from tracker.live.pipeline import OWN, TIMER, UserEvent, user_frame
from tracker.live.recording import FORMAT, Header, RecordedStrategy
from tracker.settings import Settings
from tracker.strategies import StrategyFile

JOURNAL_EVERY_S: Final = 0.25
HISTORY_EVERY_S: Final = 0.5
DRAIN_EVERY_S: Final = 0.2
BETS_EVERY_S: Final = 0.25
OPINIONS_EVERY_S: Final = 0.1
STATUS_EVERY_S: Final = 5
MAX_UNWRITTEN_BYTES: Final = 256 << 20


class Runtime:
    """One live run. Everything that reaches the engine goes through `receive`, and so through the journal."""

    def __init__(
        self,
        settings: Settings,
        *,
        duration_s: float | None = None,
        clock: Clock | None = None,
        strategies: Sequence[StrategyFile] = (),
    ) -> None:
        self.feeds = choose_feeds(settings.feeds)
        leagues = choose_leagues(settings.leagues)
        self.clock = clock or Clock()
        self.data_dir = settings.data_path
        self._bet_changes = BetChanges(self.data_dir)
        setup = load_setup(settings, live=True)
        known = known_games(self.data_dir, setup.unsettled_games, self.clock.now_ns())
        recorded = tuple(RecordedStrategy(file.ground, file.source, file.parameters) for file in strategies)
        self._header = Header(FORMAT, setup, known, recorded)
        self._pipeline = self._header.new_pipeline()
        self.engine = Engine(setup, [file.start(live=True) for file in strategies])
        self.engine.load_models()
        unsettled = self._pipeline.joiner.unsettled
        self.links = [Link(feed.name, self.receive, leagues, self.clock, unsettled) for feed in self.feeds]
        self.transports = [feed.load_transport() for feed in self.feeds]
        self.on_tick: Callable[[Tick], None] = lambda tick: None
        self.on_engine_failure: Callable[[Exception], None] = self._fail  # a screen must not go on showing old stakes
        self.listeners: list[Callable[[Rows], None]] = []  # each is given every new row, a few times a second
        self.opinions: Follower | None = None  # set it before `run`
        self.journal: JournalWriter | None = None
        self._duration_s = duration_s
        self._unwritten_bytes = 0
        self._stopping = asyncio.Event()
        self._closing = threading.Event()  # the same, for the writing threads
        self._failure: Exception | None = None
        self._engine_failure: Exception | None = None

    def stop(self) -> None:
        """Make `run` write everything and return."""
        self._stopping.set()
        self._closing.set()

    def submit(self, event: UserEvent) -> None:
        """Journal and apply something that the user did. It is stamped with the time now."""
        self.receive(user_frame(self.clock.now_ns(), event))

    def receive(self, frame: Frame) -> None:
        if self.journal is None or self._stopping.is_set():
            return
        try:
            self.journal.append(frame)
            self._unwritten_bytes += len(frame.payload)
            if self._unwritten_bytes > MAX_UNWRITTEN_BYTES:
                raise InplayError(f"the disk that holds {self.data_dir} is not keeping up with the feeds")
            if tick := self._pipeline.tick(frame):
                self._process(tick)
                self.on_tick(tick)
        except Exception as error:  # raised here, it would be taken for a fault of the feed that called
            self._fail(error)

    def _process(self, tick: Tick) -> None:
        """After a bug in the engine its state can't be trusted, so it gets no more. The journal can still go on."""
        if self._engine_failure is None:
            try:
                self.engine.process(tick)
            except Exception as error:
                self._engine_failure = error
                self.on_engine_failure(error)

    async def run(self) -> None:
        """Record until stopped, by `stop`, a signal or the end of `duration_s`.

        Raises `InplayError` if every feed has stopped or the disk can't be written, after writing all that it can.
        """
        with _on_signals(self.stop), ExitStack() as files:
            self.journal = files.enter_context(JournalWriter(self.data_dir, self._header.encode()))
            history = files.enter_context(HistoryWriter(self.data_dir, live=True, journal=self.journal.path.name))
            writers = [
                self._start(asyncio.to_thread(self._keep_flushing, self._flush_journal, JOURNAL_EVERY_S)),
                self._start(asyncio.to_thread(self._keep_flushing, history.flush, HISTORY_EVERY_S)),
                self._start(self._keep_draining(history)),
            ]
            followed = (self._follow_bets(), self._follow_opinions())
            sources = [self._start(work) for work in (self._run_feeds(), self._keep_time(), *followed)]
            try:
                await self._until_stopped(self._duration_s)
            finally:
                self.stop()
                for task in sources:
                    task.cancel()
                await asyncio.wait([*sources, *writers])
                history.write(self._drain())
        if failure := self._failure or self._engine_failure:
            raise failure

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def finished(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and isinstance(error := task.exception(), Exception):
                self._fail(error)

        task = asyncio.create_task(work)
        task.add_done_callback(finished)
        return task

    def _fail(self, error: Exception) -> None:
        self._failure = self._failure or error
        self.stop()

    async def _until_stopped(self, limit_s: float | None) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(limit_s):
                await self._stopping.wait()
        return self._stopping.is_set()

    async def _run_feeds(self) -> None:
        pairs = zip(self.links, self.transports, strict=True)
        await asyncio.gather(*(link.run(transport, self._pipeline.decoder(link.feed)) for link, transport in pairs))
        raise InplayError("every feed has stopped. " + "; ".join(f"{link.feed}: {link.error}" for link in self.links))

    async def _keep_time(self) -> None:
        for second in count(1):
            await self.clock.sleep(1.0)
            self.receive(Frame(self.clock.now_ns(), OWN, TIMER, b""))
            if warning := self.clock.warning:
                self.clock.warning = ""
                self.submit(Damage(0, "system clock", None, "the time jumped", warning))
            for link in self.links if second % STATUS_EVERY_S == 0 else ():
                if link.state != "stopped":
                    link.report()

    async def _follow_bets(self) -> None:
        while not await self._until_stopped(BETS_EVERY_S):
            for event in await asyncio.to_thread(self._bet_changes.news):
                self.submit(event)

    async def _follow_opinions(self) -> None:
        while self.opinions and not await self._until_stopped(OPINIONS_EVERY_S):
            if frame := self.opinions.read(self.clock.now_ns()):
                self.receive(frame)

    async def _keep_draining(self, history: HistoryWriter) -> None:
        while not await self._until_stopped(DRAIN_EVERY_S):
            history.write(self._drain())

    def _keep_flushing(self, flush: Callable[[], None], every_s: float) -> None:
        """Runs on a thread of its own, so that neither a slow disk nor a busy engine holds up the other."""
        while not self._closing.wait(every_s):
            flush()

    def _flush_journal(self) -> None:
        self._unwritten_bytes = 0
        if self.journal:
            self.journal.flush()

    def _drain(self) -> Rows:
        rows = self.engine.drain()
        for listener in self.listeners if rows else ():
            listener(rows)
        return rows


@contextmanager
def _on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Have Ctrl-C, SIGTERM and a closed terminal call `stop`. Under `nohup`, the last stays ignored."""
    loop = asyncio.get_running_loop()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if (hangup := getattr(signal, "SIGHUP", None)) and signal.getsignal(hangup) is not signal.SIG_IGN:
        numbers.append(hangup)
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    before = {number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
