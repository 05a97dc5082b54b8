import pytest
from aiohttp import web

from feeds.betfair.wire import MAX_LINE_BYTES
from models.events import SECOND_NS, BooksLost, GameListed, GameReleased, MarketListed
from models.markets import THREE_WAY, total
from models.times import HOUR_NS
from tests.feeds.tapes import backs, errors, leaks, record_and_replay
from tests.servers.base import point_at, running, until
from tests.servers.betfair import KEY, PASSWORD, Betfair, entry, image, offers, rpc_error
from tests.servers.clock import FastClock

HOME = (THREE_WAY, "home")
SECRETS = (KEY, "pass&w", "pass%26w", "sessionToken/", '"authentication"')
MOVE = {"id": "1.900000010", "rc": [offers(7, 2.12, 2.14)]}


@pytest.fixture
def clock(request):
    """A test that waits for a timer sets its own speed."""
    return FastClock(getattr(request, "param", 12))


@pytest.fixture
async def server(clock, monkeypatch, tmp_path):
    async with Betfair(clock, tmp_path) as server:
        start_ns = clock.now_ns() - HOUR_NS
        server.markets = [
            entry("1.900000010", start_ns),
            entry("1.900000020", start_ns, "OVER_UNDER_45"),
            entry("1.900000030", start_ns, "HALF_TIME"),
            entry("1.900000040", start_ns, game="901", competition="Sample League"),
        ]
        point_at(monkeypatch, server)
        yield server


def home(run):
    return backs(run.events).get(HOME)


async def test_a_game_is_streamed_from_login_to_settlement(server, clock):
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: home(run) == 2.1)
        assert backs(run.events)[total(4.5), "over"] == 5.6
        server.change(MOVE)
        await until(lambda: home(run) == 2.12)
        server.change(image(server.markets[0], status="SUSPENDED"))
        await until(lambda: run.events.of(MarketListed)[-1].status == "suspended")
        server.change(*(image(market, status="CLOSED") for market in server.markets[:2]))
        await until(lambda: run.events.of(GameReleased))
    assert server.subscriptions[0]["marketFilter"] == {"marketIds": ["1.900000010", "1.900000020"]}
    assert (server.logins, len(server.asked("/logout")), leaks(run, *SECRETS)) == (["login"], 1, [])


async def test_a_certificate_logs_in(server, clock, monkeypatch):
    monkeypatch.setenv("INPLAY_BETFAIR_CERT", str(server.folder / "user.pem"))
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: home(run))
    assert server.logins == ["certlogin"]


async def test_an_untrusted_server_gets_no_password(server, clock, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: "CERTIFICATE_VERIFY_FAILED" in run.link.error)
    assert server.requests == []


async def test_the_streams_certificate_must_be_for_its_host(server, clock, monkeypatch):
    monkeypatch.setenv(
        "INPLAY_BETFAIR_STREAM_URL", server.environment()["INPLAY_BETFAIR_STREAM_URL"].replace("127.0.0.1", "localhost")
    )
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: "CERTIFICATE_VERIFY_FAILED" in run.link.error)
    assert server.authentications == 0


@pytest.mark.parametrize(
    ("name", "value", "line", "logins"),
    [
        (
            "PASSWORD",
            "wr0ng-secret",
            "(INVALID_USERNAME_OR_PASSWORD) and is not tried again; check INPLAY_BETFAIR_USER",
            1,
        ),
        ("KEY", "wr0ng-secret", "the key was refused (INVALID_APP_KEY); set INPLAY_BETFAIR_KEY", 1),
        ("USERNAME", "", "set INPLAY_BETFAIR_USERNAME", 0),
        ("CERT", "absent.pem", "set INPLAY_BETFAIR_CERT and INPLAY_BETFAIR_CERT_KEY", 0),
        ("MARKETS", "many", "INPLAY_BETFAIR_MARKETS is 'many'", 0),
    ],
)
async def test_a_refusal_stops_the_feed_with_one_line(server, clock, monkeypatch, name, value, line, logins):
    monkeypatch.setenv(f"INPLAY_BETFAIR_{name}", value)
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: run.link.state == "stopped")
    assert line in run.link.error
    assert (len(server.logins), leaks(run, "wr0ng-secret", *SECRETS)) == (logins, [])


@pytest.mark.parametrize("status", [200, 400, 403])
async def test_an_unclear_answer_to_a_login_is_taken_as_a_refusal(server, clock, status):
    server.script["/api/login"].append(web.Response(status=status, text=f"<html>{PASSWORD}"))
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: run.link.state == "stopped")
    assert (len(server.asked("/login")), leaks(run, *SECRETS)) == (1, [])


