"""Net positions, profit by outcome and hedges, against sums done by hand."""

import random

import pytest

from feeds.venues import terms_of
from models.events import Terms
from models.markets import SCORE, THREE_WAY, TWO_WAY, Pick, spread, total
from models.money import Position
from models.money.hedging import best_hedge, kelly_hedge, market_chances
from models.money.holdings import holdings, margin_curve, profit_by_outcome
from models.names import Teams
from tests.models.money.desk import Desk

TEAMS = Teams("Ants", "Bees", can_draw=True)
EXCHANGE = Terms(exchange=True, commission=0.05)
KALSHI = terms_of("kalshi")


def bet(selection, odds, cost, *, venue="book", market=TWO_WAY, lay=False, terms=None):
    return Position.at(venue, Pick(market, selection), lay, odds, cost, terms or Terms())


def market_with(venue="x", terms=None, market=TWO_WAY, desk=None, **prices):
    desk = desk or Desk()
    desk.list(terms, venue, market)
    desk.quote(venue, market, **prices)
    return desk


def hedge_of(desk, *positions):
    (holding,) = holdings(positions)
    return best_hedge(holding, desk.market)


def table(*positions, teams=TEAMS, **options):
    (found,) = profit_by_outcome(positions, teams, **options)
    return {name: round(profit, 2) for name, profit in found.profits.items()}


def test_contracts_are_sold_at_the_bid_less_the_fee():
    desk = market_with("kalshi", KALSHI, home=(1 / 0.82, 1 / 0.81))
    hedge = hedge_of(desk, bet("home", 1 / 0.57, 285, venue="kalshi", terms=KALSHI))
    (sale,) = hedge.bets
    assert (sale.lay, sale.contracts) == (True, pytest.approx(500))
    assert hedge.value == pytest.approx(405 - 0.07 * 500 * 0.81 * 0.19)
    assert hedge.profit_by_winner == pytest.approx(dict.fromkeys(("home", "away"), 405 - 5.3865 - 285 - 8.5785))


@pytest.mark.parametrize(("venue", "terms", "backers_stake", "profit"), [
    ("x", EXCHANGE, 150, 50 * 0.95),  # one market, so commission is on the net
    ("book", Terms(), 300 / 1.95, 300 / 1.95 * 0.95 - 100),  # and otherwise on the lay's winnings
])  # fmt: skip
def test_a_back_is_levelled_by_a_lay(venue, terms, backers_stake, profit):
    hedge = hedge_of(market_with(terms=EXCHANGE, home=(1.98, 2.0)), bet("home", 3.0, 100, venue=venue, terms=terms))
    assert hedge.bets[0].contracts / 2.0 == pytest.approx(backers_stake)
    assert list(hedge.profit_by_winner.values()) == pytest.approx([profit] * 2)


def test_a_losing_lay_is_levelled_by_a_back_with_no_commission():
    hedge = hedge_of(market_with(terms=EXCHANGE, home=2.0), bet("home", 3.0, 200, venue="x", lay=True, terms=EXCHANGE))
    assert (hedge.bets[0].lay, hedge.bets[0].cost, hedge.profit_now) == (False, pytest.approx(150), pytest.approx(-50))


def test_the_best_venue_is_taken_as_far_as_its_size_goes():
    desk = market_with("soft", away=(2.5, None, 30), desk=market_with(home=(1.9, 2.0)))
    hedge = hedge_of(desk, bet("home", 3.0, 100))
    assert [(one.venue, one.pick.selection, one.cost) for one in hedge.bets] == [("soft", "away", pytest.approx(30))]
    assert (hedge.most, hedge.profit_now) == pytest.approx((0.25, 80))
    assert hedge.part(0.1).profit_by_winner == pytest.approx({"home": 188, "away": -82})
    assert best_hedge(hedge.holding, desk.market, ["X"]).bets[0].venue == "x"


def test_three_ways_are_levelled_at_a_bookmaker_by_backing_the_other_two():
    desk = market_with(market=THREE_WAY, home=1.5, draw=4.0, away=8.0)
    hedge = hedge_of(desk, bet("home", 4.0, 50, market=THREE_WAY))
    assert {one.pick.selection: one.cost for one in hedge.bets} == pytest.approx({"draw": 50, "away": 25})
    assert table(*hedge.holding.positions, *hedge.bets) == {"Ants": 75, "Draw": 75, "Bees": 75}


