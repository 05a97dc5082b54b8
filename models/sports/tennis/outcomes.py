"""The chance of each way for a tennis match to end, in sets and games."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.markets import FULL_TIME, Pick, settle
from models.outcomes import RESULTS, Array, Outcomes, Result, merge_ends, pool_chances, rescale
from models.sports.tennis.scoring import GAMES, Format, Pair, possible_ends


class Ends(NamedTuple):
    """Every end of a format, in one fixed order."""

    table: NDArray[np.intp]  # a row for each: home sets, away sets, home games, away games
    place: NDArray[np.intp]  # those four numbers give the row


@cache
def ends_of(form: Format) -> Ends:
    table = np.array(sorted(possible_ends(form)), dtype=np.intp)
    place = np.full(table.max(axis=0) + 1, -1, dtype=np.intp)
    place[tuple(table.T)] = np.arange(len(table))
    return Ends(table, place)


def can_price(pick: Pick, knows_games: bool) -> bool:
    market = pick.market
    if market.period == GAMES:
        return knows_games and market.kind in ("total", "spread")
    return market.period == FULL_TIME and market.kind != "other"


@lru_cache(maxsize=1024)
def grades_of(form: Format, pick: Pick, knows_games: bool) -> Array:
    """The pick's grade at each end. One that can't be priced always pushes, and so gets no probability."""
    home_sets, away_sets, home_games, away_games = ends_of(form).table.T
    if not can_price(pick, knows_games):
        return np.zeros(len(home_sets))
    home, away = (home_games, away_games) if pick.market.period == GAMES else (home_sets, away_sets)
    grades: Array = settle(pick.market, pick.selection, home - away, home + away, pick.listed)
    return grades


@lru_cache(maxsize=64)
def shares_of(form: Format, picks: tuple[Pick, ...], knows_games: bool) -> Array:
    """The share of each pick's stake that wins at each end, and then the share that loses."""
    grades = np.array([grades_of(form, pick, knows_games) for pick in picks])
    return np.maximum([grades, -grades], 0.0)


@dataclass(frozen=True, slots=True)
class MatchEnds:
    """The chance of each of a format's `Ends`. Its margin is in sets."""

    format: Format
    p: Array
    knows_games: bool = True  # False where the games of earlier sets are unknown, so that only the sets are right

    def chances(self, picks: tuple[Pick, ...]) -> tuple[Array, Array]:
        wins, loses = shares_of(self.format, picks, self.knows_games) @ self.p
        return wins, loses

    def scenarios(self, picks: Sequence[Pick]) -> tuple[Array, Array]:
        possible = self.p > 0
        grades = [grades_of(self.format, pick, self.knows_games)[possible] for pick in picks]
        return merge_ends(self.p[possible], grades)

    def margin_chances(self) -> tuple[Array, Array]:
        home, away, _, _ = ends_of(self.format).table.T
        most = int(home.max())
        return np.arange(-most, most + 1.0), np.bincount(home - away + most, self.p).astype(np.float64)

    def set_scores(self) -> dict[Pair, float]:
        """The chance of each final score in sets, from the home player's easiest win to the away player's."""
        needed = self.format.best_of // 2 + 1
        _, chances = self.margin_chances()
        return {
            (needed + min(margin, 0), needed - max(margin, 0)): float(chances[margin + needed])
            for margin in range(needed, -needed - 1, -1)
            if margin
        }

    def game_totals(self) -> Array:
        """The chance of each number of games in the match, from 0."""
        _, _, home, away = ends_of(self.format).table.T
        return np.bincount(home + away, self.p).astype(np.float64)

    def toward(self, other: Outcomes, weight: float) -> "MatchEnds":
        if not isinstance(other, MatchEnds) or other.format != self.format:
            raise TypeError("views of different kinds of game can't be pooled")
        return replace(self, p=pool_chances(self.p, other.p, weight))

    def with_result(self, result: Result) -> "MatchEnds":
        return replace(self, p=rescale(self.p, shares_of(self.format, RESULTS, True)[0], result))
