"""The time of a live run."""

import asyncio
import sys
import time
from typing import Final

from models.events import SECOND_NS

JUMP_NS: Final = 2 * SECOND_NS  # the system clock is followed at once through any smaller step forwards
TRIAL_NS: Final = 30 * SECOND_NS  # a larger one must last this long


def running_ns() -> int:
    """A count that setting the system clock leaves alone, and that goes on while the computer sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime_ns(time.CLOCK_MONOTONIC)
    return time.monotonic_ns()


class Clock:
    """UTC that never goes backwards, and is not misled by a system clock that is wrong for a moment."""

    warning = ""  # what the system clock last did wrong, until someone has passed it on

    def __init__(self) -> None:
        self._origin_ns = time.time_ns() - running_ns()
        self._jumped_ns: int | None = None  # the count at which the system clock left us

    def now_ns(self) -> int:
        wall_ns, run_ns = time.time_ns(), running_ns()
        ahead_ns = wall_ns - run_ns - self._origin_ns
        if abs(ahead_ns) < JUMP_NS:
            self._origin_ns += max(ahead_ns, 0)
            self._jumped_ns = None
        elif self._jumped_ns is None:
            self._jumped_ns = run_ns
            then = f"unless it stays there for {TRIAL_NS // SECOND_NS} s" if ahead_ns > 0 else "until you restart"
            self.warning = f"it moved by {ahead_ns / SECOND_NS:+,.0f} s; times go on as before {then}"
        elif ahead_ns > 0 and run_ns - self._jumped_ns >= TRIAL_NS:
            self._origin_ns += ahead_ns
            self._jumped_ns = None
        return self._origin_ns + run_ns

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def sleep_until(self, ts_ns: int) -> None:
        await self.sleep(max(ts_ns - self.now_ns(), 0) / SECOND_NS)
