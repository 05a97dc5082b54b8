"""Hockey through the whole engine: each settlement rule, arbitrage, and prices that are right."""

from dataclasses import replace

import pytest

from feeds.files.ticks import TickFile
from feeds.venues import terms_of
from models.events import BetEntered, GameState, MarketListed, Quote
from models.markets import REGULATION, TWO_WAY, Market, spread, total
from models.signals.policy import Staking
from models.simulation import BOOKMAKER, EXCHANGE, World
from models.sports.hockey.pace import Pace
from studies.signals import bets_of, played, rows_of
from tests.scripted import Script, at, moneyline
from tracker.engine import EngineSetup

BETS = {
    "home": (TWO_WAY, "home"),
    "60 home": (REGULATION, "home"),
    "60 draw": (REGULATION, "draw"),
    "home -1.5": (spread("home", -1.5), "home"),
    "away +1.5": (spread("away", 1.5), "away"),
    "over 6.5": (total(6.5), "over"),
    "over 7": (total(7), "over"),
    "60 over 6.5": (total(6.5, "regulation"), "over"),
    "P1 over 1.5": (total(1.5, "first_period"), "over"),
}
WON_AFTER_60 = "won lost won lost won won push lost won"


def game_with_bets(venue="book", bets=BETS):
    script = Script("nhl", terms=terms_of(venue, sport="nhl"))
    script.send(*script.prices(-60, [Quote(*pick, 2.0) for pick in bets.values()], venue))
    script.send(*(BetEntered(at(-30), "g", venue, *pick, 2.0, 0.01) for pick in bets.values()))
    return script


def results(script):
    return " ".join(bet.result for bet in script.bets if bet.ground == "user")


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        pytest.param([("final", 4, 3, 3, 3600)], "won won lost lost won won push won won", id="in regulation"),
        pytest.param([("final", 5, 3, 3, 3600)], "won won lost won lost won won won won", id="an empty-net goal"),
        pytest.param([("live", 3, 3, 4, 3650), ("final", 4, 3, 4, 3700)], WON_AFTER_60, id="in overtime"),
        pytest.param([("final", 4, 3, 4, None)], WON_AFTER_60, id="an overtime that was not seen"),
        pytest.param([("final", 4, 3, 6, 6100)], WON_AFTER_60, id="a play-off's third overtime"),
        pytest.param([("live", 4, 3, 5, 3900), ("final", 4, 3, 5, 3900)], WON_AFTER_60, id="the shoot-out's goal once"),
        pytest.param([("final", 3, 3, 5, 3900)], "open lost won lost won won push lost won", id="that goal not added"),
        pytest.param([("final", 3, 3, 5, 3900), ("final", 4, 3, 5, 3900)], WON_AFTER_60, id="added later"),
        pytest.param(
            [("final", 5, 3, 5, 3900)], "open lost won " + "open " * 5 + "won", id="the shoot-out's tally added"
        ),
        pytest.param([("final", 4, 3, None, None)], "won open open lost won won push open won", id="no last period"),
        pytest.param([("break", 3, 3, 3, 3600)], "open lost won open open open open lost won", id="at the horn"),
    ],
)
def test_bets_settle_by_hockeys_rules(states, expected):
    script = game_with_bets()
    opening = [("live", 0, 0, 1, 0), ("break", 1, 1, 1, 1200), ("live", 3, 2, 3, 3000)]
    for step, state in enumerate(opening + states):
        script.send(GameState(at(3000 * step), "g", *state))
    assert results(script) == expected


def test_a_file_whose_last_row_names_no_period_does_not_pay_an_overtime_win_as_a_60_minute_one(tmp_path):
    (tmp_path / "t.csv").write_text(
        "ts,game,sport,status,home_score,away_score,period,elapsed\n"
        "2026-01-01T02:00Z,g,nhl,live,2,2,3,3590\n2026-01-01T02:10Z,g,nhl,final,3,2,,\n"
    )
    game = rows_of(TickFile(tmp_path / "t.csv")).games[-1]
    assert (game.full_home, game.full_away, game.regulation_home) == (3, 2, None)


@pytest.mark.parametrize(("venue", "payout"), [("polymarket", 0.5), ("kalshi", 0.62)])
def test_a_contract_on_a_postponed_game_stays_open_until_its_venue_pays_half_or_a_fair_price(venue, payout):
    script = game_with_bets(venue, {"home": BETS["home"]})
    script.send(GameState(at(0), "g", "void", ending="postponed"))
    assert results(script) == "open"
    payouts = (("home", payout), ("away", 1 - payout))
    script.send(MarketListed(at(200_000), "g", venue, TWO_WAY, "closed", script.terms, payouts=payouts))
    assert (results(script), script.bets[0].paid) == ("part paid", payout)


