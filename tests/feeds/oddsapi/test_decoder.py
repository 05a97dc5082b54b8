import gzip
import json

import pytest

from feeds.live.reading import iso_time, time_ns
from feeds.oddsapi.decoder import SPORT_KEYS
from models.events import SECOND_NS, ClosingPrices, Damage, GameListed, GameReleased, GameState, Prices
from models.markets import THREE_WAY, TWO_WAY, spread, total
from models.times import HOUR_NS, MINUTE_NS
from tests.feeds.tapes import NOW, Tape, backs, check_mutations, terms
from tests.servers.oddsapi import AWAY, HOME, book, match, usual_books
from tracker.engine import Engine

START = NOW - HOUR_NS
THREE = (AWAY, 3.6), ("Draw", 3.4), (HOME, 2.1)


@pytest.fixture
def tape():
    return Tape("oddsapi")


def venues(events):
    return {prices.venue for prices in events.of(Prices)}


def test_each_bookmaker_is_a_venue_and_sides_go_by_name(tape):
    heard = tape.play("odds nba", [match(START, one=usual_books(NOW), two=usual_books(NOW)[:1])])
    assert venues(heard) == {"one", "two"}
    assert backs(heard) == {
        (TWO_WAY, "home"): 1.52, (TWO_WAY, "away"): 2.6,
        (spread("home", -4.5), "home"): 1.87, (spread("home", -4.5), "away"): 1.95,
        (total(221.5), "over"): 1.87, (total(221.5), "under"): 1.95,
    }  # fmt: skip


def test_a_line_a_bookmaker_or_a_game_that_leaves_is_withdrawn(tape):
    tape.play("odds nba", [match(START, one=usual_books(NOW))])
    tape.play("odds nba", [match(START, one=usual_books(NOW, line=6))])
    assert {market.line for market, _ in backs(tape.heard)} == {None, -6, 221.5}
    for reply in ([match(START)], []):
        tape.play("odds nba", [match(START, one=usual_books(NOW))])
        tape.play("odds nba", reply)
        assert backs(tape.heard) == {}


def test_a_price_is_as_old_as_its_last_update_and_a_frozen_one_is_withdrawn(tape):
    reply, engine = [match(START, one=usual_books(NOW - 40 * SECOND_NS))], Engine()
    engine.process(tape.play("odds nba", reply))
    assert tape.heard.of(Prices)[0].source_ns == NOW - 40 * SECOND_NS
    views = [engine.snapshot_of("g1", NOW + later * SECOND_NS).market for later in (19, 21)]
    assert [view.offer("one", TWO_WAY, "home").problem for view in views] == [None, "stale quote"]
    tape.wait(51)
    tape.play("odds nba", reply)
    assert backs(tape.heard) == {}


def test_prices_from_before_a_goal_are_withdrawn(tape):
    for score in ((0, 0), (1, 0)):
        tape.play("scores epl", [match(START, "soccer_epl", score)])
    early, late = ([book("h2h", at_ns, *THREE)] for at_ns in (NOW - 5 * SECOND_NS, NOW))
    assert venues(tape.play("odds epl", [match(START, "soccer_epl", early=early, late=late)])) == {"late"}


def test_prices_left_from_before_the_start_are_the_closing_line_and_no_more(tape):
    heard = tape.play("odds nba", [match(NOW - 30 * SECOND_NS, one=usual_books(NOW - MINUTE_NS))])
    assert (len(heard.of(ClosingPrices)[0].quotes), backs(heard)) == (6, {})


def test_a_lay_price_is_never_backed_and_an_exchange_counts_once(tape):
    books = [book("h2h_lay", NOW, (AWAY, 9), (HOME, 1.6)), *usual_books(NOW)[:1]]
    reply = [match(START, betfair_ex_uk=books, betfair_ex_eu=books, kalshi=books, polymarket=books)]
    assert not tape.play("odds nba", reply).of(Prices)
    heard = tape.play("odds nba betfair", reply)
    assert venues(heard) == {"betfair_ex"}
    assert (heard.quotes()[TWO_WAY, "away"].back, heard.quotes()[TWO_WAY, "away"].lay) == (2.6, 9)
    assert (terms(heard, TWO_WAY).exchange, terms(heard, TWO_WAY).commission) == (True, 0.05)


@pytest.mark.parametrize(
    ("league", "key", "outcomes", "expected"),
    [
        ("epl", "h2h", THREE, {(True, "full")}),
        ("epl", "h2h", THREE[::2], set()),
        ("nba", "h2h", THREE, {(True, "regulation")}),
        ("nba", "h2h_q1", THREE[::2], set()),
    ],
)
def test_two_way_three_way_and_part_game_books_are_kept_apart(tape, league, key, outcomes, expected):
    heard = tape.play(f"odds {league}", [match(START, SPORT_KEYS[league], one=[book(key, NOW, *outcomes)])])
    assert {(market.three_way, market.period) for market, _ in backs(heard)} == expected


