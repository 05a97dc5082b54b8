"""A generated match of a high-scoring sport."""

from dataclasses import dataclass
from typing import ClassVar, Final

import numpy as np

from models.events import GameState
from models.markets import TWO_WAY, Market, spread, total
from models.outcomes import LEVEL, MARGINS, TOTALS, Array, Outcomes, Points
from models.simulation.matches import Incident, TimedMatch

OVERTIME_POINTS: Final = 3
_CYCLE: Final = 512
_ANGLES: Final = 2 * np.pi * np.arange(_CYCLE // 2 + 1) / _CYCLE


@dataclass(frozen=True)
class PointsMatch(TimedMatch):
    """A toss stands in for overtime."""

    SIZES: ClassVar[dict[int, float]]  # of a score, and how common each is

    def draw_incidents(self, rng: np.random.Generator) -> list[Incident]:
        sizes, *rates = self._rates(self.margin)
        return [
            Incident(float(at_s), int(size) * home, int(size) * away)
            for (home, away), side_rates in zip(((1, 0), (0, 1), (1, 1)), rates, strict=True)
            for size, rate in zip(sizes, side_rates, strict=True)
            for at_s in rng.uniform(0, self.length_s, rng.poisson(rate))
        ]

    def state(self, ts_ns: int, wall_s: float) -> GameState:
        sport, status, played_s, now = self.sport, self.status(wall_s), self.played_s(wall_s), self.so_far(wall_s)
        if status == "pre":
            return GameState(ts_ns, self.game, status)
        home, away = now.home, now.away
        period = min(int(max(played_s - 1e-6, 0) // sport.period_s) + 1, sport.periods)
        if status == "final" and home == away and sport.overtime_s:
            home_wins = len(self.incidents) % 2
            home, away, period = (
                home + OVERTIME_POINTS * home_wins,
                away + OVERTIME_POINTS * (1 - home_wins),
                period + 1,
            )
        return GameState(ts_ns, self.game, status, home, away, period, float(round(played_s)))

    def truth(self, wall_s: float, tilt: float = 0.0) -> Points:
        now, left = self.so_far(wall_s), max(1 - self.played_s(wall_s) / self.length_s, 1e-4)
        sizes, home_rates, away_rates, both_rates = self._rates(self.believed_margin(wall_s, tilt))
        waves = np.exp(-1j * np.outer(_ANGLES, sizes))
        exponent = left * ((waves - 1) @ home_rates + (waves.conj() - 1) @ away_rates)
        margins = _chances(exponent, MARGINS - now.home + now.away)
        exponent = left * ((waves - 1) @ (home_rates + away_rates) + (waves**2 - 1) @ both_rates)
        totals = _chances(exponent, TOTALS - now.home - now.away) * (now.home + now.away <= TOTALS)
        if self.sport.overtime_s:
            margins[[LEVEL - OVERTIME_POINTS, LEVEL + OVERTIME_POINTS]] += margins[LEVEL] / 2
            margins[LEVEL] = 0.0
        return Points(margins / margins.sum(), totals / totals.sum())

    def markets(self, belief: Outcomes, *, ladder: bool, matrix: bool) -> list[Market]:
        assert isinstance(belief, Points)
        gap = max(round(self.sport.margin_sd / 3), 1)
        centre, points = round(float(belief.margin @ MARGINS) / gap), round(float(belief.total @ TOTALS) / gap)
        rungs = (-1, 0, 1) if ladder else (0,)
        return [TWO_WAY, *(spread("home", -(centre + rung) * gap - 0.5) for rung in rungs), total(points * gap + 0.5)]

    def _rates(self, margin: float) -> tuple[Array, Array, Array, Array]:
        """Sizes of score, and how many of each a game brings: to the home side, the away side, and both in turn.

        Scores that are answered at once add to the total and not to the margin, which keeps its spread realistic.
        """
        sizes, shares = np.array(list(self.SIZES), dtype=np.float64), np.array(list(self.SIZES.values()))
        size = float(shares @ sizes)
        alone = min(self.sport.margin_sd**2 / float(shares @ sizes**2), self.total / size)
        lean = max(min(margin / size, 0.95 * alone), -0.95 * alone)
        return sizes, shares * (alone + lean) / 2, shares * (alone - lean) / 2, shares * (self.total / size - alone) / 2


def _chances(exponent: "np.ndarray[tuple[int, ...], np.dtype[np.inexact]]", steps: Array) -> Array:
    """The chance of each step for a compound Poisson sum, from the log of its characteristic function."""
    chances: Array = np.maximum(np.fft.irfft(np.exp(exponent), _CYCLE), 0.0)[steps.astype(int) % _CYCLE]
    return chances
