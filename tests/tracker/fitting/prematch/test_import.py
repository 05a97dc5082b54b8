import csv
import gzip
from collections import Counter
from datetime import date, datetime

import duckdb
import openpyxl
import pytest

from models.identity import Sides
from storage.history import connect, imported
from tracker.fitting.prematch import matching
from tracker.fitting.prematch.datasets import load_games

SEASON_FILE = """\
Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,FTR,HS,AS,B365H,B365D,B365A,PSCH,PSCD,PSCA
E0,03/04/11,Man City,Atlético,5,0,H,17,6,1.5,4,7,,,,stray,cells
,,,,,,,,,,,,,,
E0,03/04/2021,Leeds,Wolves,2,1,H,23,9,2,3.4,3.8,2.1,3.5,3.7
"""
NFLVERSE = """\
game_id,season,game_type,week,gameday,away_team,away_score,home_team,home_score,location,away_moneyline,home_moneyline,spread_line
a,2019,REG,1,2019-09-09,DEN,16,OAK,24,Neutral,-150,130,-3
b,2019,REG,2,2019-09-15,KC,NA,OAK,NA,Home,NA,NA,NA
"""
PLAIN = "date,home,away,home_score,away_score"


@pytest.fixture
def save(tmp_path):
    def write(text, name="games.csv", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return write


@pytest.fixture
def results(data_dir):
    def select(columns, table="results"):
        with connect(data_dir) as connection:
            return connection.sql(f"SELECT {columns} FROM {table} ORDER BY date").fetchall()

    return select


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Data")
    sheet.append(["For personal use"])
    sheet.append([
        "Date", "Home Team", "Away Team", "Home Score", "Away Score", "Play Off Game?", "Home Goals", "Home Odds",
        "Away Odds", "Home Odds Close", "Away Odds Close", "Home Line Close",
    ])  # fmt: skip
    sheet.append([datetime(2023, 4, 3), "Brisbane", "Carlton", 100, 71, "Y", 15, 1.5, 2.6, 1.4, 3.0, -14.5])
    sheet.append([datetime(2010, 4, 3), "Sydney", "Brisbane", 80, 80, None, 12, 1.8, 2.0])
    book.save(tmp_path / "download.xlsx")
    return tmp_path / "download.xlsx"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_season_file_with_mixed_date_formats_is_read_day_first(inplay, save, results, encoding):
    assert inplay("import", save(SEASON_FILE, encoding=encoding))[::2] == (0, "")
    assert results("date, league, sport, away, home_score, home_shots, early_home, odds_home") == [
        (date(2011, 4, 3), "E0", "soccer", "Atlético", 5, 17, 1.5, None),
        (date(2021, 4, 3), "E0", "soccer", "Wolves", 2, 23, 2.0, 2.1),
    ]


def test_nflverse_games(inplay, save, results):
    assert "1 with no score yet" in inplay("import", save(NFLVERSE))[1]
    assert results("league, season, home, home_score, neutral, odds_home, odds_away, home_line") == [
        ("NFL", 2019, "LV", 24, True, 2.3, pytest.approx(5 / 3), -3)
    ]


def test_the_afl_workbook(inplay, workbook, results):
    assert inplay("import", workbook)[::2] == (0, "")
    assert results("date, sport, home_score, early_home, odds_home, home_line") == [
        (date(2010, 4, 3), "afl", 80, 1.8, None, None),
        (date(2023, 4, 3), "afl", 100, 1.5, 1.4, 14.5),
    ]


def test_importing_twice_doubles_nothing_and_a_correction_replaces_the_score(inplay, save, results):
    assert "2 games, 2 of them new" in inplay("import", save(SEASON_FILE), save(SEASON_FILE, "copy.csv"))[1]
    assert "2 games, 0 of them new" in inplay("import", save(SEASON_FILE.replace(",5,0,", ",6,0,")))[1]
    assert results("home_score") == [(6,), (2,)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_game_in_two_formats_is_stored_once_under_one_name(inplay, save, workbook, results, order):
    own = save(
        f"{PLAIN},odds_home,odds_away\n2023-04-02,Brisbane Lions,Carlton,100,71,1.5,2.6\n"
        "2024-05-01,Brisbane Lions,Geelong,90,60,1.7,2.2\n"
    )
    for path in [workbook, own][::order]:
        assert inplay("import", path)[0] == 0
    first, both, last = results("league, sport, home, away, odds_home, home_line")
    assert both[4:] == (1.4, 14.5)
    assert first[0] == both[0] == last[0]
    assert first[1] == both[1] == last[1] == "afl"
    assert first[3] == both[2] == last[2]


def test_names_that_differ_between_files_are_one_team_unless_both_play_on_one_day(inplay, save, data_dir):
    inplay("import", save(f"{PLAIN},league\n2020-01-04,Man City,Team 1,1,0,Cup\n2020-01-04,Team 3,Team 4,1,0,Cup\n"))
    inplay(
        "import", save(f"{PLAIN},league\n2020-01-05,Team 4,Team 3,1,0,CUP\n2020-02-01,Team 1,Manchester City,1,0,cup\n")
    )
    label, games = load_games(data_dir, None)
    assert label == "Cup"
    assert games.teams.tolist() == [
        ["Manchester City", "Team 1"], ["Team 3", "Team 4"], ["Team 4", "Team 3"], ["Team 1", "Manchester City"],
    ]  # fmt: skip


def test_the_same_cities_in_two_sports_are_two_games(inplay, save, results):
    paths = (
        save(f"{PLAIN}\n2020-01-05,MIA,IND,101,99\n", "nba.csv"),
        save(f"{PLAIN}\n2020-01-05,MIA,IND,21,3\n", "nfl.csv"),
    )
    inplay("import", *paths)
    assert sorted(results("sport, home_score")) == [("nba", 101), ("nfl", 21)]


def test_parquet_with_synonyms_and_compressed_csv(inplay, tmp_path, results):
    duckdb.sql(
        "SELECT DATE '2020-01-02' AS game_date, 'BOS' AS home_team, 'MIA' AS away_team, 110 AS home_final, "
        "99 AS away_final, 150 AS home_moneyline, -200 AS away_moneyline"
    ).write_parquet(str(tmp_path / "nba[1].parquet"))
    (tmp_path / "more.csv.gz").write_bytes(gzip.compress(f"{PLAIN},league\n2020-01-03,A,B,1,0,Cup\n".encode()))
    assert inplay("import", tmp_path)[0] == 0
    assert results("league, sport, odds_home, odds_away") == [("NBA", "nba", 2.5, 1.5), ("Cup", "soccer", None, None)]


def test_a_file_for_each_season_makes_one_league(inplay, save, results):
    inplay(
        "import",
        *(save(f"{PLAIN}\n{year}-09-01,A,B,1,0\n", f"liga2_{year}-{year - 1999}.csv") for year in (2020, 2021)),
    )
    assert results("league") == [("liga2",), ("liga2",)]


def test_box_scores(inplay, save, results):
    path = save(
        "Date,Team,Player,MP,PTS,Starter\n2020-01-02,BOS,A. Guard,35:30,21,yes\n2020-01-03,BOS,A. Guard,12.5,4,no\n"
    )
    inplay("import", path)
    assert "2 box-score rows, 0 of them new" in inplay("import", path)[1]
    assert results("player, seconds, pts, starter", "player_box") == [
        ("A. Guard", 2130, 21, 1),
        ("A. Guard", 750, 4, 0),
    ]


@pytest.mark.parametrize(("row", "complaint", "kept"), [
    ("2020-02-30,C,D,1,0,2,2", "column date: '2020-02-30' is not a date", 1),
    ("2020-01-02,C,D,one,0,2,2", "column home_score: 'one' is not a number", 1),
    ("2020-01-02,C,D,-1,0,2,2", "column home_score: '-1' is not a score", 1),
    ("2020-01-02,C,D,1,,2,2", "column away_score: the cell is empty", 1),
    ("2020-01-02,,D,1,0,2,2", "column home: the cell is empty", 1),
    ("2020-01-02,C,C,1,0,2,2", "a team plays itself", 1),
    ("2020-01-02,C,D,1,0,2,2,9", "more cells than columns", 1),
    ("2020-01-09,A,B,3,3,2,2", "a later row gives other figures", 1),
    ("2020-01-02,C,D,1,0,1,2", "column odds_home: '1' is not a price", 2),
    ("2020-01-02,C,D,1,0,9,9", "column odds_home: these odds don't make a whole book", 2),
])  # fmt: skip
def test_a_bad_row_is_named_and_the_rest_are_kept(inplay, save, results, row, complaint, kept):
    path = save(f"{PLAIN},odds_home,odds_away\n{row}\n2020-01-09,A,B,1,0,1.9,1.9\n")
    status, printed, warned = inplay("import", path)
    assert (status, warned.count("\n")) == (0, 1)
    assert f"{path}, line 2, {complaint}" in warned
    assert ("1 bad row left out" in printed) == (kept == 1)
    assert len(results("home")) == kept


@pytest.mark.parametrize(("text", "complaint"), [
    ("", "the file is empty"),
    (f"{PLAIN}\n", "has no rows"),
    ("date,home,away,home_score\n2020-01-01,A,B,1\n", "away_score"),
    (f"{PLAIN}\n03/04/2021,A,B,1,0\n", "--date-order"),
    ("PAR1 and no more", "not a readable Parquet file"),
    ("PK\x03\x04 and no more", "not a readable workbook"),
    (f"{PLAIN},home_line\n" + "".join(f"2020-01-01,A{n},B{n},9,0,-7\n" for n in range(20)), "sign looks reversed"),
])  # fmt: skip
def test_a_file_that_cannot_be_used_gets_one_line_and_the_others_are_stored(inplay, save, results, text, complaint):
    status, _, warned = inplay("import", save(text, "bad.csv"), save(SEASON_FILE))
    assert (status, warned.count("\n")) == (2, 1)
    assert "bad.csv" in warned
    assert complaint in warned
    assert len(results("home")) == 2


def test_a_file_of_in_play_rows_is_refused_and_leaves_the_stored_result_alone(inplay, save, results):
    header = f"{PLAIN},odds_home,odds_away\n"
    inplay("import", save(f"{header}2020-12-23,DEN,SAC,122,124,1.3,3.6\n", "nba.csv"))
    ticks = "".join(f"2020-12-23,DEN,SAC,{points},{points},1.9,1.9\n" for points in range(100, 113))
    status, _, warned = inplay("import", save(header + ticks, "nba_quotes.csv"))
    assert (status, warned.count("\n")) == (2, 1)
    assert "nba_quotes.csv, line 2: a later row gives other figures" in warned
    assert results("home_score, away_score, odds_home") == [(122, 124, 1.3)]


def test_each_kind_of_bad_row_is_named_a_few_times_and_then_counted(inplay, save):
    bad = "".join(f"2020-01-01,A{n},B{n},x{n},0\n" for n in range(200))
    status, printed, warned = inplay("import", save(f"{PLAIN}\n{bad}2020-01-02,C,C,1,0\n2020-01-03,C,D,1,0\n"))
    assert (status, warned.count("\n")) == (0, 7)
    assert "and 195 more like that" in warned
    assert "line 202, a team plays itself" in warned
    assert "201 bad rows left out" in printed


def test_options_settle_what_a_file_leaves_open(inplay, save, results):
    path = save(f"{PLAIN},odds_home,odds_away\n03/04/2021,A,B,90,80,4/5,evens\n")
    assert "--sport" in inplay("import", path, "--date-order", "month-first", "--early-odds")[2]
    inplay("import", path, "--date-order", "month-first", "--early-odds", "--sport", "NBA", "--league", "Summer")
    assert results("date, sport, league, early_home, odds_home") == [(date(2021, 3, 4), "nba", "Summer", 1.8, None)]


def test_every_real_season_file_loads(inplay, shared, results):
    folder = shared / "history" / "soccer" / "football-data"
    assert inplay("import", folder)[0] == 0
    expected = Counter()
    for path in folder.glob("*/*.csv"):
        rows = csv.reader(path.read_text(encoding="latin-1").splitlines())
        home = next(rows).index("HomeTeam")
        for row in rows:
            if any(row):
                day, month, year = map(int, row[1].split("/"))
                expected[path.stem, day, month, year % 100, row[home].strip(), int(row[home + 2])] += 1
    assert expected.total() == 95_112
    assert Counter(results("league, day(date), month(date), year(date) % 100, home, home_score")) == expected
    assert results("date")[:: 95_112 - 1] == [(date(1993, 7, 23),), (date(2026, 5, 24),)]


PRICED = f"{PLAIN},league,sport,odds_home,odds_away\n"


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(("first", "second"), [
    pytest.param("2022-03-05,Lyon,Nice,2,1,Ligue 1,soccer,1.9,1.9", "2022-03-06,Lyon,Nice,2,1,D1 Arkema,soccer,1.2,4.5",
                 id="a club's other side"),
    pytest.param("2022-03-05,Lyon,Nice,1,1,Ligue 1,soccer,,", "2022-03-05,Lyon,Nice,1,1,D1 Féminine,soccer,,",
                 id="women on the same day"),
    pytest.param("2022-03-05,Maine,Yale,4,1,HE,hockey,1.6,2.4", "2022-03-06,Maine,Yale,4,1,HE,hockey,1.6,2.4",
                 id="a series"),
    pytest.param("2022-03-05,Maine,Yale,4,1,HE,hockey,,", "2022-03-06,Yale,Maine,1,4,HE,hockey,,", id="home and home"),
    pytest.param("2022-07-05,Mets,Cubs,4,1,MLB,mlb,1.6,2.4", "2022-07-05,Mets,Cubs,0,2,MLB,mlb,1.9,1.9",
                 id="a doubleheader"),
])  # fmt: skip
def test_two_games_that_look_alike_stay_two(inplay, save, results, first, second, together):
    files = (
        [save(f"{PRICED}{first}\n{second}\n")] if together else [save(PRICED + first, "a.csv"), save(PRICED + second)]
    )
    for path in files * 2:
        assert inplay("import", path)[::2] == (0, "")
    stored = results("date::VARCHAR, home, away, home_score::VARCHAR, away_score::VARCHAR, league")
    assert sorted(stored) == sorted(tuple(row.split(",")[:6]) for row in (first, second))


def test_a_doubleheader_is_matched_by_its_scores_in_any_order(inplay, save, results):
    games = ["2022-07-05,Mets,Cubs,4,1,MLB,mlb", "2022-07-05,Mets,Cubs,0,2,MLB,mlb"]
    inplay("import", save(f"{PRICED}{games[0]},,\n{games[1]},,\n"))
    inplay("import", save(f"{PRICED}{games[1]},1.9,1.9\n{games[0]},1.6,2.4\n"))
    assert sorted(results("game[-6:], home_score, odds_home")) == [("Cubs#2", 0, 1.9), ("v Cubs", 4, 1.6)]


def test_a_files_own_ids_tell_its_games_apart(inplay, save, results):
    inplay("import", save(f"{PLAIN},game_id\n2022-07-05,A,B,1,0,7\n2022-07-05,A,B,1,0,8\n2022-07-05,A,B,1,0,8\n"))
    assert len(results("game")) == 2


def test_a_neutral_game_listed_both_ways_is_stored_once(inplay, save, results):
    inplay("import", save(f"{PLAIN},league\n2023-02-12,Eagles,Chiefs,35,38,NFL\n"))
    inplay(
        "import",
        save(f"{PLAIN},league,odds_home,odds_away,home_line\n2023-02-12,Chiefs,Eagles,38,35,NFL,2.1,1.8,-1.5\n"),
    )
    assert results("home, home_score, odds_home, odds_away, home_line") == [("Eagles", 35, 1.8, 2.1, 1.5)]


@pytest.mark.parametrize(("sport", "row"), [("soccer", "0,0,Postponed"), ("soccer", "1,0,ABANDONED"), ("nba", "0,0,")])
def test_a_game_that_was_not_played_out_is_no_result(inplay, save, results, sport, row):
    path = save(f"{PLAIN},status\n2024-01-09,A,B,{row}\n2024-01-11,A,C,3,2,Final\n")
    assert "1 with no score" in inplay("import", path, "--sport", sport)[1]
    assert results("away") == [("C",)]


def test_a_second_league_is_not_compared_game_by_game_with_the_first(inplay, save, monkeypatch):
    compared = []
    monkeypatch.setattr(matching, "compare_sides", lambda *names, **_: compared.append(names) or Sides.DIFFERENT)
    for league in ("North", "South"):
        rows = (f"2024-01-0{day},{league} {n},{league} {n + 300},1,0,{league}\n" for day in (1, 2) for n in range(300))
        inplay("import", save(f"{PLAIN},league\n{''.join(rows)}"))
    assert compared == []
    rows = (
        f"2024-01-01,Team {n},Team {n + 100},1,0,Years\n" for n in range(1800, 1900)
    )  # all alike, as founding years
    path = save(f"{PLAIN},league\n{''.join(rows)}")
    inplay("import", path)
    inplay("import", path)
    assert len(compared) == 100


def test_many_imports_are_merged_into_few_files(inplay, save, results, data_dir, monkeypatch):
    monkeypatch.setattr(imported, "_MOST_FILES", 2)
    for score in range(4):
        inplay("import", save(f"{PLAIN}\n2024-01-01,A,B,{score},0\n2024-0{score + 2}-01,A,B,9,0\n"))
    assert results("home_score") == [(3,), (9,), (9,), (9,), (9,)]
    assert len(list(data_dir.glob("history/results/*"))) == 2
    assert inplay("query", "SELECT 1")[2] == ""
