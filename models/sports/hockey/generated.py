"""Generated hockey games of the regular season, and the demo's."""

from dataclasses import dataclass
from math import log
from typing import Final, Self

import numpy as np

from models.events import GameState
from models.markets import REGULATION, TWO_WAY, Market, spread, total
from models.outcomes import Outcomes
from models.rules import Sport
from models.simulation.matches import Incident, TimedMatch
from models.sports.hockey.ends import HockeyGrid
from models.sports.hockey.law import law_at
from models.sports.hockey.pace import Pace
from models.sports.hockey.rules import NHL, SHOOT_OUT

PACE: Final = Pace(behind=1.05, ahead=0.9, level_at_the_end=0.6)  # round figures, not the model's
OVERTIME_GOAL_S: Final = 270.0  # the mean wait for one; either side is as likely to get it
INTERMISSION_S: Final = 1080.0
BEFORE_OVERTIME_S: Final = 120.0
SHOOT_OUT_S: Final = 120.0  # as if on the game clock
_LATE_GOALS: Final = 0.3  # of `total`, those that come with an empty net or after 60 minutes
_OVERTIME_ENDS_S: Final = NHL.regulation_s + NHL.overtime_s


@dataclass(frozen=True)
class HockeyMatch(TimedMatch):
    """A side one or two behind pulls its goalie. A goal after the end of overtime is the shoot-out's."""

    STRETCH = 1.8

    def draw_incidents(self, rng: np.random.Generator) -> list[Incident]:
        """Goals are proposed at the fastest pace that there can be, and each is kept by the pace at that moment."""
        rates, fastest = np.array(self._rates(self.margin)) / NHL.regulation_s, max(PACE.empty_net)
        goals: list[Incident] = []
        lead, played_s = 0, 0.0
        while (played_s := played_s + float(rng.exponential(1 / (fastest * rates.sum())))) < NHL.regulation_s:
            home = bool(rng.random() < rates[0] / rates.sum())
            if rng.random() * fastest < PACE.at(lead if home else -lead, NHL.regulation_s - played_s):
                goals.append(Incident(played_s, int(home), int(not home)))
                lead += 1 if home else -1
        if not lead:
            won_s, home = NHL.regulation_s + float(rng.exponential(OVERTIME_GOAL_S)), bool(rng.random() < 0.5)
            won_s = won_s if won_s < _OVERTIME_ENDS_S else _OVERTIME_ENDS_S + SHOOT_OUT_S
            goals.append(Incident(won_s, int(home), int(not home)))
        return goals

    @classmethod
    def random(cls, game: str, sport: Sport, rng: np.random.Generator, surprise: float) -> Self:
        """Teams are closer than in other sports."""
        hidden = float(rng.normal(0, surprise * sport.margin_sd))
        margin, goals = float(rng.normal(0.25, 0.55)) + hidden, float(rng.normal(sport.mean_total, 0.35))
        return cls(game, sport, f"{game} home", f"{game} away", margin, goals, (), hidden).played(rng)

    @property
    def length_s(self) -> float:
        return max([NHL.regulation_s, *(goal.played_s for goal in self.incidents[-1:])])

    @property
    def breaks(self) -> tuple[tuple[float, float], ...]:
        intermissions = ((NHL.period_s, INTERMISSION_S), (2 * NHL.period_s, INTERMISSION_S))
        return (*intermissions, (NHL.regulation_s, BEFORE_OVERTIME_S))[: 2 + (self.length_s > NHL.regulation_s)]

    def state(self, ts_ns: int, wall_s: float) -> GameState:
        status, played_s, now = self.status(wall_s), self.played_s(wall_s), self.so_far(wall_s)
        if status == "pre":
            return GameState(ts_ns, self.game, status, playoff=False)
        period = SHOOT_OUT if played_s > _OVERTIME_ENDS_S else int(max(played_s - 1e-3, 0) // NHL.period_s) + 1
        elapsed_s = float(round(min(played_s, _OVERTIME_ENDS_S)))
        return GameState(ts_ns, self.game, status, now.home, now.away, period, elapsed_s, playoff=False)

    def truth(self, wall_s: float, tilt: float = 0.0) -> HockeyGrid:
        now, left_s = self.so_far(wall_s), max(NHL.regulation_s - self.played_s(wall_s), 0.0)
        left = max(left_s, 1.0) / NHL.regulation_s
        home, away = self._rates(self.believed_margin(wall_s, tilt))
        law = law_at(PACE, now.home - now.away, left_s, 0.0)
        return law.grid((log(home * left), log(away * left), 0.0), now.home, now.away)

    def markets(self, belief: Outcomes, *, ladder: bool, matrix: bool) -> list[Market]:
        assert isinstance(belief, HockeyGrid)
        goals = np.indices(belief.p.shape).sum(axis=0) + belief.home_score + belief.away_score
        line = int((goals * belief.p).sum() - 0.25) + 0.5
        totals = [total(line + step) for step in ((-1, 0, 1) if ladder else (0,))]
        return [TWO_WAY, REGULATION, spread("home", -1.5), spread("home", 1.5), *totals]

    def _rates(self, margin: float) -> tuple[float, float]:
        goals = self.total - _LATE_GOALS
        return max(goals + margin, 0.5) / 2, max(goals - margin, 0.5) / 2


def demo_match() -> HockeyMatch:
    """An invented game: the visitors level with their goalie pulled, and lose in overtime."""
    goals = (
        Incident(412, away=1), Incident(1530, home=1), Incident(2105, home=1), Incident(2790, home=1),
        Incident(3180, away=1), Incident(3538, away=1), Incident(3761, home=1),
    )  # fmt: skip
    return HockeyMatch("demo-nhl", NHL, "Boston Bruins", "Toronto Maple Leafs", margin=0.4, total=6.1, incidents=goals)
