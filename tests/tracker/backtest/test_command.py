"""`inplay backtest --strategy` on games small enough to work out by hand."""

import csv
import json
import random
from datetime import date

import pytest

from storage.fitted import save_model
from storage.history.schema import column_names
from tests.tracker.backtest.seasons import START_S, game_rows, save, season
from tracker.backtest import backtest

BY_HAND = """ts,game,sport,home,away,venue,market,selection,odds,home_score,away_score,period,elapsed,status
2026-02-01T20:00:00Z,a,nba,Ants,Bees,book,moneyline,home,1.9,,,,,pre
2026-02-01T20:00:00Z,a,nba,Ants,Bees,book,moneyline,away,1.9,,,,,pre
2026-02-01T20:01:00Z,a,nba,Ants,Bees,book,moneyline,home,1.8,0,0,1,0,live
2026-02-01T20:02:00Z,a,nba,Ants,Bees,book,moneyline,home,1.6,3,0,1,40,live
2026-02-01T20:03:00Z,a,nba,Ants,Bees,book,moneyline,home,1.5,3,0,1,80,live
2026-02-01T20:04:00Z,a,nba,Ants,Bees,book,moneyline,home,1.4,3,0,1,120,live
2026-02-01T20:05:00Z,a,nba,Ants,Bees,book,moneyline,home,1.3,6,0,1,160,live
2026-02-01T20:06:00Z,a,nba,Ants,Bees,book,moneyline,home,1.2,6,0,1,200,live
2026-02-01T22:00:00Z,a,nba,Ants,Bees,,,,,100,90,4,2880,final
"""
ONCE = """
    def strategy(game, at=0, limit=None):
        if game.status == "live" and game.elapsed >= at and not game.memory:
            game.memory["sent"] = True
            yield Order("moneyline", "home", stake=10, limit=limit)
"""


@pytest.fixture
def by_hand(tmp_path):
    (tmp_path / "one.csv").write_text(BY_HAND)
    return tmp_path / "one.csv"


@pytest.fixture
def games(tmp_path):
    return save(tmp_path / "season.csv", season(12))


def test_an_order_fills_at_the_next_price_and_the_history_is_left_alone(by_hand, write, rows_of, data_dir, tmp_path):
    (row,) = rows_of(by_hand, "--strategy", write(ONCE), "--bets", tmp_path / "bets.csv")
    expected = {"games": 1, "bets": 1, "staked": 10, "profit": 6, "return": 0.6, "return_low": None, "at": 0}
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    (bet,) = csv.DictReader((tmp_path / "bets.csv").open())
    assert list(bet) == column_names("bets")
    assert (bet["ts"], bet["odds"], bet["ground"], bet["result"]) == ("2026-02-01 20:02:00+00:00", "1.6", "mine", "won")
    assert not data_dir.exists()


def test_misses_and_open_bets_are_counted(by_hand, write, rows_of):
    (row,) = rows_of(by_hand, "--strategy", write(ONCE), "--param", "limit=1.7")
    assert (row["bets"], row["filled"], row["missed"]) == (0, 0, 1)
    by_hand.write_text(BY_HAND.rpartition("2026")[0])
    (row,) = rows_of(by_hand, "--strategy", write(ONCE))
    assert (row["bets"], row["open"], row["at_risk"], row["staked"], row["return"]) == (1, 1, 10, 0, None)


@pytest.mark.parametrize(("at", "lag_s", "spell"), [
    (40, 0, "a score in the last minute"), (120, 0, "no recent score"), (80, 60, "no recent score"),
    (120, 60, "a score was on its way"),
])  # fmt: skip
def test_a_bet_is_filed_by_what_the_score_was_doing(by_hand, write, at, lag_s, spell):
    test = backtest(write(ONCE), by_hand, params={"at": [at]}, score_lag_s=lag_s)
    assert test.spells[["spell", "bets"]].values.tolist() == [[spell, 1]]


def test_a_refused_order_is_counted_with_what_it_would_have_made(by_hand, write):
    """The away price is 4 minutes old at 20:04. It is next quoted at 5, and loses."""
    by_hand.write_text(BY_HAND + "2026-02-01T20:05:00Z,a,,,,book,moneyline,away,5,,,,,\n")
    test = backtest(write(ONCE.replace('"home"', '"away"')), by_hand, params={"at": [120]})
    assert (len(test.bets), test.orders.status.tolist()) == (0, ["refused"])
    columns = ["check", "refused", "alone", "bets", "profit"]
    assert test.checks[columns].values.tolist() == [["stale quote", 1, 1, 1, -10]]


