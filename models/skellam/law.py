"""How two goal rates turn into the ends of a game. The fit of rates to prices works under any such law."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp
from typing import Final, Protocol, TypeAlias

import numpy as np

from models.goal_rates import Guess
from models.markets import Pick
from models.outcomes import FURTHER_GOALS, Array, ScoreGrid, score_shares
from models.skellam.grid import FACTORIALS, LOW_SCORES, USUAL_DEPENDENCE, score_grid

Shares: TypeAlias = Callable[[tuple[Pick, ...], int, int], tuple[Array, Array]]
"""From picks and a score to the share of each pick's stake that wins, and that loses, in each end."""

_EXPONENTS: Final = np.vstack((FURTHER_GOALS, -np.log(np.outer(FACTORIALS, FACTORIALS)).ravel()))
_LOW: Final = LOW_SCORES.ravel()
_MOMENTS: Final = np.vstack((np.ones_like(_LOW), FURTHER_GOALS, np.zeros_like(_LOW)))


class GoalLaw(Protocol):
    """A family of distributions, one for each `Guess`."""

    @property
    def error(self) -> float:
        """Times √(p(1 - p)): how far sound prices lie from the best fit."""

    @property
    def usual_dependence(self) -> float: ...

    @property
    def shares(self) -> Shares: ...

    def shape_error(self, pick: Pick) -> float:
        """How much more a pick's probability may be off when the other markets price it; infinite if they can't."""

    def ends(self, theta: Guess) -> Array:
        """A row of each end's chance, to any scale, and then a row of its slope in each part of the guess."""

    def rates(self, theta: Guess) -> tuple[float, float]:
        """The goals that each side is still expected to score."""

    def grid(self, theta: Guess, home_score: int, away_score: int) -> ScoreGrid: ...


@dataclass(frozen=True)
class TwoPoissons:
    """Constant rates, with Dixon and Coles's term for low scores."""

    error: float = 0.012
    usual_dependence: float = USUAL_DEPENDENCE

    @property
    def shares(self) -> Shares:
        return score_shares

    def shape_error(self, pick: Pick) -> float:
        return 0.0

    def ends(self, theta: Guess) -> Array:
        both = exp(theta[0] + theta[1])
        moved = theta[2] * both
        cells: Array = _MOMENTS * np.exp(np.array((theta[0], theta[1], 1.0)).dot(_EXPONENTS))
        cells += np.array((moved, moved, moved, both))[:, None] * _LOW
        return cells

    def rates(self, theta: Guess) -> tuple[float, float]:
        return exp(theta[0]), exp(theta[1])

    def grid(self, theta: Guess, home_score: int, away_score: int) -> ScoreGrid:
        return score_grid(*self.rates(theta), theta[2], home_score, away_score)


TWO_POISSONS: Final = TwoPoissons()
