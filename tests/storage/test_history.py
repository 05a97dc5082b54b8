import os
import shutil
import stat
import subprocess
import sys
from datetime import UTC, date, datetime

import duckdb
import pandas as pd
import pytest

from models.rows import ParameterRow, QuoteRow, Rows
from storage.disk import StorageError
from storage.history import (
    HistoryWriter,
    connect,
    finished_fingerprints,
    read_rows,
    runs,
    schema,
    segments,
    store_imported,
    writer,
)
from tests.storage.rows import ask, bet, estimate, feed, game, quote, signal, state, store, together


def test_every_kind_of_row_comes_back_as_written(data_dir):
    rows = [
        game(0, home="Atlético 'B' 日本", home_score=0),
        quote(1.000001, odds=1 / 3, line=-0.25),
        state(2, inferred=True),
        estimate(3, implied_vol=13.5),
        signal(4, explanation="a\nb"),
        bet(5, 6),
        feed(7, messages=2**40),
    ]
    store(data_dir, *rows)
    with connect(data_dir) as history:
        assert [read_rows(history, type(row)) for row in rows] == [[row] for row in rows]
        assert read_rows(history, QuoteRow, "game = ?", ["other"]) == []


def test_times_are_utc(data_dir):
    store(data_dir, quote(0.5))
    assert ask(data_dir, "SELECT ts, hour(ts) FROM quotes") == [(datetime(2024, 3, 2, 12, 0, 0, 500_000, UTC), 12)]


def test_games_and_bets_show_their_latest_row_even_within_one_instant(data_dir):
    with HistoryWriter(data_dir, live=True) as history:
        for score in range(20):
            history.write(together(game(0, home_score=score, fault="old"), bet(0, profit=-1.0)))
            history.write(together(game(0, home_score=score + 1), bet(0, profit=float(score))))
            history.flush()
    assert ask(data_dir, "SELECT home_score, fault, profit FROM games JOIN bets USING (game)") == [(20, None, 19)]


def test_an_absurd_number_does_not_block_the_rows_around_it(data_dir):
    store(data_dir, state(0, home_score=10**30, away_score=1), game(0, start_ns=10**20))
    assert ask(data_dir, "SELECT home_score, away_score FROM states") == [(None, 1)]


def test_a_plain_client_keeps_seeing_new_rows(tmp_path):
    data_dir = tmp_path / "it's [my] data=1 $x"
    recorders = [HistoryWriter(data_dir, live=True) for _ in range(2)]
    client = duckdb.connect()
    client.execute((data_dir / "views.sql").read_text(encoding="utf-8"))
    for count, recorder in enumerate(recorders):
        recorder.write(together(quote(0, game=f"g{count}")))
        assert client.execute("SELECT count(*) FROM quotes").fetchone() == (count,)
        recorder.flush()
    assert sorted(client.execute("FROM quotes").df().game) == ["g0", "g1"]


def test_a_moved_history_opens(data_dir, tmp_path):
    store(data_dir, quote(0))
    moved = shutil.move(data_dir, tmp_path / "moved")
    assert ask(moved, "SELECT count(*) FROM quotes") == [(1,)]
    assert str(moved) in (moved / "views.sql").read_text()


def test_a_history_from_a_clock_that_runs_ahead_is_whole(data_dir, monkeypatch):
    monkeypatch.setattr("storage.history.folder.now_us", lambda: runs.now_us() + 3600 * 10**6)
    with HistoryWriter(data_dir, live=True) as history:
        for at in range(20):
            history.write(together(quote(at)))
            history.flush()
    assert ask(data_dir, "SELECT count(*) FROM quotes") == [(20,)]


def test_a_replay_flushes_itself_and_is_finished_only_by_a_clean_close(data_dir, monkeypatch):
    monkeypatch.setattr(writer, "FLUSH_ROWS", 3)
    with pytest.raises(KeyboardInterrupt), HistoryWriter(data_dir, live=False, fingerprint="cut") as history:
        for at in range(4):
            history.write(together(quote(at)))
        assert ask(data_dir, "SELECT count(*) FROM quotes") == [(3,)]
        raise KeyboardInterrupt
    assert ask(data_dir, "SELECT count(*) FROM quotes") == [(4,)]
    HistoryWriter(data_dir, live=False, fingerprint="whole").close()
    assert finished_fingerprints(data_dir) == {"whole"}
    assert ask(data_dir, "SELECT fingerprint, finished FROM runs ORDER BY started") == [("cut", False), ("whole", True)]


