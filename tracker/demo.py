"""The built-in games, one from each sport that has one. Their prices are generated."""

from collections.abc import Iterator
from dataclasses import replace
from heapq import merge
from pkgutil import resolve_name
from typing import Final

import numpy as np

from models import sports
from models.events import SECOND_NS, Tick
from models.simulation import BOOKMAKER, EXCHANGE, World, play
from models.simulation.ticks import START_NS

SPORTS: Final = tuple(name for name, sport in sports.SPORTS.items() if sport.demo)

# Both venues come to misjudge the teams, so there is something to find.
_WORLD: Final = World(venues=(replace(EXCHANGE, bias=0.3), replace(BOOKMAKER, bias=0.38)), step_s=20)


def demo_ticks(sport: str | None = None) -> list[Tick]:
    """The ticks of one built-in game, or of all at once, the same every time."""
    return list(demo_stream(sport))


def demo_stream(sport: str | None = None) -> Iterator[Tick]:
    """The same, each made when it is needed, so that the first screen does not wait for the last."""
    matches = {n: resolve_name(sports.SPORTS[name].demo)() for n, name in enumerate(SPORTS) if sport in (None, name)}
    games = [play(match, _WORLD, np.random.default_rng(n), START_NS + n * SECOND_NS) for n, match in matches.items()]
    return merge(*games, key=lambda tick: tick[0].ts_ns)
