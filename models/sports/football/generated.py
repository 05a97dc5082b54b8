"""Generated football games, and the demo's."""

from typing import ClassVar

from models.simulation.matches import Incident
from models.simulation.points import PointsMatch
from models.sports.football.rules import NFL


class FootballMatch(PointsMatch):
    """Field goals and touchdowns, with no drives between them."""

    SIZES: ClassVar[dict[int, float]] = {3: 0.42, 7: 0.58}
    STRETCH = 3.0


def demo_match() -> FootballMatch:
    """Super Bowl XLVII, with Baltimore as the home side: four-point underdogs who led by 4, 15, 5 and 3."""
    incidents = (
        Incident(264, home=7), Incident(662, away=3), Incident(1370, home=7), Incident(1695, home=7),
        Incident(1799, away=3), Incident(1811, home=7), Incident(2260, away=7), Incident(2401, away=7),
        Incident(2510, away=3), Incident(2826, home=3), Incident(3003, away=6), Incident(3341, home=3),
        Incident(3596, away=2),
    )  # fmt: skip
    return FootballMatch("demo-nfl", NFL, "Baltimore", "San Francisco", margin=-4.0, total=48.0, incidents=incidents)
