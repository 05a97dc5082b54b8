"""Hockey, baseball and tennis, and leagues of which nothing is known, in each feed."""

import csv
import json

import msgspec
import pytest

from feeds.betfair.scores import Score, read_state
from feeds.common.states import match_format
from feeds.live.leagues import DEFAULT_LEAGUES, LEAGUES, choose_leagues, codes_of, rules_of
from feeds.live.reading import time_ns
from models.errors import InputError
from models.events import Damage, GameListed, GameState, MarketListed
from models.markets import REGULATION, SCORE, THREE_WAY, TWO_WAY, Market, spread, total
from models.sports import SPORTS
from models.times import HOUR_NS, MINUTE_NS
from tests.feeds.polymarket.tape import Feed
from tests.feeds.tapes import NOW, Tape, afternoon, backs, captured
from tests.servers import betfair, espn, kalshi, oddsapi
from tests.servers.base import Heard, point_at, running, until
from tests.servers.polymarket import Polymarket, event, market, score, soccer_game, token, us_game
from tracker.live.joiner import Joiner

START = NOW - HOUR_NS


def real(shared, name):
    return json.loads(captured(shared, f"more-sports/{name}.json"))


def fields(state, names):
    return tuple(getattr(state, name) for name in names.split())


def markets(heard):
    return {listed.market for listed in heard.of(MarketListed)}


# The table


def test_leagues_are_chosen_by_key_name_sport_or_a_venues_code():
    names = ["NBA", "premier league", "cfb", "nba", "hockey", "tennis", "KXMLBGAME", "cwbb", "KXLIIGAGAME", "pol"]
    keys = ["nba", "epl", "ncaaf", "nhl", "atp", "wta", "mlb", "ncaaw", "kxliigagame", "pol"]
    assert [league.key for league in choose_leagues(names)] == keys
    assert (len(choose_leagues(["soccer"])), choose_leagues([]), len(DEFAULT_LEAGUES)) == (8, DEFAULT_LEAGUES, 16)
    for name in ("", "no such league", "../x"):
        with pytest.raises(InputError, match="unknown league"):
            choose_leagues([name])


def test_each_code_leads_back_to_its_own_league_and_rules_agree_with_the_sports():
    for feed in ("polymarket", "kalshi"):
        astray = {key for key, code in codes_of(feed).items() if choose_leagues([code]) != (LEAGUES[key],)}
        assert astray <= {"marchmadness"}  # Polymarket's code for it is our key for the whole season
    for name, sport in SPORTS.items():
        assert not sport.has_clock or fields(sport, "periods period_s") == fields(rules_of(name), "periods period_s")


def test_every_league_in_polymarkets_real_list_has_a_row(shared):
    listed = {entry["sport"] for entry in json.loads(captured(shared, "polymarket/gamma/sports_list.json"))}
    assert listed == set(codes_of("polymarket").values())


@pytest.mark.parametrize(
    ("league", "tournament", "expected"),
    [
        ("atp", "ATP Basel", (3, "tiebreak7")),
        ("atp", "Wimbledon Round 1", (5, "tiebreak10")),
        ("wta", "US Open", (3, "tiebreak10")),
        ("atp", "Australian Open, Qualification", (3, "tiebreak10")),
        ("atp", "Next Gen Finals", (None, None)),
        ("atp", "", (None, None)),
    ],
)
def test_a_matchs_format_follows_its_tournament(league, tournament, expected):
    assert match_format(league, tournament) == expected


# Polymarket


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


# ESPN


def test_real_hockey_and_baseball_on_espn(shared):
    hockey = Tape("espn").play("scoreboard nhl 20220925", real(shared, "espn/nhl_scoreboard_2022-09"))
    assert [fields(state, "status home_score period elapsed_s playoff") for state in hockey.of(GameState)[:2]] == [
        ("final", 3, 4, 3900, False),
        ("live", 1, 3, 3057, False),
    ]
    baseball = Tape("espn").play("scoreboard mlb 20220917", real(shared, "espn/mlb_scoreboard_2022-09"))
    assert [fields(state, "status period half outs bases elapsed_s") for state in baseball.of(GameState)[:3]] == [
        ("final", 9, None, None, None, None),
        ("live", 9, "top", 2, 1, None),
        ("live", 5, "bottom", 2, 3, None),
    ]
    assert hockey.of(Damage) == baseball.of(Damage) == []


