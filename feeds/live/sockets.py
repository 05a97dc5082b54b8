"""Sockets for transports, with a limit on the size of a message and a watchdog on data."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Final, NoReturn
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from feeds.live.http import TIMEOUT_S, Reply, failure_of, user_agent
from feeds.live.link import Link
from feeds.live.protocols import Retry
from models.events import SECOND_NS

MAX_MESSAGE_BYTES: Final = 8 << 20

_SILENT: Final = logging.Logger("inplay.sockets", logging.CRITICAL + 1)  # the library would log headers, and so keys


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc  # following one would carry a key to another host


@asynccontextmanager
async def websocket(
    link: Link, url: str, *, headers: Mapping[str, str] | None = None, key: str = ""
) -> AsyncIterator[ClientConnection]:
    """An open socket that answers and sends protocol pings. `key` is as for `Http`."""
    host = urlsplit(url).netloc.rpartition("@")[2]
    try:
        async with _Connect(
            url,
            additional_headers=headers,
            user_agent_header=user_agent(),
            max_size=MAX_MESSAGE_BYTES,
            open_timeout=TIMEOUT_S,
            close_timeout=0.5,
            logger=_SILENT,
        ) as socket:
            yield socket
    except InvalidStatus as error:
        reply = Reply(error.response.status_code, error.response.headers, bytes(error.response.body or b""))
        raise failure_of(reply, host, key, link.clock.now_ns()) from None
    except ConnectionClosed as error:
        raise Retry(f"the socket closed: {error}") from None
    except WebSocketException as error:
        raise Retry(f"{host} did not open a socket ({type(error).__name__})") from None
    except OSError as error:
        raise Retry(f"cannot connect to {host}: {error}") from None


async def pump(
    link: Link,
    receive: Callable[[], Awaitable[bytes]],
    handle: Callable[[bytes], Awaitable[bool]],
    *,
    silence_s: Callable[[], float],
    chores: Callable[[], Awaitable[None]] | None = None,
) -> None:
    """Give each message to `handle`, which says whether it was data and not a pong, until something raises.

    About once a second, run `chores` and raise `Retry` if there has been no data for `silence_s()`. That time counts
    from the start, so a subscription that is accepted and never served is caught too. Works on any kind of stream.
    """
    heard_ns = link.clock.now_ns()

    async def read() -> NoReturn:
        nonlocal heard_ns
        while True:
            if await handle(await receive()):
                heard_ns = link.clock.now_ns()
            await asyncio.sleep(0)  # a backlog is read without waiting, which would starve timers and other feeds

    async def watch() -> NoReturn:
        while True:
            if chores:
                await chores()
            if link.clock.now_ns() - heard_ns > (limit_s := silence_s()) * SECOND_NS:
                raise Retry(f"no data for {limit_s:g} s")
            await link.clock.sleep(1.0)

    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(read())
            tasks.create_task(watch())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
