"""Values that are worked out when they are first read."""

from collections.abc import Callable
from typing import Any, Final, Generic, TypeVar

S = TypeVar("S")
T = TypeVar("T")

_MOST_UNREAD: Final = 32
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

    An earlier source is read only if every later one gives None, so a long series costs little. It never changes.
    """

    __slots__ = ("_earlier", "_found", "_read", "_source", "_unread")

    def __init__(self, read: Callable[[S], T | None], source: S, earlier: "Latest[S, T] | None") -> None:
        if earlier is not None and earlier._unread >= _MOST_UNREAD:
            earlier.get()  # which lets go of the sources
        self._read = read
        self._source = source
        self._earlier = earlier
        self._unread: int = earlier._unread + 1 if earlier else 1
        self._found: T | None = None

    def get(self) -> T | None:
        if self._unread:
            found = self._read(self._source)
            self._found = self._earlier.get() if found is None and self._earlier else found
            self._earlier, self._unread = None, 0
        return self._found
