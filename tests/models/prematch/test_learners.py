import sys
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from scipy.special import softmax

from models.errors import InputError
from models.prematch import learners
from models.prematch.features import Inputs
from models.prematch.learners import boosters, logistic, network
from models.prematch.learners.calibration import calibration_penalty
from models.prematch.learners.forest import Forest, as_stored
from models.prematch.learners.training import TrainingData
from models.prematch.simulation import TrainingTrial
from models.scoring import calibration_error


def training_of(outcomes, gamma, games=2000):
    """The truth follows two features. The market sees only the first."""
    random = np.random.default_rng(3)
    table, slope = random.normal(size=(games, 2)), np.linspace(0.5, -0.5, outcomes)
    truth, market = softmax(table.sum(axis=1)[:, None] * slope, axis=1), softmax(table[:, :1] * slope, axis=1)
    inputs = Inputs(table, random.normal(size=(games, 2, 10, 1)))
    happened = random.multinomial(1, truth).astype(float)
    return TrainingData(inputs=inputs, happened=happened, market=market, weight=np.ones(games), gamma=gamma), truth


def numerical_gradient(function, values):
    slopes = np.empty_like(values)
    for index in np.ndindex(values.shape):
        values[index] += 1e-6
        above = function()
        values[index] -= 2e-6
        slopes[index] = (above - function()) / 2e-6
        values[index] += 1e-6
    return slopes


@pytest.mark.parametrize("outcomes", [2, 3])
@pytest.mark.parametrize("learner", learners.LEARNERS)
def test_learns_the_truth_and_overstates_its_edge_when_decorrelated(learner, outcomes):
    if library := learners.LEARNERS[learner][2]:
        pytest.importorskip(library)
    edges = []
    for gamma in (0, 0.5):
        training, truth = training_of(outcomes, gamma)
        saved = msgspec.json.encode(learners.train(learner, training))
        chances = learners.predict(msgspec.json.decode(saved, type=learners.Model), training.inputs)
        assert chances.sum(axis=1) == pytest.approx(1)
        edges.append(np.polyfit((truth - training.market)[:, 0], (chances - training.market)[:, 0], 1)[0])
        if not gamma:
            assert abs(chances - truth).mean() < 0.06
    assert edges[0] == pytest.approx(1, abs=0.35)
    assert edges[1] / edges[0] == pytest.approx(2, abs=0.5)  # 1 / (1 - γ)


@pytest.mark.parametrize("outcomes", [2, 3])
def test_gradients_match_finite_differences(outcomes):
    training, _ = training_of(outcomes, 0.4, games=12)
    random = np.random.default_rng(0)
    training.weight[:] = random.uniform(0.2, 1, 12)
    table, players = training.inputs.table, training.inputs.players

    logits = random.normal(size=(12, outcomes))  # what the three boosters are given
    assert training.derivatives(logits)[0] == pytest.approx(
        numerical_gradient(lambda: training.loss(logits), logits), abs=1e-6
    )

    weights, ridge = random.normal(size=(2, outcomes)), np.array([[2.0], [0.5]])
    expected = numerical_gradient(lambda: logistic.objective(weights, table, ridge, training)[0], weights)
    assert logistic.objective(weights, table, ridge, training)[1] == pytest.approx(expected, abs=1e-6)

    parameters = [random.normal(0, 0.4, shape) for shape in (10, (5, 4), (5, 3), (4, outcomes))]

    def network_loss():
        model = network.Network(parameters[0], parameters[1:], [[0], [1], [0], [1]])
        return training.loss(model.logits(training.inputs))

    for found, values in zip(
        network.gradients(parameters, table, players, training, np.arange(12)), parameters, strict=True
    ):
        assert found == pytest.approx(numerical_gradient(network_loss, values), abs=1e-6)


