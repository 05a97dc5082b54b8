"""Weights from games in which the right answer is known."""

from math import exp
from random import Random

import msgspec
import pytest
from msgspec.structs import replace

from models.rows import EvidenceRow
from models.weights import Weights, fit_weights, summarise
from models.weights.posterior import estimate
from tests.models.weights.games import play, true_path


def row(game, move, gap=1.0, ground="model", lag=45.0, shift=0.0, rest=0.0, excluded=None):
    sums = {"gap": gap, "move": move, "rest": rest, "move_variance": 0.05, "rest_variance": 25.0}
    return EvidenceRow(game, f"g{game}", "nba", "x", ground, excluded, shift, lag, 100, **sums, pool_gap=0, pool_rest=0)


def rows(count, slope, first=0, **fields):
    rng = Random(first)
    return [row(game, rng.gauss(slope, 0.3), **fields) for game in range(first, first + count)]


def history(games, prices, opinions, seed=0):
    rng, found = Random(seed), []
    for game in range(games):
        path = true_path(rng, 60)
        found += play(f"g{game}", path, lambda i, p=path: prices(p, i), lambda i, p=path: opinions(p, i))
    return fit_weights(found)


def test_with_no_games_each_ground_has_its_stated_prior():
    values = {
        ground: Weights().get("nba", "x", ground, 45, 0.9).value
        for ground in ("model", "mine", "cross-market", "cross-venue", "arbitrage")
    }
    assert values == {"model": 0.01, "mine": 0.1, "cross-market": 0.15, "cross-venue": 0.9, "arbitrage": 1}


def test_an_opinion_that_overstates_what_it_foresees_is_weighted_down():
    def opinions(path, i):
        if i + 3 < len(path) - 1 and 0 < (opinion := path[i] + 2 * (path[i + 3] - path[i])) < 1:
            yield "x", "mine", path[i], opinion

    weight = history(25, lambda path, i: {"x": path[i]}, opinions).get("nba", "x", "mine")
    # It doubles the next three minutes' move, and an order loses the first minute of them.
    assert weight.tested and weight.value == pytest.approx(1 / 2 * 2 / 3, abs=0.07) and weight.high - weight.low < 0.25


def test_a_useless_opinion_loses_its_starting_weight():
    noise = Random(5)
    weights = history(
        40, lambda path, i: {"x": path[i]}, lambda path, i: [("x", "mine", path[i], path[i] + noise.gauss(0, 0.04))]
    )
    assert weights.get("nba", "x", "mine").value < 0.04 and not weights.get("nba", "x", "mine").tested


def test_a_new_gap_earns_its_own_weight_and_a_lasting_one_does_not():
    rng, found = Random(2), []
    for game in range(25):
        path, lean = true_path(rng, 90), rng.gauss(0, 0.3)

        def opinions(i, p=path, lean=lean):  # sees two minutes on, and is wrong all game by the same log odds
            return [("x", "mine", p[i], p[i + 2] * exp(lean) / (1 + p[i + 2] * (exp(lean) - 1)))] if i < 80 else []

        found += play(f"g{game}", path, lambda i, p=path: {"x": p[i]}, opinions)
    weight = fit_weights(found).get("nba", "x", "mine")
    new, lasting = (weight.on_gap(0.05, lasting).value for lasting in (0, 0.05))
    assert weight.tested and lasting < 0.15 < weight.value < new == pytest.approx(
        0.5, abs=0.12
    )  # an order loses a minute


def across(own, others):
    def opinions(path, i):
        return [("book", "cross-venue", own(path, i), others(path, i))]

    weights = history(25, lambda path, i: {"book": own(path, i), "x": others(path, i)}, opinions)
    return weights.get("nba", "book", "cross-venue", None, weights.earned[0].share), weights.earned[0].share


def test_across_venues_the_prior_stands_if_neither_moves():
    weight, share = across(lambda path, i: path[i] + 0.2 * path[i] * (1 - path[i]), lambda path, i: path[i])
    assert share > 0.9 and weight.value == pytest.approx(share, abs=0.2) and not weight.tested


def test_across_venues_the_prior_falls_if_the_others_come_to_this_price():
    weight, share = across(lambda path, i: path[i], lambda path, i: path[max(i - 2, 0)])
    assert share > 0.9 and weight.value < 0.2


def test_a_venue_that_comes_to_the_others_price_is_tested():
    weight, _ = across(lambda path, i: path[max(i - 3, 0)], lambda path, i: path[i])
    assert weight.tested and weight.value == pytest.approx(2 / 3, abs=0.15)  # an order loses the first minute of three


