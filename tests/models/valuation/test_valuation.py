import pickle
import subprocess
import sys

import msgspec
import pytest
from scipy.stats import norm, poisson, skellam

from models.events import ClosingPrices, GameListed, Quote
from models.markets import SCORE, THREE_WAY, TWO_WAY, Pick, spread, total
from models.outcomes import Result
from models.times import DAY_NS
from models.valuation import CLOSING, FIRST_LIVE
from tests.models.prematch.test_opinion import saved
from tests.models.valuation.games import START_NS, Played, book, fair

HOME, OVER = Pick(TWO_WAY, "home"), Pick(total(220.5), "over")


def three_way(home, away, lead=0):
    return fair(THREE_WAY, skellam.sf(-lead, home, away), skellam.pmf(-lead, home, away))


def test_the_model_sets_out_from_the_closing_prices_and_then_ignores_the_live_ones():
    game = Played("nba")
    before = game.tick(-60, fair(TWO_WAY, norm.cdf(6.5 / 12.4)) + fair(spread("home", -6.5), 0.5))
    assert before.model is None and before.decorrelated_result is None and before.prior_source == CLOSING
    assert before.prior.home - before.prior.away == pytest.approx(6.5, abs=0.1)
    first = game.tick(0, fair(TWO_WAY, 0.7), "live", 0, 0, 1, 0)
    second = game.tick(5, fair(TWO_WAY, 0.4))
    assert first.model_probability(HOME) == second.model_probability(HOME) == pytest.approx(0.7, abs=0.01)
    assert first.model_probability(OVER) is None  # no total was priced before the start
    assert first.note == "decorrelated against the textbook price"


@pytest.mark.parametrize(("sport", "line", "chance"), [("nba", 6.5, 0.7), ("nfl", -3.5, 0.39), ("afl", 20.5, 0.73)])
def test_a_closing_handicap_with_the_wrong_sign_is_reported_and_the_moneyline_is_followed(sport, line, chance):
    for sign, wrong in ((1, True), (-1, False)):
        game = Played(sport)
        game.tick(-60, fair(TWO_WAY, chance) + book(spread("home", sign * line), 1.91, 1.91))
        start = game.tick(0, [], "live", 0, 0, 1, 0)
        assert ("contradicts the moneyline" in start.closing_problem) == wrong
        assert start.model_probability(HOME) == pytest.approx(chance, abs=0.02)


def test_a_soccer_handicap_with_the_wrong_sign_is_reported_too():
    game = Played("soccer")
    before = game.tick(-60, three_way(2.0, 0.9) + book(spread("home", 1), 1.95, 1.95))
    assert before.closing_problem and before.prior.home > 2 * before.prior.away


def test_a_game_joined_late_starts_from_live_prices_until_closing_ones_are_had():
    game = Played("nba")
    late = game.tick(3000, fair(TWO_WAY, 0.8), "live", 50, 48, 2, 1200)
    assert late.prior_source == FIRST_LIVE and late.model_probability(HOME) == pytest.approx(0.8, abs=0.04)
    assert late.predict(game.state, unknown_teams=True).result.home < 0.62
    game.valuer.take_closing(ClosingPrices(START_NS, "g", "book", fair(TWO_WAY, 0.5)), game.listing, "power")
    assert game.tick(3010).model_probability(HOME) < 0.62 < late.model_probability(HOME)


def test_a_valuation_is_the_same_whenever_it_is_asked_and_after_pickling():
    def play(ask):
        game = Played("soccer")
        game.tick(-60, three_way(1.6, 1.1))
        kept = game.tick(600, three_way(1.4, 1.0), "live", 0, 0, 1, 600)
        if ask:
            assert kept.fit and kept.surprise
        game.tick(1200, three_way(1.2, 0.9, lead=1), "live", 1, 0, 1, 1200).estimates()
        return kept if ask else pickle.loads(pickle.dumps(kept))

    assert play(True).estimates() == play(False).estimates()
    assert play(True).decorrelated_result == play(False).decorrelated_result


def test_an_unreported_red_card_is_a_surprise_and_basketball_has_none():
    game = Played("soccer")
    game.tick(-60, three_way(1.5, 1.2))
    usual = game.tick(1200, three_way(1.22, 0.98), "live", 0, 0, 1, 1200).surprise
    carded = game.tick(1230, three_way(1.22 * 0.56, 0.98 * 1.64)).surprise
    assert abs(usual.size) < 0.5 and carded.size + carded.error < -1
    game = Played("nba")
    game.tick(-60, fair(TWO_WAY, 0.6))
    assert game.tick(60, fair(TWO_WAY, 0.2), "live", 2, 2, 1, 40).surprise is None


