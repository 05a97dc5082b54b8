"""A probability distribution over how a game ends, from which every selection is priced."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Final, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from models.markets import THREE_WAY, Pick, parse_score, settle
from models.pooling import lean, log_pool

Array: TypeAlias = NDArray[np.float64]

MAX_GOALS: Final = 12  # a score grid holds 0 to this many further goals a side
# Each side's further goals in each cell of a flattened score grid.
FURTHER_GOALS: Final = np.indices((MAX_GOALS + 1, MAX_GOALS + 1), dtype=np.float64).reshape(2, -1)
MARGINS: Final = np.arange(-200.0, 201.0)  # the final margins of a points distribution
LEVEL: Final = len(MARGINS) // 2  # the index of a margin of 0
TOTALS: Final = np.arange(0.0, 401.0)


RESULTS: Final = tuple(Pick(THREE_WAY, side) for side in THREE_WAY.sides)
MARGIN_RESULTS: Final = 1.0 * np.array([MARGINS > 0, MARGINS == 0, MARGINS < 0])  # a row for each of `RESULTS`


class Outcomes(Protocol):
    """A distribution over the ends of a game. Each sport's model has its own kind."""

    def chances(self, picks: tuple[Pick, ...]) -> tuple[Array, Array]:
        """The expected share of each pick's stake that wins, and that loses. The rest is pushed."""

    def scenarios(self, picks: Sequence[Pick]) -> tuple[Array, Array]:
        """The ends that these picks can tell apart: the chance of each, and a row of grades for each."""

    def margin_chances(self) -> tuple[Array, Array]:
        """Final margins and the chance of each."""

    def toward(self, other: "Outcomes", weight: float) -> "Outcomes":
        """self^(1 - weight) * other^weight, for another view of the same game at the same score."""

    def with_result(self, result: "Result") -> "Outcomes":
        """Rescale the home wins, the draws and the away wins to have these chances."""


class Result(NamedTuple):
    """The chances of each result."""

    home: float
    draw: float
    away: float

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Result":
        return cls(*[min(chance, 1.0) for chance in outcomes.chances(RESULTS)[0].tolist()])

    def toward(self, other: "Result", weight: float) -> "Result":
        return Result(*log_pool(self, other, weight))

    def without_draw(self) -> "Result":
        home = self.home / (self.home + self.away) if self.draw < 1 else 0.5
        return Result(home, 0.0, 1 - home)

    def probability(self, pick: Pick) -> float | None:
        """Of a moneyline pick. A draw pushes a two-way one, so it has none if a draw is certain."""
        chance = self.home if pick.selection == "home" else self.away if pick.selection == "away" else self.draw
        decided = 1.0 if pick.market.three_way else self.home + self.away
        return chance / decided if decided > 0 else None


@dataclass(frozen=True, slots=True)
class ScoreGrid:
    """A game of few goals: `p[i, j]` is the chance of i more home goals and j more away goals."""

    home_score: int
    away_score: int
    p: Array

    def chances(self, picks: tuple[Pick, ...]) -> tuple[Array, Array]:
        wins, loses = score_shares(picks, self.home_score, self.away_score)
        flat = self.p.ravel()
        return wins @ flat, loses @ flat

    def scenarios(self, picks: Sequence[Pick]) -> tuple[Array, Array]:
        return merge_ends(self.p.ravel(), [score_grades(pick, self.home_score, self.away_score) for pick in picks])

    def margin_chances(self) -> tuple[Array, Array]:
        steps = range(-MAX_GOALS, MAX_GOALS + 1)
        margins = np.array(steps, dtype=np.float64) + (self.home_score - self.away_score)
        return margins, np.array([self.p.trace(-step) for step in steps])

    def toward(self, other: Outcomes, weight: float) -> "ScoreGrid":
        if not isinstance(other, ScoreGrid):
            raise TypeError("views of different kinds of game can't be pooled")
        return ScoreGrid(self.home_score, self.away_score, pool_chances(self.p, other.p, weight))

    def with_result(self, result: Result) -> "ScoreGrid":
        results = score_shares(RESULTS, self.home_score, self.away_score)[0]
        p = rescale(self.p.ravel(), results, result)
        return ScoreGrid(self.home_score, self.away_score, p.reshape(self.p.shape))

    def with_quoted(self, quoted: Mapping[str, float]) -> tuple["ScoreGrid", set[tuple[int, int]]]:
        """Give correct scores such as `2-1` these chances, and scale the rest to fit. Also says which cells are set."""
        p, known = self.p.copy(), np.zeros(self.p.shape, dtype=np.bool_)
        for selection, chance in quoted.items():
            if score := parse_score(selection):
                cell = (score[0] - self.home_score, score[1] - self.away_score)
                if min(cell) >= 0 and max(cell) <= MAX_GOALS:
                    p[cell], known[cell] = chance, True
        p[~known] *= max(1 - p[known].sum(), 0) / (p[~known].sum() or 1)
        cells = {(home, away) for home, away in np.argwhere(known).tolist()}
        return ScoreGrid(self.home_score, self.away_score, p / p.sum()), cells


