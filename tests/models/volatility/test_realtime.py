import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from models.volatility.realtime import STEP_NS, JumpFilter


def actions(chances, step_ns=STEP_NS):
    state, seen = JumpFilter(), []
    for step, chance in enumerate(chances):
        state = state.after(step * step_ns, float(chance))
        seen.append(state.action())
    return seen


def swaying(sizes):
    """Chances whose log odds move by these amounts, always back toward evens."""
    levels = [0.0]
    for size in sizes:
        levels.append(levels[-1] - np.copysign(size, levels[-1]))
    return expit(levels)


def test_it_follows_a_change_of_volatility_and_calls_little_of_it_a_jump():
    seen = actions(swaying(np.random.default_rng(0).normal(0, np.repeat([0.08, 0.32], 150))))
    assert np.median([action.volatility for action in seen[20:150]]) == pytest.approx(0.08, rel=0.25)
    assert np.median([action.volatility for action in seen[170:]]) == pytest.approx(0.32, rel=0.25)
    assert sum(action.jump_probability > 0.5 for action in seen[3:]) <= 3


def test_a_goal_shows_within_its_minute_and_leaves_the_volatility_alone():
    calm = swaying(np.random.default_rng(1).normal(0, 0.05, 30))
    before, goal = actions([*np.repeat(calm, 6), 0.8], STEP_NS // 6)[-2:]
    assert before.jump_probability < 0.1
    assert (goal.jump_probability, goal.move) == pytest.approx((1, 0.8 - calm[-1]), abs=0.01)
    assert goal.volatility < 1.3 * before.volatility


def test_bounce_within_a_minute_is_not_volatility():
    closes = swaying(np.full(20, 0.05))
    bouncing = [chance for close in closes for chance in (close + 0.04, close - 0.04, close)]
    assert actions([closes[0], closes[0], *bouncing[2:]], STEP_NS // 3)[-1] == pytest.approx(actions(closes)[-1])


def test_one_tick_in_a_game_that_is_almost_decided_is_no_jump():
    assert actions([0.97, 0.971, 0.972, 0.973, 0.975, 0.98, 0.99])[-1].jump_probability < 0.2


def test_a_price_that_stands_still_calms_the_figure_but_keeps_the_last_move():
    moving = swaying(np.full(20, 0.2))
    seen = actions([*moving, *[moving[-1]] * 15])
    assert seen[-1].volatility < 0.6 * seen[20].volatility
    assert seen[-1].move == seen[20].move
    assert actions([0.5] * 50)[-1] is None


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_any_prices_give_finite_figures(chances):
    for action in filter(None, actions(chances)):
        assert 0 < action.volatility < 2
        assert 0 <= action.jump_probability <= 1
