import pickle
import subprocess
import sys

import pytest

from models.events import GameState
from models.markets import THREE_WAY, spread
from models.sports import NBA, NCAAB, NCAAF, NFL, SOCCER, SPORTS, sport_named


def live(home, away, period=None, elapsed_s=None, status="live", **more):
    return GameState(0, "g", status, home, away, period, elapsed_s, **more)


def test_the_rules_load_without_numpy():
    code = "import sys, models.sports; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_unknown_sport_has_plain_rules_and_no_model():
    darts = sport_named("darts")
    assert not darts.has_model and darts.progress(live(1, 0, 2)) is None
    assert (darts.show_clock(live(1, 0)), darts.show_score(live(1, 0))) == ("In play", "1-0")
    assert not darts.outdates(live(0, 0), live(5, 0)) and not darts.is_end_game(live(1, 0, 9, 9999))


@pytest.mark.parametrize(
    ("sport", "state", "shown"),
    [
        (SOCCER, live(0, 0, 1, 2820), "45+3'"),
        (SOCCER, live(0, 0, 1, 2700, "break"), "Half"),
        (NBA, live(0, 0, 3, 1500), "Q3 11:00"),
        (NCAAB, live(0, 0, 2, 2340), "H2 1:00"),
        (NFL, live(0, 0, 5, 3660), "OT 9:00"),
        (NCAAF, live(24, 24, 6), "2OT"),
    ],
)
def test_the_clock_is_shown_as_the_scoreboard_shows_it(sport, state, shown):
    assert sport.show_clock(state) == shown


def test_a_goal_or_a_card_outdates_a_price_and_one_basket_does_not():
    assert SOCCER.outdates(live(0, 0), live(0, 1)) and SOCCER.outdates(live(0, 0), live(0, 0, home_reds=1))
    assert not NBA.outdates(live(50, 50), live(52, 50)) and NBA.outdates(live(50, 50), live(54, 50))


def test_a_handicap_that_counts_only_later_goals_is_valid_only_while_level():
    handicap = spread("home", -0.5)
    assert SOCCER.valid_market(handicap, live(1, 1), counts_from_now=True)
    assert not SOCCER.valid_market(handicap, live(1, 0), counts_from_now=True)
    assert SOCCER.valid_market(handicap, live(1, 0)) and not SOCCER.valid_market(THREE_WAY, live(1, 1, 3))


@pytest.mark.parametrize("sport", SPORTS.values(), ids=SPORTS)
def test_flipping_twice_changes_nothing_and_what_ifs_change_something(sport):
    in_a_set = {"home_games": 2, "away_games": 1, "best_of": 3}
    state = live(1, 0, 1, 300 if sport.has_clock else None, possession="home", server="away", **in_a_set)
    assert sport.flip(state).away_score == 1 and sport.flip(sport.flip(state)) == state
    imagined = [what_if.state for what_if in sport.what_ifs(state)]
    assert imagined and state not in imagined
    assert pickle.loads(pickle.dumps(sport)) == sport
