"""Each check, in a game in which it alone refuses a stake that would otherwise be made."""

import json

import msgspec
import pytest
from msgspec.structs import replace

from models.checks import CHECKS
from models.events import BooksLost, Doubt, GameListed, MarketListed, Prices, Pulse, Quote, Timer
from models.markets import TWO_WAY
from models.signals.policy import Staking
from models.strategy import Opinion, Strategy
from models.times import DAY_NS
from tests.models.prematch.test_opinion import saved
from tests.scripted import EXCHANGE, Script, at, moneyline, soccer_quotes, two_sided
from tracker.engine import Engine, EngineSetup


def believing(probability, sport="nba", terms=EXCHANGE, **staking):
    """A game whose only strategy always gives the home side this chance, and is wholly believed."""

    def strategy(game):
        yield Opinion("moneyline", "home", probability)

    setup = EngineSetup(staking=Staking(model_weight=1.0, **staking))
    return Script(sport, terms=terms, engine=Engine(setup, [Strategy("mine", strategy)], built_in=()))


def failing(script):
    """What refuses the bet on the home side."""
    (row,) = [row for row in script.game.signals if (row.selection, row.side) == ("home", "back")]
    assert bool(row.stake) == (row.failed is None)
    return row.failed


def level_nba(probability=0.56, **options):
    script = believing(probability, **options)
    script.send(*script.prices(-60, moneyline(0.5)))
    script.tick(10, moneyline(0.5))
    return script


def level_soccer():
    script = believing(0.5, "soccer").kick_off()
    assert failing(script) is None
    return script


def suspended():
    script = level_nba()
    script.send(MarketListed(at(11), "g", "x", TWO_WAY, "suspended", EXCHANGE))
    return script


def stale():
    script = level_nba(terms=replace(EXCHANGE, stale_after_s=30))
    script.send(Timer(at(41)))
    return script


def thin():
    script = level_nba()
    script.tick(20, moneyline(0.501, size=0.3))
    return script


def doubtful():
    script = level_nba()
    script.send(Doubt(at(11), "g", "join", "two games match"))
    return script


def contradicted():
    script = level_nba(0.26)
    script.tick(1500, moneyline(0.2), score=(62, 50), period=3)
    return script


def just_scored():
    script = believing(0.72, "soccer").kick_off()
    script.tick(60, soccer_quotes(1.5, 1.2, (1, 0)), score=(1, 0))
    return script


def jumped():
    script = believing(0.18, "soccer").kick_off()
    script.tick(60, soccer_quotes(1.5 * 0.56, 1.2 * 1.64))
    return script


def unsure():
    script = level_nba()
    script.send(replace(script.state(20), elapsed_s=None, period=None), *script.prices(20, moneyline(0.501)))
    return script


def end_game():
    script = level_nba()
    script.tick(7000, moneyline(0.501), score=(110, 110), period=4, elapsed=2800)
    return script


def moved_by_a_prematch_model(days_after_its_last_game):
    model = saved(weight=0.15)
    setup = EngineSetup(staking=Staking(model_weight=1.0), fitted={"prematch-test": msgspec.to_builtins(model)})
    engine, start_ns = Engine(setup), (model.last_day + days_after_its_last_game) * DAY_NS
    listing = GameListed(start_ns - at(0) + at(-60), "g", "soccer", "Arsenal", "Wolves", start_ns=start_ns)
    terms = [MarketListed(listing.ts_ns, "g", "x", q.market, terms=EXCHANGE) for q in soccer_quotes(1.3, 1.3)]
    engine.process([listing, *terms, Prices(listing.ts_ns, "g", "x", soccer_quotes(1.3, 1.3))])
    return next(row for row in engine.snapshot_of("g").signals if (row.selection, row.side) == ("home", "back"))


def too_large():
    return level_nba(0.76)


def long_shot():
    script = believing(0.035)
    script.send(*script.prices(-60, [two_sided(TWO_WAY, "home", 0.03, 0.001), two_sided(TWO_WAY, "away", 0.97, 0.001)]))
    return script


CASES = {
    "suspended": suspended,
    "stale quote": stale,
    "thin market": thin,
    "doubtful data": doubtful,
    "prices contradict score": contradicted,
    "just after a score": just_scored,
    "unexplained price jump": jumped,
    "score or clock unsure": unsure,
    "end game": end_game,
    "too large to believe": too_large,
    "long shot": long_shot,
    "no edge after fees": lambda: level_nba(min_edge=0.2),
    "not your venue": lambda: level_nba(venues=("elsewhere",)),
    "covered or capped": lambda: level_nba(game_cap=0.0004),
}


def test_there_are_fifteen_checks_at_most_and_each_has_a_case():
    assert [check.name for check in CHECKS if check.name not in CASES] == ["hindsight"]  # it has a test of its own
    assert len(CHECKS) <= 15


