from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.events import GameState
from models.rows import EstimateRow, StateRow
from models.rules import Sport
from models.sports import NBA, SOCCER
from models.timeline import course_of, moments, never_falling, state_of, volatility_paths


def state(ts, home, away, *, period=1, reds=None):
    return state_of(StateRow(ts, "g", period, ts, home, away, "live", False, 0, reds, None, None, None, None, ""))


def test_goals_cards_and_corrections_are_marked_once():
    states = [
        state(0, 1, 0),
        state(1, 1, 1),
        state(2, 1, 0, reds=1),
        state(3, None, None),
        state(4, 1, 0),
        state(5, 1, 0, reds=1),
    ]
    assert [moment.incident[:2] for moment in moments(states, SOCCER)] == [
        ("goal", "1-1"),
        ("correction", "back to 1-0"),
        ("red", "red (away)"),
    ]


def test_basketball_marks_periods_and_not_baskets():
    states = [state(0, 0, 0), state(1, 2, 0), state(2, 20, 22, period=2), state(3, 99, 99, period=5)]
    assert [moment.incident.label for moment in moments(states, NBA)] == ["Q2 20-22", "OT 99-99"]


@given(st.lists(st.integers(1, 6), max_size=8))
def test_the_clock_keeps_the_longest_run_that_never_falls(clock):
    kept = [clock[place] for place in never_falling(clock)]
    runs = (run for size in range(len(clock) + 1) for run in combinations(clock, size) if list(run) == sorted(run))
    assert (kept, len(kept)) == (sorted(kept), max(map(len, runs)))


def test_volatility_paths_by_hand():
    rows = [EstimateRow(0, "g", implied_vol=10.6)]
    rows += [EstimateRow(m, "g", 60.0 * m, implied_vol=12.0, margin=2.0 * (m % 2)) for m in range(1, 48)]
    paths = volatility_paths(rows, NBA)
    assert paths.decay[[11, 23, 35]] == pytest.approx([9.18, 7.50, 5.3], abs=0.005)  # Polson and Stern's table
    assert paths.remaining[35] == pytest.approx(6)
    assert paths.realised[-1] == pytest.approx(2 * np.sqrt(48))


def test_soccer_is_put_on_the_whole_game_scale_until_that_divides_by_nothing():
    paths = volatility_paths([EstimateRow(t, "g", t, implied_vol=1.0, rate_home=0.5) for t in (2700.0, 5500.0)], SOCCER)
    assert paths.implied == pytest.approx([2**0.5, np.nan], nan_ok=True)


def test_a_game_with_no_clock_has_no_paths():
    assert volatility_paths([EstimateRow(0, "g", implied_vol=1.0)], SOCCER) is None


def test_a_sport_with_no_clock_is_drawn_along_its_own_progress():
    class Innings(Sport):
        def progress(self, state):
            return state.outs / 10

    states = [GameState(ts, "g", "live", outs=outs) for ts, outs in ((10, 0), (20, 3), (30, 2), (40, 5))]
    course = course_of([EstimateRow(ts, "g") for ts in (5, 10, 25, 35, 45)], Innings(name="innings"), states)
    assert ([row.ts_ns for row in course.rows], course.progress.round(9).tolist()) == (
        [10, 25, 35, 45],
        [0, 0.35, 0.45, 0.5],
    )
