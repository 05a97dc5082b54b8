"""Generated tennis matches, and the demo's."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import Final, Self

import numpy as np
from msgspec.structs import replace as with_fields

from models.events import GameState
from models.markets import SCORE, TWO_WAY, Market, spread, total
from models.outcomes import Outcomes
from models.simulation.matches import Match
from models.sports.tennis.outcomes import MatchEnds
from models.sports.tennis.rules import TENNIS
from models.sports.tennis.scoring import AWAY, GAMES, HOME, Format, Standing, Tally
from models.sports.tennis.strength import SERVES, Strength, expected_weights, grid_chain, tally_likelihood

FORM: Final = Strength(edge=0.12, level=0.12)  # how far the players' strengths on the day are from those expected
EDGE_PER_SET: Final = 0.15  # of expected margin
BEST_OF_THREE: Final = Format()
LEVEL: Final = 0.45
POINT_S: Final = (22.0, 48.0)  # the least and most from one point to the next
CHANGEOVER_S: Final = 70.0  # after each odd game


@dataclass(frozen=True)
class TennisMatch(Match):
    """The players' form is drawn once. The true price is that of someone who learns it from every point."""

    format: Format = BEST_OF_THREE
    times_s: tuple[float, ...] = ()  # when each point ended
    standings: tuple[Standing, ...] = ()  # at the start, and after each point

    def played(self, rng: np.random.Generator) -> Self:
        likely = expected_weights(Strength(EDGE_PER_SET * self.margin, LEVEL), FORM)
        serves = SERVES[:, rng.choice(len(likely), p=likely)]
        standings = [Standing(self.format, server=int(rng.integers(2)), tally=Tally())]
        times_s, pause_s = [0.0], 0.0
        while not (now := standings[-1]).over:
            server = now.point_server or HOME
            after = now.after_point(server if rng.random() < serves[server] else 1 - server)
            times_s.append(round(times_s[-1] + pause_s + rng.uniform(*POINT_S)))
            standings.append(after)
            pause_s = CHANGEOVER_S * (after.games != now.games and (sum(after.games) % 2 or after.sets != now.sets))
        return replace(self, times_s=tuple(times_s[1:]), standings=tuple(standings))

    @property
    def end_s(self) -> float:
        return self.times_s[-1]

    def stoppages_s(self) -> list[float]:
        return []

    def state(self, ts_ns: int, wall_s: float) -> GameState:
        before = GameState(ts_ns, self.game, "pre", best_of=self.format.best_of, final_set="tiebreak7")
        if wall_s < 0:
            return before
        standing = self._standing(wall_s)
        shown = with_fields(standing.shown_in(before), service_points=None)  # no feed counts them
        if not standing.over or not standing.earlier:
            return shown
        home, away = standing.earlier[-1]
        board = {"home_games": home, "away_games": away, "home_points": None, "away_points": None, "server": None}
        return with_fields(shown, status="final", **board)

    def truth(self, wall_s: float, tilt: float = 0.0) -> MatchEnds:
        standing = self._standing(wall_s)
        believed = Strength(EDGE_PER_SET * self.believed_margin(wall_s, tilt), LEVEL)
        weights = expected_weights(believed, FORM) * tally_likelihood(standing.tally or Tally())
        return grid_chain().ends(standing, {standing.server or HOME: weights / weights.sum()})

    def markets(self, belief: Outcomes, *, ladder: bool, matrix: bool) -> list[Market]:
        assert isinstance(belief, MatchEnds)
        median = int(np.searchsorted(belief.game_totals().cumsum(), 0.5))
        sets = [total(self.format.best_of // 2 + 1.5), spread("home", -1.5), spread("home", 1.5)] if ladder else []
        return [TWO_WAY, total(median // 2 * 2 + 0.5, GAMES), *sets, *([SCORE] if matrix else [])]

    def _standing(self, wall_s: float) -> Standing:
        return self.standings[bisect_right(self.times_s, wall_s)]


def demo_match() -> TennisMatch:
    """An invented match, in which the favourite loses the first set and wins in three."""
    match = TennisMatch("demo-tennis", TENNIS, "Marta Lindqvist", "Ines Carvalho", margin=0.6, total=TENNIS.mean_total)
    matches = (match.played(np.random.default_rng(seed)) for seed in range(1000))
    return next(one for one in matches if _is_comeback(one.standings[-1]))


def _is_comeback(end: Standing) -> bool:
    sets = end.earlier or ()
    return end.sets == (2, 1) and sets[0][AWAY] > sets[0][HOME] and (7, 6) in sets
