"""A game's evidence rows, against sums worked out by hand."""

import pytest

from models.events import SECOND_NS, GameState, MarketListed
from models.markets import TWO_WAY, Pick
from models.weights import Exclusion, Sample, ScoreLag
from tests.models.weights.games import HOME, START_NS, Played

OPINION = [Sample("x", "model", HOME, 0.5, 0.55)]  # a gap of 0.05, which is 0.2 in log odds


def played(*later, samples=OPINION, delay_s=0.0, **listing):
    game = Played(**listing)
    game.tick(0, {"x": 0.5}, samples, delay_s)
    for at_s, price in later:
        game.tick(at_s, {"x": price} if price else {})
    return game


def test_the_move_starts_at_the_first_price_that_an_order_could_have_met():
    # 0.51 comes before the venue's delay is up, and at 6 s there is no new quote. So the order meets 0.54.
    (row,) = played((3, 0.51), (6, None), (10, 0.54), (100, 0.9), (190, 0.6), (250, 0.7), delay_s=5).finish(True)
    assert (row.samples, row.gap, row.move, row.rest) == pytest.approx((1, 0.2 * 0.05, 0.2 * 0.06, 0.2 * 0.4))
    assert row.rest_variance == pytest.approx(0.2**2 * 0.6 * 0.4)


def test_a_fresh_score_beside_an_old_price_earns_nothing():
    (row,) = played((60, 0.55), (240, 0.55)).finish(True)
    assert row.move == pytest.approx(0)


def test_a_move_that_the_end_cuts_short_runs_to_the_result():
    (row,) = played((10, 0.5)).finish(False)
    assert (row.move, row.rest) == pytest.approx((0.2 * -0.5, 0))


def test_a_move_waits_for_a_market_that_has_gone_quiet():
    (row,) = played((10, 0.5), (200, None), (400, 0.8)).finish(True)
    assert row.move == pytest.approx(0.2 * 0.3)


def test_an_opinion_that_no_order_could_have_followed_is_no_evidence():
    assert played((400, None), (410, 0.9)).finish(True) == []


def test_the_two_sides_of_a_market_count_once():
    both = [*OPINION, Sample("x", "model", Pick(TWO_WAY, "away"), 0.5, 0.45)]
    assert played((10, 0.5), samples=both).finish(True) == played((10, 0.5)).finish(True)


def test_a_venues_result_settles_a_game_with_no_score():
    game = played((10, 0.5))
    assert game.log.finish(0, game.listing, {}, ScoreLag()) == []
    game.log.note_closed(MarketListed(0, "g", "x", TWO_WAY, "closed", results=(("home", 1.0), ("away", -1.0))))
    assert game.log.finish(0, game.listing, {}, ScoreLag())[0].move == pytest.approx(0.2 * 0.5)


def test_a_fault_that_takes_the_result_away_still_gives_a_row_to_replace_the_first():
    game = played((10, 0.5))
    assert [row.excluded for row in game.log.finish(0, game.listing, {}, ScoreLag(), faulted=True)] == [
        Exclusion.FAULTED
    ]


def test_a_corrected_result_gives_the_rows_again():
    game = played((10, 0.5), (200, 0.5))
    assert [game.finish(won)[0].rest for won in (True, False)] == pytest.approx([0.1, -0.1])


@pytest.mark.parametrize(("listing", "flags", "why"), [
    ({}, {}, None),
    ({"generated": True}, {}, Exclusion.GENERATED),
    ({"real_times": False}, {}, Exclusion.NO_REAL_TIMES),
    ({}, {"faulted": True}, Exclusion.FAULTED),
    ({}, {"hindsight": True}, Exclusion.FITTED_ON),
])  # fmt: skip
def test_a_row_says_why_its_game_is_no_evidence(listing, flags, why):
    assert played((10, 0.5), **listing).finish(True, **flags)[0].excluded == why


@pytest.mark.parametrize(("pace", "half_time_s", "why"), [
    pytest.param(1.0, 0, Exclusion.NO_REAL_TIMES, id="the start plus the game clock"),
    pytest.param(1.2, 0, Exclusion.NO_REAL_TIMES, id="a row at fixed steps"),
    pytest.param(1.0, 900, None, id="a half-time"),
])  # fmt: skip
def test_times_made_up_from_the_game_clock_are_noticed(pace, half_time_s, why):
    game = Played()
    for elapsed_s in range(60, 2880, 60):
        game.state = GameState(START_NS, "g", "live", elapsed_s=elapsed_s)
        game.tick(pace * elapsed_s + half_time_s * (elapsed_s > 1440), {"x": 0.5}, OPINION)
    assert game.finish(True)[0].excluded == why


def test_only_an_opinion_that_uses_the_score_records_its_lag():
    samples = [*OPINION, Sample("x", "mine", HOME, 0.5, 0.6, uses_score=False)]
    rows = played((10, 0.5), samples=samples).finish(True, ScoreLag(shift_s=45))
    assert {row.ground: row.score_shift for row in rows} == {"model": 45, "mine": None}


def test_samples_are_rare_before_the_start_and_resume_with_it():
    game = Played()
    live, game.state = game.state, GameState(START_NS, "g", "pre")
    game.tick(0, {"x": 0.5}, OPINION)
    assert not game.log.due(START_NS + 600 * SECOND_NS)
    game.state = live
    game.tick(60, {"x": 0.5})
    assert game.log.due(START_NS + 60 * SECOND_NS)
