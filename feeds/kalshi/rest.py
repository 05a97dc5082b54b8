"""Kalshi's REST calls, one at a time, at a pace that adapts: the limit for callers with no key is not published."""

import asyncio
from typing import Any, Final

from feeds.kalshi.decoder import KalshiDecoder
from feeds.kalshi.signing import Signer
from feeds.live.http import Http, Reply, failure_of
from feeds.live.link import Link
from feeds.live.protocols import Refused, Retry

URL: Final = "https://external-api.kalshi.com/trade-api/v2"
SPACING_S: Final = 0.3
SIGNED_SPACING_S: Final = 0.1  # half of what the basic tier allows
MAX_SPACING_S: Final = 3.0
MAX_TRIES: Final = 5
_RECOVERY: Final = 0.98  # of the spacing, after each reply


class Rest:
    def __init__(self, link: Link, decoder: KalshiDecoder, signer: Signer | None, key: str) -> None:
        self._link, self._decoder, self._signer = link, decoder, signer
        self._url = link.address("URL", URL)
        self._http = Http(link, key=key if signer else "")
        self._key = key
        self._least_s = self._spacing_s = SIGNED_SPACING_S if signer else SPACING_S
        self._turn = asyncio.Lock()

    async def fetch_exchange(self) -> None:
        """Emit whether the exchange is trading. During maintenance the answer can come with a status of 503."""
        reply = await self._get("exchange/status", None, (400, 401, 404, 503))
        if reply.status in (200, 503) and reply.body.startswith(b"{"):
            self._link.emit("exchange", reply.body)

    async def fetch(self, channel: str, path: str, params: Any = None, *, optional: bool = False) -> str | None:
        """Emit a reply and return its cursor. An `optional` call that is refused counts as empty, and gives None."""
        reply = await self._get(path, params, (*((400, 404) if optional else ()), *(() if self._signer else (401,))))
        if reply.status == 401 and not optional:
            raise Refused(f"Kalshi asks for a key (HTTP 401); set {self._key} in the environment")
        self._link.emit(channel, reply.body if reply.status < 300 else b"{}")
        if self._decoder.cursor is None:
            raise Retry(f"a reply of {path} was unreadable")
        return self._decoder.cursor if reply.status < 300 else None

    async def _get(self, path: str, params: Any, accept: tuple[int, ...]) -> Reply:
        url = f"{self._url}/{path}"
        for _ in range(MAX_TRIES):
            async with self._turn:
                await self._link.clock.sleep(self._spacing_s)
            headers = self._signer.headers(url) if self._signer else None
            reply = await self._http.get(url, params, headers=headers, accept=(429, *accept))
            if reply.status != 429:
                self._spacing_s = max(_RECOVERY * self._spacing_s, self._least_s)
                return reply
            self._spacing_s = min(2 * self._spacing_s, MAX_SPACING_S)
            if isinstance(failure := failure_of(reply, "Kalshi", "", self._link.clock.now_ns()), Retry):
                async with self._turn:
                    await self._link.clock.sleep(failure.after_s)
        raise Retry("too many requests (HTTP 429)", 10.0)
