import json

import pytest
from aiohttp import web

from feeds.espn.decoder import EspnDecoder
from feeds.espn.transport import eastern_day
from feeds.live.reading import time_ns
from models.events import SECOND_NS, ClosingPrices, Damage, Frame, GameListed, GameReleased, GameState, Prices
from models.markets import THREE_WAY, TWO_WAY, spread, total
from models.times import HOUR_NS, MINUTE_NS
from tests.feeds.tapes import NOW, captured
from tests.servers.base import Heard, mutations, point_at, running, until
from tests.servers.clock import FastClock
from tests.servers.espn import LINE, Espn, game
from tracker.engine import Engine
from tracker.live.joiner import Joiner
from tracker.live.pipeline import Pipeline


def board(league, *events):
    return Frame(NOW, "espn", f"scoreboard {league} 20270102", json.dumps({"events": events}).encode())


def read(league, *events, decoder=None):
    return Heard((decoder or EspnDecoder()).decode(board(league, *events)))


def state_of(league, *args, **fields):
    return read(league, game(NOW, *args, **fields)).of(GameState)[0]


def play(team, second, **flags):
    return {"team": {"id": team}, "clock": {"value": second}, **flags}


def test_sides_come_from_the_label_and_not_from_order():
    event = game(NOW, score=(58, 50), home="Foxes", away="Owls")
    first = read("nba", event)
    event["competitions"][0]["competitors"].reverse()
    assert read("nba", event) == first
    assert (first[0].home, first[0].start_ns, first[1].home_score - first[1].away_score) == ("Foxes", NOW, 8)


@pytest.mark.parametrize(
    ("league", "name", "status", "expected"),
    [
        ("nfl", "IN_PROGRESS", {"period": 3, "clock": 245.0}, ("live", 2455)),
        ("nba", "IN_PROGRESS", {"period": 4, "displayClock": "41.5"}, ("live", 2838.5)),
        ("ncaab", "IN_PROGRESS", {"period": 2, "displayClock": "4:05"}, ("live", 2155)),
        ("afl", "IN_PROGRESS", {"period": 2, "clock": 300}, ("live", None)),
        ("nfl", "HALFTIME", {"period": 2, "clock": 0}, ("break", 1800)),
        ("nfl", "SCHEDULED", {"period": 1, "clock": 900}, ("pre", None)),
        ("nfl", "NEVER_SEEN_BEFORE", {"period": 1, "clock": 800}, ("live", 100)),
        ("nfl", "RAIN_DELAY", {"period": 1, "clock": 800}, ("suspended", 100)),
        ("epl", "SECOND_HALF", {"period": 2, "clock": 5400, "displayClock": "90'+8'"}, ("live", 5880)),
        ("epl", "POSTPONED", {"clock": 0}, ("void", None)),
    ],
)
def test_status_and_clock(league, name, status, expected):
    state = state_of(league, name, **status)
    assert (state.status, state.elapsed_s) == expected
    assert (state.home_score is None) == (state.status in ("pre", "void"))


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        ({"down": 2, "distance": 7, "yardLine": 65, "possession": "1"}, ("away", 2, 7, 65)),
        ({"down": 2, "distance": 7, "yardLine": 65, "possession": "2"}, ("home", 2, 7, 35)),
        ({"down": 2, "distance": 7, "yardLine": 65}, (None,) * 4),
        ({"down": -1, "yardLine": 35, "possession": "2"}, (None,) * 4),
        ({}, (None,) * 4),
    ],
)
def test_the_ball(situation, expected):
    state = state_of("nfl", period=3, clock=245, situation=situation)
    assert (state.possession, state.down, state.to_go, state.yards_to_goal) == expected


def test_a_goal_or_card_can_be_taken_back():
    decoder, details = EspnDecoder(), [play("2", 600, redCard=True), play("1", 700, scoringPlay=True)]
    first = read("epl", game(NOW, score=(0, 1), period=1, details=details), decoder=decoder)[-1]
    second = read("epl", game(NOW, period=1, details=[]), decoder=decoder)[-1]
    assert [(state.home_reds, state.away_reds, state.away_score) for state in (first, second)] == [(1, 0, 1), (0, 0, 0)]


