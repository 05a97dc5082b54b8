"""A real recording, damaged and then rebuilt from its journal; and one through a jump of the system clock."""

import asyncio
import shutil
import time

import pytest

from models.rows import QuoteRow
from models.times import HOUR_NS
from tests.servers.base import until, until_stored
from tests.servers.killing import ANTS, keep_quoting
from tests.servers.polymarket import us_game
from tests.storage.rows import ask
from tracker.live.runtime import Runtime
from tracker.settings import Settings


@pytest.fixture
async def recording(polymarket, data_dir):
    polymarket.events.append(us_game(time.time_ns() - HOUR_NS))
    polymarket.prices[ANTS] = (0.4, 0.41)
    runtime = Runtime(Settings(data_dir=str(data_dir), feeds=("polymarket",), leagues=("nba",)))
    running, quoting = asyncio.create_task(runtime.run()), asyncio.create_task(keep_quoting(polymarket, []))

    async def stop():
        quoting.cancel()
        runtime.stop()
        await running

    await until_stored(data_dir, QuoteRow)
    yield runtime, stop
    await stop()


@pytest.mark.parametrize("lost", ["one table", "the whole run"])
async def test_doctor_rebuilds_a_live_run_from_its_journal(recording, data_dir, inplay, lost):
    runtime, stop = recording
    await stop()
    everything = ["FROM quotes ORDER BY ALL", "FROM games", "SELECT run, live FROM runs"]
    before = [ask(data_dir, sql) for sql in everything]
    (folder,) = data_dir.glob("history/runs/*")
    if lost == "one table":
        next(folder.glob("quotes.*")).write_bytes(b"")
    else:
        (data_dir / "history/catalogue.json").unlink()
        shutil.rmtree(data_dir / "history/untidy")
        for path in folder.glob("*.json"):
            path.write_bytes(b"")
    status, out, _ = inplay("doctor", "--offline")
    assert (status, f"--repair` rebuilds it from {runtime.journal.path.name}" in out) == (1, True)
    assert inplay("doctor", "--offline", "--repair")[0] == 0
    assert [ask(data_dir, sql) for sql in everything] == before
    assert before[0]


async def test_a_system_clock_two_hours_fast_for_a_moment_is_reported_and_stamps_nothing(
    recording, data_dir, monkeypatch
):
    runtime, stop = recording
    true_ns = time.time_ns
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: true_ns() + 2 * HOUR_NS)
        await until(lambda: ("system clock", "the time jumped") in runtime.engine.damage)
    await stop()
    ((latest_ns, quotes),) = ask(data_dir, "SELECT epoch_ns(max(ts)), count(*) FROM quotes")
    assert latest_ns <= time.time_ns() and quotes > 2
