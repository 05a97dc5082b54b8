"""A generated match: what happens in it, and the true distribution of its result at any moment.

Each sport's folder has a subclass. They share no parameters with the in-play models, which they are there to test.
"""

from abc import ABC, abstractmethod
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import ClassVar, Final, NamedTuple, Self

import numpy as np

from models.errors import InputError
from models.events import GameState, Status
from models.markets import Market
from models.outcomes import Outcomes
from models.rules import Sport

INTERVAL_S: Final = 900.0


class Incident(NamedTuple):
    played_s: float  # game clock, with any added time counted in
    home: int = 0  # points scored
    away: int = 0
    home_reds: int = 0
    away_reds: int = 0

    def then(self, later: "Incident") -> "Incident":
        """The running totals after a later incident."""
        return Incident(later.played_s, *(int(a + b) for a, b in zip(self[1:], later[1:], strict=True)))


@dataclass(frozen=True)
class Match(ABC):
    """Times are real seconds from the start, which are negative before it."""

    game: str
    sport: Sport
    home: str
    away: str
    margin: float  # expected over a whole game
    total: float
    incidents: tuple[Incident, ...] = ()
    surprise: float = 0.0  # the part of `margin` that nobody knew of until the start

    @classmethod
    def random(cls, game: str, sport: Sport, rng: np.random.Generator, surprise: float) -> Self:
        hidden = float(rng.normal(0, surprise * sport.margin_sd))
        margin = float(rng.normal(0.15, 0.4) * sport.margin_sd) + hidden
        total = sport.mean_total + float(rng.normal(0, 0.2 * sport.total_sd))
        return cls(game, sport, f"{game} home", f"{game} away", margin, total, (), hidden).played(rng)

    @abstractmethod
    def played(self, rng: np.random.Generator) -> Self:
        """The match with all that happens in it drawn."""

    @property
    @abstractmethod
    def end_s(self) -> float:
        """When play ends."""

    @abstractmethod
    def state(self, ts_ns: int, wall_s: float) -> GameState:
        """What a perfect feed would report."""

    @abstractmethod
    def truth(self, wall_s: float, tilt: float = 0.0) -> Outcomes:
        """How the game will end, for someone who overrates the home side's whole-game margin by `tilt`."""

    @abstractmethod
    def markets(self, belief: Outcomes, *, ladder: bool, matrix: bool) -> list[Market]:
        """What a venue with this belief offers now: with a `ladder` of handicaps, and a `matrix` of correct scores."""

    @abstractmethod
    def stoppages_s(self) -> list[float]:
        """When something happens for which venues suspend their markets."""

    def believed_margin(self, wall_s: float, tilt: float) -> float:
        return self.margin + tilt - (self.surprise if wall_s < 0 else 0.0)


@dataclass(frozen=True)
class TimedMatch(Match):
    """A match on a game clock, usually of two halves, in which scores arrive as Poisson processes."""

    STRETCH: ClassVar[float] = 1.0  # seconds of real time to a second on the game clock
    ADDED_S: ClassVar[tuple[float, float]] = (0.0, 0.0)  # to each half

    @abstractmethod
    def draw_incidents(self, rng: np.random.Generator) -> list[Incident]: ...

    def played(self, rng: np.random.Generator) -> Self:
        return replace(self, incidents=tuple(sorted(self.draw_incidents(rng))))

    @property
    def length_s(self) -> float:
        """Game clock from start to end."""
        return self.sport.regulation_s + sum(self.ADDED_S)

    @property
    def half_s(self) -> float:
        return self.sport.regulation_s / 2 + self.ADDED_S[0]

    @property
    def breaks(self) -> tuple[tuple[float, float], ...]:
        """The game clock at each interval, and how long that lasts."""
        return ((self.half_s, INTERVAL_S),)

    @property
    def end_s(self) -> float:
        return self.wall_s(self.length_s)

    def stoppages_s(self) -> list[float]:
        return [self.wall_s(at.played_s) for at in self.incidents] if self.sport.big_score else []

    def wall_s(self, played_s: float) -> float:
        """Real seconds from the start to this point of the game."""
        return played_s * self.STRETCH + sum(lasts_s for at_s, lasts_s in self.breaks if played_s > at_s)

    def played_s(self, wall_s: float) -> float:
        playing_s = wall_s - sum(min(max(wall_s - self.wall_s(at_s), 0.0), lasts_s) for at_s, lasts_s in self.breaks)
        return min(max(playing_s / self.STRETCH, 0.0), self.length_s)

    def status(self, wall_s: float) -> Status:
        if wall_s < 0 or wall_s > self.end_s:
            return "pre" if wall_s < 0 else "final"
        return "break" if any(0 < wall_s - self.wall_s(at_s) < lasts_s for at_s, lasts_s in self.breaks) else "live"

    def so_far(self, wall_s: float) -> Incident:
        """The running totals of points and cards."""
        played_s = self.played_s(wall_s) + 1e-6 if wall_s >= 0 else -0.5
        return self._running[bisect_right(self._running, played_s, key=lambda total: total.played_s) - 1]

    @cached_property
    def _running(self) -> list[Incident]:
        running = [Incident(-1.0)]
        for incident in self.incidents:
            running.append(running[-1].then(incident))
        return running


def random_match(game: str, sport: Sport, rng: np.random.Generator, surprise: float = 0.0) -> Match:
    """A match between random teams. `surprise` is the sd of what closing prices miss, as a share of the margin sd."""
    if not sport.match_maker:
        raise InputError(f"games of {sport.name} can't be generated")
    kind: type[Match] = resolve_name(sport.match_maker)
    return kind.random(game, sport, rng, surprise)
