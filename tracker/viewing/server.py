"""The recorder's end of `inplay attach`. It never waits for a dashboard: one that falls behind is dropped."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Final

from models.errors import InplayError
from tracker.dashboard.source import Command
from tracker.dashboard.state import DashboardState
from tracker.viewing import sockets, wire

MOST_WAITING: Final = 20  # updates that a dashboard has not read; it comes back by itself, and starts afresh


class _Client:
    """One dashboard's connection."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._waiting: asyncio.Queue[bytes] = asyncio.Queue(MOST_WAITING)
        self.has_state = False

    def send(self, data: bytes) -> None:
        try:
            self._waiting.put_nowait(data)
        except asyncio.QueueFull:
            self.drop()

    def drop(self) -> None:
        self._writer.transport.abort()

    async def keep_writing(self) -> None:
        with suppress(OSError):
            self._writer.write(wire.greeting())
            while True:
                await self._writer.drain()
                self._writer.write(await self._waiting.get())


class AttachServer:
    """Serves any number of dashboards. Each update is packed once, however many there are."""

    def __init__(self, on_command: Callable[[Command], None]) -> None:
        self._on_command = on_command
        self._clients: set[_Client] = set()

    @property
    def watched(self) -> bool:
        return bool(self._clients)

    @asynccontextmanager
    async def listening(self, data_dir: Path) -> AsyncIterator[None]:
        listener, path = sockets.listen(data_dir)
        server = await asyncio.start_unix_server(self._serve, sock=listener)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
            server.close()
            self.drop_all()

    def drop_all(self) -> None:
        for client in self._clients:
            client.drop()

    async def publish(self, update: wire.Update, state: DashboardState) -> float:
        """`state` has absorbed the update's rows, and no later ones. Returns the seconds of work that it took."""
        known = [client for client in self._clients if client.has_state]
        new = [client for client in self._clients if not client.has_state]
        state, work_s = state.copy() if new else state, 0.0
        if known:
            data, work_s = await wire.pack_update(update)
            for client in known:
                client.send(data)
        if new:
            data = (await wire.pack_state(state)).data
            for client in new:
                client.send(data)
                client.has_state = True
        return work_s

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = _Client(writer)
        self._clients.add(client)
        writing = asyncio.create_task(client.keep_writing())
        try:
            with suppress(OSError, ValueError, InplayError, asyncio.CancelledError):
                while (line := await reader.readline()).endswith(b"\n"):
                    self._on_command(wire.decode_command(line))
                    await asyncio.sleep(0)
        finally:
            self._clients.discard(client)
            writing.cancel()
            client.drop()
