import numpy as np
import pytest
from scipy.optimize import minimize

from models.errors import InputError
from models.events import Terms
from models.markets import THREE_WAY, Pick, settle, spread, total
from models.skellam import score_grid
from models.staking import growth, kelly, kelly_market, net_odds, payoff, portfolio


def one_market(odds):
    return payoff(2 * np.eye(len(odds)) - 1, np.array(odds))


def test_back_and_lay_with_commission():
    assert kelly(0.55, 2.0, commission=0.05) == pytest.approx(0.07632, abs=1e-5)
    assert kelly(0.30, 3.0, commission=0.05, lay=True) == pytest.approx(0.06842, abs=1e-5)
    assert kelly(0.51, 2.0, commission=0.05) == 0


def test_a_contract_fee_is_added_to_its_price():
    terms = Terms(fee_rate=0.07)
    assert net_odds(2.5, terms) == pytest.approx(1 / (0.4 + 0.07 * 0.24))
    assert net_odds(2.5, terms, lay=True) == pytest.approx(1 / (0.6 + 0.07 * 0.24))


def test_payoffs_of_every_grade():
    grades = np.array([1, 0.5, 0, -0.5, -1])
    assert payoff(grades, 3.0).tolist() == [2, 1, 0, -0.5, -1]
    assert payoff(grades, 1.5, lay=True).tolist() == [-1, -0.5, 0, 0.25, 0.5]


def test_a_quarter_line():
    grades = settle(spread("home", -0.25), "home", np.array([[1], [0], [-1]]), 0)
    assert portfolio([0.45, 0.28, 0.27], payoff(grades, 2.0)) == pytest.approx([0.05099], abs=1e-5)


def test_one_market_backs_the_draw_at_a_negative_edge():
    chances, odds = [0.50, 0.28, 0.22], [2.2, 3.5, 3.5]
    assert kelly_market(chances, odds) == pytest.approx([0.115, 0.038, 0])
    assert portfolio(chances, one_market(odds)) == pytest.approx([0.115, 0.038, 0], abs=1e-6)


def test_correlated_bets_together_and_alone():
    picks = [Pick(THREE_WAY, "home"), Pick(total(2.5), "over"), Pick(spread("home", -1.5), "home")]
    chances, grades = score_grid(1.6, 1.1).scenarios(picks)
    returns = payoff(grades, np.array([2.2, 2.1, 4.4]))
    assert portfolio(chances, returns) == pytest.approx([0.03788, 0.04419, 0.01821], abs=1e-5)
    alone = [portfolio(chances, returns[:, [k]])[0] for k in range(3)]
    assert alone == pytest.approx([0.06422, 0.05763, 0.03616], abs=1e-5)


def test_fully_invested_kelly_on_an_overstated_edge_does_not_grow_and_half_kelly_does():
    truth, believed, returns = [0.5, 0.5], np.array([0.7, 0.3]), one_market([1 / 0.3, 1 / 0.7])
    assert growth(truth, returns, believed) == pytest.approx(0, abs=1e-12)
    assert growth(truth, returns, believed / 2) == pytest.approx(0.08718, abs=1e-5)


def test_an_arbitrage_takes_the_whole_budget_and_no_more():
    assert kelly_market([0.6, 0.4], [2.1, 2.1]) == pytest.approx([0.6, 0.4])
    assert portfolio([0.6, 0.4], one_market([2.1, 2.1])) == pytest.approx([0.6, 0.4], abs=1e-6)
    assert portfolio([0.5, 0.5], one_market([2.1, 2.1]), budget=0.2) == pytest.approx([0.1, 0.1], abs=1e-6)


def test_an_open_position_is_topped_up_and_never_repeated():
    for held, more in ((0.04, 0.06), (0.1, 0), (0.3, 0)):
        assert portfolio([0.55, 0.45], [[1], [-1]], [held, -held]) == pytest.approx([more], abs=1e-6)


def test_equal_bets_fill_in_turn_and_the_better_price_first():
    assert portfolio([0.55, 0.45], [[1, 1], [-1, -1]], limits=[0.03, 1]) == pytest.approx([0.03, 0.07], abs=1e-6)
    assert portfolio([0.55, 0.45], [[0.99, 1], [-1, -1]]) == pytest.approx([0, 0.1], abs=1e-6)


def test_degenerate_portfolios():
    assert portfolio([0.5, 0.5], np.empty((2, 0))).size == 0
    assert portfolio([0.5, 0.5], [[0, -1, 1], [0, -1, -1]]).tolist() == [0, 0, 0]
    assert portfolio([0.6, 0.4], [[1], [-1]], held=[1, -1]).tolist() == [0]
    assert 0.999 < portfolio([1, 0], [[1], [-1]])[0] < 1


@pytest.mark.parametrize(("chances", "odds"), [([1.2], [2]), ([0.5], [1]), ([0.7, 0.7], [2, 2]), ([0.5], [2, 2])])
def test_bad_input_is_refused(chances, odds):
    with pytest.raises(InputError):
        kelly_market(chances, odds)


def test_the_closed_form_and_the_solver_agree_on_random_markets():
    rng = np.random.default_rng(0)
    for size in rng.integers(2, 12, 100):
        chances = rng.dirichlet(np.full(size, 3))
        odds = np.maximum(rng.uniform(0.7, 1.2, size) / chances, 1.01)
        assert portfolio(chances, one_market(odds)) == pytest.approx(kelly_market(chances, odds), abs=1e-4)


def random_game(seed):
    """Pushes, half results, duplicates, opposites and so arbitrages, with open positions, limits and a budget."""
    rng = np.random.default_rng(seed)
    outcomes, bets = rng.integers(2, 25), rng.integers(1, 10)
    chances = rng.dirichlet(np.full(outcomes, rng.choice([0.3, 3])))
    grades = rng.choice([1, 0.5, 0, -0.5, -1], (outcomes, bets), p=[0.35, 0.05, 0.05, 0.05, 0.5])
    grades = np.hstack((grades, grades[:, :1], -grades[:, :1]))
    fair = (chances @ np.maximum(-grades, 0) + 0.01) / (chances @ np.maximum(grades, 0) + 0.01)
    returns = payoff(grades, 1 + fair * rng.uniform(0.7, 1.3, bets + 2))
    returns = np.hstack((returns, returns[:, :1]))
    held = rng.uniform(-0.3, 0.3, outcomes) * rng.integers(2)
    return chances, returns, held, rng.choice([0, 0.02, 0.2, 1, 1, 1], bets + 3), rng.choice([0.1, 1])


def shortfall(seed):
    chances, returns, held, limits, budget = random_game(seed)
    stakes, room = portfolio(chances, returns, held, limits, budget=budget), min(budget, 1 + held.min(), 1)
    assert (stakes >= 0).all() and (stakes <= limits).all() and stakes.sum() <= room + 1e-12

    def loss(f):
        wealth = np.maximum(1 + held + returns @ f, 1e-12)
        return -chances @ np.log(wealth), -(chances / wealth) @ returns

    cash = {"type": "ineq", "fun": lambda f: room - f.sum(), "jac": lambda f: -np.ones_like(f)}
    bounds = [(0, limit) for limit in limits]
    best = minimize(
        loss, 0 * limits, jac=True, method="SLSQP", bounds=bounds, constraints=cash, options={"ftol": 1e-13}
    )
    return loss(stakes)[0] - loss(best.x * min(1, room / max(best.x.sum(), 1e-12)))[0]


def test_the_solver_reaches_scipys_optimum_on_random_games():
    assert np.abs([shortfall(seed) for seed in range(200)]).max() < 1e-7
