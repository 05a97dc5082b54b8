"""How well each player is serving today: a belief over a grid of strengths, which the score updates.

In log odds, the home player wins a service point with `level + edge` and the away player with `level - edge`.
"""

from functools import cache, lru_cache
from math import exp
from typing import Final, NamedTuple

import numpy as np

from models.markets import Prior
from models.outcomes import Array, log_odds
from models.sports.tennis.chain import Chain
from models.sports.tennis.scoring import AWAY, HOME, Standing, Tally

_EDGES, _LEVELS = np.meshgrid(np.linspace(-1.35, 1.35, 31), np.linspace(-0.15, 1.05, 9))
NODES: Final = np.array([_EDGES.ravel(), _LEVELS.ravel()])  # a column for each pair of strengths: edge, level
SERVES: Final = 1 / (1 + np.exp(-np.array([NODES[1] + NODES[0], NODES[1] - NODES[0]])))  # home's and away's
_LOG_POINTS: Final = np.log([SERVES[HOME], 1 - SERVES[HOME], SERVES[AWAY], 1 - SERVES[AWAY]])  # as in a `Tally`


class Strength(NamedTuple):
    """An edge and a level, or the standard deviation of each."""

    edge: float
    level: float

    @classmethod
    def of(cls, prior: Prior) -> "Strength":
        home, away = log_odds([prior.home, prior.away], least=0.05).tolist()
        return cls((home - away) / 2, (home + away) / 2)

    @property
    def prior(self) -> Prior:
        """Each player's chance of winning a service point."""
        return Prior(1 / (1 + exp(-self.level - self.edge)), 1 / (1 + exp(self.edge - self.level)))


DAY_TO_DAY: Final = Strength(edge=0.135, level=0.15)
"""How far a match's strengths are from what was expected. `python -m studies.tennis --fit` compares others."""

WORTH: Final = 0.8  # form comes and goes within a match, so play so far says a little less than if it were steady


@cache
def grid_chain() -> Chain:
    return Chain(*SERVES)


@lru_cache(maxsize=256)
def expected_weights(centre: Strength, spread: Strength) -> Array:
    """The chance of each of the `NODES` before a ball is hit."""
    weights: Array = np.exp(
        -0.5 * (((NODES[0] - centre.edge) / spread.edge) ** 2 + ((NODES[1] - centre.level) / spread.level) ** 2)
    )
    return weights / float(weights.sum())


def tally_likelihood(tally: Tally) -> Array:
    """How likely each of the `NODES` makes these points, against the likeliest."""
    logs: Array = np.array(tally).dot(_LOG_POINTS)
    return np.exp(logs - float(logs.max()))


@lru_cache(maxsize=256)
def likelihoods(standing: Standing) -> dict[int, Array]:
    """For each player who may be serving, the support that the play so far gives to each of the `NODES`.

    Where the points were seen, they and the score count equally: the score stresses the points that mattered.
    """
    servers = (HOME, AWAY) if standing.server is None else (standing.server,)
    scores = {server: grid_chain().likelihood(standing, server) for server in servers}
    if standing.tally is None:
        return {server: score**WORTH for server, score in scores.items()}
    points = tally_likelihood(standing.tally)
    return {server: (score * points) ** (WORTH / 2) for server, score in scores.items()}


def updated_weights(centre: Strength, standing: Standing, spread: Strength = DAY_TO_DAY) -> dict[int, Array]:
    """By server, the chance of each of the `NODES` given the score. Together they sum to 1."""
    expected, seen = expected_weights(centre, spread), likelihoods(standing)
    whole = sum(float(expected.dot(chance)) for chance in seen.values())
    return {server: expected * chance / whole for server, chance in seen.items()}


def home_wins(standing: Standing, weights: dict[int, Array]) -> float:
    chance = sum(float(grid_chain().home_wins(standing, server).dot(weight)) for server, weight in weights.items())
    return min(max(chance, 0.0), 1.0)


def serve_strengths(weights: dict[int, Array]) -> tuple[float, float]:
    """Each player's expected chance of winning a service point."""
    home, away = SERVES.dot(sum(weights.values())).tolist()
    return home, away
