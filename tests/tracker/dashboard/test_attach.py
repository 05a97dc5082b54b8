"""Dashboards on a recorder, over its real socket, with a local stand-in for Polymarket."""

import asyncio
import stat
from contextlib import asynccontextmanager

import pytest

from feeds.live.clock import Clock
from models.errors import InplayError
from models.events import StakingChanged
from models.rows import QuoteRow
from models.times import HOUR_NS
from storage.history import connect
from tests.servers.base import point_at, until, until_stored
from tests.servers.polymarket import Polymarket, token, us_game
from tracker.live.runtime import Runtime
from tracker.settings import Settings
from tracker.viewing import attached, live, server, sockets
from tracker.viewing.attached import Attached
from tracker.viewing.live import LiveRun

TOKEN = token("nba-ant-bee-2027-01-02")  # the Ants, who are away


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(live, "EVERY_S", 0.05)
    monkeypatch.setattr(attached, "RETRY_S", 0.05)


@pytest.fixture
async def polymarket(monkeypatch):
    async with Polymarket(Clock()) as venue:
        point_at(monkeypatch, venue)
        venue.events.append(us_game(venue.clock.now_ns() + HOUR_NS // 2))
        venue.prices[TOKEN] = (0.39, 0.41)
        yield venue


@asynccontextmanager
async def recording(data_dir, **given):
    settings = Settings(data_dir=str(data_dir), leagues=("nba",), **given)
    run = LiveRun(runtime := Runtime(settings), settings)
    troubles = []
    run.on_trouble = troubles.append
    task = asyncio.create_task(run.run())
    await until(lambda: home_chance(run) and runtime.engine.games)
    try:
        yield run
    finally:
        run.stop()
        await task
    assert troubles == []


def home_chance(source):
    return next((round(one.priced.market_home, 2) for one in source.state.histories.values() if one.priced), None)


async def attach(data_dir):
    await (source := Attached(data_dir)).connect()
    return source


async def test_attach_set_an_alert_bet_and_carry_on_through_a_restart(using, polymarket, data_dir):
    async with recording(data_dir) as first:
        source = await attach(data_dir)
        async with using(source) as user:
            assert "60.0%" in user.line("Brill Bees") and "ATTACHED" in user.text
            await until_stored(data_dir, QuoteRow, selection="home")
            await user.press("b", *"1.7", "tab", *"20")
            await user.enter()
            await user.press("escape", "A")
            assert "Brill Bees price above" in user.text
            await user.press(*"2", "enter")
            await until(lambda: source.state.alerts.from_dashboard and source.state.bets)
            await polymarket.quote(TOKEN, 0.59, 0.61)
            await until(lambda: source.state.alerts.raised and home_chance(source) == 0.4)
            assert "Brill Bees is 2.44 with polymarket" in await user.press("6")
            first.stop()
            await until(lambda: source.problem)
            assert "The recorder has stopped" in await user.press("escape") and "?2.44" in user.line("Brill Bees")
            await asyncio.sleep(0.3)
            async with recording(data_dir):
                await until(lambda: not source.problem and source.state.games)
                assert "Ants 40% → 60%" in await user.press("enter", "tab", "tab", "tab")  # read back from the history
                assert "58.8¢" in await user.press("4") and "price above 2" in await user.press("6")
                await user.press("x")
                await until(lambda: not source.state.alerts.from_dashboard)
    with connect(data_dir) as history:
        assert history.sql("SELECT odds, ground FROM bets").fetchall() == [(1.7, "user")]


async def test_a_stalled_a_dead_and_a_babbling_client_disturb_nobody(polymarket, data_dir, monkeypatch):
    monkeypatch.setattr(server, "MOST_WAITING", 2)
    monkeypatch.setattr(live, "EVERY_S", 0.005)
    async with recording(data_dir) as run:
        stalled, dead, babbling = (sockets.connect(data_dir) for _ in range(3))
        dead.close()
        babbling.sendall(b'{"kind": "Prices"}\n')
        await until(lambda: run._server.watched)
        await until(lambda: not run._server.watched)  # the stalled one is dropped once its buffers are full
        monkeypatch.setattr(server, "MOST_WAITING", 20)
        sources = [await attach(data_dir) for _ in range(2)]
        tasks = [asyncio.create_task(source.run()) for source in sources]
        sources[0].submit(StakingChanged(0, 0.5, 2000.0))
        await polymarket.quote(TOKEN, 0.29, 0.31)
        await until(lambda: all(home_chance(s) == 0.7 and s.state.snapshot.staking.bankroll == 2000 for s in sources))
        for source in sources:
            source.stop()
        await asyncio.gather(*tasks)
        stalled.close()
        babbling.close()


async def test_the_socket_is_private_and_goes_with_the_run_even_down_a_long_path(polymarket, data_dir):
    deep = data_dir / ("d" * 120)
    killed, left = sockets.listen(deep)
    killed.close()
    async with recording(deep):
        (path,) = left.parent.iterdir()
        assert path != left and [stat.S_IMODE(p.stat().st_mode) for p in (path, path.parent)] == [0o600, 0o700]
        sockets.connect(deep).close()
        path.parent.chmod(0o755)
        with pytest.raises(InplayError, match="only you can open"):
            sockets.connect(deep)
    assert not path.exists()


def test_with_no_recorder_it_says_so(inplay):
    status, _, err = inplay("attach")
    assert (status, "no recorder is running" in err) == (2, True)
