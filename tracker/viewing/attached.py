"""The dashboard's end of `inplay attach`. It outlasts the recorder, and takes up the next one that starts."""

import asyncio
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from models.errors import InplayError
from models.events import SECOND_NS
from tracker.dashboard.source import Command, Source
from tracker.dashboard.state import DashboardState
from tracker.viewing import sockets, wire

FIRST_STATE_S: Final = 30.0
SILENT_S: Final = 8.0  # a recorder that sends nothing for this long has hung, and what it last sent is not current
RETRY_S: Final = 1.0
_STOPPED: Final = "The recorder has stopped. Waiting for it to start again."


class Attached(Source):
    """A recorder in another process. Await `connect` before anything else."""

    mode = "ATTACHED"

    def __init__(self, data_dir: Path, pid: int | None = None) -> None:
        self._data_dir, self._pid = data_dir, pid
        self._reader: asyncio.StreamReader | None = None
        self._writer: asyncio.StreamWriter | None = None
        self._heard_s = time.monotonic()
        self._following: asyncio.Task[None] | None = None
        self._stopped = False

    @property
    def now_ns(self) -> int:
        """The recorder's clock, carried on."""
        return self.state.snapshot.now_ns + int((time.monotonic() - self._heard_s) * SECOND_NS)

    async def connect(self) -> None:
        """Raises `InplayError` if there is no recorder, or none that can be read."""
        self._close()
        connection: socket.socket = sockets.connect(self._data_dir, self._pid)
        self._reader, self._writer = await asyncio.open_unix_connection(sock=connection, limit=1 << 22)
        try:
            async with asyncio.timeout(FIRST_STATE_S):
                if (theirs := await self._reader.readline()) and theirs != wire.greeting():
                    raise InplayError(f"the recorder is {theirs.decode().strip()}; restart it, so that it matches")
                state: DashboardState = await self._read()
        except (OSError, asyncio.IncompleteReadError) as error:
            self._close()
            raise InplayError("the recorder did not answer; see its log") from error
        self.state, self.problem, self._heard_s = state, "", time.monotonic()

    def refresh(self) -> None:
        if not self.problem and time.monotonic() - self._heard_s > SILENT_S:
            self.problem = "The recorder is not answering."

    def submit(self, command: Command) -> None:
        if self.problem or self._writer is None:
            raise InplayError("Not done, because the recorder can't be reached.")
        self._writer.write(wire.encode_command(command))

    async def run(self) -> None:
        if not self._stopped:
            self._following = asyncio.create_task(self._follow())
            with suppress(asyncio.CancelledError):
                await self._following
        self._close()

    def stop(self) -> None:
        self._stopped = True
        if self._following:
            self._following.cancel()

    async def _follow(self) -> None:
        while True:
            try:
                self._take(await self._read())
            except (OSError, asyncio.IncompleteReadError):
                self.problem = _STOPPED
                await self._reconnect()
            except InplayError as error:
                self.problem = str(error)
                await self._reconnect()

    async def _reconnect(self) -> None:
        while self.problem:
            try:
                await self.connect()
            except sockets.NoRecorder:
                self.problem, self._pid = _STOPPED, None  # the next run will have another process id
                await asyncio.sleep(RETRY_S)
            except InplayError as error:
                self.problem = str(error)
                await asyncio.sleep(RETRY_S)

    async def _read(self) -> Any:
        assert self._reader is not None, "connect first"
        try:
            return await wire.read_message(self._reader)
        except (AttributeError, ImportError, TypeError) as error:
            raise InplayError(
                "the recorder runs other code than this inplay; restart it, so that it matches"
            ) from error

    def _take(self, update: wire.Update) -> None:
        for rows in update.rows:
            self.state.absorb(rows)
        self.state.show(update.snapshot)
        self.state.alerts, self.problem, self._heard_s = update.alerts, update.problem, time.monotonic()

    def _close(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None
