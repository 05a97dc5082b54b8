"""`--score-lag`: states move, and nothing else does."""

import pytest

from models.errors import InputError
from models.events import SECOND_NS, Doubt, GameListed, GameReleased, GameState, Prices, Timer
from models.times import to_iso
from tracker.engine import EngineSetup
from tracker.replay import open_recordings
from tracker.replay.lag import shift_ticks

START_NS = 1_767_294_000 * SECOND_NS
STATES = {0: ",,pre", 100: "0,0,live", 200: "2,0,live", 300: "2,3,final"}
PRICES = (0, 100, 150, 200, 300)


@pytest.fixture(params=["on price rows", "in a state file", "in a second file"])
def recorded(request, tmp_path):
    def save(name, prices, states, declared):
        lines = ["ts,game,sport,market,selection,odds,home_score,away_score,status,score_lag"]
        for second in sorted({*prices, *states}):
            price = "moneyline,home,1.9" if second in prices else ",,"
            lines.append(f"{to_iso(START_NS + second * SECOND_NS)},g,nba,{price},{states.get(second, ',,')},{declared}")
        (tmp_path / name).write_text("\n".join(lines) + "\n")
        return tmp_path / name

    def open_with(lag_s, states=STATES, declared=""):
        if request.param == "on price rows":
            return open_recordings(save("all", PRICES, states, declared), score_lag_s=lag_s)
        files = save("prices", PRICES, {}, ""), save("plays", (), states, declared)
        return open_recordings(*files if request.param == "in a state file" else [files], score_lag_s=lag_s)

    return open_with


def seconds(recording, kind):
    ticks = list(recording)
    assert [tick[0].ts_ns for tick in ticks] == sorted(tick[0].ts_ns for tick in ticks)
    assert all(len({event.ts_ns for event in tick}) == 1 for tick in ticks) and isinstance(ticks[-1][-1], GameReleased)
    return [(event.ts_ns - START_NS) / SECOND_NS for tick in ticks for event in tick if isinstance(event, kind)]


@pytest.mark.parametrize(("lag_s", "states_at"), [
    (0, [0, 100, 200, 300]), (50, [50, 150, 250, 350]), (-30, [0, 70, 170, 270]), (-150, [0, 0.001, 50, 150]),
])  # fmt: skip
def test_every_state_moves_and_the_game_lasts_until_the_last(recorded, lag_s, states_at):
    recording = recorded(lag_s)
    assert seconds(recording, GameState) == states_at
    assert seconds(recording, Prices) == list(PRICES)
    assert seconds(recording, GameReleased) == [max(300, states_at[-1])]
    assert recording.parts[0].prepare(EngineSetup())[0].score_shift_s == lag_s
    assert any("early" in warning for warning in recording.warnings) is (lag_s < 0)


def test_a_state_that_lands_on_a_price_is_in_its_tick(recorded):
    (tick,) = [tick for tick in recorded(50) if tick[0].ts_ns == START_NS + 150 * SECOND_NS]
    assert {type(event) for event in tick} == {GameState, Prices}


@pytest.mark.parametrize(("given", "used"), [(None, 60), (0, 0), (5, 5)])
def test_a_declared_lag_is_replaced_not_added_to(recorded, given, used):
    recording = recorded(given, declared=60)
    assert (seconds(recording, GameState)[-1], recording.score_shift_s) == (300 + used, used)


def test_a_game_met_in_play_does_not_pass_for_one_about_to_start(recorded):
    states = [event for tick in recorded(120, {0: "50,41,live"}) for event in tick if isinstance(event, GameState)]
    assert [(state.ts_ns - START_NS, state.status, state.home_score) for state in states] == [
        (0, "live", None),
        (120 * SECOND_NS, "live", 50),
    ]


def test_in_a_journal_doubts_of_the_score_move_too_and_what_prices_imply_does_not():
    at = [START_NS + second * SECOND_NS for second in range(20)]
    ticks = [
        [GameListed(at[0], "g", "nba"), GameState(at[0], "g", "live", inferred=True)],
        [GameState(at[1], "g", "live", 0, 0, source_ns=at[0]), Doubt(at[1], "g", "espn score", "stuck")],
        [Doubt(at[2], "g", "espn join", "unsure")],
        [Timer(at[15])],
    ]
    assert list(shift_ticks(iter(ticks), 10)) == [
        ticks[0],
        ticks[2],
        [GameState(at[11], "g", "live", 0, 0, source_ns=at[10]), Doubt(at[11], "g", "espn score", "stuck")],
        ticks[3],
    ]


@pytest.mark.parametrize("lag_s", [float("nan"), 1e9])
def test_an_absurd_lag_is_refused(recorded, lag_s):
    with pytest.raises(InputError, match="--score-lag"):
        recorded(lag_s)
