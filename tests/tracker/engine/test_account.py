import pytest
from msgspec.structs import replace

from models.events import BetEntered, MarketListed, Terms, Timer
from models.markets import SCORE, THREE_WAY, TWO_WAY, spread, total
from tests.scripted import EXCHANGE, Script, at, moneyline, two_sided
from tracker.engine import Engine, EngineSetup


def ordered(delay_s=30):
    """A game at the moment of its first paper order, and the seconds played."""
    script = Script(terms=replace(EXCHANGE, delay_s=delay_s), model_weight=0.25).kick_off()
    seconds = 0
    while not script.game.orders:
        seconds += 20
        script.drift(seconds, since=seconds - 20)
    return script, seconds


def test_an_order_fills_only_after_the_delay_and_at_the_price_then_on_offer():
    script, seconds = ordered()
    asked = script.game.orders[0].legs[0]
    script.tick(seconds + 20, script.drifted(seconds))
    assert not script.bets
    script.tick(seconds + 40, script.drifted(seconds + 40))
    quote = script.game.market.offer("x", *asked.pick[:2]).quote
    assert (script.bets[0].ts_ns, script.bets[0].odds) == (at(seconds + 40), quote.lay if asked.lay else quote.back)
    assert script.bets[0].odds != asked.odds


def test_an_order_is_dropped_if_its_price_has_gone_or_the_market_was_suspended():
    moved, seconds = ordered()
    moved.tick(seconds + 40, moved.drifted(seconds + 40, tilt=0))
    halted, seconds = ordered()
    halted.send(halted.state(seconds + 5, "suspended"))
    halted.tick(seconds + 31, halted.drifted(seconds))
    assert not moved.bets
    assert not halted.bets


def test_time_alone_fills_nothing_on_a_polled_venue():
    script, seconds = ordered(delay_s=5)
    script.send(Timer(at(seconds + 10)))
    assert not script.bets


def test_a_fill_is_cut_to_the_amount_then_on_offer():
    script, seconds = ordered()
    script.tick(seconds + 40, script.drifted(seconds, size=0.2))
    bet = script.bets[0]
    assert bet.stake * 1000 == pytest.approx(0.2 * (bet.odds - 1 if bet.side == "lay" else 1))


def entered(script, market, selection, odds=2.0, lay=False, venue="shop"):
    script.send(BetEntered(at(1), "g", venue, market, selection, odds, 0.02, lay))
    return script


@pytest.mark.parametrize(
    ("market", "selection", "lay", "result", "profit"),
    [
        (THREE_WAY, "draw", False, "won", 0.04),
        (THREE_WAY, "draw", True, "lost", -0.02),
        (THREE_WAY, "home", True, "won", 0.01),  # a liability of 2 at odds of 3 wins 1
        (TWO_WAY, "home", False, "push", 0),
        (total(2), "over", False, "push", 0),
        (spread("home", -0.25), "home", False, "half lost", -0.01),
        (spread("away", 0.25), "away", False, "half won", 0.02),
        (SCORE, "1-1", False, "won", 0.04),
    ],
)
def test_bets_settle_on_a_final_score_of_one_all(market, selection, lay, result, profit):
    script = entered(Script().kick_off(), market, selection, 3.0, lay)
    script.send(script.state(6800, "final", (1, 1), 2, 5700))
    (bet,) = script.bets
    assert (bet.ground, bet.result, bet.profit) == ("user", result, pytest.approx(profit))


def test_commission_comes_off_winnings():
    script = entered(Script(terms=Terms(exchange=True, commission=0.05)).kick_off(), THREE_WAY, "home", venue="x")
    script.send(script.state(6800, "final", (1, 0), 2, 5700))
    assert script.bets[0].profit == pytest.approx(0.019)


def test_soccer_settles_at_the_end_of_regulation_and_a_void_game_returns_the_stake():
    cup, abandoned = (entered(Script().kick_off(), THREE_WAY, "draw") for _ in range(2))
    cup.send(cup.state(6700, score=(1, 1), period=2, elapsed=5600))
    cup.send(cup.state(7100, score=(1, 1), period=3, elapsed=5410))
    cup.send(cup.state(9000, "final", (2, 1), 4, 7200))
    abandoned.send(abandoned.state(3000, "void"))
    assert [(script.bets[0].result, script.bets[0].profit) for script in (cup, abandoned)] == [
        ("won", 0.02),
        ("void", 0),
    ]


def test_a_venues_own_result_settles_a_game_with_no_score():
    script = entered(Script("darts"), TWO_WAY, "away", venue="x")
    script.send(MarketListed(at(9000), "g", "x", TWO_WAY, "closed", results=(("home", -1.0), ("away", 1.0))))
    assert script.bets[0].result == "won"


def test_a_corrected_final_score_settles_again():
    script = entered(Script("nba"), TWO_WAY, "home")
    script.send(script.state(9000, "final", (99, 100), 4, 2880))
    script.send(script.state(9030, "final", (101, 100), 4, 2880))
    assert [row.result for row in script.rows.bets] == ["open", "lost", "won"]


def test_the_price_is_marked_one_and_five_minutes_after_the_bet():
    script = Script("nba")
    script.tick(0, moneyline(0.5))
    entered(script, TWO_WAY, "home", lay=True)
    for seconds, home in ((30, 0.9), (65, 0.55), (90, 0.9), (310, 0.42), (330, 0.9)):
        script.tick(seconds, moneyline(home))
    bet = script.bets[0]
    assert (bet.market_prob, bet.move_1m, bet.move_5m) == pytest.approx((0.5, -0.05, 0.08))


def test_open_bets_survive_a_restart_and_are_not_placed_again():
    first = Script(model_weight=0.25).kick_off()
    first.send(*first.prices(1, [two_sided(SCORE, name, 0.1) for name in ("0-0", "1-0", "other_home")]))
    entered(first, SCORE, "other_home", 10.0).drift()
    second = (
        Script(engine=Engine(EngineSetup(staking=first.engine.setup.staking, open_bets=tuple(first.bets))))
        .kick_off()
        .drift()
    )
    second.send(second.state(6800, "final", (2, 0), 2, 5700))
    assert len(first.bets) > 1
    assert {bet.bet for bet in second.bets} == {bet.bet for bet in first.bets}
    assert all(bet.result == ("won" if bet.ground == "user" else "lost") for bet in second.bets)


def test_extra_time_is_told_from_the_clock_where_there_is_no_period():
    script = entered(Script().kick_off(), THREE_WAY, "draw")
    for status, score, elapsed in (("live", (1, 1), 5300), ("live", (1, 1), 6900), ("final", (2, 1), 7200)):
        script.send(script.state(elapsed + 1500, status, score, None, elapsed))
    assert script.bets[0].result == "won"
