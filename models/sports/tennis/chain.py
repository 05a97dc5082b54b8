"""Exact chances from any score, where each point depends only on who serves it.

A `Chain` works on many pairs of serve strengths at once, so every chance is an array with one value for each pair.
"""

from functools import cache, lru_cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.markets import TWO_WAY, Pick
from models.outcomes import Array
from models.sports.tennis.outcomes import MatchEnds, ends_of, grades_of
from models.sports.tennis.scoring import (
    AWAY,
    GAME_POINTS,
    HOME,
    LONGEST_SET,
    LOVE,
    SET_GAMES,
    Format,
    Pair,
    Standing,
    leader,
    plus_one,
    race_won,
    serve_changed,
    set_won,
    total_games,
)

_SIX_ALL: Final = (SET_GAMES, SET_GAMES)
_LONG_SET: Final = LONGEST_SET - 8  # beyond this, too much of a set's chance is lumped at its longest to count games


class _Rest(NamedTuple):
    """The ways for a match to end from the start of a set."""

    ends: NDArray[np.intp]  # a row for each, as an `End`
    chances: Array  # a row for each


def knows_games(standing: Standing) -> bool:
    return standing.earlier is not None and min(standing.games) < _LONG_SET


def _games_before(standing: Standing) -> Pair:
    """In earlier sets. Where they are unknown, any will do that fit the sets, since only the sets are then priced."""
    home, away = standing.sets
    return (6 * home, 6 * away) if standing.earlier is None else total_games(standing.earlier)


def _shortened(pair: Pair, level: int) -> Pair:
    """A long race with two wins each taken off, which leaves the same player to serve."""
    fewer = max(min(pair) - level, 0) // 2 * 2
    return pair[HOME] - fewer, pair[AWAY] - fewer


def _first_two_clear(first: Array, second: Array) -> Array:
    """The chance of winning a level race by two, given those of winning each of the next two."""
    return first * second / (first * second + (1 - first) * (1 - second))


