"""Populations of tipsters whose skill is known.

Each game has a hidden strength. The bookmaker and each tipster see it through noise, with a correlation r.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from math import sqrt
from typing import Final

import numpy as np
from scipy.special import ndtr

from models.outcomes import Array
from models.tipsters.tips import Tips

_HOME_ADVANTAGE: Final = 0.15  # in probits
_SPREAD: Final = 0.65  # of the strengths, in probits
_GAMES_A_DAY: Final = 8


@dataclass(frozen=True, slots=True, kw_only=True)
class Population:
    games: int = 2000
    smart: int = 5  # know more than the bookmaker
    sub_smart: int = 10  # know less, but from a source of their own
    random: int = 100  # toss a coin
    losers: int = 2  # as well informed as the smart, and tip the other side
    favourites: int = 1  # tip the shorter price
    smart_r: float = 0.95
    sub_smart_r: float = 0.6
    market_r: float = 0.75
    overround: float = 0.05
    skip: float = 0.0  # the share of games that each tipster leaves out


def simulate_tips(population: Population, seed: int = 0) -> Tips:
    """A tipster's name says what kind it is. The market's chances are true, given what the market knows."""
    p, random = population, np.random.default_rng(seed)
    strength = random.standard_normal(p.games)

    def view(r: float) -> Array:
        """The chance of a home win, for someone who sees the strength with this correlation."""
        seen = r * strength + sqrt(1 - r * r) * random.standard_normal(p.games)
        return np.asarray(ndtr((_HOME_ADVANTAGE + _SPREAD * r * seen) / sqrt(1 + _SPREAD**2 * (1 - r * r))))

    winner = np.where(random.random(p.games) < view(1.0), 1, -1)
    market = view(p.market_r)
    odds = np.maximum(1 / (np.column_stack((market, 1 - market)) * (1 + p.overround)), 1.001).round(3)
    kinds: dict[str, tuple[int, Callable[[], Array]]] = {
        "smart": (p.smart, lambda: view(p.smart_r)),
        "sub-smart": (p.sub_smart, lambda: view(p.sub_smart_r)),
        "random": (p.random, lambda: random.random(p.games)),
        "loser": (p.losers, lambda: 1 - view(p.smart_r)),
        "favourite": (p.favourites, lambda: market),
    }
    views = {f"{kind}-{i + 1}": opinion() for kind, (count, opinion) in kinds.items() for i in range(count)}
    picks = np.where(np.array(list(views.values())).T > 0.5, 1, -1)
    game, tipster = np.nonzero(random.random(picks.shape) >= p.skip)
    return Tips(
        tipsters=tuple(views),
        games=tuple(f"game-{i + 1}" for i in range(p.games)),
        day=date(2020, 1, 1).toordinal() + np.arange(p.games) // _GAMES_A_DAY,
        winner=winner,
        tipster=tipster,
        game=game,
        pick=picks[game, tipster],
        odds=odds[game],
    )
