import asyncio
import gzip
import json
from email.utils import formatdate
from urllib.parse import quote

import pytest
from aiohttp import web

from feeds.live import http, sockets
from feeds.live.link import Link, backoff_s
from feeds.live.protocols import Refused, Retry
from feeds.live.reading import countdown_s, match_clock_s, played_s, time_ns
from feeds.live.secrets import Secrets
from feeds.live.sockets import pump
from models.events import SECOND_NS, FeedStatus
from models.sports import NBA, NFL
from tests.servers.base import Server, running, until
from tests.servers.clock import FastClock

KEY = 'k3y/with+odd "signs"'


class Echo(Server):
    def routes(self):
        async def echo(request):
            return web.json_response({"url": str(request.rel_url), "key": request.query.get("apiKey")})

        async def socket(request):
            socket = web.WebSocketResponse()
            await socket.prepare(request)
            async for message in socket:
                await socket.send_str(message.data * 2)
            return socket

        return [web.get("/data", echo), web.get("/elsewhere", echo), web.get("/socket", socket)]


@pytest.fixture
async def server(monkeypatch):
    async with Echo(FastClock(200)) as server:
        monkeypatch.setenv("INPLAY_ESPN_KEY", KEY)
        yield server


def polling(server, key="INPLAY_ESPN_KEY"):
    """A transport that sends its key in the URL, run under the name of a registered feed."""

    def start(link, decoder):
        client, secret = http.Http(link, key=key), link.secret("KEY")

        async def poll():
            while True:
                link.emit(f"summary {secret}", (await client.get(f"{server.url}/data", {"apiKey": secret})).body)
                await link.clock.sleep(10)

        link.spawn("poll", poll)

    return running("espn", server.clock, transport=start)


def states(run):
    return [status.state for status in run.events.of(FeedStatus)]


def test_backoff_doubles_to_a_cap_with_jitter():
    for failures, most in [(1, 0.5), (2, 1), (4, 4), (7, 30), (10_000, 30)]:
        waits = [backoff_s(failures) for _ in range(50)]
        assert most / 2 <= min(waits) < max(waits) <= most


@pytest.mark.parametrize("form", ["seconds", "date", "body"])
async def test_retry_after_is_honoured(server, form):
    date = formatdate(server.clock.now_ns() / SECOND_NS + 200, usegmt=True)
    headers = {"seconds": {"Retry-After": "90"}, "date": {"Retry-After": date}, "body": {}}[form]
    server.script["/data"].append(web.json_response({"retry_after_seconds": 90}, status=429, headers=headers))
    began_ns = server.clock.now_ns()
    async with polling(server) as run:
        await until(lambda: run.link.messages)
    assert server.times_ns[1] - began_ns >= 90 * SECOND_NS
    assert states(run) == ["connecting", "down", "live"]


async def test_bad_replies_are_each_survived(server, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 1 << 20)
    server.script["/data"] += [
        web.Response(status=503, text="<html>busy</html>"),
        web.Response(body=gzip.compress(b" " * (2 << 20)), headers={"Content-Encoding": "gzip"}),
        web.Response(body=b"not gzip", headers={"Content-Encoding": "gzip"}),
        web.Response(status=302, headers={"Location": "/elsewhere"}),
    ]
    async with polling(server) as run:
        await until(lambda: run.link.messages)
    errors = [status.error for status in run.events.of(FeedStatus) if status.state == "down"]
    for error, words in zip(errors, ["HTTP 503", "over the limit of 1 MB", "bad reply", "HTTP 302"], strict=True):
        assert words in error
    assert not server.asked("/elsewhere")


async def test_a_refused_key_stops_the_feed_and_says_where_to_set_it(server):
    server.script["/data"].append(web.Response(status=401))
    async with polling(server) as run:
        await until(lambda: run.link.state == "stopped")
    assert run.link.error == "the key was refused (HTTP 401); set INPLAY_ESPN_KEY in the environment"
    assert len(server.requests) == 1


async def test_a_missing_key_or_bad_address_stops_the_feed_before_any_request(server, monkeypatch):
    monkeypatch.delenv("INPLAY_ESPN_KEY")
    async with polling(server) as run:
        assert await until(lambda: run.link.error) == "set INPLAY_ESPN_KEY in the environment"
    monkeypatch.setenv("INPLAY_ESPN_URL", server.host)
    async with running("espn", server.clock) as run:
        assert "INPLAY_ESPN_URL is not an address" in await until(lambda: run.link.error)
    assert not server.requests


