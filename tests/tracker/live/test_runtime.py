"""The runtime with real feeds, sockets, engine and disk, on a fast clock."""

import asyncio
import errno
import os
from contextlib import asynccontextmanager
from itertools import count

import pytest
from aiohttp import web

from feeds.live import sockets
from models.errors import InplayError
from models.events import SECOND_NS, BetEntered, BooksLost, FeedStatus, Frame, Prices, StakingChanged
from models.markets import TWO_WAY
from models.rows import BetRow, Rows
from models.times import HOUR_NS
from storage.history import connect, read_rows
from storage.journal import read_journal
from tests.servers import espn as espn_server
from tests.servers.base import Heard, until
from tests.servers.clock import FastClock
from tests.servers.polymarket import price_change, score, token, us_game
from tracker.engine import Engine
from tracker.live.recording import open_journal
from tracker.live.runtime import Runtime
from tracker.settings import Settings

ANTS = token("nba-ant-bee-2027-01-02")


@pytest.fixture
def clock():
    return FastClock(40)


def gather(into, rows):
    for table in Rows.__struct_fields__:
        getattr(into, table).extend(getattr(rows, table))


@asynccontextmanager
async def recording(data_dir, clock, *feeds):
    """A run, with its events in `.heard` and its rows in `.rows`. Afterwards its journal must replay to those rows."""
    settings = Settings(data_dir=str(data_dir), feeds=feeds, leagues=("nba",), model_weight=0.25)
    runtime = Runtime(settings, clock=clock)
    runtime.heard, runtime.rows = Heard(), Rows()
    runtime.on_tick = runtime.heard.extend
    runtime.listeners.append(lambda rows: gather(runtime.rows, rows))
    running = asyncio.create_task(runtime.run())
    try:
        yield runtime
    finally:
        runtime.stop()
        await running
        print([row.reason for row in runtime.rows.signals], [row.error for row in runtime.rows.feeds])  # on a failure
    setup, ticks = open_journal(runtime.journal.path)
    engine = Engine(setup)
    for tick in ticks:
        engine.process(tick)
    assert engine.drain() == runtime.rows


def staked(runtime):
    return [signal for game in runtime.engine.games.values() for signal in game.signals.values() if signal.stake]


