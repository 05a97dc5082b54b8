"""The score feed's lag, recovered from made-up games in which it is known."""

from random import Random

import pytest

from models.events import SECOND_NS
from models.weights import ScoreLag
from tests.models.weights.games import true_path

PLAY_S = 20


def measured(lag_s, price_every_s, seed=1, shift_s=0.0, score_every_s=1, related=True):
    """Plays come every 20 s, at an offset from the prices. Returns the estimator half-way through the game."""
    rng = Random(seed)
    truth = true_path(rng, 600)
    model = truth if related else true_path(rng, 600)
    offsets = [rng.randrange(PLAY_S) for _ in truth]

    def at(path, second):
        play = second // PLAY_S
        return path[play - (second % PLAY_S < offsets[play])]

    lag, market, opinion = ScoreLag(shift_s), None, None
    for second in range(700, 6000):
        before = market, opinion
        if second % price_every_s == 0:
            market = round(at(truth, second), 2)
        if second % score_every_s == 0:
            opinion = at(model, second - lag_s)
        if (market, opinion) != before:
            lag.observe(second * SECOND_NS, market, opinion)
    return lag


@pytest.mark.parametrize("price_every_s", [1, 60])
@pytest.mark.parametrize("lag_s", [-180, -30, 0, 45, 150])
def test_the_lag_is_found_from_every_price_or_from_one_a_minute(lag_s, price_every_s):
    lag = measured(lag_s, price_every_s)
    assert lag.seconds == pytest.approx(lag_s, abs=6)
    assert lag.seconds <= lag.slowest_s <= lag_s + 12


def test_a_score_that_comes_only_with_each_minutes_price():
    assert measured(45, 60, score_every_s=60).seconds == pytest.approx(45, abs=10)


def test_a_known_shift_brings_a_long_lag_within_reach():
    assert measured(-600, 60).seconds is None
    assert measured(-600, 60, shift_s=-600).seconds == pytest.approx(-600, abs=6)


def test_a_score_from_another_game_gives_no_lag():
    assert [measured(0, 60, seed, related=False).slowest_s for seed in range(10)] == [None] * 10
