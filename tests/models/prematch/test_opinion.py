import math
import subprocess
import sys
from functools import cache

import msgspec
import pytest
from scipy.stats import norm, skellam

from models.errors import NoEstimate
from models.markets import Prior
from models.prematch.final import final_model
from models.prematch.learners import predict
from models.prematch.opinion import SavedPrematch
from models.prematch.saved_margin import SavedMargin, default_margin
from models.prematch.walk import Dataset, Recipe
from models.times import DAY_NS
from models.weights import chosen_weight
from tests.models.prematch.leagues import box_scores, league_games

LEVEL = {"soccer": Prior(1.3, 1.3), "nba": Prior(100.0, 100.0)}


@cache
def saved(sport="soccer", weight=0.5, recipe=("logistic", False)):
    """A model of all but the last round, as it comes back from its file."""
    games = league_games(sport, seasons=3)
    past = games.where(games.day < games.day[-1])
    model = final_model(Dataset(past, box_scores(past)), "Test", Recipe(*recipe), 0.4, chosen_weight(weight))
    return msgspec.json.decode(msgspec.json.encode(model), type=SavedPrematch)


def move(model, home="Arsenal", away="Wolves", days=7, **options):
    return model.move(LEVEL[model.sport], home, away, (model.last_day + days) * DAY_NS, **options)


@pytest.mark.parametrize(("sport", "learner"), [("soccer", "logistic"), ("nba", "logistic"), ("nba", "network")])
def test_the_prior_moves_by_the_weight_toward_what_a_backtest_would_forecast(sport, learner):
    games, model = league_games(sport, seasons=3), saved(sport, recipe=(learner, False))
    data = Dataset(games, box_scores(games))
    opinion = predict(model.calibrated, data.inputs(Recipe(learner), games.day == games.day[-1]))[-1]
    prior, _, note = move(model, *games.teams[-1])
    if sport == "soccer":
        odds = skellam.sf(0, prior.home, prior.away) / skellam.cdf(-1, prior.home, prior.away)
    else:
        odds = norm.cdf(prior.home - prior.away, scale=12.4) / norm.sf(prior.home - prior.away, scale=12.4)
    assert math.log(odds) == pytest.approx(0.5 * math.log(opinion[0] / opinion[-1]), abs=1e-4)
    assert prior.home + prior.away == pytest.approx(2 * LEVEL[sport].home)
    assert "weight, earned out of sample, is 0.50" in note
    assert "training period" not in note


def test_no_weight_leaves_the_prior_and_says_so():
    prior, decorrelated, note = move(saved(weight=0.0))
    assert prior == decorrelated == LEVEL["soccer"]
    assert "is 0.00, which leaves the market" in note


def test_a_model_with_odds_is_shown_the_market():
    model = saved(weight=1.0, recipe=("logistic", True))
    start = (model.last_day + 7) * DAY_NS
    moved = [model.move(prior, "Leeds", "Fulham", start).prior.home for prior in (Prior(0.6, 2.0), Prior(2.0, 0.6))]
    assert moved[0] < moved[1] - 0.1


@pytest.mark.parametrize(("days", "where"), [(0, "inside"), (-300, "inside"), (-3000, "before")])
def test_a_game_that_is_not_after_the_training_period_says_so(days, where):
    assert f"{where} its training period (2015-09-01 to 2018-03-16)" in move(saved(), days=days).note


def test_teams_are_found_by_their_other_names_and_strangers_are_left_alone():
    model = saved()
    assert move(model, "Manchester City FC").prior == move(model, "Man City").prior
    assert move(model, "Gunners", aliases={"Arsenal": ("Gunners",)}).prior == move(model).prior
    assert move(model, "Barcelona") is None
    assert move(model, "Arsenal Women", "Chelsea Women") is None
    assert move(model, days=500) is None  # the ratings are too old


def test_a_network_with_no_recent_box_scores_is_not_saved():
    games = league_games("nba", seasons=4)
    data = Dataset(games, box_scores(games.where(games.season < 2017)))
    with pytest.raises(NoEstimate, match="box scores end"):
        final_model(data, "Test", Recipe("network"), 0.4, chosen_weight(0.5))


def test_margin_follows_the_formula():
    model = SavedMargin(sport="nba", scale=7, power=2, ratings={"BOS": 1100, "MIA": 1000})
    assert model.margin(0.75, "Boston Celtics", "Heat") == pytest.approx(7 * 1.098612 * 1.21)
    assert model.margin(0.25, "Someone", "Heat") == pytest.approx(-7 * 1.098612)
    assert math.isfinite(default_margin("ncaab").margin(1.0, "A", "B"))


def test_the_tracker_imports_nothing_heavy_for_them():
    code = "import sys, models.prematch.opinion; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "scipy", "sklearn", "xgboost", "lightgbm"} & set(loaded)
