import pytest

from models.events import SECOND_NS, GameState
from models.sports import NBA, NFL, SOCCER, sport_named
from models.state import Scoreboard


def after(sport, *reports, at_s=None):
    """Each report is a status, a score, a period and a clock, and comes a second after the last."""
    board = Scoreboard("g")
    for second, (status, home, away, period, elapsed_s, *source) in enumerate(reports, 1):
        state = GameState(second * SECOND_NS, "g", status, home, away, period, elapsed_s, source="".join(source))
        board.report(state, sport)
    return board.now((at_s or len(reports)) * SECOND_NS, sport)


@pytest.mark.parametrize(
    ("reports", "full"),
    [
        pytest.param([("live", 1, 0, 2, 5000), ("final", 2, 0, 2, None)], (2, 0), id="no extra time"),
        pytest.param([("final", 2, 0, None, None)], (2, 0), id="only the final"),
        pytest.param([("live", 0, 1, 2, 4400), ("final", 3, 2, 4, 7200)], None, id="never seen"),
        pytest.param([("live", 2, 2, 3, 5900), ("final", 3, 2, 4, 7200)], None, id="joined in extra time"),
        pytest.param([("live", 1, 1, 2, 5300), ("live", 1, 1, 3, 5500), ("final", 2, 1, 4, None)], (1, 1), id="seen"),
        pytest.param([("live", 1, 0, 2, 5300), ("live", 1, 0, 3, 5500), ("final", 3, 0, None, None)], (1, 0), id="leg"),
        pytest.param([("break", 1, 1, 2, 5700), ("final", 2, 1, 4, 7200)], (1, 1), id="in the break"),
        pytest.param([("live", 1, 0, 2, 5300), ("live", 2, 1, 3, 5900), ("final", 2, 1, 4, 7200)], None, id="gap"),
        pytest.param([("final", 2, 1, None, None), ("final", 2, 1, 4, 7200)], None, id="extra time owned up to"),
        pytest.param([("final", 2, 2, 2, None), ("final", 3, 2, 2, None)], (3, 2), id="corrected"),
    ],
)
def test_soccer_is_settled_on_the_ninety_minute_score_only_if_it_was_seen(reports, full):
    assert after(SOCCER, *reports).results.get("full") == full


@pytest.mark.parametrize("clock", [1500, None, 5500])
def test_one_stray_report_of_extra_time_does_no_lasting_harm(clock):
    start = [("live", 0, 0, 1, 1400), ("live", 0, 0, 3, clock)]
    assert after(SOCCER, *start, ("live", 0, 0, 1, 1600)).results == {}
    assert after(SOCCER, *start, ("live", 3, 0, 2, 5000), ("final", 3, 0, None, None)).results["full"] == (3, 0)
    if clock != 5500:
        assert after(SOCCER, *start).results == {}


@pytest.mark.parametrize(("period", "clock"), [(1, 2700), (1, 2880), (2, 2700), (None, None), (1, None), (2, None)])
def test_the_first_half_keeps_its_own_score_however_half_time_is_reported(period, clock):
    reports = [("live", 0, 0, 1, 2000), ("break", 0, 1, period, clock), ("live", 2, 1, 2, 4000)]
    results = after(SOCCER, *reports, ("final", 2, 2, 2, None)).results
    assert (results["first_half"], results["second_half"], results["full"]) == ((0, 1), (2, 1), (2, 2))


def test_a_half_time_that_was_missed_or_corrected_has_no_score():
    assert "first_half" not in after(SOCCER, ("live", 0, 0, 1, 2000), ("live", 1, 0, 2, 3000)).results
    assert "first_half" not in after(SOCCER, ("break", 1, 0, 1, 2700), ("live", 0, 0, 2, 2800)).results


def test_regulation_is_level_in_a_game_that_went_to_overtime():
    seen = after(NFL, ("live", 20, 20, 4, 3590), ("live", 20, 20, 5, 3650), ("final", 26, 20, 5, None)).results
    assert (seen["regulation"], seen["full"]) == ((20, 20), (26, 20))
    missed = after(NFL, ("live", 20, 17, 4, 3400), ("final", 26, 20, 5, None)).results
    assert missed == {"regulation_margin": (0, 0), "full": (26, 20)}
    assert after(NFL, ("live", 20, 17, 4, 3400), ("final", 26, 20, None, None)).results == {"full": (26, 20)}
    assert after(NFL, ("final", 26, 20, 4, 3600)).results["regulation"] == (26, 20)


def test_a_disputed_score_settles_nothing():
    reports = [("final", 99, 98, 4, 2880, "a"), ("final", 98, 99, 4, 2880, "b")]
    assert after(NBA, *reports).disagree and after(NBA, *reports).results == {}
    assert after(NBA, *reports, ("final", 99, 98, 4, 2880, "b")).results["full"] == (99, 98)


def test_a_sport_with_no_rules_has_only_its_final_score():
    darts = sport_named("darts")
    assert after(darts, ("live", 1, 0, 2, None), ("final", 3, 1, 4, None)).results == {"full": (3, 1)}
    assert not after(darts, ("live", 1, 0, 2, None)).unsure


def test_a_soccer_clock_runs_on_and_a_basketball_clock_that_stands_is_doubted():
    score = after(SOCCER, ("live", 0, 0, 1, 600), at_s=101)
    assert (score.state.elapsed_s, score.reported.elapsed_s, score.unsure) == (700, 600, False)
    assert not after(NBA, ("live", 8, 6, 1, 200), at_s=100).unsure
    assert after(NBA, ("live", 8, 6, 1, 200), at_s=400).unsure


def test_a_basketball_score_that_stands_for_five_minutes_of_play_is_stuck():
    assert after(NBA, ("live", 8, 6, 1, 200), ("live", 8, 6, 1, 500)).unsure
    assert after(NBA, ("live", 8, 6, 1, None)).unsure


def test_the_times_of_a_goal_and_of_its_removal_are_kept():
    score = after(SOCCER, ("live", 1, 0, 1, 600), ("live", 0, 0, 1, 660), ("live", 0, 1, 1, 700))
    assert (score.corrected_ns, score.scored_ns) == (2 * SECOND_NS, 3 * SECOND_NS)
