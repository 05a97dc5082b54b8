"""Every step of the tutorial, with local stand-ins for Polymarket. `test_packaging` does the installing."""

import asyncio
import re
import time

from models.rows import QuoteRow
from models.times import HOUR_NS
from tests import tutorial
from tests.servers.base import point_at, until_stored
from tests.servers.killing import ANTS, start_inplay
from tests.servers.past import PastServices
from tests.servers.past_games import week_of_games
from tests.servers.polymarket import Polymarket, us_game
from tracker.demo import demo_ticks
from tracker.engine import Engine


async def watch_until_a_price_is_stored(words, data_dir):
    async with Polymarket() as venue:
        venue.events, venue.prices[ANTS] = [us_game(time.time_ns() + HOUR_NS)], (0.39, 0.41)
        process = await start_inplay(*words, environment=venue.environment())
        try:
            await until_stored(data_dir, QuoteRow, venue="polymarket")
        finally:
            process.terminate()
            printed, errors = await process.communicate()
    return process.returncode, printed.decode(), errors.decode()


async def test_every_step_runs_and_prints_what_the_page_shows(inplay, tmp_path, monkeypatch):
    tutorial.prepare(tmp_path, monkeypatch)
    last_printed = {}
    async with PastServices(week_of_games(a_day=1)) as past:
        point_at(monkeypatch, past)
        for step in tutorial.steps():
            if step.words[0] == "watch":
                result = await watch_until_a_price_is_stored(step.words, tmp_path / "practice")
            else:
                result = await asyncio.to_thread(inplay, *step.words)
            step.check(*result)
            last_printed[step.words[0]] = result[1]
    assert "Brill Bees v Alton Ants" in last_printed["watch"]
    assert "7 games" in last_printed["download"] and "my_rule: 7 games" in last_printed["backtest"]
    assert "my_rule" in (tmp_path / "week.html").read_text(encoding="utf-8")


def test_the_demo_has_signals_worded_as_the_page_explains_them():
    def wording(line):
        return re.sub(r"[\d.]+", "#", re.sub(r" · \d+ like it$", "", line))

    engine, seen = Engine(), set()
    for tick in demo_ticks("soccer"):
        engine.process(tick)
        seen |= {wording(idea.line()) for game in engine.snapshot().games.values() for idea in game.ideas}
    explained = {wording(line) for line in re.findall(r"```text\n(.*)\n", tutorial.PAGE)}
    assert len(explained) == 2 and explained <= seen
