"""Changing anything after a moment changes no order before it."""

import random

import pytest

from models.events import SECOND_NS
from tests.tracker.backtest.seasons import START_S, save, season
from tracker.backtest import backtest

SEES_ALL = """
    from zlib import crc32

    def strategy(game):
        seen = (game.state, game.doubts, game.price("moneyline", "away"), game.position("moneyline", "home"))
        seen += tuple(ask("spread", "home", -2.5) for ask in (game.market, game.model, game.fair))
        yield Order("moneyline", "home", stake=1 + crc32(repr(seen).encode()) % 1000 / 100)
"""


@pytest.mark.parametrize("seed", range(8))
def test_the_future_changes_no_earlier_order(seed, write, tmp_path):
    rng = random.Random(seed)
    moment_s, lag_s = START_S + rng.randrange(900, 3600), rng.choice([0, 7, 45, 60])
    rows = season(3, seed, apart_s=400)
    future = season(4, seed + 100, apart_s=400)  # other prices, scores, results and games
    changed = [row for row in rows if row["ts"] <= moment_s] + [row for row in future if row["ts"] > moment_s]
    moment_ns = moment_s * SECOND_NS

    def orders(rows):
        strategies, params = [write(SEES_ALL), "model", "overreaction"], {"model_weight": [1.0]}
        test = backtest(strategies, save(tmp_path / "games.csv", rows), params=params, score_lag_s=lag_s)
        return [order for result in test.by_variant for order in result.orders]

    def placed(orders):
        fields = ("placed_ns", "game", "ground", "selection", "side", "odds", "worst_odds", "amount")
        return sorted(tuple(str(getattr(o, name)) for name in fields) for o in orders if o.placed_ns <= moment_ns)

    def decided(orders):
        return sorted(repr(order) for order in orders if order.ts_ns < moment_ns - 120 * SECOND_NS)

    before, after = orders(rows), orders(changed)
    assert before != after
    assert placed(before) == placed(after) != []
    assert decided(before) == decided(after) != []
    assert all(order.ts_ns > order.placed_ns for order in before if order.filled)
