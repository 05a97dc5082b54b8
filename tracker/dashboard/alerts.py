"""Which signals are worth interrupting someone for, and the webhook that passes them on. No screen is needed."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Final, NamedTuple, Self
from urllib.parse import urlsplit

import msgspec

from models.errors import InputError
from models.rows import Rows, SignalKey, SignalRow, signal_key
from models.times import to_datetime
from tracker.dashboard import words
from tracker.engine import Engine
from tracker.output import printable

if TYPE_CHECKING:
    import aiohttp

REMEMBERED: Final = 50_000
WAITING: Final = 50  # alerts behind a slow webhook; more are dropped, since a late price is worse than none
TIMEOUT_S: Final = 5.0
LATEST_S: Final = 30.0
CLOSING_S: Final = 2.0


class Alert(NamedTuple):
    title: str
    text: str
    signal: SignalRow


class Alerts:
    """Picks out each signal the first time that it is staked."""

    def __init__(self) -> None:
        self._told: dict[SignalKey, None] = {}

    def fresh(self, rows: Rows, engine: Engine, odds_format: str = "decimal") -> list[Alert]:
        alerts = []
        for key, row in {signal_key(row): row for row in rows.signals}.items():  # one refused since is no news
            if row.reason is None and key not in self._told and (game := engine.games.get(row.game)):
                self._told[key] = None
                teams = words.teams(game.listing)
                text = words.advice(row, teams, engine.staking.bankroll, odds_format)
                alerts.append(Alert(printable(words.title(row.game, teams)), printable(text), row))
        while len(self._told) > REMEMBERED:
            del self._told[next(iter(self._told))]
        return alerts


class Webhook:
    """Posts alerts as JSON, one at a time and never twice. The address is a secret, so no message holds it."""

    def __init__(self, url: str) -> None:
        if url and not _is_web_address(url):
            raise InputError("the webhook setting must be an address that starts with http:// or https://")
        self._url = url
        self.sent = self.failed = 0
        self.error = ""
        self._queue: asyncio.Queue[tuple[float, dict[str, Any]]] = asyncio.Queue(WAITING)
        self._task: asyncio.Task[None] | None = None

    def __bool__(self) -> bool:
        return bool(self._url)

    async def __aenter__(self) -> Self:
        if self._url:
            import aiohttp

            session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=TIMEOUT_S), trust_env=True)
            self._session, self._task = session, asyncio.create_task(self._deliver(session))
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._task:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._queue.join(), CLOSING_S)
            self._task.cancel()
            await asyncio.wait([self._task])
            await self._session.close()

    def send(self, alerts: Iterable[Alert]) -> None:
        """Queue the alerts and return at once."""
        for alert in alerts:
            fields = msgspec.structs.asdict(alert.signal)
            ts = to_datetime(fields.pop("ts_ns"))
            self.say(f"{alert.title}: {alert.text}", signal={"ts": ts.isoformat(), **fields})

    def say(self, text: str, **fields: object) -> None:
        """Slack reads `text` as markup and Discord reads `content`, so neither is let mention anyone."""
        if not self._url:
            return
        escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        body = {"text": escaped, "content": text, "allowed_mentions": {"parse": []}, **fields}
        try:
            self._queue.put_nowait((asyncio.get_running_loop().time(), body))
        except asyncio.QueueFull:
            self._fail("too many alerts were waiting")

    async def _deliver(self, session: "aiohttp.ClientSession") -> None:
        from aiohttp import ClientError

        while True:
            queued_at, body = await self._queue.get()
            try:
                if asyncio.get_running_loop().time() - queued_at > LATEST_S:
                    self._fail(f"an alert waited over {LATEST_S:g} s")
                    continue
                headers = {"Content-Type": "application/json"}
                data = msgspec.json.encode(body)
                async with session.post(self._url, data=data, headers=headers, allow_redirects=False) as reply:
                    if reply.status < 300:
                        self.sent += 1
                    else:
                        self._fail(f"HTTP {reply.status}")
            except TimeoutError:
                self._fail(f"no reply in {TIMEOUT_S:g} s")
            except (ClientError, ValueError) as error:  # its text can hold the address
                self._fail(f"not delivered ({type(error).__name__})")
            finally:
                self._queue.task_done()

    def _fail(self, why: str) -> None:
        self.failed += 1
        self.error = why


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)
