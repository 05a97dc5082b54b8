"""What the services really do, where that differs from what their documentation suggests."""

import gzip
import json
from decimal import Decimal

import pytest

from feeds.live import http
from feeds.live.reading import time_ns
from models.events import ClosingPrices, Damage, FeedStatus, GameListed, GameState, MarketListed, Prices
from models.markets import THREE_WAY, TWO_WAY, spread
from models.times import HOUR_NS, MINUTE_NS
from tests.feeds.polymarket.tape import ANTS, Feed
from tests.feeds.tapes import NOW, Tape, afternoon, backs, captured
from tests.servers import apifootball, betfair, kalshi, oddsapi, polymarket
from tests.servers.base import point_at, running, until
from tests.servers.espn import Espn
from tests.servers.polymarket import college_game, score, us_game
from tracker.live.joiner import Joiner


@pytest.fixture
def clock():
    return afternoon(40)


@pytest.fixture
async def gamma(clock, monkeypatch):
    async with polymarket.Polymarket(clock) as server:
        point_at(monkeypatch, server)
        yield server


@pytest.fixture
async def exchange(clock, monkeypatch):
    async with kalshi.Kalshi(clock) as server:
        point_at(monkeypatch, server)
        yield server


@pytest.fixture
async def stream(clock, monkeypatch, tmp_path):
    async with betfair.Betfair(clock, tmp_path) as server:
        point_at(monkeypatch, server)
        yield server


# Polymarket


def test_a_college_team_is_its_school_and_two_games_of_tigers_and_bulldogs_stay_apart():
    games = [
        college_game(NOW, away=("Georgia", "Bulldogs"), home=("Auburn", "Tigers"), game_id=5),
        college_game(NOW, away=("Fresno State", "Bulldogs"), home=("Memphis", "Tigers"), game_id=6),
    ]
    heard, joiner = Feed(*games, league="ncaaf").heard, Joiner({})
    assert [listing.home for listing in heard.of(GameListed)] == ["Auburn Tigers", "Memphis Tigers"]
    assert heard.of(Damage) == []
    first, second = (event.game for event in joiner.join("polymarket", heard) if isinstance(event, GameListed))
    other = GameListed(NOW, "k", "ncaaf", "Memphis", "Fresno St.", "ncaaf", NOW)
    assert joiner.join("kalshi", [other, GameState(NOW, "k", "live")])[0].game == second != first


async def test_games_of_300_markets_are_listed_in_pages_that_fit(gamma, clock, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 4 << 20)  # as 48 MB is to a slate twelve times the size
    start_ns = clock.now_ns() + HOUR_NS
    games = (us_game(start_ns, f"nba-a{n}-b-2027-01-02", n + 10, f"A{n}x", f"B{n}x") for n in range(6))
    gamma.events = [polymarket.with_props(game) for game in games]
    async with running("polymarket", clock, ["nba"]) as run:
        await until(lambda: len(run.events.of(GameListed)) == 6)
    assert int(gamma.asked("/keyset")[0].query["limit"]) * 300 * 3500 < 48 << 20
    assert "limit" not in run.link.error


def test_a_score_of_another_league_with_the_same_id_is_not_taken():
    feed = Feed(us_game(NOW - HOUR_NS))
    assert feed.play("scores", score("3-1", "2H", "70", league="kor")) == []
    assert feed.play("events nba", {"events": [us_game(NOW - HOUR_NS)]}).of(GameState) == []
    feed.play("events epl", {"events": polymarket.soccer_game(NOW - HOUR_NS, game_id=1)})
    (soccer,) = feed.play("scores", score("2-0", "2H", "70", league="epl")).of(GameState)
    (basketball,) = feed.play("scores", score("50-60", "Q3", "4:00", league="NBA")).of(GameState)
    assert (soccer.game[:3], soccer.home_score, basketball.game[:3], basketball.home_score) == ("epl", 2, "nba", 60)