class Chain:
    """`home_serve` and `away_serve` are each player's chances of winning a point on serve.

    The chances returned are the home player's. A `server` is whoever serves the game, or began the tie-break.
    """

    def __init__(self, home_serve: Array, away_serve: Array) -> None:
        self.point = (home_serve, 1 - away_serve)  # by server
        self._sure = (np.ones_like(home_serve), np.zeros_like(home_serve))  # by winner
        self._game = cache(self._work_out_game)
        self._set_scores = cache(self._work_out_set_scores)
        self._set_win = cache(self._work_out_set_win)
        self._match_win = cache(self._work_out_match_win)
        self._rest = cache(self._work_out_rest)
        self._reach_points = cache(self._work_out_reach_points)
        self._reach_games = cache(self._work_out_reach_games)
        self._shares_after_set = lru_cache(maxsize=2048)(self._work_out_shares_after_set)
        self._shares_from_game = lru_cache(maxsize=2048)(self._work_out_shares_from_game)

    # What is to come

    def home_wins(self, standing: Standing, server: int) -> Array:
        form, sets = standing.format, standing.sets
        if standing.over:
            return self._sure[leader(sets)]
        game, games = self._this_game(standing, server), _shortened(standing.games, SET_GAMES + 1)
        won, lost = (self._set_win(plus_one(games, who), 1 - server, standing.tie_break) for who in (HOME, AWAY))
        ahead, behind = (self._match_win(form, plus_one(sets, who)) for who in (HOME, AWAY))
        return behind + (lost + game * (won - lost)) * (ahead - behind)

    def shares(self, standing: Standing, server: int, pick: Pick) -> Array:
        """Two rows: the expected share of the pick's stake that wins, and that loses. The match must not be over."""
        if pick.market == TWO_WAY:
            home = self.home_wins(standing, server)
            return np.array([home, 1 - home] if pick.selection == "home" else [1 - home, home])
        game, games, before = self._this_game(standing, server), self._counted(standing), _games_before(standing)
        won, lost = (
            self._shares_from_game(standing.format, standing.sets, before, plus_one(games, who), 1 - server, pick)
            for who in (HOME, AWAY)
        )
        return lost + game * (won - lost)

    def ends(self, standing: Standing, weights: dict[int, Array]) -> MatchEnds:
        """`weights` is, by server, the chance that each pair of strengths is the true one."""
        form, before, known = standing.format, _games_before(standing), knows_games(standing)
        table, place = ends_of(form)
        p = np.zeros(len(table))
        if standing.over:
            p[place[(*standing.sets, *before)]] = 1.0
            return MatchEnds(form, p, known)
        games, reached = self._counted(standing), dict[tuple[Pair, int], Array]()
        for server, weight in weights.items():
            game = self._this_game(standing, server)
            for winner, chance in ((HOME, weight * game), (AWAY, weight * (1 - game))):
                for score, then in self._set_scores(plus_one(games, winner), 1 - server, standing.tie_break).items():
                    key = score, server ^ (sum(score) - sum(games)) % 2
                    reached[key] = reached.get(key, 0.0) + chance * then
        for (score, server), chance in reached.items():
            rest = self._rest(form, plus_one(standing.sets, leader(score)), server)
            p[self._places(form, rest, before, score)] += rest.chances @ chance
        return MatchEnds(form, p, known)

    # What has been

    def likelihood(self, standing: Standing, server: int) -> Array:
        """The chance of coming to this score with this player to serve."""
        games = _shortened(standing.games, LONGEST_SET - 2)
        first = server ^ sum(games) % 2
        chance = self._reach_games(games, first)
        if standing.points and standing.points != LOVE:
            points = _shortened(standing.points, standing.tie_break) if standing.in_tie_break else standing.points
            chance = chance * self._reach_points(points, server, standing.tie_break * standing.in_tie_break)
        if standing.earlier is None:
            a_set = self._set_win(LOVE, HOME, 7)
            return chance * a_set ** standing.sets[HOME] * (1 - a_set) ** standing.sets[AWAY]
        for played, score in reversed(list(enumerate(standing.earlier))):
            first ^= sum(score) % 2
            scores = self._set_scores(LOVE, first, standing.format.tie_break(played))
            chance = chance * scores[_shortened(score, LONGEST_SET - 1)]
        return chance

    # Each of these is worked out once

    def _this_game(self, standing: Standing, server: int) -> Array:
        points = standing.points or LOVE
        if standing.in_tie_break:
            return self._game(_shortened(points, standing.tie_break), server, standing.tie_break)
        return self._game(points, server, 0)

    @staticmethod
    def _counted(standing: Standing) -> Pair:
        return _shortened(standing.games, _LONG_SET)

    def _point(self, points: Pair, server: int, tie_break: int) -> Array:
        return self.point[server ^ (tie_break > 0 and serve_changed(sum(points)))]

    def _work_out_game(self, points: Pair, server: int, tie_break: int) -> Array:
        """Of an ordinary game if `tie_break` is 0, and otherwise of a tie-break to that many points."""
        target = tie_break or GAME_POINTS
        if race_won(points, target):
            return self._sure[leader(points)]
        point, after = self._point(points, server, tie_break), plus_one(points, HOME)
        if points[HOME] == points[AWAY] >= target - 1:
            return _first_two_clear(point, self._point(after, server, tie_break))
        lost = self._game(plus_one(points, AWAY), server, tie_break)
        return lost + point * (self._game(after, server, tie_break) - lost)

    def _work_out_set_scores(self, games: Pair, server: int, tie_break: int) -> dict[Pair, Array]:
        """The chance of each score at which the set can end."""
        if set_won(games, tie_break):
            return {games: self._sure[HOME]}
        game = self._game(LOVE, server, tie_break if games == _SIX_ALL else 0)
        if games == (LONGEST_SET, LONGEST_SET):
            home = _first_two_clear(game, self._game(LOVE, 1 - server, 0))
            return {(LONGEST_SET + 2, LONGEST_SET): home, (LONGEST_SET, LONGEST_SET + 2): 1 - home}
        scores: dict[Pair, Array] = {}
        for winner, chance in ((HOME, game), (AWAY, 1 - game)):
            for score, then in self._set_scores(plus_one(games, winner), 1 - server, tie_break).items():
                scores[score] = scores.get(score, 0.0) + chance * then
        return scores

    def _work_out_set_win(self, games: Pair, server: int, tie_break: int) -> Array:
        if set_won(games, tie_break):
            return self._sure[leader(games)]
        if games == _SIX_ALL and tie_break:
            return self._game(LOVE, server, tie_break)
        game = self._game(LOVE, server, 0)
        if games[HOME] == games[AWAY] >= SET_GAMES:
            return _first_two_clear(game, self._game(LOVE, 1 - server, 0))
        won, lost = (self._set_win(plus_one(games, who), 1 - server, tie_break) for who in (HOME, AWAY))
        return lost + game * (won - lost)

    def _work_out_match_win(self, form: Format, sets: Pair) -> Array:
        """Who serves first changes a set's score, but not who wins it."""
        if form.won(sets):
            return self._sure[leader(sets)]
        ahead, behind = (self._match_win(form, plus_one(sets, who)) for who in (HOME, AWAY))
        return behind + self._set_win(LOVE, HOME, form.tie_break(sum(sets))) * (ahead - behind)

    def _work_out_rest(self, form: Format, sets: Pair, server: int) -> _Rest:
        if form.won(sets):
            return _Rest(np.array([[*sets, 0, 0]]), self._sure[HOME][None])
        scores = self._set_scores(LOVE, server, form.tie_break(sum(sets)))
        rests = [self._rest(form, plus_one(sets, leader(score)), server ^ sum(score) % 2) for score in scores]
        moved = [rest.ends + np.array([0, 0, *score]) for score, rest in zip(scores, rests, strict=True)]
        ends, rows = np.unique(np.concatenate(moved), axis=0, return_inverse=True)
        chances = np.zeros((len(ends), len(self.point[HOME])))
        starts = np.cumsum([len(part) for part in moved])[:-1]
        for chance, rest, where in zip(scores.values(), rests, np.split(rows.ravel(), starts), strict=True):
            chances[where] += rest.chances * chance
        return _Rest(ends, chances)

    @staticmethod
    def _places(form: Format, rest: _Rest, before: Pair, score: Pair) -> NDArray[np.intp]:
        """The rows of the format's `Ends`, after earlier sets' games and this set's score."""
        home_sets, away_sets, home, away = rest.ends.T
        played = before[HOME] + score[HOME], before[AWAY] + score[AWAY]
        places: NDArray[np.intp] = ends_of(form).place[home_sets, away_sets, home + played[HOME], away + played[AWAY]]
        return places

    def _work_out_shares_after_set(self, form: Format, sets: Pair, played: Pair, server: int, pick: Pick) -> Array:
        rest = self._rest(form, sets, server)
        grades = grades_of(form, pick, True)[self._places(form, rest, played, LOVE)]
        shares: Array = np.maximum([grades, -grades], 0.0) @ rest.chances
        return shares

    def _work_out_shares_from_game(
        self, form: Format, sets: Pair, before: Pair, games: Pair, server: int, pick: Pick
    ) -> Array:
        shares = np.zeros((2, len(self.point[HOME])))
        for score, chance in self._set_scores(games, server, form.tie_break(sum(sets))).items():
            played, next_server = total_games((before, score)), server ^ (sum(score) - sum(games)) % 2
            shares += chance * self._shares_after_set(form, plus_one(sets, leader(score)), played, next_server, pick)
        return shares

    def _work_out_reach_points(self, points: Pair, server: int, tie_break: int) -> Array:
        chance = self._sure[HOME if points == LOVE else AWAY]
        for winner, before in _one_before(points):
            if not race_won(before, tie_break or GAME_POINTS):
                point = self._point(before, server, tie_break)
                chance = chance + self._reach_points(before, server, tie_break) * abs(winner - point)
        return chance

    def _work_out_reach_games(self, games: Pair, first: int) -> Array:
        chance = self._sure[HOME if games == LOVE else AWAY]
        for winner, before in _one_before(games):
            if not race_won(before, SET_GAMES):
                game = self._game(LOVE, first ^ sum(before) % 2, 0)
                chance = chance + self._reach_games(before, first) * abs(winner - game)
        return chance


def _one_before(pair: Pair) -> list[tuple[int, Pair]]:
    """Who may have won the last point or game, with the score before it."""
    home, away = pair
    return [(who, before) for who, before in ((HOME, (home - 1, away)), (AWAY, (home, away - 1))) if min(before) >= 0]
