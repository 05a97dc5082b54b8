import numpy as np
import pytest

from models.events import GameState, Prices
from models.markets import THREE_WAY, TWO_WAY, Pick, settle, total
from models.outcomes import fair_probability
from models.simulation import BOOKMAKER, World, random_match, simulate
from models.sports import SPORTS


@pytest.mark.parametrize("name", ["soccer", "nfl", "nba", "afl"])
def test_the_truth_is_true(name):
    """At half-time, the stated chances of a home win and of a high total match how often they happen."""
    sport, rng = SPORTS[name], np.random.default_rng(3)
    picks = (Pick(THREE_WAY, "home"), Pick(total(int(sport.mean_total) + 0.5), "over"))
    stated, happened = [], []
    for _ in range(600):
        match = random_match("g", sport, rng)
        end = match.state(0, 1e6)
        stated.append([fair_probability(match.truth(match.wall_s(match.length_s / 2)), pick) for pick in picks])
        happened.append(
            [settle(*pick[:2], end.home_score - end.away_score, end.home_score + end.away_score) > 0 for pick in picks]
        )
    p, surprise = np.array(stated), np.array(happened) - np.array(stated)
    for lever in (1, p - 0.5):  # neither biased nor overconfident
        assert np.all(np.abs((lever * surprise).sum(0)) < 3 * np.sqrt((lever**2 * p * (1 - p)).sum(0)))


def test_a_seed_gives_the_same_games_whatever_their_number():
    few, more = (list(simulate(SPORTS["nba"], games, World(step_s=300), seed=5)) for games in (1, 2))
    assert few[0] == more[0] != more[1]


def test_the_score_feed_is_late_and_the_bookmaker_has_its_margin():
    ((match, ticks),) = simulate(SPORTS["nfl"], 1, World(venues=(BOOKMAKER,), score_lag_s=(40, 40)))
    events = [event for tick in ticks for event in tick]
    first = next(event for event in events if isinstance(event, GameState) and (event.home_score or event.away_score))
    assert (first.ts_ns - events[0].start_ns) / 1e9 == pytest.approx(
        match.wall_s(match.incidents[0].played_s) + 40, abs=1
    )
    prices = next(event for event in events if isinstance(event, Prices))
    assert sum(1 / quote.back for quote in prices.quotes if quote.market == TWO_WAY) == pytest.approx(1.05, abs=0.015)
    assert events[0].generated