@pytest.fixture
async def bargain(polymarket, clock):
    """Even teams, level at half-time, and the away side on offer at 0.41."""
    polymarket.events.append(us_game(clock.now_ns() - HOUR_NS))
    polymarket.closing[ANTS], polymarket.prices[ANTS] = 0.505, (0.4, 0.41)

    async def keep_score():
        for second in count():
            left_s = max(660 - second // 10, 0)  # a clock that stood still would withhold the stake
            await polymarket.send_score(score("55-55", "Q3", f"{left_s // 60:02}:{left_s % 60:02}"))
            if not polymarket.stalled:
                await polymarket.send_market(price_change([(ANTS, "BUY", 0.1, 5)], clock.now_ns()))
            await clock.sleep(1)

    scoring = asyncio.create_task(keep_score())
    yield polymarket
    scoring.cancel()


async def drop(server):
    await asyncio.gather(*(socket.close(code=1013, message=b"slow consumer") for socket in list(server.markets)))


async def drop_and_refuse(server):
    server.script["/ws/market"] += [web.Response(status=429, headers={"Retry-After": "3"}), web.Response(status=502)]
    await drop(server)


async def stall(server):
    server.stalled = True
    await server.quote(ANTS, 0.39, 0.4)


async def gap(server):
    server.prices[ANTS] = 0.4, 0.41
    await server.send_market(price_change([(ANTS, "BUY", 0.1, 5)], server.clock.now_ns(), best=(0.4, 0.41)))


async def malformed(server):
    await server.send_market('{"event_type":"price_change","price_ch')


async def oversized(server):
    await server.send_market(" " * 200_000)


FAULTS = [
    (drop, "1013"),
    (drop_and_refuse, "HTTP 502"),
    (stall, "the socket did not say so"),
    (gap, "out of step"),
    (malformed, "unreadable"),
    (oversized, "too big"),
]


async def test_each_fault_stops_the_signal_and_a_fresh_book_brings_it_back(bargain, clock, data_dir, monkeypatch):
    monkeypatch.setattr(sockets, "MAX_MESSAGE_BYTES", 100_000)
    async with recording(data_dir, clock, "polymarket") as runtime:
        heard, stakes_while_lost = runtime.heard, []

        def hear(tick):
            heard.extend(tick)
            if heard.of(BooksLost) and not heard.quotes():
                stakes_while_lost.append(len(staked(runtime)))

        runtime.on_tick = hear
        for fault, error in FAULTS:
            await until(lambda: staked(runtime) and runtime.links[0].state == "live")
            heard.clear()
            await fault(bargain)
            await until(lambda error=error: any(error in status.error for status in heard.of(FeedStatus)))
            assert heard.of(BooksLost)
            bargain.stalled = False
        await until(lambda: staked(runtime))
    assert set(stakes_while_lost) == {0}


async def test_a_book_that_nothing_confirms_goes_stale(bargain, clock, data_dir):
    async with recording(data_dir, clock, "polymarket") as runtime:
        await until(lambda: staked(runtime))
        bargain.stalled = True
        bargain.script["/clob/books"] += [web.Response(status=503) for _ in range(50)]
        await until(lambda: not staked(runtime))
        (game,) = runtime.engine.snapshot().games.values()
    ended = next(row for row in runtime.rows.signals if row.reason == "stale quote")
    silent_s = (ended.ts_ns - game.market.paces["polymarket"].heard_ns) / SECOND_NS
    assert 10 < silent_s < 20  # 15, less the feed's lag or plus a timer; the engine's tests check it to the second


async def test_one_feed_failing_leaves_the_other_recording(bargain, espn, clock, data_dir, monkeypatch):
    monkeypatch.setenv("INPLAY_ESPN_URL", "nonsense")
    async with recording(data_dir, clock, "polymarket", "espn") as runtime:
        await until(lambda: runtime.heard.of(Prices) and runtime.engine.feeds["polymarket"].state == "live")
    with connect(data_dir) as history:
        assert (
            history.execute("select error from feeds where state = 'stopped'")
            .fetchone()[0]
            .startswith("INPLAY_ESPN_URL")
        )


async def test_two_scores_that_disagree_withhold_the_stake(bargain, espn, clock, data_dir):
    espn.games["nba"].append(espn_server.game(clock.now_ns() - HOUR_NS, score=(55, 55), period=3, clock=660))
    async with recording(data_dir, clock, "polymarket", "espn") as runtime:
        await until(lambda: staked(runtime))
        espn.games["nba"][0] = espn_server.game(clock.now_ns() - HOUR_NS, score=(55, 56), period=3, clock=660)
        await until(
            lambda: any("scores disagree" in game.warnings for game in runtime.engine.snapshot().games.values())
        )
        assert (len(runtime.engine.games), staked(runtime)) == (1, [])


async def test_a_bet_settles_after_a_restart_on_another_feed_with_the_sides_reversed(bargain, espn, clock, data_dir):
    async with recording(data_dir, clock, "polymarket") as runtime:
        (game,) = await until(lambda: list(runtime.engine.games))
        runtime.submit(StakingChanged(0, 0.5, 2000))
        runtime.submit(BetEntered(0, game, "mine", TWO_WAY, "away", 2.5, 0.02))
    final = espn_server.game(clock.now_ns() - HOUR_NS, "FINAL", (101, 99), home="Ants", away="Bees", period=4)
    espn.games["nba"].append(final)
    async with recording(data_dir, clock, "espn") as runtime:
        await until(lambda: runtime.rows.bets)
    with connect(data_dir) as history:
        (bet,) = read_rows(history, BetRow, "ground = 'user'")
    assert (bet.game, bet.result, bet.profit, bet.bankroll) == (game, "won", pytest.approx(0.03), 2000)


async def test_two_recorders_share_a_data_folder(bargain, espn, clock, data_dir):
    espn.games["nba"].append(espn_server.game(clock.now_ns() - HOUR_NS, score=(55, 55), period=3, clock=660))
    async with recording(data_dir, clock, "polymarket") as one, recording(data_dir, clock, "espn") as other:
        await until(lambda: one.rows.quotes and other.rows.states)
    with connect(data_dir) as history:
        assert history.execute("select count(*) from games").fetchone() == (1,)
        assert history.execute("select count(distinct feed) from feeds").fetchone() == (2,)


async def test_a_full_disk_ends_the_run_with_one_line_and_damages_nothing(bargain, clock, data_dir, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    runtime = Runtime(Settings(data_dir=str(data_dir), leagues=("nba",)), clock=clock)
    running = asyncio.create_task(runtime.run())
    history = connect(data_dir)
    await until(lambda: history.execute("select count(*) from quotes").fetchone() == (2,))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(InplayError, match=r"^cannot write .*: No space left on device; what was stored is intact$"):
            await running
    assert all(isinstance(frame, Frame) for frame in read_journal(runtime.journal.path)[1])
    with history:
        assert history.execute("select count(*) from quotes").fetchone() == (2,)


async def test_the_journal_can_outlive_a_bug_in_the_engine(bargain, clock, data_dir):
    runtime, heard, failures = Runtime(Settings(data_dir=str(data_dir), leagues=("nba",)), clock=clock), Heard(), []
    runtime.engine.process = lambda tick: 1 / 0
    runtime.on_tick, runtime.on_engine_failure = heard.extend, failures.append
    running = asyncio.create_task(runtime.run())
    await until(lambda: heard.of(Prices))
    runtime.stop()
    with pytest.raises(ZeroDivisionError):
        await running
    assert len(failures) == 1
    assert [event for tick in open_journal(runtime.journal.path)[1] for event in tick] == heard