def test_the_first_prices_of_a_game_joined_late_are_not_its_prior(tape):
    engine = Engine()
    engine.process(tape.play("odds nba", [match(START, one=usual_books(NOW), two=usual_books(NOW))]))
    assert engine.snapshot_of("g1").valuation.prior is None


def test_a_placeholder_is_no_price(tape):
    heard = tape.play("odds nba", [match(START, one=[book("h2h", NOW, (HOME, 1.0), (AWAY, 41))])])
    assert backs(heard) == {(TWO_WAY, "away"): 41}


def test_a_start_that_moves_is_the_same_game_and_is_not_taken_for_live(tape):
    for start_ns in (START, START + 47 * SECOND_NS):
        tape.play("scores nba", [match(start_ns)])
    tape.wait(1)
    assert [listing.game for listing in tape.heard.of(GameListed)] == ["g1", "g1"]
    assert (tape.heard.of(GameState), list(tape.heard.doubts())) == ([], ["score"])


def test_a_score_has_no_clock_and_a_finished_game_is_released_for_good(tape):
    state = tape.play("scores nba", [match(START, score=(38, 33))]).of(GameState)[0]
    assert (state.status, state.home_score, state.away_score, list(tape.heard.doubts())) == ("live", 38, 33, ["clock"])
    final = [match(START, score=(101, 99), completed=True)]
    assert tape.play("scores nba", final).of(GameState)[0].status == "final"
    assert tape.wait(601).of(GameReleased)
    assert (tape.play("scores nba", final), tape.play("odds nba", [match(START)])) == ([], [])
    assert tape.decoder.roster.games == {}


@pytest.mark.parametrize(("league", "home_score"), [("epl", 2), ("ucl", None)])
def test_what_may_be_extra_time_is_not_taken_for_ninety_minutes(tape, league, home_score):
    start_ns, sport = NOW - 150 * MINUTE_NS, SPORT_KEYS[league]
    heard = tape.play(f"odds {league}", [match(start_ns, sport, one=[book("h2h", NOW, *THREE)])])
    assert ((THREE_WAY, "home") in backs(heard)) == (league == "epl")
    state = tape.play(f"scores {league}", [match(start_ns, sport, (2, 1), completed=True)]).of(GameState)[0]
    assert (state.status, state.home_score) == ("final", home_score)


def test_damaged_replies_give_sound_events_or_damage():
    history = {"data": [match(START, one=usual_books(START))]}
    script = [("scores nba", [match(START, score=(38, 33))]), (f"closing nba {START}", history)]
    check_mutations("oddsapi", [*script, ("odds nba", [match(START, one=usual_books(NOW))])], 100)


@pytest.mark.parametrize(
    ("name", "league"),
    [
        ("nfl_h2h_spreads_totals.json", "nfl"),
        ("nfl_live_extreme.json", "nfl"),
        ("nba_h2h_lay.json", "nba"),
        ("mixed_live_american.json", "nba"),
        ("mixed_live_decimal.json.gz", "nba"),
    ],
)
def test_real_replies_give_books_with_a_bookmakers_margin(shared, name, league):
    data = (shared / "inplay/oddsapi" / name).read_bytes()
    games = json.loads(gzip.decompress(data) if name.endswith("gz") else data)
    ours = [game for game in games if game["sport_key"] == SPORT_KEYS[league]]
    saved_ns = max(time_ns(one["last_update"]) for game in ours for one in game["bookmakers"])
    for game in games:  # some were saved days ahead
        game["commence_time"] = min(game["commence_time"], iso_time(saved_ns + HOUR_NS))
    heard = Tape("oddsapi", saved_ns).play(f"odds {league} betfair", games)
    assert not heard.of(Damage)
    assert {listing.home for listing in heard.of(GameListed)} <= {game["home_team"] for game in ours}
    books = [[q.back for q in prices.quotes if q.market == TWO_WAY] for prices in heard.of(Prices)]
    sums = [1 / odds[0] + 1 / odds[1] for odds in books if len(odds) == 2]
    assert len(sums) >= 3
    assert 0.99 < min(sums) <= max(sums) < 1.15


def test_real_scores(shared):
    games = json.loads((shared / "inplay/oddsapi/wnba_scores.json").read_text().replace("wnba", "nba"))
    start_ns = time_ns(games[0]["commence_time"])
    state = Tape("oddsapi", start_ns + 10 * HOUR_NS).play(f"scores nba {start_ns}", games).of(GameState)[0]
    assert (state.status, state.home_score, state.away_score) == ("final", 49, 62)
