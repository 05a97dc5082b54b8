import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.events import ClosingPrices, GameListed, GameState, MarketListed, Prices, Quote, Terms, Timer
from models.markets import SCORE, THREE_WAY, TWO_WAY, Pick, spread, total
from tests.scripted import EXCHANGE, Script, at, moneyline, soccer_quotes, two_sided


def test_rates_are_the_goals_still_to_come():
    script = Script().kick_off()
    script.tick(3600, soccer_quotes(0.55, 0.5, (1, 0)), score=(1, 0), period=2)
    row = script.rows.estimates[-1]
    assert (row.rate_home, row.rate_away) == pytest.approx((0.55, 0.5), abs=0.04)
    assert row.implied_vol == pytest.approx(math.sqrt(row.rate_home + row.rate_away))
    assert row.margin == pytest.approx(1.05, abs=0.04)


def test_super_bowl_half_time_volatility_uses_the_pre_game_spread():
    script = Script("nfl")
    line = spread("home", 4)
    script.send(*script.prices(-60, [two_sided(line, "home", 0.5), two_sided(line, "away", 0.5), *moneyline(0.38)]))
    script.tick(5000, moneyline(0.9), status="break", score=(21, 6), period=2, elapsed=1800)
    assert script.game.estimate.implied_vol_raw == pytest.approx(14.3457, abs=0.05)
    assert 13.2 < script.game.estimate.implied_vol < 14.35


def test_the_model_never_follows_live_prices():
    calm, wild = Script().kick_off().drift(tilt=0), Script().kick_off().drift(tilt=0.4)
    assert wild.game.estimate.model_home == calm.game.estimate.model_home
    assert wild.game.estimate.market_home > calm.game.estimate.market_home + 0.1


def test_the_stake_probability_lies_a_quarter_of_the_way_to_the_model():
    row = Script(model_weight=0.25).kick_off().drift().game.estimate
    assert (row.market_home - row.fair_home) / (row.market_home - row.model_home) == pytest.approx(0.25, abs=0.03)


def test_a_soccer_clock_runs_on_between_reports_and_stops_in_the_break():
    script = Script().kick_off()
    script.send(*script.prices(600, soccer_quotes(1.4, 1.1)))
    assert script.game.estimate.elapsed == 600
    script.send(script.state(2800, "break", elapsed=2700))
    script.send(Timer(at(3300)))
    assert script.game.state.elapsed_s == 2700
    assert len(script.rows.states) == 2


def test_a_game_joined_late_takes_its_prior_from_closing_prices():
    script = Script()
    script.tick(1200, soccer_quotes(1.0, 1.0))
    assert script.game.row.prior_source == "first live prices"
    assert script.game.estimate.model_home == pytest.approx(script.game.estimate.market_home, abs=0.01)
    script.send(ClosingPrices(at(1201), "g", "x", soccer_quotes(2.0, 0.8)))
    row = script.game.row
    assert (row.prior_source, row.prior_home, row.prior_away) == (
        "closing prices", pytest.approx(2.0, abs=0.06), pytest.approx(0.8, abs=0.06),
    )  # fmt: skip


def test_prices_after_the_scheduled_start_do_not_move_the_prior():
    script = Script()
    script.send(GameListed(at(-99), "g", "soccer", start_ns=at(0)), *script.prices(-60, soccer_quotes(1.5, 1.2)))
    script.send(*script.prices(120, soccer_quotes(1.5, 1.2, (1, 0))))  # a goal, while the feed says "not started"
    script.send(script.state(180, score=(1, 0)))
    assert script.game.row.prior_home == pytest.approx(1.5, abs=0.06)


def test_a_moneyline_alone_gives_a_margin_that_reproduces_it():
    script = Script("afl")
    script.send(*script.prices(-60, moneyline(0.75)))
    assert script.game.estimate.implied_vol_raw is None  # it would be circular
    assert script.game.estimate.margin == pytest.approx(21 * math.log(3))
    script.tick(0, moneyline(0.75))
    row = script.game.row
    assert row.prior_home - row.prior_away == pytest.approx(21 * math.log(3), rel=0.15)
    assert script.game.estimate.model_home == pytest.approx(0.75, abs=0.01)


def test_prices_from_before_a_goal_give_no_rates():
    script = Script().kick_off().drift(600, tilt=0)
    script.send(script.state(610, score=(1, 0)))
    row = script.rows.estimates[-1]
    assert (row.market_home, row.rate_home) == (None, None)
    assert row.model_home > 0.6


def test_extra_time_ends_the_estimates_of_full_time():
    script = Script().kick_off()
    script.tick(7000, soccer_quotes(0.3, 0.3, (1, 1)), score=(1, 1), period=3, elapsed=5500)
    assert (script.game.estimate.model_home, script.game.estimate.rate_home) == (None, None)


def test_with_no_score_feed_the_score_and_clock_are_inferred_and_never_staked_on():
    script = Script()
    script.send(*script.prices(-60, soccer_quotes(1.5, 1.2)))
    script.send(MarketListed(at(0), "g", "x", THREE_WAY, terms=EXCHANGE, in_play=True))
    for seconds in range(60, 4500, 60):
        score = (0, 0) if seconds < 1500 else (0, 1)
        dead = [Quote(total(0.5), "under", 1000.0), Quote(SCORE, "0-0", 60.0)] if any(score) else []
        script.send(*script.prices(seconds, script.drifted(min(seconds, 2700), score=score) + dead))
    seen = [(row.status, row.period, row.home_score, row.away_score) for row in script.rows.states]
    assert seen == [("live", 1, 0, 0), ("live", 1, 0, 1), ("break", 1, 0, 1), ("live", 2, 0, 1)]
    assert script.rows.states[1].elapsed == 1500
    assert all(row.inferred for row in script.rows.states)
    assert not any(row.stake for row in script.rows.signals)


