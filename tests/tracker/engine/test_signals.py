"""The built-in strategies, from a price to a stake and its words."""

import pickle

import pytest
from msgspec.structs import replace
from scipy.stats import poisson

from feeds.venues import terms_of
from models.events import MarketListed, Prices, Quote, StakingChanged, Terms
from models.markets import THREE_WAY, TWO_WAY, Pick, total
from tests.scripted import Script, at, moneyline, soccer_quotes, two_sided
from tracker.demo import demo_ticks
from tracker.engine import Engine

KALSHI = Terms(exchange=True, fee_rate=0.07, contracts=True)


@pytest.fixture
def mispriced():
    script = Script(model_weight=0.25).kick_off().drift()
    assert script.staked
    return script


def bookmaker(home, away):
    return [Quote(TWO_WAY, "home", home), Quote(TWO_WAY, "away", away)]


def books(script, seconds, **odds):
    script.send(*(event for venue in odds for event in script.prices(seconds, bookmaker(*odds[venue]), venue)))


def test_a_market_that_agrees_with_the_model_gets_no_stake():
    script = Script(model_weight=0.25).kick_off().drift(2400, tilt=0)
    assert not any(row.stake for row in script.rows.signals)


def test_by_default_a_model_flag_has_no_stake_and_says_what_believing_it_would_give():
    script = Script().kick_off().drift()
    row = next(row for row in script.game.signals if (row.side, row.selection) == ("back", "away"))
    assert (row.ground, row.reason, row.tested, script.bets) == ("model", "no edge after fees", False, [])
    assert row.weight < 0.15
    assert row.model_edge == pytest.approx(row.model_prob * row.odds - 1)
    assert row.model_stake == pytest.approx(row.model_edge / (row.odds - 1) / 4)
    assert row.decorrelated_prob != row.model_prob
    (idea,) = [idea for idea in script.game.ideas if idea.key == "away"]
    assert idea.line().startswith(f"Back Bees at {row.odds:.2f} with X · model {1 / row.model_prob:.2f} · +")
    assert "if believed · no edge after fees" in idea.line()


def test_a_stake_at_the_users_own_weight_is_marked_and_explained(mispriced):
    for row in mispriced.staked:
        assert (row.side, row.selection) in {("lay", "home"), ("back", "away"), ("back", "draw")}
        assert (row.ground, row.reason, row.tested, row.weight, row.own_weight) == ("model", None, False, 0.25, True)
        for words in (f"{row.model_prob:.1%}", f"{row.fair_prob:.1%}", "Your own weight", "textbook", "on paper only"):
            assert words in row.explanation
    assert "at your own weight" in mispriced.game.ideas[0].line()


def test_the_edge_is_net_of_commission_and_the_worst_price_keeps_the_least_edge():
    script = Script(terms=Terms(exchange=True, commission=0.05), model_weight=0.25).kick_off().drift(tilt=0.4)
    assert script.staked
    for row in script.staked:
        chance = row.fair_prob if row.side == "back" else 1 - row.fair_prob
        wins = [odds - 1 if row.side == "back" else 1 / (odds - 1) for odds in (row.odds, row.worst_odds)]
        assert [chance * win * 0.95 - (1 - chance) for win in wins] == pytest.approx([row.edge, 0.01], abs=1e-6)


def test_an_edge_that_lasts_is_one_position():
    script = Script(model_weight=0.25).kick_off().drift(2600)
    keys = [(bet.market, bet.selection, bet.side) for bet in script.bets]
    assert sum(bool(row.stake) for row in script.rows.signals) > 50
    assert 0 < len(keys) == len(set(keys))
    assert sum(bet.stake for bet in script.bets) < 0.02


def test_kelly_counts_the_open_positions():
    """The same bet at a second venue adds next to nothing to the Kelly stake of one."""
    script = Script("nba", venues=("one", "two"))
    script.send(*script.prices(-600, moneyline(0.55)), Prices(at(-600), "g", "one", bookmaker(1.95, 1.87)))
    (first,) = script.staked
    assert first.stake == pytest.approx((first.fair_prob * 1.95 - 1) / 0.95 / 4)
    script.send(Prices(at(-590), "g", "two", bookmaker(1.95, 1.87)))
    second = next(row for row in script.game.signals if (row.venue, row.ground) == ("two", "cross-venue"))
    assert second.edge > 0.04
    assert second.stake < first.stake / 10


def test_the_weight_sizes_the_stake_and_a_weight_of_zero_stops_it():
    strong, weak, none = (Script(model_weight=value).kick_off().drift() for value in (0.8, 0.25, 0.0))
    assert strong.at_risk > weak.at_risk > none.at_risk == 0
    assert none.reasons == {"no edge after fees"}
    assert none.game.estimate.fair_home == pytest.approx(none.game.estimate.market_home)


