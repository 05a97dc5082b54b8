import pytest
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa

from feeds.live.sockets import MAX_MESSAGE_BYTES
from models.events import BooksLost, ClosingPrices, GameState, MarketListed, Pulse
from models.markets import TWO_WAY, total
from models.times import HOUR_NS
from tests.feeds.tapes import backs, errors, leaks, record_and_replay, terms
from tests.servers.base import point_at, running, until
from tests.servers.clock import FastClock
from tests.servers.kalshi import ALTON, BRILL, KEY, TOTAL, Kalshi

HOME = (TWO_WAY, "home")


@pytest.fixture
def clock(request):
    """A test that waits for a timer sets its own speed."""
    return FastClock(getattr(request, "param", 12))


@pytest.fixture
async def server(clock, monkeypatch):
    async with Kalshi(clock) as server:
        server.start_ns = clock.now_ns() - HOUR_NS
        point_at(monkeypatch, server)
        yield server


@pytest.fixture
def keyed(server, monkeypatch, tmp_path):
    server.issue(ed25519.Ed25519PrivateKey.generate(), tmp_path / "key.pem")
    point_at(monkeypatch, server)
    return server


def streaming(run, bid=0.78):
    quote = run.events.quotes().get(HOME)
    return quote and quote.lay == 1 / bid and terms(run.events, TWO_WAY).streamed


@pytest.mark.parametrize("books_need_key", [False, True])
@pytest.mark.parametrize("clock", [40], indirect=True)
async def test_a_game_is_polled_with_no_key_from_its_closing_prices_to_its_result(server, clock, books_need_key):
    server.books_need_key = books_need_key
    async with running("kalshi", clock, ["nba"]) as run:
        await until(lambda: len(backs(run.events)) == 6 and run.events.of(GameState))
        assert backs(run.events)[HOME] == (2.041 if books_need_key else 1.25)
        for ticker, result in ((ALTON, "no"), (BRILL, "yes")):
            server.contracts[ticker] |= {"status": "finalized", "result": result}
        await until(lambda: run.events.of(MarketListed)[-1].results)
    assert [(quote.selection, quote.lay) for quote in run.events.of(ClosingPrices)[0].quotes][1] == ("home", 1 / 0.59)
    assert (terms(run.events, total(221.5)).fee_rate, terms(run.events, TWO_WAY).streamed) == (0.035, False)
    assert (run.link.error, server.socket) == ("", None)


@pytest.mark.parametrize("clock", [40], indirect=True)
async def test_pages_are_followed_and_failures_retried(server, clock):
    server.script["/trade-api/v2/events"] += [
        web.json_response({"error": "too many requests"}, status=429),
        web.Response(status=503),
        web.Response(text="<html>"),
        web.json_response({"events": [], "cursor": "next"}),
    ]
    async with running("kalshi", clock, ["nba"]) as run:
        await until(lambda: backs(run.events))
    assert server.asked("/events")[4].query["cursor"] == "next"
    assert "503" in errors(run) and "unreadable" in errors(run)


@pytest.mark.parametrize("clock", [40], indirect=True)
async def test_an_rsa_key_signs_too_and_contracts_come_and_go(server, clock, monkeypatch, tmp_path):
    server.issue(rsa.generate_private_key(65537, 2048), tmp_path / "key.pem")
    point_at(monkeypatch, server)
    async with running("kalshi", clock, ["nba"]) as run:
        await until(lambda: streaming(run))
        server.contracts[TOTAL]["status"] = "closed"
        await until(lambda: any(sent["params"].get("action") == "delete_markets" for sent in server.commands))
        await server.bid(BRILL, 0.79)
        await until(lambda: streaming(run, 0.79))
    assert server.commands[0]["params"]["use_yes_price"] is True
    assert not leaks(run, KEY, *server.signatures)


@pytest.mark.parametrize("clock", [40], indirect=True)
async def test_a_quiet_socket_is_probed_and_kept(keyed, clock):
    async with running("kalshi", clock, ["nba"]) as run:
        await until(lambda: len(run.events.of(Pulse)) > 5)
    assert any(sent["params"].get("action") == "get_snapshot" for sent in keyed.commands)


@pytest.mark.parametrize(
    ("fault", "said"),
    [("gap", "was missed"), ("drop", "closed"), ("stall", "no data"), ("junk", "unreadable"), ("huge", "closed")],
)
async def test_a_broken_socket_loses_its_books_and_gets_fresh_ones(keyed, clock, fault, said):
    async with running("kalshi", clock, ["nba"]) as run:
        await until(lambda: streaming(run))
        first, keyed.tops[BRILL] = keyed.socket, (0.7, 0.8)
        if fault == "gap":
            keyed.seq += 1
            await keyed.bid(ALTON, 0.21)
        elif fault == "stall":
            keyed.stalled = True
        else:
            await (
                first.close()
                if fault == "drop"
                else first.send_str("{" * (1 if fault == "junk" else MAX_MESSAGE_BYTES + 1))
            )
        await until(lambda: keyed.socket is not first and streaming(run, 0.7))
    assert run.events.of(BooksLost)
    assert said in errors(run)


async def test_books_are_polled_while_the_socket_is_down(keyed, clock):
    keyed.script["/trade-api/ws/v2"] += [web.Response(status=502) for _ in range(50)]
    async with running("kalshi", clock, ["nba"]) as run:
        await until(lambda: backs(run.events) and run.link.state == "lagging")
    assert not terms(run.events, TWO_WAY).streamed


@pytest.mark.parametrize(
    ("name", "value", "line"),
    [
        ("KEY", "wr0ng-key-123", "the key was refused (HTTP 401); set INPLAY_KALSHI_KEY and INPLAY_KALSHI_KEY_FILE"),
        ("KEY", "", "set INPLAY_KALSHI_KEY"),
        ("KEY_FILE", "-----BEGIN wr0ng-key-123", "set INPLAY_KALSHI_KEY_FILE"),
        ("KEY_FILE", __file__, "the file in INPLAY_KALSHI_KEY_FILE is not"),
    ],
    ids=["refused", "no id", "no file", "not a key"],
)
async def test_a_bad_key_stops_the_feed_with_one_line(keyed, clock, monkeypatch, name, value, line):
    monkeypatch.setenv(f"INPLAY_KALSHI_{name}", value)
    async with running("kalshi", clock, ["nba"]) as run:
        await until(lambda: run.link.state == "stopped")
    assert run.link.error.startswith(line)
    assert not leaks(run, "wr0ng-key-123")


async def test_an_earlier_runs_bet_gets_its_result(server, clock):
    server.start_ns, server.details["widget_status"] = clock.now_ns() - 50 * HOUR_NS, "finished"
    for one in server.contracts.values():
        one |= {"status": "finalized", "result": "yes" if one["ticker"] == BRILL else "no"}
    async with running("kalshi", clock, ["nba"], unsettled=[("nba", server.start_ns)]) as run:
        state = (await until(lambda: run.events.of(GameState)))[0]
    assert (state.status, state.home_score) == ("final", 58)


@pytest.mark.parametrize("clock", [1], indirect=True)
async def test_a_recording_replays_to_the_same_rows(keyed, data_dir, inplay):
    async def play():
        await until(lambda: keyed.seq >= 4 and keyed.asked("/batch"))
        await keyed.bid(BRILL, 0.79)

    awaited = {"home_score": 58, "prior_source": "closing prices"}
    (game,) = await record_and_replay("kalshi", "nba", play, data_dir, inplay, [KEY, "PRIVATE KEY"], **awaited)
    assert (game.home, game.home_score, game.prior_source) == ("Brill", 58, "closing prices")
