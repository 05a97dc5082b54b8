from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from models.tipsters.forecasters import Forecasts, rank
from models.tipsters.screen import Rules, assess, findings
from models.tipsters.significance import corrected, profit_test, strike_test
from models.tipsters.simulation import Population, simulate_tips


def verdicts(tips, rules=None):
    found = {}
    for row in assess(tips, rules or Rules()):
        found.setdefault(row.tipster.rpartition("-")[0], []).append(row.finding.verdict)
    return found


@pytest.mark.parametrize("skip", [0, 0.4])
def test_the_skilled_are_kept_losers_inverted_and_the_rest_dropped(skip):
    found = verdicts(simulate_tips(Population(games=3000, random=40, sub_smart=0, skip=skip)))
    assert found == {"smart": ["keep"] * 5, "loser": ["invert"] * 2, "favourite": ["drop"], "random": ["drop"] * 40}


def test_coin_flippers_pass_no_more_often_than_the_error_rate():
    rules = Rules(alpha=0.1, correction="none", overrounds=("proportional",))
    flippers = Population(games=150, smart=0, sub_smart=0, losers=0, favourites=0, random=30)
    found = [v for seed in range(20) for v in verdicts(simulate_tips(flippers, seed), rules)["random"]]
    assert 0.01 < 1 - found.count("drop") / len(found) <= 0.1


@pytest.mark.parametrize("spread_margin", [lambda p: p * 1.08, lambda p: p + 0.04, lambda p: p**0.88])
def test_a_backer_of_favourites_is_dropped_however_the_margin_was_spread(spread_margin):
    tips = simulate_tips(Population(games=12_000, smart=0, sub_smart=0, losers=0, random=0, overround=0))
    odds = np.maximum(1 / spread_margin(1 / tips.odds), 1.001).round(2).clip(1.01)
    assert verdicts(replace(tips, odds=odds)) == {"favourite": ["drop"]}


def test_the_strike_test_is_the_binomial_test_at_even_chances():
    won = np.arange(100) < 61
    assert strike_test(won * 1.0, np.full(100, 0.5)) == pytest.approx((stats.binomtest(61, 100).pvalue, 11))


@given(st.lists(st.tuples(st.floats(0.02, 0.98), st.booleans()), min_size=2, max_size=40))
def test_the_strike_test_agrees_with_scipy_at_any_chances(bets):
    chances, won = np.array(bets, dtype=float).T
    law = stats.poisson_binom(chances)
    expected = min(1, 2 * min(law.cdf(won.sum()), law.sf(won.sum() - 1)))
    assert strike_test(won, chances)[0] == pytest.approx(expected, abs=1e-9)


def test_the_profit_test_is_the_t_test_on_a_varied_record():
    won, chances = (np.arange(200) % 5 < 2) * 1.0, np.full(200, 0.3)
    assert profit_test(won, chances)[0] == pytest.approx(stats.ttest_1samp(won / chances - 1, 0).pvalue)


@pytest.mark.parametrize(("won", "chance"), [(1.0, 0.95), (0.0, 0.05)])
def test_an_unbroken_run_that_the_odds_expected_is_no_finding(won, chance):
    assert findings([(np.full(25, won), np.full((1, 25), chance))], Rules())[0].verdict == "drop"


def test_a_tipster_who_wins_only_on_long_shots_is_kept_by_the_profit_test():
    chances = np.repeat([0.5, 0.05], [600, 200])
    won = np.concatenate((np.arange(600) < 275, np.arange(200) < 35)) * 1.0
    (finding,) = findings([(won, chances[None])], Rules())
    assert (finding.verdict, finding.p_strike > 0.9) == ("keep", True)


def test_a_few_tips_are_not_tested():
    assert findings([(np.ones(19), np.full((1, 19), 0.1))], Rules())[0] == ("drop", None, None, None)


def test_corrections():
    p = np.array([0.04, 0.01, 0.03, 0.005, 0.6])
    assert corrected(p, "holm") == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.6])
    assert corrected(p, "fdr") == pytest.approx(stats.false_discovery_control(p))


def test_forecasters_are_ranked_by_what_they_add_to_the_market():
    random = np.random.default_rng(0)
    game, truth = np.repeat(np.arange(400), 3), random.uniform(0.1, 0.9, 400)
    won, market = (random.random(400) < truth)[game] * 1.0, np.full(1200, 0.5)
    views = {"backwards": 1 - truth[game], "copy": market, "sharp": truth[game]}
    ranked = rank({name: Forecasts(game, view, market, won) for name, view in views.items()}, Rules())
    assert [(row.forecaster, row.finding.verdict) for row in ranked] == [
        ("sharp", "keep"),
        ("copy", "drop"),
        ("backwards", "invert"),
    ]
    assert ranked[0].tips == (abs(truth - 0.5) >= 0.02).sum()
    assert (ranked[1].tips, ranked[1].log_loss) == (0, pytest.approx(np.log(2)))
