"""A live run with all that looks on: its alerts, its own screen if it has one, and any that attach."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Final

from models.errors import InplayError
from models.events import SECOND_NS
from models.rows import Rows
from tracker.alerts.alert import Alert, AlertCommand
from tracker.alerts.desk import AlertDesk
from tracker.dashboard.source import Command, Source
from tracker.dashboard.state import DashboardState
from tracker.live.runtime import Runtime
from tracker.settings import Settings
from tracker.viewing.earlier import earlier_histories
from tracker.viewing.server import AttachServer
from tracker.viewing.wire import Update

EVERY_S: Final = 0.25
LONGEST_WAIT_S: Final = 4.0  # between updates
SERVING_SHARE: Final = 0.1  # of the recorder's time; past it, attached screens are updated less often
UNWATCHED_NS: Final = 30 * SECOND_NS  # between snapshots that only serve to let finished games go
RESTORE_S: Final = 15.0


class LiveRun(Source):
    """Nothing that goes wrong here stops the recording: it is passed to `on_trouble`, and the run goes on."""

    mode = "LIVE"

    def __init__(self, runtime: Runtime, settings: Settings) -> None:
        self._runtime = runtime
        self._alerts = AlertDesk(settings, live=True)
        self._server = AttachServer(self.submit)
        self.state = DashboardState(runtime.engine.snapshot(), runtime.engine.setup.open_bets)
        self.on_alert: Callable[[Alert], None] = lambda alert: None
        self.on_trouble: Callable[[str], None] = lambda text: None
        self._unabsorbed: list[Rows] = []
        self._unpublished: list[Rows] = []
        self._restored = False
        self._checked_ns = 0
        self._troubles: set[str] = set()
        runtime.listeners.append(self._unabsorbed.append)

    @property
    def now_ns(self) -> int:
        return max(self._runtime.clock.now_ns(), self._runtime.engine.now_ns)

    def refresh(self) -> None:
        self._absorb()
        if not self.problem:
            self.state.show(self._runtime.engine.snapshot(self.now_ns))
            for alert in self._alerts.check(self.state.snapshot):
                self.on_alert(alert)
        self.state.alerts, self._checked_ns = self._alerts.status, self.now_ns

    def submit(self, command: Command) -> None:
        if isinstance(command, AlertCommand):
            self._alerts.obey(command)
        elif self.problem:
            raise InplayError("Not recorded, because the run has stopped.")
        else:
            self._runtime.submit(command)

    def stop(self) -> None:
        self._runtime.stop()

    async def run(self) -> None:
        async with self._alerts.delivering():
            looking_on = asyncio.create_task(self._look_on())
            try:
                await self._runtime.run()
            except Exception as error:
                with suppress(Exception):
                    self.refresh()  # the last feed's stopping is worth an alert
                self.problem = str(error)
                raise
            finally:
                looking_on.cancel()
                await asyncio.wait([looking_on])

    async def _look_on(self) -> None:
        if problem := self._alerts.status.problem:
            self._trouble(problem)
        async with AsyncExitStack() as stack:
            try:
                await stack.enter_async_context(self._server.listening(self._runtime.data_dir))
            except (InplayError, OSError) as error:
                self._trouble(f"inplay attach will not find this run: {error}")
            await self._restore()
            while True:
                work_s = 0.0
                try:
                    work_s = await self._step()
                except Exception as error:
                    self._trouble(f"alerts or attached screens failed, and the recording goes on: {error!r}")
                    self._server.drop_all()
                await asyncio.sleep(min(max(EVERY_S, work_s / SERVING_SHARE), LONGEST_WAIT_S) if work_s else EVERY_S)

    async def _step(self) -> float:
        watched, since_ns = self._server.watched, self.now_ns - self._checked_ns
        if watched or since_ns > (EVERY_S * SECOND_NS if self._alerts.wanted else UNWATCHED_NS):
            self.refresh()
        self._absorb()
        rows, self._unpublished = self._unpublished, []
        if not watched:
            return 0.0
        return await self._server.publish(
            Update(self.state.snapshot, rows, self.state.alerts, self.problem), self.state
        )

    async def _restore(self) -> None:
        """Rows wait meanwhile, so that each game's history is built in order."""
        try:
            async with asyncio.timeout(RESTORE_S):
                self.state.histories |= await asyncio.to_thread(earlier_histories, self._runtime.data_dir, self.now_ns)
        except Exception as error:
            self._trouble(f"the charts start afresh, as the history could not be read: {error or 'it was too slow'}")
        self._restored = True

    def _absorb(self) -> None:
        if self._restored:
            waiting, self._unabsorbed[:] = list(self._unabsorbed), []
            self._unpublished += waiting
            for rows in waiting:
                self.state.absorb(rows)

    def _trouble(self, text: str) -> None:
        if text not in self._troubles and len(self._troubles) < 100:
            self._troubles.add(text)
            self.on_trouble(text)
