"""The textbook model: constant scoring rates, or Stern's Brownian motion, with nothing fitted."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

from models.brownian import points
from models.events import GameState
from models.markets import Prior
from models.outcomes import Outcomes
from models.skellam import score_grid
from models.sports import Sport


@dataclass(frozen=True)
class Textbook:
    """A second opinion, worked out only if it is asked for."""

    sport: Sport
    prior: Prior
    state: GameState

    @cached_property
    def outcomes(self) -> Outcomes:
        sport, prior, state = self.sport, self.prior, self.state
        home, away = state.home_score or 0, state.away_score or 0
        left = max(1 - (state.elapsed_s or 0.0) / sport.regulation_s, 0.01)
        if sport.model == "skellam":
            return score_grid(prior.home * left, prior.away * left, 0.0, home, away)
        margin, total = home - away + (prior.home - prior.away) * left, home + away + (prior.home + prior.away) * left
        root = sqrt(left)
        return points(
            sport,
            margin,
            (prior.margin_sd or sport.margin_sd) * root,
            total,
            sport.total_sd * root,
            points_so_far=home + away,
        )
