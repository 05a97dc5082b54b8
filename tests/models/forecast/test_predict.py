import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.stats import norm, skellam

from models.brownian import points
from models.events import GameState
from models.forecast import LiveModels, forecast, scoring_left, shipped
from models.markets import Pick, Prior, total
from models.outcomes import MARGINS, TOTALS, Points, Result, fair_probability
from models.skellam import score_grid
from models.sports import AFL, NBA, NCAAB, NCAAF, NFL, SOCCER, SPORTS

CLOCKED = [sport for sport in SPORTS.values() if sport.family in ("soccer", "football", "basketball", "afl")]
PLAIN = LiveModels(shipped().curve, {})


def even(sport):
    return Prior(sport.mean_total / 2, sport.mean_total / 2)


def at(sport, home, away, period, elapsed, status="live", prior=None, models=None, **more):
    state = GameState(0, "g", status, home, away, period, elapsed, **more)
    return forecast(models or shipped(), sport, prior or even(sport), state)


def home_wins(*args, **kwargs):
    return Result.of(at(*args, **kwargs).outcomes)[0]


@pytest.mark.parametrize("status", ["pre", "live"])
def test_soccer_starts_at_the_prior(status):
    got = at(SOCCER, 0, 0, 1, 0, status, Prior(2.1, 0.8, 0.07), home_reds=0, away_reds=0)
    assert got.outcomes.p == pytest.approx(score_grid(2.1, 0.8, 0.07).p, abs=1e-12)
    assert got.expected == pytest.approx((2.1, 0.8), abs=1e-4)


@pytest.mark.parametrize("sport", [sport for sport in CLOCKED if sport is not SOCCER], ids=lambda s: s.name)
@pytest.mark.parametrize(("status", "elapsed", "within"), [("pre", None, 0.003), ("live", 0, 0.003), ("live", 5, 0.01)])
def test_other_sports_start_at_the_prior(sport, status, elapsed, within):
    half, sd = sport.mean_total / 2, sport.margin_sd * 0.93
    got = at(sport, 0, 0, 1, elapsed, status, Prior(half + 3, half - 3, 0, sd)).outcomes
    priced = points(sport, 6, sd, sport.mean_total, sport.total_sd)
    assert got.margin.cumsum() == pytest.approx(priced.margin.cumsum(), abs=within)
    assert got.total.cumsum() == pytest.approx(priced.total.cumsum(), abs=2 * within)


def test_with_no_coefficients_the_models_are_skellam_and_stern():
    left = scoring_left(PLAIN, SOCCER, 2, 3600)
    got = home_wins(SOCCER, 1, 0, 2, 3600, prior=Prior(1.6, 1.1), models=PLAIN)
    assert got == pytest.approx(skellam.sf(-1, 1.6 * left, 1.1 * left))
    got = home_wins(NBA, 60, 55, 3, 1440, prior=Prior(114, 110), models=PLAIN)
    assert got == pytest.approx(norm.cdf(7 / (12.4 * 0.5**0.5)), abs=0.005)


def test_scoring_left_falls_through_both_spells_of_added_time():
    clock = [(1, s) for s in range(0, 3300, 30)] + [(2, s) for s in range(2700, 6300, 30)]
    left = [scoring_left(shipped(), SOCCER, *moment) for moment in clock]
    assert left[0] == 1
    assert (np.diff(left) < 0).all()
    assert left[-1] > 0
    assert 0.53 < scoring_left(shipped(), SOCCER, 2, 2700) < 0.58  # 55.7% of real goals come after half-time


@pytest.mark.parametrize(("period", "elapsed"), [(1, 2700), (1, 2880), (2, 2700), (None, None), (1, None), (2, None)])
def test_half_time_is_the_same_however_a_feed_reports_it(period, elapsed):
    assert at(SOCCER, 1, 0, period, elapsed, "break").expected == at(SOCCER, 1, 0, 2, 2700).expected


def test_a_red_card_moves_both_rates_and_is_named():
    before, after = (at(SOCCER, 0, 0, 1, 1800, home_reds=reds, away_reds=0) for reds in (0, 1))
    assert 0.5 < after.expected[0] / before.expected[0] < 0.7
    assert 1.35 < after.expected[1] / before.expected[1] < 1.75
    assert "home are down to ten men" in after.drivers


def test_the_trailing_side_scores_faster():
    leader, trailer = at(SOCCER, 1, 0, 2, 4200).expected
    assert trailer > leader


def test_football_knows_the_field_and_the_end_game():
    def drive(lead, elapsed, yards):
        return home_wins(NFL, 17 + lead, 17, 4, elapsed, possession="home", down=1, to_go=10, yards_to_goal=yards)

    assert drive(0, 2800, 10) > drive(0, 2800, 50) > drive(0, 2800, 90)
    assert drive(1, 3540, 60) > 0.93  # the leader kneels
    assert drive(-2, 3590, 12) > 0.7  # a short field goal wins
    assert drive(-2, 3595, 80) < 0.15


