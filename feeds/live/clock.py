"""The time of a live run."""

import asyncio
import time


class Clock:
    """UTC that never goes backwards. Tests give it a `speed`, which shortens every wait in step."""

    def __init__(self, speed: float = 1.0) -> None:
        self.speed = speed
        self._began_ns = time.monotonic_ns()
        self._origin_ns = time.time_ns()

    def now_ns(self) -> int:
        wall_ns = time.time_ns()
        run_ns = int((time.monotonic_ns() - self._began_ns) * self.speed)
        # Follow the wall clock forwards, as after a laptop's sleep. If it is set back, keep counting.
        self._origin_ns = max(self._origin_ns, wall_ns - run_ns)
        return self._origin_ns + run_ns

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds / self.speed)

    def timeout(self, seconds: float) -> asyncio.Timeout:
        return asyncio.timeout(seconds / self.speed)
