"""A downloaded week, backtested with no recording named."""

import asyncio
import json

from tests.servers.past_games import week_of_games

SPY = """
from models.strategy import Order

def strategy(game):
    if game.home_score and not game.position("moneyline", "home"):
        yield Order("moneyline", "home", stake=10)
"""


async def test_a_downloaded_week_backtests_with_its_plays_a_minute_late(server, download, inplay, tmp_path):
    server.matches[:] = week_of_games(a_day=1)
    await download("polymarket", "espn")
    (tmp_path / "spy.py").write_text(SPY)

    async def run(*words):
        status, out, errors = await asyncio.to_thread(inplay, "backtest", *words, "--format", "json")
        assert (status, errors) == (0, "")
        return json.loads(out)[0]

    row = await run("--league", "nba", "--strategy", tmp_path / "spy.py")
    assert (row["games"], row["bets"], row["open"], row["staked"], row["score_lag"]) == (7, 7, 0, 70, 60)
    assert (await run("--strategy", tmp_path / "spy.py", "--score-lag", 60))["profit"] == row["profit"]
    assert (await run("--strategy", tmp_path / "spy.py", "--score-lag", 0))["profit"] != row["profit"]
    assert (await run("--strategy", "model", "--from", "2026-04-07", "--to", "2026-04-08"))["games"] == 2