def test_the_caps_hold_for_a_game_and_for_simultaneous_games():
    first = Script(game_cap=0.004, total_cap=0.006, kelly_fraction=1, model_weight=0.25).kick_off().drift()
    second = Script(game="h", engine=first.engine).kick_off().drift()
    third = Script(game="i", engine=first.engine).kick_off().drift()
    assert [script.at_risk for script in (first, second, third)] == pytest.approx([0.004, 0.002, 0])
    assert "covered or capped" in third.reasons


def test_a_stake_is_capped_by_the_amount_on_offer():
    script = Script(bankroll=10_000, model_weight=0.25).kick_off().drift(size=6)
    assert script.staked
    assert all(row.stake * 10_000 <= 6 * (row.odds - 1 if row.side == "lay" else 1) + 1e-9 for row in script.staked)


def test_a_venue_that_the_user_cannot_use_still_gives_the_price_worth_taking():
    script = Script(venues=("Elsewhere",), model_weight=0.25).kick_off().drift()
    refused = [row for row in script.game.signals if row.reason == "not your venue"]
    assert refused
    assert all(row.worst_odds for row in refused)
    assert not script.bets


@pytest.mark.parametrize(
    ("rest", "is_bet"), [("follow", False), ("are silent", False), ("stand by their prices", True)]
)
def test_the_market_that_moves_first_is_bet_against_only_once_the_rest_have_answered(rest, is_bet):
    def board(rate_home):
        quotes = {THREE_WAY: soccer_quotes(rate_home, 1.2)[:3]}
        for line in (1.5, 2.5, 3.5, 4.5):
            over = poisson.sf(int(line), rate_home + 1.2)
            quotes[total(line)] = [two_sided(total(line), "over", over), two_sided(total(line), "under", 1 - over)]
        return quotes

    script, before, after = Script(terms=Terms(exchange=True, streamed=True)), board(1.5), board(2.1)
    script.send(*script.prices(-600, [quote for quotes in before.values() for quote in quotes]))
    first = after.pop(total(2.5))
    del before[total(2.5)]
    others = {"follow": after, "are silent": {}, "stand by their prices": before}[rest]
    for seconds in range(-590, -450, 2):
        script.send(*script.prices(seconds, first))
        for place, quotes in enumerate(others.values(), 1):
            script.send(*script.prices(seconds + place / 10, quotes))
    assert bool(script.bets) is is_bet


def test_one_market_out_of_line_with_the_rest_is_a_cross_market_signal():
    script = Script()
    quotes = soccer_quotes(1.5, 1.2)
    for line, error in ((0.5, 0), (2.5, 0.12), (3.5, 0), (4.5, 0)):
        over = poisson.sf(int(line), 2.7) - error
        quotes += [two_sided(total(line), "over", over), two_sided(total(line), "under", 1 - over)]
    script.send(*script.prices(-600, quotes))
    assert script.staked
    for row in script.game.signals:
        assert (row.ground, row.line) == ("cross-market", 2.5)
        assert (row.side, row.selection) in {("back", "over"), ("lay", "under")}
    assert [idea.key for idea in script.game.ideas] == ["over"]


@pytest.mark.parametrize("sport", ["nba", "darts"])
@pytest.mark.parametrize("half_spread", [0.0025, 0.01, 0.02])
def test_a_soft_price_is_backed_and_the_sharp_one_beside_it_is_not(sport, half_spread):
    script = Script(sport)
    sharp = [two_sided(TWO_WAY, side, 0.5, half_spread) for side in TWO_WAY.sides]
    script.send(*script.prices(-600, sharp), Prices(at(-600), "g", "soft", bookmaker(1.65, 2.25)))
    (row,) = [row for row in script.game.signals if row.ground == "cross-venue"]
    assert (row.venue, row.selection) == ("soft", "away")
    assert 0.105 < row.edge <= 0.125  # 2.25 at an even chance is 12.5%
    assert {row.ground for row in script.staked if row.venue == "x"} <= {"arbitrage"}


def test_one_bookmaker_against_the_others_is_a_cross_venue_signal():
    script = Script("nba", terms=Terms())
    books(script, -600, a=(1.96, 1.96), b=(1.95, 1.97), c=(2.0, 1.93), d=(2.6, 1.58))
    (row,) = [row for row in script.game.signals if row.ground == "cross-venue"]
    assert (row.venue, row.selection, row.reason, row.model_prob) == ("d", "home", None, pytest.approx(0.5, abs=0.01))
    assert "A, B and C agree" in row.explanation


