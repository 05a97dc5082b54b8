import pytest
from aiohttp import web

from feeds.live.clock import Clock
from models.events import SECOND_NS, ClosingPrices, GameState
from models.times import HOUR_NS, MINUTE_NS
from tests.feeds.tapes import afternoon, backs, errors, leaks, record_and_replay
from tests.servers.apifootball import KEY, ApiFootball, envelope
from tests.servers.base import point_at, running, until


@pytest.fixture
def clock():
    return afternoon(200)


@pytest.fixture
async def server(clock, monkeypatch):
    async with ApiFootball(clock) as server:
        server.start_ns = clock.now_ns() - 90 * MINUTE_NS
        point_at(monkeypatch, server)
        yield server


async def test_a_match_is_followed_to_its_result_and_then_costs_nothing(server, clock):
    async with running("apifootball", clock) as run:
        await until(lambda: backs(run.events) and run.events.of(ClosingPrices))
        server.short, server.score = "FT", (2, 1)
        await until(lambda: run.events.of(GameState)[-1].status == "final")
        polls = len(server.asked("/odds/live"))
        await clock.sleep(40)
    assert (run.events.of(GameState)[-1].home_score, backs(run.events)) == (2, {})
    assert (len(server.asked("/odds/live")), run.link.quota_left) == (polls, server.quota)


async def test_a_small_quota_is_spread_over_the_match(server, clock):
    server.quota, server.start_ns = 20, clock.now_ns() - MINUTE_NS
    async with running("apifootball", clock) as run:
        await until(lambda: backs(run.events))
        await clock.sleep(40)
    assert "INPLAY_APIFOOTBALL_BUDGET" in run.link.warning
    assert len(server.asked("/odds/live")) <= 2


async def test_the_minutes_limit_is_not_passed(server, clock):
    server.this_minute = 0
    async with running("apifootball", clock):
        await until(lambda: len(server.requests) > 1)
    assert server.times_ns[1] - server.times_ns[0] >= 59 * SECOND_NS


async def test_failures_are_retried_whatever_their_status(server, clock):
    server.script["/odds/live"] += [
        web.json_response(envelope(errors={"rateLimit": "Too many requests"})),
        web.Response(status=429),
        web.json_response({"message": KEY}, status=499),
        web.Response(text="{"),
        web.Response(status=204),
    ]
    async with running("apifootball", clock) as run:
        await until(lambda: backs(run.events))
    assert all(said in errors(run) for said in ("too many requests", "429", "499", "unreadable"))
    assert not leaks(run, KEY)


async def test_a_spent_quota_is_not_asked_again(server, clock):
    server.quota = 0
    async with running("apifootball", clock) as run:
        await until(lambda: run.link.warning == "the quota is spent")
        await clock.sleep(20)
    assert (len(server.requests), run.link.quota_left) == (1, 0)


async def test_a_refused_key_stops_the_feed_with_one_line(server, clock, monkeypatch):
    monkeypatch.setenv("INPLAY_APIFOOTBALL_KEY", "wr0ng-key-123")
    async with running("apifootball", clock) as run:
        await until(lambda: run.link.state == "stopped")
    assert run.link.error.startswith("the key was refused; set INPLAY_APIFOOTBALL_KEY")
    assert (len(server.requests), leaks(run, "wr0ng-key-123")) == (1, [])


@pytest.mark.parametrize(("path", "state"), [("/odds/live", "stopped"), ("/odds", "live")])
async def test_a_plan_must_cover_live_odds_but_not_earlier_ones(server, clock, path, state):
    server.script[path].append(web.json_response(envelope(errors={"plan": "Free plans do not have access"})))
    async with running("apifootball", clock) as run:
        await until(lambda: run.link.state == "stopped" or len(server.asked("/odds/live")) > 1)
        assert (run.link.state, len(server.asked(path))) == (state, 1)


async def test_an_earlier_runs_bet_gets_its_result(server, clock):
    server.start_ns, server.short = clock.now_ns() - 50 * HOUR_NS, "FT"
    async with running("apifootball", clock, unsettled=[("epl", server.start_ns)]) as run:
        assert (await until(lambda: run.events.of(GameState)))[0].status == "final"


@pytest.mark.parametrize("clock", [Clock()])
async def test_a_recording_replays_to_the_same_rows(server, data_dir, inplay):
    def play():
        return until(lambda: server.asked("/odds"))

    (game,) = await record_and_replay("apifootball", "epl", play, data_dir, inplay, [KEY], home_score=1)
    assert (game.home, game.home_score) == ("Northby", 1)
