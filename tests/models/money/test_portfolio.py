"""Settlement and marks, against sums done by hand."""

import pytest
from msgspec.structs import replace

from feeds.venues import terms_of
from models.events import BetEntered, Terms
from models.markets import REGULATION, SCORE, THREE_WAY, TWO_WAY, spread, total
from models.money import Portfolio
from models.rows import DELETED, Rows
from models.times import DAY_NS
from tests.models.money.desk import Desk, leg

FREE_CONTRACTS = replace(terms_of("polymarket"), fee_rate=0.0)


def holding(*legs, terms=None):
    desk = Desk()
    for bet in legs:
        desk.buy(bet, terms)
    return desk


@pytest.mark.parametrize(
    ("price", "paid", "profit"), [(0.2, 0.3, 50), (0.2, 0.5, 150), (0.9, 0.5, -44.44), (0.2, 0.2, 0)]
)
def test_a_contract_is_paid_what_the_venue_says(price, paid, profit):
    desk = holding(leg(odds=1 / price), terms=FREE_CONTRACTS)
    desk.close(payouts={"home": paid})
    assert desk.outcome == [("part paid", profit)]
    assert [(row.selection, row.payout) for row in desk.rows.settlements] == [("home", paid)]


@pytest.mark.parametrize(("lay", "stake", "profit"), [(False, 10, 15 * 0.95), (True, 40, -15)])
def test_a_dead_heat_pays_half_the_stake_at_full_odds(lay, stake, profit):
    desk = holding(leg(odds=5.0, stake=stake, lay=lay), terms=Terms(commission=0.05))
    desk.close(payouts={"home": 0.5, "away": 0.5})
    assert desk.outcome == [("part paid", profit)]


def test_commission_is_charged_on_net_winnings_in_the_market():
    desk = holding(leg(odds=3.0), leg(odds=2.0, stake=150, lay=True), terms=Terms(commission=0.05))
    desk.tick("final", full=(2, 0))
    assert desk.outcome == [("won", 200 - 0.05 * 50), ("lost", -150)]


@pytest.mark.parametrize(
    ("venue", "outcome"), [("book", ("push", 0)), ("polymarket", ("part paid", 100)), ("betfair", ("open", None))]
)
def test_a_tie_follows_the_venues_rule(venue, outcome):
    desk = holding(leg(odds=4.0, venue=venue), terms=replace(terms_of(venue, sport="nfl"), fee_rate=0.0)).restarted()
    desk.rows.bets += desk.portfolio.bets("g")
    desk.tick("final", full=(20, 20))
    assert desk.outcome == [outcome]


def test_a_postponed_contract_waits_for_its_venue_while_a_bookmaker_refunds():
    desk = holding(leg(venue="polymarket"), terms=FREE_CONTRACTS)
    desk.buy(leg(venue="book"))
    desk.tick("void")
    assert desk.outcome == [("open", None), ("void", 0)]
    desk.close("polymarket", home=-1, away=1)
    assert desk.outcome == [("lost", -100), ("void", 0)]


def test_a_corrected_score_settles_again_and_a_disputed_one_reopens():
    desk = holding(leg())
    desk.tick("final", full=(22, 22))
    assert desk.outcome == [("push", 0)]
    desk = desk.restarted()
    desk.tick()
    assert desk.rows.bets == []  # knowing nothing is no correction
    desk.tick("final", full=(23, 22))
    assert desk.outcome == [("won", 100)]
    desk.tick("final")
    assert desk.outcome == [("open", None)]


def test_a_venues_word_outlasts_a_score_and_a_restart():
    desk = holding(leg(odds=5.0), terms=FREE_CONTRACTS)
    desk.close(payouts={"home": 0.3})
    desk = desk.restarted()
    desk.tick("final", full=(0, 1))
    assert [(row.result, round(row.payout)) for row in desk.portfolio.bets("g")] == [("part paid", 150)]
    desk.close(home=1)
    assert desk.outcome == [("won", 400)]


def test_a_bet_keeps_its_period_through_a_restart():
    desk = holding(leg("over", market=total(1.5, "first_half")), leg("draw", market=REGULATION)).restarted()
    desk.tick("final", full=(2, 1))
    assert desk.rows.bets == [] or all(result == "open" for result, _ in desk.outcome)
    desk.tick("final", full=(2, 1), first_half=(0, 0), regulation_margin=(0, 0))
    assert desk.outcome == [("lost", -100), ("won", 100)]


