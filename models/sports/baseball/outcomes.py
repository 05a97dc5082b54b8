"""How a game of baseball may end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import sqrt
from typing import Final, NamedTuple

import numpy as np

from models.lazy import lazy
from models.markets import Pick, settle
from models.outcomes import Array, Outcomes, Result, merge_ends, pool_chances, rescale
from models.sports.baseball.innings import RUNS

LEVEL: Final = 34  # the row of a level score
LEADS: Final = np.arange(-LEVEL, LEVEL + 1)  # the home side's, in each row
LARGEST_LEAD: Final = 20  # a larger one is played out as this, with the rest added to the margin

_AWAY_RUNS: Final = np.arange(RUNS)
_TOTAL_PLACES: Final = (LEADS[:, None] + LEVEL + 2 * _AWAY_RUNS).ravel()  # of each cell, among the totals
_TOTALS: Final = np.arange(_TOTAL_PLACES.max() + 1) - LEVEL
_RESULTS: Final = 1.0 * np.array([LEADS > 0, LEADS == 0, LEADS < 0]).repeat(RUNS, axis=1)


def beyond_largest(lead: int) -> int:
    return lead - min(max(lead, -LARGEST_LEAD), LARGEST_LEAD)


class Moments(NamedTuple):
    """Each side's expected runs to come, and the standard deviation of the final margin."""

    home: float
    away: float
    sd: float


@dataclass(frozen=True)
class RunGrid:
    """`p[i, j]` is the chance that the home side's final lead is `LEADS[i]`, after j more away runs."""

    home_score: int
    away_score: int
    p: Array

    @property
    def _excess(self) -> int:
        return beyond_largest(self.home_score - self.away_score)

    @lazy
    def _by_margin(self) -> Array:
        chances: Array = self.p.sum(axis=1)
        return chances

    @lazy
    def _by_total(self) -> Array:
        return np.bincount(_TOTAL_PLACES, self.p.ravel()).astype(np.float64)

    @lazy
    def moments(self) -> Moments:
        away, lead = float(self.p.sum(axis=0) @ _AWAY_RUNS), float(self._by_margin @ LEADS)
        home = lead + self._excess + self.away_score + away - self.home_score
        return Moments(max(home, 0.0), away, sqrt(float(self._by_margin @ (LEADS - lead) ** 2)))

    @property
    def result(self) -> Result:
        home = min(float(self._by_margin[LEVEL + 1 :].sum()), 1.0)
        return Result(home, 0.0, 1 - home)

    def chances(self, picks: tuple[Pick, ...]) -> tuple[Array, Array]:
        wins, loses = np.array([self._chances(pick) for pick in picks]).reshape(-1, 2).T
        return wins, loses

    def _chances(self, pick: Pick) -> Array:
        if pick.market.kind == "total":
            return _shares(pick, self._excess + 2 * self.away_score) @ self._by_total
        if pick.market.kind in ("moneyline", "spread"):
            return _shares(pick, self._excess) @ self._by_margin
        return _split(self._grades(pick)) @ self.p.ravel()

    def _grades(self, pick: Pick) -> Array:
        margins = LEADS.repeat(RUNS) + self._excess
        totals = _TOTALS[_TOTAL_PLACES] + self._excess + 2 * self.away_score
        grades: Array = settle(pick.market, pick.selection, margins, totals, pick.listed)
        return grades

    def scenarios(self, picks: Sequence[Pick]) -> tuple[Array, Array]:
        possible = self.p.ravel() > 1e-12
        return merge_ends(self.p.ravel()[possible], [self._grades(pick)[possible] for pick in picks])

    def margin_chances(self) -> tuple[Array, Array]:
        return (LEADS + self._excess).astype(np.float64), self._by_margin

    def toward(self, other: Outcomes, weight: float) -> "RunGrid":
        if not isinstance(other, RunGrid):
            raise TypeError("views of different kinds of game can't be pooled")
        return replace(self, p=pool_chances(self.p, other.p, weight))

    def with_result(self, result: Result) -> "RunGrid":
        return replace(self, p=rescale(self.p.ravel(), _RESULTS, result).reshape(self.p.shape))


def _split(grades: Array) -> Array:
    """A row of the shares of a stake that win, and one of those that lose."""
    return np.maximum([grades, -grades], 0.0)


@lru_cache(maxsize=2048)
def _shares(pick: Pick, shift: int) -> Array:
    """Along the totals or the margins, whichever settles the pick, after adding `shift` to them."""
    ends = (_TOTALS if pick.market.kind == "total" else LEADS) + shift
    return _split(settle(pick.market, pick.selection, ends, ends))