@pytest.mark.parametrize("venue", ["polymarket", "kalshi", "betfair"])
def test_each_venue_counts_the_shoot_out_as_one_goal_in_a_game_played_after_a_postponement(venue):
    script = game_with_bets(venue, {name: BETS[name] for name in ("home", "over 6.5", "60 draw")})
    script.send(GameState(at(0), "g", "void", ending="postponed"))
    script.send(GameState(at(86_400), "g", "live", 0, 0, 1, 0))
    script.send(GameState(at(96_400), "g", "final", 4, 3, 5))
    assert results(script) == "won won won"


def two_venues(first, second):
    """Each is a venue with its quotes. They stand long enough for orders to fill."""
    script = Script("nhl")
    for seconds in (0, 10, 20):
        events = [script.state(seconds)]
        for venue, quotes in (first, second):
            script.terms = terms_of(venue, sport="nhl")
            events += script.prices(seconds, quotes, venue)
        script.send(*events)
    return script


def book(market, *odds):
    return [Quote(market, side, price) for side, price in zip(market.sides, odds, strict=True)]


def arbitrage_in(script):
    return [bet for bet in script.bets if bet.ground == "arbitrage"]


@pytest.mark.parametrize("final", [(4, 1, 3), (2, 3, 3), (3, 2, 4), (2, 3, 5)])
@pytest.mark.parametrize(
    ("market", "first", "second"),
    [
        (TWO_WAY, (2.1, 1.75), (1.75, 2.1)),
        (REGULATION, (2.7, 4.0, 2.3), (2.3, 4.4, 2.7)),
        (spread("home", -1.5), (3.5, 1.3), (2.8, 1.47)),
        (total(5), (1.7, 2.15), (1.98, 1.85)),
    ],
    ids=lambda value: value.kind if isinstance(value, Market) else "",
)
def test_an_arbitrage_loses_in_no_outcome(market, first, second, final):
    script = two_venues(("a", book(market, *first)), ("b", book(market, *second)))
    script.send(GameState(at(9000), "g", "final", *final))
    legs = arbitrage_in(script)
    assert len(legs) == len(market.sides) and sum(leg.profit for leg in legs) >= 0


def test_the_60_minute_price_and_the_moneyline_are_not_two_sides_of_one_bet():
    script = two_venues(("a", book(REGULATION, 2.45, 4.4, 2.45)), ("b", book(TWO_WAY, 1.92, 1.92)))
    assert not script.bets and not script.staked


@pytest.mark.parametrize("lag_s", [(5, 15), (60, 120)])
def test_right_prices_get_no_stakes(lag_s):
    world = World(venues=(EXCHANGE, BOOKMAKER), step_s=90, score_lag_s=lag_s)
    for _, rows in played("nhl", 3, world):
        assert not bets_of(rows) and not any(row.stake for row in rows.signals) and not rows.games[-1].fault


def test_planted_mispricing_is_bet_against_by_a_model_that_has_a_weight():
    world = World(venues=(replace(EXCHANGE, bias=0.3),), step_s=90)
    games = played("nhl", 3, world, setup=EngineSetup(staking=Staking(model_weight=0.5)))
    assert any(bets_of(rows) for _, rows in games)


@pytest.mark.parametrize("pulled_s", [(-999.0, -999.0), (130.0, 210.0)], ids=["never", "early"])
def test_nor_do_right_prices_from_a_league_that_pulls_its_goalies_at_other_times(monkeypatch, pulled_s):
    monkeypatch.setattr("models.sports.hockey.generated.PACE", Pace(pulled_s=pulled_s))
    assert not any(bets_of(rows) for _, rows in played("nhl", 4, World(step_s=120), seed=5))


def test_a_60_minute_bet_that_is_held_shrinks_the_stake_on_the_same_side_to_win():
    def staked(*held):
        script = Script("nhl")
        script.terms = terms_of("polymarket", sport="nhl", at_ns=at(0))
        script.send(*script.prices(-100, moneyline(0.5, 50_000), "polymarket"), *held)
        script.terms = terms_of("book", sport="nhl")
        script.send(*script.prices(-90, book(TWO_WAY, 2.15, 1.7), "book"))
        return sum(row.stake for row in script.staked if row.ground == "cross-venue")

    assert 0 < staked(BetEntered(at(-100), "g", "book", REGULATION, "home", 2.5, 0.006)) < 0.8 * staked()