@pytest.mark.parametrize(("season", "left_s", "elapsed_s"), [(2, 240, 3660), (3, 240, 4560), (3, 1140, 3660)])
def test_hockeys_overtime_is_longer_in_the_playoffs(season, left_s, elapsed_s):
    game = espn.game(START, score=(2, 2), period=4, clock=left_s) | {"season": {"type": season}}
    assert Tape("espn").play("scoreboard nhl 20270102", {"events": [game]}).of(GameState)[0].elapsed_s == elapsed_s


@pytest.mark.parametrize(
    ("league", "now", "match", "names", "expected"),
    [
        ("wta", "2023-12-13T12:00Z", "140276", "status home_score ending winner", ("final", None, "retired", "away")),
        ("wta", "2023-12-14T14:00Z", "141083", "status ending winner", ("void", "walkover", "away")),
        ("wta", "2023-12-16T16:00Z", "140272", "status home_score server", ("live", 0, "away")),
        ("wta", "2024-07-27T12:00Z", "147786", "status home_score away_score best_of", ("final", 0, 2, 3)),
        ("atp", "2024-07-28T19:30Z", "147737", "period home_games away_games sets", (3, 2, 1, ((3, 6), (7, 6)))),
    ],
)
def test_real_tennis_on_espn(shared, league, now, match, names, expected):
    heard = Tape("espn", time_ns(now)).play(f"scoreboard {league} 0", real(shared, "espn/tennis_events_2023_2024"))
    assert fields({state.game: state for state in heard.of(GameState)}[match], names) == expected
    assert not heard.of(Damage) and not any("/" in listing.home for listing in heard.of(GameListed))


# Kalshi


def kalshi_state(tape, details):
    return tape.play("scores", {"live_datas": [{"milestone_id": "m1", "details": details}]}).of(GameState)[0]


def kalshi_teams(series, suffix=kalshi.GAME):
    return [kalshi.contract(f"{series}-{suffix}-{name[:3].upper()}", name) for name in ("Alton", "Brill")]


def kalshi_match(first="a", second="b", **details):
    tape, players = Tape("kalshi"), kalshi_teams("KXATPMATCH")
    for one, player in zip(players, (first, second), strict=True):
        one["custom_strike"] = {"tennis_competitor": player}
    page = kalshi.page(START, *players)
    page["milestones"][0]["details"] = {"first_competitor_id": first, "second_competitor_id": second, **details}
    tape.play("events atp MATCH", page)
    return tape


def test_hockey_and_baseball_on_kalshi():
    tape = Tape("kalshi")
    tape.play("events nhl GAME", kalshi.page(START, *kalshi_teams("KXNHLGAME")))
    assert fields(kalshi_state(tape, kalshi.PLAYING), "period elapsed_s") == (3, 3449)
    tape = Tape("kalshi")
    tape.play("events mlb GAME", kalshi.page(START, *kalshi_teams("KXMLBGAME")))
    details = kalshi.PLAYING | {"inning": 7, "inning_half": 2, "outs": 1, "bases": [True, False, True]}
    assert fields(kalshi_state(tape, details), "period half outs bases elapsed_s") == (7, "bottom", 1, 5, None)


def test_the_games_of_a_doubleheader_on_kalshi_are_placed_by_their_tickers():
    tape = Tape("kalshi")
    for number in (1, 2):
        page = kalshi.page(NOW + number * HOUR_NS, *kalshi_teams("KXMLBGAME", f"{kalshi.GAME}G{number}"))
        page["milestones"][0] |= {"id": f"m{number}", "details": None}
        tape.play("events mlb GAME", page)
    assert [listing.home for listing in tape.heard.of(GameListed)] == ["Brill", "Brill"]


