"""Runs a real `inplay record` against a local server, ends it with a signal, and says what was lost."""

import asyncio
import json
import os
import sys
import time
from itertools import count
from typing import NamedTuple

from models.events import Frame
from models.times import HOUR_NS
from storage.history import connect
from storage.journal import read_journal
from tests.servers.base import until
from tests.servers.polymarket import Polymarket, token, us_game

ANTS = token("nba-ant-bee-2027-01-02")


class Loss(NamedTuple):
    status: int
    journal_s: float  # how long before the signal the first price that it lacks was sent
    history_s: float
    gaps: int  # messages missing from the journal before its last one


async def start_inplay(*words, environment, **options):
    pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
    command = (sys.executable, "-m", "tracker", *map(str, words))
    return await asyncio.create_subprocess_exec(*command, env=os.environ | environment, **pipes, **options)


async def keep_quoting(server, sent):
    """Move a price 50 times a second, for as long as anyone is subscribed. `sent` gets the time of each move."""
    await until(lambda: any(server.markets.values()))
    for step in count():
        await asyncio.sleep(0.02)
        sent.append(time.time())
        await server.quote(ANTS, round(0.3 + step % 30 / 100, 2), round(0.32 + step % 30 / 100, 2))


async def record_until(number, after_s, data_dir):
    """Send signal `number` when prices have flowed for `after_s`."""
    async with Polymarket() as server:
        server.events, server.prices[ANTS], sent = [us_game(time.time_ns() - HOUR_NS)], (0.2, 0.22), []
        began = time.time()
        process = await start_inplay(
            "record", "--league", "nba", "--data-dir", data_dir, environment=server.environment()
        )
        quoting = asyncio.create_task(keep_quoting(server, sent))
        try:
            await until(lambda: sent)
            await asyncio.sleep(after_s)
        finally:
            quoting.cancel()
            ended = time.time()
            process.send_signal(number)
            await process.communicate()
    frames = read_journal(max((data_dir / "journals").iterdir()))[1]
    moves = [json.loads(f.payload) for f in frames if isinstance(f, Frame) and b"price_change" in f.payload]
    steps = [round(float(move["price_changes"][0]["best_bid"]) * 100) - 30 for move in moves]
    with connect(data_dir) as history:
        query = "select count(*) from quotes where selection = 'away' and lay < 4 and epoch(ts) > ?"
        stored = history.execute(query, [began]).fetchone()[0]
    lost_s = [ended - sent[kept] if kept < len(sent) else 0.0 for kept in (len(moves), stored)]
    return Loss(process.returncode, *lost_s, gaps=sum(step != place % 30 for place, step in enumerate(steps)))
