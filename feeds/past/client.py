"""Requests to one service: paced, tried again when they fail, and answered from a cache when they can be."""

from collections.abc import Awaitable, Callable
from typing import Any, Final, Protocol, TypeVar
from urllib.parse import urljoin

import aiohttp
import msgspec

from feeds.live.http import Http, Reply, failure_of
from feeds.live.link import Link, backoff_s
from feeds.live.protocols import Refused, Retry
from feeds.past.games import Reason, Skipped
from models.events import SECOND_NS

T = TypeVar("T")
R = TypeVar("R")

MAX_FAILURES: Final = 4  # of one request
MAX_SLOWDOWNS: Final = 10  # 429s in reply to one request
MAX_GIVEN_UP: Final = 3  # requests in a row, after which the service is taken to be down
MAX_WAIT_S: Final = 120.0  # a service that asks for a longer wait has blocked us
MAX_SPACING_S: Final = 2.0
FILE_TIMEOUT_S: Final = 600.0
_RECOVERY: Final = 0.85  # of the spacing, after each reply
_NOTHING_THERE: Final = (400, 404, 410, 422)
_REDIRECTS: Final = (301, 302, 303, 307, 308)
_MAX_REDIRECTS: Final = 5


class Cache(Protocol):
    def read(self, key: str, written_after_ns: int) -> bytes | None:
        """What was kept under this key, unless that was before the given time."""

    def keep(self, key: str, data: bytes) -> None: ...


class Client:
    """Sends one request at a time, at least `spacing_s` apart, and further apart after a 429."""

    def __init__(self, link: Link, cache: Cache, spacing_s: float) -> None:
        self.link = link
        self.cache = cache
        self.requests = 0
        self._http = Http(link)
        self._least_s = self._spacing_s = spacing_s
        self._next_ns = 0
        self._given_up = 0

    async def get(self, url: str, params: Any, kind: type[T]) -> T | None:
        """A JSON reply, or None if the service says that there is no such thing."""

        async def attempt() -> T | None:
            reply = await self._send(url, params)
            try:
                return (
                    None if reply.status in _NOTHING_THERE else msgspec.json.decode(reply.body, type=kind, strict=False)
                )
            except msgspec.ValidationError as error:  # it came whole, so it would be the same again
                raise Skipped(Reason.FAILED, f"a reply of an unknown form: {error}"[:200]) from None
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise Retry(f"an unreadable reply: {error}") from None

        return await self._persist(attempt)

    async def get_file(self, url: str) -> bytes:
        """A large file, through any redirects. Empty if there is none."""

        async def attempt() -> bytes:
            address, timeout = url, aiohttp.ClientTimeout(total=FILE_TIMEOUT_S, sock_connect=20, sock_read=60)
            for _ in range(_MAX_REDIRECTS):
                reply = await self._send(address, None, _REDIRECTS, timeout=timeout)
                if reply.status not in _REDIRECTS:
                    return b"" if reply.status in _NOTHING_THERE else reply.body
                address = urljoin(address, reply.headers.get("Location", ""))
            raise Retry("too many redirects")

        return await self._persist(attempt)

    async def cached(
        self,
        key: str,
        kind: type[T],
        fetch: Callable[[], Awaitable[T]],
        *,
        final_ns: int = 0,
        is_whole: Callable[[T], bool] = bool,
    ) -> T:
        """A value from the cache, or else from `fetch`. One that was fetched before `final_ns` is fetched again.

        An empty value is never kept: these services also answer 200 and nothing when there is something.
        """
        if (kept := self.recall(key, kind, final_ns)) is not None:
            return kept
        if is_whole(value := await fetch()):
            self.keep(key, value)
        return value

    async def read_cached(
        self, key: str, kind: type[T], fetch: Callable[[], Awaitable[T]], read: Callable[[T], R]
    ) -> R:
        """What `read` makes of a reply, which is kept only if that doesn't raise: a faulty log may yet be mended."""
        if (kept := self.recall(key, kind)) is not None:
            return read(kept)
        result = read(reply := await fetch())
        self.keep(key, reply)
        return result

    def recall(self, key: str, kind: type[T], final_ns: int = 0) -> T | None:
        data = self.cache.read(key, final_ns)
        try:
            return msgspec.json.decode(data, type=kind) if data else None
        except msgspec.DecodeError:  # kept by a version that read other fields
            return None

    def keep(self, key: str, value: object) -> None:
        self.cache.keep(key, msgspec.json.encode(value))

    async def _persist(self, attempt: Callable[[], Awaitable[T]]) -> T:
        failures = 0
        while True:
            try:
                value = await attempt()
            except Retry as failure:
                failures += 1
                if failure.after_s > MAX_WAIT_S:
                    said = str(failure).replace(f"; trying again in {failure.after_s:.0f} s", "").strip()
                    raise Refused(f"{self.link.feed}: {said}; wait {failure.after_s / 60:.0f} minutes") from None
                if failures == MAX_FAILURES:
                    self._given_up += 1
                    if self._given_up >= MAX_GIVEN_UP:
                        raise Refused(f"{self.link.feed}: {failure}") from None
                    raise Skipped(Reason.FAILED, str(failure).strip()[:200]) from None
                await self.link.clock.sleep(backoff_s(failures))
            else:
                self._given_up = 0
                return value

    async def _send(self, url: str, params: Any, accept: tuple[int, ...] = (), **options: Any) -> Reply:
        clock = self.link.clock
        for slowdowns in range(1, MAX_SLOWDOWNS + 1):
            await clock.sleep_until(self._next_ns)
            self._next_ns = clock.now_ns() + int(self._spacing_s * SECOND_NS)
            self.requests += 1
            reply = await self._http.get(url, params, accept=(429, *_NOTHING_THERE, *accept), **options)
            if reply.status != 429:
                self._spacing_s = max(_RECOVERY * self._spacing_s, self._least_s)
                return reply
            failure = failure_of(reply, self.link.feed, "", clock.now_ns())
            asked_s = failure.after_s if isinstance(failure, Retry) else 0.0
            if asked_s > MAX_WAIT_S:
                raise Retry("too many requests (HTTP 429)", asked_s)
            self._spacing_s = min(2 * self._spacing_s, MAX_SPACING_S)
            # Cloudflare's block says "Retry-After: 0", and coming straight back prolongs it.
            self._next_ns = clock.now_ns() + int(max(asked_s, backoff_s(slowdowns + 1)) * SECOND_NS)
        raise Refused(f"{self.link.feed}: too many requests (HTTP 429), {MAX_SLOWDOWNS} times in a row")