def test_a_signal_speaks_as_its_venue_does():
    script = Script("nfl", terms=KALSHI, venues=("kalshi",))
    cents = [Quote(TWO_WAY, "home", 1 / 0.55, 1 / 0.52), Quote(TWO_WAY, "away", 1 / 0.48, 1 / 0.44)]
    sharp = MarketListed(at(-600), "g", "polymarket", TWO_WAY, terms=Terms(exchange=True))
    script.send(*script.prices(-600, cents, "kalshi"), sharp, Prices(at(-600), "g", "polymarket", moneyline(0.61)))
    # 55¢ and its fee of 1.73¢ against 61¢ is 7.5%; quarter Kelly is 24.7, or 43 contracts; 58¢ keeps 1%.
    assert script.game.ideas[0].line().split(" · ") == [
        "Buy 43 Ants at 58¢ or less on Kalshi",
        "fair 61¢",
        "+7.5% after fees",
        "by Polymarket's price, untested",
        "1 like it",  # selling the other side
    ]


def test_a_bookmakers_signal_is_in_the_users_odds_format():
    script = Script("nba", venues=("soft",))
    script.send(*script.prices(-600, moneyline(0.5)), Prices(at(-600), "g", "soft", bookmaker(1.65, 2.25)))
    assert " at +125 (down to +10" in script.game.ideas[0].line("american")
    assert script.game.ideas[0].line("fractional").startswith("Back Bees for 2")


def test_an_arbitrage_is_one_idea_and_one_order_that_pays_the_same_whoever_wins():
    script = Script("nba", terms=Terms())
    books(script, -600, a=(2.1, 1.8), b=(1.85, 2.05))
    idea, legs = script.game.ideas[0], script.game.ideas[0].rows
    assert [(row.venue, row.selection, row.ground) for row in legs] == [
        ("a", "home", "arbitrage"),
        ("b", "away", "arbitrage"),
    ]
    assert legs[0].stake * 2.1 == pytest.approx(legs[1].stake * 2.05)
    assert [row.edge for row in legs] == pytest.approx([1 / (1 / 2.1 + 1 / 2.05) - 1] * 2)
    assert (
        idea.line()
        == "Back Ants for 6.17 at 2.10 with A + Back Bees for 6.33 at 2.05 with B · arbitrage +3.7% after fees"
    )
    assert [len(order.legs) for order in script.game.orders] == [2]


def test_an_arbitrage_against_a_venue_that_has_not_spoken_since_waits_and_a_huge_one_is_a_fault():
    script = Script("nba", terms=Terms())
    script.send(script.state(0))
    books(script, 100, a=(1.9, 1.9), b=(1.9, 1.9))
    books(script, 110, a=(2.2, 1.7))
    assert not [row for row in script.game.signals if row.ground == "arbitrage"]
    books(script, 120, b=(1.9, 1.9))
    assert [row.ground for row in script.staked] == ["arbitrage"] * 2
    swapped = Script("nba", terms=Terms())
    books(swapped, -600, a=(1.3, 3.6), b=(3.6, 1.3))
    assert swapped.reasons == {"too large to believe"}


@pytest.mark.parametrize("sport", ["nba", "nhl", "mlb", "ncaaf"])
@pytest.mark.parametrize(
    ("venue", "status", "legs"), [("polymarket", "pre", 0), ("polymarket", "live", 2), ("a", "pre", 2)]
)
def test_before_the_start_an_arbitrage_must_survive_a_cancellation(sport, venue, status, legs):
    """Polymarket would pay 50¢ for a contract that cost 60¢, and the bookmaker only give its stake back."""
    script, soft = Script(sport), [Quote(TWO_WAY, "home", 1.42), Quote(TWO_WAY, "away", 2.8)]
    for seconds in (0, 10):
        events = [script.state(seconds)] if status == "live" else []
        for name, quotes in ((venue, moneyline(0.6)), ("book", soft)):
            script.terms = terms_of(name, sport=sport)
            events += script.prices(seconds, quotes, name)
        script.send(*events)
    assert sum(row.ground == "arbitrage" for row in script.game.signals) == legs


def test_an_arbitrage_that_a_tie_would_lose_is_none():
    def arbitrages(sport):
        script = Script(sport, terms=Terms())
        halves = Terms(rules=replace(Terms().rules, tied="half"))
        script.send(MarketListed(at(-600), "g", "b", TWO_WAY, terms=halves))
        script.listed.add(("b", TWO_WAY))
        books(script, -600, a=(1.2, 5.0), b=(1.3, 3.5))
        return [row for row in script.game.signals if row.ground == "arbitrage"]

    assert (len(arbitrages("nba")), len(arbitrages("nfl"))) == (2, 0)


