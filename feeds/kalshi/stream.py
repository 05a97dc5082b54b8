"""Keeps Kalshi's socket subscribed to the contracts that are open."""

from itertools import count
from math import inf
from typing import Final

import msgspec
from websockets.asyncio.client import ClientConnection

from feeds.kalshi.books import UNAUTHORISED
from feeds.kalshi.decoder import SOCKET, KalshiDecoder
from feeds.kalshi.signing import Signer
from feeds.live.link import Link
from feeds.live.protocols import Refused, Retry
from feeds.live.sockets import pump, websocket
from models.events import SECOND_NS
from models.times import HOUR_NS

URL: Final = "wss://external-api-ws.kalshi.com/trade-api/ws/v2"
PROBE_AFTER_NS: Final = 3 * SECOND_NS
SILENCE_S: Final = 12.0
AHEAD_NS: Final = 2 * HOUR_NS  # how long before its start a game is subscribed to


class Stream:
    def __init__(self, link: Link, decoder: KalshiDecoder, signer: Signer, key: str) -> None:
        self._link, self._decoder, self._signer, self._key = link, decoder, signer, key
        self._url = link.address("SOCKET_URL", URL)
        self._subscribed: set[str] = set()
        self._ids = count(1)
        self._probed_ns = self._idle_ns = 0

    async def follow(self) -> None:
        link = self._link
        while not self._wanted():  # with no tickers, a subscription is to every market
            link.healthy()
            await link.clock.sleep(1.0)
        self._subscribed = set()
        async with websocket(link, self._url, headers=self._signer.headers(self._url), key=self._key) as socket:
            await pump(
                link,
                lambda: socket.recv(decode=False),
                self._handle,
                silence_s=self._silence_s,
                chores=lambda: self._keep_up(socket),
            )

    def _wanted(self) -> set[str]:
        soon_ns = self._link.clock.now_ns() + AHEAD_NS
        contracts = (one for one in self._decoder.contracts.values() if one.status != "closed")
        return {one.ticker for one in contracts if one.book or one.game.start_ns < soon_ns}

    def _silence_s(self) -> float:
        """With nothing subscribed to, nothing is to be expected."""
        now_ns = self._link.clock.now_ns()
        if not self._subscribed:
            self._idle_ns = now_ns
        return SILENCE_S if now_ns - self._idle_ns > SILENCE_S * SECOND_NS else inf

    async def _handle(self, message: bytes) -> bool:
        books = self._decoder.books
        heard_ns = books.heard_ns
        self._link.emit(SOCKET, message)
        if books.error == UNAUTHORISED:
            raise Refused(f"the key was refused; set {self._key} in the environment")
        if books.fault:  # nothing can be asked for again, but a new connection brings every book afresh
            raise Retry(books.fault)
        return books.heard_ns != heard_ns

    async def _keep_up(self, socket: ClientConnection) -> None:
        async def send(command: str, tickers: set[str], **params: object) -> None:
            params["market_tickers"] = sorted(tickers)
            await socket.send(msgspec.json.encode({"id": next(self._ids), "cmd": command, "params": params}), text=True)

        books, wanted, now_ns = self._decoder.books, self._wanted(), self._link.clock.now_ns()
        if books.sid is None:
            if wanted and not self._subscribed:
                self._subscribed = wanted
                await send("subscribe", wanted, channels=["orderbook_delta"], use_yes_price=True)
            return
        old, self._subscribed = self._subscribed, wanted
        for action, tickers in (("add_markets", wanted - old), ("delete_markets", old - wanted)):
            if tickers:
                await send("update_subscription", tickers, sid=books.sid, action=action)
        # A quiet book sends nothing, and pings show only that the link is up. A snapshot that comes in sequence
        # shows that no change was missed.
        if now_ns - max(books.heard_ns, self._probed_ns) > PROBE_AFTER_NS:
            served = [ticker for ticker in wanted & old if (one := self._decoder.contracts.get(ticker)) and one.book]
            if served:
                self._probed_ns = now_ns
                await send("update_subscription", {min(served)}, sid=books.sid, action="get_snapshot")