@dataclass(frozen=True, slots=True)
class Points:
    """High-scoring sports: the chances of `MARGINS` and of `TOTALS` after any overtime, taken as independent."""

    margin: Array
    total: Array

    def chances(self, picks: tuple[Pick, ...]) -> tuple[Array, Array]:
        wins, loses = _points_shares(picks)
        flat = np.concatenate((self.margin, self.total))
        return wins @ flat, loses @ flat

    def scenarios(self, picks: Sequence[Pick]) -> tuple[Array, Array]:
        grades = [_points_grades(pick) for pick in picks]
        by_margin, margin_grades = merge_ends(self.margin, [row[: len(MARGINS)] for row in grades])
        by_total, total_grades = merge_ends(self.total, [row[len(MARGINS) :] for row in grades])
        both = margin_grades[:, None, :] + total_grades[None, :, :]
        return np.outer(by_margin, by_total).ravel(), both.reshape(-1, len(picks))

    def margin_chances(self) -> tuple[Array, Array]:
        return MARGINS, self.margin

    def toward(self, other: Outcomes, weight: float) -> "Points":
        if not isinstance(other, Points):
            raise TypeError("views of different kinds of game can't be pooled")
        return Points(pool_chances(self.margin, other.margin, weight), pool_chances(self.total, other.total, weight))

    def with_result(self, result: Result) -> "Points":
        return Points(rescale(self.margin, MARGIN_RESULTS, result), self.total)


def log_odds(probability: ArrayLike, least: float = 0.001) -> Array:
    """ln(p / (1 - p)), with p held to `least` from either end; by default the 1000-to-1 that exchanges quote."""
    p: Array = np.minimum(np.maximum(probability, least), 1 - least)  # quicker than `clip`
    return np.log(p / (1 - p))


def fair_probability(outcomes: Outcomes, pick: Pick) -> float | None:
    """One over the pick's fair odds, which leaves pushes out. None if it can only push."""
    return fair_probabilities(outcomes, (pick,))[0]


def fair_probabilities(outcomes: Outcomes, picks: tuple[Pick, ...]) -> list[float | None]:
    """`fair_probability` of many picks, in about the time of one."""
    wins, loses = outcomes.chances(picks)
    return [
        won / (won + lost) if won + lost > 0 else None for won, lost in zip(wins.tolist(), loses.tolist(), strict=True)
    ]


@lru_cache(maxsize=8192)
def score_grades(pick: Pick, home_score: int, away_score: int) -> Array:
    """The pick's grade in each cell of a flattened score grid."""
    home, away = FURTHER_GOALS + np.array([[home_score], [away_score]])
    grades: Array = settle(pick.market, pick.selection, home - away, home + away, pick.listed)
    return grades


@lru_cache(maxsize=512)
def score_shares(picks: tuple[Pick, ...], home_score: int, away_score: int) -> tuple[Array, Array]:
    """A row per pick: the share of its stake that wins, and that loses, in each cell of a flattened score grid."""
    return stake_shares([score_grades(pick, home_score, away_score) for pick in picks])


@lru_cache(maxsize=2048)
def _points_grades(pick: Pick) -> Array:
    """Grades over margins and then totals, zero along the one that doesn't settle the pick."""
    if pick.market.kind in ("score", "btts"):  # neither one settles it alone, so it gets no probability
        return np.zeros(len(MARGINS) + len(TOTALS))
    if pick.market.kind == "total":
        return np.concatenate((np.zeros(len(MARGINS)), settle(pick.market, pick.selection, 0, TOTALS)))
    return np.concatenate((settle(pick.market, pick.selection, MARGINS, 0), np.zeros(len(TOTALS))))


@lru_cache(maxsize=256)
def _points_shares(picks: tuple[Pick, ...]) -> tuple[Array, Array]:
    return stake_shares([_points_grades(pick) for pick in picks])


def stake_shares(grades: list[Array]) -> tuple[Array, Array]:
    """From each pick's grades to the shares of its stake that win, and that lose."""
    stacked = np.array(grades)
    return np.maximum(stacked, 0.0), np.maximum(-stacked, 0.0)


def merge_ends(p: Array, grades: list[Array]) -> tuple[Array, Array]:
    """Add up the ends that every pick grades alike."""
    columns = np.array(grades).T
    patterns, which = np.unique(columns, axis=0, return_inverse=True)
    chances = np.bincount(which.ravel(), p, len(patterns)).astype(np.float64)
    return chances[chances > 0], patterns[chances > 0]


def pool_chances(start: Array, end: Array, weight: float) -> Array:
    """`log_pool` over arrays of chances."""
    pooled = lean(start, end, weight)
    return pooled / float(pooled.sum())


def rescale(chances: Array, groups: Array, wanted: Sequence[float]) -> Array:
    """Scale each group of ends, a row of 0s and 1s, to its wanted chance. One that can't happen stays so."""
    scaled: Array = chances * (np.array(wanted) / np.maximum(groups.dot(chances), 1e-300)).clip(0, 1e200).dot(groups)
    total = float(scaled.sum())
    return scaled / total if total > 0 else chances
