"""The built-in games. Their prices are generated; two follow the public scoring record of a real game."""

from dataclasses import replace
from heapq import merge
from typing import Final

import numpy as np

from models.events import SECOND_NS, Tick
from models.simulation import BOOKMAKER, EXCHANGE, Incident, Match, World, play, random_match
from models.simulation.ticks import START_NS
from models.sports import NBA, NFL, SOCCER

# Everton 2 West Ham 3, 5 March 2016. Second-half times include two minutes added to the first.
_SOCCER: Final = Match(
    "demo-soccer", SOCCER, "Everton", "West Ham", margin=0.9, total=3.1,
    incidents=(
        Incident(750, home=1), Incident(2010, home_reds=1), Incident(3450, home=1),
        Incident(4770, away=1), Incident(4950, away=1), Incident(5500, away=1),
    ),
)  # fmt: skip

# Super Bowl XLVII, with Baltimore as the home side: four-point underdogs who led by 4, 15, 5 and 3.
_NFL: Final = Match(
    "demo-nfl", NFL, "Baltimore", "San Francisco", margin=-4.0, total=48.0,
    incidents=(
        Incident(264, home=7), Incident(662, away=3), Incident(1370, home=7), Incident(1695, home=7),
        Incident(1799, away=3), Incident(1811, home=7), Incident(2260, away=7), Incident(2401, away=7),
        Incident(2510, away=3), Incident(2826, home=3), Incident(3003, away=6), Incident(3341, home=3),
        Incident(3596, away=2),
    ),
)  # fmt: skip

SPORTS: Final = ("soccer", "nfl", "nba")

# Both venues come to misjudge the teams, so there is something to find.
_WORLD: Final = World(venues=(replace(EXCHANGE, bias=0.3), replace(BOOKMAKER, bias=0.38)), step_s=20)


def demo_ticks(sport: str | None = None) -> list[Tick]:
    """The ticks of one built-in game, or of all three at once, the same every time."""
    basketball = replace(random_match("demo-nba", NBA, np.random.default_rng(11)), home="Boston", away="Denver")
    games = [
        play(match, _WORLD, np.random.default_rng(number), START_NS + number * SECOND_NS)
        for number, match in enumerate((_SOCCER, _NFL, basketball))
        if sport in (None, match.sport.name)
    ]
    return list(merge(*games, key=lambda tick: tick[0].ts_ns))
