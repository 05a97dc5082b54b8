import msgspec
import pytest
from msgspec.structs import replace
from scipy.stats import poisson

from models.events import BooksLost, Doubt, MarketListed, Prices, Pulse, Quote, StakingChanged, Terms, Timer
from models.markets import THREE_WAY, TWO_WAY, Pick, total
from models.signals import gates
from models.signals.weights import Weight, Weights
from tests.scripted import EXCHANGE, Script, at, moneyline, soccer_quotes, two_sided
from tracker.demo import demo_ticks
from tracker.engine import Engine, EngineSetup


@pytest.fixture
def mispriced():
    script = Script().kick_off().drift()
    assert script.staked
    return script


def weighted(value):
    weights = Weights({"soccer": {"x": {"model": Weight(value, True, 200, "Tested on 200 games.")}}})
    return Engine(EngineSetup(fitted={"weights": msgspec.to_builtins(weights)}))


def test_a_market_that_agrees_with_the_model_gets_no_stake():
    script = Script().kick_off().drift(2400, tilt=0)
    assert not any(row.stake for row in script.rows.signals)


def test_a_lasting_mispricing_is_staked_on_paper_and_explained(mispriced):
    for row in mispriced.staked:
        assert (row.side, row.selection) in {("lay", "home"), ("back", "away"), ("back", "draw")}
        assert (row.ground, row.reason, row.tested, row.weight) == ("model", None, False, 0.25)
        for words in (f"{row.model_prob:.1%}", f"{row.fair_prob:.1%}", "Untested", "γ = 0", "on paper only"):
            assert words in row.explanation


def test_the_edge_is_net_of_commission_and_the_worst_price_keeps_the_least_edge():
    script = Script(terms=Terms(exchange=True, commission=0.05)).kick_off().drift(tilt=0.4)
    assert script.staked
    for row in script.staked:
        chance = row.fair_prob if row.side == "back" else 1 - row.fair_prob
        wins = [odds - 1 if row.side == "back" else 1 / (odds - 1) for odds in (row.odds, row.worst_odds)]
        assert [chance * win * 0.95 - (1 - chance) for win in wins] == pytest.approx([row.edge, 0.01], abs=1e-6)


def test_an_edge_that_lasts_is_one_position():
    script = Script().kick_off().drift(2600)
    keys = [(bet.market, bet.selection, bet.side) for bet in script.bets]
    assert sum(bool(row.stake) for row in script.rows.signals) > 50
    assert 0 < len(keys) == len(set(keys))
    assert sum(bet.stake for bet in script.bets) < 0.02


def test_a_tested_weight_sizes_the_stake_and_a_weight_of_zero_stops_it():
    strong, none = (Script(engine=weighted(value)).kick_off().drift() for value in (0.8, 0.0))
    assert all(row.tested and "paper" not in row.explanation for row in strong.staked)
    assert strong.game.ledger.at_risk > 2 * Script().kick_off().drift().game.ledger.at_risk
    assert not any(row.stake for row in none.rows.signals)
    assert gates.NO_WEIGHT in none.reasons
    assert none.game.estimate.fair_home == pytest.approx(none.game.estimate.market_home)


def test_the_caps_hold_for_a_game_and_for_simultaneous_games():
    first = Script(game_cap=0.004, total_cap=0.006, kelly_fraction=1).kick_off().drift()
    second = Script(game="h", engine=first.engine).kick_off().drift()
    third = Script(game="i", engine=first.engine).kick_off().drift()
    assert [script.game.ledger.at_risk for script in (first, second, third)] == pytest.approx([0.004, 0.002, 0])
    assert gates.COVERED in third.reasons


def test_a_stake_is_capped_by_the_amount_on_offer():
    script = Script(bankroll=10_000).kick_off().drift(size=6)
    assert script.staked
    assert all(row.stake * 10_000 <= 6 * (row.odds - 1 if row.side == "lay" else 1) + 1e-9 for row in script.staked)
    assert gates.NO_SIZE in Script(bankroll=10_000).kick_off().drift(size=1).reasons