def test_every_check_that_a_signal_fails_is_given_its_worth(games, write):
    sure = write('def strategy(game):\n    yield Opinion("moneyline", "home", 0.999)')
    test = backtest(sure, games)
    checks = test.checks.set_index("check")
    assert checks.refused["long shot"] > checks.alone["long shot"]
    assert checks.refused["too large to believe"] > checks.bets["too large to believe"] > 0
    would_be = [bet for one in test.chosen.betting for bet in one.refused["long shot"].bets]
    assert len(would_be) == checks.bets["long shot"]
    assert min(bet.contracts for bet in would_be) == pytest.approx(20)  # or more, at a price that got better


def test_all_games_share_one_cap_whichever_file_they_are_in(write, tmp_path, monkeypatch):
    rng = random.Random(1)
    paths = [save(tmp_path / f"{n}.csv", list(game_rows(f"g{n}", START_S + n, rng))) for n in range(8)]
    keen = write("""
        def strategy(game):
            if chance := game.market("moneyline", "home"):
                yield Opinion("moneyline", "home", min(chance + 0.15, 0.95))
    """)
    monkeypatch.setenv("INPLAY_MODEL_WEIGHT", "1")
    capped, free = (backtest(keen, paths, params={"total_cap": [cap]}).bets.stake.sum() for cap in (0.1, 1.0))
    assert 0.05 < capped <= 0.1 + 1e-9 < 0.2 < free


def test_opinions_in_a_file_count_only_when_they_are_the_strategy(rows_of, tmp_path):
    rows = season(1)
    opinions = [
        row | {"venue": "elo", "odds": None, "lay": None, "probability": min(1 / row["odds"] + 0.12, 0.95)}
        for row in rows
        if row.get("selection") == "home"
    ]
    path = save(tmp_path / "opinions.csv", rows + opinions, ["probability"])
    words = (path, "--param", "model_weight=1", "--strategy")
    assert rows_of(*words, "opinions")[0]["bets"] > 0 == rows_of(*words, "arbitrage")[0]["bets"]


def test_games_are_chosen_by_league_and_eastern_day(rows_of, inplay, tmp_path):
    rng = random.Random(2)
    games = [("a", 0, "nba"), ("b", 1, "nba"), ("c", 1, "summer league"), ("d", 2, "nba")]
    rows = [row for name, day, league in games for row in game_rows(name, START_S + day * 86400, rng, league=league)]
    words = (save(tmp_path / "days.csv", rows), "--strategy", "favourite")
    assert rows_of(*words, "--from", "2026-02-02")[0]["games"] == 3
    assert rows_of(*words, "--from", "2026-02-01", "--to", "2026-02-01")[0]["games"] == 1
    assert rows_of(*words, "--league", "Summer League")[0]["games"] == 1
    assert inplay("backtest", *words, "--league", "epl") == (2, "", "inplay: no games fit --league, --from and --to\n")


def test_an_id_that_is_used_again_is_two_games(tmp_path):
    rng = random.Random(3)
    paths = [save(tmp_path / f"{n}.csv", list(game_rows("g", START_S + n * 5 * 86400, rng))) for n in range(2)]
    assert set(backtest("favourite", paths, params={"level": [0.4]}).bets.game) == {"g", "g#2"}


def test_a_weight_earned_on_these_games_is_not_used_on_them(games, data_dir):
    def tested_with(until_s):
        weight = {"value": 1.0, "low": 0.9, "high": 1.0, "tested": True, "games": 500, "evidence": ""}
        earned = {"sport": "nba", "venue": "kalshi", "ground": "overreaction", "weight": weight}
        save_model(data_dir, "weights", {"earned": [earned | {"until_ns": until_s * 10**9}]})
        return backtest("overreaction", games, last=date(2026, 2, 2))

    before, during = tested_with(START_S - 86400), tested_with(START_S + 5000)
    assert (len(before.bets) > 0, before.warnings) == (True, [])
    assert (len(during.bets), "earned on these games" in during.warnings[0]) == (0, True)


