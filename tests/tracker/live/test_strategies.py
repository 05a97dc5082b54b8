"""A strategy's file in a real `inplay record`, and then on that run's journal."""

import asyncio
import shutil
import time

import msgspec

from models.events import Frame
from models.rows import BetRow, GameRow, OrderRow
from models.times import HOUR_NS
from storage.journal import JournalWriter, journals_in
from tests.servers.base import until, until_stored
from tests.servers.killing import ANTS, keep_quoting, start_inplay
from tests.servers.polymarket import score, us_game
from tests.tracker.backtest.seasons import stored
from tracker.backtest import backtest
from tracker.live.recording import read_recording

MINE = """
import os, pathlib
from models.strategy import Order
pathlib.Path(os.environ["RAN"]).touch()

def strategy(game, most=30):
    price = game.price("moneyline", "away")
    if price and game.status == "live" and game.position("moneyline", "away") < most:
        yield Order("moneyline", "away", stake=10)
"""


def placed(bets):
    own = [bet for bet in bets if bet.ground == "mine"]
    return [(bet.ts_ns // 1000, bet.game, bet.odds, bet.stake, bet.result, bet.profit) for bet in own]


async def test_a_strategy_bets_the_same_live_and_in_a_backtest(polymarket, data_dir, tmp_path, monkeypatch, inplay):
    polymarket.events.append(us_game(time.time_ns() - HOUR_NS))
    polymarket.prices[ANTS] = (0.4, 0.41)
    monkeypatch.setenv("RAN", str(tmp_path / "ran"))
    sources = {
        "mine": MINE,
        "hangs": "def strategy(game):\n    while True: pass",
        "raises": "strategy = lambda g: 1 / 0",
    }
    for name, source in sources.items():
        (tmp_path / f"{name}.py").write_text(source)
    options = [word for name in reversed(sources) for word in ("--strategy", tmp_path / f"{name}.py")]
    recorder, sent = await start_inplay("record", "--league", "nba", *options, environment={}), []
    quoting = asyncio.create_task(keep_quoting(polymarket, sent))
    try:
        await until(lambda: polymarket.score_sockets and sent)
        await polymarket.send_score(score("55-55", "Q3", "11:00"))
        await until_stored(data_dir, OrderRow, ground="mine", status="filled")
        quoting.cancel()
        await polymarket.send_score(score("101-99", "FT", "", ended=True))
        await until_stored(data_dir, GameRow, status="final")
    finally:
        quoting.cancel()
        recorder.terminate()
        log = (await recorder.communicate())[1].decode()
    assert recorder.returncode == 0
    assert "hangs.py, line 2: the strategy took too long" in log and "raises.py, line 1: the strategy failed" in log
    (journal,) = journals_in(data_dir)
    header, frames = read_recording(journal)
    frames = list(frames)
    assert sum(b"price_change" in frame.payload for frame in frames) >= len(sent) - 1
    assert msgspec.structs.astuple(header.strategies[-1]) == ("mine", MINE, {"most": 30})

    live = placed(stored(data_dir, BetRow))
    assert {bet[4] for bet in live} == {"won"}
    assert placed(backtest(tmp_path / "mine.py").chosen.bets) == live

    (tmp_path / "ran").unlink()
    status, _, errors = await asyncio.to_thread(inplay, "replay", journal, "--data-dir", tmp_path / "again")
    assert (status, "hangs, mine, raises; a journal's code is never run" in errors) == (0, True)
    assert not (tmp_path / "ran").exists() and not placed(stored(tmp_path / "again", BetRow))

    # A second recorder that stopped early adds no bets.
    with JournalWriter(data_dir, header.encode()) as partial:
        for frame in frames[:-3]:
            partial.append(frame)
    twice = backtest(tmp_path / "mine.py")
    assert (placed(twice.chosen.bets), "more than once" in twice.warnings[0]) == (live, True)

    # A recorder that was restarted before the end has its bets settled by the second journal.
    shutil.rmtree(journal.parent)
    cut = next(place for place, frame in enumerate(frames) if b'"FT"' in frame.payload)
    listings = [Frame(frames[cut].ts_ns, f.feed, f.channel, f.payload) for f in frames[:cut] if b'"slug"' in f.payload]
    for part in (frames[:cut], listings + frames[cut:]):
        with JournalWriter(data_dir, header.encode()) as restarted:
            for frame in part:
                restarted.append(frame)
    assert placed(backtest(tmp_path / "mine.py").chosen.bets) == live
