"""The dashboard on the real runtime, against a local stand-in for Polymarket."""

import pytest

from feeds.live.clock import Clock
from models.times import HOUR_NS
from storage.history import connect
from tests.servers.base import point_at, until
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
        await user.press("dollar_sign", *"500", "enter", "b", *"1.7", "tab", *"20", "enter")
        assert "polymarket" in await user.press("escape", "5")
    with connect(data_dir) as history:
        assert history.sql("SELECT selection, odds, cost, ground FROM bets").fetchall() == [
            ("home", 1.7, pytest.approx(20), "user")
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
