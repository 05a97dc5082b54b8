"""The user's own strategies and opinions, through the engine."""

import json

import pytest

from models.errors import InputError
from models.events import MarketListed, OpinionGiven, Prices, Quote, Terms, Timer
from models.markets import TWO_WAY, spread, total
from models.signals.policy import Staking
from models.strategy import Opinion, Order, Strategy
from tests.scripted import EXCHANGE, Script, at, moneyline, two_sided
from tracker.engine import Engine, EngineSetup


def running(*functions, sport="nba", terms=EXCHANGE, built_in=(), **staking):
    strategies = [Strategy(function.__name__, function) for function in functions]
    return Script(
        sport, terms=terms, engine=Engine(EngineSetup(staking=Staking(**staking)), strategies, built_in=built_in)
    )


def favourite(game, level=0.9):
    for side in ("home", "away"):
        price = game.price("moneyline", side)
        if price and 1 / price.back >= level and not game.position("moneyline", side):
            yield Order("moneyline", side, stake=10)


def test_an_order_is_placed_once_and_fills_at_the_next_quote_whatever_the_caps_and_the_games_checks():
    script = running(favourite, game_cap=0.001)
    for seconds, home in enumerate((0.8, 0.91, 0.93, 0.95)):
        script.tick(seconds * 20, moneyline(home), score=(100, 95), period=4, elapsed=2800 + seconds)
    script.send(script.state(200, "final", (104, 97), 4, 2880))
    (bet,) = script.bets
    assert (bet.ground, bet.ts_ns, bet.odds, bet.result) == ("favourite", at(40), pytest.approx(1 / 0.934), "won")
    assert bet.profit * 1000 == pytest.approx(10 / 0.934 - 10)


def test_a_strategy_is_called_on_every_tick_of_its_game_and_keeps_its_own_memory():
    seen = []

    def watcher(game):
        game.memory["calls"] = game.memory.get("calls", 0) + 1
        seen.append((game.id, game.sport, game.status, game.elapsed, game.home_score, game.memory["calls"]))

    script = running(watcher)
    script.send(*script.prices(-60, moneyline(0.5)))
    script.send(*script.prices(-50, moneyline(0.5)))
    script.send(Timer(at(-10)))
    script.send(script.state(5, score=(2, 0)))
    Script("nba", "h", engine=script.engine)
    assert seen == [
        *[("g", "nba", "pre", None, None, calls) for calls in (1, 2, 3)],
        ("g", "nba", "live", 5, 2, 4),
        ("h", "nba", "pre", None, None, 1),
    ]


def test_a_view_gives_the_best_price_after_fees_and_a_probability_for_any_line():
    views = []
    script = running(lambda game: views.append(game), model_weight=0.5)
    script.send(*script.prices(-60, [*moneyline(0.5), *(two_sided(total(220.5), s, 0.5) for s in ("over", "under"))]))
    costly = MarketListed(at(10), "g", "costly", TWO_WAY, terms=Terms(commission=0.1))
    higher = Prices(at(10), "g", "costly", [Quote(TWO_WAY, "home", 1.7), Quote(TWO_WAY, "away", 2.2)])
    script.send(script.state(10), *script.prices(10, moneyline(0.6, size=30)), costly, higher)
    game = views[-1]
    assert game.price("moneyline", "home") == (pytest.approx(1 / 0.604), pytest.approx(1 / 0.596), 30, "x")
    assert game.price("moneyline", "home", venue="costly").back == 1.7
    assert game.price("spread", "home", -3.5) is None
    assert game.market("spread", "home", -9.5) < game.market("spread", "home", -3.5) < 0.6
    assert game.market("spread", "away", 3.5) == pytest.approx(1 - game.market("spread", "home", -3.5))
    assert game.model("moneyline", "home") == pytest.approx(0.5, abs=0.01)
    assert game.fair("moneyline", "home") == pytest.approx(0.55, abs=0.01)


