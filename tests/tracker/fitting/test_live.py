import json

import numpy as np
import pytest

from models.events import SECOND_NS
from models.forecast import LiveModels, scoring_left, shipped
from models.rows import EstimateRow, EvidenceRow, GameRow, Rows, StateRow
from models.sports import SOCCER
from models.times import HOUR_NS
from models.weights import Weights, fit_weights
from storage.fitted import load_model, model_names
from storage.history import HistoryWriter
from tracker.fitting.live import stored
from tracker.fitting.weights import merge_weights


def row(kind, **given):
    return kind(**dict.fromkeys(kind.__struct_fields__) | given)


def add_game(rows, number, score, slope=0.0, period=2, name=None, evidence=None, **game):
    """A soccer match seen at half-time and at the end. The market moved by about `slope` of the gap to the model."""
    key = {"ts_ns": (500_000 + 3 * number) * HOUR_NS, "game": name or f"g{number}"}
    end = key | {"ts_ns": key["ts_ns"] + HOUR_NS, "status": "final", "home_score": score[0], "away_score": score[1]}
    prior = {"prior_home": 1.4, "prior_away": 1.4, "prior_source": "closing prices"}
    rows.games.append(row(GameRow, **end | prior | {"sport": "soccer", "inferred": False, "generated": False} | game))
    state = {"inferred": False, "source": ""}
    rows.states.append(
        row(StateRow, **key, **state, status="live", period=2, elapsed=2700.0, home_score=0, away_score=0)
    )
    rows.states.append(row(StateRow, **end, **state, period=period))
    if slope is not None:
        sums = {
            "sport": "soccer", "venue": "book", "ground": "model", "score_shift": 0.0, "score_lag": 5.0, "samples": 90,
            "gap": 1.0, "move": slope + 0.3 * (-1) ** number, "rest": 0.0, "move_variance": 0.09, "rest_variance": 25.0,
            "pool_gap": 0.0, "pool_rest": 0.0, "excluded": None,
        }  # fmt: skip
        rows.evidence.append(EvidenceRow(**key, **sums | (evidence or {})))


def store(data_dir, rows):
    with HistoryWriter(data_dir, live=False) as writer:
        writer.write(rows)


def season(data_dir, games, home_rate, away_rate, **game):
    random, rows, left = np.random.default_rng(0), Rows(), scoring_left(shipped(), SOCCER, 2, 2700)
    for number in range(games):
        add_game(rows, number, random.poisson((home_rate * left, away_rate * left)).tolist(), **game)
    store(data_dir, rows)


def fit(inplay, *words):
    status, out, _ = inplay("fit", "live", "--format", "json", *words)
    assert status == 0
    return {change["part"]: change for change in json.loads(out)}


def evidence(inplay):
    status, out, _ = inplay("evidence", "--format", "json")
    assert status == 0
    return json.loads(out)


def test_an_empty_history_gets_one_clear_line(inplay, data_dir):
    status, out, err = inplay("fit", "live")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "nothing to fit on" in err
    assert model_names(data_dir) == []


def test_only_sound_real_games_are_trained_on_each_with_the_score_that_settled_it(data_dir):
    rows = Rows()
    add_game(rows, 0, (1, 1))
    add_game(rows, 1, (1, 0), fault="score and prices contradict")
    add_game(rows, 2, (1, 0), inferred=True)
    add_game(rows, 3, (1, 0), status="live")
    add_game(rows, 4, (1, 0), period=4, full_home=0, full_away=0)  # won in extra time
    add_game(rows, 5, (1, 0), generated=True)
    for game, seconds, home in (("g0", -70, 0.1), ("g0", -20, 0.3), ("g0", 1, 0.9), ("g4", -61, 0.3)):
        ts_ns = (500_000 + 3 * int(game[1])) * HOUR_NS + seconds * SECOND_NS
        rows.estimates.append(EstimateRow(ts_ns, game, market_home=home, market_draw=0.4))
    store(data_dir, rows)
    with stored(data_dir) as data:
        found = [(game.game, game.home, game.away, game.market) for game in data.games(SOCCER)]
    assert found == [("g0", 1, 1, [(0.3, 0.4)]), ("g4", 0, 0, [None])]


def test_a_market_that_is_right_earns_no_weight_and_a_sound_model_is_left_alone(inplay, data_dir):
    season(data_dir, 240, 1.35, 1.35)  # home then wins about 0.32 of second halves
    changes = fit(inplay)
    assert changes["model"]["evidence"].startswith("Unchanged")
    assert model_names(data_dir) == ["weights"]
    weight = load_model(data_dir, "weights", Weights).get("soccer", "book", "model", 5)
    assert (weight.tested, weight.games) == (False, 240)
    assert weight.value < 0.05