def traded(*odds):
    return [Quote(THREE_WAY, side, last=price) for side, price in zip(THREE_WAY.sides, odds, strict=True)]


def test_a_strong_favourite_is_not_taken_to_have_scored_but_a_goal_is_found():
    game = Played("soccer")
    for minute, odds in enumerate([(50, 19, 1.08), (44, 16, 1.09), (38, 13, 1.12), (33, 11, 1.14)], 1):
        game.tick(180 * minute, traded(*odds), "live")
        assert (game.state.home_score, game.state.away_score, game.state.inferred) == (0, 0, True)
    game = Played("soccer")
    game.tick(-60, three_way(1.4, 1.2))
    game.tick(0, three_way(1.4, 1.2), "live")
    game.tick(2400, [*three_way(0.85, 0.75, lead=-1), Quote(SCORE, "0-0", 1000, 1000), Quote(SCORE, "1-0", 1000, 1000)])
    assert (game.state.home_score, game.state.away_score, game.valuer.inferred_ns) == (0, 1, START_NS + 2400 * 10**9)


def test_a_sport_with_no_model_and_a_finished_game_have_no_valuation():
    darts, game = Played("darts"), Played("nba")
    game.tick(-60, fair(TWO_WAY, 0.6))
    for valuation in (darts.tick(0, fair(TWO_WAY, 0.6), "live", 1, 0), game.tick(9000, [], "final", 99, 90)):
        assert (valuation.fit, valuation.model, valuation.surprise, valuation.model_probability(HOME)) == (None,) * 4
        assert valuation.estimates().implied_vol is None and not valuation.discord


def test_a_game_that_is_never_asked_about_loads_no_numpy():
    code = (
        "import sys; from tests.models.valuation.games import *; from models.markets import TWO_WAY\n"
        "game = Played('nba'); game.tick(-60, fair(TWO_WAY, .6)); game.tick(9, fair(TWO_WAY, .7), 'live', 2, 0, 1, 9)\n"
        "sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_fit_prices_lines_that_nobody_quotes():
    game = Played("nba")
    game.tick(-60, fair(TWO_WAY, 0.5))
    ladder = [quote for line in (-6.5, 6.5) for quote in fair(spread("home", line), norm.cdf(line / 12.4))]
    valuation = game.tick(5, fair(TWO_WAY, 0.6) + ladder, "live", 0, 0, 1, 0)
    assert 0.1 < valuation.market_probability(Pick(spread("home", -12.5), "home")) < 0.22
    assert valuation.market_probability(OVER) is None
    assert [Result.of(valuation.pooled(weight)).home for weight in (0, 1)] == pytest.approx([0.6, 0.5], abs=0.005)


def test_one_bad_market_is_judged_by_the_others_and_two_are_discord():
    def totals(*errors):
        overs = [poisson.sf(goals, 2.2) + error for goals, error in enumerate(errors)]
        return [quote for goals, over in enumerate(overs) for quote in fair(total(goals + 0.5), over)]

    game = Played("soccer")
    one = game.tick(600, three_way(1.3, 0.9) + totals(0, 0, 0.15, 0), "live", 0, 0, 1, 600)
    assert not one.discord and (one.fit.rate_home, one.fit.rate_away) == pytest.approx((1.3, 0.9), abs=0.02)
    judged = dict(zip((item.pick for item in one.fit.priced), one.fit.held_out(), strict=True))
    assert judged[Pick(total(2.5), "over")][0] == pytest.approx(poisson.sf(2, 2.2), abs=0.01)
    assert game.tick(610, totals(0, -0.15, 0.15, 0)).discord


@pytest.mark.parametrize("weight", [0.0, 0.5])
def test_before_the_start_only_a_pre_match_model_that_earned_a_weight_has_an_opinion(weight):
    game = Played("soccer", {"prematch-test": msgspec.to_builtins(saved(weight=weight))})
    game.listing = GameListed(0, "g", "soccer", "Arsenal", "Wolves", start_ns=(saved().last_day + 7) * DAY_NS)
    prices = ClosingPrices(0, "g", "book", three_way(1.3, 1.3))
    game.valuer.take_closing(prices, game.listing, "power")
    before = game.tick(-60)
    assert "the pre-match model for Test" in before.note
    if weight:
        assert before.decorrelated_result.home != pytest.approx(before.model_result.home, abs=1e-4)
    else:
        assert before.model_result is None and before.decorrelated_result is None
