"""The cookbook's queries on a history small enough to work out by hand, and the manual's list of columns."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from storage.history import connect, store_imported
from tests.storage.rows import bet, estimate, game, quote, signal, state, store

DOCS = Path(__file__).parents[2] / "docs"
COOKBOOK = (DOCS / "cookbook.md").read_text(encoding="utf-8")
QUERIES = dict(re.findall(r"### ([^\n]*)\n[^#]*?```sql\n(.*?)```", COOKBOOK, re.DOTALL))

ANSWERS = {
    "Where is the best price now?": [["on", True, "home", "w", 2.2, "2024-03-02 12:00:05+00:00"]],
    "What did the market believe at the start?": [["g", 0.5, 1.6]],
    "How far did each score move the market?": [["g", 1, 0, 0.4, 0.9]],
    "Why were signals refused?": [["stale", 1, 2, 0.03], ["wide", 1, 1, 0.1]],
    "Did the bets make money, and did the price move their way?": [["model", 3, 1, 10, 0.2, 0.01]],
    # (0.25 + 0.36 + 0.01) / 3 and (0.16 + 0.25 + 0.04) / 3
    "Which forecast the winner better, the market or the model?": [["soccer", 1, 0.2067, 0.15]],
    "How large is home advantage in each league?": [["E0", 4, 0.5, 0.75]],
}


@pytest.fixture
def played(data_dir):
    settled = {"bankroll": 1000.0, "result": "lost"}
    store(
        data_dir,
        game(400, status="final", home_score=1, away_score=2, full_home=1, full_away=0, inferred=False),
        game(0, game="on"),
        quote(0, odds=9.0),  # its game is over
        quote(0, game="on", venue="y", odds=5.0, three_way=True, status="stale"),
        game(0, game="made up", generated=True),
        bet(5, game="made up", stake=0.5, profit=0.5, **settled),
        state(400, status="final", home_score=1, away_score=0),
        estimate(-30, model_home=0.6),  # the market is suspended for the start
        estimate(400, market_home=1.0, model_home=1.0),
        *(quote(at, game="on", venue=venue, odds=odds, three_way=True) for at, venue, odds in [
            (0, "v", 2.5), (9, "v", 2.1), (5, "w", 2.2), (0, "x", 3.0), (9, "x", None)]),
        state(-600, status="pre", home_score=0, away_score=0),
        state(0, home_score=0, away_score=0),
        state(150, home_score=1, away_score=0),
        estimate(-60, market_home=0.5, model_home=0.6, implied_vol=1.6),
        estimate(0, market_home=0.4, model_home=0.5),
        estimate(150, model_home=0.8),
        estimate(230, market_home=0.9, model_home=0.8),
        *(signal(at, reason=reason, edge=edge) for at, (reason, edge) in enumerate([
            ("stale", 0.02), ("stale", 0.04), ("wide", 0.1), (None, 0.05), ("gone", 0.0)])),
        bet(1, stake=0.01, profit=-0.01, move_5m=-0.02, **settled),
        bet(2, stake=0.01, profit=-0.01, move_5m=0.0, **settled),
        bet(3, stake=0.03, profit=0.03, move_5m=0.05, **settled | {"result": "won"}),
        bet(4, stake=0.5, bankroll=1000.0),
    )  # fmt: skip
    results = pd.DataFrame(
        {"league": "E0", "home": list("ABCD"), "home_score": [3, 1, 0, 2], "away_score": [0, 0, 1, 2]}
    )
    store_imported(data_dir, "results", results, ["home"])


def test_every_sql_recipe(played, inplay):
    answers = {question: json.loads(inplay("query", sql, "--format", "json")[1]) for question, sql in QUERIES.items()}
    assert {question: [list(row.values()) for row in rows] for question, rows in answers.items()} == ANSWERS


def test_the_pandas_recipes(played):
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", COOKBOOK, re.DOTALL)), names)
    assert names["by_minute"]["market_home"].tolist() == [0.5, 0.4, 0.4, 0.4, 0.9, 0.9, 0.9, 1.0]
    assert (names["running"].tolist(), names["worst_fall"]) == ([-10, -20, 10], 20)


def test_the_manual_explains_every_column_of_every_table(data_dir):
    sections = re.findall(r"### `(\w+)`\n(.*?)(?=\n##)", (DOCS / "history.md").read_text(encoding="utf-8"), re.DOTALL)
    explained = {
        table: set(re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\|(.*?)\|", text)))) for table, text in sections
    }
    with connect(data_dir) as history:
        tables = [table for (table,) in history.execute("SHOW TABLES").fetchall()]
        assert explained == {table: set(history.table(table).columns) for table in tables}


def test_the_goals_of_a_real_match_move_the_market(inplay, shared):
    """Middlesbrough scored the first and third goals of a 2-2 draw. The prices come once a minute."""
    folder = shared / "inplay"
    match, scores = next(folder.rglob("middlesbrough*.bz2")), next(folder.rglob("middlesbrough_state.csv"))
    inplay("replay", match, "--state", scores, "--headless")
    moves = json.loads(inplay("query", QUERIES["How far did each score move the market?"], "--format", "json")[1])
    assert (moves[0]["before"], moves[0]["after"]) == pytest.approx((0.09, 0.29), abs=0.01)
    assert [move["after"] - move["before"] > 0 for move in moves] == [True, False, True, False]
    assert min(abs(move["after"] - move["before"]) for move in moves) > 0.15
