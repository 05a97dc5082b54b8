"""Paper orders: when they fill, at what price, and how much."""

import pytest

from feeds.venues import terms_of
from models.events import Terms
from models.markets import TWO_WAY, total
from models.money import Ending, losing_endings
from tests.models.money.desk import Desk, leg

TOTAL = total(2.5)


def orders(desk):
    return [(row.selection, row.status, row.reason or row.filled_odds) for row in desk.rows.orders]


@pytest.mark.parametrize(("later", "expected"), [
    (2.0, ("filled", 2.0)), (2.2, ("filled", 2.2)), (1.96, ("filled", 1.96)), (1.94, ("missed", "price moved")),
    (None, ("missed", "not on offer")),
])  # fmt: skip
def test_an_order_meets_the_first_quote_after_the_delay(later, expected):
    desk = Desk()
    desk.list(Terms(delay_s=5))
    desk.quote(home=2.0)
    desk.order(leg(limit=1.95))
    desk.wait(4)
    desk.quote(home=3.0)
    desk.tick()
    desk.wait(2)
    desk.tick()  # time has passed, but no quote has been seen
    assert not desk.rows.orders and desk.exchange.at_risk == 100
    desk.quote(home=later)
    desk.tick()
    assert orders(desk) == [("home", *expected)] and not desk.exchange.working


def test_only_an_opinion_goes_stale_while_it_waits():
    desk = Desk()
    desk.quote(home=2.0, away=2.0)
    desk.order(leg(fair=0.55))
    desk.order(leg("away"))
    desk.wait(900)
    desk.quote(home=2.0, away=2.0)
    desk.tick()
    assert orders(desk) == [("home", "missed", "no quote in time"), ("away", "filled", 2.0)]


def test_a_suspension_misses_the_order():
    desk = Desk()
    desk.quote(home=2.0)
    desk.order(leg())
    desk.list(status="suspended")
    desk.tick()
    assert orders(desk) == [("home", "missed", "suspended or over")]


@pytest.mark.parametrize(("mirrored", "filled"), [(True, 21.0), (False, 42.0)])
def test_two_names_of_one_book_share_its_size(mirrored, filled):
    desk = Desk()
    desk.list(Terms(exchange=True, mirrored=mirrored), market=TOTAL)
    desk.order(leg("over", 1 / 0.42, market=TOTAL))
    desk.order(leg("under", 1 / 0.58, market=TOTAL, lay=True))
    desk.wait(2)
    desk.quote(market=TOTAL, over=(1 / 0.42, None, 50 * 0.42), under=(None, 1 / 0.58, None, 50 * 0.58))
    desk.tick()
    assert sum(position.stake for position in desk.portfolio.positions("g")) == pytest.approx(filled)


def test_resting_size_is_taken_once_even_across_a_restart_until_the_price_moves_past_it():
    def attempt(desk, odds, size):
        desk.order(leg())
        desk.wait(2)
        desk.quote(home=(odds, None, size))
        desk.tick()
        return desk.rows.orders[-1].filled

    first = Desk()
    assert attempt(first, 2.0, 30) == 30
    desk = first.restarted()
    asks = [(2.0, 30), (2.0, 40), (2.1, 5), (2.0, 40), (1.9, 7), (2.0, 30)]
    assert [attempt(desk, *ask) for ask in asks] == [0, 10, 5, 0, 7, 30]


def arbitrage(*later):
    """Home at 2.1 on `a` and away at 2.1 on `b`, then each pair of prices in turn."""
    desk = Desk()
    desk.quote("a", home=2.1, away=1.7)
    desk.quote("b", away=2.1)
    desk.order(leg("home", 2.1, 50, venue="a"), leg("away", 2.1, 50, venue="b"), ground="arbitrage")
    for at_a, at_b in later:
        desk.wait(2)
        desk.quote("a", **at_a) if at_a else None
        desk.quote("b", away=at_b) if at_b != "silent" else None
        desk.tick()
    return desk


@pytest.mark.parametrize("later", [[({"home": 2.1}, 2.0)], [({"home": 2.1}, "silent"), ({}, 2.0)]])
def test_an_arbitrage_completes_while_it_still_pays(later):
    desk = arbitrage(*later)
    home, away = desk.portfolio.positions("g")
    assert home.contracts == pytest.approx(away.contracts)
    assert home.contracts / (home.stake + away.stake) == pytest.approx(1 / (1 / 2.1 + 1 / 2.0))
    assert len({row.order_id for row in desk.bets}) == 1


def test_a_lone_leg_is_closed_at_the_best_price_left():
    desk = arbitrage(({"home": 2.1}, 1.6), ({"away": 1.68}, 1.6))
    assert orders(desk) == [("home", "filled", 2.1), ("away", "missed", "price moved"), ("away", "filled", 1.68)]
    assert [(row.venue, row.note) for row in desk.bets] == [("a", None), ("a", "closes a lone leg")]
    desk.tick("final", full=(1, 0))
    assert sum(profit for _, profit in desk.outcome) == pytest.approx(105 - 50 - 105 / 1.68)


def test_closing_goes_on_through_a_withdrawn_price_and_a_thin_one():
    gone, thin = {"away": None}, {"away": (1.5, None, 30)}
    desk = arbitrage(({"home": 2.1}, None), (gone, None), (thin, None), (thin, 1.4), (thin, 1.4))
    assert [(held.venue, round(held.contracts)) for held in desk.portfolio.positions("g")] == [
        ("a", 105),
        ("a", 45),
        ("b", 60),
    ]
    assert not desk.exchange.working


def test_a_lone_leg_that_cannot_be_closed_says_so():
    desk = arbitrage(({"home": 2.1, "away": None}, None))
    desk.tick("suspended")
    assert [row.note for row in desk.bets] == ["lone leg"] and not desk.exchange.working


def test_a_thin_leg_scales_the_whole_arbitrage():
    desk = arbitrage(({"home": 2.1}, (2.1, None, 10)))
    assert [position.stake for position in desk.portfolio.positions("g")] == pytest.approx([10, 10])


@pytest.mark.parametrize(("venues", "home_odds", "losing"), [
    (("one book", "another"), 1.5, [Ending.RETIRED_EARLY]),  # each may or may not refund a retirement
    (("polymarket", "polymarket"), 1.5, []),
    (("polymarket", "betfair"), 1.5, [Ending.TIED, Ending.CALLED_OFF, Ending.RETIRED_EARLY]),  # 67c is paid 50c
    (("kalshi", "polymarket"), 1.5, [Ending.CALLED_OFF]),  # a fair price may be nothing
])  # fmt: skip
def test_venues_rules_can_undo_an_arbitrage(venues, home_odds, losing):
    legs = [leg("home", home_odds, 66.7, venue=venues[0]), leg("away", 3.6, 29, venue=venues[1])]
    held = [(one, terms_of(one.venue, TWO_WAY, sport="nfl")) for one in legs]
    assert losing_endings(held, [Ending.TIED, Ending.CALLED_OFF, Ending.RETIRED_EARLY]) == losing