def test_with_no_fault_the_opinion_is_staked():
    assert failing(level_nba()) is None


@pytest.mark.parametrize("name", CASES)
def test_each_check_alone_refuses_a_stake(name):
    assert failing(CASES[name]()) == name


def test_hindsight_alone_refuses_the_model_but_not_a_later_game():
    assert moved_by_a_prematch_model(-7).failed == "hindsight"
    assert moved_by_a_prematch_model(7).reason in (None, "covered or capped")


def test_every_failed_check_is_kept_and_the_first_is_the_reason():
    script = level_nba(0.8, venues=("elsewhere",))
    script.send(Doubt(at(11), "g", "join", "two games match"))
    row = next(row for row in reversed(script.rows.signals) if row.selection == "home")
    assert (row.reason, row.failed) == ("doubtful data", "doubtful data, too large to believe, not your venue")


def test_a_run_records_each_checks_thresholds():
    recorded = {row.name: json.loads(row.value) for row in level_nba().rows.parameters if row.kind == "check"}
    assert set(recorded) == {check.name for check in CHECKS}
    assert recorded["long shot"] == {"probability": 0.04}
    assert recorded["just after a score"]["seconds"]["soccer"] == 90


def test_a_doubt_withholds_stakes_until_it_is_lifted():
    script = doubtful()
    assert script.game.warnings == ("doubtful data: two games match",)
    script.send(Doubt(at(12), "g", "join", ""))
    assert (failing(script), script.game.warnings) == (None, ())


@pytest.mark.parametrize("limit_s", [15, 17, 30])
def test_in_silence_a_stake_ends_within_a_second_of_its_price_going_stale(limit_s):
    script = level_nba(terms=replace(EXCHANGE, streamed=True, stale_after_s=limit_s))
    for seconds in range(1, limit_s + 2):
        assert script.rows.signals[-1].reason is None
        script.send(Timer(at(10 + seconds)))
    assert script.rows.signals[-1].reason == "stale quote"


def test_a_later_snapshot_has_no_stake_on_a_price_that_has_gone_stale_and_changes_nothing():
    script = level_nba(terms=replace(EXCHANGE, stale_after_s=30))
    assert {row.reason for row in script.engine.snapshot(at(50)).games["g"].signals} == {"stale quote"}
    assert failing(script) is None


def test_an_unchanged_streamed_price_stands_while_data_flows_and_not_once_the_books_are_lost():
    script = level_nba(terms=replace(EXCHANGE, streamed=True, stale_after_s=30))
    for seconds in range(20, 100, 10):
        script.send(Pulse(at(seconds), "x"))
    assert failing(script) is None
    script.send(BooksLost(at(100), "x"))
    script.send(Pulse(at(110), "x"))
    assert failing(script) == "stale quote"


def test_a_delayed_feed_is_never_staked_on():
    script = level_nba(terms=replace(EXCHANGE, lag_s=180))
    assert script.game.estimate.market_home
    assert not any(row.stake for row in script.rows.signals)


def test_a_suspended_game_is_refused():
    script = level_nba()
    script.send(script.state(11, "suspended"))
    assert failing(script) == "suspended"


@pytest.mark.parametrize("lay", [None, 1000.0, 1.5], ids=["one-sided", "wide", "crossed"])
def test_an_unsound_book_is_a_thin_market(lay):
    script = level_nba()
    script.tick(20, [replace(quote, lay=lay) for quote in moneyline(0.5)])
    assert failing(script) == "thin market"


def test_a_market_that_is_repeated_without_moving_is_stale_and_its_quotes_say_so():
    script = level_soccer()
    for seconds in range(20, 500, 20):
        script.tick(seconds, soccer_quotes(1.5, 1.2))
    assert failing(script) == "stale quote"
    assert [row.status for row in script.rows.quotes if row.selection == "home"] == ["sound", "stale"]


def test_a_price_from_before_a_run_of_baskets_is_stale():
    script = level_nba()
    script.send(script.state(15, score=(2, 0)))
    assert failing(script) is None
    script.send(script.state(20, score=(5, 0)))
    assert failing(script) == "stale quote"


def test_a_new_score_beside_an_old_price_is_no_signal_until_the_price_is_seen_again():
    script = Script("nba", model_weight=1.0)
    script.send(*script.prices(-60, moneyline(0.5)))
    script.tick(2400, moneyline(0.501), score=(90, 90), period=4)
    script.send(script.state(2405, score=(92, 90), period=4))
    assert not script.rows.signals
    script.send(*script.prices(2410, moneyline(0.501)))
    assert script.staked


