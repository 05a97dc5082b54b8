import json

import numpy as np
import pytest

from models.forecast import LiveModels, scoring_left, shipped
from models.rows import GameRow, Rows, SignalRow, StateRow
from models.signals import gates
from models.signals.weights import Weights
from models.sports import SOCCER
from models.times import HOUR_NS
from storage.fitted import load_model, model_names
from storage.history import HistoryWriter
from tracker.fitting.live import stored


def row(kind, **given):
    return kind(**dict.fromkeys(kind.__struct_fields__) | given)


def add_game(rows, number, score, signals=({},), period=2, name=None, **game):
    """A soccer match seen at half-time and at the end. By default its signal backs home at a market price of 0.3."""
    key = {"ts_ns": (500_000 + 3 * number) * HOUR_NS, "game": name or f"g{number}"}
    end = key | {"ts_ns": key["ts_ns"] + HOUR_NS, "status": "final", "home_score": score[0], "away_score": score[1]}
    prior = {"prior_home": 1.4, "prior_away": 1.4, "prior_source": "closing prices"}
    rows.games.append(row(GameRow, **end | prior | {"sport": "soccer", "inferred": False} | game))
    state = {"inferred": False, "source": ""}
    rows.states.append(
        row(StateRow, **key, **state, status="live", period=2, elapsed=2700.0, home_score=0, away_score=0)
    )
    rows.states.append(row(StateRow, **end, **state, period=period))
    signal = key | {
        "venue": "book", "market": "moneyline", "selection": "home", "side": "back", "odds": 3.2, "ground": "model",
        "edge": 0.1, "stake": 0.01, "market_prob": 0.3, "model_prob": 0.5, "fair_prob": 0.35, "weight": 0.25,
        "tested": False, "explanation": "", "three_way": True,
    }  # fmt: skip
    rows.signals += [row(SignalRow, **signal | changes) for changes in signals]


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


def test_an_empty_history_gets_one_clear_line(inplay, data_dir):
    status, out, err = inplay("fit", "live")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "nothing to fit on" in err
    assert model_names(data_dir) == []


def test_only_sound_signals_of_sound_games_are_evidence_and_each_is_graded_as_its_market(data_dir):
    rows = Rows()
    add_game(rows, 0, (1, 1), [
        {},
        {"three_way": False},
        {"market": "spread", "selection": "away", "line": 0.25, "side": "lay", "reason": gates.NO_WEIGHT},
        {"market": "total", "selection": "under", "line": 2.5},
        {"market": "score", "selection": "1-1"},
        {"market": "score", "selection": "other_draw"},
        {"selection": "draw", "reason": gates.STALE},
        {"selection": "away", "explanation": "moved by a model with the benefit of hindsight"},
    ])  # fmt: skip
    add_game(rows, 1, (1, 0), fault="score and prices contradict")
    add_game(rows, 2, (1, 0), inferred=True)
    add_game(rows, 3, (1, 0), status="live")
    add_game(rows, 4, (1, 0), period=4)  # won in extra time
    store(data_dir, rows)
    with stored(data_dir) as lessons:
        assert sorted((each.game, each.pick, each.grade) for each in lessons.evidence()) == [
            ("g0", "away +0.25", 0.5), ("g0", "home", -1), ("g0", "home", 0), ("g0", "score 1-1", 1),
            ("g0", "under 2.5", 1), ("g4", "home", -1),
        ]  # fmt: skip


def test_a_market_that_is_right_earns_no_weight_and_a_sound_model_is_left_alone(inplay, data_dir):
    season(data_dir, 240, 1.35, 1.35)  # home then wins about 0.32 of second halves
    changes = fit(inplay)
    assert changes["model"]["evidence"].startswith("Unchanged")
    assert model_names(data_dir) == ["weights"]
    weight = load_model(data_dir, "weights", Weights).get("soccer", "book", "model")
    assert (weight.tested, weight.games) == (True, 240)
    assert weight.value < 0.05


def test_a_better_fit_is_kept_and_its_games_are_no_evidence_for_the_weight(inplay, data_dir):
    season(data_dir, 240, 2.6, 0.8)
    assert fit(inplay, "--dry-run")["model"]["evidence"].startswith("Refitted")
    assert model_names(data_dir) == []
    changes = fit(inplay)
    assert changes["model"]["after"] < changes["model"]["before"]
    assert set(load_model(data_dir, "live", LiveModels).sports["soccer"].fitted_on) == {f"g{n}" for n in range(120)}
    assert (changes["weight"]["games"], changes["weight"]["after"] > 0.5) == (120, True)
    assert fit(inplay)["weight"] == changes["weight"] | {"before": changes["weight"]["after"]}


def test_a_game_that_was_fitted_on_is_still_no_evidence_once_its_id_has_been_reused(inplay, data_dir):
    season(data_dir, 240, 2.6, 0.8)
    assert fit(inplay)["weight"]["games"] == 120
    rows = Rows()
    for number in range(20):
        add_game(rows, 1000 + number, (1, 0), [], name=f"g{number}")
    store(data_dir, rows)
    assert fit(inplay)["weight"]["games"] == 120


def test_a_small_tick_file_leaves_the_history_and_a_tested_weight_alone(inplay, data_dir, tmp_path):
    rows = Rows()
    for number in range(60):
        add_game(rows, number, (int(number % 3 == 0), 0), [{"venue": "exchange"}])
    store(data_dir, rows)
    assert fit(inplay)["weight"]["after"] == pytest.approx(0)
    ticks = tmp_path / "games.csv"
    assert inplay("simulate", "games", "--games", 4, "--step", 120, "--bias", 0.3, "-o", ticks)[0] == 0
    status, out, _ = inplay("fit", "live", ticks)
    assert status == 0
    assert "a refit needs 200 real games" in out
    assert "too few to replace it" in out
    assert load_model(data_dir, "weights", Weights).get("soccer", "exchange", "model").games == 60
    with stored(data_dir) as lessons:
        assert lessons.stored == 60


def test_generated_games_earn_a_weight_but_never_refit_the_model(inplay, data_dir):
    season(data_dir, 240, 2.6, 0.8, league="generated")
    changes = fit(inplay)
    assert (changes["model"]["games"], changes["weight"]["games"], model_names(data_dir)) == (0, 240, ["weights"])
