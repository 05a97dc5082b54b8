"""Hockey, baseball and tennis on Polymarket, and leagues of which nothing is known."""

import csv
import json

import pytest

from feeds.live.leagues import codes_of
from models.events import Damage, GameListed, GameState, MarketListed
from models.markets import THREE_WAY, TWO_WAY, Market, spread, total
from models.times import HOUR_NS, MINUTE_NS
from tests.feeds.more_sports.reading import START, fields, markets, real
from tests.feeds.polymarket.tape import Feed
from tests.feeds.tapes import NOW, afternoon, backs, captured
from tests.servers.base import Heard, point_at, running, until
from tests.servers.polymarket import Polymarket, event, market, score, soccer_game, token, us_game
from tracker.live.joiner import Joiner


async def test_leagues_with_no_row_are_followed_on_polymarket(monkeypatch):
    clock = afternoon(40)
    async with Polymarket(clock) as server:
        point_at(monkeypatch, server)
        start_ns, slug = clock.now_ns() - HOUR_NS, "rug-bat-sal-2027-01-02"
        rugby = event(slug, "Cup: Bath vs Sale (Final)", start_ns, [market(slug, "moneyline", ["Bath", "Sale"])], 8)
        server.events = [rugby, *soccer_game(start_ns, "pol-nor-sou-2027-01-02")]
        server.prices[token(slug)] = 0.48, 0.5
        async with running("polymarket", clock, ["rug", "pol"]) as run:
            await until(lambda: backs(run.events) and server.score_sockets and len(run.events.of(GameListed)) == 2)
            await server.send_score(score("150-3", "2H", "", game_id=8, league="rug"))
            (state,) = await until(lambda: run.events.of(GameState))
    listed = {fields(listing, "league sport home away") for listing in run.events.of(GameListed)}
    assert listed == {("rug", "other", "Bath", "Sale"), ("pol", "soccer", "Northby FC", "Southam FC")}
    assert backs(run.events)[TWO_WAY, "home"] == 2.0 and THREE_WAY in markets(run.events)
    assert (state.status, state.home_score, run.events.doubts()) == ("live", None, {})


@pytest.mark.parametrize(
    ("league", "text", "period", "more", "names", "expected"),
    [
        ("nhl", "1-2", "P2", {"elapsed": "05:00"}, "home_score period elapsed_s", (2, 2, 2100)),
        ("nhl", "1-2", "End P1", {}, "status elapsed_s", ("break", 1200)),
        ("nhl", "2-2", "OT", {"elapsed": "4:00"}, "period elapsed_s", (4, 3660)),
        ("nhl", "2-3", "FT", {"status": "F/OT"}, "status home_score period", ("final", 3, 4)),
        ("nhl", "2-3", "F/SO", {}, "status home_score period", ("final", 3, 5)),
        ("mlb", "6-3", "Top 9th", {}, "status away_score period half outs", ("live", 6, 9, "top", None)),
        ("mlb", "6-3", "End 5", {}, "status period half outs", ("break", 5, "bottom", 3)),
        ("wnba", "6-3", "Q2", {"elapsed": "4:00"}, "elapsed_s", (960,)),
        ("ncaaw", "6-3", "Q4", {"elapsed": "1:00"}, "period elapsed_s", (4, 2340)),
    ],
)
def test_polymarkets_periods(league, text, period, more, names, expected):
    feed = Feed(us_game(START), league=league)
    feed.play("scores", score(text, period, "", league=league) | more)
    assert fields(feed.state, names) == expected


@pytest.mark.parametrize(
    ("reports", "names", "expected"),
    [
        ([("4-6, 1-2", "S2")], "home_score away_score period home_games away_games sets", (0, 1, 2, 1, 2, ((4, 6),))),
        ([("6-6(3-5)", "TB1")], "home_games home_points away_points", (6, "3", "5")),
        ([("0-0", "S2")], "home_score period home_games", (None, 2, 0)),
        ([("6-4", "S1"), ("1-0", "S2")], "home_score period home_games", (1, 2, 1)),
        ([("7-6(7-5), 6-1", "FT")], "status home_score away_score ending", ("final", 2, 0, None)),
        ([("6-1, 2-0", "FT")], "status home_score ending sets", ("final", None, "retired", ((6, 1),))),
        ([("", "walkover")], "status ending", ("void", "walkover")),
    ],
)
def test_polymarkets_tennis_scores(reports, names, expected):
    feed = Feed(event("atp-a-b-2027-01-02", "Basel: Ann Abel vs Bob Best", START, [], 9), league="atp")
    for text, period in reports:
        feed.play("scores", score(text, period, "", game_id=9, league="atp"))
    assert fields(feed.state, names) == expected


