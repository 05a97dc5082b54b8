import sys

import msgspec
import numpy as np
import pytest
from scipy.special import softmax

from models.errors import InputError
from models.prematch import learners
from models.prematch.features import Inputs
from models.prematch.learners import boosters, logistic, network
from models.prematch.learners.forest import Forest, as_stored
from models.prematch.learners.lesson import Lesson


def lesson_of(outcomes, gamma, games=2000):
    """The truth follows two features. The market sees only the first."""
    random = np.random.default_rng(3)
    table, slope = random.normal(size=(games, 2)), np.linspace(0.5, -0.5, outcomes)
    truth, market = softmax(table.sum(axis=1)[:, None] * slope, axis=1), softmax(table[:, :1] * slope, axis=1)
    inputs = Inputs(table, random.normal(size=(games, 2, 10, 1)))
    happened = random.multinomial(1, truth).astype(float)
    return Lesson(inputs=inputs, happened=happened, market=market, weight=np.ones(games), gamma=gamma), truth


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
        lesson, truth = lesson_of(outcomes, gamma)
        saved = msgspec.json.encode(learners.train(learner, lesson))
        chances = learners.predict(msgspec.json.decode(saved, type=learners.Model), lesson.inputs)
        assert chances.sum(axis=1) == pytest.approx(1)
        edges.append(np.polyfit((truth - lesson.market)[:, 0], (chances - lesson.market)[:, 0], 1)[0])
        if not gamma:
            assert abs(chances - truth).mean() < 0.06
    assert edges[0] == pytest.approx(1, abs=0.35)
    assert edges[1] / edges[0] == pytest.approx(2, abs=0.5)  # 1 / (1 - γ)


@pytest.mark.parametrize("outcomes", [2, 3])
def test_gradients_match_finite_differences(outcomes):
    lesson, _ = lesson_of(outcomes, 0.4, games=12)
    random = np.random.default_rng(0)
    lesson.weight[:] = random.uniform(0.2, 1, 12)
    table, players = lesson.inputs.table, lesson.inputs.players

    logits = random.normal(size=(12, outcomes))  # what the three boosters are given
    assert lesson.derivatives(logits)[0] == pytest.approx(
        numerical_gradient(lambda: lesson.loss(logits), logits), abs=1e-6
    )

    weights, ridge = random.normal(size=(2, outcomes)), np.array([[2.0], [0.5]])
    expected = numerical_gradient(lambda: logistic.objective(weights, table, ridge, lesson)[0], weights)
    assert logistic.objective(weights, table, ridge, lesson)[1] == pytest.approx(expected, abs=1e-6)

    parameters = [random.normal(0, 0.4, shape) for shape in (10, (5, 4), (5, 3), (4, outcomes))]

    def network_loss():
        model = network.Network(parameters[0], parameters[1:], [[0], [1], [0], [1]])
        return lesson.loss(model.logits(lesson.inputs))

    for found, values in zip(
        network.gradients(parameters, table, players, lesson, np.arange(12)), parameters, strict=True
    ):
        assert found == pytest.approx(numerical_gradient(network_loss, values), abs=1e-6)


def test_saved_trees_predict_what_their_libraries_do():
    xgboost, lightgbm = pytest.importorskip("xgboost"), pytest.importorskip("lightgbm")
    lesson, _ = lesson_of(3, 0, games=400)
    table, label = as_stored(lesson.inputs.table), lesson.happened.argmax(axis=1)
    games = xgboost.DMatrix(table, label)
    booster = xgboost.train({"objective": "multi:softprob", "num_class": 3, "nthread": 1}, games, 5)
    gap = Forest([0.0] * 3, boosters.xgboost_trees(booster)).logits(lesson.inputs) - booster.predict(
        games, output_margin=True
    )
    assert np.ptp(gap, axis=0) == pytest.approx(0, abs=1e-5)  # only its intercept is left
    booster = lightgbm.train(
        {"objective": "multiclass", "num_class": 3, "verbosity": -1}, lightgbm.Dataset(table, label), 5
    )
    ours = Forest([0.0] * 3, boosters.lightgbm_trees(booster)).logits(lesson.inputs)
    assert ours == pytest.approx(booster.predict(table, raw_score=True))


def test_a_saved_tree_with_a_loop_is_refused():
    tree = {"outcome": 0, "feature": [0], "threshold": [0], "left": [0], "right": [0], "value": [0]}
    with pytest.raises(msgspec.ValidationError, match="later nodes"):
        msgspec.convert({"type": "forest", "base": [0, 0], "trees": [tree]}, Forest)


def test_a_missing_library_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(InputError, match=r"pip install 'inplay-tracker\[learners\]'"):
        learners.check_learner("xgboost")
