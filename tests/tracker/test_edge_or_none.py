"""Whether the commands tell an edge from none, on made-up NBA games whose market is right."""

import csv
import json
from random import Random

import pytest

from tracker.cli import main

GAMES = 18
FIRST = 12  # the games that a weight is earned on


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    """The moneylines of a tick file that passes for real, with each score reported as it happens."""
    path = tmp_path_factory.mktemp("season") / "season.csv"
    options = ["--games", str(GAMES), "--step", "60", "--score-lag", "0", "0"]
    assert not main(["simulate", "nba", *options, "-o", str(path)])
    with path.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["market"] in ("", "moneyline")]
    return [row | {"league": row["league"] and "NBA"} for row in rows]


@pytest.fixture
def replay(inplay, tmp_path):
    def run(rows, games, lag_s):
        names = [name for number, name in enumerate(dict.fromkeys(row["game"] for row in rows)) if number in games]
        with (tmp_path / "ticks.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, dict.fromkeys([*rows[0], "probability"]))
            writer.writeheader()
            writer.writerows(row for row in rows if row["game"] in names)
        assert inplay("replay", tmp_path / "ticks.csv", "--score-lag", lag_s, "--headless", "--jobs", 1)[0] == 0

    return run


def ask(inplay, *words):
    return json.loads(inplay(*words, "--format", "json")[1])


def weight_of(inplay, ground):
    (line,) = (line for line in ask(inplay, "evidence") if line["ground"] == ground)
    return line


def test_a_late_score_earns_no_weight_and_no_bet(inplay, season, replay):
    replay(season, range(FIRST), 45)
    model = weight_of(inplay, "model")
    assert (model["games"], model["tested"]) == (FIRST, False) and model["weight"] < 0.15
    assert model["score_lag"] == pytest.approx(45 + 30, abs=10)  # a score that comes each minute is 30 s old
    assert ask(inplay, "query", "FROM bets") == []


def test_an_early_score_earns_a_weight_that_is_staked_on_that_feed_alone(inplay, season, replay):
    replay(season, range(FIRST), -180)
    model = weight_of(inplay, "model")
    assert model["tested"] and model["weight"] > 0.25
    assert inplay("fit", "live")[0] == 0
    replay(season, range(FIRST, GAMES), 45)
    assert ask(inplay, "query", "FROM bets") == []
    replay(season, range(FIRST, GAMES), -180)
    query = """SELECT count(DISTINCT game) AS games, bool_and(tested) AS tested,
        sum(stake * (net_odds * (market_prob + move_5m) - 1)) AS gain FROM bets WHERE ground = 'model'"""
    (bets,) = ask(inplay, "query", query)
    assert bets["games"] > (GAMES - FIRST) / 2 and bets["tested"] and bets["gain"] > 0


def test_an_opinion_that_is_noise_is_not_tested_and_loses_its_starting_weight(inplay, season, replay):
    noise, rows = Random(0), []
    for row in season:
        rows.append(row)
        if (row["market"], row["selection"]) == ("moneyline", "home") and row["odds"]:
            opinion = min(max(1 / float(row["odds"]) + noise.gauss(0, 0.04), 0.01), 0.99)
            rows.append(
                {key: row[key] for key in ("ts", "game", "market", "selection")}
                | {"venue": "mine", "probability": opinion}
            )
    replay(rows, range(FIRST), 45)
    mine = weight_of(inplay, "mine")
    assert (mine["games"], mine["tested"], mine["score_lag"]) == (FIRST, False, None) and mine["weight"] < 0.06


def test_generated_games_are_no_evidence(inplay, season, replay):
    replay([row | {"league": row["league"] and "generated"} for row in season], range(2), -180)
    model = weight_of(inplay, "model")
    assert (model["games"], model["left_out"]) == (0, "generated (2)")
