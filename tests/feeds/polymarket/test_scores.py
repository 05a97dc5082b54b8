import pytest

from models.events import (
    GameState,
)
from models.times import HOUR_NS, MINUTE_NS
from tests.feeds.polymarket.tape import NBA, Feed
from tests.feeds.tapes import NOW
from tests.servers.polymarket import score, soccer_game, us_game


def test_a_us_score_is_away_first_and_its_clock_counts_down(feed):
    feed.play("scores", score("61-58", "Q3", "07:12", turn="ant"))
    assert feed.state == GameState(NOW, NBA, "live", 58, 61, 3, 2160 - 432, possession="away", source="polymarket")
    feed.play(
        "scores", {"gameId": 1, "live": True, "eventState": {"score": "70-70", "period": "End Q3", "elapsed": ""}}
    )
    assert (feed.state.status, feed.state.home_score, feed.state.elapsed_s) == ("break", 70, 2160)


def test_a_clock_that_counts_up_is_doubted_until_it_has_fallen_twice(feed):
    doubted = []
    for period, clock in [("Q1", "0:10"), ("Q2", "11:00"), ("Q2", "11:20"), ("Q2", "11:10"), ("Q2", "11:00")]:
        feed.play("scores", score("1-2", period, clock))
        doubted.append(("clock" in feed.heard.doubts(), feed.state.elapsed_s))
    assert doubted == [(False, 710), (False, 780), (True, None), (True, None), (False, 780)]


def test_a_score_feed_with_the_other_side_at_home_is_not_believed(feed):
    feed.play("scores", score("61-58", "Q3", "07:12", homeTeam="ANT", awayTeam="BEE"))
    assert (feed.state.home_score, list(feed.heard.doubts())) == (None, ["score"])


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"status": "Suspended"}, "suspended"),
        ({"status": "canceled", "ended": True}, "void"),
        ({"status": "F/OT"}, "final"),
    ],
)
def test_status_words_outrank_the_flags(feed, fields, status):
    feed.play("scores", score("1-2", "Q4", "", **fields))
    assert feed.state.status == status


def test_the_listings_old_score_is_doubted_and_never_overwrites_a_pushed_one():
    listed = us_game(NOW - HOUR_NS, live=True, score="10-12", period="Q1", elapsed="3:00")
    feed = Feed(listed)
    assert (feed.state.home_score, list(feed.heard.doubts())) == (12, ["score"])
    feed.play("scores", score("20-22", "Q2", "9:00"))
    feed.play("events nba", {"events": [listed]})
    assert (feed.state.home_score, feed.heard.doubts()) == (22, {})
    feed.heard += feed.decoder.lost(NOW, "scores")
    assert "cut off" in feed.heard.doubts()["score"]


def test_a_score_that_comes_before_its_listing_is_kept():
    feed = Feed()
    feed.play("scores", score("20-22", "Q2", "9:00"))
    feed.play("events nba", {"events": [us_game(NOW - HOUR_NS)]})
    assert feed.state.home_score == 22


def test_a_game_still_not_started_after_its_time_is_doubted():
    feed = Feed(us_game(NOW + MINUTE_NS))
    feed.wait(300)
    assert (feed.state.status, feed.heard.doubts()) == ("pre", {})
    feed.wait(120)
    assert list(feed.heard.doubts()) == ["score"]


def test_extra_time_leaves_the_result_at_ninety_minutes():
    feed = Feed(*soccer_game(NOW - 2 * HOUR_NS), league="epl")
    for text, period, minute in [("1-1", "2H", "90+3"), ("1-1", "ET", "91"), ("2-1", "ET", "100"), ("2-1", "FT", "")]:
        feed.play("scores", score(text, period, minute, game_id=2))
    assert [(s.status, s.home_score, s.elapsed_s) for s in feed.heard.of(GameState)] == [
        ("live", 1, 5580),
        ("final", 1, None),
    ]


def test_a_final_score_that_contradicts_the_resolved_winner_is_dropped():
    game = us_game(NOW - 4 * HOUR_NS, ended=True, score="100-90")
    game["markets"][0] |= {"closed": True, "outcomePrices": '["0", "1"]'}
    state = Feed(game).state
    assert (state.status, state.home_score) == ("final", None)


def test_a_cup_ties_listed_score_waits_for_its_market_to_resolve():
    events = soccer_game(NOW - 3 * HOUR_NS, ended=True, score="2-1")
    feed = Feed(*events, league="ucl")
    assert (feed.state.status, feed.state.home_score) == ("final", None)
    events[-1]["markets"][0] |= {"closed": True, "outcomePrices": '["1", "0"]'}
    feed.play("events ucl", {"events": events})
    assert feed.state.home_score == 2
