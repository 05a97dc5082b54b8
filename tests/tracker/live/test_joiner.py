import csv
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feeds.live.reading import time_ns
from models.events import Doubt, GameListed, GameReleased, GameState, MarketListed, Prices, Quote
from models.markets import BTTS, SCORE, THREE_WAY, TWO_WAY, Market, settle, spread, total
from models.times import HOUR_NS
from tests.servers.base import Heard
from tracker.live.joiner import Joiner
from tracker.live.matching import KnownGame
from tracker.live.sides import flip

START = time_ns("2027-01-02T15:00Z")
DERBY = "epl-2027-01-02-manchester-city-v-everton"


def listing(home="Manchester City FC", away="Everton FC", game="a", league="epl", hours=0, sport="soccer", **fields):
    return GameListed(START, game, sport, home, away, league, START + hours * HOUR_NS, **fields)


def id_given(joiner, feed, listed):
    return joiner.join(feed, [listed, Prices(START, listed.game, feed, [])])[-1].game


@pytest.fixture
def joiner():
    joiner = Joiner({"Everton": ["Toffees"]})
    assert id_given(joiner, "one", listing()) == DERBY
    return joiner


@pytest.mark.parametrize("other", [listing("Man City", "Everton", hours=3), listing("Toffees", "Man City")])
def test_one_game_in_two_feeds_gets_one_id(joiner, other):
    assert joiner.join("two", [other]) == []
    assert id_given(joiner, "two", other) == DERBY


@pytest.mark.parametrize(
    ("other", "doubted"),
    [
        (listing("Manchester United", "Everton"), True),
        (listing("Manchester City U23", "Everton U23"), False),
        (listing("Manchester City Women", "Everton Women"), False),
        (listing(league="ucl"), False),
        (listing(hours=9), True),
        (listing(hours=72), False),
    ],
)
def test_a_near_miss_stays_unjoined_and_a_doubtful_one_says_so(joiner, other, doubted):
    events = Heard(joiner.join("two", [other]))
    assert events[0].game != DERBY
    assert bool(events.doubts()) == doubted


def test_a_city_with_two_teams_is_not_guessed():
    joiner, nba = Joiner({}), {"league": "nba", "sport": "nba"}
    joiner.join("one", [listing("Lakers", "Clippers", **nba)])
    assert (
        "add an alias" in Heard(joiner.join("two", [listing("Los Angeles", "Los Angeles", **nba)])).doubts()["two join"]
    )


def test_shared_nicknames_do_not_join_college_games():
    joiner, college = Joiner({}), {"league": "ncaaf", "sport": "ncaaf"}
    nicknames = {"home_aliases": ("Tigers",), "away_aliases": ("Bulldogs",)}
    first = id_given(joiner, "one", listing("Auburn Tigers", "Georgia Bulldogs", **college, **nicknames))
    assert id_given(joiner, "two", listing("LSU Tigers", "Mississippi State Bulldogs", **college, **nicknames)) != first
    assert id_given(joiner, "three", listing("Auburn", "Georgia", **college)) == first


def test_a_feed_with_the_sides_reversed_is_turned_round(joiner):
    quotes = [Quote(THREE_WAY, "home", 9.0), Quote(spread("home", 1.5), "home", 2.0), Quote(SCORE, "0-2", 7.0)]
    state = GameState(START, "b", "live", 0, 2, home_reds=1, away_reds=0, possession="home")
    prices, state = joiner.join("two", [listing("Everton", "Man City", "b"), Prices(START, "b", "two", quotes), state])
    assert prices.quotes == [
        Quote(THREE_WAY, "away", 9.0),
        Quote(spread("away", 1.5), "away", 2.0),
        Quote(SCORE, "2-0", 7.0),
    ]
    assert state == GameState(START, DERBY, "live", 2, 0, home_reds=0, away_reds=1, possession="away", source="two")


PICKS = [
    (market, side) for market in (TWO_WAY, THREE_WAY, BTTS, total(2.5), spread("home", -0.75)) for side in market.sides
]
PICKS += [(SCORE, cell) for cell in ("2-1", "0-0", "other", "other_home", "other_draw")]


@given(st.sampled_from(PICKS), st.integers(0, 4), st.integers(0, 4))
def test_a_flipped_bet_settles_as_it_did(pick, home, away):
    cells = ("2-1", "0-0", pick[1])
    turned = flip(MarketListed(0, "a", "v", pick[0], selections=cells))
    grade = settle(turned.market, turned.selections[-1], away - home, home + away, turned.selections)
    assert grade == settle(*pick, home - away, home + away, cells)


