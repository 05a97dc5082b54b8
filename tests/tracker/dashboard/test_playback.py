import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from models.errors import InputError
from models.events import SECOND_NS, BetStored, GameListed, GameState, StakingChanged, Terms, Timer
from models.markets import TWO_WAY, Pick
from models.money import Position
from models.rows import EstimateRow, Rows
from tests.tracker.dashboard.games import arbitrage, at, in_order, prices, soccer, squash
from tracker.dashboard.history import Trace
from tracker.dashboard.state import DashboardState
from tracker.demo import demo_ticks
from tracker.engine import Engine, EngineSetup
from tracker.viewing import buffer
from tracker.viewing.playback import Playback


def home_bet(venue, odds, cost):
    held = replace(Position.at(venue, Pick(TWO_WAY, "home"), False, odds, cost, Terms()), ground="user", bet="1")
    return BetStored(0, held.row(game="g", ts_ns=at(0), bankroll=1000))


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(buffer, "STRETCH_TICKS", 17)


def straight(ticks):
    """The rows of each tick, from an engine that is never copied."""
    engine = Engine()
    return [(engine.process(tick), engine.drain())[1] for tick in ticks]


def flat(batches):
    return {table: [row for rows in batches for row in getattr(rows, table)] for table in Rows.__struct_fields__}


@pytest.fixture(scope="module")
def demo():
    ticks = demo_ticks()[:300]
    return ticks, straight(ticks)


def test_play_after_any_seek_gives_the_rows_of_a_straight_run(demo, paused):
    ticks, expected = demo
    playback, played = paused(ticks), []
    playback.listeners.append(played.append)
    playback.paused, playback.speed = False, 60

    @settings(max_examples=25)
    @given(st.floats(0, 1))
    def check(share):
        playback.seek_share(share)
        first = playback.position
        played.clear()
        playback.advance(1, work_s=60)
        assert played == expected[first : playback.position] and (played or playback.at_end)

    check()
    assert any(row.reason is None for row in flat(expected)["signals"])


MOVES = st.lists(st.one_of(st.floats(-400, 400), st.sampled_from(["play", "read", "stake", "bet"])), max_size=12)


@settings(max_examples=20)
@given(MOVES)
def test_stored_rows_do_not_depend_on_how_it_is_watched(moves):
    ticks, stored = arbitrage(), []
    playback = Playback(ticks, EngineSetup(), on_rows=stored.append)
    for move in moves:
        if move == "stake":
            playback.submit(StakingChanged(0, 1.0, 50.0))
        elif move == "bet":
            playback.submit(home_bet("north", 2.0, 40))
        elif isinstance(move, str):
            playback.advance(1.0 * (move == "play"), work_s=0.001)
        else:
            playback.seek_by(move)
        assert playback.position <= playback.buffer.end  # so quitting now loses nothing that was shown
    playback.advance(0, work_s=60)
    assert flat(stored) == flat(straight(ticks))


def test_it_opens_just_before_the_start_and_keeps_its_speed(paused):
    playback = paused(squash())
    assert playback.now_ns == at(-30)
    playback.paused = False
    for _ in range(5):
        playback.advance(1, work_s=60)
    assert playback.now_ns == at(70)
    playback.speed = math.inf
    playback.advance(0.01, work_s=60)
    assert playback.at_end


def test_days_between_games_are_skipped_unless_the_user_goes_back_to_them(paused):
    events = [GameListed(at(0), game, "squash", "A", "B") for game in "xy"]
    events += [GameState(at(0), "x", "live"), GameState(at(40), "x", "final"), GameState(at(90_000), "y", "live")]
    playback = paused(in_order(events + [prices(second, "y", "north", 2, 2) for second in range(0, 90_100, 100)]))
    playback.paused = False
    for _ in range(4):
        playback.advance(1, work_s=60)
    assert playback.now_ns >= at(89_970)
    playback.seek(at(5000))
    playback.advance(1, work_s=60)
    assert playback.now_ns == at(5020)


def test_seeking_is_silent_and_charts_hold_no_future(paused):
    playback, heard = paused(soccer()), []
    playback.listeners.append(heard.append)
    playback.seek(at(1700))
    playback.seek(at(600))
    history = playback.state.histories["s"]
    assert not heard
    assert history.during.rows[-1].ts_ns == at(600) and history.states[-1].home_score == 0


def test_the_users_bet_and_staking_follow_the_seeking(paused):
    playback = paused([*arbitrage(), *([Timer(at(second))] for second in range(400, 9000, 100))], 30)
    playback.submit(home_bet("mine", 3.0, 10))
    playback.submit(StakingChanged(0, 0.5, 1000.0))
    for second, results in [(8000, ["won"]), (10, []), (40, ["open"]), (310, ["won"])]:
        playback.seek(at(second))
        assert [bet.result for bet in playback.state.bets.values() if bet.ground == "user"] == results
        assert playback.state.snapshot.staking.kelly_fraction == 0.5


def test_a_long_recording_is_held_in_a_window(monkeypatch):
    monkeypatch.setattr(buffer, "STRETCHES_EACH_WAY", 2)
    stored, held = [], []
    playback = Playback(squash(), EngineSetup(), speed=math.inf, on_rows=stored.append)
    while not playback.at_end:
        playback.advance(0.1, work_s=0)
        held.append(len(playback.buffer.ticks))
    assert max(held) <= 5 * 17 < len(squash())
    assert flat(stored) == flat(straight(squash()))
    playback.seek(0)
    assert playback.position >= playback.buffer.first > 0


def test_a_recording_that_breaks_keeps_what_was_read(paused):
    def breaking(count):
        yield from arbitrage()[:count]
        raise InputError("odds.csv, line 9: cut short")

    playback = paused(breaking(8), 999)
    assert playback.position == 8 and "line 9" in str(playback.buffer.error)
    with pytest.raises(InputError):
        paused(breaking(0))


@given(st.lists(st.integers(1, 10_000), min_size=1, max_size=300))
def test_a_trace_is_bounded_and_keeps_the_latest(gaps):
    trace, ts_ns = Trace(20), 0
    for gap in gaps:
        ts_ns += gap * SECOND_NS // 10
        trace.add(EstimateRow(ts_ns, "g"))
    times = [row.ts_ns for row in trace.rows]
    assert len(times) <= 20 and times == sorted(set(times)) and times[-1] == ts_ns


def test_a_live_state_lets_finished_games_go():
    engine = Engine()
    state = DashboardState(engine.snapshot())
    for number in range(200):
        engine.process([GameListed(at(100 * number), str(number), "squash")])
        engine.process([GameState(at(100 * number), str(number), "final")])
        state.absorb(engine.drain())
        state.show(engine.snapshot())
    assert len(state.games) == len(state.histories) < 10