def test_compaction_keeps_few_files_and_the_order_of_rows(data_dir, monkeypatch):
    with HistoryWriter(data_dir, live=True) as history:
        for at in range(70):
            history.write(together(quote(0, size=float(at))))
            history.flush()
    assert len(list(data_dir.rglob("quotes.*"))) > 70  # replaced segments wait out their grace
    monkeypatch.setattr(runs, "GRACE_S", 0)
    assert ask(data_dir, "SELECT size FROM quotes") == [(at,) for at in range(70)]
    assert [path.name for path in data_dir.rglob("quotes.*")] == ["quotes.000000001-000000070.parquet"]


def test_segments_from_before_a_column_was_added_read_as_its_default(data_dir, monkeypatch):
    def older(table):
        return tuple(column for column in schema.columns(table) if column.name not in ("size", "generated"))

    with monkeypatch.context() as patch:
        patch.setattr(segments, "columns", older)
        store(data_dir, game(0, game="old", generated=True), quote(0, game="old", size=5.0, lay_size=6.0))
    store(data_dir, quote(0, game="then", size=7.0))
    assert ask(data_dir, "SELECT size, lay_size FROM quotes ORDER BY game") == [(None, 6), (7, None)]
    assert ask(data_dir, "SELECT generated FROM games") == [(False,)]


def test_a_run_records_its_parameters(data_dir):
    run = store(data_dir, quote(0), ParameterRow(0, "check", "stale", '{"seconds": 30}')).run
    assert ask(data_dir, "SELECT run, name, (value ->> 'seconds')::INT FROM parameters") == [(run, "stale", 30)]


@pytest.mark.parametrize("open_it", [connect, lambda folder: HistoryWriter(folder, live=True)])
def test_a_newer_format_is_refused(data_dir, open_it):
    store(data_dir, quote(0))
    (data_dir / "history" / "format").write_text("3\n")
    with pytest.raises(StorageError, match=r"format 3, and this inplay reads up to 2; upgrade"):
        open_it(data_dir)


@pytest.mark.skipif(os.name != "posix", reason="POSIX modes")
def test_files_are_private(data_dir):
    store(data_dir, quote(0))
    assert {stat.S_IMODE(path.stat().st_mode) for path in [data_dir, *data_dir.rglob("*")]} == {0o600, 0o700}


def test_writing_imports_nothing_heavy(data_dir):
    code = """
import sys
from storage.history import HistoryWriter
from models.rows import EstimateRow, Rows
with HistoryWriter(sys.argv[1], live=False) as writer:
    writer.write(Rows(estimates=[EstimateRow(0, "g")]))
print({"duckdb", "numpy", "pandas"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code, data_dir], text=True) == "set()\n"


def test_a_run_with_no_rows_leaves_nothing(data_dir):
    with HistoryWriter(data_dir, live=False) as history:
        history.write(Rows())
    assert ask(data_dir, "FROM runs") == []


def test_importing_again_updates_and_never_doubles(data_dir):
    key = ["date", "home"]
    first = pd.DataFrame({"date": pd.to_datetime(["2024-03-02"] * 2), "home": ["A", "B"], "odds": [2.5, None]})
    assert store_imported(data_dir, "results", first.assign(home_score=[1, 2], shots=None), key) == 2
    assert store_imported(data_dir, "results", first.assign(home_score=[1, 2], shots=None), key) == 0
    later = pd.DataFrame({"date": [date(2024, 3, 2)] * 2, "home": ["A", "C"], "home_score": [3, 0], "shots": [9, 4]})
    assert store_imported(data_dir, "results", later, key) == 1
    day = date(2024, 3, 2)
    assert ask(data_dir, "SELECT date, home, home_score, odds, shots FROM results") == [
        (day, "A", 3, 2.5, 9),
        (day, "B", 2, None, None),
        (day, "C", 0, None, 4),
    ]
