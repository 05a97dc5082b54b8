import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import InputError, NoEstimate
from models.skellam import fit_many, rates_from_1x2, result_chances, score_grid, score_grids

rates = st.floats(0.02, 3.5)


def test_goal_differences_and_results():
    grid = score_grid(2.33, 1.44)
    margins, chances = grid.margin_chances()
    expected = [0.78, 2.50, 6.47, 13.04, 19.53, 21.09, 16.95, 10.59, 5.36, 2.26]
    assert 100 * chances[(margins >= -4) & (margins <= 5)] == pytest.approx(expected, abs=0.0051)
    assert result_chances(grid) == pytest.approx((0.57420, 0.19528, 0.23052), abs=1e-5)


def test_a_lead_shifts_the_difference():
    assert result_chances(score_grid(0.925, 1.085, 0, 1, 0)) == pytest.approx((0.61134, 0.23161, 0.15705), abs=1e-5)


@pytest.mark.parametrize("dependence", [0, 0.1])
def test_a_rate_of_zero(dependence):
    assert result_chances(score_grid(0.4, 0, dependence)) == pytest.approx((0.329680, 0.670320, 0), abs=1e-6)
    assert result_chances(score_grid(0, 0, dependence, 0, 1)) == (0, 0, 1)


@pytest.mark.parametrize("rate", [-0.1, float("nan"), 50])
def test_an_impossible_rate_is_refused(rate):
    with pytest.raises(InputError):
        score_grid(rate, 1)


@given(rates, rates, st.floats(-2, 2))
def test_dependence_moves_draws_and_keeps_the_means(home, away, dependence):
    p = score_grid(home, away, dependence).p
    assert p.min() >= 0
    assert (p.sum(axis=1) @ np.arange(13), p.sum(axis=0) @ np.arange(13)) == pytest.approx((home, away), rel=1e-3)
    assert (p.trace() - score_grid(home, away).p.trace()) * dependence >= -1e-15
    assert score_grids([home], [away], dependence)[0] == pytest.approx(p)


def test_rates_from_a_known_1x2():
    assert rates_from_1x2(0.57420, 0.19528, 0.23052, 0) == pytest.approx((2.33, 1.44), abs=5e-4)


@given(rates, rates, st.floats(0, 0.15))
def test_rates_from_1x2_inverts_the_grid(home, away, dependence):
    chances = result_chances(score_grid(home, away, dependence))
    assert rates_from_1x2(*chances, dependence) == pytest.approx((home, away), rel=2e-3)


@given(st.lists(st.floats(0, 1), min_size=3, max_size=3))
def test_any_1x2_is_matched_or_refused(chances):
    try:
        found = rates_from_1x2(*chances)
    except NoEstimate:
        assert min(chances) < 0.12 * sum(chances) or not sum(chances)
    else:
        assert result_chances(score_grid(*found, 0.075)) == pytest.approx(np.divide(chances, sum(chances)), abs=0.02)


def test_a_batch_recovers_rates_with_and_without_a_total():
    home, away = np.random.default_rng(1).uniform(0.3, 3, (2, 3000))
    grids, (i, j) = score_grids(home, away, 0.075), np.indices((13, 13))
    results = np.stack([grids[:, cells].sum(axis=1) for cells in (i > j, i == j, i < j)], axis=1)
    over = grids[:, i + j > 2].sum(axis=1)
    over[::2], results[5] = np.nan, np.nan
    home[5] = away[5] = np.nan
    np.testing.assert_allclose(fit_many(results, over)[:2], (home, away), rtol=2e-3)


def test_closing_prices_imply_the_goals_and_draws_that_came(shared):
    from studies.prices import closing_prices

    found = closing_prices(shared)
    assert found["goals from 1X2"] == pytest.approx(found["goals scored"], abs=0.04)
    assert found["draws from 1X2 and total"] == pytest.approx(found["draws seen"], abs=0.01)