def test_the_result_is_the_score_at_ninety_minutes():
    own_goal = play("2", 5400, scoringPlay=True, ownGoal=True, athletesInvolved=[{"team": {"id": "1"}}])
    goals = [play("1", 100, scoringPlay=True), own_goal, play("1", 6000, scoringPlay=True)]
    goals += [play("2", 6500, scoringPlay=True), play("2", 7200, scoringPlay=True, shootout=True)]
    state = state_of("ucl", "FINAL_PEN", (2, 2), period=5, details=goals)
    assert (state.status, state.home_score, state.away_score) == ("final", 1, 1)
    assert state_of("ucl", "FINAL_AET", (3, 2), period=4, details=[]).home_score is None


def test_the_line_from_before_the_start_is_a_prior_and_never_a_price():
    decoder, in_play = EspnDecoder(), LINE | {"provider": {"id": "200"}, "total": None}
    assert not read("nba", game(NOW, "SCHEDULED", odds=[None, in_play, LINE]), decoder=decoder).of(
        ClosingPrices | Prices
    )
    (closing,) = read("nba", game(NOW, period=1, clock=700), decoder=decoder).of(ClosingPrices | Prices)
    assert {(quote.market, quote.selection): round(quote.back, 3) for quote in closing.quotes} == {
        (TWO_WAY, "home"): 1.5,
        (TWO_WAY, "away"): 2.5,
        (spread("home", -4.5), "home"): 1.909,
        (spread("home", -4.5), "away"): 2.0,
        (total(220.5), "over"): 1.8,
        (total(220.5), "under"): 2.05,
    }


def test_a_flat_line_with_a_price_off():
    flat = {
        "homeTeamOdds": {"moneyLine": "OFF", "spreadOdds": -110.0},
        "awayTeamOdds": {"moneyLine": 150, "spreadOdds": 100},
    }
    (closing,) = read("nfl", game(NOW, odds=[flat | {"spread": "PK"}])).of(ClosingPrices)
    assert [quote.market for quote in closing.quotes] == [spread("home", 0)] * 2


def test_an_old_score_is_doubted_and_games_are_released():
    decoder = EspnDecoder()
    heard = read("nba", game(NOW, period=1), game(NOW, "FINAL", id="402"), decoder=decoder)
    heard += decoder.advance(NOW + 31 * SECOND_NS)
    assert list(heard.doubts()) == ["score"]
    heard += read("nba", game(NOW, period=1), decoder=decoder)
    assert heard.doubts() == {}
    assert Heard(decoder.advance(NOW + 11 * MINUTE_NS)).of(GameReleased)[0].game == "402"
    assert read("nba", game(NOW, "FINAL", id="402"), decoder=decoder) == []
    assert decoder.advance(NOW + 2 * HOUR_NS) == [GameReleased(NOW + 2 * HOUR_NS, "401")]


@pytest.mark.parametrize("league", ["nfl", "epl"])
def test_damaged_scoreboards_give_sound_events_or_damage(league):
    situation = {"down": 2, "distance": 7, "yardLine": 65, "possession": "1"}
    event = game(
        NOW,
        period=2,
        clock=245,
        displayClock="58'",
        odds=[LINE],
        situation=situation,
        details=[play("1", 5, redCard=True)],
    )
    heard = Heard()
    for payload in mutations({"events": [event]}, 300, seed=2):
        if tick := Pipeline(Joiner({})).tick(Frame(NOW, "espn", f"scoreboard {league} 20270102", payload)):
            Engine().process(tick)
            heard += tick
    assert heard.of(Damage)
    assert all(1 < quote.back < 1e6 for closing in heard.of(ClosingPrices) for quote in closing.quotes)
    assert all(
        0 <= (state.elapsed_s or 0) < 1e5 and 0 <= (state.home_score or 0) < 1000 for state in heard.of(GameState)
    )


def real_board(shared, name, league):
    heard = Heard(EspnDecoder().decode(Frame(NOW, "espn", f"scoreboard {league} 0", captured(shared, f"espn/{name}"))))
    names = {listed.game: listed.home for listed in heard.of(GameListed)}
    return heard, {names[state.game]: state for state in heard.of(GameState)}