def test_a_venue_that_the_user_cannot_use_still_gives_the_price_worth_taking():
    script = Script(venues=("Elsewhere",)).kick_off().drift()
    refused = [row for row in script.game.signals.values() if row.reason == gates.OTHER_VENUE]
    assert refused
    assert all(row.worst_odds for row in refused)
    assert not script.bets


@pytest.mark.parametrize("limit_s", [15, 17, 30])
def test_in_silence_a_stake_ends_within_a_second_of_its_price_going_stale(limit_s):
    script = Script(terms=replace(EXCHANGE, streamed=True, stale_after_s=limit_s)).kick_off().drift()
    for seconds in range(1, limit_s + 2):
        assert script.staked
        script.send(Timer(at(1200 + seconds)))
    assert (script.staked, script.reasons) == ([], {gates.STALE})


def test_a_quote_goes_stale_though_the_link_stays_open():
    script = Script(terms=replace(EXCHANGE, streamed=True, stale_after_s=30)).kick_off().drift()
    script.send(Timer(at(1225)))
    assert script.staked
    script.send(Timer(at(1231)))
    assert (script.reasons, script.game.estimate.market_home) == ({gates.STALE}, None)


def test_an_unchanged_streamed_price_stands_while_data_flows_and_not_once_the_books_are_lost():
    script = Script(terms=replace(EXCHANGE, streamed=True, stale_after_s=30)).kick_off().drift()
    for seconds in range(1210, 1300, 10):
        script.send(Pulse(at(seconds), "x"))
    assert script.staked
    script.send(BooksLost(at(1300), "x"))
    script.send(Pulse(at(1310), "x"))
    assert script.reasons == {gates.STALE}


def test_a_delayed_feed_is_never_staked_on():
    script = Script(terms=replace(EXCHANGE, lag_s=180)).kick_off().drift()
    assert script.game.estimate.market_home
    assert not any(row.stake for row in script.rows.signals)


def test_a_suspended_market_or_game_is_refused(mispriced):
    mispriced.send(MarketListed(at(1205), "g", "x", THREE_WAY, "suspended", EXCHANGE))
    assert {row.reason for row in mispriced.game.signals.values() if row.market == "moneyline"} == {gates.SUSPENDED}
    mispriced.send(MarketListed(at(1206), "g", "x", THREE_WAY, "open", EXCHANGE), mispriced.state(1206, "suspended"))
    assert mispriced.reasons == {gates.SUSPENDED}


@pytest.mark.parametrize(("lay", "reason"), [(None, "one-sided"), (1000.0, "wide"), (1.5, "crossed")])
def test_an_unsound_quote_is_refused(mispriced, lay, reason):
    quotes = [replace(quote, lay=lay) for quote in mispriced.drifted(1220)]
    mispriced.tick(1220, quotes)
    assert reason in mispriced.reasons
    assert not mispriced.staked


def test_a_market_that_is_repeated_without_moving_is_frozen(mispriced):
    for seconds in range(1220, 1700, 20):
        mispriced.tick(seconds, mispriced.drifted(1200))
    assert mispriced.reasons == {gates.FROZEN}


def test_a_doubt_withholds_stakes_until_it_is_lifted(mispriced):
    mispriced.send(Doubt(at(1201), "g", "join", "two games match"))
    assert mispriced.reasons == {gates.DOUBT}
    mispriced.send(Doubt(at(1202), "g", "join", ""))
    assert mispriced.staked


def test_a_goal_that_the_prices_show_first_gets_no_stake_before_or_just_after_its_report():
    script = Script().kick_off().drift(1200, tilt=0)
    for seconds in range(1220, 1500, 20):
        script.tick(seconds, script.drifted(seconds, 0, score=(1, 0)), score=(int(seconds >= 1280), 0))
        if seconds == 1260:
            assert script.reasons <= {gates.JUMP, gates.STALE}
    assert not any(row.stake for row in script.rows.signals if row.ts_ns < at(1280 + 90))
    assert script.game.analyst.consistency.reason(at(1500)) is None


def test_a_red_card_that_is_never_reported_blocks_the_model_for_good():
    script = Script().kick_off().drift(1200, tilt=0)
    for seconds in range(1220, 2700, 20):
        left = 1 - 0.85 * seconds / 5700
        effect = 1 if seconds < 2000 else 0.4  # the gap narrows to a size that would be believed
        script.tick(seconds, soccer_quotes(1.5 * 0.56**effect * left, 1.2 * 1.64**effect * left))
    assert script.reasons == {gates.JUMP}
    assert not any(row.stake for row in script.rows.signals)