def test_real_tennis_on_polymarket(shared):
    events = real(shared, "polymarket/tennis_events_2026-08")
    events[0]["gameId"] = 5968822
    for one in (one for listed in events for one in listed["markets"]):  # the sample's ids were trimmed away
        one |= {"clobTokenIds": [token(one["slug"]), token(one["slug"], 1)], "feesEnabled": False}
    feed = Feed(*events, league="atp")
    listings = feed.heard.of(GameListed)
    assert fields(listings[0], "sport home away") == ("tennis", "Jiri Lehecka", "Arthur Fils")
    assert [listing.sport for listing in listings] == ["tennis", "tennis", "tennis doubles", "tennis", "tennis"]
    assert feed.heard.of(Damage) == []
    assert {one.market for one in feed.heard.of(MarketListed) if one.game == listings[0].game} == {
        TWO_WAY,
        total(2.5),
        spread("away", -1.5),
        *(total(line, "games") for line in (21.5, 22.5, 23.5)),
        *(Market("moneyline", period=period) for period in ("first_set", "second_set")),
        *(total(line, period) for line in (8.5, 9.5, 10.5) for period in ("first_set", "second_set")),
    }
    for line in captured(shared, "more-sports/polymarket/tennis_socket_frames.jsonl").splitlines():
        feed.play("scores", line)
    assert fields(feed.state, "away_score home_games away_games best_of") == (1, 1, 2, 3)


def test_real_hockey_and_baseball_on_polymarket(shared):
    college, hockey = (
        {key: value for key, value in one.items() if value and key not in ("live", "ended")}
        for one in real(shared, "polymarket/nhl_and_cbb_events_2025-11")
    )
    heard = Feed(hockey, league="nhl").heard
    assert fields(heard[0], "sport home away") == ("nhl", "Bruins", "Hurricanes")
    assert markets(heard) == {TWO_WAY, spread("away", -1.5), total(6.5)}
    assert spread("home", -3.5) in markets(Feed(college, league="ncaab").heard)
    feed = Feed(us_game(START, game_id=10077970), league="mlb")
    feed.play("scores", captured(shared, "more-sports/polymarket/mlb_socket_frame.jsonl"))
    assert fields(feed.state, "status away_score home_score period half outs") == ("break", 6, 3, 8, "top", 3)


def test_real_games_of_every_league_on_polymarket_are_listed_with_a_winners_market(shared):
    csv.field_size_limit(1 << 30)
    feed, keys, expected = Feed(), {code: key for key, code in codes_of("polymarket").items()}, set()
    feed.play("sports", captured(shared, "polymarket/gamma/sports_list.json"))
    text = captured(shared, "polymarket/gamma/sports_events_2025-11.csv.gz").decode()
    for row in csv.DictReader(text.splitlines(True)):
        code, offered = row["slug"].partition("-")[0], json.loads(row["markets"])
        listed = {key: row[key] for key in ("slug", "title", "gameId", "parentEventId", "startTime")}
        feed.play(f"events {keys.get(code, code)}", {"events": [listed | {"markets": offered}]})
        if any(one.get("sportsMarketType") == "moneyline" and one.get("clobTokenIds") for one in offered):
            expected.add(row["slug"])
    priced = {
        feed.decoder.games[one.game].slug for one in feed.heard.of(MarketListed) if one.market.kind == "moneyline"
    }
    assert len(expected) > 300 and expected - priced == set()


def test_a_doubleheader_is_two_games_and_each_feeds_games_find_their_own():
    slug, later_ns = "mlb-ant-bee-2027-01-02", NOW + 3 * HOUR_NS
    games = us_game(NOW, slug, 11), us_game(later_ns, f"{slug}-game-2", 12)
    joiner, heard = Joiner({}), Feed(*games, league="mlb").heard
    first, second = Heard(joiner.join("polymarket", heard)).of(GameListed)
    assert first.game != second.game and len(heard.of(MarketListed)) == 6
    for key, start_ns, expected in (("b", later_ns + 10 * MINUTE_NS, second), ("a", NOW, first)):
        listing = GameListed(NOW, key, "mlb", "Brill Bees", "Alton Ants", "mlb", start_ns)
        assert [one.game for one in joiner.join("espn", [listing, GameState(NOW, key, "live")])] == [expected.game]


def test_the_second_game_of_a_doubleheader_is_not_joined_to_the_first():
    joiner, listing = Joiner({}), GameListed(NOW, "a", "mlb", "Brill Bees", "Alton Ants", "mlb", NOW)
    (first,) = joiner.join("espn", [listing])
    (second,) = joiner.join(
        "kalshi", [GameListed(NOW, "b", *fields(listing, "sport home away league"), NOW + 3 * HOUR_NS)]
    )
    assert first.game != second.game
