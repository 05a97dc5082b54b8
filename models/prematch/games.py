"""Past games as arrays, oldest first."""

from dataclasses import dataclass, fields
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from models.outcomes import Array

Whole: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Names: TypeAlias = NDArray[np.str_]

STATS: Final = ("score", "shots", "on_target", "xg")
BOX_STATS: Final = (
    "seconds", "starter", "fgm", "fga", "fg3m", "fg3a", "ftm", "fta", "oreb", "dreb", "ast", "stl", "blk", "tov", "pf",
    "pts", "plus_minus",
)  # fmt: skip


@dataclass(frozen=True, slots=True, kw_only=True)
class Games:
    """Games of one sport. A missing figure is NaN."""

    sport: str
    three_way: bool  # the draw is an outcome; otherwise a tie returns the stake
    day: Whole  # days since 1970
    league: Names
    season: Whole
    teams: Names  # [games, home and away]
    stats: Array  # [games, home and away, STATS]
    neutral: Mask
    closing: Array  # decimal odds, [games, outcomes]: home, draw if there is one, away
    early: Array  # odds from before the close
    line: Array  # the bookmaker's expected home margin

    def __len__(self) -> int:
        return len(self.day)

    @property
    def margin(self) -> Array:
        return self.stats[:, 0, 0] - self.stats[:, 1, 0]

    @property
    def result(self) -> Whole:
        """The index of the outcome, or -1 for a tie in a two-way market."""
        sign = np.sign(self.margin).astype(np.int64)
        return np.array([1, 0, 2] if self.three_way else [-1, 0, 1])[sign]

    @property
    def odds(self) -> Array:
        """The last odds known."""
        return np.where(np.isnan(self.closing[:, :1]), self.early, self.closing)

    def where(self, rows: Mask) -> "Games":
        values: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        values |= {name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)}
        return Games(**values)


@dataclass(frozen=True, slots=True, kw_only=True)
class BoxScores:
    """A row for each player in each game."""

    day: Whole
    team: Names
    player: Names
    stats: Array  # [rows, BOX_STATS]


def runs(keys: Whole) -> list[slice]:
    """The stretches of equal values in a sorted column."""
    edges = [0, *(np.flatnonzero(np.diff(keys)) + 1).tolist(), len(keys)]
    return [slice(edges[i], edges[i + 1]) for i in range(len(edges) - 1)] if len(keys) else []


def day_text(day: int) -> str:
    return str(np.datetime64(int(day), "D"))


def infer_seasons(day: Whole) -> Whole:
    """The year in which each of one league's games' seasons began. A season begins after the quietest time of year."""
    dates = day.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    place = months.astype(np.int64) % 12 * 31 + (dates - months).astype(np.int64)  # the same in leap years
    counts = np.tile(np.bincount(place, minlength=372), 2)
    # How busy the days before each date are, the nearest counting most. The least is at the end of the longest break.
    busy = np.convolve(counts, 0.9 ** np.arange(200))[371:743]
    opening = int(np.argmin(busy))
    seasons: Whole = dates.astype("datetime64[Y]").astype(np.int64) + 1970 - (place < opening)
    return seasons