def test_a_mirrored_score_is_a_fault_until_it_is_corrected_even_if_the_gap_closes():
    script = Script().kick_off().drift(600, tilt=0)
    for seconds in range(620, 1200, 20):
        script.tick(seconds, script.drifted(seconds, 0, score=(1, 0)), score=(0, 1))
    assert script.rows.games[-1].fault == "score and prices are on opposite sides"
    for seconds in range(1200, 2400, 20):
        script.tick(seconds, script.drifted(seconds, 0.3, score=(1, 1)), score=(1, 1))
    assert script.reasons == {gates.DATA_FAULT}
    assert not any(row.stake for row in script.rows.signals)
    script.tick(2400, script.drifted(2400, 0, score=(1, 0)), score=(1, 0))
    assert script.rows.games[-1].fault is None


def test_a_clock_that_runs_through_half_time_is_not_trusted():
    script = Script().kick_off().drift(2700).drift(3000, since=2700, period=2)
    assert script.reasons == {gates.NO_STATE}


def test_one_market_out_of_line_with_the_rest_is_a_cross_market_signal():
    script = Script()
    quotes = soccer_quotes(1.5, 1.2)
    for line, error in ((0.5, 0), (2.5, 0.09), (3.5, 0), (4.5, 0)):
        over = poisson.sf(int(line), 2.7) - error
        quotes += [two_sided(total(line), "over", over), two_sided(total(line), "under", 1 - over)]
    script.send(*script.prices(-600, quotes))
    assert script.staked
    for row in script.staked:
        assert (row.ground, row.line) == ("cross-market", 2.5)
        assert (row.side, row.selection) in {("back", "over"), ("lay", "under")}


def books(script, seconds, **odds):
    quotes = {
        venue: [Quote(TWO_WAY, "home", home), Quote(TWO_WAY, "away", away)] for venue, (home, away) in odds.items()
    }
    script.send(*(event for venue in quotes for event in script.prices(seconds, quotes[venue], venue)))


def test_one_venue_against_the_others_is_a_cross_venue_signal():
    script = Script("nba", terms=Terms())
    books(script, -600, a=(1.96, 1.96), b=(1.95, 1.97), c=(2.0, 1.93), d=(2.6, 1.58))
    (row,) = [row for row in script.game.signals.values() if row.ground == "cross-venue" and row.venue == "d"]
    assert (row.selection, row.reason, row.model_prob) == ("home", None, pytest.approx(0.5, abs=0.01))
    assert "the prices at a, b, c" in row.explanation


def test_an_arbitrage_pays_the_same_whoever_wins():
    script = Script("nba", terms=Terms())
    books(script, -600, a=(2.1, 1.8), b=(1.85, 2.05))
    legs = [row for row in script.staked if row.ground == "arbitrage"]
    assert [(row.venue, row.selection) for row in legs] == [("a", "home"), ("b", "away")]
    assert legs[0].stake * 2.1 == pytest.approx(legs[1].stake * 2.05)
    assert [row.edge for row in legs] == pytest.approx([1 / (1 / 2.1 + 1 / 2.05) - 1] * 2)


def test_an_arbitrage_against_a_venue_that_has_not_spoken_since_waits_and_a_huge_one_is_a_fault():
    script = Script("nba", terms=Terms())
    script.send(script.state(0))
    books(script, 100, a=(1.9, 1.9), b=(1.9, 1.9))
    books(script, 110, a=(2.2, 1.7))
    assert {row.reason for row in script.game.signals.values() if row.ground == "arbitrage"} == {gates.UNCONFIRMED}
    books(script, 120, a=(2.2, 1.7), b=(1.9, 1.9))
    assert {row.reason for row in script.game.signals.values() if row.ground == "arbitrage"} == {gates.VENUE_MAY_LAG}
    swapped = Script("nba", terms=Terms())
    books(swapped, -600, a=(1.3, 3.6), b=(3.6, 1.3))
    assert swapped.reasons == {gates.TOO_LARGE}


