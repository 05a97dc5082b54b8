"""Work that nobody asks for is skipped, and that changes nothing that anybody sees."""

from random import Random

import pytest
from msgspec.structs import replace

from models.events import Quote
from models.markets import TWO_WAY
from models.strategy import Strategy
from tests.scripted import Script, moneyline
from tracker.engine import Engine


def test_a_tick_that_changes_only_sizes_shows_on_the_screen():
    script = Script("nba")
    script.tick(10, moneyline(0.6, size=100))
    script.send(*script.prices(10.5, moneyline(0.6, size=7)))
    assert script.game.market.offer("x", TWO_WAY, "home").quote.back_size == 7


@pytest.mark.parametrize("seed", range(4))
def test_rows_are_the_same_when_a_strategy_makes_every_tick_count(seed):
    def rows(strategies):
        script, rng = Script("nba", engine=Engine(strategies=strategies)), Random(seed)
        seconds, score, chances = 0.0, (0, 0), {"x": 0.6, "y": 0.6}
        script.send(*script.prices(-60, moneyline(0.6)))
        for _ in range(1500):
            seconds += rng.uniform(0.1, 1.5)
            venue = rng.choice("xy")
            if rng.random() < 0.05:
                score = (score[0] + rng.choice((0, 2)), score[1] + rng.choice((0, 2)))
                script.send(script.state(seconds, score=score, period=1 + int(seconds // 720)))
            if rng.random() < 0.1:
                chances[venue] = rng.uniform(0.55, 0.65)
            script.send(*script.prices(seconds, moneyline(chances[venue], size=rng.randint(5, 500)), venue))
        script.send(script.state(seconds + 1, "final", (100, 90), period=4, elapsed=2880))
        return replace(script.rows, parameters=[])

    skipping = rows([])
    assert skipping.signals and skipping.evidence
    assert skipping == rows([Strategy("idle", lambda game: ())])


@pytest.mark.parametrize("unsound_ticks", [0, 1, 200])
def test_a_backtest_starts_the_model_from_the_last_sound_price_before_the_start(unsound_ticks):
    said = []

    def strategy(game):
        if game.status == "live":
            said.append(game.model("moneyline", "home"))

    script = Script("nba", engine=Engine(strategies=[Strategy("ask", strategy)], built_in=(), recording=False))
    for step in range(101):
        script.send(*script.prices(step - 400, moneyline(0.5 + step / 500)))
    for step in range(unsound_ticks):
        wide = [Quote(TWO_WAY, side, 1.01 + step / 1000, 50.0) for side in TWO_WAY.sides]
        script.send(*script.prices(step - 299, wide))
    script.send(script.state(0))
    assert said == [pytest.approx(0.7, abs=0.01)]
