"""A generated match: what happens in it, and the true distribution of its result at any moment.

Scores arrive as Poisson processes. This shares no parameters with the in-play models, which it is there to test.
"""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import Final, NamedTuple

import numpy as np

from models.events import GameState, Status
from models.outcomes import LEVEL, MARGINS, TOTALS, Array, Outcomes, Points
from models.skellam import score_grid
from models.sports import Sport

INTERVAL_S: Final = 900.0
ADDED_S: Final = (120.0, 300.0)  # soccer
RISE: Final = 0.3  # soccer's scoring rate grows by this share of its mean from first minute to last
RED_CARDS: Final = 0.2  # a match
RED_EFFECT: Final = (0.56, 1.64)  # on the rates of the side that loses a player, and of the other
OVERTIME_POINTS: Final = 3

# By forecaster: the sizes of a score, how common each is, and seconds of real time to a second on the game clock.
_SCORING: Final = {
    "nba": ((1, 2, 3), (0.2, 0.55, 0.25), 2.4),
    "nfl": ((3, 7), (0.42, 0.58), 3.0),
    "afl": ((1, 6), (0.47, 0.53), 1.4),
}
_CYCLE: Final = 512
_ANGLES: Final = 2 * np.pi * np.arange(_CYCLE // 2 + 1) / _CYCLE


class Incident(NamedTuple):
    played_s: float  # game clock, with soccer's added time counted in
    home: int = 0  # points scored
    away: int = 0
    home_reds: int = 0
    away_reds: int = 0


@dataclass(frozen=True)
class Match:
    game: str
    sport: Sport
    home: str
    away: str
    margin: float  # expected over a whole game
    total: float
    incidents: tuple[Incident, ...] = ()
    surprise: float = 0.0  # the part of `margin` that nobody knew of until the start

    @property
    def length_s(self) -> float:
        """Game clock from start to end."""
        return self.sport.regulation_s + (sum(ADDED_S) if self.sport.clock_runs_on else 0.0)

    def wall_s(self, played_s: float) -> float:
        """Real seconds from the start to this point of the game."""
        return played_s * self._stretch + (INTERVAL_S if played_s > self._half_s else 0.0)

    def played_s(self, wall_s: float) -> float:
        half_s = self.wall_s(self._half_s)
        playing_s = wall_s - min(max(wall_s - half_s, 0.0), INTERVAL_S)
        return min(max(playing_s / self._stretch, 0.0), self.length_s)

    def state(self, ts_ns: int, wall_s: float) -> GameState:
        """What a perfect feed would report."""
        if wall_s < 0:
            return GameState(ts_ns, self.game, "pre")
        sport, played_s = self.sport, self.played_s(wall_s)
        _, home, away, home_reds, away_reds = self._so_far(played_s)
        status: Status = "break" if 0 < wall_s - self.wall_s(self._half_s) < INTERVAL_S else "live"
        if wall_s > self.wall_s(self.length_s):
            status = "final"
            if home == away and sport.overtime_s:  # a toss stands in for overtime
                home, away = (
                    (home + OVERTIME_POINTS, away) if len(self.incidents) % 2 else (home, away + OVERTIME_POINTS)
                )
        if not sport.clock_runs_on:
            period = min(int(max(played_s - 1e-6, 0) // sport.period_s) + 1, sport.periods)
            return GameState(ts_ns, self.game, status, home, away, period, float(round(played_s)))
        second = played_s > self._half_s
        elapsed_s = sport.period_s if status == "break" else played_s - second * ADDED_S[0]
        return GameState(
            ts_ns, self.game, status, home, away, 1 + second, float(round(elapsed_s)), home_reds, away_reds
        )

    def truth(self, wall_s: float, tilt: float = 0.0) -> Outcomes:
        """How the game will end, for someone who overrates the home side's whole-game margin by `tilt`."""
        played_s = self.played_s(wall_s)
        now = self._so_far(played_s) if wall_s >= 0 else Incident(0)
        margin = self.margin + tilt - (self.surprise if wall_s < 0 else 0.0)
        left = max(self.left(played_s), 1e-4)
        if self.sport.model == "skellam":
            home, away = self.goal_rates(now, margin)
            return score_grid(home * left, away * left, 0.0, now.home, now.away)
        sizes, home_rates, away_rates, both_rates = self.point_rates(margin)
        waves = np.exp(-1j * np.outer(_ANGLES, sizes))
        margins = _chances(
            left * ((waves - 1) @ home_rates + (waves.conj() - 1) @ away_rates), MARGINS - now.home + now.away
        )
        exponent = left * ((waves - 1) @ (home_rates + away_rates) + (waves**2 - 1) @ both_rates)
        totals = _chances(exponent, TOTALS - now.home - now.away) * (now.home + now.away <= TOTALS)
        if self.sport.overtime_s:
            margins[[LEVEL - OVERTIME_POINTS, LEVEL + OVERTIME_POINTS]] += margins[LEVEL] / 2
            margins[LEVEL] = 0.0
        return Points(margins / margins.sum(), totals / totals.sum())

    def left(self, played_s: float) -> float:
        """The share of the game's scoring still to come."""
        gone = played_s / self.length_s
        return 1 - gone - (RISE * gone * (gone - 1) / 2 if self.sport.model == "skellam" else 0.0)

    def goal_rates(self, now: Incident, margin: float) -> tuple[float, float]:
        own, other = RED_EFFECT
        home, away = max(self.total + margin, 0.2) / 2, max(self.total - margin, 0.2) / 2
        return home * own**now.home_reds * other**now.away_reds, away * own**now.away_reds * other**now.home_reds

    def point_rates(self, margin: float) -> tuple[Array, Array, Array, Array]:
        """Sizes of score, and how many of each a game brings: to the home side, the away side, and both in turn.

        Scores that are answered at once add to the total and not to the margin, which keeps its spread realistic.
        """
        sizes, shares = (np.array(values, dtype=np.float64) for values in _SCORING[self.sport.forecaster][:2])
        size = float(shares @ sizes)
        alone = min(self.sport.margin_sd**2 / float(shares @ sizes**2), self.total / size)
        lean = max(min(margin / size, 0.95 * alone), -0.95 * alone)
        return sizes, shares * (alone + lean) / 2, shares * (alone - lean) / 2, shares * (self.total / size - alone) / 2

    @property
    def _stretch(self) -> float:
        return 1.0 if self.sport.clock_runs_on else _SCORING[self.sport.forecaster][2]

    @property
    def _half_s(self) -> float:
        return self.sport.regulation_s / 2 + (ADDED_S[0] if self.sport.clock_runs_on else 0.0)

    @cached_property
    def _running(self) -> list[Incident]:
        running = [Incident(-1.0)]
        for incident in self.incidents:
            running.append(_after(running[-1], incident))
        return running

    def _so_far(self, played_s: float) -> Incident:
        return self._running[bisect_right(self._running, played_s + 1e-6, key=lambda total: total.played_s) - 1]


def random_match(game: str, sport: Sport, rng: np.random.Generator, surprise: float = 0.0) -> Match:
    """A match between random teams. `surprise` is the sd of what closing prices miss, as a share of the margin sd."""
    hidden = float(rng.normal(0, surprise * sport.margin_sd))
    margin = float(rng.normal(0.15, 0.4) * sport.margin_sd) + hidden
    total = sport.mean_total + float(rng.normal(0, 0.2 * sport.total_sd))
    match = Match(game, sport, f"{game} home", f"{game} away", margin, total, (), hidden)
    incidents = _soccer_incidents(match, rng) if sport.model == "skellam" else _points_incidents(match, rng)
    return Match(game, sport, match.home, match.away, margin, total, tuple(sorted(incidents)), hidden)


def _after(total: Incident, incident: Incident) -> Incident:
    return Incident(incident.played_s, *(int(a + b) for a, b in zip(total[1:], incident[1:], strict=True)))


def _soccer_incidents(match: Match, rng: np.random.Generator) -> list[Incident]:
    incidents: list[Incident] = []
    now, gone = Incident(0.0), 0.0
    while True:
        rates = np.array([*match.goal_rates(now, match.margin), RED_CARDS / 2, RED_CARDS / 2])
        gone += float(rng.exponential(1 / rates.sum()))  # in shares of the match's scoring
        if gone >= 1:
            return incidents
        share = (sqrt((1 - RISE / 2) ** 2 + 2 * RISE * gone) - (1 - RISE / 2)) / RISE
        incidents.append(Incident(share * match.length_s, *rng.multinomial(1, rates / rates.sum()).tolist()))
        now = _after(now, incidents[-1])


def _points_incidents(match: Match, rng: np.random.Generator) -> list[Incident]:
    sizes, *rates = match.point_rates(match.margin)
    return [
        Incident(float(at_s), int(size) * home, int(size) * away)
        for (home, away), side_rates in zip(((1, 0), (0, 1), (1, 1)), rates, strict=True)
        for size, rate in zip(sizes, side_rates, strict=True)
        for at_s in rng.uniform(0, match.length_s, rng.poisson(rate))
    ]


def _chances(exponent: "np.ndarray[tuple[int, ...], np.dtype[np.inexact]]", steps: Array) -> Array:
    """The chance of each step for a compound Poisson sum, from the log of its characteristic function."""
    chances: Array = np.maximum(np.fft.irfft(np.exp(exponent), _CYCLE), 0.0)[steps.astype(int) % _CYCLE]
    return chances