def test_results_alone_find_a_bias_that_never_corrects_itself():
    rng = Random(1)
    found = estimate("mine", [row(game, rng.gauss(0, 0.3), rest=rng.gauss(1, 5)) for game in range(1500)])
    assert found.tested and found.weight == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(("edge", "lean"), [
    pytest.param(0.0, lambda rng: rng.gauss(0, 0.04), id="noise"),
    pytest.param(1.0, lambda rng: 0.03, id="always the favourite"),
])  # fmt: skip
def test_a_useless_opinion_rarely_passes_however_often_it_is_refitted(edge, lean):
    rng, pool = Random(3), []
    for game in range(300):
        path, leaning = true_path(rng, 12, edge), lean(rng)
        pool += play(
            f"g{game}",
            path,
            lambda i, p=path: {"x": p[i]},
            lambda i, p=path, by=leaning: [("x", "mine", p[i], p[i] + by)],
        )
    move, rest = (sum(getattr(game, part) for game in pool) / len(pool) for part in ("move", "rest"))
    fair = [replace(game, move=game.move - move, rest=game.rest - rest) for game in pool]  # less the pool's own luck
    looks, passed = (*range(10, 30, 2), *range(30, 201, 17)), 0
    for _ in range(200):
        games = rng.choices(fair, k=200)
        passed += any(estimate("mine", games[:count]).tested for count in looks)
    assert passed <= 0.05 * 200


def test_a_weight_never_applies_to_a_slower_feed_or_one_not_yet_timed():
    weights = fit_weights(rows(30, 0.5, lag=-30))
    found = {lag: weights.get("nba", "x", "model", lag) for lag in (-60, -27, -20, 45, None)}
    assert {lag: weight.tested for lag, weight in found.items()} == {
        -60: True,
        -27: True,
        -20: False,
        45: False,
        None: False,
    }
    assert found[45].value == found[None].value == 0.01 and "30 s ahead" in found[45].evidence


def test_a_models_weight_from_a_feed_that_was_never_timed_applies_to_none():
    assert not fit_weights(rows(30, 0.5, lag=None)).get("nba", "x", "model", 0).tested


@pytest.mark.parametrize("shifts", [(-30, 45), (0, 0)], ids=["shifted by the option", "shifted in the files"])
def test_feeds_of_two_speeds_are_not_pooled(shifts):
    scatter = Random(2)
    games = rows(20, 0.5, lag=-30, shift=shifts[0]) + rows(200, 0, first=20, lag=45, shift=shifts[1])
    weights = fit_weights(replace(game, score_lag=game.score_lag + scatter.gauss(0, 5)) for game in games)
    assert [(earned.weight.games, earned.weight.tested) for earned in weights.earned] == [(20, True), (200, False)]
    assert weights.get("nba", "x", "model", -30).value > 0.3 > 0.05 > weights.get("nba", "x", "model", 45).value


def test_one_feeds_scatter_does_not_split_it():
    rng = Random(4)
    lags = (
        [45 + rng.gauss(0, 3) for _ in range(290)] + [3, 9, 10, 11, 12, 14, 22, 25, 28, 30] + [None] * 20 + [-200, 250]
    )
    assert [
        earned.weight.games for earned in fit_weights(row(i, 0.1, lag=lag) for i, lag in enumerate(lags)).earned
    ] == [322]


def test_a_game_counts_once_and_an_excluded_one_not_at_all():
    (summary,) = summarise(rows(16, 0.5) * 2 + rows(50, 0.5, first=16, excluded="generated"))
    assert (summary.earned.weight.games, summary.left_out) == (16, {"generated": 50})
    assert [step.games for step in summary.building] == [2, 4, 6, 8, 10, 12, 14, 16]
    assert summary.building[-1].weight == summary.earned.weight.value
    assert fit_weights(rows(50, 0.5, excluded="generated")) == Weights()


def test_weights_are_saved_and_read_back():
    weights = fit_weights(rows(30, 0.5))
    assert msgspec.json.decode(msgspec.json.encode(weights), type=Weights) == weights


def test_a_weight_of_the_first_format_opens_as_untested():
    saved = {"fitted": {"nba": {"x": {"model": {"value": 0.38, "tested": True, "games": 80, "evidence": "Tested."}}}}}
    weight = msgspec.convert(saved, Weights).get("nba", "x", "model", 0)
    assert (weight.value, weight.tested) == (0.01, False) and "0.38 from 80 games" in weight.evidence
