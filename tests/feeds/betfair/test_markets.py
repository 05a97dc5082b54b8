"""Which of our games, markets and results a Betfair market becomes."""

import pytest

from models.events import GameListed, MarketListed
from models.markets import BTTS, SCORE, THREE_WAY, TWO_WAY, Market, spread, total
from tests.feeds.betfair.messages import change, close, decode, define, message, only, standing

LADDER = {"bettingType": "ASIAN_HANDICAP_DOUBLE_LINE", "numberOfWinners": 0}


def lines(*handicaps, statuses=()):
    entries = [{"id": team, "hc": sign * hc or None} for hc in handicaps for team, sign in ((7, 1), (8, -1))]
    return [entry | {"status": status} for entry, status in zip(entries, statuses, strict=False)] or entries


def picked(definition, runner, hc=None):
    (key,) = standing(decode(message(definition), message(change(runner=runner, hc=hc, atb=[[2, 5]]))))
    return key


@pytest.mark.parametrize(("definition", "runner", "expected"), [
    (define(), 58805, (THREE_WAY, "draw")),
    (define("1.1", 7, 8, marketType="DRAW_NO_BET"), 8, (TWO_WAY, "away")),
    (define("1.1", 7, 8, eventTypeId="7522", eventName="Owls @ Foxes"), 7, (TWO_WAY, "away")),
    (define("1.1", {"id": 8, "name": "Southam"}, {"id": 7, "name": "Northby"}, 58805), 8, (THREE_WAY, "away")),
    (define("1.1", 1222347, 1222346, marketType="OVER_UNDER_45"), 1222346, (total(4.5), "over")),
    (define("1.1", {"id": 1, "name": "Under 10.5"}, {"id": 2, "name": "Over 10.5"}, marketType="OVER_UNDER_105"),
     1, (total(10.5), "under")),
    (define("1.1", 1, 6, 9063255, marketType="CORRECT_SCORE"), 6, (SCORE, "2-1")),
    (define("1.1", 1, 6, 9063255, marketType="CORRECT_SCORE"), 9063255, (SCORE, "other_away")),
    (define("1.1", 30246, 110503, marketType="BOTH_TEAMS_TO_SCORE"), 110503, (BTTS, "no")),
    (define(marketType="HALF_TIME"), 7, (Market("moneyline", None, "first_half", True), "home")),
    (define("1.1", 47972, 47973, marketType="FIRST_HALF_GOALS_25"), 47972, (total(2.5, "first_half"), "under")),
    (define("1.1", 7, 8, eventTypeId="7522", marketType="QUARTER_MATCH_ODDS", name="3rd Quarter"),
     7, (Market("moneyline", period="third_quarter"), "home")),
    (define(eventTypeId="6423"), 7, (Market("moneyline", None, "regulation", True), "home")),
    (define("1.1", 47972, 47973, marketType="OVER_UNDER_85_CORNR"),
     47972, (Market("other", name="OVER_UNDER_85_CORNR 1.1"), "47972")),
    (define("1.1", {"id": 7, "name": "Ames"}, 8, marketType=None, name="First scorer"),
     7, (Market("other", name="First scorer"), "Ames")),
    (define("1.1", {"id": 7, "name": "Ames"}, 8, marketType="TOP_5", name="Top 5", numberOfWinners=5),
     7, (Market("other", name="Top 5: Ames"), "Ames")),
])  # fmt: skip
def test_a_runner_is_placed_in_its_market(definition, runner, expected):
    assert picked(definition, runner) == expected


def test_handicap_lines_that_share_a_runner_are_separate_markets():
    rc = [{"id": 7, "hc": -0.5, "batb": [[0, 2.1, 10]]}, {"id": 7, "hc": -1.5, "batb": [[0, 3.6, 10]]}]
    rc += [{"id": 8, "hc": 0.5, "batb": [[0, 1.8, 10]]}, {"id": 8, "hc": 0, "batb": [[0, 2.4, 10]]}]
    events = decode(message(define("1.1", *lines(-1.5, -0.5, 0), marketType="ASIAN_HANDICAP", rc=rc, **LADDER)))
    assert {(market.line, side): quote.back for (market, side), quote in standing(events).items()} == {
        (-0.5, "home"): 2.1, (-1.5, "home"): 3.6, (-0.5, "away"): 1.8, (0, "away"): 2.4,
    }  # fmt: skip


