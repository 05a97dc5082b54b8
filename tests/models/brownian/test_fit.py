import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from models.brownian import fit_margin
from models.errors import NoEstimate
from models.markets import THREE_WAY, TWO_WAY, Pick, Priced, settle, spread, total
from models.outcomes import MARGINS, fair_probability
from models.sports import AFL, NBA, NFL

HOME = Pick(TWO_WAY, "home")


def moneyline(p, error=0.005):
    return Priced(HOME, p, error)


def covers(line, p, error=0.005):
    return Priced(Pick(spread("home", line), "home"), p, error)


def true_price(pick, mean, sd):
    """From a rounded normal, with no help from the code under test."""
    values = np.arange(-300, 500)
    chances = norm.cdf(values + 0.5, mean, sd) - norm.cdf(values - 0.5, mean, sd)
    grades = settle(pick.market, pick.selection, values, values)
    return Priced(pick, float(chances @ np.maximum(grades, 0) / (chances @ abs(grades))), 0.003)


def test_a_ladder_identifies_an_even_game():
    fit = fit_margin([covers(6.5, 0.70598), covers(-6.5, 0.29402)], NFL)
    assert (fit.mean, fit.implied_vol_raw) == pytest.approx((0, 12), abs=1e-3)
    assert 12 < fit.implied_vol < 12.2


@pytest.mark.parametrize("lines", [(-7, -3, 4), (-7.25, -2.75, 3.5)])
def test_whole_and_quarter_lines_allow_for_pushes(lines):
    priced = [true_price(Pick(spread("home", line), "away"), 2, 6.5) for line in lines]
    fit = fit_margin(priced, NFL, left=0.25)
    assert (fit.mean, fit.implied_vol_raw) == pytest.approx((2, 13), abs=0.02)


def test_a_three_way_moneyline_leaves_room_for_the_draw():
    priced = [true_price(Pick(THREE_WAY, side), 12, 30) for side in THREE_WAY.sides]
    fit = fit_margin([*priced, true_price(Pick(spread("home", -12.5), "home"), 12, 30)], AFL)
    assert fit.implied_vol_raw == pytest.approx(30)


def test_totals_are_fitted_too():
    totals = [true_price(Pick(total(line), "under"), 215, 17) for line in (205.5, 214, 226.5)]
    fit = fit_margin([moneyline(0.6), *totals], NBA)
    assert (fit.total, fit.total_sd) == pytest.approx((215, 17), abs=0.1)
    assert fit_margin([moneyline(0.6)], NBA, left=0.5, points_so_far=100, total=210).total == 205


def test_a_moneyline_alone_uses_the_pre_game_drift_and_is_shrunk():
    fit = fit_margin([moneyline(0.90)], NFL, lead=15, left=0.5, drift=-4)
    assert fit.implied_vol_raw == pytest.approx(14.3457, abs=1e-4)
    assert NFL.margin_sd < fit.implied_vol < 14.3457
    assert fit_margin([moneyline(0.90)], NFL, lead=15, left=0.5).implied_vol_raw is None


@pytest.mark.parametrize(("p", "lead"), [(0.5, 0), (0.5, 2), (0.501, 2), (0.53, -2), (0.47, 1)])
def test_a_near_even_game_has_no_raw_value_and_stays_near_the_prior(p, lead):
    fit = fit_margin([moneyline(p)], NBA, lead=lead, left=0.5, drift=0)
    assert fit.implied_vol_raw is None
    assert fit.implied_vol == pytest.approx(NBA.margin_sd, abs=1)


def test_a_price_stuck_at_the_shortest_odds_does_not_shrink_a_rout():
    fit = fit_margin([moneyline(0.99)], NBA, lead=30, left=0.1, drift=0)
    assert (fit.mean, fit.implied_vol) == pytest.approx((30, NBA.margin_sd), abs=1)


def test_noisier_quotes_are_shrunk_further_and_have_a_larger_error():
    sharp, soft = (fit_margin([covers(6.5, 0.75, e), covers(-6.5, 0.25, e)], NBA) for e in (0.002, 0.05))
    assert sharp.implied_vol_raw < sharp.implied_vol < soft.implied_vol < NBA.margin_sd
    assert sharp.implied_vol_se < soft.implied_vol_se