def test_tennis_markets_and_a_retirement_on_kalshi():
    tape, game = kalshi_match(), kalshi.GAME
    first = {"custom_strike": {"tennis_competitor": "a"}}
    for kind, contract in {
        "GTOTAL": kalshi.contract(f"KXATPGTOTAL-{game}-23", None, 22.5),
        "GSPREAD": kalshi.contract(f"KXATPGSPREAD-{game}-ALT4", None, 3.5) | first,
        "EXACTMATCH": kalshi.contract(f"KXATPEXACTMATCH-{game}-BRI21"),
        "SETWINNER": kalshi.contract(f"KXATPSETWINNER-{game}-2-ALT") | first,
    }.items():
        tape.play(f"events atp {kind}", kalshi.page(START, contract))
    sets = Market("moneyline", period="second_set")
    assert markets(tape.heard) == {TWO_WAY, total(22.5, "games"), spread("home", -3.5, "games"), SCORE, sets}
    assert [one.selections for one in tape.heard.of(MarketListed) if one.market == SCORE] == [("1-2",)]
    games = {"competitor1_round_scores": [{"score": 2}], "competitor2_round_scores": [{"score": 4}]}
    details = {"widget_status": "finished", "match_status": "retired", "winner": "b", **games}
    state = kalshi_state(tape, details | {"competitor1_id": "b", "competitor2_id": "a"})
    assert fields(state, "status ending winner home_score home_games") == ("final", "retired", "away", None, 4)


def test_real_tennis_on_kalshi(shared):
    milestone = real(shared, "kalshi/tennis_milestone_2026-10-24")["milestones"][0]["details"]
    found = []
    for report in real(shared, "kalshi/tennis_live_data_2026-10-24")["live_datas"]:
        details = report["details"]
        known = {name: milestone[name] for name in ("best_of", "tournament_name", "round")}
        found.append(kalshi_state(kalshi_match(details["competitor1_id"], details["competitor2_id"], **known), details))
    assert [
        fields(state, "status home_score home_games away_games home_points away_points server") for state in found
    ] == [
        ("live", 1, 0, 0, "0", "0", "away"),
        ("live", 0, 3, 5, "40", "AD", "away"),
        ("live", 0, 5, 4, "15", "30", "home"),
        ("pre", None, None, None, None, None, None),
    ]
    assert {fields(state, "best_of final_set") for state in found} == {(3, "tiebreak7")}


def test_real_baseball_and_hockey_contracts_on_kalshi(shared):
    tape, listed = Tape("kalshi"), real(shared, "kalshi/mlb_and_ncaaf_events_2026-08")["events"]
    _, winner, totals, spreads = listed
    milestone = {
        "id": "m1",
        "start_date": "2027-01-02T19:00Z",
        "related_event_tickers": [e["event_ticker"] for e in listed],
    }
    for kind, one in (("GAME", winner), ("TOTAL", totals)):
        tape.play(f"events mlb {kind}", {"events": [one, spreads], "milestones": [milestone]})
    assert fields(tape.heard[0], "home away") == ("San Diego", "Houston")
    assert {TWO_WAY, total(1.5), total(8.5)} <= markets(tape.heard)
    assert tape.heard.of(MarketListed)[0].terms.fee_rate == 0.035

    milestone = real(shared, "kalshi/nhl_milestone_2026-10") | {"start_date": "2027-01-02T19:00Z"}
    (line,), (settled,) = (
        real(shared, f"kalshi/nhl_{name}")["markets"] for name in ("spread_2026-09", "total_settled_2026-06")
    )
    sides = {"PIT": milestone["details"]["away_team_id"], "UTA": milestone["details"]["home_team_id"]}
    line["custom_strike"] = {"hockey_team": sides["UTA"]}
    teams = [
        kalshi.contract(f"KXNHLGAME-26OCT19PITUTA-{c}", c) | {"custom_strike": {"hockey_team": i}}
        for c, i in sides.items()
    ]
    tape = Tape("kalshi")
    for kind, contracts in (("GAME", teams), ("SPREAD", [line]), ("TOTAL", [settled])):
        one = {"event_ticker": f"KXNHL{kind}-26OCT19PITUTA", "markets": contracts}
        tape.play(f"events nhl {kind}", {"events": [one], "milestones": [milestone]})
    assert markets(tape.heard) == {TWO_WAY, spread("home", -2.5), total(9.5)}
    assert tape.heard.of(MarketListed)[-1].results and not tape.heard.of(Damage)


