import pytest
from aiohttp import web

from feeds.live.clock import Clock
from models.events import SECOND_NS, ClosingPrices, Damage, GameListed, GameState
from models.markets import TWO_WAY, spread
from models.times import HOUR_NS
from tests.feeds.tapes import afternoon, backs, errors, leaks, record_and_replay
from tests.servers.base import point_at, running, until
from tests.servers.oddsapi import KEY, OddsApi, failure

ODDS = "/v4/sports/basketball_nba/odds"


@pytest.fixture
def clock():
    return afternoon(200)


@pytest.fixture
async def server(clock, monkeypatch):
    async with OddsApi(clock) as server:
        server.start_ns, server.score = clock.now_ns() - HOUR_NS, (58, 50)
        point_at(monkeypatch, server)
        yield server


def times_ns(server, path):
    return [at_ns for request, at_ns in zip(server.requests, server.times_ns, strict=True) if request.path == path]


async def test_a_game_is_followed_to_its_result_and_only_its_league_costs_credits(server, clock):
    async with running("oddsapi", clock, ["nba", "nfl"]) as run:
        await until(lambda: run.events.of(ClosingPrices) and (TWO_WAY, "home") in backs(run.events))
        server.line = 6.5
        await until(lambda: (spread("home", -6.5), "home") in backs(run.events))
        assert (spread("home", -4.5), "home") not in backs(run.events)
        server.completed = True
        await until(lambda: run.events.of(GameState)[-1].status == "final")
        assert run.link.quota_left == server.credits
    first, second, *_ = times_ns(server, ODDS)
    assert second - first >= 40 * SECOND_NS
    assert {request.path.rpartition("/")[2] for request in server.requests if "nfl" in request.path} == {"events"}


async def test_the_free_plan_is_polled_slowly_and_says_so(server, clock):
    server.credits = 500
    async with running("oddsapi", clock, ["nba"]) as run:
        await until(lambda: backs(run.events))
        await clock.sleep(45)
        assert (run.link.state, "set INPLAY_ODDSAPI_BUDGET" in run.link.warning) == ("lagging", True)
    assert server.credits >= 492
    assert not [request for request in server.requests if "historical" in request.path]


async def test_a_budget_is_never_overspent(server, clock, monkeypatch):
    monkeypatch.setenv("INPLAY_ODDSAPI_BUDGET", "5")
    async with running("oddsapi", clock, ["nba"]) as run:
        await until(lambda: "budget is spent" in run.link.warning)
        await clock.sleep(60)
    assert server.credits == 19_996


async def test_history_is_asked_for_once_if_the_plan_lacks_it(server, clock):
    server.paid = False
    async with running("oddsapi", clock, ["nba"]) as run:
        await until(lambda: len(times_ns(server, ODDS)) > 1)
        assert run.link.state == "live"
    assert len([request for request in server.requests if "historical" in request.path]) == 1


async def test_failures_are_retried_and_never_show_the_key(server, clock):
    server.script[ODDS] += [
        web.json_response({"error_code": "EXCEEDED_FREQ_LIMIT"}, status=429, headers={"Retry-After": "25"}),
        failure(500, "OOPS", f"GET /odds?apiKey={KEY}"),
        web.Response(text=f"<html>{KEY}"),
        web.Response(status=302, headers={"Location": f"{server.url}/moved?apiKey={KEY}"}),
    ]
    async with running("oddsapi", clock, ["nba"]) as run:
        await until(lambda: backs(run.events))
    first, second, *_ = times_ns(server, ODDS)
    assert second - first >= 25 * SECOND_NS
    assert run.events.of(Damage)
    assert "[hidden]" in errors(run)
    assert (leaks(run, KEY), server.asked("/moved")) == ([], [])


@pytest.mark.parametrize(
    ("settings", "reply", "line"),
    [
        ({"KEY": "wr0ng-key-123"}, None, "the key was refused (INVALID_KEY); set INPLAY_ODDSAPI_KEY"),
        ({"KEY": ""}, None, "set INPLAY_ODDSAPI_KEY"),
        ({"MARKETS": "h2h_q1"}, None, "INPLAY_ODDSAPI_MARKETS may hold only"),
        ({"REGIONS": "us uk"}, None, "INPLAY_ODDSAPI_REGIONS is not a list"),
        ({}, (401, "OUT_OF_USAGE_CREDITS"), "the quota of credits is spent"),
        ({}, (422, "INVALID_REGION"), "the request was refused (INVALID_REGION); check INPLAY_ODDSAPI_REGIONS"),
    ],
)
async def test_a_refusal_stops_the_feed_with_one_line(server, clock, monkeypatch, settings, reply, line):
    for name, value in settings.items():
        monkeypatch.setenv(f"INPLAY_ODDSAPI_{name}", value)
    server.script[ODDS] += [failure(*reply)] if reply else []
    async with running("oddsapi", clock, ["nba"]) as run:
        await until(lambda: run.link.state == "stopped")
    assert run.link.error.startswith(line)
    assert not leaks(run, KEY, "wr0ng-key-123")


async def test_an_unknown_league_does_not_stop_the_others(server, clock):
    server.script["/v4/sports/aussierules_afl/events"].append(failure(404, "UNKNOWN_SPORT"))
    async with running("oddsapi", clock, ["afl", "nba"]) as run:
        await until(lambda: backs(run.events))
        assert run.link.error == ""


async def test_an_earlier_runs_bet_gets_its_result(server, clock):
    server.start_ns, server.completed = clock.now_ns() - 30 * HOUR_NS, True
    async with running("oddsapi", clock, ["nba"], unsettled=[("nba", server.start_ns)]) as run:
        state = (await until(lambda: run.events.of(GameState)))[0]
    assert (state.status, state.home_score, len(run.events.of(GameListed))) == ("final", 58, 1)


@pytest.mark.parametrize("clock", [Clock()])
async def test_a_recording_replays_to_the_same_rows(server, data_dir, inplay):
    def play():
        return until(lambda: len(server.asked("/odds")) > 1)

    (game,) = await record_and_replay("oddsapi", "nba", play, data_dir, inplay, [KEY], home_score=58)
    assert (game.home, game.home_score) == ("Brill Bears", 58)