@pytest.mark.parametrize("route", ["clob", "data"])
async def test_closing_prices_come_from_either_route(gamma, clock, route):
    gamma.events, gamma.closing[ANTS], gamma.history_routes = [us_game(clock.now_ns() - HOUR_NS)], 0.4, {route}
    async with running("polymarket", clock, ["nba"]) as run:
        (closing,) = await until(lambda: run.events.of(ClosingPrices))
    assert (closing.quotes[0].selection, closing.quotes[0].last) == ("away", 2.5)


async def test_the_loss_of_both_routes_is_reported(gamma, clock):
    gamma.events, gamma.history_routes = [us_game(clock.now_ns() - HOUR_NS)], set()
    async with running("polymarket", clock, ["nba"]) as run:
        damage = (await until(lambda: run.events.of(Damage)))[0]
    assert "before the start" in damage.cause and "404" in damage.detail


async def test_a_league_with_no_market_is_named(gamma, clock):
    gamma.events = [us_game(clock.now_ns() + HOUR_NS)]
    async with running("polymarket", clock, ["nba", "nfl", "afl", "quidditch"]) as run:
        notice = await until(lambda: run.events.of(FeedStatus) and run.events.of(FeedStatus)[-1].notice)
    assert set(notice.removeprefix("no market found for ").split(", ")) == {"nfl", "afl", "quidditch"}


def test_polymarkets_volume_is_on_its_quotes():
    game = us_game(NOW)
    game["markets"][0]["volumeNum"] = 15588.25
    assert Feed(game).play("market 1", polymarket.book(ANTS, [0.4], [0.42])).of(Prices)[0].quotes[0].volume == 15588.25


# Kalshi


def kalshi_game(start_ns=NOW - HOUR_NS):
    tape, contracts = Tape("kalshi"), kalshi.usual_contracts()
    tape.play("events nba GAME", kalshi.page(start_ns, contracts[kalshi.ALTON], contracts[kalshi.BRILL]))
    return tape


def test_a_score_that_kalshi_calls_delayed_is_in_doubt():
    tape = kalshi_game()
    for delayed in (True, False):
        details = kalshi.PLAYING | {"live_data_delayed": delayed}
        tape.play("scores", {"live_datas": [{"milestone_id": "m1", "details": details}]})
        assert ("delayed" in tape.heard.doubts().get("score", "")) == delayed


async def test_maintenance_withdraws_every_price_until_it_is_over(exchange, clock):
    exchange.start_ns = clock.now_ns() - HOUR_NS
    async with running("kalshi", clock, ["nba"]) as run:
        await until(lambda: backs(run.events))
        exchange.in_maintenance = True
        await until(lambda: "paused" in run.link.warning)
        assert not backs(run.events)
        assert set({one.market: one.status for one in run.events.of(MarketListed)}.values()) == {"suspended"}
        exchange.in_maintenance = False
        await until(lambda: backs(run.events) and not run.link.warning)


async def test_books_are_kept_fresh_before_the_game_with_no_key(exchange, clock):
    exchange.start_ns = clock.now_ns() + 5 * HOUR_NS
    async with running("kalshi", clock, ["nba"]) as run:
        await until(lambda: backs(run.events).get((TWO_WAY, "home")) == 1.25)
        exchange.tops[kalshi.BRILL], moved_ns = (0.48, 0.5), clock.now_ns()
        await until(lambda: backs(run.events)[TWO_WAY, "home"] == 2.0)
    assert run.events.of(Prices)[-1].ts_ns - moved_ns < MINUTE_NS
    assert run.events.quotes()[TWO_WAY, "home"].volume == 9120.25


