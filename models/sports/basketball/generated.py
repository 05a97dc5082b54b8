"""Generated basketball games, and the demo's."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from models.simulation.points import PointsMatch
from models.sports.basketball.rules import NBA


class BasketballMatch(PointsMatch):
    """Free throws, twos and threes."""

    SIZES: ClassVar[dict[int, float]] = {1: 0.2, 2: 0.55, 3: 0.25}
    STRETCH = 2.4


def demo_match() -> BasketballMatch:
    match = BasketballMatch.random("demo-nba", NBA, np.random.default_rng(11), surprise=0.0)
    return replace(match, home="Boston", away="Denver")
