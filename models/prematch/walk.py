"""Walking forward: each season is forecast by a model fitted on the games before it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Final, Literal, NamedTuple, TypeAlias

import numpy as np

from models import decorrelation, scoring
from models.errors import InputError, NoEstimate
from models.outcomes import Array
from models.prematch import features, learners
from models.prematch.games import BoxScores, Games, Mask
from models.prematch.learners.training import TrainingData
from models.prematch.ratings import rate
from models.prices.batch import remove_overrounds

MIN_TRAINING: Final = 150
TEST_SEASONS: Final = 6
HALF_LIFE_DAYS: Final = 8 * 365  # a game this old counts for half
MEMORY_DAYS: Final = 20 * 365

Criterion = Literal["calibration", "decorrelated"]


class Recipe(NamedTuple):
    """One way to train a model."""

    learner: str = "logistic"
    with_odds: bool = False
    penalty: float = 0.0  # on calibration error. A decorrelated model overstates on purpose, so it takes none

    def __str__(self) -> str:
        penalised = f", calibration penalty {self.penalty:g}" if self.penalty else ""
        return f"{self.learner} {'with' if self.with_odds else 'without'} odds{penalised}"


Job: TypeAlias = tuple[Recipe, float, int]
Progress: TypeAlias = Callable[[list[Job]], Iterable[Job]]


class Dataset:
    """Games with everything that is known of each before it starts."""

    def __init__(self, games: Games, box: BoxScores | None = None, overround: str = "power") -> None:
        self.games = games
        self.ratings = rate(games)
        self.market = remove_overrounds(games.odds, overround)
        self.early_market = remove_overrounds(games.early, overround)
        self.priced: Mask = ~np.isnan(self.market[:, 0])
        self.result = games.result
        self.happened = np.eye(self.market.shape[1])[self.result]
        players, self.latest_players = features.line_ups(games, box) if box else (None, {})
        self._teams = features.inputs(self.ratings.before, self.ratings.home_advantage)
        self._players = features.inputs(self.ratings.before, self.ratings.home_advantage, players)

    def usable(self, recipe: Recipe, *, priced: bool) -> Mask:
        """The games that a recipe can learn from and be tested on."""
        rows: Mask = (self.result >= 0) & (self.priced | (not priced and not recipe.with_odds))
        if recipe.learner != "network":
            return rows
        if self._players.players is None:
            raise InputError("the network learner needs these teams' box scores; add them with `inplay import`")
        return rows & ~np.isnan(self._players.players[:, :, 0, 0]).any(axis=1)

    def inputs(self, recipe: Recipe, rows: Mask, market: Array | None = None) -> features.Inputs:
        inputs = (self._players if recipe.learner == "network" else self._teams).where(rows)
        return inputs.with_market((self.market if market is None else market)[rows]) if recipe.with_odds else inputs

    def fit(self, recipe: Recipe, gamma: float, before_day: int, seed: int = 0) -> learners.Model:
        rows = self.usable(recipe, priced=gamma > 0) & (self.games.day < before_day)
        if rows.sum() < MIN_TRAINING:
            kind = "games with odds" if gamma or recipe.with_odds else "games"
            raise NoEstimate(f"a model needs at least {MIN_TRAINING} {kind} to learn from, and there are {rows.sum()}")
        if not np.ptp(self.result[rows]):
            raise NoEstimate(
                "every game has the same result, so there is nothing to learn; is the winner listed first?"
            )
        age = self.games.day[rows].max() - self.games.day
        rows &= age < MEMORY_DAYS
        training = TrainingData(
            inputs=self.inputs(recipe, rows), happened=np.asfortranarray(self.happened[rows]),
            market=np.asfortranarray(np.nan_to_num(self.market[rows])), weight=0.5 ** (age[rows] / HALF_LIFE_DAYS),
            gamma=decorrelation.check_gamma(gamma), penalty=0.0 if gamma else recipe.penalty, seed=seed,
        )  # fmt: skip
        return learners.train(recipe.learner, training)

    def opening_day(self, season: int) -> int:
        return int(self.games.day[self.games.season == season].min())


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    recipes: tuple[Recipe, ...] = (Recipe(),)
    gamma: float = decorrelation.DEFAULT_GAMMA
    sweep: tuple[float, ...] = ()  # other values of γ to try
    criterion: Criterion = "calibration"
    first: int | None = None  # the first season to test; by default, the last `TEST_SEASONS` are
    seed: int = 0


class Forecasts(NamedTuple):
    """[games, outcomes], NaN outside the seasons walked."""

    at_close: Array
    early: Array  # with the early odds as the feature, for a model that sees odds


@dataclass(frozen=True, slots=True, kw_only=True)
class Walk:
    data: Dataset
    gamma: float  # 0 where there are no odds to decorrelate from
    tested: Mask
    forecasts: dict[tuple[Recipe, float], Forecasts]
    chosen: dict[int, Recipe]  # for each test season, from the seasons before it
    next_choice: Recipe  # from all of them

    @property
    def priced(self) -> bool:
        return bool(self.data.priced[self.tested].all())

    def selected(self, gamma: float) -> Forecasts:
        """Each test season's forecasts by the recipe chosen for it."""
        both = np.full((2, *self.data.market.shape), np.nan)
        for season, recipe in self.chosen.items():
            rows = self.tested & (self.data.games.season == season)
            both[:, rows] = np.array(self.forecasts[recipe, gamma])[:, rows]
        return Forecasts(*both)


