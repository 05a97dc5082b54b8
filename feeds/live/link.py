"""The supervisor of one feed, and its transport's only way to the rest of the program."""

import asyncio
import os
import random
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from contextvars import ContextVar
from typing import Any, Final, Protocol, TypeAlias, TypeVar
from urllib.parse import unquote, urlsplit

import msgspec

from feeds.live.clock import Clock
from feeds.live.leagues import DEFAULT_LEAGUES, LEAGUES, League
from feeds.live.protocols import LOST, STATUS, Decoder, Refused, Retry
from feeds.live.secrets import Secrets
from models.errors import InplayError
from models.events import SECOND_NS, FeedState, FeedStatus, Frame

T = TypeVar("T")
Job: TypeAlias = Callable[[], Awaitable[None]]
Unsettled: TypeAlias = Callable[[], Sequence[tuple[str, int]]]

FIRST_BACKOFF_S: Final = 0.5
MAX_BACKOFF_S: Final = 30.0
_STEADY_S: Final = 60.0  # a part that has worked for this long starts its backoff afresh
_MAX_ERROR_CHARS: Final = 300

_part: ContextVar[str] = ContextVar("part")


def backoff_s(failures: int) -> float:
    """The wait after this many failures in a row. It doubles up to a cap, and jitter keeps clients out of step."""
    return min(MAX_BACKOFF_S, FIRST_BACKOFF_S * 2.0 ** min(failures - 1, 16)) * random.uniform(0.5, 1.0)


class Transport(Protocol):
    """The half of a feed that turns a service into frames."""

    def __call__(self, link: "Link", decoder: Any, /) -> None:
        """Read the feed's settings from `link`, and give each connection or poll to `link.spawn`.

        `link.emit` returns after the frame is decoded, so a transport can ask its decoder what to subscribe to and
        whether it is out of step. It never changes the decoder: a replay would not repeat the change.
        """


