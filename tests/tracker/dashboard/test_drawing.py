import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from rich.cells import cell_len

from models.errors import InputError
from models.markets import THREE_WAY, TWO_WAY, Market, spread
from models.names import Teams
from models.rows import SignalRow
from tracker.dashboard import words
from tracker.dashboard.app import Dashboard
from tracker.dashboard.dialogs import parse_amount
from tracker.dashboard.drawing.plot import Axis, Series, plot, round_axis, sparkline
from tracker.dashboard.drawing.text import Span, fit, plain, wrap
from tracker.dashboard.pages.frame import framed
from tracker.demo import demo_ticks
from tracker.engine import EngineSetup
from tracker.replay import open_recordings
from tracker.settings import Settings
from tracker.viewing.playback import Playback

TEXT = st.text("ab é北\x1b\n[]", max_size=30)


@given(st.lists(TEXT, max_size=4), st.integers(0, 40), st.sampled_from("<>^"))
def test_a_fitted_line_has_exactly_its_width(texts, width, align):
    assert cell_len(plain(fit([Span(text) for text in texts], width, align))) == width


@given(TEXT, st.integers(2, 20))
def test_wrapping_loses_nothing(text, width):
    lines = [plain(line) for line in wrap(text, width)]
    assert max(map(cell_len, lines)) <= width
    assert "".join(lines).replace(" ", "") == plain([Span(text)]).replace(" ", "")


@given(st.floats(-1e6, 1e6), st.floats(0, 1e6), st.integers(1, 20))
def test_a_round_axis_covers_its_range(low, reach, most):
    axis = round_axis(low, low + reach, most)
    assert axis.low - 1e-6 <= low <= low + reach <= axis.high + 1e-6 and 2 <= len(axis.ticks) <= most + 2


def test_a_step_is_drawn_where_it_happens_and_a_gap_is_left():
    series = Series("s", [0, 8, 16, 20, 23], [0, 1, float("nan"), 0, 0], "", steps=True)
    lines = plot([series], Axis(0, 23, [(0, "a")]), Axis(0, 1, [(0, "0"), (1, "1")]), 14, 3)
    assert [plain(line) for line in lines] == ["1┤    ⡏⠉⠉⠉    ", "0┤⣀⣀⣀⣀⠇     ⣀⣀", "  a           "]


def test_a_sparkline_does_not_blow_up_noise():
    assert sparkline([0, None, 3.5, 7]) == "▁ ▅█"
    assert len(set(sparkline([12.0, 12.01, 12.02], 2.5))) <= 2


def test_a_shortened_name_is_still_the_same_bet():
    teams = Teams("Manchester United", "Manchester City", can_draw=True)
    assert words.selection_name(spread("away", 1.5), "away", teams, 16) == "Manch… City +1.5"
    assert words.selection_name(TWO_WAY, "away", teams, 16) == "Manche… City DNB"
    assert words.selection_name(Market("other", name="HALF_TIME"), "Manchester", teams, 16) == "HALF_… Manchester"
    assert words.selection_name(THREE_WAY, "away", teams, 16) == "Manchester City"


def test_the_worst_price_is_rounded_to_the_safe_side():
    row = SignalRow(
        0, "g", "v", "moneyline", "home", None, "back", 2, "model", 0, 0, None, 0, 0, 0, 0, False, 1.614, ""
    )
    assert words.limit(row, "decimal") == "≥1.62"
    assert words.limit(row, "probability") == "≤61.7%"
    assert words.limit(replace(row, side="lay", worst_odds=1.618), "decimal") == "≤1.61"


def test_amounts():
    assert [parse_amount("Stake", text) for text in (" 25 ", "£1,250.50", ".5")] == [25, 1250.5, 0.5]
    for text in ("", "0", "-5", "12,50", "0,250", "nan", "1e9", "5%"):
        with pytest.raises(InputError, match="Stake"):
            parse_amount("Stake", text)


def check_every_page(ticks, examples):
    playback = Playback(ticks, EngineSetup())
    playback.advance(0, work_s=60)
    app = Dashboard(playback, Settings())

    @settings(max_examples=examples)
    @given(st.floats(0, 1), st.integers(70, 220), st.integers(14, 70), st.integers(0, 2))
    def check(share, width, height, games_on):
        playback.seek_share(share)
        app.game.switch(games_on)
        for name in (*app.pages, *["game"] * 7):
            app.view.page = name
            app.view.begin_frame(0)
            lines = framed(app.view, app.page, width, height)
            app.game.turn(name == "game")
            assert len(lines) == height and {cell_len(plain(line)) for line in lines} == {width}, name
            assert not any("nan" in plain(line).split() or "None" in plain(line) for line in lines)

    check()


def test_every_page_fills_any_terminal_at_any_time_of_the_demo():
    check_every_page(demo_ticks(), 12)


@pytest.mark.parametrize(
    "name",
    [
        "betfair/basic/middlesbrough_v_man_city_2017-04-30.bz2",
        "betfair/basic/odd",
        "betfair/ladder/racing_batb_1.185781277.bz2",
        "ticks/nba_one_game.csv",
        "ticks/soccer_contradictory.csv.gz",
    ],
)
def test_every_page_on_real_recordings(shared, name):
    check_every_page(open_recordings([shared / "inplay" / name]), 6)
