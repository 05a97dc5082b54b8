"""The tape, on prices whose moves are placed by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.events import SECOND_NS, GameState
from models.names import Teams
from models.rows import QuoteRow
from models.sports import NBA, SOCCER
from tracker.describe.outlook import fan_of_leads
from tracker.describe.tape import PriceLog, tape

TEAMS = Teams("Ants", "Bees")


def quote(seconds, venue, chance, side="home", **more):
    ts_ns = round(seconds * SECOND_NS)
    return QuoteRow(ts_ns, "g", venue, "moneyline", "full", side, None, 2.0, None, None, None, None, chance, **more)


def state(seconds, home, away, status="live", period=1, **more):
    return GameState(seconds * SECOND_NS, "g", status, home, away, period, float(seconds), **more)


def log_of(quotes):
    prices = PriceLog()
    for row in sorted(quotes, key=lambda row: row.ts_ns):
        prices.add(row)
    return prices


def lines(quotes, states=(), sport=SOCCER):
    return [(e.ts_ns / SECOND_NS, e.what, e.detail) for e in tape(states, log_of(quotes), sport, TEAMS)]


def test_a_goal_the_venues_in_order_and_the_late_score():
    quotes = [quote(0, venue, 0.45) for venue in ("fast", "slow", "asleep")]
    quotes += [quote(600, "fast", None, status="suspended"), quote(604, "fast", 0.70), quote(607.5, "slow", 0.68)]
    assert lines(quotes, [state(0, 0, 0), state(645, 1, 0)]) == [
        (600, "fast suspended", "for 4.0 s"),
        (604, "Ants 45% → 70%", "fast first, slow +3.5 s, 41 s before 1-0"),
        (645, "1-0 Ants", ""),
    ]


def test_a_twitch_does_not_make_a_venue_first():
    quotes = [quote(0, "a", 0.5), quote(0, "b", 0.5), quote(100, "a", 0.44), quote(105, "b", 0.2), quote(117, "a", 0.2)]
    assert lines(quotes) == [(105, "Ants 50% → 20%", "b first, a +12 s")]


def test_a_slow_drift_is_no_move():
    assert lines([quote(20 * step, "a", 0.3 + step / 100) for step in range(50)]) == []


def test_a_card_explains_a_move_toward_the_other_side_only():
    quotes = [quote(0, "a", 0.3, "away"), quote(100, "a", 0.5, "away")]
    for reds, detail in (({"home_reds": 1}, "a, 10 s after the red card"), ({"away_reds": 1}, "a")):
        assert lines(quotes, [state(0, 0, 0), state(90, 0, 0, **reds)])[-1] == (100, "Bees 30% → 50%", detail)


def test_basketball_lists_periods_and_names_a_basket_only_as_a_cause():
    states = [state(0, 0, 0), state(50, 2, 0), state(730, 30, 28, period=2), state(900, 33, 28, period=2)]
    found = lines([quote(0, "a", 0.5), quote(900, "a", 0.58)], states, NBA)
    assert found == [(730, "Q2 starts 30-28", ""), (900, "Ants 50% → 58%", "a, with 33-28")]


def test_a_goal_ruled_out_and_draw_no_bet_beside_a_1x2():
    quotes = [quote(0, "a", 0.4, three_way=True), quote(1, "a", 0.6), quote(2, "a", 0.41, three_way=True)]
    found = lines(quotes, [state(0, 1, 0), state(9, 0, 0)])
    assert found == [(9, "Score back to 0-0", "")]


@given(st.lists(st.floats(0.05, 0.95), min_size=2, max_size=12), st.integers(1, 25))
def test_a_venue_that_copies_another_is_behind_by_its_delay(path, delay_s):
    quotes = [quote(300 * n + late, venue, p) for n, p in enumerate(path) for venue, late in (("a", 0), ("b", delay_s))]
    moves = log_of(quotes).moves
    assert len(moves) == sum(np.abs(np.diff(path)) >= 0.05 - 1e-9)
    for first, second in (move.arrivals for move in moves):
        assert (first.venue, second.ts_ns - first.ts_ns) == ("a", delay_s * SECOND_NS)


def test_the_fan_ends_at_the_normal_quantiles():
    fan = fan_of_leads(lead=4, mean=6, sd=10, left=0.5, paths=4000)
    assert (fan.progress[0], fan.progress[-1], fan.median[0]) == (0.5, 1.0, 4)
    assert [edge[-1] for edge in fan[1:]] == pytest.approx([-10.45, -0.74, 6, 12.74, 22.45], abs=0.5)


def test_joining_late_or_restarting_starts_no_period_and_loses_no_goal():
    gap = [GameState(ts * SECOND_NS, "g", "live", inferred=True) for ts in (3000, 3200)]
    assert lines([], [gap[0], state(3100, 0, 0, period=2), gap[1], state(3300, 0, 1, period=2)]) == [
        (3300, "0-1 Bees", "")
    ]