@pytest.mark.parametrize("name", ["KXLIIGAGAME", "liiga"])
async def test_a_league_with_no_row_is_followed_on_kalshi(monkeypatch, name):
    clock = afternoon(40)
    async with kalshi.Kalshi(clock) as server:
        point_at(monkeypatch, server)
        server.start_ns, server.contracts = clock.now_ns(), {one["ticker"]: one for one in kalshi_teams("KXLIIGAGAME")}
        server.tops = dict.fromkeys(server.contracts, (0.48, 0.5))
        async with running("kalshi", clock, [name]) as run:
            await until(lambda: backs(run.events))
    assert fields(run.events.of(GameListed)[0], "league home") == (name.lower(), "Brill")
    assert backs(run.events) == {(TWO_WAY, "home"): 2.0, (TWO_WAY, "away"): 2.0}


# The Odds API and Betfair


def test_a_three_way_in_hockey_is_on_sixty_minutes():
    three = oddsapi.book("h2h", NOW, (oddsapi.HOME, 2.2), ("Draw", 4.0), (oddsapi.AWAY, 3.0))
    game = oddsapi.match(START, "icehockey_nhl", europe=[three], america=oddsapi.usual_books(NOW, 1.5))
    assert markets(Tape("oddsapi").play("odds nhl", [game])) >= {REGULATION, TWO_WAY, spread("home", -1.5)}


def test_betfairs_real_tennis_files_list_as_tennis(shared, inplay):
    status, out, _ = inplay("replay", shared / "inplay/more-sports/betfair", "--headless")
    assert status == 0 and " tennis " in out and "Norrie v Ruud" in out
    periods = inplay("query", "select distinct market, period from quotes order by 2", "--format", "csv")[1]
    assert periods.split()[1:] == ["moneyline,fourth_set", "moneyline,full"]


def test_betfairs_real_tennis_score(shared):
    (listed,) = msgspec.convert(real(shared, "betfair/tennis_score_2017"), list[Score], strict=False)
    state = read_state(listed, {4729711: "away", 8792467: "home"}, NOW)
    assert fields(state, "home_games away_games home_points away_points") == (2, 1, "40", "30")


@pytest.mark.parametrize("answers", [True, False])
async def test_tennis_on_betfair_has_scores_if_that_service_answers(monkeypatch, tmp_path, answers):
    clock = afternoon(40)
    async with betfair.Betfair(clock, tmp_path) as server:
        point_at(monkeypatch, server)
        server.markets = [
            betfair.entry("1.1", clock.now_ns() - HOUR_NS, competition="ATP Basel", eventType={"id": "2"})
        ]
        values = {"player1": "7", "player2": "8", "player1SetsWon": "1", "player2SetsWon": "0"}
        server.scores = [{"eventId": "900", "eventStatus": "IN_PROGRESS", "values": values}] * answers
        async with running("betfair", clock, ["atp"]) as run:
            await until(lambda: backs(run.events) and (run.events.of(GameState) or "scores" not in run.link.parts))
    assert run.events.of(GameListed)[0].sport == "tennis" and not run.link.error
    assert {fields(state, "home_score best_of") for state in run.events.of(GameState)} == (
        {(1, 3)} if answers else set()
    )