def test_a_venues_own_selection_names_are_left_alone():
    prices = Prices(0, "a", "v", [Quote(Market("other", name="corners"), "home", 2.0)])
    assert flip(prices) == prices


def test_a_game_is_released_by_its_last_feed_and_then_forgotten(joiner):
    joiner.join("two", [listing(game="b")])
    assert joiner.join("one", [GameReleased(START, "a")]) == []
    assert joiner.join("one", [Prices(START, "a", "one", [])]) == []
    assert joiner.drop_feed("two", START) == [GameReleased(START, DERBY)]
    joiner.forget(START + 49 * HOUR_NS)
    assert len(joiner) == 0


def test_a_restart_keeps_a_games_id_and_sides_whichever_feed_comes_first():
    known = KnownGame(listing("Northby Rovers", "Southam Town", game="as-before"))
    joiner = Joiner({}, [known], awaited=["as-before"])
    assert joiner.unsettled() == [("epl", START)]
    listed, state = joiner.join("two", [listing("Southam", "Northby"), GameState(START, "a", "final", 3, 1)])
    assert (listed.game, listed.home, state.home_score, state.away_score) == ("as-before", "Northby Rovers", 1, 3)
    assert joiner.unsettled() == []


def test_a_doubt_outlasts_a_restart_and_an_alias_ends_it():
    one, other = listing("Northby", "Southam", "one"), listing("Northby", "Sowtham", "other")
    for aliases, joined in [({}, False), ({"Southam": ["Sowtham"]}, True)]:
        joiner = Joiner(aliases, [KnownGame(one), KnownGame(other)])
        assert id_given(joiner, "a", one) == "one"
        assert bool(Heard(joiner.join("b", [other])).doubts()) != joined
        assert id_given(joiner, "b", other) == ("one" if joined else "other")


def test_a_game_that_an_earlier_run_saw_out_is_not_recorded_again():
    joiner = Joiner({}, [KnownGame(listing(game="old"), over=True)])
    assert joiner.join("one", [listing(), GameState(START, "a", "final", 1, 0)]) == []


def test_a_sound_score_stands_in_for_a_doubted_one(joiner):
    heard = Heard(joiner.join("one", [GameState(START, "a", "live", 0, 0), Doubt(START, "a", "score", "cut off")]))
    assert heard.doubts() == {"one score": "cut off"}
    heard += joiner.join("two", [listing(game="b"), GameState(START, "b", "live", 1, 0)])
    assert heard.doubts() == {}
    assert {state.source: state.home_score for state in heard.of(GameState)} == {"one": None, "two": 1}
    heard += joiner.join("two", [Doubt(START, "b", "score", "old")])
    assert heard.doubts() == {"one score": "cut off", "two score": "old"}


def test_real_listings_join_their_own_games_and_no_others(shared):
    """Every real Polymarket college game is listed at one time, and then again without nicknames, as some feeds do."""
    csv.field_size_limit(1 << 30)
    with gzip.open(shared / "inplay/polymarket/gamma/sports_events_2025-11.csv.gz", "rt") as file:
        games = {tuple(row["title"].split(" vs. ")) for row in csv.DictReader(file) if row["slug"].startswith("cbb-")}
    joiner, college = Joiner({}), {"league": "ncaab", "sport": "ncaab"}
    ids = {game: id_given(joiner, "one", listing(*game, str(game), **college)) for game in sorted(games)}
    short = {game: [name.rsplit(" ", 1)[0] for name in game] for game in ids}
    again = {game: id_given(joiner, "two", listing(*short[game], str(game), **college)) for game in ids}
    assert len(set(ids.values())) == len(games) > 150
    assert all(again[game] == ids[game] or again[game] not in ids.values() for game in ids)
    assert sum(again[game] == ids[game] for game in ids) > 0.95 * len(ids)


def test_espns_clubs_join_football_datas(shared):
    board = json.loads(
        gzip.decompress((shared / "inplay/espn/scoreboard/soccer_all_2026_post_postponed.json.gz").read_bytes())
    )
    joiner = Joiner({})
    for event in board["events"]:
        away, home = event["name"].split(" at ")
        joiner.join("espn", [listing(home, away, event["id"])])
    fixtures = {
        ("Brighton", "Liverpool"): "brighton-v-liverpool",
        ("Man City", "Crystal Palace"): "manchester-city-v-crystal-palace",
        ("Nice", "Paris SG"): "nice-v-paris-saint-germain",
        ("FC Koln", "M'gladbach"): "koln-v-monchengladbach",
    }
    before = len(joiner)
    for teams, name in fixtures.items():
        assert id_given(joiner, "other", listing(*teams, str(teams))) == f"epl-2027-01-02-{name}"
    assert len(joiner) == before