def test_a_better_fit_is_kept_and_its_games_are_no_evidence_for_the_weight(inplay, data_dir):
    season(data_dir, 240, 2.6, 0.8, slope=0.6)
    assert fit(inplay, "--dry-run")["model"]["evidence"].startswith("Refitted")
    assert model_names(data_dir) == []
    changes = fit(inplay)
    assert changes["model"]["after"] < changes["model"]["before"]
    assert set(load_model(data_dir, "live", LiveModels).sports["soccer"].fitted_on) == {f"g{n}" for n in range(120)}
    assert (changes["weight"]["games"], changes["weight"]["after"] > 0.5) == (120, True)
    assert [(line["games"], line["left_out"]) for line in evidence(inplay)] == [
        (120, "the model was fitted on it (120)")
    ]
    assert fit(inplay)["weight"] == changes["weight"] | {"before": changes["weight"]["after"]}


def test_a_game_that_was_fitted_on_is_still_no_evidence_once_its_id_has_been_reused(inplay, data_dir):
    season(data_dir, 240, 2.6, 0.8, slope=0.6)
    assert fit(inplay)["weight"]["games"] == 120
    rows = Rows()
    for number in range(20):
        add_game(rows, 1000 + number, (1, 0), None, name=f"g{number}")
    store(data_dir, rows)
    assert [line["games"] for line in evidence(inplay)] == [120]


def test_evidence_shows_the_weights_that_a_fit_then_saves(inplay, data_dir):
    season(data_dir, 24, 1.35, 1.35, slope=0.5)
    (line,) = evidence(inplay)
    assert [line[name] for name in ("sport", "venue", "ground", "games", "tested")] == [
        "soccer",
        "book",
        "model",
        24,
        True,
    ]
    assert line["low"] < line["weight"] == pytest.approx(0.5, abs=0.03) and line["building"].startswith("3:")
    _, out, err = inplay("evidence")
    assert "yes" in out and "+5 s" in out and "`inplay fit live` saves them" in err
    fit(inplay)
    assert load_model(data_dir, "weights", Weights).get("soccer", "book", "model", 5).value == line["weight"]
    assert inplay("evidence")[2] == ""


def test_evidence_of_an_empty_history_is_an_empty_table(inplay):
    status, out, err = inplay("evidence", "--format", "json")
    assert (status, json.loads(out), err.count("\n")) == (0, [], 1)


def test_games_replayed_at_another_lag_count_once_and_leave_the_first_lags_weight(inplay, data_dir):
    season(data_dir, 24, 1.35, 1.35, slope=0.5, evidence={"score_shift": -30.0, "score_lag": -32.0})
    fit(inplay)
    season(data_dir, 24, 1.35, 1.35, slope=0.0, evidence={"score_shift": 45.0, "score_lag": 43.0})
    assert [(line["games"], line["score_lag"], line["tested"]) for line in evidence(inplay)] == [(24, 43, False)]
    fit(inplay)
    weights = load_model(data_dir, "weights", Weights)
    assert [weights.get("soccer", "book", "model", lag).tested for lag in (-30, 0, 45)] == [True, False, False]


@pytest.mark.parametrize(("games", "slope", "kept"), [(4, 0.4, 60), (40, -0.3, 40), (80, 0.4, 80)])
def test_a_weight_outlasts_fewer_games_unless_they_contradict_it(games, slope, kept):
    def fitted(count, slope):
        rows = Rows()
        for number in range(count):
            add_game(rows, number, (0, 0), slope)
        return fit_weights(rows.evidence)

    merged, _ = merge_weights(fitted(60, 0.5), fitted(games, slope), renewed=())
    assert [earned.weight.games for earned in merged.earned] == [kept]
    assert merge_weights(merged, Weights(), renewed={"soccer"})[0] == Weights()


def test_generated_games_fit_nothing_and_leave_the_history_alone(inplay, data_dir, tmp_path):
    ticks = tmp_path / "games.csv"
    assert inplay("simulate", "games", "--games", 4, "--step", 120, "--bias", 0.3, "-o", ticks)[0] == 0
    status, out, err = inplay("fit", "live", ticks)
    assert status == 0
    assert "a refit needs 200 real games" in out and "no weight was fitted" in err
    assert (model_names(data_dir), evidence(inplay)) == ([], [])
