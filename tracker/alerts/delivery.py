"""Sends alerts on: to a webhook, and through Apprise to phones and chat. Addresses are secrets, and never shown."""

import asyncio
import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Final
from urllib.parse import urlsplit

import msgspec

from models.errors import InplayError, InputError
from models.times import to_datetime
from tracker.alerts.alert import Alert, Deliveries

WAITING: Final = 50  # alerts behind a slow service; more are dropped, since a late price is worse than none
TIMEOUT_S: Final = 5.0
APPRISE_TIMEOUT_S: Final = 20.0
LATEST_S: Final = 30.0
CLOSING_S: Final = 2.0


class NotDelivered(InplayError):
    """The message says why, and holds no address."""


class Channel(ABC):
    """Delivers alerts one at a time and never twice, while `run` runs. It never holds up its caller."""

    def __init__(self, name: str) -> None:
        self.deliveries = Deliveries(name)
        self._queue: asyncio.Queue[tuple[float, Alert]] = asyncio.Queue(WAITING)

    def send(self, alert: Alert) -> None:
        try:
            self._queue.put_nowait((asyncio.get_running_loop().time(), alert))
        except asyncio.QueueFull:
            self._count_failure("too many alerts were waiting")

    async def run(self) -> None:
        while True:
            queued_at, alert = await self._queue.get()
            try:
                if asyncio.get_running_loop().time() - queued_at > LATEST_S:
                    raise NotDelivered(f"an alert waited over {LATEST_S:g} s")
                await self._deliver(alert)
                self.deliveries = self.deliveries._replace(sent=self.deliveries.sent + 1)
            except NotDelivered as error:
                self._count_failure(str(error))
            except Exception as error:  # its text can hold the address
                self._count_failure(f"not delivered ({type(error).__name__})")
            finally:
                self._queue.task_done()

    async def finish(self) -> None:
        """Give what is waiting a moment to go."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._queue.join(), CLOSING_S)

    @abstractmethod
    async def _deliver(self, alert: Alert) -> None: ...

    def _count_failure(self, why: str) -> None:
        self.deliveries = self.deliveries._replace(failed=self.deliveries.failed + 1, error=why)


class Webhook(Channel):
    """Posts JSON: once for each leg of a staked signal, and once for any other alert."""

    def __init__(self, url: str) -> None:
        if not _is_web_address(url):
            raise InputError("the webhook setting must be an address that starts with http:// or https://")
        super().__init__("Webhook")
        self._url = url

    async def _deliver(self, alert: Alert) -> None:
        import aiohttp

        headers = {"Content-Type": "application/json"}
        try:
            async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=TIMEOUT_S), trust_env=True) as session:
                for body in map(msgspec.json.encode, _bodies(alert)):
                    async with session.post(self._url, data=body, headers=headers, allow_redirects=False) as reply:
                        if reply.status >= 300:
                            raise NotDelivered(f"HTTP {reply.status}")
        except TimeoutError:
            raise NotDelivered(f"no reply in {TIMEOUT_S:g} s") from None


class Phones(Channel):
    """Passes on the alerts that ring a bell to Apprise's services."""

    def __init__(self, urls: Sequence[str]) -> None:
        try:
            import apprise
        except ImportError:
            raise InputError("the notify setting needs Apprise: pip install 'inplay-tracker[notify]'") from None
        super().__init__("Apprise")
        logging.getLogger("apprise").disabled = True  # it logs addresses, and would write over the screen
        self._services = apprise.Apprise()
        for number, url in enumerate(urls, 1):
            if not self._services.add(url):
                raise InputError(f"address {number} of the notify setting is not one that Apprise knows")

    def send(self, alert: Alert) -> None:
        if alert.rings:
            super().send(alert)

    async def _deliver(self, alert: Alert) -> None:
        """Apprise blocks. Its thread is a daemon, so that a service that hangs can't stop the run from ending."""
        accepted: Future[bool] = Future()
        accepted.set_running_or_notify_cancel()
        title, body = _without_mentions(alert.title), _without_mentions(alert.text)

        def notify() -> None:
            try:
                accepted.set_result(bool(self._services.notify(body=body, title=title, body_format="text")))
            except Exception as error:
                accepted.set_exception(error)

        threading.Thread(target=notify, daemon=True).start()
        try:
            if not await asyncio.wait_for(asyncio.wrap_future(accepted), APPRISE_TIMEOUT_S):
                raise NotDelivered("a service refused it or could not be reached")
        except TimeoutError:
            raise NotDelivered(f"no reply in {APPRISE_TIMEOUT_S:g} s") from None


def open_channels(webhook: str, notify: Sequence[str]) -> list[Channel]:
    channels: list[Channel] = [Webhook(webhook)] if webhook else []
    return [*channels, Phones(notify)] if notify else channels


def _bodies(alert: Alert) -> list[dict[str, Any]]:
    """Slack reads `text` as markup and Discord reads `content`, so neither is let mention anyone."""
    text = f"{alert.title}: {alert.text}"
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    body = {"text": escaped, "content": text, "allowed_mentions": {"parse": []}}
    if alert.rule:
        return [body | {"alert": {"ts": to_datetime(alert.ts_ns).isoformat(), "game": alert.game, "rule": alert.rule}}]
    legs = [msgspec.structs.asdict(row) for row in alert.signals]
    return [body | {"signal": {"ts": to_datetime(leg.pop("ts_ns")).isoformat(), **leg}} for leg in legs] or [body]


def _without_mentions(text: str) -> str:
    """A space of no width stops a chat service from reading a team's name as a call to its members."""
    return text.replace("@", "@\u200b").replace("<", "<\u200b")


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)
