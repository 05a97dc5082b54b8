import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import NoEstimate
from models.markets import BTTS, OTHER_SCORES, SCORE, THREE_WAY, Pick, Priced, pick_of, spread, total
from models.outcomes import fair_probability
from models.skellam import USUAL_DEPENDENCE, fit_goals, score_grid


def sides(*markets):
    return [Pick(market, side) for market in markets for side in market.sides]


LISTED = (*(f"{i}-{j}" for i in range(4) for j in range(4)), *OTHER_SCORES)
MATRIX = [pick_of(SCORE, name, LISTED) for name in LISTED]
RESULT, TOTALS = sides(THREE_WAY), sides(total(1.5), total(2.5), total(3), total(3.75))
EVERYTHING = RESULT + TOTALS + MATRIX + sides(BTTS, spread("home", -0.25), spread("home", -1))


def prices(picks, home, away, score=(0, 0), dependence=USUAL_DEPENDENCE, error=0.004):
    grid = score_grid(home, away, dependence, *score)
    return [Priced(pick, p, error) for pick in picks if 0 < (p := fair_probability(grid, pick)) < 1 - 1e-12]


def rates(fit):
    return fit.rate_home, fit.rate_away


@pytest.mark.parametrize("picks", [RESULT, MATRIX, sides(total(2.75), spread("home", -0.75)), EVERYTHING])
@pytest.mark.parametrize("score", [(0, 0), (1, 1), (0, 1)])
def test_any_identifying_subset_recovers_the_rates(picks, score):
    fit = fit_goals(prices(picks, 1.7, 0.9, score), *score)
    assert rates(fit) == pytest.approx((1.7, 0.9), abs=0.01)
    assert fit.implied_vol == pytest.approx(math.sqrt(2.6), abs=0.005)
    assert fit.outcomes.p == pytest.approx(score_grid(1.7, 0.9, USUAL_DEPENDENCE).p, abs=0.002)


def test_enough_prices_overrule_the_usual_dependence():
    assert fit_goals(prices(EVERYTHING, 1.4, 1.2, dependence=-0.05, error=0.001)).dependence < -0.03


def test_totals_alone_need_a_prior_for_the_split():
    priced = prices(TOTALS, 2.0, 1.0)
    with pytest.raises(NoEstimate, match="leave a goal rate open"):
        fit_goals(priced)
    fit = fit_goals(priced, expected=(1.6, 0.8))
    assert rates(fit) == pytest.approx((2.0, 1.0), abs=0.1)
    assert fit.se_home > 0.3 > 10 * fit.implied_vol_se


def test_nothing_to_fit():
    for priced in ([], [Priced(Pick(SCORE, "0-0"), 0.1, 0.01)]):
        with pytest.raises(NoEstimate):
            fit_goals(priced, 1, 0, expected=(1, 1))


def test_a_stale_cell_hardly_moves_the_fit():
    priced = [p._replace(probability=0.3) if p.pick.selection == "0-2" else p for p in prices(EVERYTHING, 1.7, 0.9)]
    assert rates(fit_goals(priced)) == pytest.approx((1.7, 0.9), abs=0.005)


def test_prices_that_contradict_the_score_show_as_misfit():
    assert fit_goals(prices(RESULT + TOTALS, 0.3, 0.3, (0, 1)), 1, 0, expected=(0.3, 0.3)).misfit > 3


@pytest.mark.parametrize("truth", [(0.03, 0.02), (0.1, 0.0), (0.0005, 0.0005), (4.5, 0.2)])
def test_extreme_rates_are_found_from_a_distant_start(truth):
    start = fit_goals(prices(EVERYTHING, 1.5, 1.5, (1, 1)), 1, 1)
    fit = fit_goals(prices(EVERYTHING, *truth, (1, 1)), 1, 1, start=start)
    assert rates(fit) == pytest.approx(truth, abs=0.004, rel=0.005)


def test_sharp_prices_overrule_a_wrong_expectation():
    assert rates(fit_goals(prices(RESULT + TOTALS, 0.3, 0.25, (1, 1)), 1, 1, expected=(0.1, 0.1))) == pytest.approx(
        (0.3, 0.25), abs=0.005
    )


@pytest.mark.parametrize("noise", [0.005, 0.015])
def test_standard_errors_match_the_scatter_even_when_quotes_understate_their_own(noise):
    rng, exact = np.random.default_rng(0), prices([*MATRIX[:11], *TOTALS[::2], RESULT[0]], 1.5, 1.2, error=0.005)
    fits = [
        fit_goals([p._replace(probability=abs(p.probability + rng.normal(0, noise))) for p in exact])
        for _ in range(150)
    ]
    assert 0.5 < np.std([(fit.rate_home - 1.5) / fit.se_home for fit in fits]) < 1.4


@pytest.mark.parametrize("others", [MATRIX + TOTALS, sides(total(2.5), spread("home", -0.25))])
def test_a_held_out_market_is_priced_by_the_others(others):
    held = fit_goals(prices(RESULT, 1.9, 0.8, error=0.001) + prices(others, 1.4, 1.2, error=0.01)).held_out()
    assert [p for p, _ in held[:3]] == pytest.approx([p.probability for p in prices(RESULT, 1.4, 1.2)], abs=0.004)


def test_a_market_that_the_others_do_not_identify_has_no_held_out_price():
    held = fit_goals(prices(RESULT + TOTALS, 1.4, 1.2), expected=(1.4, 1.2)).held_out()
    assert held[:3] == [None] * 3
    assert None not in held[3:]


@given(
    st.dictionaries(st.sampled_from(EVERYTHING), st.floats(0, 1), min_size=1, max_size=8),
    st.tuples(st.integers(0, 1), st.integers(0, 1)),
    st.none() | st.tuples(st.floats(0, 4), st.floats(0, 4)),
)
def test_nonsense_prices_give_finite_answers_or_a_refusal(quoted, score, expected):
    try:
        fit = fit_goals([Priced(pick, p, 0.005) for pick, p in quoted.items()], *score, expected=expected)
    except NoEstimate:
        return
    assert all(
        0 <= value < math.inf for value in (*rates(fit), fit.se_home, fit.se_away, fit.implied_vol_se, fit.misfit)
    )
    assert fit.outcomes.p.min() >= 0
    assert all(held is None or (0 < held[0] < 1 and held[1] > 0) for held in fit.held_out())