@pytest.mark.parametrize("clock", [2000], indirect=True)
async def test_a_ban_is_waited_out_and_a_session_kept_alive_or_renewed(server, clock):
    server.markets = []
    server.script["/api/login"].append(
        web.json_response({"status": "FAIL", "error": "TEMPORARY_BAN_TOO_MANY_REQUESTS"})
    )
    async with running("betfair", clock, ["epl"]):
        await until(lambda: server.asked("/keepAlive"))
        assert server.logins == ["login"]
        server.tokens.clear()
        await until(lambda: len(server.logins) == 2)
    assert server.times_ns[1] - server.times_ns[0] >= 1199 * SECOND_NS
    assert server.writer is None  # with no markets, a subscription would be to all of them


@pytest.mark.parametrize(
    ("fault", "resumed", "said"),
    [
        ("drop", True, "closed"),
        ("stall", True, "no data for 11 s"),
        ("TIMEOUT", True, "TIMEOUT"),
        ("INVALID_CLOCK", False, "INVALID_CLOCK"),
        ("junk", False, "unreadable"),
        ("huge", False, "over the limit"),
    ],
)
async def test_a_broken_stream_loses_its_books_and_gets_them_back(server, clock, fault, resumed, said):
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: home(run))
        server.change(MOVE, clk="moved")
        await until(lambda: home(run) == 2.12)
        before = len(server.subscriptions)
        if fault == "drop":
            server.writer.transport.abort()
        elif fault == "stall":
            server.stalled = True
        elif fault.isupper():
            server.fail(fault)
        else:
            server.writer.write(b"{" * (1 if fault == "junk" else MAX_LINE_BYTES + 1) + b"\r\n")
        await until(lambda: len(server.subscriptions) > before and run.events.of(BooksLost) and home(run))
    first, again = server.subscriptions[0], server.subscriptions[before]
    assert again == {**first, "id": again["id"], **({"initialClk": "first", "clk": "moved"} if resumed else {})}
    assert (home(run), said in errors(run), server.logins) == (2.12 if resumed else 2.1, True, ["login"])


async def test_lagging_data_is_held_back_without_reconnecting(server, clock):
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: home(run))
        server.stalled = True
        server.change(MOVE, status=503)
        await until(lambda: "behind" in run.link.warning)
        assert (home(run), run.link.state) == (None, "lagging")
        server.stalled = False
        await until(lambda: home(run) == 2.12)


async def test_a_delayed_key_shows_as_delayed(server, clock):
    server.conflate_ms = 180_000
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: run.link.warning)
        assert (run.link.state, run.link.warning) == ("lagging", "a delayed key: prices are up to 180 s old")
    assert list(run.events.doubts()) == ["betfair delay"]


@pytest.mark.parametrize("clock", [40], indirect=True)
async def test_a_dead_session_is_renewed_and_an_error_that_repeats_it_is_scrubbed(server, clock):
    server.stream_errors = ["INVALID_SESSION_INFORMATION", "NOT_AUTHORIZED"]
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: run.link.state == "stopped")
    assert run.link.error.startswith("the stream refused the key (NOT_AUTHORIZED)")
    assert "not enabled for streaming" in run.link.error and "Betfair said: in {" in run.link.error
    assert (len(server.logins), leaks(run, *SECRETS)) == (2, [])


@pytest.mark.parametrize("clock", [40], indirect=True)
async def test_the_catalogue_is_retried_and_split_and_the_subscription_cut_to_its_limit(server, clock):
    server.limit = 1
    server.script["/rpc"] += [
        web.Response(status=503),
        rpc_error("SERVICE_BUSY"),
        web.Response(text="?"),
        rpc_error("TOO_MUCH_DATA"),
    ]
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: home(run) and "only 1 markets" in run.link.warning)
    early, late = (call["filter"]["marketStartTime"] for call in server.calls[:2])
    assert early["to"] == late["from"]
    assert server.subscriptions[-1]["marketFilter"] == {"marketIds": ["1.900000010"]}


@pytest.mark.parametrize("clock", [400], indirect=True)
async def test_a_game_listed_later_joins_the_subscription(server, clock):
    async with running("betfair", clock, ["epl"]) as run:
        await until(lambda: home(run))
        server.markets.append(entry("1.900000050", clock.now_ns(), game="902"))
        await until(lambda: len(run.events.of(GameListed)) == 2)
    assert not run.events.of(GameReleased)


@pytest.mark.parametrize("clock", [1], indirect=True)
async def test_a_recording_replays_to_the_same_rows(server, data_dir, inplay):
    async def play():
        await until(lambda: server.subscriptions)
        server.change(MOVE)
        server.writer.close()
        await until(lambda: len(server.subscriptions) > 1)

    (game,) = await record_and_replay("betfair", "epl", play, data_dir, inplay, SECRETS)
    assert (game.home, game.away, game.league) == ("Northby", "Southam", "epl")