@pytest.mark.parametrize("team", ["ATL", "DAL"])
def test_a_real_game_on_kalshis_socket_gives_the_best_prices_that_exact_sums_do(shared, team):
    """Each capture is one market out of a larger subscription, so its numbers have gaps until they are renumbered."""
    tickers = {code: f"KXNBAGAME-26MAR18ATLDAL-{code}" for code in ("ATL", "DAL")}
    lines = gzip.decompress((shared / "markets/raw" / f"{tickers[team]}.ndjson.gz").read_bytes()).splitlines()
    messages = [json.loads(line) for line in lines if line]
    tape, contracts = Tape("kalshi"), [kalshi.contract(ticker, code) for code, ticker in tickers.items()]
    tape.play("events nba GAME", kalshi.page(NOW - HOUR_NS, *contracts, home="DAL", away="ATL"))
    for message in messages[:2]:
        tape.play("socket", message)
    assert "missed" in tape.decoder.books.fault
    tape.lose("socket")
    book, number, checked = {}, 0, 0
    for message in messages:
        body = message["msg"]
        if message["type"] == "orderbook_snapshot":
            sides = {side: body.get(f"{side}_dollars_fp", ()) for side in ("yes", "no")}
            book = {side: {Decimal(p): Decimal(n) for p, n in levels} for side, levels in sides.items()}
        elif message["type"] == "orderbook_delta":
            levels, price = book[body["side"]], Decimal(body["price_dollars"])
            levels[price] = levels.get(price, 0) + Decimal(body["delta_fp"])
        if message["type"] != "trade":
            message["seq"] = number = number + 1
        for prices in tape.play("socket", message).of(Prices):
            yes, no = (max((p for p, size in book[side].items() if size), default=None) for side in ("yes", "no"))
            quote, checked = prices.quotes[0], checked + 1
            assert (quote.back, quote.lay) == pytest.approx((no and 1 / float(1 - no), yes and 1 / float(yes)))
        tape.heard.clear()
    assert checked > 5000 and not tape.decoder.books.fault


# ESPN


async def test_espn_refuses_our_name_and_the_error_says_what_to_set(clock, monkeypatch):
    async with Espn(clock) as server:
        point_at(monkeypatch, server)
        monkeypatch.delenv("INPLAY_USER_AGENT")
        async with running("espn", clock, ["nba"]) as run:
            assert "INPLAY_USER_AGENT" in await until(lambda: run.link.error)
    name = server.requests[0].headers["User-Agent"]
    assert name.startswith("inplay") and "http" not in name


# Betfair


async def test_betfairs_own_names_for_leagues_are_matched_and_the_rest_are_named(stream, clock):
    start_ns = clock.now_ns()
    stream.markets = [
        betfair.entry("1.1", start_ns, game="9001", competition="NCAAB Men Matches", eventType={"id": "7522"}),
        betfair.entry("1.2", start_ns, game="9002") | {"competition": {"id": "141", "name": "US Soccer"}},
    ]
    async with running("betfair", clock, ["ncaab", "mls", "uel"]) as run:
        await until(lambda: len(run.events.of(GameListed)) == 2)
    assert {listing.league for listing in run.events.of(GameListed)} == {"ncaab", "mls"}
    assert run.link.notice == "no market found for uel"


@pytest.mark.parametrize(
    ("code", "remedy"), [("BETTING_RESTRICTED_LOCATION", "country"), ("STRONG_AUTH_CODE_REQUIRED", "BETFAIR_CERT")]
)
async def test_a_login_that_fails_for_another_reason_does_not_blame_the_password(stream, clock, code, remedy):
    stream.login_error = code
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: run.link.state == "stopped")
    assert code in run.link.error and remedy in run.link.error and "PASSWORD" not in run.link.error


async def test_a_key_that_may_not_stream_is_told_so_in_betfairs_words(stream, clock):
    stream.markets, stream.stream_errors = [betfair.entry("1.1", clock.now_ns())], ["NOT_AUTHORIZED"]
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: run.link.state == "stopped")
    assert "not enabled for streaming" in run.link.error and "Betfair said: in {" in run.link.error
    assert betfair.KEY not in run.link.error


# API-Football