def test_saved_trees_predict_what_their_libraries_do():
    xgboost, lightgbm = pytest.importorskip("xgboost"), pytest.importorskip("lightgbm")
    training, _ = training_of(3, 0, games=400)
    table, label = as_stored(training.inputs.table), training.happened.argmax(axis=1)
    games = xgboost.DMatrix(table, label)
    booster = xgboost.train({"objective": "multi:softprob", "num_class": 3, "nthread": 1}, games, 5)
    gap = Forest([0.0] * 3, boosters.xgboost_trees(booster)).logits(training.inputs) - booster.predict(
        games, output_margin=True
    )
    assert np.ptp(gap, axis=0) == pytest.approx(0, abs=1e-5)  # only its intercept is left
    booster = lightgbm.train(
        {"objective": "multiclass", "num_class": 3, "verbosity": -1}, lightgbm.Dataset(table, label), 5
    )
    ours = Forest([0.0] * 3, boosters.lightgbm_trees(booster)).logits(training.inputs)
    assert ours == pytest.approx(booster.predict(table, raw_score=True))


def test_a_saved_tree_with_a_loop_is_refused():
    tree = {"outcome": 0, "feature": [0], "threshold": [0], "left": [0], "right": [0], "value": [0]}
    with pytest.raises(msgspec.ValidationError, match="later nodes"):
        msgspec.convert({"type": "forest", "base": [0, 0], "trees": [tree]}, Forest)


def test_a_missing_library_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(InputError, match=r"pip install 'inplay-tracker\[learners\]'"):
        learners.check_learner("xgboost")


def test_the_calibration_penalty_is_games_times_the_squared_gap():
    """10,000 forecasts of 70% that come true 60% of the time: both outcomes are ten points out."""
    chances, won = np.tile([0.7, 0.3], (10_000, 1)), np.arange(10_000) < 6000
    penalty, _ = calibration_penalty(chances, 1.0 * np.column_stack((won, ~won)), np.ones(10_000))
    assert penalty == pytest.approx(2 * 10_000 * 0.1**2, rel=0.01)


def test_the_penalised_loss_has_the_gradient_that_it_reports():
    training = replace(training_of(3, 0, games=40)[0], penalty=5.0, weight=np.linspace(0.5, 1, 40))
    logits = np.random.default_rng(0).normal(size=(40, 3))
    assert training.derivatives(logits)[0] == pytest.approx(
        numerical_gradient(lambda: training.loss(logits), logits), abs=1e-6
    )


def test_the_penalty_mends_a_model_that_its_ridge_leaves_too_timid():
    training, truth = training_of(3, 0, games=1000)
    later = np.random.default_rng(1).multinomial(1, np.tile(truth, (50, 1))).argmax(axis=1)
    plain, penalised = (
        learners.predict(learners.train("logistic", replace(training, penalty=penalty)), training.inputs)
        for penalty in (0, 5)
    )
    assert calibration_error(np.tile(penalised, (50, 1)), later) < 0.6 * calibration_error(
        np.tile(plain, (50, 1)), later
    )


def test_the_truth_loss_moves_half_of_gamma_away_from_the_markets_error():
    """The slope of (t - r)² + γ (t - r)(m - r) is 0 at t = r - γ (m - r) / 2, which here is .5 - .6 × .2 / 2."""
    truth, market = np.tile([0.5, 0.5], (500, 1)), np.tile([0.7, 0.3], (500, 1))
    inputs = Inputs(np.zeros((500, 1)))
    training = TrainingData(inputs=inputs, happened=truth, market=market, weight=np.ones(500), gamma=0.6, form="truth")
    assert learners.predict(learners.train("logistic", training), inputs)[0, 0] == pytest.approx(0.44, abs=1e-3)


def test_in_simulation_the_truth_loss_trades_a_little_accuracy_for_profit():
    trial = TrainingTrial(rounds=200)
    plain, decorrelated = trial.run("truth", 0), trial.run("truth", 0.8)
    assert decorrelated.error > plain.error
    assert decorrelated.with_market < plain.with_market
    assert decorrelated.uniform > plain.uniform + 0.005