def test_a_ladder_of_totals_is_a_market_for_each_line():
    entries = [{"id": runner, "hc": line} for line in (2.25, 2.5) for runner in (7044483, 7044482)]
    assert picked(define("1.1", *entries, marketType="ALT_TOTAL_GOALS", **LADDER), 7044482, 2.25) == (
        total(2.25),
        "over",
    )


def test_a_market_whose_prices_are_lines_is_skipped():
    assert decode(message(define(bettingType="LINE")), message(change(atb=[[44.5, 5]]))) == []


@pytest.mark.parametrize(("type_id", "name", "sport", "home"), [
    ("7522", "Cleveland Cavaliers @ Minnesota Timberwolves", "nba", "Minnesota Timberwolves"),
    ("7522", "Illawarra Hawks v Sydney Kings", "basketball", "Illawarra Hawks"),
    ("6423", "Dallas Cowboys @ Philadelphia Eagles", "nfl", "Philadelphia Eagles"),
    ("6423", "Auburn @ Alabama", "ncaaf", "Alabama"),
    ("61420", "Sydney v GWS", "afl", "Sydney"),
    ("4", None, "cricket", "7"),
])  # fmt: skip
def test_the_sport_and_the_home_side(type_id, name, sport, home):
    (game,) = only(GameListed, decode(message(define("1.1", 7, 8, eventTypeId=type_id, eventName=name))))
    assert (game.game, game.sport, game.home) == ("900", sport, home)


def test_a_near_dead_copy_never_overwrites_the_real_market():
    real = [message(change("1.1", ltp=2 + n / 100)) for n in range(20)]
    events = decode(message(define("1.2"), define("1.1")), *real, message(change("1.2", ltp=9)))
    assert standing(events)[THREE_WAY, "home"].last == 2.19
    assert standing(events)[Market("other", name="MATCH_ODDS 1.2"), "home"].last == 9


def test_the_livelier_copy_takes_over_and_the_dead_one_s_quotes_go():
    dead = message(define("1.1", rc=[{"id": 8, "atb": [[1.01, 1]]}]), define("1.2"))
    events = decode(dead, *(message(change("1.2", atb=[[2 + n, 5]])) for n in range(20)), message(close("1.1")))
    assert {side: quote.back for (market, side), quote in standing(events).items() if market == THREE_WAY} == {
        "home": 21
    }
    assert [listed.status for listed in only(MarketListed, events) if listed.market == THREE_WAY][-1] == "open"


def test_a_removed_runner_leaves_the_book():
    race = {"marketType": "WIN", "eventTypeId": "7"}
    events = decode(
        message(define("1.1", 1, 2, 3, rc=[{"id": 3, "atb": [[9, 5]]}], **race)),
        message(define("1.1", 1, 2, {"id": 3, "status": "REMOVED"}, **race)),
    )
    assert only(MarketListed, events)[-1].selections == ("1", "2")
    assert not standing(events)


@pytest.mark.parametrize(("statuses", "grades", "payouts"), [
    (("LOSER", "WINNER"), (-1, 1), ()), (("WINNER", "WINNER"), (), (0.5, 0.5)), (("REMOVED", "REMOVED"), (0, 0), ()),
])  # fmt: skip
def test_a_win_a_dead_heat_and_a_void(statuses, grades, payouts):
    events = decode(
        message(define("1.1", 7, 8, eventTypeId="61420")), message(close("1.1", *statuses, eventTypeId="61420"))
    )
    closed = only(MarketListed, events)[-1]
    assert closed.results == tuple(zip(("home", "away"), grades, strict=False))
    assert closed.payouts == tuple(zip(("home", "away"), payouts, strict=False))


def test_a_drawn_game_pushes_the_level_line_and_halves_its_neighbours():
    shown = ("LOSER", "WINNER") * 2 + ("LOSER", "LOSER") + ("WINNER", "LOSER")
    handicaps, kind = (-0.5, -0.25, 0, 0.25), {"marketType": "ASIAN_HANDICAP", **LADDER}
    events = decode(
        message(define("1.1", *lines(*handicaps), **kind)),
        message(define("1.1", *lines(*handicaps, statuses=shown), status="CLOSED", **kind)),
    )
    results = {listed.market: dict(listed.results) for listed in only(MarketListed, events)}
    assert [results[spread("home", line)].get("home") for line in handicaps] == [-1, -0.5, 0, None]