def test_a_goal_that_the_prices_show_first_gets_no_stake_before_or_just_after_its_report():
    script = Script(model_weight=1.0).kick_off().drift(1200, tilt=0)
    for seconds in range(1220, 1500, 20):
        script.tick(seconds, script.drifted(seconds, 0, score=(1, 0)), score=(int(seconds >= 1280), 0))
    assert not any(row.stake for row in script.rows.signals if at(1220) <= row.ts_ns < at(1280 + 90))
    assert script.game.warnings == ()


def test_a_red_card_that_is_never_reported_blocks_the_model_for_good():
    script = Script(model_weight=1.0).kick_off().drift(1200, tilt=0)
    for seconds in range(1220, 2700, 20):
        left = 1 - 0.85 * seconds / 5700
        effect = 1 if seconds < 2000 else 0.4  # the gap narrows to a size that would be believed
        script.tick(seconds, soccer_quotes(1.5 * 0.56**effect * left, 1.2 * 1.64**effect * left))
    assert script.reasons == {"unexplained price jump"}
    assert not any(row.stake for row in script.rows.signals if row.ts_ns >= at(1220))


def test_a_mirrored_score_is_a_fault_until_it_is_corrected_even_if_the_gap_closes():
    script = Script(model_weight=1.0).kick_off().drift(600, tilt=0)
    for seconds in range(620, 1200, 20):
        script.tick(seconds, script.drifted(seconds, 0, score=(1, 0)), score=(0, 1))
    assert script.rows.games[-1].fault == "score and prices are on opposite sides"
    for seconds in range(1200, 2400, 20):
        script.tick(seconds, script.drifted(seconds, 0.3, score=(1, 1)), score=(1, 1))
    assert script.reasons == {"prices contradict score"}
    assert not any(row.stake for row in script.rows.signals if row.ts_ns >= at(620))
    script.tick(2400, script.drifted(2400, 0, score=(1, 0)), score=(1, 0))
    assert script.rows.games[-1].fault is None


def test_a_favourite_wrongly_shown_ahead_stays_in_doubt_when_the_gap_narrows():
    script = Script("nba", model_weight=1.0)
    script.send(*script.prices(-60, moneyline(0.8)))
    script.tick(1000, moneyline(0.55), score=(42, 32), period=2)
    script.tick(1400, moneyline(0.66), score=(52, 50), period=2)
    assert script.reasons == {"prices contradict score"}


def test_a_check_on_the_score_binds_no_strategy_that_uses_only_prices():
    script = Script("nba")
    script.send(MarketListed(at(0), "g", "x", TWO_WAY, terms=EXCHANGE, in_play=True))  # and no score feed
    soft = [Quote(TWO_WAY, "home", 1.7), Quote(TWO_WAY, "away", 2.15)]
    for seconds in range(0, 100, 10):
        script.send(*script.prices(seconds, moneyline(0.5)), Prices(at(seconds), "g", "soft", soft))
    assert {(row.venue, row.selection) for row in script.staked} >= {("soft", "away")}


def test_a_clock_that_runs_through_half_time_is_not_trusted():
    script = Script(model_weight=0.25).kick_off().drift(2700).drift(3000, since=2700, period=2)
    assert script.reasons == {"score or clock unsure"}


@pytest.mark.parametrize("stuck", ["clock", "score"])
def test_a_feed_that_repeats_a_stuck_clock_or_score_is_not_trusted(stuck):
    script = level_nba(0.7)
    for seconds in range(20, 900, 10):
        points, elapsed = (20, seconds) if stuck == "score" else (seconds // 30, min(seconds, 100))
        script.tick(seconds, moneyline(0.5 + seconds / 8000), score=(points, points), elapsed=elapsed)
    assert failing(script) == "score or clock unsure"


@pytest.mark.parametrize(
    ("sport", "clock"),
    [
        pytest.param("nba", lambda seconds: (3, 100 + seconds / 2), id="restarts each period"),
        pytest.param("nba", lambda seconds: (1, 700 - seconds / 2), id="counts down"),
        pytest.param("soccer", lambda seconds: (1, seconds // 60), id="in minutes"),
    ],
)
def test_a_clock_given_the_wrong_way_is_not_trusted(sport, clock):
    script = Script(sport, model_weight=0.25)
    script.send(*script.prices(-60, moneyline(0.5) if sport == "nba" else soccer_quotes(1.5, 1.2)))
    for seconds in range(0, 900, 20):
        period, elapsed = clock(seconds)
        quotes, points = (
            (moneyline(0.5 + seconds / 8000), seconds // 30) if sport == "nba" else (script.drifted(seconds), 0)
        )
        script.tick(seconds, quotes, score=(points, points), period=period, elapsed=elapsed)
    assert script.reasons == {"score or clock unsure"}
    assert not script.bets
