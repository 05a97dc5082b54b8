"""Betfair's stream: JSON lines over plain TLS, resumed after a break where that is sound."""

import asyncio
from itertools import count
from typing import Final
from urllib.parse import urlsplit

import msgspec

from feeds.betfair.catalogue import choose
from feeds.betfair.live import STREAM, LiveBetfairDecoder
from feeds.betfair.session import SESSION_ERRORS, Session
from feeds.betfair.wire import MAX_LINE_BYTES
from feeds.live.http import TIMEOUT_S
from feeds.live.link import Link
from feeds.live.protocols import Refused, Retry
from feeds.live.sockets import pump

URL: Final = "tls://stream-api.betfair.com:443"
MARKET_LIMIT: Final = 200  # of a subscription, unless Betfair has raised it for the account
FIRST_LINE_S: Final = 15.0
CROWDED_WAIT_S: Final = 60.0

_KEY_ERRORS: Final = ("NO_APP_KEY", "INVALID_APP_KEY")
_DATA: Final = {"ladderLevels": 1, "fields": ["EX_MARKET_DEF", "EX_BEST_OFFERS_DISP", "EX_TRADED_VOL"]}


class Connection:
    def __init__(self, link: Link, decoder: LiveBetfairDecoder, session: Session) -> None:
        self._link, self._decoder, self._session = link, decoder, session
        self._address = urlsplit(link.address("STREAM_URL", URL))
        limit = link.setting("MARKETS", str(MARKET_LIMIT))
        if not (limit.isdecimal() and len(limit) < 6 and int(limit)):
            raise Refused(f"{link.variable('MARKETS')} is {limit!r}; set it to a whole number from 1 to 99999")
        self._limit = int(limit)
        self._ids = count(1)
        self._markets: list[str] = []  # of the last subscription
        self._token = ""
        self._authenticated = self._subscribed = self._flowing = False

    async def follow(self) -> None:
        link = self._link
        while not self._wanted():  # a subscription with no markets is to all of them
            link.healthy()
            await link.clock.sleep(1.0)
        self._token = await self._session.token()
        host, port = self._address.hostname, self._address.port or 443
        try:
            async with asyncio.timeout(TIMEOUT_S):
                reader, self._writer = await asyncio.open_connection(
                    host, port, ssl=self._session.tls, limit=MAX_LINE_BYTES
                )
        except OSError as error:
            raise Retry(f"cannot connect to {host}:{port}: {str(error) or 'no answer'}") from None
        self._authenticated = self._subscribed = self._flowing = False
        try:
            self._send({"op": "authentication", "appKey": self._session.key, "session": self._token})  # never emitted
            await pump(link, lambda: self._line(reader), self._handle, silence_s=self._silence_s, chores=self._keep_up)
        finally:
            self._writer.transport.abort()  # few connections are allowed, so don't wait for a dead one to close

    def _wanted(self) -> list[str]:
        return choose(self._decoder.markets.values(), self._link.clock.now_ns(), self._limit)

    def _silence_s(self) -> float:
        return 2 * self._decoder.heartbeat_s + self._decoder.stream.lag_s + 1 if self._flowing else FIRST_LINE_S

    def _send(self, request: dict[str, object]) -> bytes:
        line = msgspec.json.encode({"id": next(self._ids), **request})
        self._writer.write(line + b"\r\n")
        return line

    async def _line(self, reader: asyncio.StreamReader) -> bytes:
        try:
            while not (line := (await reader.readuntil(b"\n")).strip()):
                await asyncio.sleep(0)
        except asyncio.LimitOverrunError:
            self._markets = []  # resuming would bring the same line again
            raise Retry(f"a line is over the limit of {MAX_LINE_BYTES >> 20} MB") from None
        except (asyncio.IncompleteReadError, OSError):
            raise Retry("the stream closed") from None
        return line

    async def _handle(self, line: bytes) -> bool:
        decoder = self._decoder
        self._link.emit(STREAM, line)
        if decoder.fault:
            raise Retry(decoder.fault)
        if decoder.control.status_code == "FAILURE":
            raise self._failure(decoder.control.error_code or "no reason given", decoder.control.error_message or "")
        if decoder.control.status_code == "SUCCESS" and not self._authenticated:
            self._authenticated = True
            await self._keep_up()
        self._flowing |= decoder.control.op == "mcm"
        return decoder.control.op == "mcm"

    async def _keep_up(self) -> None:
        """Subscribe, or do so again when the markets have changed. Only the very same subscription can be resumed."""
        wanted, now_ns = self._wanted(), self._link.clock.now_ns()
        crowded = sum(market.start_ns < now_ns for market in self._decoder.markets.values()) > self._limit
        cut = f"only {self._limit} markets can be followed; choose fewer leagues" if crowded else ""
        self._link.warning = self._decoder.warning or cut
        if not self._authenticated or not wanted or (self._subscribed and wanted == self._markets):
            return
        clocks = self._decoder.clocks if wanted == self._markets and len(self._decoder.clocks) == 2 else {}
        request = {"op": "marketSubscription", "segmentationEnabled": True, "conflateMs": 0, "heartbeatMs": 1000}
        filters = {"marketFilter": {"marketIds": wanted}, "marketDataFilter": _DATA}
        self._markets, self._subscribed = wanted, True
        self._link.emit("subscribe", self._send({**request, **filters, **clocks}))

    def _failure(self, code: str, message: str) -> Retry | Refused:
        key, said = self._link.variable("KEY"), f". Betfair said: {message}" if message else ""
        if code in SESSION_ERRORS:
            self._session.expired(self._token)
        elif code == "NOT_AUTHORIZED":
            remedy = f"the key in {key} may be valid but not enabled for streaming; ask Betfair to enable it"
            return Refused(f"the stream refused the key ({code}): {remedy}{said}")
        elif code in _KEY_ERRORS:
            return Refused(f"the stream refused the key ({code}); set {key} in the environment{said}")
        elif code in ("INVALID_INPUT", "INVALID_REQUEST"):
            return Refused(f"the stream refused the request ({code}){said}")
        elif code == "SUBSCRIPTION_LIMIT_EXCEEDED":
            self._limit = max(len(self._markets) // 2, 1)
        crowded = code in ("TOO_MANY_REQUESTS", "MAX_CONNECTION_LIMIT_EXCEEDED")
        return Retry(f"the stream failed ({code}){said}", CROWDED_WAIT_S if crowded else 0.0)
