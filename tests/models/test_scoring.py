import numpy as np
import pytest

from models import scoring
from models.errors import NoEstimate


def test_scores_match_hand_calculation():
    forecast, result = [[0.5, 0.3, 0.2], [0.5, 0.3, 0.2]], [0, 2]
    assert scoring.log_loss(forecast, result) == pytest.approx([0.693147, 1.609438])
    assert scoring.brier(forecast, result) == pytest.approx([0.25 + 0.09 + 0.04, 0.25 + 0.09 + 0.64])
    assert scoring.ranked_probability_score(forecast, result) == pytest.approx([(0.25 + 0.04) / 2, (0.25 + 0.64) / 2])


def test_one_column_is_the_chance_of_the_event():
    assert scoring.brier([0.8, 0.8], [1, 0]) == pytest.approx([0.04, 0.64])
    assert scoring.log_loss([0.8, 1.0], [True, False]) == pytest.approx([0.223144, 27.631021], abs=1e-6)


def test_calibration_error_is_the_gap_between_forecast_and_frequency():
    assert scoring.calibration_error([0.75] * 4, [1, 1, 1, 0]) == pytest.approx(0)
    assert scoring.calibration_error([[0.65, 0.25, 0.1]] * 2, [0, 1]) == pytest.approx((0.15 + 0.25 + 0.1) / 3)


def test_reliability_keeps_only_bins_in_use():
    forecast, observed, games = scoring.reliability([0.12, 0.18, 1.0], [0, 1, 1])
    assert (forecast, observed, games) == (pytest.approx([0.15, 1]), pytest.approx([0.5, 1]), pytest.approx([2, 1]))


def test_drawdown_is_measured_from_the_peak():
    assert scoring.drawdown([100, 200, 150, 250, 50]) == pytest.approx([0, 0, 0.25, 0, 0.8])


def test_interval_has_the_width_of_theory_and_repeats_within_a_group_do_not_narrow_it():
    values = np.random.default_rng(0).normal(size=400)
    plain = scoring.bootstrap_interval(values)
    assert plain.high - plain.low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.08)
    assert scoring.bootstrap_interval(values.repeat(5), np.arange(400).repeat(5)) == pytest.approx(plain)


def test_a_ratio_is_of_the_sums_and_one_group_proves_nothing():
    interval = scoring.bootstrap_interval([3, -1], ["a", "a"], per=[3, 1])
    assert interval.value == 0.5
    assert not interval.excludes_zero
    with pytest.raises(NoEstimate):
        scoring.bootstrap_interval([])
