import pytest

from feeds.common.budget import Budget, playing_s
from feeds.common.games import Game
from feeds.live.link import Link
from feeds.live.protocols import Refused
from models.events import GameListed
from models.times import DAY_NS, HOUR_NS, MINUTE_NS
from tests.feeds.tapes import NOW


class Stopped:
    at_ns = NOW

    def now_ns(self):
        return self.at_ns


@pytest.fixture
def link():
    return Link("oddsapi", print, (), Stopped())


def soccer(minutes):
    return Game(GameListed(NOW, "g", "soccer", start_ns=NOW + minutes * MINUTE_NS))


@pytest.mark.parametrize(
    ("starts", "minutes"),
    [((), 0), ((-15,), 100), ((-15, -15, 10), 125), ((-100, 60), 15 + 125), ((230,), 20), ((300,), 0), ((-200,), 15)],
)
def test_games_at_one_time_count_once_and_only_until_midnight(starts, minutes):
    assert playing_s(map(soccer, starts), NOW) == 60 * minutes  # it is 20:00, and a match lasts 115 minutes


def test_the_default_is_a_share_of_what_is_left_each_day(link):
    budget = Budget(link, share=0.1, free_quota=500)
    assert budget.left == 50
    budget.spend(3, "19997")
    assert budget.left == 1997
    budget.spend(3, "18000")  # something else has used the key
    assert not budget.affords(1)
    link.clock.at_ns += DAY_NS
    assert budget.left == 1800


def test_a_budget_cannot_exceed_the_quota(link, monkeypatch):
    monkeypatch.setenv("INPLAY_ODDSAPI_BUDGET", "1000")
    budget = Budget(link, share=0.1, free_quota=500)
    budget.spend(0, "7")
    budget.spend(4, "junk")
    assert (budget.left, link.quota_left) == (3, 3)
    budget.pace_s(4, 100, 40, 90)
    assert link.warning == "the quota is spent"


def test_the_pace_makes_the_budget_last_to_the_end_of_play(link):
    budget, polls = Budget(link, share=0.1, free_quota=500), []
    while link.clock.at_ns < NOW + 2 * HOUR_NS and budget.affords(4):
        budget.spend(4, None)
        polls.append(link.clock.at_ns)
        link.clock.at_ns += int(budget.pace_s(4, (NOW + 2 * HOUR_NS - polls[-1]) / 1e9, 40, 90) * 1e9)
    assert len(polls) == 12
    assert polls[-1] > NOW + 90 * MINUTE_NS
    assert "INPLAY_ODDSAPI_BUDGET" in link.warning


@pytest.mark.parametrize("text", ["0", "-5", "lots", "1e9"])
def test_a_bad_budget_is_refused(link, monkeypatch, text):
    monkeypatch.setenv("INPLAY_ODDSAPI_BUDGET", text)
    with pytest.raises(Refused, match="INPLAY_ODDSAPI_BUDGET"):
        Budget(link, share=0.1, free_quota=500)


@pytest.mark.parametrize(("sport", "minutes"), [("nba", 140), ("mlb", 170), ("cricket", 180)])
def test_every_sport_has_a_length(sport, minutes):
    assert playing_s([Game(GameListed(NOW, "g", sport, start_ns=NOW))], NOW) == minutes * 60
