"""A history that stays small: replacing, merging, pruning, and coming from format 1."""

import gc
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

from storage import disk
from storage.history import HistoryWriter, change, connect, finished_fingerprints, open_bets
from storage.journal import JournalWriter
from tests.storage.make_sample import SAMPLES
from tests.storage.rows import DAY, NOON_NS, ask, bet, feed, game, quote, store, together

FORMAT_ONE = SAMPLES / "history1-journal1-model1"


@pytest.fixture
def eager_merging(monkeypatch):
    monkeypatch.setattr(change, "MOST_SMALL_FOLDERS", 2)
    monkeypatch.setattr(change, "MERGED_AT_ONCE", 3)


def one_game(name, at=0, stake=1.0, **fields):
    return [game(at, game=name, **fields), quote(at, game=name), bet(at, game=name, stake=stake)]


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_replaying_again_leaves_the_disk_as_it_was(data_dir):
    store(data_dir, *one_game("a"), *one_game("b"), feed(0))
    once = len(files_in(data_dir))
    for stake in (2.0, 3.0, 4.0):
        last = store(data_dir, *one_game("a", stake=stake), *one_game("b"), feed(0))
    assert len(files_in(data_dir)) == once
    assert ask(data_dir, "SELECT run, sum(stake) FROM runs, bets GROUP BY run") == [(last.run, 5)]


def test_replaced_files_outlast_a_reader(data_dir):
    first = store(data_dir, *one_game("a"))
    with connect(data_dir) as history:
        store(data_dir, *one_game("a", stake=2.0))
        assert history.execute("SELECT stake FROM bets").fetchall() == [(2,)]
        assert (data_dir / "history/runs" / first.run).exists()
    del history
    gc.collect()
    ask(data_dir, "SELECT 1")
    assert not (data_dir / "history/runs" / first.run).exists()


def test_small_runs_are_merged_and_are_still_runs(data_dir, eager_merging):
    live = store(data_dir, *one_game("live"), live=True)
    for name in "abcd":
        with HistoryWriter(data_dir, live=False, fingerprint=name) as writer:
            writer.write(together(*one_game(name)))
    assert len(list(data_dir.glob("history/runs/*"))) == 1
    assert finished_fingerprints(data_dir) == set("abcd")
    store(data_dir, *one_game("a", stake=2.0), *one_game("live", stake=2.0))
    assert ask(data_dir, "SELECT game, stake FROM bets ORDER BY game") == [
        ("a", 2), ("b", 1), ("c", 1), ("d", 1), ("live", 1),
    ]  # fmt: skip
    assert ask(data_dir, "SELECT count(*), min(run) FILTER (live) FROM runs") == [(5, live.run)]
    assert [row.game for row in open_bets(data_dir)] == ["live"]


def test_deleting_a_runs_folder_removes_the_run(data_dir, inplay):
    gone = store(data_dir, *one_game("a")).run
    store(data_dir, *one_game("b"))
    shutil.rmtree(data_dir / "history/runs" / gone)
    _, out, err = inplay("query", "SELECT game FROM bets", "--format", "csv")
    assert (out, gone in err, inplay("games")[2]) == ("game\nb\n", True, "")


WRITER = """
import sys
from tests.storage.rows import bet, game, quote, store
from storage.history import change
change.MOST_SMALL_FOLDERS, change.MERGED_AT_ONCE = 3, 3
for n in range(5):
    store(sys.argv[1], quote(0, game="both"), bet(0, game="both"), quote(0, game=sys.argv[2] + str(n)))
"""


def test_processes_that_write_at_once_double_nothing_for_a_reader(data_dir):
    store(data_dir, quote(0, game="both"), bet(0, game="both"))
    command, root = [sys.executable, "-c", WRITER, data_dir], Path(__file__).parents[2]
    with connect(data_dir) as history:
        writers = [subprocess.Popen([*command, name], cwd=root) for name in "xy"]
        seen = 0
        while seen < 11:
            ((rows, games),) = history.execute("SELECT count(*), count(DISTINCT game) FROM quotes").fetchall()
            assert rows == games >= seen
            seen = rows
            assert not any(writer.poll() for writer in writers)
            time.sleep(0.03)
        assert [writer.wait() for writer in writers] == [0, 0]


def everything(data_dir):
    tables = ("games", "quotes", "states", "estimates", "signals", "bets", "feeds", "results", "runs")
    with connect(data_dir) as history:
        return {table: history.execute(f"FROM {table} ORDER BY ALL").fetchall() for table in tables}