async def test_a_key_that_the_server_echoes_reaches_no_frame(server):
    server.script["/data"].append(web.json_response({"error": f"{'x' * 250} bad key {KEY}"}, status=500))
    async with polling(server) as run:
        await until(lambda: run.link.messages)
    stored = b" ".join(frame.channel.encode() + frame.payload for frame in run.frames)
    assert b"k3y" not in stored
    reply = next(frame.payload for frame in run.frames if frame.payload.startswith(b'{"url"'))
    assert json.loads(reply) == {"url": "/data?apiKey=[hidden]", "key": "[hidden]"}


def test_a_short_secret_does_not_eat_into_numbers():
    secrets = Secrets()
    secrets.add("1234")
    secrets.add("pass word!")
    assert secrets.scrub(b'{"pin":"1234","odds":1.1234,"id":912345}') == b'{"pin":"[hidden]","odds":1.1234,"id":912345}'
    assert secrets.scrub_text(f"?p={quote('pass word!')}") == "?p=[hidden]"


async def test_one_failing_part_leaves_the_others_running(server):
    async def fail():
        raise KeyError("surprise")

    def start(link, decoder):
        async def work():
            link.healthy()
            await asyncio.Event().wait()

        link.spawn("good", work)
        link.spawn("bad", fail)

    async with running("espn", server.clock, transport=start) as run:
        await until(lambda: len([frame for frame in run.frames if frame.payload == b"bad"]) > 3)
    assert (run.link.state, run.link.error) == ("lagging", "bad: KeyError 'surprise'")


@pytest.mark.parametrize(("sent", "error"), [("pong", "no data for 5 s"), ("x" * 600, "message too big")])
async def test_a_socket_that_only_pongs_or_sends_too_much_is_dropped(server, monkeypatch, sent, error):
    monkeypatch.setattr(sockets, "MAX_MESSAGE_BYTES", 1000)

    async def not_data(message):
        return False

    async with running("espn", server.clock, transport=lambda *_: None) as run:
        with pytest.raises(Retry, match=error):
            async with sockets.websocket(run.link, f"ws://{server.host}/socket") as socket:
                await socket.send(sent)
                limit_s = 5 if sent == "pong" else 5000
                await sockets.pump(
                    run.link, socket.recv, not_data, silence_s=lambda: limit_s, chores=lambda: socket.send("pong")
                )


async def test_a_socket_handshake_honours_retry_after_and_follows_no_redirect(server):
    server.script["/socket"] += [
        web.Response(status=429, headers={"Retry-After": "7"}),
        web.Response(status=302, headers={"Location": f"ws://{server.host}/elsewhere"}),
    ]
    async with running("espn", server.clock, transport=lambda *_: None) as run:
        for status, wait_s in [(429, 7), (302, 0)]:
            with pytest.raises(Retry, match=f"HTTP {status}") as raised:
                async with sockets.websocket(run.link, f"ws://{server.host}/socket"):
                    pass
            assert raised.value.after_s == wait_s
    assert not server.asked("/elsewhere")


def test_clocks_and_times():
    assert [match_clock_s(text) for text in ("74", "63'", "45'+2'", "90+4", "71:05", "HT")] == [
        4440,
        3780,
        2820,
        5640,
        4265,
        None,
    ]
    assert [countdown_s(text) for text in ("8:41", "01:05", "41.3", "")] == [521, 65, 41.3, None]
    assert [played_s(NFL, 3, 245), played_s(NBA, 6, 100), played_s(NBA, 1, 900)] == [2455, 3380, None]
    assert time_ns("2027-01-03 00:30:00+00") == time_ns("2027-01-03T00:30Z") == 1798936200 * SECOND_NS
    assert time_ns("0001-01-01T00:00:00Z") is time_ns(None) is None


@pytest.mark.parametrize("turns", range(4))
async def test_a_part_that_fails_as_the_feed_is_cancelled_is_not_started_again(turns):
    """Before Python 3.13, a task group that has a failure to report loses a cancellation that came with it."""
    link, starts = Link("test", lambda frame: None, (), FastClock(200)), []

    async def chores():
        if len(starts) == 1:
            feed.cancel()
            for _ in range(turns):
                await asyncio.sleep(0)
            raise Retry("just then")

    async def job():
        starts.append(True)
        if len(starts) > 1:
            raise Refused("started again")
        await pump(link, asyncio.Event().wait, None, silence_s=lambda: 60, chores=chores)

    feed = asyncio.create_task(link.run(lambda link, decoder: link.spawn("part", job), None))
    await asyncio.wait([feed])
    assert (len(starts), feed.cancelled()) == (1, True)
