import msgspec
import numpy as np
import pytest
from scipy.special import expit, ndtr

from models.signals.weights import UNTESTED_WEIGHT, Evidence, Weights, fit_weights
from models.times import MINUTE_NS


def games(count, true_weight, seed, gap=0.5):
    """One signal a game. The truth lies `true_weight` of the way from the market to the opinion."""
    random = np.random.default_rng(seed)
    market, lean = random.normal(0, 0.7, count), gap * random.choice((-1, 1), count)
    won = random.random(count) < expit(market + true_weight * lean)
    rows = enumerate(zip(expit(market), expit(market + lean), won, strict=True))
    return [Evidence("nba", "book", "model", f"g{i}", 0, "home", m, p, 1 if y else -1) for i, (m, p, y) in rows]


def weight(rows):
    return fit_weights(rows).get("nba", "book", "model")


def test_a_useless_opinion_earns_about_nothing():
    found = [weight(games(300, 0, seed)) for seed in range(60)]
    assert all(each.tested for each in found)
    assert np.mean([each.value > 0 for each in found]) <= 0.1
    assert np.mean([each.value for each in found]) < 0.02


def test_a_planted_bias_earns_a_weight_in_a_few_hundred_games():
    assert np.mean([weight(games(300, 1, seed)).value > 0 for seed in range(40)]) >= 0.95


def test_the_weight_is_cautious_and_approaches_the_truth():
    assert 0.4 < weight(games(20_000, 0.5, 1)).value < 0.52


def test_too_few_games_leave_the_stated_weight_and_say_how_far_there_is_to_go():
    found = weight(games(20, 1, 0))
    assert (found.value, found.tested, found.games) == (UNTESTED_WEIGHT, False, 20)
    assert "20 of the 50" in found.evidence


def test_a_signal_that_is_repeated_counts_once():
    rows = games(300, 1, 2)
    assert weight([row._replace(ts_ns=k * MINUTE_NS) for row in rows for k in range(9)]) == weight(rows)


def test_many_signals_on_one_result_are_no_more_evidence_than_one():
    rows = games(300, 1, 2)
    echoed = [row._replace(pick=f"line {k}") for row in rows for k in range(20)]
    assert weight(echoed).value == pytest.approx(weight(rows).value, abs=0.05)


def test_how_long_a_signal_lasts_does_not_flatter_it():
    """The market is a true martingale. The signal backs home until home goes ahead, so short ones tend to win."""
    random, rows = np.random.default_rng(0), []
    for game in range(3000):
        path = np.concatenate(([0], random.normal(size=12).cumsum()))
        for step in range(12):
            if path[step] > 0:
                break
            market = ndtr(path[step] / np.sqrt(12 - step))
            opinion = expit(np.log(market / (1 - market)) + 0.5)
            ts_ns, grade = step * 10 * MINUTE_NS, np.sign(path[-1])
            rows.append(Evidence("nba", "book", "model", f"g{game}", ts_ns, "home", market, opinion, grade))
    assert weight(rows).value == 0


def test_a_run_of_favourites_winning_is_no_proof():
    rows = [Evidence("nba", "book", "model", f"g{i}", 0, "home", 0.97, 0.985, 1) for i in range(60)]
    assert weight(rows).value == 0


def test_pushes_are_no_evidence():
    assert weight([row._replace(grade=0) for row in games(300, 1, 0)]).games == 0


def test_evidence_stays_with_its_sport_venue_and_ground_and_survives_saving():
    weights = msgspec.json.decode(msgspec.json.encode(fit_weights(games(300, 1, 2))), type=Weights)
    assert weights.get("nba", "book", "model").tested
    for key in (("nfl", "book", "model"), ("nba", "exchange", "model"), ("nba", "book", "cross-venue")):
        assert not weights.get(*key).tested
    assert weights.get("nba", "book", "arbitrage").value == 1