def test_a_basket_that_the_prices_show_first_is_put_down_to_lag():
    script = Script("nba")
    script.send(*script.prices(-60, moneyline(0.5)))
    for seconds in range(0, 200, 10):
        script.tick(seconds, moneyline(0.5 + seconds / 1e5), score=(50, 50), period=3, elapsed=1500 + seconds / 4)
    for seconds in (200, 210, 220):
        script.tick(seconds, moneyline(0.61 + seconds / 1e5), score=(50, 50), period=3, elapsed=1550)
    assert script.reasons == {gates.SCORE_MAY_LAG}


def test_the_users_own_price_is_judged_against_the_stake_probability(mispriced):
    engine, away = mispriced.engine, Pick(THREE_WAY, "away")
    good, poor = (engine.appraise(mispriced.game, away, odds) for odds in (6.0, 3.0))
    assert good.edge == pytest.approx(good.fair_prob * 6 - 1)
    assert good.stake == pytest.approx(good.edge / 5 / 4, rel=0.01)
    assert (poor.stake, poor.reason) == (0, gates.NO_EDGE)
    assert engine.appraise(mispriced.game, away, 60.0).reason == gates.TOO_LARGE
    mispriced.send(StakingChanged(at(1201), 0.5, 1000))
    assert engine.appraise(mispriced.game, away, 6.0).stake == pytest.approx(2 * good.stake, rel=0.02)


def test_a_price_that_has_not_moved_since_a_basket_is_no_edge():
    script = Script("nba")
    script.send(*script.prices(-60, moneyline(0.5)))
    for seconds in range(0, 200, 10):
        script.tick(seconds, moneyline(0.5 + seconds / 1e5), score=(50, 50), period=3, elapsed=1500 + seconds / 4)
    for seconds in range(200, 260, 10):
        script.tick(seconds, moneyline(0.5 + 190 / 1e5), score=(53, 50), period=3, elapsed=1500 + seconds / 4)
    assert script.reasons == {gates.SCORE_MAY_LAG}


