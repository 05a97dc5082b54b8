import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from models.errors import NoEstimate
from models.volatility.analysis import analyse
from models.volatility.diagnostics import effective_size, r_hat
from models.volatility.gbm import fit_gbm
from models.volatility.model import Parameters, simulate
from models.volatility.realised import on_grid, realised_volatility
from models.volatility.sampler import sample
from models.volatility.series import PriceSeries, Returns

MINUTE = 60 * 10**9
QUICK = {"chains": 2, "draws": 150}


def priced(returns, gaps=None):
    times = np.cumsum([0, *(np.ones(len(returns)) if gaps is None else gaps)]) * MINUTE
    return PriceSeries.of(times, 100 * np.exp(np.cumsum([0, *returns])))


def noise(steps, seed=0):
    return np.random.default_rng(seed).normal(0, 0.01, steps)


def test_sv_recovers_its_parameters_and_path():
    truth = Parameters(leverage=-0.6)
    series = simulate("sv", truth, 1200, seed=1)
    fit = sample(series.returns, "sv", chains=2, draws=300)
    for name, estimate in fit.estimates.items():
        assert estimate.low < getattr(truth, name) < estimate.high, name
    assert fit.estimates["leverage"].high < 0
    assert np.mean((fit.low < series.volatility) & (series.volatility < fit.high)) > 0.85
    assert not fit.jump_probability.any()


@pytest.mark.parametrize("model", ["svj", "svcj", "svij"])
def test_planted_jumps_are_found_and_left_out_of_volatility(model):
    returns = noise(300)
    returns[[40, 170, 260]] = 0.1, -0.12, 0.09
    found = analyse(priced(returns), model, **QUICK)
    assert found.likely_jumps() == [40, 170, 260]
    assert np.median(found.volatility) == pytest.approx(0.01, rel=0.15)
    assert found.fit.estimates["jump_share"].value == pytest.approx(0.0325 / (0.0325 + 0.03), abs=0.1)


def test_a_seed_repeats_and_a_short_run_is_not_called_converged():
    first, again, other = (sample(noise(60), "svcj", draws=20, seed=seed) for seed in (1, 1, 2))
    assert first.estimates == again.estimates != other.estimates
    assert first.unsettled


def test_a_price_that_mostly_stands_still_has_its_overall_volatility_and_no_jumps():
    returns = noise(800) * (np.random.default_rng(1).random(800) < 0.25)
    found = analyse(priced(returns), **QUICK)
    assert np.sqrt(np.mean(found.volatility**2)) == pytest.approx(returns.std(), rel=0.12)
    assert not found.likely_jumps()
    assert not found.jump_probability[returns == 0].any()


def test_a_move_over_a_long_gap_is_not_a_jump():
    gaps = np.where(np.arange(300) % 25 == 10, 100, 1)
    found = analyse(priced(noise(300) * np.sqrt(gaps), gaps), **QUICK)
    assert not found.likely_jumps()
    assert found.gbm.volatility.value == pytest.approx(0.01, rel=0.15)


def test_a_weekend_with_the_market_shut_is_not_scaled_down():
    gaps = np.where(np.arange(2000) % 5 == 4, 3, 1)
    assert Returns(priced(noise(2000), gaps)).scaled[4::5].std() == pytest.approx(0.01, rel=0.12)


def test_probabilities_of_0_and_1_are_finite():
    chances = [*(1 / (1 + np.exp(-np.cumsum(10 * noise(80))))), 1.0, 0.0]
    found = analyse(PriceSeries.of(np.arange(82) * MINUTE, chances, "probability"), **QUICK)
    assert np.isfinite(found.volatility).all()
    assert 80 in found.likely_jumps()


@pytest.mark.parametrize(
    ("returns", "message"),
    [
        (noise(10), "too little data: 11 prices"),
        (np.zeros(100), "constant"),
        (np.full(100, 0.01), "constant rate"),
        ([*np.zeros(100), 0.1, -0.1], "changes 2 times"),
    ],
)
def test_a_series_that_says_nothing_is_refused(returns, message):
    with pytest.raises(NoEstimate, match=message):
        analyse(priced(returns), "gbm")


def test_a_series_that_is_mostly_interpolated_is_refused():
    with pytest.raises(NoEstimate, match="exactly the same"):
        analyse(priced(np.where(np.arange(200) % 20 < 16, 0.01, noise(200))), **QUICK)


def test_gbm_has_the_textbook_intervals():
    returns = noise(50) + 0.002
    gbm = fit_gbm(returns)
    assert gbm.drift[1:] == pytest.approx(stats.ttest_1samp(returns, 0).confidence_interval())
    assert gbm.volatility.low == pytest.approx(returns.std(ddof=1) * np.sqrt(49 / 70.222), rel=1e-4)  # χ² tables
    ends = np.exp(gbm.paths(100, count=20_000)[:, -1])
    assert ends.mean() == pytest.approx(np.exp(100 * gbm.growth), rel=0.002)


def test_effective_size_is_that_of_an_autoregression():
    draws = signal.lfilter([1], [1, -0.8], np.random.default_rng(0).standard_normal((4, 5000)))
    assert effective_size(draws) == pytest.approx(20_000 * 0.2 / 1.8, rel=0.15)
    assert r_hat(draws) < 1.01


@pytest.mark.parametrize(
    "spoil",
    [lambda d: d + np.eye(4, 1), lambda d: d * [[1], [1], [1], [4]], lambda d: d + np.arange(500) / 200],
)
def test_r_hat_sees_a_shifted_chain_a_wider_one_and_a_drift(spoil):
    assert r_hat(spoil(np.random.default_rng(0).standard_normal((4, 500)))) > 1.05


def test_the_grid_takes_the_value_standing_at_each_time():
    grid, values = on_grid([0, 10, 59, 60, 61, 170], [1, 2, 3, np.nan, 5, 6], 60)
    assert (grid.tolist(), values.tolist()) == ([0, 60, 120, 180], [1, 3, 5, 6])


def test_realised_volatility_by_hand():
    times, values = [0, 60, 120, 180], [0, 3, -1, -1]
    assert realised_volatility(times, values)[1] == pytest.approx([3, 12.5**0.5, (25 / 3) ** 0.5])
    assert realised_volatility(times, values, window=1, horizon=240)[1] == pytest.approx([6, 8, 0])


@given(st.lists(st.floats(-5, 5), min_size=2, max_size=40))
def test_realised_variance_over_the_whole_span_is_the_sum_of_squared_changes(values):
    path = realised_volatility(range(len(values)), values, step=1, horizon=len(values) - 1)[1]
    assert path[-1] ** 2 == pytest.approx(np.sum(np.diff(values) ** 2))