async def test_prices_stay_at_half_time_with_a_handicap_for_the_side_that_leads(clock, monkeypatch):
    async with apifootball.ApiFootball(clock) as server:
        point_at(monkeypatch, server)
        server.start_ns, server.short, server.score = clock.now_ns() - 50 * MINUTE_NS, "HT", (1, 0)
        async with running("apifootball", clock, ["epl"]) as run:
            await until(lambda: backs(run.events))
    assert backs(run.events)[spread("home", -0.25), "home"] == 2.7
    prices, listed = run.events.of(Prices)[0], run.events.of(MarketListed)[0]
    assert 40 <= (prices.ts_ns - prices.source_ns) / 1e9 <= listed.terms.stale_after_s - 15  # it outlasts one poll


def test_real_odds_at_half_time(shared):
    tape = Tape("apifootball", time_ns("2025-03-09T03:38:00Z"))
    tape.play("fixtures mls", captured(shared, "apifootball/fixtures_with_odds_2025-03-09.json"))
    heard = tape.play("odds", captured(shared, "apifootball/odds_live_2025-03-09.json"))
    assert {prices.game for prices in heard.of(Prices)} == {"1326271"}  # betting on the other is blocked
    shown = backs(heard)
    assert (shown[THREE_WAY, "home"], shown[spread("home", -1.5), "home"]) == (1.111, 1.725)
    assert tape.heard.of(Damage) == []


@pytest.mark.parametrize(
    ("name", "count", "statuses"),
    [
        ("fixtures_bundesliga_ns_pst", 71, {"pre"}),
        ("fixtures_live_all_2021-04-21", 55, {"live"}),
        ("fixtures_live_all_2024-10-23", 7, {"live"}),
        ("fixtures_live_all_2025-06-12", 6, {"live", "break"}),
        ("fixtures_ucl_penalties", 2, {"final"}),
        ("fixtures_with_odds_2025-02-26", 3, {"live"}),
        ("error_parameter", 0, set()),
    ],
)
def test_real_fixtures(shared, name, count, statuses):
    reply = json.loads(captured(shared, f"apifootball/{name}.json"))
    starts = {time_ns(one["fixture"]["date"]) for one in reply["response"]}
    for one in reply["response"]:
        one["league"]["id"] = 2
    tape = Tape("apifootball", min(starts, default=NOW))
    states = tape.play(" ".join(["fixtures ucl", *map(str, starts)]), reply).of(GameState)
    assert (len(states), {state.status for state in states}, tape.heard.of(Damage)) == (count, statuses, [])
    for state, one in zip(states, reply["response"], strict=True):
        ninety = one["score"]["fulltime"] if state.status == "final" else one["goals"]
        assert (state.home_score, state.away_score) == (ninety["home"], ninety["away"])
    if "with_odds" in name:
        tape.now_ns = time_ns("2025-02-26T16:35:10Z")
        tape.play("fixtures ucl", reply)
        heard = tape.play("odds", captured(shared, "apifootball/odds_live_2025-02-26.json"))
        assert len(heard.of(Prices)) == 3 and heard.of(Damage) == []


# The Odds API


@pytest.mark.parametrize(("goals", "offered"), [((1, 1), True), ((1, 0), False), (None, False)])
def test_a_bookmakers_soccer_handicap_in_play_is_taken_only_at_a_level_score(goals, offered):
    tape, match = Tape("oddsapi"), {"start_ns": NOW - HOUR_NS, "sport": "soccer_epl"}
    tape.play("scores epl", [oddsapi.match(**match, score=goals)])
    tape.play("odds epl", [oddsapi.match(**match, onebook=oddsapi.usual_books(NOW, line=0.5))])
    assert {market.kind for market, _ in backs(tape.heard)} == {"total", *["spread"] * offered}
    tape.play("scores epl", [oddsapi.match(**match, score=(2, 1))])
    assert {market.kind for market, _ in backs(tape.heard)} == {"total"}