def walk_forward(data: Dataset, plan: Plan, progress: Progress = iter) -> Walk:
    """Test every recipe on the same games: those with odds, if there are enough of them."""
    usable, open_seasons = _testable(data, plan.recipes, priced=True)
    gammas = sorted({0.0, *map(decorrelation.check_gamma, (plan.gamma, *plan.sweep))})
    if not open_seasons:
        (usable, open_seasons), gammas = _testable(data, plan.recipes, priced=False), [0.0]
    gamma = min(plan.gamma, gammas[-1])
    seasons = _test_seasons(open_seasons, plan)
    validation = [season for season in open_seasons if season < seasons[0] and len(plan.recipes) > 1][-1:]

    blank = np.full(data.market.shape, np.nan)
    forecasts = {(r, g): Forecasts(blank.copy(), blank.copy()) for r in plan.recipes for g in gammas}
    jobs = [(r, g, s) for r, g in forecasts for s in (validation if g in (0, gamma) else []) + seasons]
    for recipe, level, season in progress(jobs):
        model = data.fit(recipe, level, data.opening_day(season), plan.seed)
        rows = usable & (data.games.season == season)
        forecasts[recipe, level].at_close[rows] = learners.predict(model, data.inputs(recipe, rows))
        if (rows := rows & ~np.isnan(data.early_market[:, 0])).any():
            forecasts[recipe, level].early[rows] = learners.predict(model, data.inputs(recipe, rows, data.early_market))

    def choose(before_day: float) -> Recipe:
        rows = usable & np.isin(data.games.season, validation + seasons) & (data.games.day < before_day)

        def cost(recipe: Recipe) -> float:
            if plan.criterion == "calibration":
                return scoring.calibration_error(forecasts[recipe, 0].at_close[rows], data.result[rows])
            chances, market = forecasts[recipe, gamma].at_close[rows], np.nan_to_num(data.market[rows])
            return float(decorrelation.loss(chances, data.happened[rows], market, gamma).mean())

        return min(plan.recipes, key=cost) if rows.any() else plan.recipes[0]

    return Walk(
        data=data, gamma=gamma, tested=usable & np.isin(data.games.season, seasons), forecasts=forecasts,
        chosen={season: choose(data.opening_day(season)) for season in seasons}, next_choice=choose(np.inf),
    )  # fmt: skip


def _testable(data: Dataset, recipes: Sequence[Recipe], *, priced: bool) -> tuple[Mask, list[int]]:
    usable = np.logical_and.reduce([data.usable(recipe, priced=priced) for recipe in recipes])
    days, seasons = data.games.day[usable], np.unique(data.games.season[usable]).tolist()
    return usable, [season for season in seasons if (days < data.opening_day(season)).sum() >= MIN_TRAINING]


def _test_seasons(open_seasons: list[int], plan: Plan) -> list[int]:
    if not open_seasons:
        kind = "games with odds" if any(recipe.with_odds for recipe in plan.recipes) else "games"
        raise NoEstimate(
            f"a walk-forward test needs a season with at least {MIN_TRAINING} {kind} before it; import more"
        )
    seasons = [season for season in open_seasons if season >= (plan.first or 0)]
    if not seasons:
        raise InputError(f"none of those seasons can be tested; choose from {open_seasons[0]} to {open_seasons[-1]}")
    return seasons if plan.first else seasons[-TEST_SEASONS:]
