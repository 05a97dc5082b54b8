from dataclasses import replace

import numpy as np
import pytest

from models import scoring
from models.errors import InputError, NoEstimate
from models.prematch import betting
from models.prematch.final import earned_weight
from models.prematch.simulation import simulate
from models.prematch.walk import Dataset, Plan, Recipe, walk_forward
from tests.models.prematch.leagues import league_games

BOTH = (Recipe("logistic", False), Recipe("logistic", True))


def test_a_season_is_forecast_and_its_model_chosen_without_its_own_or_later_results():
    games = league_games()
    day = games.day[games.season == 2018][0]
    stats = np.where((games.day >= day)[:, None, None], games.stats[:, ::-1], games.stats)
    plan = Plan(recipes=BOTH, first=2017)
    before, after = (walk_forward(Dataset(version), plan) for version in (games, replace(games, stats=stats)))
    so_far = before.tested & (games.day <= day)
    assert list(before.chosen) == [2017, 2018, 2019]
    for gamma in (0, 0.4):
        assert np.array_equal(before.selected(gamma).at_close[so_far], after.selected(gamma).at_close[so_far])


def test_selection_follows_the_criterion_on_the_season_before():
    data = Dataset(league_games(market_noise=0.3))
    validation = walk_forward(data, Plan(recipes=BOTH, first=2018))
    rows = data.games.season == 2018

    def decorrelated_loss(recipe):
        t = validation.forecasts[recipe, 0.4].at_close[rows]
        return ((t - data.happened[rows]) ** 2 - 0.4 * (t - data.market[rows]) ** 2).sum()

    def calibration(recipe):
        return scoring.calibration_error(validation.forecasts[recipe, 0].at_close[rows], data.result[rows])

    for criterion, cost in (("calibration", calibration), ("decorrelated", decorrelated_loss)):
        for recipes in (BOTH, BOTH[::-1]):
            assert walk_forward(data, Plan(recipes=recipes, first=2019, criterion=criterion)).chosen == {
                2019: min(BOTH, key=cost)
            }


@pytest.mark.parametrize("sport", ["soccer", "nba"])
def test_weight_is_earned_only_against_a_closing_price_that_is_wrong(sport):
    def weight(games):
        return earned_weight(walk_forward(Dataset(games), Plan()))

    against_truth = [weight(league_games(sport, seasons=3, seed=seed)) for seed in range(12)]
    assert [(earned.games > 50, earned.tested, earned.value) for earned in against_truth] == [(True, False, 0)] * 12
    careless = league_games(sport, seasons=7, market_noise=0.5)
    assert weight(careless).value > 0.5
    assert weight(replace(careless, closing=careless.early, early=careless.closing)).value == 0


def test_a_constant_forecast_earns_nothing_from_a_market_that_is_too_sure():
    games = league_games("nba", seasons=7)
    sharpened = games.closing**-1.5
    walk = walk_forward(
        Dataset(replace(games, closing=sharpened.sum(axis=1, keepdims=True) / sharpened)), Plan(gamma=0)
    )
    walk.forecasts[Recipe(), 0].at_close[:] = 0.55, 0.45
    assert earned_weight(walk).value == 0


def test_a_model_with_odds_stays_near_a_market_that_is_right():
    walk = walk_forward(Dataset(league_games()), Plan(recipes=BOTH, first=2019))
    without, with_odds = (abs(walk.forecasts[r, 0].at_close - walk.data.market)[walk.tested].mean() for r in BOTH)
    assert with_odds < min(0.035, without)


def test_too_little_history_is_refused():
    with pytest.raises(NoEstimate, match="at least 150 games"):
        walk_forward(Dataset(league_games(seasons=1)), Plan())
    with pytest.raises(InputError, match="choose from 2016 to 2016"):
        walk_forward(Dataset(league_games(seasons=2)), Plan(first=2030))


def test_a_betting_record_matches_hand_calculation():
    chances, odds = np.array([[0.6, 0.4], [0.3, 0.7], [0.6, 0.4]]), np.full((3, 2), 2.0)
    result, day = np.array([0, 0, 1]), np.array([1, 1, 2])
    kelly = betting.bet("kelly", chances, odds, result, day)  # wins 0.2 and loses 0.4, then loses 0.2
    assert kelly.bankroll == pytest.approx([1, 0.8, 0.64])
    assert (kelly.bets, kelly.worst_drawdown) == (3, pytest.approx(0.36))
    assert kelly.return_on_stakes() == (pytest.approx(-0.5), -np.inf, np.inf)  # two days prove nothing
    only_home = betting.bet("uniform", chances, odds, result, day, sides=np.array([[True, False]] * 3))
    assert only_home.profit == pytest.approx([0.02, -0.02])


def test_closing_line_value_is_the_early_price_at_the_closing_chance():
    backed = np.array([[True, False], [False, True]])
    value = betting.closing_line_value(backed, np.array([[2.2, 1.7], [1.5, 2.5]]), np.array([[0.5, 0.5], [0.62, 0.38]]))
    assert value.value == pytest.approx((0.1 - 0.05) / 2)


def test_simulated_profit_falls_as_the_model_follows_the_market():
    apart, close = simulate(0.85, 0.85, rounds=1500), simulate(0.85, 0.95, rounds=1500)
    assert (apart.sharpe, close.sharpe) == pytest.approx((0.1115, -0.0173), abs=0.02)
    assert (apart.uniform, close.uniform) == pytest.approx((0.0314, -0.0546), abs=0.03)
    assert list(apart.agreement.values()) == pytest.approx([0.6199, 0.2037, 0.0953, 0.0812], abs=0.01)
