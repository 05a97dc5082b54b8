import json

import pytest
from aiohttp import web

from feeds.polymarket import transport
from models.events import BooksLost, ClosingPrices, GameListed, GameReleased, GameState, Prices
from models.markets import TWO_WAY
from models.times import HOUR_NS
from tests.servers.base import point_at, running, until
from tests.servers.clock import FastClock
from tests.servers.polymarket import Polymarket, score, token, us_game

ANTS = token("nba-ant-bee-2027-01-02")


@pytest.fixture
async def server(monkeypatch):
    async with Polymarket(FastClock(40)) as server:
        server.events.append(us_game(server.clock.now_ns() - HOUR_NS))
        server.prices[ANTS] = 0.4, 0.42
        point_at(monkeypatch, server)
        yield server


def back(run):
    quote = run.events.quotes().get((TWO_WAY, "away"))
    return quote and quote.back


async def test_a_game_joined_late_gets_prices_score_and_closing_prices(server):
    server.closing[ANTS] = 0.25
    async with running("polymarket", server.clock, ["nba"]) as run:
        await until(lambda: back(run) and server.score_sockets)
        await server.quote(ANTS, 0.48, 0.5)
        await server.send_score("ping")
        await server.send_score(score("61-58", "Q3", "7:12"))
        await until(lambda: back(run) == 2 and run.events.of(GameState) and run.events.of(ClosingPrices))
        await until(lambda: {"PING", "pong"} <= set(server.said))
    assert run.events.of(ClosingPrices)[0].quotes[0].last == 4
    assert not any(frame.payload in (b"PONG", b"ping") for frame in run.frames)


async def test_a_long_list_is_paged_and_spread_over_sockets(server):
    start_ns = server.clock.now_ns() + HOUR_NS
    server.events = [us_game(start_ns, f"nba-a{n}-b-2027-01-02", n + 1, f"A{n}x", f"B{n}x") for n in range(210)]
    server.prices = {token(event["slug"]): (0.4, 0.42) for event in server.events}
    async with running("polymarket", server.clock, ["nba"]) as run:
        await until(lambda: len({prices.game for prices in run.events.of(Prices)}) == 210)
        assert sorted(map(len, server.markets.values())) == [27, 201, 201, 201]


async def test_games_are_picked_up_and_released_and_a_missed_final_is_fetched(server, monkeypatch):
    monkeypatch.setattr(transport, "LIST_EVERY_S", 3)
    async with running("polymarket", server.clock, ["nba"]) as run:
        await until(lambda: back(run))
        finished = server.events[0]
        finished |= {"closed": True, "ended": True, "score": "99-101"}
        for market in finished["markets"]:
            market |= {"closed": True, "outcomePrices": '["0", "1"]'}
        server.events.append(us_game(server.clock.now_ns() + HOUR_NS, "nba-cat-dog-2027-01-02", 5, "Cats", "Dogs"))
        await until(lambda: run.events.of(GameReleased) and len(run.events.of(GameListed)) == 2)
        await until(
            lambda: (
                [token("nba-cat-dog-2027-01-02") in held and ANTS not in held for held in server.markets.values()]
                == [True]
            )
        )
    assert [(state.home_score, state.away_score) for state in run.events.of(GameState) if state.status == "final"] == [
        (101, 99)
    ]


async def test_a_socket_closes_when_its_games_have_ended(server):
    async with running("polymarket", server.clock, ["nba"]) as run:
        await until(lambda: back(run))
        for asset in list(run.decoder.books.contracts):
            await server.send_market(
                {"event_type": "market_resolved", "assets_ids": [asset], "winning_asset_id": asset}
            )
        await until(lambda: not server.markets and "market 1" not in run.link.parts)


@pytest.mark.parametrize("served", [True, False], ids=["data stops", "never served"])
async def test_pongs_do_not_keep_a_silent_socket_open(server, served):
    server.stalled = not served
    async with running("polymarket", server.clock, ["nba"]) as run:
        await until(lambda: "no data for 30 s" in run.link.error)
        assert "PING" in server.said
        server.stalled, server.prices[ANTS] = False, (0.48, 0.5)
        await until(lambda: back(run) == 2)
    assert run.events.of(BooksLost)


async def test_a_silent_score_socket_is_opened_again_while_a_game_is_live(server):
    async with running("polymarket", server.clock, ["nba"]) as run:
        await until(lambda: back(run) and server.score_sockets)
        await server.send_score(score("61-58", "Q3", "7:12"))
        await until(lambda: len(server.asked("/sports")) > 2)
    assert "cut off" in run.events.doubts()["polymarket score"]


async def test_failures_of_the_catalogue_are_survived(server):
    server.script["/gamma/sports"] += [web.Response(status=503), web.Response(text="<html>")]
    server.script["/gamma/events/keyset"] += [web.Response(status=429), web.Response(text='{"events": [{"slu')]
    async with running("polymarket", server.clock, ["nba"]) as run:
        await until(lambda: back(run) and run.link.state == "live")
        assert json.loads(server.said[0])["type"] == "market"


async def test_a_game_with_an_open_bet_is_looked_up_days_later(server):
    start_ns = server.clock.now_ns() - 72 * HOUR_NS
    server.events = [us_game(start_ns, closed=True, ended=True, score="99-101")]
    async with running("polymarket", server.clock, ["nba"], unsettled=[("nba", start_ns)]) as run:
        (state,) = await until(lambda: run.events.of(GameState))
    assert (state.status, state.home_score) == ("final", 101)


async def test_a_league_that_polymarket_lacks_stops_the_feed(server):
    async with running("polymarket", server.clock, ["afl"]) as run:
        assert "has none of the chosen leagues" in await until(lambda: run.link.error)
