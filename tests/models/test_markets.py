import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.markets import BTTS, OTHER_SCORES, SCORE, THREE_WAY, TWO_WAY, Pick, market_of, settle, spread, total
from models.outcomes import fair_probability
from models.skellam import score_grid

LISTED = (*(f"{home}-{away}" for home in range(4) for away in range(4)), *OTHER_SCORES)
LINES = st.integers(-20, 20).map(lambda quarters: quarters / 4)
GOALS = st.integers(0, 7)


@pytest.mark.parametrize(
    ("market", "selection", "score", "grade"),
    [
        (spread("home", -3.5), "home", (24, 20), 1),
        (spread("home", -3.5), "home", (23, 20), -1),
        (spread("away", 3), "away", (23, 20), 0),
        (spread("home", -0.75), "home", (1, 0), 0.5),
        (spread("away", 0.75), "away", (1, 0), -0.5),
        (total(2.25), "under", (1, 1), 0.5),
        (TWO_WAY, "away", (20, 20), 0),
        (THREE_WAY, "away", (1, 1), -1),
        (BTTS, "yes", (2, 0), -1),
        (BTTS, "no", (2, 1), -1),
        (SCORE, "other_home", (4, 3), 1),
        (SCORE, "other_home", (3, 2), -1),
    ],
)
def test_grades(market, selection, score, grade):
    assert settle(market, selection, score[0] - score[1], sum(score), LISTED) == grade


@given(line=LINES, home=GOALS, away=GOALS)
def test_what_one_side_wins_the_other_loses(line, home, away):
    for market in (spread("home", line), total(abs(line)), TWO_WAY, BTTS):
        assert sum(settle(market, side, home - away, home + away) for side in market.sides) == 0


@given(home=GOALS, away=GOALS)
def test_exactly_one_score_wins(home, away):
    assert [settle(SCORE, name, home - away, home + away, LISTED) for name in LISTED].count(1) == 1


@given(line=LINES)
def test_a_row_of_the_history_names_its_market(line):
    for market in (spread("home", line), total(line), TWO_WAY, THREE_WAY):
        for side in market.sides:
            assert market_of(market.label, side, market.line_of(side), market.three_way) == market


def test_a_fair_price_leaves_pushes_out():
    grid = score_grid(0.4, 0.0)
    assert fair_probability(grid, Pick(THREE_WAY, "draw")) == pytest.approx(np.exp(-0.4))
    assert fair_probability(grid, Pick(TWO_WAY, "home")) == pytest.approx(1)


def test_scenarios_keep_each_picks_chances_and_pooling_ends_at_either_side():
    market, model = score_grid(1.6, 1.1, 0, 1, 0), score_grid(1.2, 1.3, 0, 1, 0)
    picks = (Pick(THREE_WAY, "home"), Pick(total(2.75), "over"))
    chances, grades = market.scenarios(picks)
    wins, loses = market.chances(picks)
    assert chances @ grades == pytest.approx(wins - loses)
    assert market.toward(model, 0).p == pytest.approx(market.p)
    assert market.toward(model, 1).p == pytest.approx(model.p, abs=1e-9)
