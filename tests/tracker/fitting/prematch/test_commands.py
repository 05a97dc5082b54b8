import json

import numpy as np
import pandas as pd
import pytest

from models.prematch.games import BOX_STATS
from models.prematch.margin import OBJECTIVES
from models.prematch.opinion import SavedPrematch
from models.prematch.saved_margin import SavedMargin
from storage.fitted import load_model, model_names
from tests.models.prematch.leagues import CLUBS, box_scores, league_games, league_table

LIVE_ODDS = (("home", 2.75), ("draw", 3.4), ("away", 2.5))


@pytest.fixture
def add(inplay, tmp_path):
    def import_table(table):
        table.to_csv(tmp_path / "table.csv", index=False)
        assert inplay("import", tmp_path / "table.csv")[::2] == (0, "")

    return import_table


@pytest.fixture
def found(inplay):
    def run(*words):
        status, printed, warned = inplay(*words, "--format", "json")
        assert status == 0, warned
        return json.loads(printed)

    return run


def test_a_backtest_finds_no_edge_against_a_market_that_knows_the_truth(add, inplay, tmp_path):
    add(league_table(seed=2).assign(league="<b>Test</b>"))
    status, printed, _ = inplay("backtest", "-o", tmp_path / "report.html")
    assert status == 0
    assert "720 games from 2016-09-01" in printed
    assert "No edge" in printed
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(title in page for title in ("Bankroll", "Calibration: draw", "Return by γ: sharpe"))
    assert "<b>Test</b>" not in page


def test_a_backtest_finds_the_edge_against_a_careless_market(add, found):
    table = league_table(market_noise=0.5)
    add(table)
    findings = found("backtest", "test", "--odds", "both", "--sweep", "0.8", "--from", 2017, "--to", 2018)
    returns = {row["allocator"]: row for row in findings["returns"]}
    assert list(returns) == ["uniform", "sharpe", "greedy", "kelly", "fractional", "posterior"]
    assert 0 < returns["sharpe"]["real odds"]["low"] < returns["sharpe"]["fair odds"]["low"]
    assert [row["gamma"] for row in findings["gamma"]] == [0, 0.4, 0.8] * 2
    assert [row["season"] for row in findings["seasons"]] == [2017, 2018]
    tested = table[360:720]
    favourite = tested[["odds_home", "odds_draw", "odds_away"]].to_numpy().argmin(axis=1)
    assert findings["scores"][3]["market"] == pytest.approx(
        (favourite == 1 - np.sign(tested.home_score - tested.away_score)).mean()
    )


def test_confusion_matrices_count_each_models_calls_by_result(add, found):
    table = league_table(seasons=3)
    add(table)
    findings = found("backtest", "--calibration-penalty", "0,5", "--sweep", "0.4", "--from", 2017)
    matrices = pd.DataFrame(findings["confusion"]).set_index(["model", "result"]).drop(columns="called right")
    tested = table[360:]
    calls = tested[["odds_home", "odds_draw", "odds_away"]].to_numpy().argmin(axis=1)
    expected = pd.crosstab(1 - np.sign(tested.home_score - tested.away_score), calls).reindex(columns=range(3))
    assert matrices.loc["market"].to_numpy().tolist() == expected.fillna(0).to_numpy().tolist()
    plain, penalised = findings["models"]
    assert penalised["model"] == "logistic without odds, calibration penalty 5"
    assert penalised["log loss"] != plain["log loss"]
    assert np.trace(matrices.loc[penalised["model"]]) / len(tested) == pytest.approx(penalised["accuracy"])


def test_table_3_sets_the_papers_figures_beside_ours(add, found):
    add(league_table("nba", market_noise=0.5, seasons=4))
    findings = found("backtest", "--decorrelation", "--sweep", "0.5,0.8")
    without, seeing = findings["sharpe"][:4], findings["sharpe"][4:]
    assert [row["gamma"] for row in without] == [0, 0.4, 0.5, 0.8]
    assert [row["paper"] for row in seeing] == pytest.approx([-0.0012, 0.0149, None, 0.01])
    assert findings["accuracy"][0]["correlation with market"] > findings["accuracy"][3]["correlation with market"]
    assert (without[0]["return"]["low"] > 0, without[0]["se"]) == (True, None)


def test_a_model_with_odds_cannot_see_the_close_when_it_bets_early(add, found):
    """The close is the truth and the early price is noise, so knowing the close would be worth a great deal."""
    table, random = league_table("nba", market_noise=0), np.random.default_rng(0)
    swing = random.choice([0.3, 0.7], len(table))
    table = table.assign(odds_home=1 / swing, odds_away=1 / (1 - swing), early_home=2.0, early_away=2.0)
    won = random.random(len(table)) < swing
    add(table.assign(home_score=100 + won, away_score=101 - won).drop(columns="home_line"))
    line = found("backtest", "--odds", "with", "--sweep", "0")["verdict"][1]
    assert abs(float(line.split(": ")[1].split("%")[0])) < 6  # 40 with the close in hand


def test_fit_saves_a_model_with_its_period_ratings_and_weight(add, found, data_dir):
    add(league_table(market_noise=0.5))
    assert "Tested on 580 games" in found("fit", "prematch")["verdict"][0]
    model = load_model(data_dir, "prematch-soccer-test", SavedPrematch)
    assert (str(np.datetime64(model.first_day, "D")), model.games, model.gamma) == ("2015-09-01", 900, 0.4)
    assert sorted(model.leagues["Test"].teams) == CLUBS
    assert 0.5 < model.weight <= 1


