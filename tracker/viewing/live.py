"""A live run, as the screens see it."""

from typing import TYPE_CHECKING

from tracker.dashboard.state import DashboardState

if TYPE_CHECKING:
    from tracker.live.runtime import Runtime


class Live:
    """Has what a `Playback` has, less the means to move in time."""

    def __init__(self, runtime: "Runtime") -> None:
        self.state = DashboardState(runtime.engine, keep_finished=False)
        self.listeners = runtime.listeners
        self.listeners.append(self.state.absorb)
        self.run, self.stop, self.submit = runtime.run, runtime.stop, runtime.submit
        self._clock = runtime.clock

    @property
    def now_ns(self) -> int:
        return max(self._clock.now_ns(), self.state.engine.now_ns)
