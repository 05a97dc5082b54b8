"""How a hockey game ends: the score after 60 minutes, and who gets the one further goal if that is level."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

import numpy as np

from models.markets import FULL_TIME, Pick, settle
from models.outcomes import (
    FURTHER_GOALS,
    MAX_GOALS,
    RESULTS,
    Array,
    Outcomes,
    Result,
    ScoreGrid,
    merge_ends,
    pool_chances,
    rescale,
    stake_shares,
)
from models.rules import REGULATION

CELLS: Final = (MAX_GOALS + 1) ** 2

# The ends are the cells of a score grid twice over: first with the home side winning any overtime, then the away side.
REGULATION_GOALS: Final = np.tile(FURTHER_GOALS, 2)
_DECIDER: Final = np.eye(2).repeat(CELLS, axis=1)


@dataclass(frozen=True, slots=True)
class HockeyGrid(ScoreGrid):
    """`p` has the final scores, none of them level. `ends` also tells those reached in 60 minutes from the rest."""

    ends: Array

    @classmethod
    def of(cls, home_score: int, away_score: int, ends: Array) -> "HockeyGrid":
        final = np.bincount(_final_cells(home_score - away_score), ends, CELLS).reshape(MAX_GOALS + 1, -1)
        return cls(home_score, away_score, final.astype(np.float64, copy=False), ends)

    @classmethod
    def after(cls, home_score: int, away_score: int, regulation: Array, home_wins_overtime: float) -> "HockeyGrid":
        """From a grid of the goals to come in 60 minutes."""
        ends = np.multiply.outer((home_wins_overtime, 1 - home_wins_overtime), regulation).ravel()
        return cls.of(home_score, away_score, ends)

    def chances(self, picks: tuple[Pick, ...]) -> tuple[Array, Array]:
        wins, loses = end_shares(picks, self.home_score, self.away_score)
        return wins @ self.ends, loses @ self.ends

    def scenarios(self, picks: Sequence[Pick]) -> tuple[Array, Array]:
        return merge_ends(self.ends, [_grades(pick, self.home_score, self.away_score) for pick in picks])

    def toward(self, other: Outcomes, weight: float) -> "HockeyGrid":
        if not isinstance(other, HockeyGrid):
            raise TypeError("views of different kinds of game can't be pooled")
        return self.of(self.home_score, self.away_score, pool_chances(self.ends, other.ends, weight))

    def with_result(self, result: Result) -> "HockeyGrid":
        results = end_shares(RESULTS, self.home_score, self.away_score)[0]
        return self.of(self.home_score, self.away_score, rescale(self.ends, results, result))


@lru_cache(maxsize=512)
def end_shares(picks: tuple[Pick, ...], home_score: int, away_score: int) -> tuple[Array, Array]:
    """A row per pick: the share of its stake that wins, and that loses, in each end."""
    return stake_shares([_grades(pick, home_score, away_score) for pick in picks])


@lru_cache(maxsize=4096)
def _grades(pick: Pick, home_score: int, away_score: int) -> Array:
    """All 0, as if it could only push, for a pick on a single period."""
    if pick.market.period not in (FULL_TIME, REGULATION):
        return np.zeros(2 * CELLS)
    goals = REGULATION_GOALS if pick.market.period == REGULATION else _final_goals(home_score - away_score)
    home, away = goals[0] + home_score, goals[1] + away_score
    grades: Array = settle(pick.market, pick.selection, home - away, home + away, pick.listed)
    return grades


def _final_goals(lead: int) -> Array:
    goals: Array = REGULATION_GOALS + _DECIDER * (lead + REGULATION_GOALS[0] == REGULATION_GOALS[1])
    return goals


@lru_cache(maxsize=64)
def _final_cells(lead: int) -> np.ndarray:
    home, away = np.minimum(_final_goals(lead), MAX_GOALS).astype(np.intp)
    cells: np.ndarray = home * (MAX_GOALS + 1) + away
    return cells
