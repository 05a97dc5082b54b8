"""Values that are worked out when they are first read."""

from collections.abc import Callable
from typing import Any, Final, Generic, TypeVar

S = TypeVar("S")
T = TypeVar("T")

_MOST_UNREAD: Final = 64
_set: Final = object.__setattr__  # touching `__dict__` would slow every later attribute of the instance


class lazy(Generic[T]):
    """`functools.cached_property` without the lock that makes it slow in Python 3.11."""

    def __init__(self, work_out: Callable[[Any], T]) -> None:
        self._work_out = work_out
        self._name = work_out.__name__
        self.__doc__ = work_out.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = self._work_out(instance)
        _set(instance, self._name, value)
        return value


class Latest(Generic[S, T]):
    """The last answer other than None that `read` gives for a series of sources, of which `source` is the newest.

    An earlier source is read only if every later one gives None, so a long series costs little. `earlier` is the
    series so far, or else the answer to fall back on. It never changes.
    """

    __slots__ = ("_answer", "_read", "_source", "_unread")

    def __init__(self, read: Callable[[S], T | None], source: S, earlier: "Latest[S, T] | T | None") -> None:
        self._read = read
        self._source = source
        self._unread: int = earlier._unread + 1 if isinstance(earlier, Latest) else 1
        if self._unread > _MOST_UNREAD:
            earlier, self._unread = latest(earlier), 1  # which lets go of the sources
        self._answer: Latest[S, T] | T | None = earlier

    def get(self) -> T | None:
        if self._unread:
            found = self._read(self._source)
            self._answer, self._unread = latest(self._answer) if found is None else found, 0
        return latest(self._answer)


def latest(value: "Latest[Any, T] | T | None") -> T | None:
    """The value itself, or the answer of a series."""
    return value.get() if isinstance(value, Latest) else value