def test_overlapping_runs_of_format_one_keep_the_rows_that_it_showed(data_dir):
    """Five runs written by format 1's own code, whose views gave these answers. `size` marks each run's quotes."""
    shutil.copytree(SAMPLES.with_name("overlaps1"), data_dir)
    assert ask(data_dir, f"SELECT game, epoch(ts) - {NOON_NS // 10**9}, size FROM quotes ORDER BY 2, 3") == [
        ("g", 0, 1), ("g", 5, 1), ("g", 10, 2), ("g", 20, 2), ("g", 25, 1), ("g", 25, 5), ("g", 40, 5),
        ("g#2", DAY, 3), ("g#2", DAY + 10, 3),
    ]  # fmt: skip
    assert ask(data_dir, "SELECT game, profit FROM bets ORDER BY 2") == [("g", 0.2), ("g#2", 0.3), ("g", 0.5)]


class Killed(BaseException):
    pass


def test_a_kill_at_any_step_of_the_migration_loses_nothing(tmp_path, monkeypatch):
    whole = everything(shutil.copytree(FORMAT_ONE, tmp_path / "whole"))
    assert [len(rows) for rows in whole.values()] == [1, 2, 1, 1, 1, 1, 1, 1, 2]
    for fatal in range(1, 100):
        folder, steps = shutil.copytree(FORMAT_ONE, tmp_path / str(fatal)), []

        def dying(act, steps=steps, fatal=fatal):
            def step(*arguments, **options):
                steps.append(act)
                if len(steps) >= fatal:
                    raise Killed
                return act(*arguments, **options)

            return step

        with monkeypatch.context() as patch:
            patch.setattr(disk, "_replace", dying(disk._replace))
            for name in ("rename", "rmdir"):
                patch.setattr(os, name, dying(getattr(os, name)))
            try:
                connect(folder).close()
                break
            except Killed:
                pass
        assert everything(folder) == whole
    assert fatal > 7


def test_a_history_of_format_one_that_cannot_be_written_to_is_read_from_a_copy(data_dir, monkeypatch):
    shutil.copytree(FORMAT_ONE, data_dir)
    create = disk.create

    def read_only(path):
        if data_dir in path.parents:
            raise PermissionError(13, "Read-only file system")
        return create(path)

    monkeypatch.setattr(disk, "create", read_only)
    assert ask(data_dir, "SELECT odds FROM quotes ORDER BY ts") == [(2.5,), (2.6,)]
    assert (data_dir / "history/format").read_text() == "1\n"


@pytest.fixture
def mixed(data_dir, eager_merging):
    store(data_dir, *one_game("old", league="NBA"), *one_game("new", 9 * DAY, league="NBA"), feed(0), live=True)
    store(data_dir, *one_game("cup", league="Cup"))
    store(data_dir, *one_game("made up", generated=True))
    store(data_dir, *one_game("mine", league="NBA"), bet(1, game="mine", ground="user"))


@pytest.mark.parametrize(("words", "deleted"), [
    ("--before 2024-03-05", {"old", "cup", "made up"}),
    ("--older-than 1", {"old", "new", "cup", "made up"}),
    ("--league nba", {"old", "new"}),
    ("--league nba --before 2024-03-05", {"old"}),
    ("--kind replay --kind generated", {"cup", "made up"}),
    ("--game new", {"new"}),
])  # fmt: skip
def test_prune(mixed, data_dir, inplay, words, deleted):
    assert inplay("prune", *words.split(), "--yes")[0] == 0
    left = sorted({"old", "new", "cup", "made up", "mine"} - deleted)
    for table in ("games", "quotes", "bets"):
        assert ask(data_dir, f"SELECT DISTINCT game FROM {table} ORDER BY 1") == [(name,) for name in left]
    assert ask(data_dir, "SELECT count(*) FROM feeds") == [(int(not {"old", "new"} <= deleted),)]
    stored = duckdb.read_parquet(str(data_dir / "history/runs/*/quotes.*"), union_by_name=True)
    assert len(stored) == len(left)


def test_prune_says_what_it_would_delete_and_waits_for_a_yes(mixed, data_dir, inplay):
    _, out, err = inplay("prune", "--league", "NBA", "--format", "json")
    assert json.loads(out) == [
        {"kind": "live", "league": "NBA", "count": 2, "first": "2024-03-02", "last": "2024-03-11"}
    ]
    assert "real bets: 1 game" in err and "nothing was deleted" in err
    assert ask(data_dir, "SELECT count(*) FROM games") == [(5,)]
    assert inplay("prune")[0] == 2


def test_prune_leaves_the_journal_that_is_being_written(data_dir, inplay):
    JournalWriter(data_dir, b"").close()
    with JournalWriter(data_dir, b"") as journal, HistoryWriter(data_dir, True, journal=journal.path.name) as history:
        history.write(together(quote(0)))
        history.flush()
        inplay("prune", "--kind", "journal", "--yes")
    assert list(data_dir.glob("journals/*")) == [journal.path]
    assert ask(data_dir, "SELECT count(*) FROM quotes") == [(1,)]
