"""The time of a live run."""

import asyncio
import time


class Clock:
    """UTC that never goes backwards."""

    def __init__(self) -> None:
        self._began_ns = time.monotonic_ns()
        self._origin_ns = time.time_ns()

    def now_ns(self) -> int:
        wall_ns = time.time_ns()
        run_ns = time.monotonic_ns() - self._began_ns
        # Follow the wall clock forwards, as after a laptop's sleep. If it is set back, keep counting.
        self._origin_ns = max(self._origin_ns, wall_ns - run_ns)
        return self._origin_ns + run_ns

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