def test_no_time_left():
    won = fit_margin([moneyline(0.999)], NBA, lead=3, left=0, drift=5)
    assert (won.mean, won.sd, won.implied_vol, won.implied_vol_raw) == (3, 0, NBA.margin_sd, None)
    level = fit_margin([moneyline(0.5)], NBA, lead=0, left=0, drift=0)
    assert level.sd == pytest.approx(NBA.margin_sd * math.sqrt(5 / 48))
    assert fit_margin([moneyline(0.5)], AFL, lead=0, left=0, drift=0).outcomes.margin[MARGINS == 0] == pytest.approx(1)


def test_outcomes_agree_with_prices_that_no_normal_curve_fits():
    priced = [moneyline(0.60), covers(-2.5, 0.56), covers(-3.5, 0.45), covers(-7, 0.36)]  # the NFL's key number, 3
    outcomes = fit_margin(priced, NFL).outcomes
    assert [fair_probability(outcomes, p.pick) for p in priced] == pytest.approx(
        [p.probability for p in priced], abs=0.004
    )


def test_a_held_out_market_is_priced_by_the_others():
    truth = [true_price(Pick(spread("home", line), "home"), 3, 12.4) for line in (-9.5, -3, 5.5)]
    wrong = [truth[1]._replace(probability=0.65), Priced(Pick(spread("home", -3), "away"), 0.35, 0.003)]
    held = fit_margin([truth[0], *wrong, truth[2], Priced(Pick(total(220.5), "over"), 0.5, 0.01)], NBA).held_out()
    assert (held[1][0], held[2][0]) == pytest.approx((0.5, 0.5), abs=1e-3)
    assert held[4] is None
    assert fit_margin([moneyline(0.6)], NBA, drift=3).held_out() == [None]


def test_nothing_to_fit():
    with pytest.raises(NoEstimate):
        fit_margin([], NBA, drift=3)


chance = st.floats(0.001, 0.999)


@given(
    st.sampled_from([NBA, NFL, AFL]), chance, st.lists(st.tuples(st.integers(-80, 80), chance), max_size=3),
    st.integers(-50, 50), st.sampled_from([0.0, 1e-6]) | st.floats(0.001, 1), st.none() | st.floats(-15, 15),
)  # fmt: skip
def test_any_prices_give_a_bounded_fit_that_is_the_same_from_either_side(sport, p, ladder, lead, left, drift):
    fit = fit_margin([moneyline(p), *(covers(q / 4, c) for q, c in ladder)], sport, lead=lead, left=left, drift=drift)
    mirrored = [moneyline(1 - p), *(covers(-q / 4, 1 - c) for q, c in ladder)]
    other = fit_margin(mirrored, sport, lead=-lead, left=left, drift=drift and -drift)
    assert (other.mean, other.implied_vol) == pytest.approx((-fit.mean, fit.implied_vol), abs=1e-3)
    assert sport.margin_sd / 3.01 < fit.implied_vol < sport.margin_sd * 3.01
    assert 0 < fit.implied_vol_se < 2 * sport.margin_sd
    assert fit.implied_vol_raw is None or fit.implied_vol_raw > 0
    assert fit.outcomes.margin.min() >= 0
    assert fit.outcomes.margin.sum() == pytest.approx(1)
    if fit.outcomes.margin[MARGINS == 0] < 0.999:
        assert fair_probability(fit.outcomes, HOME) == pytest.approx(p, abs=1e-6)
    assert all(held is None or (0 < held[0] < 1 and held[1] > 0) for held in fit.held_out())


def test_a_line_beside_a_key_number_is_within_its_held_out_error():
    """Late in a level game, prices may put a fifth of the chance on a margin of 3. A smooth curve puts a twentieth."""
    covers = {3.5: 0.71, 0: 0.5, -2.5: 0.48, -3.5: 0.29}
    priced = [Priced(Pick(spread("home", line), "home"), chance, 0.005) for line, chance in covers.items()]
    judged = fit_margin(priced, NFL, left=1 / 6).held_out()
    assert all(abs(chance - item.probability) < 2 * error for item, (chance, error) in zip(priced, judged, strict=True))