def test_football_margins_bunch_at_three_and_seven():
    margin = dict(zip(MARGINS, at(NFL, 14, 14, 4, 3000).outcomes.margin, strict=True))
    assert margin[3] > 3 * margin[2]
    assert margin[7] > 2 * margin[5]
    assert 0 < margin[0] < 0.03


def test_football_overtime_can_end_level_and_seldom_ends_wide():
    early, late = (at(NFL, 20, 20, 5, elapsed).outcomes.margin for elapsed in (3600, 4180))
    assert early[abs(MARGINS) > 8].sum() == 0
    assert 0.02 < early[MARGINS == 0] < 0.1 < late[MARGINS == 0]
    assert Result.of(at(NFL, 20, 20, 5, 4200).outcomes)[1] == 1


def test_basketball_leads_revert():
    home, away = at(NBA, 70, 50, 3, 1440).expected
    assert 2 < away - home < 7


def nba_points_to_come(elapsed, lead=0):
    each = round(NBA.mean_total / 2 * elapsed / NBA.regulation_s)
    return sum(at(NBA, each + lead // 2, each - lead // 2, None, elapsed).expected)


@pytest.mark.parametrize("break_s", [720, 1440, 2160])
def test_a_basketball_period_closes_with_a_burst_and_the_next_opens_slowly(break_s):
    """In real games the minute before a break has about 5.2 points, and the minute after it 3.4."""
    before, then, after = (nba_points_to_come(break_s + seconds, lead=10) for seconds in (-60, 0, 60))
    assert (before - then, then - after) == pytest.approx((5.2, 3.4), abs=0.9)


def test_a_basketball_game_that_can_still_be_won_ends_with_more_points_than_a_rout():
    """In real games, a lead of 8 with a minute left is followed by about 3.3 more points than a lead of 24."""
    assert nba_points_to_come(2820, lead=8) - nba_points_to_come(2820, lead=24) == pytest.approx(3.3, abs=1)


@pytest.mark.parametrize(("elapsed", "bias"), [(1440, 0.036), (2520, 0.029), (2850, 0.075)])
def test_the_stated_error_covers_the_measured_bias_of_basketball_totals(elapsed, bias):
    assert at(NBA, 60, 55, None, elapsed).error / 4 > bias  # log-odds as probability, at even odds


def test_a_level_basketball_game_goes_to_overtime():
    got = at(NBA, 100, 100, 4, 2880)
    assert Result.of(got.outcomes) == pytest.approx([0.5, 0, 0.5])
    assert fair_probability(got.outcomes, Pick(total(210.5), "over")) > 0.85
    assert 0.6 < home_wins(NBA, 107, 105, 5, 3030) < 0.8
    assert home_wins(NBA, 117, 115, 6, 3330) == pytest.approx(home_wins(NBA, 107, 105, 5, 3030))


@pytest.mark.parametrize("sport", CLOCKED, ids=lambda s: s.name)
@pytest.mark.parametrize(("home", "away", "chances"), [(3, 2, [1, 0, 0]), (2, 2, [0, 1, 0])])
def test_a_final_score_is_certain(sport, home, away, chances):
    got = at(sport, home, away, None, None, "final")
    assert Result.of(got.outcomes) == pytest.approx(chances)
    assert got.expected == pytest.approx((0, 0), abs=1e-9)


def test_missing_state_widens_the_error():
    cards = {"home_reds": 0, "away_reds": 0}
    known = at(SOCCER, 1, 0, 2, 3600, **cards).error
    assert at(SOCCER, 1, 0, 2, 3600).error > known
    assert at(SOCCER, 1, 0, 2, 3600, inferred=True, **cards).error > known
    assert at(SOCCER, 1, 0, 2, None, **cards).error > known
    assert at(SOCCER, None, None, 2, 3600, **cards).error == 3
    ball = at(NFL, 7, 3, 3, 2000, possession="home", down=1, to_go=10, yards_to_goal=50).error
    assert at(NFL, 7, 3, 3, 2000).error > at(NFL, 7, 3, 3, 2000, possession="home").error > ball
    assert at(NCAAB, 40, 35, 2, 1200).error > at(NBA, 60, 55, 3, 1440).error


def test_the_decorrelated_model_leans_away_from_the_textbook_price():
    got = at(NBA, 70, 55, 3, 1440, prior=Prior(110, 112))
    stern = norm.cdf((15 - 2 * 0.5) / (12.4 * 0.5**0.5))
    assert got.result.home < stern - 0.02  # leads revert
    assert got.decorrelated_result.home == pytest.approx((got.result.home - 0.4 * stern) / 0.6)
    assert Result.of(got.decorrelated) == pytest.approx(got.decorrelated_result)


def test_soccer_is_decorrelated_from_constant_rates_over_95_minutes():
    got = at(SOCCER, 1, 0, 2, 3420, prior=Prior(1.5, 1.0), home_reds=1, away_reds=0)  # 38 of 95 minutes to play
    over, plain_over = Pick(total(1.5), "over"), 1 - np.exp(-2.5 * 0.4)
    assert got.habit.home == pytest.approx(skellam.sf(-1, 0.6, 0.4))
    assert got.decorrelated_result.draw == pytest.approx((got.result.draw - 0.4 * skellam.pmf(-1, 0.6, 0.4)) / 0.6)
    assert got.decorrelated_probability(over) == pytest.approx((got.probability(over) - 0.4 * plain_over) / 0.6)


@pytest.mark.parametrize("sport", CLOCKED, ids=lambda s: s.name)
def test_every_sport_has_a_decorrelated_model_that_is_no_copy(sport):
    got = at(sport, 10 + round(sport.margin_sd / 2), 10, 2, 0.7 * sport.regulation_s)
    assert got.gamma == 0.4 and 0 < got.decorrelated_result.home < 1
    assert got.decorrelated_result.home != pytest.approx(got.result.home, abs=1e-4)


@pytest.mark.parametrize(("period", "elapsed"), [(4, 3000), (4, 3600), (5, None), (5, 3600), (5, 4200), (8, None)])
def test_a_level_college_game_is_never_drawn(period, elapsed):
    assert at(NCAAF, 31, 31, period, elapsed).result == pytest.approx([0.5, 0, 0.5])


def test_college_overtime_is_played_in_rounds():
    tries = at(NCAAF, 38, 38, 7, None).outcomes  # from the third round, only tries for two
    assert tries.margin[abs(MARGINS) == 2].sum() == pytest.approx(1)
    assert tries.total[78] == pytest.approx(2 * 0.44 * 0.56 / (1 - 0.56**2), abs=1e-4)  # one try is made, ever
    assert home_wins(NCAAF, 31, 24, 5, None) == pytest.approx(1 - 0.55 * 0.97 / 2)  # a touchdown and a kick level it
    assert home_wins(NCAAF, 31, 24, 5, None, "break") == 1


def maybe(strategy):
    return st.none() | strategy


@settings(max_examples=600)
@given(
    sport=st.sampled_from(CLOCKED),
    strengths=st.tuples(st.floats(0, 3), st.floats(0, 3)),
    state=st.builds(
        GameState, st.just(0), st.just("g"), st.sampled_from(["live", "live", "live", "break", "pre", "final", "void"]),
        *[maybe(st.integers(0, 40) | st.integers(-5, 2000))] * 2, maybe(st.integers(-1, 9)),
        maybe(st.floats(-60, 9000)),
        *[maybe(st.integers(-1, 12))] * 2, maybe(st.sampled_from(["home", "away"])), *[maybe(st.integers(-2, 120))] * 3,
    ),
)  # fmt: skip
def test_any_state_has_a_distribution(sport, strengths, state):
    got = forecast(shipped(), sport, Prior(*(share * sport.mean_total / 2 for share in strengths)), state)
    for outcomes in filter(None, (got.outcomes, got.decorrelated)):
        for chances in (outcomes.margin, outcomes.total) if isinstance(outcomes, Points) else (outcomes.p,):
            assert chances.min() >= -1e-15
            assert chances.sum() == pytest.approx(1)
        if isinstance(outcomes, Points):
            assert outcomes.total[min((state.home_score or 0) + (state.away_score or 0), 400) > TOTALS].sum() < 1e-12
    assert 0 <= got.error <= 3
    assert np.isfinite(got.expected).all()


@given(sport=st.sampled_from([NFL, NBA, AFL]), lead=st.integers(-25, 25), played=st.floats(0.01, 0.999))
def test_the_sides_can_be_exchanged(sport, lead, played):
    half = sport.mean_total / 2
    state = GameState(0, "g", "live", 30 + lead, 30, None, played * sport.regulation_s, None, None, "home", 2, 6, 40)
    mirror = replace(state, home_score=30, away_score=30 + lead, possession="away")
    ours = forecast(shipped(), sport, Prior(half + 2, half - 2), state).outcomes
    theirs = forecast(shipped(), sport, Prior(half - 2, half + 2), mirror).outcomes
    assert ours.margin == pytest.approx(theirs.margin[::-1], abs=1e-6)


@pytest.mark.parametrize("sport", [SOCCER, NFL, NBA, AFL], ids=lambda s: s.name)
@pytest.mark.parametrize("played", [0.05, 0.3, 0.6, 0.9, 0.97, 0.995])
def test_a_larger_lead_is_never_worse(sport, played):
    most = 6 if sport is SOCCER else 70
    chances = [home_wins(sport, most + lead, most, None, played * sport.regulation_s) for lead in range(-most, most)]
    assert np.diff(chances).min() > -1e-3


def test_forecasting_imports_nothing_heavy():
    code = "import sys, models.sports.soccer.model, models.sports.football.college\n"
    code += "assert not {'scipy', 'pandas'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@settings(max_examples=400)
@given(
    lead=st.integers(-8, 8) | st.integers(-50, 50),
    left_s=st.integers(0, 90) | st.integers(0, 2880),
    edge=st.floats(-9, 9),
)
def test_basketballs_quick_result_is_the_one_that_its_margins_give(lead, left_s, edge):
    got = at(NBA, 60 + lead, 60, None, 2880 - left_s, prior=Prior(112 + edge, 112 - edge))
    assert got.result == pytest.approx(Result.of(got.outcomes), abs=3e-4)
