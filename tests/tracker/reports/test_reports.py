import csv
import html
import io
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from msgspec.structs import replace

from models.rows import BetRow, Rows
from storage.history import HistoryWriter, connect
from tests.storage.rows import game, signal
from tracker.reports.charts import Mark, Series, heat_map, line
from tracker.reports.game import game_figures, why_no_stake
from tracker.reports.page import Page
from tracker.reports.stored import StoredGame

AWKWARD = "[bold]A[/] <b>"
WIDE = "Atlético 東京 &amp; </script>"


def body(path):
    return path.read_text(encoding="utf-8").split("<script>")[0]


def charts(path):
    """Each chart's traces by name, under its title."""
    data = json.loads(re.search(r"<script>const charts = (.*?);</script>", path.read_text(encoding="utf-8"))[1])
    titles = map(html.unescape, re.findall("<h3>(.*?)</h3>", body(path)))
    return [(title, {t.get("name"): t for t in chart["data"]}) for title, chart in zip(titles, data, strict=True)]


def play(inplay, tmp_path, sport, games=1, *options):
    rows = list(csv.DictReader(io.StringIO(inplay("simulate", "games", sport, "--games", games, *options)[1])))
    with (tmp_path / "ticks.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"home": AWKWARD, "away": WIDE} for row in rows)
    assert inplay("replay", tmp_path / "ticks.csv", "--headless")[0] == 0


def test_a_soccer_report_draws_the_history(inplay, tmp_path, data_dir):
    play(inplay, tmp_path, "soccer", 1, "--step", 60)
    status, out, _ = inplay("report", "last", "-o", page := tmp_path / "game.html")
    assert (status, out.splitlines()[0]) == (0, f"{AWKWARD} v {WIDE}")
    drawn = charts(page)
    assert [title for title, _ in drawn[:8]] == [
        "Chance of each result", "Volatility still to come", "Implied against realised", "Goals still to come",
        "Market", "Model", "Model less market", "Goal difference",
    ]  # fmt: skip
    with connect(data_dir) as history:
        stored = history.sql(
            "SELECT market_home FROM estimates WHERE elapsed > 0 AND market_home > 0 ORDER BY ts"
        ).fetchall()
    assert [p for p in drawn[0][1][html.escape(AWKWARD, quote=False)]["y"] if p][-len(stored) :] == pytest.approx(
        np.ravel(stored), rel=1e-5
    )
    results = [drawn[0][1][html.escape(name, quote=False)]["y"][20] for name in (AWKWARD, "Draw", WIDE)]
    assert sum(results) == pytest.approx(1) and "The prices were generated" in body(page) and "were generated" in out
    market, model, gap = (np.array(traces[None]["z"]) for _, traces in drawn[4:7])
    assert 0.85 < market.sum() <= 1.0001
    assert gap == pytest.approx(model - market, abs=2e-5)
    assert sum(drawn[7][1]["Skellam"]["y"]) == pytest.approx(1, abs=0.01)
    assert not re.search(r"""(src|href)=["']?(?!["']?data:)""", body(page))
    assert page.read_text(encoding="utf-8").count("* plotly.js v") == 1


def test_a_basketball_report_has_a_ladder_through_its_prices_and_a_fan(inplay, tmp_path):
    play(inplay, tmp_path, "nba", 1, "--step", 60)
    page = tmp_path / "game.html"
    assert inplay("report", "atlético", "--at", 30, "--at", 200, "-o", page)[0] == 0
    drawn = dict(charts(page))
    fitted, priced = drawn["Spread ladder"]["Fitted"], drawn["Spread ladder"]["Priced"]
    assert np.interp(priced["x"], fitted["x"], fitted["y"]) == pytest.approx(priced["y"], abs=0.06)
    assert drawn["Fan of leads"]["Median path"]["x"][-1] == 48
    assert "no fit from minute 200" in body(page)


def test_the_record_keeps_real_and_paper_bets_apart(inplay, tmp_path, data_dir):
    won = BetRow(
        10**18, 10**18, "1", "g", "v", "moneyline", "home", None, False, "", "back", 3.0, 3.0, 0.01, 1000.0,
        "model", True, 0.3, 0.4, 0.01, 0.02, "won", 0.02,
    )  # fmt: skip
    with HistoryWriter(data_dir, live=True) as writer:
        writer.write(Rows(bets=[won, replace(won, bet="2", ground="user", result="lost", profit=-0.01)]))
    status, out, _ = inplay("report", "-o", page := tmp_path / "record.html")
    assert (status, re.findall(r"(Real|Paper) bets|Profit +([-+]\S+)", out)) == (
        0,
        [("Real", ""), ("", "-10.00"), ("Paper", ""), ("", "+20.00")],
    )
    assert [traces["Bankroll"]["y"] for title, traces in charts(page) if title == "Bankroll"] == [
        [1000, 990],
        [1000, 1020],
    ]
    assert {"Drawdown", "Calibration", "Price movement after the bet"} < dict(charts(page)).keys()
    assert "no bets" in inplay("report", "--since", "2020-01-01", "-o", page)[1]


def test_bets_on_generated_games_are_kept_apart_and_prove_nothing(inplay, tmp_path, data_dir):
    games = [replace(game(0), game=str(number), generated=number > 0) for number in range(30)]
    bets = [
        BetRow(
            10**18, 10**18, row.game, row.game, "v", "moneyline", "home", None, False, "", "back", 3.0, 3.0, 0.01,
            1000.0, "model", True, 0.3, 0.4, result="won", profit=0.02,
        )
        for row in games
    ]  # fmt: skip
    with HistoryWriter(data_dir, live=True) as writer:
        writer.write(Rows(games=games, bets=bets))
    out = inplay("report", "-o", page := tmp_path / "record.html")[1]
    assert re.findall(r"Profit +([-+]\S+)", out) == ["+20.00", "+580.00"]
    assert "Bets on generated games. The prices were generated" in out and "larger than luck" not in out + body(page)


def test_refusals_about_the_data_are_not_taken_for_right_prices():
    refused = [replace(signal(1), reason="stale quote", stake=0.0, venue=venue) for venue in "xy"]
    stored = StoredGame(game(0), quotes=[], states=[], estimates=[], signals=refused, bets=[])
    assert "All 2 refusals were about the data" in why_no_stake(stored)
    stored.signals.append(replace(refused[0], reason="no edge after fees"))
    assert "Of 3 refusals, 2 were about the data" in why_no_stake(stored)


def test_venues_and_models_in_the_history_are_ranked(inplay, tmp_path):
    play(inplay, tmp_path, "nba", 12, "--step", 400, "--venue", "exchange", "--venue", "bookmaker")
    status, out, err = inplay("tipsters", "--format", "json", "--report", tmp_path / "ranks.html")
    games = {row["tipster"]: row["games"] for row in json.loads(out)}
    assert (status, [games[name] for name in ("model", "venue exchange", "venue bookmaker")]) == (0, [12] * 3)
    assert "were generated" in err
    assert "matches 12 games" in inplay("report", "Atlético")[2]


def test_an_unknown_game_is_refused(inplay):
    status, out, err = inplay("report", "nowhere")
    assert (status, out, "no game 'nowhere'" in err) == (2, "", True)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_awkward_names_show_as_typed_in_a_browser(tmp_path):
    page = Page(AWKWARD)
    page.table(["name"], [[WIDE]])
    series = [Series(AWKWARD, [0, 1], [0, 1]), Series(WIDE, [0, 1], [1, np.nan])]
    page.chart(line(series, y_title=f"y {AWKWARD}", marks=[Mark(0.5, f"mark {WIDE}")]))
    page.chart(heat_map([[0.5]], [f"x {AWKWARD}"], ["0"], x_title="", y_title=""))
    page.write(tmp_path / "page.html")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    command.append("--host-resolver-rules=MAP * ~NOTFOUND")  # the browser may look up no host at all
    dom = subprocess.run([*command, "--dump-dom", (tmp_path / "page.html").as_uri()], capture_output=True, check=True)
    shown = dom.stdout.decode().split("<main>")[1].split("</main>")[0]
    unquoted = re.sub(r'="[^"]*"', "", shown)
    drawn = {html.unescape(text) for text in re.findall(r"<(?:text|h1|td)\b[^>]*>([^<]*)</", unquoted)}
    assert {AWKWARD, WIDE, f"y {AWKWARD}", f"mark {WIDE}", f"x {AWKWARD}"} <= drawn


def test_a_1x2_signal_and_a_draw_no_bet_signal_are_counted_apart():
    signals = [signal(1, three_way=True), signal(1, three_way=False), signal(2, three_way=True)]
    stored = StoredGame(game(0), quotes=[], states=[], estimates=[], signals=signals, bets=[])
    assert game_figures(stored)["Signals staked"] == ("2", "0 refused")