def test_a_slow_venue_makes_no_edge_at_the_fast_one():
    script = Script("nba", terms=Terms())

    def odds(seconds):
        home = 0.4 + max(seconds - 100, 0) / 800
        return 0.99 / home, 0.99 / (1 - home)

    for seconds in range(0, 400, 10):
        script.send(script.state(seconds, score=(seconds // 30, seconds // 30)))
        books(script, seconds, fast=odds(seconds), slow=odds(seconds - 60))
    between = [row for row in script.rows.signals if row.ground in ("cross-venue", "arbitrage") and row.venue == "fast"]
    assert gates.VENUE_MAY_LAG in {row.reason for row in between}
    assert not any(row.stake for row in between)


def test_two_grounds_do_not_both_take_one_price():
    script = Script("nba", terms=Terms())
    books(script, -600, a=(2.3, 1.68), b=(1.85, 2.05), c=(1.86, 2.04))
    orders = [order.key[:3] for order in script.game.ledger.orders]
    assert 1 < len(orders) == len(set(orders))


@pytest.mark.parametrize("stuck", ["clock", "score"])
def test_a_feed_that_repeats_a_stuck_clock_or_score_is_not_trusted(stuck):
    script = Script("nba")
    script.send(*script.prices(-60, moneyline(0.5)))
    for seconds in range(0, 900, 10):
        points, elapsed = (20, seconds) if stuck == "score" else (seconds // 30, min(seconds, 100))
        script.tick(seconds, moneyline(0.5 + seconds / 8000), score=(points, points), elapsed=elapsed)
    assert script.reasons == {gates.NO_STATE}


def test_a_lean_that_is_there_from_kick_off_is_an_opinion_and_not_a_card():
    script = Script()
    script.send(*script.prices(-60, soccer_quotes(1.5, 1.2)))
    for seconds in range(0, 300, 20):
        left = 1 - 0.85 * seconds / 5700
        script.tick(seconds, soccer_quotes(1.9 * left, 0.93 * left))
    assert script.staked


def test_a_proportional_margin_on_a_right_price_is_no_edge_at_another_venue():
    script = Script("nba")
    bookmaker = [Quote(TWO_WAY, side, 1 / (chance * 1.06)) for side, chance in (("home", 0.89), ("away", 0.11))]
    script.send(*script.prices(-600, moneyline(0.89)), Prices(at(-600), "g", "book", bookmaker))
    assert script.game.books["book", TWO_WAY].probabilities["home"] > 0.92  # as the power method reads it
    assert not script.staked


@pytest.mark.parametrize(
    ("sport", "clock"),
    [
        pytest.param("nba", lambda seconds: (3, 100 + seconds / 2), id="restarts each period"),
        pytest.param("nba", lambda seconds: (1, 700 - seconds / 2), id="counts down"),
        pytest.param("soccer", lambda seconds: (1, seconds // 60), id="in minutes"),
    ],
)
def test_a_clock_given_the_wrong_way_is_not_trusted(sport, clock):
    script = Script(sport)
    script.send(*script.prices(-60, moneyline(0.5) if sport == "nba" else soccer_quotes(1.5, 1.2)))
    for seconds in range(0, 900, 20):
        period, elapsed = clock(seconds)
        quotes, points = (
            (moneyline(0.5 + seconds / 8000), seconds // 30) if sport == "nba" else (script.drifted(seconds), 0)
        )
        script.tick(seconds, quotes, score=(points, points), period=period, elapsed=elapsed)
    assert script.reasons == {gates.NO_STATE}
    assert not script.bets


def test_a_score_that_is_steadily_late_makes_no_edge_on_the_under():
    script = Script("nba")
    script.send(
        *script.prices(-60, moneyline(0.5) + [two_sided(total(224.5), side, 0.5) for side in ("over", "under")])
    )
    for seconds in range(2000, 2500, 10):
        points = round(225 / 2 * (seconds - 60) / 2880)
        over = [two_sided(total(224.5), "over", 0.52 + seconds / 1e6), two_sided(total(224.5), "under", 0.48)]
        script.tick(seconds, moneyline(0.5 + seconds / 1e6) + over, score=(points, points), period=seconds // 720 + 1)
    assert gates.SCORE_MAY_LAG in script.reasons
    assert not script.bets


def test_the_model_has_no_opinion_on_totals_unless_its_prior_was_given_one():
    script = Script("nba")
    script.send(*script.prices(-60, moneyline(0.5)))
    for seconds in range(0, 300, 10):
        high = [two_sided(total(232.5), "over", 0.5 + seconds / 1e6), two_sided(total(232.5), "under", 0.5)]
        script.tick(seconds, moneyline(0.5 + seconds / 1e6) + high, score=(seconds // 25, seconds // 25))
    assert not script.rows.signals


@pytest.mark.parametrize("line", [216.5, 220.5, 232.5])
def test_a_fair_own_price_on_a_total_gets_no_stake_from_a_model_that_was_given_none(line):
    script = Script("nba")
    script.send(*script.prices(-60, moneyline(0.5)))
    for seconds in range(0, 300, 10):
        even = [two_sided(total(line), "over", 0.5 + seconds / 1e6), two_sided(total(line), "under", 0.5)]
        script.tick(seconds, moneyline(0.5 + seconds / 1e6) + even, score=(seconds // 25, seconds // 25))
    for side in ("over", "under"):
        row = script.engine.appraise(script.game, Pick(total(line), side), 2.0)
        assert (row.stake, row.reason) == (0, gates.NO_EDGE)


def test_a_model_opinion_refused_as_a_signal_adds_no_edge_to_the_same_price_typed_in():
    doubts = {gates.WRONG_SIDE, gates.TUNING, gates.SCORE_MAY_LAG}
    engine, seen = Engine(), set()
    for tick in demo_ticks():
        engine.process(tick)
        for game in engine.games.values():
            for key, signal in game.signals.items():
                if signal.side == "back" and signal.reason in doubts and game.updated_ns == tick[0].ts_ns:
                    row = engine.appraise(game, key.pick, signal.odds)
                    if row.market_prob == pytest.approx(signal.market_prob):  # else the venues' consensus differs
                        assert row.fair_prob <= row.market_prob + 1e-9, signal
                        seen.add(signal.reason)
    assert seen == doubts