def test_two_sources_are_merged_and_a_disagreement_is_flagged():
    script = Script().kick_off().drift()
    script.send(script.state(1201, source="espn", home_reds=0, away_reds=0))
    script.send(script.state(1205))
    assert script.game.state.home_reds == 0
    script.tick(1210, script.drifted(1210), score=(1, 0), source="espn")
    assert (script.game.state.home_score, script.game.warnings[-1]) == (1, "scores disagree")
    assert all("score or clock unsure" in row.failed for row in script.game.signals)
    script.send(script.state(1220, score=(1, 0)))
    assert not script.game.score.disagree


def test_an_older_report_does_not_overwrite_a_newer_one():
    script = Script("nba")
    script.send(script.state(10, score=(5, 2), source_ns=at(9)))
    script.send(script.state(11, score=(3, 2), source_ns=at(2)))
    assert script.game.state.home_score == 5


MARKETS = [THREE_WAY, TWO_WAY, SCORE, spread("home", -0.25), spread("home", 7), total(2.5), total(210)]
ODDS = st.none() | st.floats(1.001, 1000)
QUOTES = st.sampled_from(MARKETS).flatmap(
    lambda market: st.tuples(
        *(
            st.builds(Quote, st.just(market), st.just(side), ODDS, ODDS)
            for side in market.sides or ("0-0", "2-1", "other")
        )
    )
)
COUNTS = st.none() | st.integers(0, 4) | st.integers(0, 300)
STATES = st.tuples(
    st.sampled_from(["pre", "live", "live", "break", "suspended", "final"]), COUNTS, COUNTS,
    st.none() | st.integers(1, 7), st.none() | st.floats(0, 9000), st.none() | st.integers(0, 5),
)  # fmt: skip


@given(
    sport=st.sampled_from(["soccer", "nfl", "nba", "afl", "ncaab"]),
    steps=st.lists(st.tuples(STATES, QUOTES, st.booleans()), max_size=8),
)
def test_no_input_gives_a_nan_or_an_impossible_number(sport, steps):
    script = Script(sport)
    script.send(*script.prices(-60, soccer_quotes(1.5, 1.2) if sport == "soccer" else moneyline(0.6)))
    for number, (state, quotes, other) in enumerate(steps):
        script.send(
            GameState(at(number * 20), "g", *state), Prices(at(number * 20), "g", "y" if other else "x", quotes)
        )
    for row in script.rows.estimates:
        chances = (row.market_home, row.market_draw, row.model_home, row.model_draw, row.fair_home)
        assert all(value is None or -1e-9 <= value <= 1 + 1e-9 for value in chances)
        assert all(
            value is None or 0 <= value < math.inf for value in (row.implied_vol, row.implied_vol_raw, row.rate_home)
        )
    assert all(0 <= row.stake <= 0.05 and math.isfinite(row.edge) for row in script.rows.signals)


def test_a_bookmakers_new_line_replaces_its_old_one_unless_it_offers_a_ladder():
    def lines_after(*ticks):
        script = Script("nba", terms=Terms())
        for seconds, lines in enumerate(ticks):
            script.tick(
                seconds, [Quote(spread("home", line), side, 1.91) for line in lines for side in ("home", "away")]
            )
        return sorted({priced.pick.market.line for priced in script.game.market.priced})

    assert lines_after([-3.5], [-4.5]) == [-4.5]
    assert lines_after([-3.5, -4.5], [-4.5]) == [-4.5, -3.5]


def test_the_last_book_standing_at_kick_off_does_not_become_the_prior():
    script = Script()
    script.send(*script.prices(-60, soccer_quotes(1.5, 1.2)))
    cleared = [Quote(quote.market, quote.selection) for quote in soccer_quotes(1.5, 1.2)]
    script.send(*script.prices(-5, [*cleared, two_sided(SCORE, "0-0", 0.2), two_sided(SCORE, "1-0", 0.2)]))
    script.send(script.state(0))
    assert (script.game.row.prior_home, script.game.row.prior_away) == pytest.approx((1.5, 1.2), abs=0.06)


@pytest.mark.parametrize("repeats", [False, True])
def test_a_quote_left_out_still_counts_only_if_the_feed_sends_changes_alone(repeats):
    script = Script("nba")
    home, away = moneyline(0.6)
    script.tick(0, [home, away])
    for seconds in range(10, 100, 10):
        quote = home if repeats else two_sided(TWO_WAY, "home", 0.6 + seconds / 1e5)
        script.tick(seconds, [quote])
    assert (script.game.market.probability(Pick(TWO_WAY, "away")) is None) is repeats


def test_prices_first_seen_after_the_scheduled_start_do_not_pass_as_closing_prices():
    script = Script()
    script.send(
        GameListed(at(600), "g", "soccer", start_ns=at(0)), *script.prices(600, soccer_quotes(1.5, 1.2, (1, 0)))
    )
    script.send(ClosingPrices(at(601), "g", "x", soccer_quotes(1.5, 1.2)), script.state(602, score=(1, 0)))
    assert script.game.row.prior_home == pytest.approx(1.5, abs=0.06)