def test_a_stale_or_suspended_price_is_none_and_an_order_for_it_is_refused_once():
    def always(game):
        if game.status == "live":
            assert game.price("moneyline", "home") is None
            yield Order("moneyline", "home", stake=10)

    script = running(always)
    script.send(*script.prices(-60, moneyline(0.5)))
    script.send(script.state(100))
    script.send(script.state(110))
    script.send(MarketListed(at(120), "g", "x", TWO_WAY, "suspended", EXCHANGE))
    assert [(row.status, row.reason) for row in script.rows.orders] == [
        ("refused", "stale quote"),
        ("refused", "suspended"),
    ]
    assert not script.engine.damage


def test_an_opinion_of_one_side_is_one_of_the_other_and_starts_at_a_small_weight():
    def mine(game):
        yield Opinion("spread", "away", 0.3, line=3.5)

    script = running(mine, terms=Terms())
    script.send(*script.prices(-60, [Quote(spread("home", -3.5), side, 1.98) for side in ("home", "away")]))
    (row,) = script.game.signals
    assert (row.ground, row.selection, row.line, row.model_prob) == ("mine", "home", -3.5, pytest.approx(0.7))
    assert 0 < row.weight < 0.15
    assert not row.tested


def test_a_strategy_that_fails_is_named_with_its_line_and_costs_no_other():
    def careless(game):
        yield Order("moneyline", "away", stake=5)
        yield Opinion("moneyline", "home", 1.3)

    script = running(careless, favourite)
    for seconds in (0, 20):
        script.tick(seconds, moneyline(0.95))
    (damaged,) = script.engine.damage.values()
    assert (damaged.first.source, damaged.first.line) == (__file__, careless.__code__.co_firstlineno + 2)
    assert (damaged.first.detail, damaged.count) == ("a probability of 1.3 is not between 0 and 1", 3)
    assert ([bet.ground for bet in script.bets], len(script.rows.quotes)) == (["favourite"], 2)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Opinion("winner", "home", 0.5), "'winner' is not a market"),
        (lambda: Opinion("moneyline", "Celtics", 0.5), "'Celtics' is not a selection of moneyline"),
        (lambda: Opinion("moneyline", "home", float("nan")), "nan is not between 0 and 1"),
        (lambda: Opinion("moneyline", "home", None), "None is not between 0 and 1"),
        (lambda: Order("total", "over", stake=1), "a total bet needs a line"),
        (lambda: Order("total", "over", 2.3, stake=1), "2.3 is not a line"),
        (lambda: Order("moneyline", "home", stake=-1), "a stake of -1"),
        (lambda: Order("moneyline", "home", stake=1, side="sell"), "neither 'back' nor 'lay'"),
        (lambda: Order("moneyline", "home", stake=1, limit=0.57), "not decimal odds"),
    ],
)
def test_a_mistaken_opinion_or_order_says_what_is_wrong(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_a_run_records_a_strategys_source_and_parameters():
    engine = Engine(strategies=[Strategy("rule", favourite, {"level": 0.8}, "def strategy(game): ...")])
    (row,) = [row for row in Script(engine=engine).rows.parameters if row.kind == "strategy"]
    assert (row.name, json.loads(row.value)) == (
        "rule",
        {"source": "def strategy(game): ...", "parameters": {"level": 0.8}},
    )


def test_two_strategies_cannot_share_a_name():
    with pytest.raises(InputError, match="two strategies are named favourite"):
        running(favourite, favourite)


@pytest.mark.parametrize(("name", "ground"), [("elo", "elo"), ("arbitrage", "my arbitrage"), ("user", "my user")])
def test_an_opinion_from_a_file_is_weighed_and_is_never_part_of_the_market(name, ground):
    script = running()
    script.send(*script.prices(-60, moneyline(0.5)), OpinionGiven(at(-60), "g", name, TWO_WAY, "home", 0.62))
    assert {(row.ground, row.weight < 0.15) for row in script.game.signals} == {(ground, True)}
    assert script.game.estimate.market_home == pytest.approx(0.5)


def test_an_opinion_from_a_file_lapses_in_play_with_the_score_or_with_age():
    def flagged_after(seconds, score):
        script = running()
        script.send(script.state(0), OpinionGiven(at(0), "g", "elo", TWO_WAY, "home", 0.62))
        script.tick(seconds, moneyline(0.5), score=score, elapsed=20)
        return bool(script.game.signals)

    assert [flagged_after(20, (2, 2)), flagged_after(20, (0, 5)), flagged_after(400, (2, 2))] == [True, False, False]
