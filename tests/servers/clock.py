import asyncio
import time

from feeds.live.clock import Clock
from models.events import SECOND_NS


class FastClock(Clock):
    """Runs `speed` times as fast as the wall clock, but only in short steps.

    At 40 times the speed, a machine's pause of a tenth of a second would be four seconds in which no timer fired and
    no message came. Here it is one step, so a busy machine makes a test slower and does not change what it sees.
    """

    def __init__(self, speed, start_ns=None):
        self.speed = speed
        self._now_ns, self._read_ns = start_ns or time.time_ns(), time.monotonic_ns()

    def now_ns(self):
        last_ns, self._read_ns = self._read_ns, time.monotonic_ns()
        self._now_ns += int(min((self._read_ns - last_ns) * self.speed, self._step_s * SECOND_NS))
        return self._now_ns

    @property
    def _step_s(self):
        return max(0.25, self.speed / 1000)  # asyncio waits for no less than a millisecond

    async def sleep(self, seconds):
        end_ns = self.now_ns() + seconds * SECOND_NS
        await asyncio.sleep(0)
        while (left_s := (end_ns - self.now_ns()) / SECOND_NS) > 0:
            await asyncio.sleep(min(left_s, self._step_s) / self.speed)
