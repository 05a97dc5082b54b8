import csv
import io
import json

import duckdb
import pytest

HEADER = "date,game,tipster,pick,winner,odds_home,odds_away"
ROWS = [
    f"2024-01-{day:02},g{day},Zoë,{side},{side},1.9,1.9" for day in range(1, 29) for side in [("home", "away")[day % 2]]
]


def table(out):
    return list(csv.DictReader(io.StringIO(out)))


@pytest.fixture
def write(tmp_path):
    def write(*lines, encoding="utf-8"):
        path = tmp_path / "tips.csv"
        path.write_text("\n".join(lines) + "\n", encoding=encoding)
        return path

    return write


def test_a_simulated_population_end_to_end(inplay, tmp_path):
    tips, page = tmp_path / "tips.csv", tmp_path / "tips.html"
    options = ("--games", 600, "--smart", 2, "--sub-smart", 0, "--random", 3, "--losers", 1, "--market-r", 0.3)
    assert inplay("simulate", "tipsters", *options, "-o", tips)[0] == 0
    assert inplay("simulate", "tipsters", *options)[1] == tips.read_text()
    found = {row["tipster"]: row["verdict"] for row in table(inplay("tipsters", tips, "--format", "csv")[1])}
    assert found == {"smart-1": "keep", "smart-2": "keep", "loser-1": "invert", "favourite-1": "drop"} | {
        f"random-{i}": "drop" for i in (1, 2, 3)
    }
    with tips.open("a") as file:
        file.writelines(
            f"2021-01-01,final,{name},{side},,2,1.8\n" for name, side in (("smart-1", "home"), ("loser-1", "away"))
        )
    status, out, _ = inplay("tipsters", tips, "--report", page)
    assert status == 0
    assert "keep 2, invert 1, drop 4" in out
    assert out.splitlines()[-1].split() == ["2021-01-01", "final", "away", *["home"] * 7]
    assert "Profit with the filter" in page.read_text(encoding="utf-8")
    assert len(json.loads(inplay("tipsters", tips, "--show", "combiners", "--format", "json")[1])) == 15


def test_a_perfect_record_by_hand(inplay, write):
    (row,) = table(inplay("tipsters", write(HEADER, *ROWS), "--format", "csv")[1])
    assert [row[key] for key in ("tipster", "verdict", "tips", "market_rate")] == ["Zoë", "keep", "28", "0.5"]
    assert [float(row[f"{kind}_return"]) for kind in ("fair", "quoted", "inverted")] == [1, 0.9, -1]
    assert float(row["p_strike"]) == pytest.approx(2 * 0.5**28, rel=0.01)


def test_a_spreadsheet_s_file_and_parquet_give_the_same_result(inplay, write, tmp_path):
    clean = inplay("tipsters", write(HEADER, *ROWS), "--format", "csv")
    duckdb.read_csv(str(tmp_path / "tips.csv")).write_parquet(str(tmp_path / "tips.parquet"))
    assert inplay("tipsters", tmp_path / "tips.parquet", "--format", "csv") == clean
    saved = [line.replace(",", ";").replace("1.9", "1,9").replace("home", "Home") for line in (HEADER, *ROWS[::-1])]
    assert inplay("tipsters", write("My tips", *saved, encoding="cp1252"), "--format", "csv") == clean


def test_rows_that_cannot_count_are_left_out_and_said(inplay, write):
    extra = (ROWS[0], "2024-02-01,x,Zoë,home,draw,2,2", "2024-02-02,y,Zoë,,home,2,2", "2024-02-03,z,Zoë,home,home,,")
    _, out, err = inplay("tipsters", write(HEADER, *ROWS, *extra), "--format", "csv")
    assert table(out)[0]["tips"] == "28"
    assert "1 row (drawn or void), 1 row (no odds), 1 row (no side picked), 1 row (repeated)" in err


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["date,game,tipster,pick,odds_home,odds_away"], "column winner"),
        ([HEADER], "too little data"),
        ([HEADER, *ROWS[:5]], "too little data"),
        ([HEADER, "2024-01-01,g,A,Leeds,home,2,2"], "line 2: column pick: 'Leeds' is not home or away"),
        ([HEADER, "2024-01-01,g,A,home,home,1,2"], "line 2: column odds_home"),
        ([HEADER, "2024-01-01,g,A,home,home,3,3"], "not a book on two sides"),
        ([HEADER, ROWS[0], "2024-01-01,g1,B,home,home,2,2"], "line 3: an earlier row gives 'g1' on this date another"),
        ([HEADER, ROWS[0], "2024-01-01,g1,Zoë,home,away,2,2"], "both sides"),
    ],
)
def test_a_bad_file_gets_one_line_and_no_number(inplay, write, lines, message):
    status, out, err = inplay("tipsters", write(*lines), "--format", "csv")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert "tips.csv" in err


def test_other_refusals(inplay, write, tmp_path):
    (tmp_path / "bad.parquet").write_text("not parquet")
    for words, message in (
        ((), "too little data: 0 finished games"),
        ((tmp_path / "bad.parquet",), "not readable as Parquet"),
        ((write(HEADER, *ROWS), "--exclude", "Zed"), "no tipster 'zed'"),
        ((write(HEADER, *ROWS), "--show", "combiners"), "too little data to combine"),
        ((write(HEADER, *ROWS), "--alpha", "nan"), "--alpha"),
    ):
        status, out, err = inplay("tipsters", *words)
        assert (status, out, message in err) == (2, "", True), err


def test_the_real_afl_tips_match_their_published_totals(inplay, shared):
    rows = table(inplay("tipsters", shared / "history/afl/tips.parquet", "--format", "csv")[1])
    tips = sum(int(row["tips"]) for row in rows)
    assert (len(rows), tips) == (38, 38_222)
    assert sum(int(row["tips"]) * float(row["quoted_return"]) for row in rows) / tips == pytest.approx(-0.022, abs=5e-4)
