"""When a logged play may be released."""

import msgspec
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from feeds.espn import past_plays
from feeds.past.games import PastGame, Reason, Skipped
from feeds.past.plays import Play, timed_states
from feeds.past.prices import Sample
from feeds.polymarket.past import offers
from feeds.polymarket.wire import Point
from models.events import SECOND_NS, GameListed, GameState
from tests.servers.past import iso

START_S = 1_775_000_000


def game(sport):
    return PastGame(listing=GameListed(0, "g", sport, "A", "B", sport, START_S * SECOND_NS))


def released(stamps_s):
    """Each play is a point, 20 s of clock after the last. Returns when each score is first shown."""
    plays = [
        Play(None if at_s is None else (START_S + at_s) * SECOND_NS, GameState(0, "g", "live", n, 0, 4, 20.0 * n))
        for n, at_s in enumerate(stamps_s)
    ]
    states = timed_states(plays, game("nba"), GameState(0, "g", "final", len(plays) - 1, 0))
    assert [state.ts_ns for state in states] == sorted({state.ts_ns for state in states})
    return [next(s.ts_ns for s in states if s.home_score >= n) // SECOND_NS - START_S for n in range(len(plays))]


@pytest.mark.parametrize("wrong_s", [None, 30, 120, 9000, 86_400, 10**7, -(10**7)])
def test_a_play_with_a_bad_stamp_waits_for_the_next_and_spoils_no_other(wrong_s):
    assert released([0, 60, 120, wrong_s, 240, 300, 360, 420]) == [0, 60, 120, 240, 240, 300, 360, 420]


def test_a_far_future_stamp_on_the_last_play_does_not_put_off_the_end_for_hours():
    assert released([0, 60, 120, 180, 240, 50_000])[-1] == 540


@given(st.dictionaries(st.integers(1, 37), st.none() | st.integers(-3000, -61) | st.integers(3000, 10**6), max_size=3))
def test_no_play_is_released_before_it_happened(faults):
    assume(all(number + 1 not in faults for number in faults))
    true_s = [60 * number for number in range(40)]
    stamps = [at_s if n not in faults else faults[n] and at_s + faults[n] for n, at_s in enumerate(true_s)]
    assert all(0 <= shown_s - at_s <= 60 for shown_s, at_s in zip(released(stamps), true_s, strict=True))


@pytest.mark.parametrize("stamps_s", [[0, None, 60, None, 120], [0, 0, 0, 60, 60, 60, 120], [None] * 5])
def test_a_log_with_many_missing_or_repeated_stamps_is_refused(stamps_s):
    with pytest.raises(Skipped, match=r"missing, repeated or impossible time \(\d of \d\)"):
        released(stamps_s)


def espn(sport, final, **log):
    teams = [{"homeAway": side, "team": {"id": side}} for side in ("home", "away")]
    summary = msgspec.convert({"header": {"competitions": [{"competitors": teams}]}, **log}, past_plays.Summary)
    states = past_plays.read_plays(summary, game(sport), GameState(0, "g", "final", *final))
    return {state.ts_ns // SECOND_NS - START_S: state for state in states}


def row(at_s, period, clock, home, away, half="", **fields):
    times = {"wallclock": iso(START_S + at_s), "clock": {"displayValue": clock}}
    return times | {"period": {"number": period, "type": half}, "homeScore": home, "awayScore": away} | fields


def scores(states):
    return {at_s: (state.home_score, state.away_score) for at_s, state in states.items()}


def test_an_extra_point_and_a_reviewed_play_wait_for_the_next_snap():
    ball = {"down": 1, "distance": 10, "yardsToEndzone": 75, "team": {"id": "away"}}
    plays = [
        row(0, 1, "15:00", 0, 0),
        row(100, 1, "14:00", 7, 0),
        row(300, 1, "13:55", 7, 0, end=ball),
        row(400, 1, "13:00", 7, 8, text="The Replay Official reviewed the ruling, and the play was REVERSED."),
        row(700, 1, "12:55", 7, 8),
        row(800, 1, "12:00", 7, 8),
    ]
    states = espn("nfl", (7, 8), drives={"previous": [{"plays": plays}]})
    assert scores(states) == {0: (0, 0), 100: (6, 0), 300: (7, 0), 700: (7, 8), 800: (7, 8)}
    now = states[300]
    assert (now.elapsed_s, now.possession, now.down, now.to_go, now.yards_to_goal) == (65, "away", 1, 10, 75)


def test_a_basket_put_in_afterwards_waits_and_a_blank_score_is_passed_over():
    logged = [0, 2, 0, 0, 0, 0, 0, 2, 2, 4, 0, 4, 4]
    states = espn("nba", (4, 0), plays=[row(30 * n, 1, f"0:{59 - n}", home, 0) for n, home in enumerate(logged)])
    assert [state.home_score for state in states.values()] == [0, 0, 0, 0, 0, 0, 0, 2, 2, 4, 4, 4, 4]


def test_hockeys_clock_counts_up_and_a_shoot_out_adds_one_goal_at_its_end():
    plays = [
        row(0, 1, "0:00", 0, 0), row(900, 1, "12:30", 1, 0), row(1500, 1, "20:00", 1, 0), row(7000, 3, "19:00", 1, 1),
        row(7600, 4, "2:00", 1, 1), row(8000, 5, "0:00", 2, 1), row(8100, 5, "0:00", 3, 2),
    ]  # fmt: skip
    states = espn("nhl", (2, 1), plays=plays)
    assert [states[at_s].elapsed_s for at_s in (900, 1500, 7000, 7600)] == [750, 1200, 3540, 3720]
    assert (states[1500].status, scores(states)[8000], scores(states)[8100]) == ("break", (1, 1), (2, 1))


def test_a_pitch_does_not_give_away_how_its_at_bat_ended():
    result = {"type": {"type": "play-result"}}
    plays = [
        row(0, 1, "", 0, 0, "Top", type={"type": "start-inning"}),
        row(20, 1, "", 0, 1, "Top", type={"type": "ball"}, outs=1),
        row(90, 1, "", 0, 1, "Top", outs=1, onFirst={"athlete": {}}, participants=[{"type": "onThird"}], **result),
        row(200, 1, "", 0, 1, "Top", outs=3, onFirst={"athlete": {}}, **result),
        row(400, 1, "", 0, 1, "Bottom", outs=1, **result),
    ]
    states = espn("mlb", (0, 1), plays=plays)
    situations = {at_s: (state.away_score, state.half, state.outs, state.bases) for at_s, state in states.items()}
    assert list(situations.items())[:3] == [(0, (0, "top", 0, 0)), (90, (1, "top", 1, 5)), (200, (1, "top", 3, 0))]


def key_event(at_s, period, kind, side="home", **fields):
    return {
        "wallclock": iso(START_S + at_s),
        "period": {"number": period},
        "type": {"type": kind},
        "team": {"id": side},
    } | fields


MATCH = [
    key_event(0, 1, "kickoff"),
    key_event(610, 1, "goal---header", scoringPlay=True),
    key_event(700, 1, "red-card"),
    key_event(2820, 1, "halftime"),
    key_event(3800, 2, "start-2nd-half"),
    key_event(3990, 2, "red-card", participants=[{}]),
    key_event(6590, 2, "penalty---scored", "away", scoringPlay=True),
    key_event(6700, 2, "end-regular-time"),
    key_event(7500, 3, "goal", scoringPlay=True),
]


def test_soccer_counts_goals_and_players_cards_over_ninety_minutes():
    states = espn("soccer", (1, 1), keyEvents=MATCH)
    assert [scores(states)[at_s] for at_s in (600, 610, 6560, 6590)] == [(0, 0), (1, 0), (1, 0), (1, 1)]
    assert (states[2820].status, states[2820].home_reds, states[3990].home_reds) == ("break", 0, 1)
    assert (states[6590].elapsed_s, max(states), states[6700].status) == (2700 + 2790, 6700, "final")


def test_soccer_with_a_goal_missing_is_refused():
    with pytest.raises(Skipped) as raised:
        espn("soccer", (2, 1), keyEvents=MATCH)
    assert raised.value.reason is Reason.WRONG_SCORE


@pytest.mark.parametrize(
    ("midpoint", "bid", "ask"), [(0.415, 0.405, 0.425), (0.995, 0.985, 1), (0.5, 0, 1), (1, 0, 1), (0, 0, 1)]
)
def test_an_empty_book_or_a_payout_is_no_offer(midpoint, bid, ask):
    assert offers([Point(60, midpoint)], 0.01) == [Sample(60 * SECOND_NS, bid, ask)]
