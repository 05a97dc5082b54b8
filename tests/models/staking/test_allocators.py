import numpy as np
import pytest
from scipy.optimize import minimize

from models.errors import InputError
from models.staking import ALLOCATORS, allocate

CHANCES = np.array([[0.55, 0.45], [0.7, 0.3], [0.5, 0.5]])
ODDS = np.array([[2.0, 1.9], [1.25, 4.0], [1.9, 1.9]])


@pytest.mark.parametrize(
    ("name", "stakes"),
    [
        ("uniform", [[0.5, 0], [0, 0.5], [0, 0]]),
        ("greedy", [[1 / 3, 0], [1 / 3, 0], [1 / 3, 0]]),
        ("kelly", [[0.1, 0], [0, 0.2 / 3], [0, 0]]),
        ("fractional", [[0.025, 0], [0, 0.05 / 3], [0, 0]]),
    ],
)
def test_stakes_worked_by_hand(name, stakes):
    assert allocate(name, CHANCES, ODDS) == pytest.approx(np.array(stakes))


def test_sharpe_has_the_highest_ratio():
    edge, variance = (CHANCES * ODDS - 1).ravel(), (CHANCES * (1 - CHANCES) * ODDS**2).ravel()
    best = minimize(lambda f: -(edge @ f) / np.sqrt(variance @ f**2), np.full(6, 0.2), bounds=[(0, 1)] * 6, tol=1e-12).x
    assert allocate("sharpe", CHANCES, ODDS).ravel() == pytest.approx(best / best.sum(), abs=1e-4)


def test_posterior_kelly_maximises_growth_over_draws_from_the_posterior():
    draws = np.random.default_rng(0).beta(20 * 0.55, 20 * 0.45, 200_000)  # the model's 0.6 and the market's 0.5
    best = minimize(lambda f: -np.mean(draws * np.log1p(f) + (1 - draws) * np.log1p(-f)), 0.05, bounds=[(0, 0.9)]).x[0]
    assert allocate("posterior", [0.6, 0.4], [2.0, 2.0])[0] == pytest.approx([best, 0], abs=2e-3)


@pytest.mark.parametrize("name", ALLOCATORS)
def test_rounds_are_separate_and_never_take_more_than_the_bankroll(name):
    chances = np.random.default_rng(0).dirichlet([2, 2, 2], (4, 30))
    stakes = allocate(name, chances, np.full(chances.shape, 2.8))
    assert stakes.min() >= 0
    assert stakes.sum(axis=(1, 2)).max() <= 1 + 1e-12
    assert stakes[2] == pytest.approx(allocate(name, chances[2], np.full((30, 3), 2.8)))


def test_no_edge_means_no_stake_and_an_unknown_name_lists_the_choices():
    assert not allocate("sharpe", CHANCES[2], ODDS[2]).any()
    with pytest.raises(InputError, match="uniform, sharpe"):
        allocate("martingale", CHANCES, ODDS)
