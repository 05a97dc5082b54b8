"""Tips on games with two sides."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from models.outcomes import Array

Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True, slots=True, kw_only=True)
class Tips:
    """A side is +1 for home and -1 for away. A tipster tips a game at most once, and may skip it."""

    tipsters: tuple[str, ...]
    games: tuple[str, ...]  # in order of date
    day: Indices  # by game, as a date's ordinal
    winner: Indices  # by game; 0 for one not yet played
    tipster: Indices  # this and the rest are by tip
    game: Indices
    pick: Indices
    odds: Array  # [tips, 2]: the decimal odds quoted for home and for away

    def where(self, wanted: Flags) -> "Tips":
        """Only these tips. Games and tipsters keep their numbers."""
        return replace(
            self, tipster=self.tipster[wanted], game=self.game[wanted], pick=self.pick[wanted], odds=self.odds[wanted]
        )

    def matrix(self) -> Array:
        """[games, tipsters]: each pick, or 0 for a game skipped."""
        picks = np.zeros((len(self.games), len(self.tipsters)))
        picks[self.game, self.tipster] = self.pick
        return picks

    def game_odds(self) -> Array:
        """[games, 2]: the odds at the mean of the chances that each game's quotes imply."""
        counts = np.bincount(self.game, minlength=len(self.games))
        totals = np.column_stack([np.bincount(self.game, 1 / side, len(self.games)) for side in self.odds.T])
        return np.asarray(counts[:, None] / totals)


def of_side(pairs: Array, side: Indices | Array) -> Array:
    """From rows of home and away values, each row's value for its side."""
    return np.where(side > 0, pairs[:, 0], pairs[:, 1])
