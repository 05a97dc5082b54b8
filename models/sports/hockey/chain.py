"""The goals still to come in regulation, where each side's rate follows the lead and the clock.

That is a Markov chain, which is solved once, backwards from the horn, for two average sides. Other rates a and b make
a run of play with i and j goals likelier by a^i b^j exp(-aA - bB), where A and B are the two sides' pace summed over
the run. The table keeps the mean of A and B for each (i, j), so that a forecast is one product and no more.
"""

from bisect import bisect_left
from functools import lru_cache
from itertools import pairwise
from math import log
from typing import Final

import numpy as np

from models.outcomes import FURTHER_GOALS, MAX_GOALS, Array
from models.sports.hockey.pace import Pace
from models.sports.hockey.rules import NHL

WIDEST_LEAD: Final = 9  # a wider one is taken as this, since it all but never comes back within three
TIMES_S: Final = (1, 2, 4, 7, 10, 15, *range(20, 300, 10), *range(300, 600, 30), *range(600, 3601, 60))  # left

_RATE: Final = 3.0  # goals in 60 minutes, of an average side
_NUDGE: Final = 1e-4  # to one rate, to find how each end answers to it
_RATES: Final = _RATE + _NUDGE * np.array([[0, 0], [1, 0], [0, 1]])  # home and away, in each of three runs
_LEADS: Final = np.arange(-WIDEST_LEAD, WIDEST_LEAD + 1)
_ONE_MORE, _ONE_LESS = (np.clip(np.arange(len(_LEADS)) + step, 0, len(_LEADS) - 1) for step in (1, -1))


def goal_terms(pace: Pace, lead: int, left_s: float) -> Array:
    """Three rows over a flattened score grid: c, A and B in ln(chance) = c + i ln a + j ln b - aA - bB.

    Here a and b are each side's rate times the share of the game that is left, which must be above 0.
    """
    left_s = min(max(left_s, TIMES_S[0]), TIMES_S[-1])
    later = max(bisect_left(TIMES_S, left_s), 1)
    part = log(left_s / TIMES_S[later - 1]) / log(TIMES_S[later] / TIMES_S[later - 1])
    before, after = _table(pace)[later - 1 : later + 1, min(max(lead, -WIDEST_LEAD), WIDEST_LEAD) + WIDEST_LEAD]
    terms: Array = before + part * (after - before)
    return terms


@lru_cache(maxsize=4)
def _table(pace: Pace) -> Array:
    """`goal_terms` at each of `TIMES_S` and each lead."""
    chances = np.zeros((len(_RATES), len(_LEADS), MAX_GOALS + 1, MAX_GOALS + 1))
    chances[:, :, 0, 0] = 1.0
    middles = np.array([(start + end) / 2 for start, end in pairwise((0, *TIMES_S))])
    table = []
    for (start_s, end_s), paces in zip(pairwise((0, *TIMES_S)), pace.at(_LEADS, middles[:, None]), strict=True):
        chances = _step_back(chances, paces * (end_s - start_s) / NHL.regulation_s, 4 if start_s else 2 * MAX_GOALS)
        table.append(_terms(chances, end_s / NHL.regulation_s))
    return np.array(table)


def _step_back(chances: Array, exposure: Array, most_goals: int) -> Array:
    """One span earlier, by uniformisation. `exposure` is the home side's pace at each lead, times the span."""
    home = np.outer(_RATES[:, 0], exposure)[:, :, None, None]
    away = np.outer(_RATES[:, 1], exposure[::-1])[:, :, None, None]
    fastest = float((home + away).max())
    idle, term, total = fastest - home - away, chances, chances.copy()
    for count in range(1, most_goals + 1):
        last, term = term, idle * term
        term[:, :, 1:] += home * last[:, _ONE_MORE, :-1]
        term[:, :, :, 1:] += away * last[:, _ONE_LESS, :, :-1]
        term /= count
        total += term
    stepped: Array = total * np.exp(-fastest)
    return stepped


def _terms(chances: Array, left: float) -> Array:
    powers = np.log(_RATES * left).dot(FURTHER_GOALS)[:, None, :]
    plain, more_home, more_away = np.log(chances.reshape(len(_RATES), len(_LEADS), -1)) - powers
    home, away = (plain - more_home) / (_NUDGE * left), (plain - more_away) / (_NUDGE * left)
    return np.stack((plain + _RATE * left * (home + away), home, away), axis=1)