class Link:
    """Runs a transport's parts, each a connection or a poll, and starts again any that fails."""

    def __init__(
        self,
        feed: str,
        sink: Callable[[Frame], None],
        leagues: Sequence[League],
        clock: Clock,
        unsettled: Unsettled = tuple,
    ) -> None:
        self.feed = feed
        self.clock = clock
        self.unsettled = unsettled  # the league and start of each game on which an earlier run left a bet open
        self.resources = AsyncExitStack()  # closed when the feed stops
        self.quota_left: int | None = None
        self.warning = ""  # set by a transport that works but runs behind; the feed then shows as lagging
        self.clock_error_s = 0.0  # how far our clock is ahead of the service's
        self.messages = 0
        self.error = ""  # the last one
        self._cause = ""  # the same, without its part's name
        self.parts: dict[str, FeedState] = {}
        self._sink = sink
        self._leagues = leagues
        self._matched: dict[str, bool | None] = {}  # by league: whether its last list had a game; None before one
        self._secrets = Secrets()
        self._tasks = asyncio.TaskGroup()
        self._running: asyncio.Task[object] | None = None
        self._stopped = False
        self._reported: tuple[FeedState, str, str] | None = None

    def leagues(self, codes: Mapping[str, T], unlisted: Callable[[str], T] | None = None) -> dict[League, T]:
        """The chosen leagues that this feed has, each with the feed's code for it.

        A feed that can follow leagues with no row in the league table gives `unlisted`, which makes a key a code.
        """
        found: dict[League, T] = {}
        for league in self._leagues:
            if league.key in codes:
                found[league] = codes[league.key]
            elif unlisted and league.key not in LEAGUES:
                found[league] = unlisted(league.key)
            elif not self.by_default:
                self._matched[league.key] = False
        if not found:
            raise self.no_such_leagues()
        self._matched |= dict.fromkeys(league.key for league in found)
        return found

    @property
    def by_default(self) -> bool:
        """Whether the user left the choice of leagues to us. Some of ours are always out of season."""
        return tuple(self._leagues) == DEFAULT_LEAGUES

    def no_such_leagues(self) -> Refused:
        chosen = "" if self.by_default else f" ({', '.join(league.key for league in self._leagues)})"
        return Refused(f"has none of the chosen leagues{chosen}; see inplay leagues, and set --league")

    def matched(self, league: str, found: bool) -> None:
        """Say whether the service has a game in a league, after asking for them all."""
        self._matched[league] = found
        if self._news() != self._reported:
            self.report()

    @property
    def unmatched(self) -> list[str]:
        """The leagues in which the service has no game today, or that it calls something else."""
        return [league for league, found in self._matched.items() if found is False]

    @property
    def notice(self) -> str:
        """Names the leagues that the user asked for and is not getting, once all have been looked for."""
        if self.by_default or not self.unmatched or None in self._matched.values():
            return ""
        return f"no market found for {', '.join(self.unmatched)}"

    def variable(self, name: str) -> str:
        """The environment variable of one of this feed's settings: `KEY` gives `INPLAY_<FEED>_KEY`."""
        return f"INPLAY_{self.feed.upper()}_{name}"

    def setting(self, name: str, default: str = "") -> str:
        return os.environ.get(self.variable(name), "").strip() or default

    def secret(self, name: str) -> str:
        """A setting that the feed needs, and that is hidden from every frame and message."""
        value = self.setting(name)
        if not value:
            raise Refused(f"set {self.variable(name)} in the environment")
        return self.hide(value)

    def hide(self, secret: str) -> str:
        """Hide a secret that the service has issued, such as a session token."""
        self._secrets.add(secret)
        return secret

    def address(self, name: str, default: str) -> str:
        """A service's address, which the environment can replace. It has no closing slash."""
        url, scheme = self.setting(name, default).rstrip("/"), urlsplit(default).scheme
        schemes = {"https": ("https", "http"), "wss": ("wss", "ws")}.get(scheme, (scheme,))
        try:
            parts = urlsplit(url)
            sound = parts.scheme in schemes and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound:
            raise Refused(f"{self.variable(name)} is not an address of the form {default}")
        self.hide(unquote(parts.password or ""))
        return url

    def emit(self, channel: str, payload: bytes) -> None:
        """Journal and decode one message. It also shows that the calling part works."""
        self.messages += 1
        clean = self._secrets.scrub_text(channel), self._secrets.scrub(payload)
        self._sink(Frame(self.clock.now_ns(), self.feed, *clean))
        self.healthy()

    def healthy(self) -> None:
        """Say that the calling part works, though it has nothing to emit."""
        if self.parts.get(part := _part.get(""), "live") != "live":
            self._set(part, "live")

    def spawn(self, part: str, job: Job) -> None:
        """Run `job` until it returns. If it raises, the decoder is told that `part` is lost, and it runs again."""
        self.parts[part] = "connecting"
        self._tasks.create_task(self._supervise(part, job))

    @property
    def state(self) -> FeedState:
        states = set(self.parts.values())
        if self._stopped:
            return "stopped"
        if "live" not in states:
            return "down" if "down" in states else "connecting"
        return "lagging" if "down" in states or self.warning else "live"

    def report(self) -> None:
        """Put the feed's status in the journal."""
        now_ns, warning = self.clock.now_ns(), "" if self._stopped else self._tidy(self.warning)
        notice = self._tidy(self.notice)
        self._reported = self._news()
        status = FeedStatus(
            now_ns,
            self.feed,
            self.state,
            messages=self.messages,
            quota_left=self.quota_left,
            error=warning or (notice if self.state == "live" else "") or self.error,
            cause=warning or self._cause,
            notice=notice,
        )
        self._sink(Frame(now_ns, self.feed, STATUS, msgspec.json.encode(status)))

    async def run(self, transport: Transport, decoder: Decoder) -> None:
        """Run the feed until it is refused or cancelled."""
        self._running = asyncio.current_task()
        self.report()
        try:
            async with self.resources, self._tasks:
                transport(self, decoder)
        except* Exception as failures:
            self.error = self._cause = self._describe(failures)
        for part in self.parts:
            self._lose(part)
        self._stopped = True
        self.report()

    async def _supervise(self, part: str, job: Job) -> None:
        _part.set(part)
        failures = 0
        while True:
            began_ns = self.clock.now_ns()
            try:
                await job()
            except Exception as raised:
                if self._running and self._running.cancelling():
                    return  # the failure took the cancellation's place, and a restart would never be stopped
                error = _first(raised)
                if isinstance(error, Refused):
                    raise
                steady = self.parts[part] == "live" and self.clock.now_ns() - began_ns > _STEADY_S * SECOND_NS
                failures = 1 if steady else failures + 1
                self._cause = self._describe(error)
                self.error = f"{part}: {self._cause}"
                self._lose(part)
                self._set(part, "down")
                await self.clock.sleep(max(backoff_s(failures), error.after_s if isinstance(error, Retry) else 0.0))
            else:
                del self.parts[part]
                return

    def _lose(self, part: str) -> None:
        self._sink(Frame(self.clock.now_ns(), self.feed, LOST, part.encode()))

    def _set(self, part: str, state: FeedState) -> None:
        self.parts[part] = state
        if self._news() != self._reported:
            self.report()

    def _news(self) -> tuple[FeedState, str, str]:
        return self.state, self.error, self.notice

    def _describe(self, raised: BaseException) -> str:
        error = _first(raised)
        plain = isinstance(error, InplayError | OSError) and str(error)
        return self._tidy(plain or f"{type(error).__name__} {error}")

    def _tidy(self, text: str) -> str:
        # Shorten last: cutting first could leave half of a secret, which would no longer be recognised.
        return " ".join(self._secrets.scrub_text(text).split())[:_MAX_ERROR_CHARS]


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
