"""Generated soccer matches, and the demo's."""

from dataclasses import dataclass
from math import sqrt
from typing import Final

import numpy as np

from models.events import GameState
from models.markets import SCORE, THREE_WAY, Market, total
from models.outcomes import Outcomes, ScoreGrid
from models.simulation.matches import Incident, TimedMatch
from models.skellam import score_grid
from models.sports.soccer.rules import SOCCER

RISE: Final = 0.3  # the scoring rate grows by this share of its mean from first minute to last
RED_CARDS: Final = 0.2  # a match
RED_EFFECT: Final = (0.56, 1.64)  # on the rates of the side that loses a player, and of the other


@dataclass(frozen=True)
class SoccerMatch(TimedMatch):
    """Goals come faster as the match goes on, and a red card changes both sides' rates."""

    ADDED_S = (120.0, 300.0)

    def draw_incidents(self, rng: np.random.Generator) -> list[Incident]:
        incidents: list[Incident] = []
        now, gone = Incident(0.0), 0.0
        while True:
            rates = np.array([*self._rates(now, self.margin), RED_CARDS / 2, RED_CARDS / 2])
            gone += float(rng.exponential(1 / rates.sum()))  # in shares of the match's scoring
            if gone >= 1:
                return incidents
            share = (sqrt((1 - RISE / 2) ** 2 + 2 * RISE * gone) - (1 - RISE / 2)) / RISE
            incidents.append(Incident(share * self.length_s, *rng.multinomial(1, rates / rates.sum()).tolist()))
            now = now.then(incidents[-1])

    def state(self, ts_ns: int, wall_s: float) -> GameState:
        status, played_s, now = self.status(wall_s), self.played_s(wall_s), self.so_far(wall_s)
        if status == "pre":
            return GameState(ts_ns, self.game, status)
        second = played_s > self.half_s
        elapsed_s = float(round(self.sport.period_s if status == "break" else played_s - second * self.ADDED_S[0]))
        return GameState(
            ts_ns, self.game, status, now.home, now.away, 1 + second, elapsed_s, now.home_reds, now.away_reds
        )

    def truth(self, wall_s: float, tilt: float = 0.0) -> ScoreGrid:
        now, gone = self.so_far(wall_s), self.played_s(wall_s) / self.length_s
        left = max(1 - gone - RISE * gone * (gone - 1) / 2, 1e-4)
        home, away = self._rates(now, self.believed_margin(wall_s, tilt))
        return score_grid(home * left, away * left, 0.0, now.home, now.away)

    def markets(self, belief: Outcomes, *, ladder: bool, matrix: bool) -> list[Market]:
        assert isinstance(belief, ScoreGrid)
        goals = belief.home_score + belief.away_score
        return [THREE_WAY, *(total(goals + more + 0.5) for more in range(3)), *([SCORE] if matrix else [])]

    def _rates(self, now: Incident, margin: float) -> tuple[float, float]:
        own, other = RED_EFFECT
        home, away = max(self.total + margin, 0.2) / 2, max(self.total - margin, 0.2) / 2
        return home * own**now.home_reds * other**now.away_reds, away * own**now.away_reds * other**now.home_reds


def demo_match() -> SoccerMatch:
    """Everton 2 West Ham 3, 5 March 2016. Second-half times include two minutes added to the first."""
    incidents = (
        Incident(750, home=1), Incident(2010, home_reds=1), Incident(3450, home=1),
        Incident(4770, away=1), Incident(4950, away=1), Incident(5500, away=1),
    )  # fmt: skip
    return SoccerMatch("demo-soccer", SOCCER, "Everton", "West Ham", margin=0.9, total=3.1, incidents=incidents)
