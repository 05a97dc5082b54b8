"""Real processes: queries during compaction, kills and a full disk."""

import random
import subprocess
import sys
import threading
import time
from pathlib import Path

import duckdb
import pytest

from models.events import Frame
from storage.disk import StorageError
from storage.history import HistoryWriter, runs
from storage.journal import JournalWriter, read_journal
from tests.storage.rows import ask, quote, together

# Flushes three quotes, an estimate and a frame at a time, and prints how many flushes are done.
RECORDER = """
import sys
from pathlib import Path
from models.events import Frame
from storage.history import HistoryWriter, runs
from storage.history import folder as compaction
from storage.journal import JournalWriter
from tests.storage.rows import estimate, quote, together

folder, game = Path(sys.argv[1]), sys.argv[2]
compaction.FAN_IN, runs.GRACE_S = 3, float(sys.argv[3])
history, journal = HistoryWriter(folder, live=True), JournalWriter(folder / game, b"")
for n in range(10**6):
    journal.append(Frame(n, "feed", "", b"x"))
    journal.flush()
    history.write(together(estimate(n, game=game), *(quote(n, game=game, size=3.0 * n + i) for i in range(3))))
    history.flush()
    print(n + 1, flush=True)
"""


@pytest.fixture
def recorder(data_dir):
    started = []

    def start(game, grace_s=120):
        command = [sys.executable, "-c", RECORDER, data_dir, game, str(grace_s)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]))
        assert started[-1].stdout.readline() == b"1\n"
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


def test_a_query_during_compaction_sees_each_row_once(data_dir, recorder):
    recorders = [recorder(game, grace_s=2) for game in "ab"]
    client = duckdb.connect()
    HistoryWriter(data_dir, live=True)  # writes the views with the usual grace
    client.execute((data_dir / "views.sql").read_text())
    (first_segment, _) = data_dir.rglob("quotes.000000001-000000001.tail.parquet")
    seen, queries_after_deletion = {"a": 0, "b": 0}, 0
    while queries_after_deletion < 8:
        counts = client.execute(
            "SELECT game, count(*), count(DISTINCT size), max(size) FROM quotes GROUP BY 1"
        ).fetchall()
        assert len(counts) == 2
        for game, rows, distinct, highest in counts:
            assert rows == distinct == highest + 1 >= seen[game]
            seen[game] = rows
        queries_after_deletion += not first_segment.exists()
        assert [process.poll() for process in recorders] == [None, None]


def test_a_query_never_opens_a_replaced_segment(data_dir):
    """So deleting one between the listing of the files and their reading can't fail a query."""
    recorders = [HistoryWriter(data_dir, live=True) for _ in range(11)]
    for number, history in enumerate(recorders):  # more files than DuckDB picks out one by one unless it is told to
        for at in range(16 if number == 5 else 6):
            history.write(together(quote(at, game="g" if number == 5 else str(number))))
            history.flush()
    next(data_dir.rglob(f"{recorders[5].run}/quotes.000000002-*")).write_bytes(b"")
    assert ask(data_dir, "SELECT count(*), sum(odds) FROM quotes") == [(76, 152)]
    assert ask(data_dir, "SELECT count(*) FROM quotes WHERE game = 'g' AND odds > 1") == [(16,)]
    for history in recorders:
        history.close()


def test_a_kill_at_any_moment_loses_nothing_that_was_flushed(data_dir, recorder, monkeypatch):
    rng = random.Random(3)
    for game in "abcde":
        process = recorder(game)
        time.sleep(rng.uniform(0, 0.15))
        process.kill()
        process.wait()
        flushed = 1 + len(process.stdout.readlines())
        ((quotes, highest, estimates),) = ask(
            data_dir,
            f"""SELECT count(*), max(size), (SELECT count(*) FROM estimates WHERE game = '{game}')
            FROM quotes WHERE game = '{game}'""",
        )
        assert estimates in (flushed, flushed + 1)
        assert quotes == highest + 1 == 3 * estimates
        _, entries = read_journal(next((data_dir / game).rglob("*.journal")))
        times = [entry.ts_ns for entry in entries if isinstance(entry, Frame)]
        assert times == list(range(len(times))) and len(times) >= estimates
    stored = ask(data_dir, "SELECT count(*) FROM quotes")
    monkeypatch.setattr(runs, "GRACE_S", 0)
    assert ask(data_dir, "SELECT count(*) FROM quotes") == stored
    assert not [*data_dir.rglob("*.tail.parquet"), *data_dir.rglob("*.tmp"), *data_dir.rglob("untidy/*")]


def test_rows_written_while_another_thread_flushes_are_all_stored(data_dir):
    with HistoryWriter(data_dir, live=True) as history:
        flusher = threading.Thread(target=lambda: [history.flush() for _ in range(20)])
        written = 0
        history.write(together(quote(0, size=0.0)))
        flusher.start()
        while flusher.is_alive() and written < 20_000:
            written += 1
            history.write(together(quote(0, size=float(written))))
        flusher.join()
    assert ask(data_dir, "SELECT count(*), count(DISTINCT size) FROM quotes") == [(written + 1, written + 1)]


# Files may not grow past a limit, so that writes stop part-way and fail, as they do on a full disk.
FULL_DISK = """
import os, resource, sys
from pathlib import Path
from models.events import Frame
from storage.disk import StorageError
from storage.history import HistoryWriter, connect
from storage.journal import JournalWriter, read_journal
from tests.storage.rows import game, quote, together

folder = Path(sys.argv[1])
history, journal = HistoryWriter(folder, live=True), JournalWriter(folder, b"")
unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
for n, size in enumerate([1, 3000, 1]):
    resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, unlimited[1]) if size > 1 else unlimited)
    history.write(together(game(n, home_score=n), *(quote(n, selection=os.urandom(8).hex()) for _ in range(size))))
    journal.append(Frame(n, "feed", "", os.urandom(10 * size)))
    for writer in history, journal:
        try:
            writer.flush()
        except StorageError as error:
            print(error)
    print(*connect(folder).execute("SELECT count(*), max(home_score) FROM quotes, games").fetchone(), end=" ")
    print(*(type(entry).__name__ for entry in read_journal(journal.path)[1]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_is_named_and_nothing_is_lost_once_there_is_room(data_dir):
    command = [sys.executable, "-B", "-c", FULL_DISK, data_dir]
    before, *errors, during, after = subprocess.check_output(
        command, text=True, cwd=Path(__file__).parents[2]
    ).splitlines()
    assert [error.startswith(f"cannot write {data_dir}") and "File too large" in error for error in errors] == [
        True
    ] * 2
    assert (before, during, after) == ("1 0 Frame", "1 0 Frame Damage", "3002 2 Frame Frame Frame")
    assert not list(data_dir.rglob("*.tmp"))


@pytest.mark.parametrize(
    "start", [lambda folder: HistoryWriter(folder, True), lambda folder: JournalWriter(folder, b"")]
)
def test_a_data_folder_that_is_a_file_is_refused_at_the_start(tmp_path, start):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="file"):
        start(tmp_path / "file")
