"""Tells the user of a strategy's failures while a live run goes on."""

from collections.abc import Callable, Sequence
from itertools import islice

from tracker.engine import Engine
from tracker.engine.strategies import Failure


def new_failures(engine: Engine) -> Callable[[], Sequence[str]]:
    """A function that gives a line for each kind of failure that has first occurred since it was last called."""
    seen = 0

    def lines() -> Sequence[str]:
        nonlocal seen
        if len(engine.damage) == seen:
            return ()
        fresh, seen = list(islice(engine.damage.values(), seen, None)), len(engine.damage)
        return [damaged.first.describe() for damaged in fresh if damaged.first.cause in tuple(Failure)]

    return lines
