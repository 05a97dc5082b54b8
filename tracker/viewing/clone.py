"""A deep copy that shares whatever is frozen, as most of an engine is. It keeps checkpoints small and quick."""

from collections import deque
from copy import copy, deepcopy
from functools import cache
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def clone(value: T) -> T:
    twin: T = _clone(value, {})
    return twin


@cache
def _frozen(kind: type) -> bool:
    options = getattr(kind, "__struct_config__", None) or getattr(kind, "__dataclass_params__", None)
    if options is not None:
        return bool(options.frozen)
    return issubclass(kind, str | int | float | bytes | frozenset | type | np.generic | None)


def _clone(value: Any, seen: dict[int, Any]) -> Any:
    kind: type = type(value)
    if _frozen(kind):
        return value
    if id(value) in seen:
        return seen[id(value)]
    if isinstance(value, tuple):
        items = [_clone(item, seen) for item in value]
        same = all(new is old for new, old in zip(items, value, strict=True))
        twin = seen[id(value)] = value if same else tuple.__new__(type(value), items)
        return twin
    ours = kind.__module__.startswith(("tracker.", "models.")) and not hasattr(kind, "__deepcopy__")
    if not (ours or isinstance(value, dict | list | deque | set)):
        return deepcopy(value, seen)
    twin = seen[id(value)] = copy(value)
    if isinstance(value, dict):
        twin.clear()
        twin.update((_clone(key, seen), _clone(item, seen)) for key, item in value.items())
    elif isinstance(value, list | deque | set):
        twin.clear()
        (twin.update if isinstance(value, set) else twin.extend)(_clone(item, seen) for item in value)
    else:
        slots = (name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))
        for name in (*getattr(value, "__dict__", ()), *slots):
            setattr(twin, name, _clone(getattr(value, name), seen))
    return twin
