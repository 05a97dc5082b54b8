"""From two goal rates to the ends of a hockey game, at one lead and time. The model and the market fit both use it."""

from dataclasses import dataclass
from functools import lru_cache
from math import exp, inf, tanh
from typing import Final

import numpy as np

from models.goal_rates import Guess
from models.markets import Pick
from models.outcomes import FURTHER_GOALS, Array
from models.skellam.law import Shares
from models.sports.hockey.chain import goal_terms
from models.sports.hockey.ends import CELLS, HockeyGrid, end_shares
from models.sports.hockey.pace import Pace
from models.sports.hockey.rules import NHL

PRICE_ERROR: Final = 0.04  # allows for power plays and pulled goalies, which no feed reports
THREE_WAY_ERROR: Final = 0.04  # of a 60-minute win, since no other market says how likely the draw is
EMPTY_NET_ERROR: Final = 0.012  # of a line, over the share of the game left: coaches differ on when to pull
CLOSENESS: Final = 4.0  # a dependence of 0.01 adds this many hundredths to the log odds of a one-goal game

_NO_MORE_GOALS: Final = np.zeros((3, CELLS))
_NO_MORE_GOALS[0, 1:] = -np.inf
_OVERTIME_SLOPE: Final = np.array([0.0, 1.0, -1.0, 0.0])[:, None]


@dataclass(frozen=True, eq=False)
class HockeyLaw:
    """A `GoalLaw`. Its rates are those of ordinary play, and its dependence makes close games more or less likely."""

    terms: Array  # rows: home goals, away goals, closeness, and `goal_terms`
    overtime_skill: float  # the home side wins an overtime with odds of (home rate / away rate) to this power
    left: float  # the share of regulation
    sudden_death: bool  # regulation has ended level
    error: float = PRICE_ERROR
    usual_dependence: float = 0.0

    @property
    def shares(self) -> Shares:
        return end_shares

    def shape_error(self, pick: Pick) -> float:
        if pick.market.kind != "moneyline":
            return EMPTY_NET_ERROR / max(self.left, 0.05)
        return inf if pick.selection == "draw" else THREE_WAY_ERROR * pick.market.three_way

    def regulation(self, theta: Guess) -> Array:
        """The chance of each cell of a flattened grid of the goals to come in 60 minutes."""
        home, away, dependence = theta
        chances: Array = np.exp(np.dot((home, away, dependence, 1.0, -exp(home), -exp(away)), self.terms))
        return chances / float(chances.sum())

    def home_wins_overtime(self, theta: Guess) -> float:
        return (1 + tanh(self.overtime_skill * (theta[0] - theta[1]) / 2)) / 2

    def ends(self, theta: Guess) -> Array:
        wins, skill = self.home_wins_overtime(theta), self.overtime_skill
        slopes = np.ones((4, CELLS))
        slopes[1:] = self.terms[:3]
        slopes[1:3] -= self.terms[4:] * ((exp(theta[0]),), (exp(theta[1]),))
        slopes *= self.regulation(theta)
        home = wins * slopes + _OVERTIME_SLOPE * (skill * wins * (1 - wins)) * slopes[0]
        return np.concatenate((home, slopes - home), axis=1)

    def rates(self, theta: Guess) -> tuple[float, float]:
        """Goals to come in 60 minutes, empty-net ones included. After that, each side's share of the one goal."""
        if self.sudden_death:
            wins = self.home_wins_overtime(theta)
            return wins, 1 - wins
        home, away = FURTHER_GOALS.dot(self.regulation(theta)).tolist()
        return home, away

    def grid(self, theta: Guess, home_score: int, away_score: int) -> HockeyGrid:
        return HockeyGrid.after(home_score, away_score, self.regulation(theta), self.home_wins_overtime(theta))


@lru_cache(maxsize=256)
def law_at(pace: Pace, lead: int, left_s: float, overtime_skill: float) -> HockeyLaw:
    """With `left_s` of regulation to play."""
    terms = goal_terms(pace, lead, left_s) if left_s else _NO_MORE_GOALS
    return HockeyLaw(
        np.concatenate((_shapes(lead), terms)),
        overtime_skill,
        left=left_s / NHL.regulation_s,
        sudden_death=not (left_s or lead),
    )


@lru_cache(maxsize=64)
def _shapes(lead: int) -> Array:
    margin = np.abs(lead + FURTHER_GOALS[0] - FURTHER_GOALS[1])
    return np.vstack((FURTHER_GOALS, CLOSENESS * (margin <= 1)))
