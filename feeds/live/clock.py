"""The time of a live run."""

import asyncio
import time

from models.events import SECOND_NS


class Clock:
    """UTC that never goes backwards."""

    def __init__(self) -> None:
        self._origin_ns = time.time_ns() - time.monotonic_ns()

    def now_ns(self) -> int:
        wall_ns, run_ns = time.time_ns(), time.monotonic_ns()
        # Follow the wall clock forwards, as after a laptop's sleep. If it is set back, keep counting.
        self._origin_ns = max(self._origin_ns, wall_ns - run_ns)
        return self._origin_ns + run_ns

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def sleep_until(self, ts_ns: int) -> None:
        await self.sleep(max(ts_ns - self.now_ns(), 0) / SECOND_NS)