def test_a_slow_venue_makes_no_edge_at_the_fast_one():
    script = Script("nba", terms=Terms())

    def odds(seconds):
        home = 0.4 + max(seconds - 100, 0) / 800
        return 0.99 / home, 0.99 / (1 - home)

    for seconds in range(0, 400, 10):
        script.send(script.state(seconds, score=(seconds // 30, seconds // 30)))
        books(script, seconds, fast=odds(seconds), slow=odds(seconds - 60))
    between = [row for row in script.rows.signals if (row.ground, row.venue) == ("cross-venue", "fast")]
    assert any(row.stake and row.venue == "slow" for row in script.rows.signals)
    assert not any(row.stake for row in between)


def test_two_grounds_do_not_both_take_one_price():
    script = Script("nba", terms=Terms())
    books(script, -600, a=(2.3, 1.68), b=(1.85, 2.05), c=(1.86, 2.04))
    legs = [(leg.venue, leg.pick, leg.lay) for order in script.game.orders for leg in order.legs]
    assert 1 < len(legs) == len(set(legs))


def test_a_lean_that_is_there_from_kick_off_is_an_opinion_and_not_a_card():
    script = Script(model_weight=0.25)
    script.send(*script.prices(-60, soccer_quotes(1.5, 1.2)))
    for seconds in range(0, 300, 20):
        left = 1 - 0.85 * seconds / 5700
        script.tick(seconds, soccer_quotes(1.9 * left, 0.93 * left))
    assert script.staked


def test_a_proportional_margin_on_a_right_price_is_no_edge_at_another_venue():
    script = Script("nba")
    quotes = bookmaker(1 / (0.89 * 1.06), 1 / (0.11 * 1.06))
    script.send(*script.prices(-600, moneyline(0.89)), Prices(at(-600), "g", "book", quotes))
    assert script.game.market.offer("book", TWO_WAY, "home").priced.probability > 0.92  # as the power method reads it
    assert not script.game.signals


def test_the_model_has_no_opinion_on_totals_unless_its_prior_was_given_one():
    script = Script("nba", model_weight=1.0)
    script.send(*script.prices(-60, moneyline(0.5)))
    for seconds in range(0, 300, 10):
        high = [two_sided(total(232.5), "over", 0.5 + seconds / 1e6), two_sided(total(232.5), "under", 0.5)]
        script.tick(seconds, moneyline(0.5 + seconds / 1e6) + high, score=(seconds // 25, seconds // 25))
    assert not script.rows.signals
    for side in ("over", "under"):
        row = script.game.appraise(Pick(total(232.5), side), 2.0)
        assert (row.stake, row.reason) == (0, "no edge after fees")


def test_the_users_own_price_is_judged_against_the_stake_probability(mispriced):
    engine, away = mispriced.engine, Pick(THREE_WAY, "away")
    good, poor = (engine.appraise(engine.games["g"], away, odds) for odds in (6.0, 3.0))
    assert good.edge == pytest.approx(good.fair_prob * 6 - 1)
    assert good.market_prob < good.fair_prob < good.model_prob
    assert good.stake == pytest.approx(good.edge / 5 / 4, rel=0.01)
    assert (poor.stake, poor.reason) == (0, "no edge after fees")
    assert mispriced.game.appraise(away, 60.0).reason == "too large to believe"
    mispriced.send(StakingChanged(at(1201), 0.5, 1000))
    assert mispriced.game.appraise(away, 6.0).stake == pytest.approx(2 * good.stake, rel=0.02)


def test_a_model_that_fails_a_check_adds_no_edge_to_a_price_typed_in(mispriced):
    mispriced.drift(2700, since=1200).drift(2800, since=2700, period=2)  # the clock runs through half-time
    row = mispriced.game.appraise(Pick(THREE_WAY, "away"), 6.0)
    assert row.fair_prob == pytest.approx(row.market_prob)


def test_the_demo_has_a_staked_signal_and_a_flagged_one_and_its_snapshots_stay_as_they_were():
    engine, standings, kept = Engine(), set(), None
    for number, tick in enumerate(demo_ticks()[:600]):
        engine.process(tick)
        if number % 20 == 0:
            snapshot = engine.snapshot()
            standings |= {idea.standing.name for game in snapshot.games.values() for idea in game.ideas}
        if number == 300:
            kept, copied = snapshot, pickle.loads(pickle.dumps(engine.snapshot()))
    assert standings >= {"STAKED", "FLAGGED"}
    for name, game in kept.games.items():
        twin = copied.games[name]
        assert (game.signals, game.estimate, game.market.priced) == (twin.signals, twin.estimate, twin.market.priced)