def test_a_quarter_line_pays_half_where_it_splits():
    quarter = spread("home", -0.75)
    held = bet("home", 2.4, 100, market=quarter)
    assert table(held) == {"Ants by 2+": 140, "Ants by 1": 70, "Draw": -100, "Bees": -100}
    hedge = hedge_of(market_with(market=quarter, home=(1.58, 1.6)), held)
    assert table(held, *hedge.bets) == {"Ants by 2+": 50, "Ants by 1": 25, "Draw": 50, "Bees": 50}


def test_a_correct_score_is_levelled_by_laying_it():
    hedge = hedge_of(market_with(market=SCORE, **{"2-1": (4.8, 5.0)}), bet("2-1", 10.0, 10, market=SCORE))
    assert table(*hedge.holding.positions, *hedge.bets) == {"Score 2-1": 10, "Anything else": 10}


def test_no_sound_price_gives_no_hedge():
    desk = market_with(home=(1.9, 2.0))
    desk.list(None, "x", status="suspended")
    assert hedge_of(desk, bet("home", 3.0, 100)) is None


def test_moneylines_and_spreads_share_a_table_and_totals_have_their_own():
    held = [
        bet("away", 3.0, 10),
        bet("home", 2.0, 20, market=spread("home", -3)),
        bet("over", 2.0, 5, market=total(44)),
    ]
    result, points = profit_by_outcome(held, Teams("Ants", "Bees"), can_tie=False)
    assert result.profits == {"Ants by 4+": 10, "Ants by 3": -10, "Ants by 1-2": -30, "Bees": 0}
    assert points.profits == {"Total 0-43": -5, "Total 44": 0, "Total 45+": 5}
    assert margin_curve(held, [-1, 0, 3]) == [0, -20, -10]


def test_bets_for_and_against_net_off_across_venues():
    buys = [bet("home", 1 / 0.5, 50, venue="a"), bet("home", 1 / 0.6, 180, venue="b")]
    (holding,) = holdings([*buys, bet("home", 1 / 0.8, 20, lay=True), bet("away", 1 / 0.2, 20)])
    (net,) = holding.nets
    assert (net.pick.selection, net.lay) == ("home", False)
    assert (net.contracts, 1 / net.odds, net.stake, holding.at_risk) == pytest.approx((200, 0.575, 115, 70))


@pytest.mark.parametrize("cost", [5, 200])
def test_kelly_leaves_a_small_holding_alone_and_sells_most_of_a_large_one(cost):
    """Contracts worth 62% can be sold at 60%."""
    hedge = hedge_of(market_with(home=(1 / 0.64, 1 / 0.6)), bet("home", 5.0, cost))
    kept = (0.62 - 0.6) / (0.6 * 0.4) * (1000 + hedge.profit_now)  # Kelly's stake on the levelled wealth, in contracts
    found = kelly_hedge(hedge, {"home": 0.62, "away": 0.38}, 1000)
    assert found.share == pytest.approx(max(1 - kept / (5 * cost), 0), abs=1e-4)


def test_the_markets_chances_fill_in_the_one_that_is_missing():
    (holding,) = holdings([bet("home", 5.0, 10)])
    chances = market_chances(holding, market_with(terms=EXCHANGE, home=(1 / 0.63, 1 / 0.61)).market)
    assert chances == pytest.approx({"home": 0.62, "away": 0.38}, abs=1e-3)


@pytest.mark.parametrize("seed", range(40))
def test_a_levelled_holding_pays_the_same_whoever_wins(seed):
    rng, market = random.Random(seed), (TWO_WAY, THREE_WAY)[seed % 2]
    venues = {"book": Terms(), "x": EXCHANGE, "y": Terms(exchange=True, commission=0.02), "kalshi": KALSHI}
    desk, held = Desk(), []
    for venue, terms in venues.items():
        prices = {side: (odds := rng.uniform(1.2, 6), odds * 1.02) for side in market.sides}
        market_with(venue, terms, market, desk, **prices)
    for venue in rng.choices(list(venues), k=rng.randint(1, 5)):
        side, odds, lay = rng.choice(market.sides), rng.uniform(1.1, 9), rng.random() < 0.4
        held.append(bet(side, odds, rng.uniform(1, 500), venue=venue, market=market, lay=lay, terms=venues[venue]))
    after = table(*held, *hedge_of(desk, *held).bets, can_tie=market.three_way)
    assert max(after.values()) - min(after.values()) < 0.0101