def test_the_report_plots_profit_against_lag_and_keeps_names_as_text(games, write, inplay, tmp_path):
    games.write_text(games.read_text().replace("g00 hosts", "<b>Ants</b>"))
    leader = write("""
        def strategy(game):
            if (game.home_score or 0) > (game.away_score or 0) + 2 and not game.position("moneyline", "home"):
                yield Order("moneyline", "home", stake=10)
    """)
    status, out, _ = inplay("backtest", games, "--strategy", leader, "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert (status, "12 games" in out, "<b>Ants" in page) == (0, True, False)
    charts = json.loads(page.partition("const charts = ")[2].partition(";</script>")[0])
    (line,) = [t for chart in charts[2:3] for t in chart["data"] if t.get("name") == "The strategy"]
    profits = dict(zip(line["x"], line["y"], strict=True))
    for lag_s in (-30, 60):
        assert profits[lag_s] == pytest.approx(backtest(leader, games, score_lag_s=lag_s).results.profit[0], abs=1e-4)
    assert profits[-30] != profits[60]


def test_early_scores_are_labelled(games, inplay):
    _, out, errors = inplay("backtest", games, "--strategy", "favourite", "--score-lag", -30)
    assert "30 s EARLY" in out and "no edge or profit here is real" in errors


@pytest.mark.parametrize(("source", "message"), [
    ("def strategy(game:\n    pass", "line 2: not valid Python"),
    ("def stratgy(game):\n    pass", ": it has no function named strategy"),
    ("import no_such_module", "line 2: ModuleNotFoundError"),
    ("def strategy(game, level):\n    pass", "line 2: strategy takes the game, and then only parameters with defaults"),
    ("async def strategy(game):\n    pass", "line 2: strategy must be an ordinary function"),
    ('def strategy(game):\n    yield Opinion("moneyline", "home", 1.3)', "line 3: the strategy's bet is not valid (a"),
    ('def strategy(game):\n    yield Order("corners", "home", stake=1)', "line 3: the strategy's bet is not valid ('c"),
    ("def strategy(game):\n    yield None", "line 2: the strategy's bet is not valid (it yielded None"),
    ("def strategy(game):\n    1 / 0", "line 3: the strategy failed (ZeroDivisionError"),
    ("def strategy(game):\n    raise SystemExit", "line 3: the strategy failed (SystemExit"),
])  # fmt: skip
@pytest.mark.parametrize("sweep", [False, True], ids=["alone", "swept"])
def test_a_bad_strategy_gets_one_line_that_names_the_place(by_hand, write, inplay, source, message, sweep):
    path = write(source)
    others = ("--strategy", write(source, "twin")) if sweep else ()
    status, out, errors = inplay("backtest", by_hand, "--strategy", path, *others)
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert errors.startswith(f"inplay: {path}") and message in errors


@pytest.mark.parametrize(("words", "message"), [
    ("--strategy nowhere.py", "nowhere.py: there is no such strategy file"),
    ("--strategy favorite", "one of model, cross-market, cross-venue, arbitrage, favourite"),
    ("--strategy favourite --param levl=1", "--param levl is not a parameter; use level"),
    ("--strategy favourite --param level", "must be a name and its values"),
    ("--strategy favourite --param level=high", "must be like its default, 0.9"),
    ("--strategy model --param model_weight=2", "--param model_weight is 2: Expected `float` <= 1"),
    ("--strategy favourite --from March", "must be a date"),
    ("--strategy favourite --from 2026-02-02 --to 2026-02-01", "is after --to"),
    ("--strategy favourite --bets ONE", "would overwrite an input"),
    ("--strategy favourite --margin", "--margin is for pre-match models"),
    ("", "name a strategy"),
])  # fmt: skip
def test_bad_options_get_one_line(by_hand, inplay, words, message):
    status, out, errors = inplay("backtest", by_hand, *words.replace("ONE", str(by_hand)).split())
    assert (status, out, errors.count("\n"), message in errors) == (2, "", 1, True), errors


def test_with_nothing_stored_it_says_how_to_get_games(inplay):
    status, _, errors = inplay("backtest", "--strategy", "favourite")
    assert (status, "inplay download" in errors) == (2, True)


def test_a_failing_strategy_costs_neither_the_others_nor_its_own_later_bets(by_hand, write, inplay):
    careless = write(ONCE.replace('game.status == "live" and ', ""), "careless")  # there is no clock before the start
    broken = write('def strategy(game):\n    yield Opinion("moneyline", "home", 1.3)', "broken")
    words = [word for path in (careless, broken, write(ONCE)) for word in ("--strategy", path)]
    status, out, errors = inplay("backtest", by_hand, *words, "--format", "json")
    assert [(row["strategy"], row["profit"]) for row in json.loads(out)] == [("careless", 6), ("mine", 6)]
    assert (status, "careless.py, line 3" in errors, "broken.py, line 3" in errors) == (2, True, True)
    assert inplay("backtest", by_hand, "--strategy", careless)[0] == 0
