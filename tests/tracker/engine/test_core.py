import copy
import subprocess
import sys

import pytest

from models.events import Damage, FeedStatus, GameListed, GameReleased, MarketListed, Prices, Quote, Timer
from models.markets import TWO_WAY, Market, spread, total
from tests.scripted import EXCHANGE, Script, at, moneyline, soccer_quotes, two_sided
from tracker.demo import demo_ticks
from tracker.engine import Engine


def played(ticks, engine=None):
    engine = engine or Engine()
    for tick in ticks:
        engine.process(tick)
    return engine


def test_the_same_ticks_give_the_same_rows_even_through_a_copy_of_the_engine():
    ticks = demo_ticks("soccer")
    first, second = played(ticks[:60]), played(ticks[:60])
    assert first.drain() == second.drain()
    rows = played(ticks[60:180], copy.deepcopy(first)).drain()
    assert rows.bets
    assert rows == played(ticks[60:180], second).drain()


def test_a_sport_with_no_model_has_its_prices_and_probabilities_stored():
    script = Script("darts")
    script.send(*script.prices(0, moneyline(0.7)))
    assert [(row.selection, round(row.probability, 6)) for row in script.rows.quotes] == [("home", 0.7), ("away", 0.3)]
    (estimate,) = script.rows.estimates
    assert (estimate.market_home, estimate.model_home, estimate.implied_vol) == (pytest.approx(0.7), None, None)


def test_a_sport_with_no_model_never_loads_numpy():
    code = (
        "import sys; from tracker.engine import Engine\n"
        "from models.events import *; from models.markets import TWO_WAY\n"
        "Engine().process([GameListed(1, 'g', 'cricket'), Prices(1, 'g', 'x', [Quote(TWO_WAY, 'home', 2.0)])])\n"
        "print('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_only_a_change_of_best_price_makes_a_quote_row():
    script = Script("darts")
    for seconds, (odds, size) in enumerate([(2.0, 10), (2.0, 10), (2.0, 99), (2.1, 99), (None, None)]):
        script.send(Prices(at(seconds), "g", "x", [Quote(TWO_WAY, "home", odds, None, size)]))
    assert [(row.odds, row.size) for row in script.rows.quotes] == [(2.0, 10), (2.1, 99), (None, None)]


def test_handicap_lines_are_separate_selections_each_with_its_own_line():
    script = Script()
    script.send(*script.prices(0, [Quote(spread("home", -0.5), "home", 2.1), Quote(spread("away", 1.5), "away", 1.4)]))
    assert [(row.selection, row.line, row.odds) for row in script.rows.quotes] == [
        ("home", -0.5, 2.1),
        ("away", 1.5, 1.4),
    ]


def test_a_part_game_market_never_enters_the_fit():
    plain, mixed = Script(), Script()
    half = total(1.5, "first_half")
    plain.send(*plain.prices(0, soccer_quotes(1.5, 1.2)))
    mixed.send(
        *mixed.prices(0, [*soccer_quotes(1.5, 1.2), two_sided(half, "over", 0.3), two_sided(half, "under", 0.7)])
    )
    assert mixed.game.estimate == plain.game.estimate
    assert mixed.rows.quotes[-1].probability == pytest.approx(0.7)


def test_finished_markets_and_games_are_released_and_their_quotes_kept():
    engine = Engine()
    for number in range(10_000):
        game, market = f"g{number // 4}", Market("other", name=f"m{number}")
        engine.process([Prices(at(number), game, "x", [Quote(market, "a", 2.0, 2.1)])])
        engine.process([MarketListed(at(number), game, "x", market, "closed")])
        assert not engine.snapshot_of(game).market.books
        if number % 4 == 3:
            engine.process([GameReleased(at(number), game)])
    assert len(engine.games) < 200
    engine.process([Timer(at(20_000))])
    assert (len(engine.games), len(engine.rows.quotes)) == (0, 10_000)


def test_a_straggler_after_release_does_not_wipe_the_game():
    script = Script("nba")
    script.send(script.state(10, "final", (101, 99), 4, 2880))
    script.send(Timer(at(5000)))
    assert not script.engine.games
    script.send(*script.prices(5001, moneyline(0.99)))
    row = script.rows.games[-1]
    assert (row.sport, row.home, row.home_score, row.status) == ("nba", "Ants", 101, "final")


def test_a_later_listing_adds_to_what_was_known():
    script = Script()
    script.send(GameListed(at(0), "g", "soccer", league="epl"))
    assert (script.rows.games[-1].home, script.rows.games[-1].league) == ("Ants", "epl")


def test_a_venues_in_play_flag_starts_a_game_that_has_no_score_feed():
    script = Script("darts")
    script.send(MarketListed(at(0), "g", "x", TWO_WAY, terms=EXCHANGE, in_play=True))
    script.send(MarketListed(at(9), "g", "x", TWO_WAY, terms=EXCHANGE, in_play=False))
    script.send(GameReleased(at(99), "g"))
    assert [(row.status, row.inferred) for row in script.rows.states] == [("live", True), ("final", True)]


def test_damage_is_counted_by_source_and_cause():
    engine = played([[Damage(at(line), "a.csv", line, "bad odds")] for line in (3, 8, 9)])
    (damaged,) = engine.damage.values()
    assert (damaged.first.line, damaged.count) == (3, 3)


def test_a_feed_gets_a_row_when_its_state_changes_and_once_a_minute():
    states = [(0, "live"), (5, "live"), (61, "live"), (62, "down")]
    engine = played([[FeedStatus(at(seconds), "espn", state)] for seconds, state in states])
    assert [row.ts_ns for row in engine.rows.feeds] == [at(0), at(61), at(62)]


def test_with_no_model_the_estimate_follows_the_tightest_venue():
    script = Script("darts")
    script.send(*script.prices(0, moneyline(0.7), "tight"))
    script.send(*script.prices(1, [two_sided(TWO_WAY, side, 0.5, 0.05) for side in ("home", "away")], "wide"))
    assert script.game.estimate.market_home == pytest.approx(0.7, abs=0.001)
