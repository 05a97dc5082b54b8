"""How much time a strategy may take, and the thread that stops one that takes more.

Timing each call would cost more than most strategies do. So the thread looks at the stacks fifty times a second, and
charges whichever strategy it finds running.
"""

import ctypes
import signal
import sys
import threading
import time
from math import inf
from types import FrameType
from typing import Final, NamedTuple

from tracker.engine.strategies import TooSlow

ALLOWANCE: Final = "__allowance__"  # the global by which a strategy's frames are known
LOOK_EVERY_S: Final = 0.02
_CHASE_EVERY_S: Final = 0.002  # while a strategy that is overdrawn can't yet be stopped safely
_MOST_CHARGED_S: Final = 0.25  # for one look: a longer gap may be the machine's doing
_IDLE_S: Final = 1.0  # with no call for this long, the thread ends
_STOP_SIGNAL: Final = getattr(signal, "SIGURG", None)  # it ends a sleep or a wait, which nothing else can
_OURS: Final = ("models.", "tracker.")


class Limit(NamedTuple):
    """Time is earned by the second and by the call, and can be saved up."""

    most_saved_s: float
    per_second_s: float
    per_call_s: float
    rest_s: float  # how long a strategy that runs out is skipped


LIVE: Final = Limit(most_saved_s=1.0, per_second_s=0.25, per_call_s=0.0, rest_s=60.0)
RECORDED: Final = Limit(most_saved_s=5.0, per_second_s=0.0, per_call_s=0.02, rest_s=inf)


class Allowance:
    """One strategy file's time in this process. Add to `calls` before each call, and `resume` unless it is `ready`."""

    def __init__(self, limit: Limit) -> None:
        self.calls = 0
        self.ready = False  # it is being watched, and is not resting
        self._limit = limit
        self._left_s = limit.most_saved_s
        self._paid_calls = 0
        self._resting_until_s = -inf
        self._line: int | None = None  # where it was stopped

    def resume(self) -> None:
        """Raises `TooSlow` while it is resting."""
        if time.monotonic() < self._resting_until_s:
            raise TooSlow(self._line)
        self._left_s = self._limit.most_saved_s
        _WATCHDOG.watch(self)

    def earn(self, passed_s: float) -> bool:
        """Add what it has earned since the last look, and say whether it was called meanwhile."""
        limit, calls = self._limit, self.calls - self._paid_calls
        self._paid_calls += calls
        self._left_s = min(self._left_s + limit.per_second_s * passed_s + limit.per_call_s * calls, limit.most_saved_s)
        return calls > 0

    def charge(self, seconds: float, line: int | None) -> bool:
        """Say whether it has run out."""
        self._left_s -= seconds
        if self._left_s <= 0 and self.ready:
            self._resting_until_s, self._line, self.ready = time.monotonic() + self._limit.rest_s, line, False
        return self.overdrawn

    @property
    def overdrawn(self) -> bool:
        return time.monotonic() < self._resting_until_s


class _Call(NamedTuple):
    """A strategy found running."""

    allowance: Allowance
    line: int | None
    can_stop: bool  # not while it is in the engine's own code, whose caches the other strategies share


def _call_in(frame: FrameType | None) -> _Call | None:
    """Time spent importing is not charged, and nor is a thread that the strategy started itself."""
    found, can_stop = None, True
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if found is None and isinstance(allowance := frame.f_globals.get(ALLOWANCE), Allowance):
            found = _Call(allowance, frame.f_lineno, can_stop)
        elif module.startswith("importlib._bootstrap"):
            return None
        elif module.startswith(_OURS):
            if found:
                return found
            can_stop = False
        frame = frame.f_back
    return None


class _Watchdog:
    """The thread, which lives only while strategies are being called."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watched: set[Allowance] = set()
        self._thread: threading.Thread | None = None
        self._idle_s = _IDLE_S
        self._can_signal = False

    def watch(self, allowance: Allowance) -> None:
        if _STOP_SIGNAL and threading.current_thread() is threading.main_thread():
            signal.signal(_STOP_SIGNAL, _stop_here)
            self._can_signal = True
        with self._lock:
            self._watched.add(allowance)
            allowance.ready = True
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="strategy watchdog", daemon=True)
                self._thread.start()

    def end_if_idle(self) -> None:
        if thread := self._thread:
            self._idle_s = 0.0
            thread.join(10 * LOOK_EVERY_S)
            self._idle_s = _IDLE_S

    def _run(self) -> None:
        looked_s = busy_s = time.monotonic()
        wait_s = LOOK_EVERY_S
        while True:
            time.sleep(wait_s)
            now_s = time.monotonic()
            passed_s, looked_s, wait_s = now_s - looked_s, now_s, LOOK_EVERY_S
            with self._lock:
                if sum(allowance.earn(passed_s) for allowance in self._watched):
                    busy_s = now_s
                for thread, frame in sys._current_frames().items():
                    if call := _call_in(frame):
                        busy_s = now_s
                        if call.allowance.charge(min(passed_s, _MOST_CHARGED_S), call.line):
                            wait_s = _CHASE_EVERY_S
                            self._stop(thread, call)
                if now_s - busy_s > self._idle_s and self._stand_down():
                    return

    def _stand_down(self) -> bool:
        """End, unless a call slipped in as the allowances were being marked as unwatched."""
        for allowance in self._watched:
            allowance.ready = False
        if sum(allowance.earn(0.0) for allowance in self._watched):
            for allowance in self._watched:
                allowance.ready = not allowance.overdrawn
            return False
        self._watched.clear()
        self._thread = None
        return True

    def _stop(self, thread: int, call: _Call) -> None:
        if _STOP_SIGNAL and self._can_signal and thread == threading.main_thread().ident:
            signal.pthread_kill(thread, _STOP_SIGNAL)
        elif call.can_stop:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(TooSlow))


def _stop_here(_: int, frame: FrameType | None) -> None:
    call = _call_in(frame)
    if call and call.can_stop and call.allowance.overdrawn:
        raise TooSlow


_WATCHDOG: Final = _Watchdog()
_ALLOWANCES: Final[dict[tuple[bytes, bool], Allowance]] = {}


def end_idle_watchdog() -> None:
    """Call before starting worker processes: they start far quicker from a process with no other thread."""
    _WATCHDOG.end_if_idle()


def allowance_of(token: bytes, *, live: bool) -> Allowance:
    """One for each reading of a file, so that a strategy that hangs in every game is waited for only once."""
    return _ALLOWANCES.setdefault((token, live), Allowance(LIVE if live else RECORDED))
