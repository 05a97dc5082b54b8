import csv
import io
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

START = datetime(2024, 3, 1, tzinfo=UTC)


def table(out):
    return list(csv.DictReader(io.StringIO(out)))


def walk(steps=120):
    returns = np.random.default_rng(0).normal(0, 0.01, steps)
    returns[70] = 0.15
    return 50 * np.exp(np.cumsum([0, *returns]))


@pytest.fixture
def write(tmp_path):
    def write(prices, header="ts,price", step_s=60):
        lines = [f"{(START + timedelta(seconds=step_s * i)).isoformat()},{price}" for i, price in enumerate(prices)]
        (tmp_path / "prices.csv").write_text("\n".join((header, *lines, "")))
        return tmp_path / "prices.csv"

    return write


def test_a_row_for_each_return_with_the_jump_at_its_later_price(inplay, write, tmp_path):
    page = tmp_path / "page.html"
    status, out, err = inplay("volatility", write(walk()), "--model", "svj", "--format", "csv", "--report", page)
    rows = table(out)
    assert (status, len(rows), list(rows[0])) == (0, 120, ["ts", "volatility", "jump_probability"])
    assert [row["ts"] for row in rows if float(row["jump_probability"]) > 0.5] == ["2024-03-01T01:11:00Z"]
    assert "converged" not in err
    assert "Chance of a jump" in page.read_text(encoding="utf-8")


def test_a_fit_that_has_not_converged_says_so_everywhere(inplay, write, tmp_path):
    _, out, err = inplay("volatility", write(walk()), "--draws", 20, "--report", tmp_path / "page.html")
    assert "NOT converged" in out
    assert "has not converged" in err
    assert "has not converged" in (tmp_path / "page.html").read_text(encoding="utf-8")


def gbm_volatility(inplay, path, *options):
    _, out, err = inplay("volatility", path, "--model", "gbm", "--format", "csv", *options)
    return float(table(out)[0]["volatility"]), len(table(out)), err


def test_prices_probabilities_and_odds(inplay, write):
    expected = pytest.approx(np.diff(np.log(walk())).std(ddof=1), rel=1e-5)
    chances = walk() / (50 + walk())  # log odds that move as the log price does
    assert gbm_volatility(inplay, write(walk()))[0] == expected
    assert gbm_volatility(inplay, write(chances, "ts,probability"))[0] == expected
    assert gbm_volatility(inplay, write(1 / chances), "--kind", "odds")[0] == expected
    assert "--kind probability" in gbm_volatility(inplay, write(chances))[2]


def test_newest_first_and_counted_steps_give_the_same_fit(inplay, write):
    path = write(walk())
    clean = gbm_volatility(inplay, path)
    header, *lines = path.read_text().splitlines()
    path.write_text("\n".join((header, *lines[::-1], "")))
    assert gbm_volatility(inplay, path) == clean
    path.write_text("ts,price\n" + "".join(f"{i},{price}\n" for i, price in enumerate(walk())))
    assert gbm_volatility(inplay, path) == clean


def test_rows_with_no_price_are_counted(inplay, write):
    assert "left out 2 rows" in gbm_volatility(inplay, write(["", *walk(), "n/a"]))[2]


def test_ticks_that_bounce_are_read_once_a_minute(inplay, write):
    random = np.random.default_rng(0)
    true = np.cumsum(random.normal(0, 0.01 / np.sqrt(12), 2401))
    volatility, rows, err = gbm_volatility(
        inplay, write(np.exp(1 + true + random.choice([-0.004, 0.004], 2401)), step_s=5)
    )
    assert (rows, "bounce" in err, volatility) == (200, True, pytest.approx(0.0115, rel=0.15))
    assert gbm_volatility(inplay, write(np.exp(1 + true), step_s=5))[1] == 2400


@pytest.mark.parametrize(
    ("prices", "header", "message"),
    [
        ([], "ts,price", "too little data"),
        ([1, 2, 3], "ts,price", "too little data"),
        ([2.5] * 200, "ts,price", "constant"),
        (walk(), "ts,value", "column price"),
        ([1, 0], "ts,price", "line 3: the price is 0"),
        ([1, "n.a."], "ts,price", "line 3, column price"),
        ([0.5, 50], "ts,probability", "from 0 to 1"),
        (["2,home", "2,away"], "ts,price,selection", "several series"),
    ],
)
def test_a_bad_file_gets_one_line_and_no_number(inplay, write, prices, header, message):
    status, out, err = inplay("volatility", write(prices, header))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert "prices.csv" in err


def test_svj_finds_the_four_middlesbrough_goals(inplay, shared):
    recording = shared / "inplay/betfair/basic/middlesbrough_v_man_city_2017-04-30.bz2"
    inplay("replay", recording, "--state", shared / "inplay/ticks/middlesbrough_state.csv", "--headless")
    status, out, _ = inplay("volatility", "middlesbrough", "--chains", 2, "--draws", 300)
    assert status == 0
    assert [line.split("goal, ")[1] for line in out.splitlines() if "goal, " in line] == ["1-0", "1-1", "2-1", "2-2"]


def test_all_four_models_side_by_side(inplay, write, tmp_path):
    words = ("volatility", write(walk()), "--model", "all", "--chains", 2, "--draws", 60)
    status, out, _ = inplay(*words, "--report", tmp_path / "page.html")
    assert (status, "Use SVJ" in out) == (0, True)
    assert ["likely_jumps", "0", "1", "1", "1"] in [line.split() for line in out.splitlines()]
    assert "Volatility by model" in (tmp_path / "page.html").read_text(encoding="utf-8")
    rows = table(inplay(*words, "--format", "csv")[1])
    assert [(row["model"], row["chosen"]) for row in rows] == [
        ("sv", "no"),
        ("svj", "yes"),
        ("svcj", "no"),
        ("svij", "no"),
    ]
