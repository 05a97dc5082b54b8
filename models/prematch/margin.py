"""Margin predictors: margin = k · λ₁ · ln(p_home / p_away) · (rating_home / rating_away)^λ₂.

Only k · λ₁ is identified, and is called the scale. Line accuracy is a step function that defeats local search, so each
season is scored once over a grid of both parameters. Every objective, on any set of seasons, is then a look-up.
"""

from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np

from models.errors import NoEstimate
from models.outcomes import Array
from models.prematch.games import Games, Mask, Whole
from models.prematch.ratings import PLAYED, Ratings
from models.prices.batch import remove_overrounds

OBJECTIVES: Final = (
    "error", "error-worst-season", "error-best-season", "error-worst-game",
    "line", "line-worst-season", "line-best-season",
)  # fmt: skip
METHODS: Final = ("proportional", "additive")  # also known as overround-equalising and risk-equalising
SCALES: Final = np.geomspace(0.01 * 0.1, 100 * 25, 1500)  # k is in (0.01, 100), and each λ in (0.1, 25)
POWERS: Final = np.geomspace(0.1, 25, 50)
MIN_GAMES: Final = 50  # to fit on, and for a season to count as the best or the worst


class Predictor(NamedTuple):
    scale: float
    power: float = 0.0

    def margin(self, log_odds: Array, rating_ratio: Array) -> Array:
        return self.scale * log_odds * rating_ratio**self.power


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    """Games with a moneyline."""

    day: Whole
    season: Whole
    round: Whole  # one more than the games that the busier side has played this season
    log_odds: Array
    rating_ratio: Array
    margin: Array
    line: Array

    @classmethod
    def of(cls, games: Games, ratings: Ratings, method: str) -> "Sample":
        chances = remove_overrounds(games.odds, method)
        rows = (chances > 0).all(axis=1)
        return cls(
            day=games.day[rows], season=games.season[rows], round=_rounds(games, ratings)[rows],
            log_odds=np.log(chances[rows, 0] / chances[rows, -1]),
            rating_ratio=(ratings.elo[:, 0] / ratings.elo[:, 1])[rows],
            margin=games.margin[rows], line=games.line[rows],
        )  # fmt: skip

    def predict(self, predictor: Predictor) -> Array:
        return predictor.margin(self.log_odds, self.rating_ratio)

    def covered(self, predicted: Array) -> Array:
        """1 where a prediction took the right side of the line, else 0. NaN with no line, or on a push."""
        beat = np.sign(self.margin - self.line)
        return np.where(abs(beat * (predicted - self.line)) > 0, np.sign(predicted - self.line) == beat, np.nan)


class Search:
    """Each season's errors and line calls at every point of the grid, among the chosen games."""

    def __init__(self, sample: Sample, rows: Mask) -> None:
        self.seasons = np.unique(sample.season[rows])
        shape = (len(self.seasons), len(POWERS), len(SCALES))
        self._error, self._worst, self._right = np.empty(shape), np.empty(shape), np.empty(shape)
        self._games, self._calls = np.zeros((2, len(self.seasons)))
        for s, season in enumerate(self.seasons):
            these = rows & (sample.season == season)
            margin, line = sample.margin[these], sample.line[these]
            called = abs(margin - line) > 0
            self._games[s], self._calls[s] = these.sum(), called.sum()
            for p, power in enumerate(POWERS):
                unit = Predictor(1.0, power).margin(sample.log_odds[these], sample.rating_ratio[these])
                self._error[s, p] = _total_error(unit, margin)
                self._worst[s, p] = np.maximum(_largest_shortfall(unit, margin), _largest_shortfall(-unit, -margin))
                self._right[s, p] = _right_calls(unit[called], margin[called], line[called])

    def best(self, objective: str, before: float = np.inf) -> Predictor:
        """The best predictor on the seasons before this one. Ties go to the smaller error."""
        measure, _, scope = objective.partition("-")
        used = self.seasons < before
        cost, count = (self._error, self._games) if measure == "error" else (self._right, self._calls)
        enough = used & (count >= MIN_GAMES) if scope.endswith("season") else used
        if count[enough].sum() < MIN_GAMES:
            what = "a moneyline" if measure == "error" else "a moneyline and a line"
            raise NoEstimate(f"the objective {objective} needs at least {MIN_GAMES} games with {what} to fit on")
        sign = 1 if measure == "error" else -1
        if scope == "worst-game":
            value = self._worst[used].max(axis=0)
        elif scope:
            by_season = sign * cost[enough] / count[enough, None, None]
            value = by_season.max(axis=0) if scope == "worst-season" else by_season.min(axis=0)
        else:
            value = sign * cost[used].sum(axis=0)
        power, scale = np.nonzero(value <= value.min() + 1e-9)
        chosen = self._error[:, power, scale][used].sum(axis=0).argmin()
        return Predictor(float(SCALES[scale[chosen]]), float(POWERS[power[chosen]]))

    def walk_forward(self, sample: Sample, objective: str) -> Array:
        """Each game's margin as predicted from earlier seasons; NaN where they are too few."""
        predicted = np.full(len(sample.margin), np.nan)
        for season in self.seasons[1:]:
            try:
                predictor = self.best(objective, season)
            except NoEstimate:
                continue
            predicted = np.where(sample.season == season, sample.predict(predictor), predicted)
        return predicted


def _rounds(games: Games, ratings: Ratings) -> Whole:
    played = ratings.before[..., PLAYED].astype(np.int64).ravel()
    team = np.unique(games.teams, return_inverse=True)[1].ravel()
    _, first, spell = np.unique(team * 10_000 + games.season.repeat(2), return_index=True, return_inverse=True)
    rounds: Whole = (played - played[first][spell]).reshape(-1, 2).max(axis=1) + 1
    return rounds


def _passed(thresholds: Array, amounts: Array) -> Array:
    """At each scale, the sum of the amounts whose threshold is below it."""
    at_scale = np.bincount(np.searchsorted(SCALES, thresholds, side="right"), amounts, len(SCALES) + 1)
    return np.cumsum(at_scale[:-1], dtype=np.float64)


def _total_error(unit: Array, margin: Array) -> Array:
    """The sum of |scale · unit - margin|. Each term changes sign at one scale."""
    size, aim = np.maximum(abs(unit), 1e-300), np.where(unit < 0, -margin, margin)
    slope, offset = 2 * _passed(aim / size, size) - size.sum(), 2 * _passed(aim / size, aim) - aim.sum()
    total: Array = SCALES * slope - offset
    return total


def _largest_shortfall(unit: Array, margin: Array) -> Array:
    """The largest margin - scale · unit. Only a game with a smaller unit than every bigger win can supply it."""
    order = np.argsort(-margin)
    front = order[unit[order] <= np.minimum.accumulate(unit[order])]
    largest: Array = (margin[front, None] - unit[front, None] * SCALES).max(axis=0)
    return largest


def _right_calls(unit: Array, margin: Array, line: Array) -> Array:
    """How many games fall on the predicted side of the line. Each call flips at one scale."""
    side = np.sign(margin - line)
    gain, hurdle = side * unit, side * line  # right where scale · gain > hurdle
    moves = gain != 0
    at_zero = (gain < 0).sum() + (~moves & (hurdle < 0)).sum()
    right: Array = at_zero + _passed(hurdle[moves] / gain[moves], np.sign(gain[moves]))
    return right
