"""Work that nobody asks for is skipped, and that changes nothing that anybody sees."""

from dataclasses import replace as changed
from random import Random

import pytest
from msgspec.structs import replace

from models.books import Book, Problem
from models.events import MarketListed, Prices, Quote, Terms
from models.markets import TWO_WAY
from models.simulation import EXCHANGE, World, simulate
from models.sports import SPORTS
from models.strategy import Strategy
from tests.scripted import Script, at, moneyline
from tracker.engine import Engine, signals


@pytest.mark.parametrize("streamed", [False, True])
def test_a_tick_that_changes_only_sizes_shows_on_the_screen(streamed):
    script = Script("nba", terms=Terms(exchange=True, streamed=streamed))
    script.tick(10, moneyline(0.6, size=100))
    assert script.game.market.offer("x", TWO_WAY, "home").quote.back_size == 100
    script.send(*script.prices(10.5, moneyline(0.6, size=7)))
    assert script.game.market.offer("x", TWO_WAY, "home").quote.back_size == 7


def test_a_streamed_book_that_is_suspended_with_no_new_price_has_nothing_to_bet_on():
    script = Script("nba", terms=Terms(exchange=True, streamed=True))
    script.tick(10, moneyline(0.6))
    assert script.game.market.offer("x", TWO_WAY, "home").problem is None
    script.send(MarketListed(at(10), "g", "x", TWO_WAY, "suspended", script.terms))
    assert script.game.market.offer("x", TWO_WAY, "home").problem is Problem.SUSPENDED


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


@pytest.mark.parametrize("sport", ["nba", "soccer"])
def test_rows_are_the_same_when_quiet_books_and_edgeless_signals_are_worked_out_afresh(sport, monkeypatch):
    def one_market_at_a_time(event):
        if not isinstance(event, Prices):
            return [event]
        markets = dict.fromkeys(quote.market for quote in event.quotes)
        return [replace(event, quotes=[q for q in event.quotes if q.market == market]) for market in markets]

    def rows():
        engine, streamed = Engine(), changed(EXCHANGE, terms=replace(EXCHANGE.terms, streamed=True), bias=0.3)
        for _, ticks in simulate(SPORTS[sport], 1, World(venues=(streamed,), step_s=60), 3):
            for tick in ticks:
                for event in tick:
                    for part in one_market_at_a_time(event):
                        engine.process([part])
        return engine.drain()

    reusing = rows()
    monkeypatch.setattr(Book, "flows", lambda *_: False)
    monkeypatch.setattr(signals, "lacks_edge", lambda _: False)
    assert reusing.signals
    assert reusing == rows()
