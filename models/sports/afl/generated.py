"""Generated AFL games."""

from typing import ClassVar

from models.simulation.points import PointsMatch


class AflMatch(PointsMatch):
    """Behinds and goals."""

    SIZES: ClassVar[dict[int, float]] = {1: 0.47, 6: 0.53}
    STRETCH = 1.4