def test_every_real_scoreboard_is_read_whole(shared):
    paths = [*(shared / "inplay/espn/scoreboard").iterdir(), *(shared / "inplay/espn/worldcup").iterdir()]
    for path in paths:
        name, league = f"{path.parent.name}/{path.name}", path.name.partition("_")[0]
        heard, _ = real_board(shared, name, league if league in ("nba", "nfl", "ncaaf") else "epl")
        assert (len(heard.of(GameState)), heard.of(Damage)) == (
            len(json.loads(captured(shared, f"espn/{name}"))["events"]),
            [],
        )
    assert len(paths) == 27


def test_real_states_and_lines(shared):
    celtics = real_board(shared, "scoreboard/nba_2026_live.json", "nba")[1]["Boston Celtics"]
    assert (celtics.home_score, celtics.away_score, celtics.elapsed_s) == (87, 92, 2880 - 521)
    heard, _ = real_board(shared, "scoreboard/soccer_all_2026_post_postponed.json.gz", "epl")
    (postponed,) = [listed.game for listed in heard.of(GameListed) if listed.away == "Crystal Palace"]
    assert [state.status for state in heard.of(GameState) if state.game == postponed] == ["void"]
    heard, states = real_board(shared, "worldcup/20260702T012927Z.json.gz", "epl")
    assert (states["Belgium"].home_score, states["Belgium"].away_score) == (2, 2)  # 3-2 after extra time
    assert [quote.back for quote in heard.of(ClosingPrices)[0].quotes if quote.market == THREE_WAY] == pytest.approx(
        [1 + 100 / 270, 5, 8.5]
    )


@pytest.mark.parametrize(
    ("name", "league", "markets"),
    [("soccer_2026_live", "epl", 3), ("ncaaw_2025_live_with_odds", "ncaab", 2), ("nba_2025_live", "nba", 0)],
)
def test_real_summaries(shared, name, league, markets):
    decoder = EspnDecoder()
    read(league, game(NOW), decoder=decoder)
    events = decoder.decode(Frame(NOW, "espn", "summary 401", captured(shared, f"espn/summary/{name}.json.gz")))
    assert len({quote.market for closing in events for quote in closing.quotes}) == markets


def test_a_late_game_is_filed_under_the_day_before():
    assert eastern_day(time_ns("2027-01-03T03:30Z")) == "20270102"


@pytest.fixture
async def server(monkeypatch):
    async with Espn(FastClock(100)) as server:
        point_at(monkeypatch, server)
        yield server


async def test_a_whole_college_list_and_a_late_games_line_are_fetched(server):
    now_ns, games = server.clock.now_ns(), server.games["mens-college-basketball"]
    games += [game(now_ns + HOUR_NS, "SCHEDULED", home=f"H{n}x", away=f"A{n}x", id=str(n)) for n in range(60)]
    games.append(game(now_ns - 7 * HOUR_NS, period=2, clock=100))
    server.pickcenter = [LINE]
    async with running("espn", server.clock, ["ncaab"]) as run:
        await until(lambda: run.events.of(ClosingPrices) and len(run.events.of(GameListed)) == 61)
        games[-1] = game(now_ns - 7 * HOUR_NS, "FINAL", (70, 60), period=2)
        await until(lambda: any(state.home_score == 70 for state in run.events.of(GameState)))
    assert len(server.asked("/summary")) == 1


async def test_a_403_is_reported_and_waited_out_for_minutes(server):
    server.clock.speed = 600
    server.script["/basketball/nba/scoreboard"].append(web.Response(status=403, text="<html>"))
    async with running("espn", server.clock, ["nba"]) as run:
        await until(lambda: run.link.messages)
    assert "refused the request (HTTP 403)" in run.link.error
    assert server.times_ns[1] - server.times_ns[0] >= 300 * SECOND_NS


async def test_a_game_with_an_open_bet_is_looked_up_days_later(server):
    start_ns = server.clock.now_ns() - 72 * HOUR_NS
    server.games["nba"].append(game(start_ns, "FINAL", (101, 99), period=4))
    async with running("espn", server.clock, ["nba"], unsettled=[("nba", start_ns)]) as run:
        assert (await until(lambda: run.events.of(GameState)))[0].home_score == 101
