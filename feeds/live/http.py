"""HTTP for transports, with limits on time and size. Each failure becomes a `Retry` or a `Refused`."""

import os
from collections.abc import Container, Mapping
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Any, Final, NamedTuple
from urllib.parse import urlsplit

import aiohttp
import msgspec

from feeds.live.link import Link
from feeds.live.protocols import Refused, Retry, TooLarge
from models.events import SECOND_NS

MAX_REPLY_BYTES: Final = 48 << 20  # after decompression
TIMEOUT_S: Final = 20.0
_MAX_RETRY_AFTER_S: Final = 86_400.0
_FORBIDDEN_WAIT_S: Final = 300.0  # a service with no key that answers 403 is blocking us; insisting prolongs that


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]  # names in any letter case
    body: bytes


def user_agent() -> str:
    ours = f"inplay-tracker/{version('inplay-tracker')} (a personal, read-only tracker of in-play odds)"
    return os.environ.get("INPLAY_USER_AGENT") or ours


class Http:
    """One feed's HTTP client. `key` names the variables to check when the service answers 401 or 403."""

    def __init__(self, link: Link, *, key: str = "") -> None:
        self._link = link
        self._key = key
        self._not_before_ns: dict[str, int] = {}  # by host, so that one Retry-After holds back every part
        self._session = aiohttp.ClientSession(
            headers={"User-Agent": user_agent(), "Accept-Encoding": "gzip"},
            timeout=aiohttp.ClientTimeout(total=TIMEOUT_S),
            trust_env=True,
        )
        link.resources.push_async_callback(self._session.close)

    async def get(self, url: str, params: Any = None, **options: Any) -> Reply:
        return await self.request("GET", url, params=params, **options)

    async def request(self, method: str, url: str, *, accept: Container[int] = (), **options: Any) -> Reply:
        """Return a reply whose status is 2xx or in `accept`. `options` are aiohttp's: params, headers, json, data, ssl.

        Redirects are not followed, since they would carry a key to another host.
        """
        host, clock = urlsplit(url).netloc.rpartition("@")[2], self._link.clock
        while (wait_ns := self._not_before_ns.get(host, 0) - clock.now_ns()) > 0:
            await clock.sleep(wait_ns / SECOND_NS)
        try:
            async with self._session.request(method, url, allow_redirects=False, **options) as response:
                answered_ns = clock.now_ns()
                reply = Reply(response.status, response.headers, await _read(response))
        except TimeoutError:
            raise Retry(f"no reply from {host} in {TIMEOUT_S:g} s") from None
        except aiohttp.ClientConnectorError as error:
            raise Retry(f"cannot connect to {host}: {error.os_error}") from None
        except aiohttp.ClientError as error:  # its text can hold the URL or a cut-off piece of the reply
            raise Retry(f"bad reply from {host} ({type(error).__name__})") from None
        if "Age" not in reply.headers and (sent_s := _date_s(reply.headers.get("Date", ""))):
            self._link.clock_error_s = answered_ns / SECOND_NS - sent_s
        if 200 <= reply.status < 300 or reply.status in accept:
            return reply
        failure = failure_of(reply, host, self._key, clock.now_ns())
        if isinstance(failure, Retry):
            self._not_before_ns[host] = max(
                self._not_before_ns.get(host, 0), clock.now_ns() + int(failure.after_s * SECOND_NS)
            )
        raise failure


def failure_of(reply: Reply, host: str, key: str, now_ns: int) -> Retry | Refused:
    """What a bad status means, for a request or a socket's handshake."""
    if key and reply.status in (401, 403):
        return Refused(f"the key was refused (HTTP {reply.status}); set {key} in the environment")
    wait_s = _retry_after_s(reply, now_ns)
    if reply.status == 403:
        wait_s = wait_s or _FORBIDDEN_WAIT_S
        remedy = "it may want a name with a link: set INPLAY_USER_AGENT to NAME/1.0 (+https://A-PAGE-OF-YOURS)"
        return Retry(f"{host} refused the request (HTTP 403); trying again in {wait_s:.0f} s; {remedy}", wait_s)
    said = reply.body.decode(errors="replace") if reply.body.startswith(b"{") and len(reply.body) < 4096 else ""
    return Retry(f"HTTP {reply.status} from {host} {said}", wait_s)


async def _read(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_chunked(1 << 18):
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise TooLarge(f"a reply is over the limit of {MAX_REPLY_BYTES >> 20} MB")
    return bytes(body)


def _date_s(text: str) -> float:
    """An HTTP date in seconds since the epoch; 0 if it is not one."""
    try:
        return parsedate_to_datetime(text).timestamp()
    except (ValueError, OverflowError):
        return 0.0


def _retry_after_s(reply: Reply, now_ns: int) -> float:
    """The wait that a reply asks for, in seconds or as a date in its header, or else in its body."""
    text = reply.headers.get("Retry-After", "")
    try:
        if not text:
            seconds = float(msgspec.json.decode(reply.body)["retry_after_seconds"])
        elif text[0].isdecimal():
            seconds = float(text)
        else:
            seconds = _date_s(text) - now_ns / SECOND_NS
    except (ValueError, LookupError, TypeError, OverflowError, msgspec.DecodeError):
        return 0.0
    return min(seconds, _MAX_RETRY_AFTER_S) if seconds > 0 else 0.0
