"""Work that is too slow for a frame."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

T = TypeVar("T")


class Background(Generic[T]):
    """A value that is worked out on another thread, and again whenever what it rests on changes."""

    def __init__(self, first: T) -> None:
        self.value = first
        self.failure = ""  # of the last attempt, which left the value as it was
        self._worker = ThreadPoolExecutor(1)
        self._working: Future[T] | None = None
        self._rests_on: object = object()

    @property
    def busy(self) -> bool:
        return self._working is not None

    def keep_up(self, rests_on: object, work: Callable[[], T], *, quick: bool = False) -> T:
        """The latest value. `quick` work is done at once."""
        if self._working and self._working.done():
            error = self._working.exception()
            self.failure = (str(error) or repr(error)) if error else ""
            self.value, self._working = self.value if error else self._working.result(), None
        if not self._working and rests_on != self._rests_on:
            self._rests_on = rests_on
            if quick:
                self.value = work()
            else:
                self._working = self._worker.submit(work)
        return self.value