@pytest.mark.parametrize(("market", "closing", "result"), [
    (TWO_WAY, {"away": 1}, "lost"),
    (THREE_WAY, {"home": 1, "draw": -1, "away": -1}, "won"),
    (THREE_WAY, {"draw": 1}, "push"),
    (SCORE, {"2-1": 1}, "won"),
    (TWO_WAY, {"home": 0, "away": 0}, "open"),  # a refund elsewhere says nothing of the game
    (TWO_WAY, {"payouts": {"home": 0.5, "away": 0.5}}, "open"),
    (REGULATION, {"home": 1}, "open"),
])  # fmt: skip
def test_another_venues_winner_settles_a_bet_on_a_game_with_no_score(market, closing, result):
    desk = holding(leg(venue="book"))
    desk.close("exchange", market, **closing)
    assert desk.bets[0].result == result


def test_a_bet_waits_while_the_score_and_another_venue_disagree():
    desk = holding(leg(venue="book"))
    desk.close("exchange", away=1)
    desk.tick("final", full=(1, 0))
    assert desk.outcome == [("open", None)]


def test_quarter_lines_and_their_lays():
    quarter = spread("home", -0.25)
    desk = holding(leg(market=quarter), leg(odds=3.0, market=quarter, lay=True))
    desk.tick("final", full=(1, 1))
    assert desk.outcome == [("half lost", -50), ("half won", 25)]


def test_a_real_bet_shows_contracts_cost_and_fee_apart():
    desk = Desk()
    desk.list(terms_of("kalshi"), "kalshi")
    desk.quote("kalshi", home=(1 / 0.57, 1 / 0.55), away=(1 / 0.45, 1 / 0.43))
    event = BetEntered(desk.now_ns, "g", "kalshi", TWO_WAY, "home", 1 / 0.57, 0.285)
    desk.portfolio.enter(event, desk.market, 1000.0, desk.rows)
    (row,) = desk.bets
    assert (row.contracts, row.cost, row.fee, row.fair_prob) == pytest.approx((500, 285, 8.5785, 0.56), abs=1e-3)
    desk.tick("final", full=(1, 0))
    assert desk.outcome == [("won", 206.42)]
    desk.portfolio.restate(replace(row, result=DELETED, revision=1), desk.now_ns, desk.rows)
    assert not desk.portfolio.holds("g")


def test_moves_and_the_closing_price_come_from_the_same_source_as_the_entry():
    desk = Desk()
    desk.order(leg(odds=1.9))
    for seconds, status, home, away in [
        (2, "pre", 1.9, 1.9),
        (60, "pre", 1.9, 1.9),
        (240, "pre", 1.25, 5),
        (9, "live", 5, 1.25),
    ]:
        desk.wait(seconds)
        desk.quote(home=home, away=away)
        desk.tick(status)
    (row,) = desk.bets
    assert (row.market_prob, row.move_1m, row.move_5m, row.closing_prob) == pytest.approx((0.5, 0, 0.3, 0.8))
    assert row.in_play is False


def test_an_earlier_runs_bets_count_toward_the_cap_before_their_game_is_listed():
    desk = holding(leg())
    portfolio = Portfolio(desk.bets)
    portfolio.set_pool("h", "live")
    assert portfolio.at_risk_elsewhere("h", desk.now_ns) == pytest.approx(100)
    assert portfolio.at_risk_elsewhere("h", desk.now_ns + 10 * DAY_NS) == 0
    portfolio.set_pool("g", "another recording")
    assert portfolio.at_risk_elsewhere("h", desk.now_ns) == 0
    portfolio.set_pool("g", "live")
    portfolio.reserve("g", 5)
    assert portfolio.at_risk_elsewhere("h", desk.now_ns + 10 * DAY_NS) == pytest.approx(105)


def test_a_bet_stored_before_cost_and_fee_were_apart_settles_at_its_net_odds():
    desk = holding(leg(odds=3.0), terms=Terms(commission=0.05))
    old = replace(desk.bets[0], contracts=None, cost=None, fee=None, commission=None, if_tied=None, if_called_off=None)
    rows = Rows()
    Portfolio([old]).review("g", desk.market, "final", {"full": (1, 0)}, rows)
    assert rows.bets[0].profit == pytest.approx(0.19)
