"""Real bets beside a running recorder, against a local Polymarket."""

import asyncio

import pytest

from models.times import HOUR_NS
from tests.servers.base import until
from tests.servers.clock import FastClock
from tests.servers.polymarket import resolved, token, us_game
from tests.tracker.live.test_runtime import recording
from tracker.bets import BetSlip, RealBets
from tracker.settings import Settings

ANTS = token("nba-ant-bee-2027-01-02")


@pytest.fixture
def clock():
    return FastClock(100)


async def test_a_recorder_takes_up_each_change_and_a_later_one_settles_the_bet(polymarket, clock, data_dir):
    """Each run's journal must also replay to the same rows, which `recording` checks."""

    def with_bets(act):
        with RealBets(Settings(data_dir=str(data_dir))) as bets:
            return act(bets)

    async def change(act):
        return await asyncio.to_thread(with_bets, act)

    def costs(runtime):
        return [round(held.cost, 2) for game in runtime.engine.snapshot().games.values() for held in game.positions]

    game = us_game(clock.now_ns() + HOUR_NS // 20)
    polymarket.events.append(game)
    polymarket.prices[ANTS] = (0.4, 0.41)
    async with recording(data_dir, clock, "polymarket") as runtime:
        await until(lambda: runtime.rows.quotes and any(data_dir.glob("history/runs/*/quotes*")))
        slip = BetSlip(
            game="ants", market="moneyline", selection="Ants", odds=1 / 0.41, contracts=100, venue="polymarket"
        )
        kept, mistake = await change(lambda bets: bets.add(slip, slip))
        await until(lambda: costs(runtime) == [41, 41])
        await change(lambda bets: (bets.delete(mistake.bet), bets.edit(kept.bet, BetSlip(contracts=200))))
        await until(lambda: costs(runtime) == [82])
    async with recording(data_dir, clock, "polymarket") as runtime:
        await until(lambda: costs(runtime) == [82] and runtime.rows.quotes)
        polymarket.events[:] = [resolved(game, "1", "0")]
        await until(lambda: not costs(runtime))
    (row,) = with_bets(RealBets.all)
    assert (row.result, row.settled_by, row.payout) == ("won", "venue", pytest.approx(200))
