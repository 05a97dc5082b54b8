"""The dashboard on the real runtime, against a local stand-in for Polymarket."""

import asyncio
import json

import pytest

from feeds.live.clock import Clock
from models.rows import QuoteRow
from models.times import HOUR_NS
from storage.history import connect
from tests.servers.base import point_at, until, until_stored
from tests.servers.polymarket import Polymarket, token, us_game
from tracker.live.runtime import Runtime
from tracker.settings import Settings
from tracker.viewing.live import LiveRun


@pytest.fixture
async def polymarket(monkeypatch):
    async with Polymarket(Clock()) as server:
        point_at(monkeypatch, server)
        yield server


def live_run(data_dir, **given):
    settings = Settings(data_dir=str(data_dir), leagues=("nba",), **given)
    return LiveRun(Runtime(settings), settings)


async def test_a_real_bet_is_stored_and_the_next_games_are_shown(using, polymarket, data_dir):
    polymarket.events.append(us_game(polymarket.clock.now_ns() + HOUR_NS // 2))
    polymarket.prices[token("nba-ant-bee-2027-01-02")] = (0.39, 0.41)
    async with using(live_run(data_dir)) as user:
        await until(lambda: any(history.priced for history in user.app.view.state.histories.values()))
        assert "No game is live. The next starts in 29m" in await user.look() and "inplay demo" in user.text
        assert "60.0%" in user.line("Brill Bees") and "LIVE" in user.text
        await until_stored(data_dir, QuoteRow, selection="home")
        await user.press("dollar_sign", *"500", "enter", "b", *"1.7", "tab", *"20")
        assert "Recorded" in await user.enter()
        assert "polymarket" in await user.press("escape", "5")
    with connect(data_dir) as history:
        assert history.sql("SELECT selection, odds, cost, ground, bankroll FROM bets").fetchall() == [
            ("home", 1.7, pytest.approx(20), "user", 500)
        ]


async def test_with_no_network_it_says_so(using, monkeypatch, data_dir):
    async with Polymarket() as gone:
        point_at(monkeypatch, gone)
    async with using(live_run(data_dir)) as user:
        await until(lambda: any(feed.state == "down" for feed in user.app.view.state.snapshot.feeds.values()))
        assert "No network" in await user.look() and "inplay demo" in user.text
        await until(lambda: user.app.view.state.errors)
        assert "Last error" in await user.press("5")


async def test_a_run_that_fails_stays_on_screen_with_the_cause(using, polymarket, data_dir):
    async with using(live_run(data_dir, feeds=("oddsapi",))) as user:
        await until(lambda: user.app.failure)
        assert "INPLAY_ODDSAPI_KEY" in await user.look() and "STOPPED" in user.text


async def test_the_app_ends_with_the_run(using, polymarket, data_dir):
    async with using(live := live_run(data_dir)) as user:
        live.stop()
        await until(lambda: user.app.return_code == 0)


async def test_the_ledger_keeps_the_same_bets_as_the_commands(using, polymarket, data_dir, inplay, tmp_path):
    polymarket.events.append(us_game(polymarket.clock.now_ns() + HOUR_NS // 2))
    polymarket.prices[token("nba-ant-bee-2027-01-02")] = (0.39, 0.41)
    path = tmp_path / "bets.csv"
    path.write_text("game,market,selection,odds,stake,result\nlast year's final,moneyline,home,3,ten,won\n")
    async with using(live_run(data_dir)) as user:
        await until_stored(data_dir, QuoteRow, selection="home")
        await user.press("4", "i")
        await user.type(file=str(path))
        assert "'ten' is not a number" in " ".join((await user.enter()).replace("│", " ").split())
        path.write_text(path.read_text().replace("ten", "10"))
        assert "Added 1 bet" in await user.enter()
        await user.sees("last year's", "+20.00")

        await user.press("1", "b")
        await user.type(price="20c", contracts="100", side="sell", note="a tip")
        assert "far from the market" in await user.enter()
        await user.enter()
        await user.press("4")
        await user.sees("Sell Brill")
        await user.press("home", "s", *"won")
        await user.enter()
        await user.sees("+19.52")  # 20, less the feed's fee of 100 * 0.03 * 0.2 * 0.8
        await user.press("tab")
        await user.sees("polymarket", "nba", "+39.52")

        await user.press("tab", "end", "x")
        await user.enter()
        await user.sees("Bets 1 ")
        await asyncio.to_thread(inplay, "bet", "settle", "2", "--result", "lost")
        await user.sees("-80.48")
    (kept,) = json.loads(inplay("bet", "list", "--format", "json")[1])
    assert (kept["side"], kept["contracts"], kept["result"], kept["note"]) == ("lay", 100, "lost", "a tip")
