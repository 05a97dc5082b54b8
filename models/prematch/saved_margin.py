"""A saved margin predictor, as the live tracker uses it."""

import math

from msgspec import Struct, field

from models.sports import SPORTS
from models.teams import Aliases, find_team


class SavedMargin(Struct, frozen=True, kw_only=True):
    sport: str
    scale: float  # k · λ₁
    power: float = 0.0  # λ₂
    objective: str = "error"
    overround: str = "proportional"
    first_day: int | None = None  # the training period, in days since 1970
    last_day: int | None = None
    ratings: dict[str, float] = field(default_factory=dict)  # Elo, centred on 1000

    def margin(self, p_home: float, home: str, away: str, aliases: Aliases | None = None) -> float:
        """The expected home margin, from the two-way chance of a home win. Unknown teams count as equally rated."""
        first, second = (find_team(name, self.ratings, aliases, self.sport) for name in (home, away))
        ratio = self.ratings[first] / self.ratings[second] if first and second else 1.0
        chance = min(max(p_home, 1e-3), 1 - 1e-3)
        return self.scale * math.log(chance / (1 - chance)) * math.pow(ratio, self.power)


def default_margin(sport: str) -> SavedMargin:
    """The predictor for a sport with none fitted."""
    return SavedMargin(sport=sport, scale=SPORTS[sport].margin_per_log_odds)
