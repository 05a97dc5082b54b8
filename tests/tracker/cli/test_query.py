"""`inplay query` and `inplay games`."""

import csv
import io
import json
import os
import subprocess
import sys

import duckdb
import pytest

from tests.storage.rows import DAY, game, ns, quote, store

COMMAND = [sys.executable, "-m", "tracker", "query"]


def test_an_empty_history_has_all_its_tables(inplay):
    tables = ["games", "quotes", "states", "estimates", "signals", "bets", "feeds", "runs", "results", "player_box"]
    sql = "SELECT " + " + ".join(f"(SELECT count(*) FROM {table})" for table in tables) + " AS n"
    assert inplay("query", sql, "--format", "json") == (0, '[{"n": 0}]\n', "")


def test_the_catalogue_lists_columns(inplay):
    sql = "SELECT table_name FROM information_schema.columns WHERE column_name = 'implied_vol'"
    assert inplay("query", sql, "--format", "csv")[1] == "table_name\nestimates\n"


def test_each_text_format(inplay, data_dir):
    store(data_dir, quote(0, selection="=1+1", odds=2.5), quote(1, selection="Köln\x1b[2J", odds=float("inf")))
    sql = "SELECT ts, selection, odds, -1.5 AS odds FROM quotes ORDER BY ts"
    assert list(csv.reader(io.StringIO(inplay("query", sql, "--format", "csv")[1])))[:2] == [
        ["ts", "selection", "odds", "odds"],
        ["2024-03-02 12:00:00+00:00", "'=1+1", "2.5", "-1.5"],
    ]
    assert json.loads(inplay("query", sql, "--format", "json")[1]) == [
        {"ts": "2024-03-02 12:00:00+00:00", "selection": "=1+1", "odds": 2.5, "odds_1": -1.5},
        {"ts": "2024-03-02 12:00:01+00:00", "selection": "Köln\x1b[2J", "odds": None, "odds_1": -1.5},
    ]
    assert inplay("query", sql)[1].splitlines()[2:] == [
        "2024-03-02 12:00:00+00:00  =1+1        2.5  -1.5",
        "2024-03-02 12:00:01+00:00  Köln [2J    inf  -1.5",
    ]


def test_parquet_from_sql_on_standard_input_is_in_utc_in_any_time_zone(data_dir, tmp_path):
    store(data_dir, quote(0), quote(1))
    output = subprocess.check_output(
        [*COMMAND, "-", "--format", "parquet"],
        input=b"SELECT hour(ts), odds FROM quotes WHERE ts = '2024-03-02 12:00:01';",
        env=os.environ | {"TZ": "Asia/Tokyo"},
    )
    (tmp_path / "out.parquet").write_bytes(output)
    assert duckdb.read_parquet(str(tmp_path / "out.parquet")).fetchall() == [(12, 2.0)]


@pytest.mark.parametrize("style", ["table", "csv", "json"])
def test_an_endless_result_streams_until_its_reader_has_enough(style):
    command = [*COMMAND, "FROM range(1e15::BIGINT)", "--format", style]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"6999" in b"".join(process.stdout.readline() for _ in range(7010))
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELEC 1", 'syntax error at or near "SELEC"'),
        ("SELECT price FROM quotes", 'column "price" not found'),
        ("FROM quote", 'Did you mean "quotes"'),
        ("SELECT 'x'::INT", "Could not convert"),
        (" ", "empty"),
    ],
)
def test_an_error_is_one_line(inplay, sql, cause):
    status, output, error = inplay("query", sql)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert cause in error


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM quotes",
        "SELECT 1; COPY (SELECT 1) TO '{segment}'",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO '{segment}'",
        "WITH done AS (COPY (SELECT 1) TO '{segment}') SELECT 1",
        "FROM enable_profiling(format='json', save_location='{segment}'); SELECT 42",
        "FROM system.main.\"Enable_Logging\" /**/ (storage='file', storage_path='{segment.parent}/log'); SELECT 42",
        "FROM query('FROM enable_' || 'profiling(save_location=''{segment}'')'); SELECT 42",
        "CREATE PERSISTENT SECRET (TYPE http, BEARER_TOKEN 'x')",
        "CREATE OR REPLACE /* table */ PERSISTENT SECRET x (TYPE http, BEARER_TOKEN 'x')",
        "EXPORT DATABASE '{segment.parent}'",
    ],
)
def test_a_query_cannot_change_the_history(inplay, data_dir, sql):
    store(data_dir, quote(0))
    before = {path: path.read_bytes() for path in data_dir.rglob("*") if path.is_file()}
    status, _, error = inplay("query", sql.format(segment=next(data_dir.rglob("quotes.*"))))
    assert status == 2 and "can only read" in error
    assert {path: path.read_bytes() for path in data_dir.rglob("*") if path.is_file()} == before


def test_a_pivot_after_a_temporary_view(inplay, data_dir):
    store(data_dir, quote(0), quote(0, selection="away", odds=3.0))
    sql = "CREATE VIEW v AS SELECT selection, odds, 'copy' AS note FROM quotes; PIVOT v ON selection USING max(odds)"
    assert inplay("query", sql, "--format", "csv")[1] == "note,away,home\ncopy,3.0,2.0\n"


def test_games_are_listed_by_start_and_found_by_word(inplay, data_dir):
    assert "no games" in inplay("games")[2]
    store(
        data_dir,
        game(0, game="b", home="Atlético", away="O'Higgins", start_ns=ns(DAY), status="pre"),
        game(60, game="a", home="Owls", away="Foxes", home_score=0, away_score=2),
    )
    assert [line.split() for line in inplay("games")[1].splitlines()[2:]] == [
        ["2024-03-02", "12:01", "a", "soccer", "Owls", "Foxes", "0-2", "live"],
        ["2024-03-03", "12:00", "b", "soccer", "Atlético", "O'Higgins", "pre"],
    ]
    assert [row["game"] for row in json.loads(inplay("games", "ATLETICO", "o'h", "--format", "json")[1])] == ["b"]
