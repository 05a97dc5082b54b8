"""Super Bowl XLVII is taken from Baltimore's side: a drift of -4, and a lead of 15 at half-time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from models.brownian import implied_volatility, lead_fan, lead_paths, points, remaining_volatility, win_probability
from models.errors import InputError, NoEstimate
from models.outcomes import MARGINS, TOTALS
from models.prices.odds import parse_odds
from models.prices.overround import remove_overround
from models.sports import AFL, NBA
from models.staking import kelly


def test_volatility_before_the_game_and_at_half_time():
    assert implied_volatility(0.353, drift=-4) == pytest.approx(10.6035, abs=1e-4)
    assert implied_volatility(0.90, lead=15, drift=-4, left=0.5) == pytest.approx(14.3457, abs=1e-4)


@pytest.mark.parametrize(("method", "p", "sigma"), [("additive", 0.37790, 12.8613), ("proportional", 0.38128, 13.2400)])
def test_volatility_from_the_prices(method, p, sigma):
    home = remove_overround([parse_odds("+155"), parse_odds("-175")], method).probabilities[0]
    assert home == pytest.approx(p, abs=1e-5)
    assert implied_volatility(home, drift=-4) == pytest.approx(sigma, abs=1e-4)


def test_half_time_win_probability_and_its_stake():
    p = win_probability(lead=15, drift=-4, volatility=10.6, left=0.5)
    assert p == pytest.approx(0.95858, abs=1e-5)
    assert kelly(p, 1 / 0.90) == pytest.approx(0.58578, abs=1e-5)
    assert kelly(0.96, 1 / 0.90) == pytest.approx(0.60)


def test_remaining_volatility_decays_with_the_root_of_time():
    remaining = [remaining_volatility(10.6, left) for left in (1, 0.75, 0.5, 0.25)]
    assert remaining == pytest.approx([10.6, 9.18, 7.50, 5.3], abs=0.005)


def test_the_final_whistle():
    assert [win_probability(lead=lead, drift=5, volatility=12, left=0) for lead in (1, 0, -1)] == [1, 0.5, 0]
    with pytest.raises(InputError, match=r"-0\.1"):
        win_probability(volatility=12, left=-0.1)


@pytest.mark.parametrize(
    ("p", "drift", "left"), [(0.5, 0, 1), (0.5, 3, 1), (0.6, -3, 1), (1, 3, 1), (0.6, 3, 0), (0.6, float("nan"), 1)]
)
def test_an_undefined_volatility_is_refused(p, drift, left):
    with pytest.raises(NoEstimate):
        implied_volatility(p, drift=drift, left=left)


@given(st.integers(1, 10), st.floats(8, 30), st.floats(0.2, 1))
def test_volatility_inverts_win_probability(lead, sigma, left):
    p = win_probability(lead=-lead, drift=-2, volatility=sigma, left=left)
    assert implied_volatility(p, lead=-lead, drift=-2, left=left) == pytest.approx(sigma)


def test_simulated_leads_fan_out_as_the_formula_says():
    times, leads = lead_paths(lead=15, drift=-4, volatility=10.6, left=0.5, paths=10_000)
    assert np.diff(times) == pytest.approx(1 / 200)
    assert (leads[:, -1] > 0).mean() == pytest.approx(0.95858, abs=0.006)
    fan = lead_fan(leads, (0.05, 0.5, 0.95))
    assert fan[:, 0] == pytest.approx(15)
    assert fan[:, -1] == pytest.approx(norm.ppf([0.05, 0.5, 0.95], 13, 10.6 * 0.5**0.5), abs=0.4)


def test_points_are_a_rounded_normal_and_a_draw_stands_without_overtime():
    ends = points(AFL, 10, 30, 165, 29)
    assert ends.margin[1:-1] == pytest.approx(np.diff(norm.cdf(MARGINS[:-1] + 0.5, 10, 30)), abs=1e-7)
    assert ends.total @ TOTALS == pytest.approx(165, abs=1e-3)


def test_a_level_game_goes_to_overtime_and_points_scored_stay_scored():
    ends = points(NBA, 0, 0, 200, 5, drift=6, points_so_far=198)
    assert ends.margin[MARGINS == 0] == 0
    assert ends.margin[MARGINS > 0].sum() == pytest.approx(norm.cdf(6 * (5 / 48) ** 0.5 / 12.4))
    assert (ends.total[:198].sum(), ends.total.sum()) == pytest.approx((0, 1))