@pytest.mark.parametrize("seasons", [1, 3])
def test_results_without_odds_give_a_model_with_no_weight(add, found, data_dir, seasons):
    add(league_table(seasons=seasons).drop(columns=["odds_home", "odds_draw", "odds_away"]))
    found("fit", "prematch", "soccer")
    model = load_model(data_dir, "prematch-soccer", SavedPrematch)
    assert (model.weight, model.gamma) == (0, 0)
    if seasons > 1:
        assert "returns" not in found("backtest")


def test_the_network_is_fitted_from_imported_box_scores(add, found, inplay, data_dir):
    add(league_table("nba", seasons=2))
    assert "box scores" in inplay("fit", "prematch", "--learner", "network")[2]
    box = box_scores(league_games("nba", seasons=2))
    add(
        pd.DataFrame(box.stats, columns=BOX_STATS).assign(
            date=box.day.astype("datetime64[D]"), team=box.team, player=box.player, starter=1
        )
    )
    assert found("fit", "prematch", "--learner", "network")["scores"][3]["model"]["value"] > 0.55
    assert np.shape(load_model(data_dir, "prematch-nba-test", SavedPrematch).players["Leeds"]) == (10, len(BOX_STATS))


def test_margin_predictors_are_scored_beside_the_line(add, found):
    table = league_table("nba", seasons=3)
    add(table)
    findings = found("backtest", "nba", "--margin", "--from-round", 6)
    *predictors, line = findings["walk_forward"]
    assert [row["predictor"] for row in predictors] == [*OBJECTIVES, *OBJECTIVES, "7 × log odds", "7 × log odds"]
    tested = table[(table.index >= 180) & (table.index % 180 >= 30)]
    assert line["error"] == pytest.approx(abs(tested.home_score - tested.away_score - tested.home_line).mean())
    assert predictors[0]["error"] == pytest.approx(line["error"], abs=0.3)
    assert findings["verdict"][0].startswith("No edge")


def test_only_a_predictor_of_the_margin_itself_goes_live(add, found, data_dir):
    add(league_table("nba"))
    found("fit", "margin", "--objective", "line")
    assert "margin-nba" not in model_names(data_dir)
    found("fit", "margin")
    model = load_model(data_dir, "margin-nba", SavedMargin)
    assert model.margin(0.6915, "Leeds", "Fulham") == pytest.approx(12.4 * 0.5, rel=0.2)  # Φ(0.5)
    assert model.ratings["Arsenal"] > 1000 > model.ratings["Wolves"]


@pytest.mark.parametrize(("change", "words", "complaint"), [
    (None, ["backtest"], "inplay import"),
    (lambda t: t, ["backtest", "nhl"], "name one of"),
    (lambda t: t, ["backtest", "--gamma", "1"], "below 1"),
    (lambda t: t, ["backtest", "--learner", "oracle"], "choose from logistic"),
    (lambda t: t, ["backtest", "--calibration-penalty", "-1"], "from 0 to 20"),
    (lambda t: t, ["backtest", "--runs", "2"], "is for --decorrelation"),
    (lambda t: t.drop(columns=["odds_home", "odds_away"]), ["backtest", "--decorrelation"], "games with odds"),
    (lambda t: t, ["backtest", "--to", "1999"], "first season"),
    (lambda t: t[:40], ["fit", "prematch"], "at least 150 games"),
    (lambda t: t[:40], ["fit", "margin"], "at least 50 games"),
    (lambda t: t, ["fit", "margin", "--from-round", "99"], "at least 50 games"),
    (lambda t: t.drop(columns="odds_home"), ["fit", "margin"], "with a moneyline"),
    (lambda t: t.assign(odds_home=1.9, odds_away=1.9), ["fit", "margin"], "never vary"),
    (lambda t: t.assign(home_score=7, away_score=0), ["fit", "prematch"], "same result"),
    (lambda t: league_table(seasons=1), ["fit", "margin"], "no draw price"),
])  # fmt: skip
def test_what_cannot_be_fitted_gets_one_line_and_no_number(add, inplay, data_dir, change, words, complaint):
    if change:
        add(change(league_table("nba", seasons=2)))
    status, printed, warned = inplay(*words)
    assert (status, printed, warned.count("\n"), model_names(data_dir)) == (2, "", 1, [])
    assert complaint in warned


def test_a_replay_starts_from_the_fitted_model_and_its_signals_say_so(add, inplay, found, tmp_path, data_dir):
    def replay(game, day):
        rows = ["ts,game,sport,home,away,market,selection,odds,home_score,away_score,period,elapsed,status"]
        for second in range(0, 60, 5):
            state = f"0,0,1,{second},live" if second else ",,,,pre"
            for side, odds in (("home", 2.6), ("draw", 3.4), ("away", 2.6)) if not second else LIVE_ODDS:
                rows.append(f"{day}T15:00:{second:02},{game},soccer,Arsenal FC,Wolves,moneyline,{side},{odds},{state}")
        (tmp_path / "ticks.csv").write_text("\n".join(rows) + "\n")
        assert inplay("replay", tmp_path / "ticks.csv", "--headless")[0] == 0
        chance = found("query", f"SELECT max(model_home) AS p FROM estimates WHERE game = '{game}'")[0]["p"]
        return chance, str(found("query", f"FROM signals WHERE game = '{game}'"))

    plain, _ = replay("plain", "2020-04-01")
    add(league_table(market_noise=0.5))
    found("fit", "prematch")
    (moved, later), (_, inside) = replay("later", "2020-04-02"), replay("inside", "2019-04-02")
    assert moved > plain + 0.15
    assert f"is {load_model(data_dir, 'prematch-soccer-test', SavedPrematch).weight:.2f}" in later
    assert "training period" not in later
    assert "inside its training period" in inside
