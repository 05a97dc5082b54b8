"""`inplay replay`, from files to the history."""

import json
import time

import pytest

from models.events import BetEntered
from models.markets import THREE_WAY
from models.signals.policy import Staking
from storage.history import connect
from storage.journal import JournalWriter
from tests.feeds.betfair.messages import START_MS, change, close, define, message
from tracker.engine import EngineSetup
from tracker.live.pipeline import user_frame
from tracker.live.recording import FORMAT, Header
from tracker.replay.batches import Storing

GAMES = 6


def game(n):
    """A soccer match odds market whose prices drift, and which the home side wins."""
    market, event = f"1.{n}", str(900 + n)
    prices = [
        {"id": runner, "atb": [[odds, 50]], "atl": [[odds + 0.1, 50]]}
        for runner, odds in ((7, 2), (8, 4), (58805, 3.6))
    ]
    lines = [
        message(define(market, eventId=event, rc=prices), at=n),
        message(define(market, eventId=event, inPlay=True), at=10 + n),
    ]
    lines += [message(change(market, atb=[[2 + step / 100, 9]]), at=20 + n + step) for step in range(1, 5)]
    return b"".join(lines) + message(close(market, eventId=event, inPlay=True), at=99)


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "in").mkdir()
    for n in range(GAMES):
        (tmp_path / "in" / f"{n}.json").write_bytes(game(n))
    return tmp_path / "in"


def history(folder):
    with connect(folder) as connection:
        tables = ("games", "quotes", "states", "estimates", "signals", "bets")
        return {
            table: sorted(
                connection.execute(f"select columns(*)::varchar from {table}").fetchall(),
                key=repr,
            )
            for table in tables
        }


@pytest.fixture
def expected(inplay, archive, tmp_path):
    """What one process prints and stores."""
    status, out, _ = inplay("replay", archive, "--jobs", 1, "--data-dir", tmp_path / "one")
    rows = history(tmp_path / "one")
    assert status == 0 and len(rows["quotes"]) == 7 * GAMES and rows["estimates"]
    return out, rows


def test_the_summary_counts_what_was_stored_and_a_second_replay_adds_nothing(inplay, archive, data_dir):
    inplay("replay", archive / "0.json", "--headless")
    stored = history(data_dir)
    status, out, err = inplay("replay", archive / "0.json", "--format", "json")
    (row,) = json.loads(out)
    assert (status, err, row["game"], row["teams"]) == (0, "", "900", "Northby v Southam")
    assert row["estimates"] == len(stored["estimates"]) and row["status"].startswith("final")
    assert history(data_dir) == stored


def test_parallel_processes_give_the_rows_of_one(inplay, archive, data_dir, expected):
    assert (inplay("replay", archive, "--jobs", 2)[1], history(data_dir)) == expected


def test_an_interrupted_replay_resumes_where_it_stopped(inplay, archive, data_dir, expected, monkeypatch):
    run, started = Storing.__call__, []

    def interrupted(storing, batch):
        started.append(batch)
        if len(started) == 3:
            raise KeyboardInterrupt
        return run(storing, batch)

    monkeypatch.setattr(Storing, "__call__", interrupted)
    assert inplay("replay", archive)[0] == 130
    status, _, err = inplay("replay", archive)
    assert status == 0 and f"resuming: 2 of {GAMES}" in err
    assert len(started) == GAMES + 1
    assert history(data_dir) == expected[1]


def test_a_dask_cluster_gives_the_rows_of_one_process(inplay, archive, data_dir, expected):
    distributed = pytest.importorskip("distributed")
    options = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": "127.0.0.1:0",
        "local_directory": archive.parent,
    }
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **options) as cluster:
        out = inplay("replay", archive, "--cluster", cluster.scheduler_address)[1]
    assert (out, history(data_dir)) == expected


def test_journals_in_a_folder_each_keep_their_own_settings(inplay, archive, data_dir):
    for name, bankroll in (("first", 50), ("second", 70)):
        header = Header(FORMAT, EngineSetup(staking=Staking(bankroll=bankroll)), [])
        with JournalWriter(archive, header.encode()) as journal:
            journal.append(user_frame(START_MS * 10**6, BetEntered(0, name, "acme", THREE_WAY, "home", 2.0, 0.01)))
    status, _, err = inplay("replay", archive, "--bankroll", 5)
    assert status == 0 and "settings that it was recorded with" in err
    with connect(data_dir) as connection:
        assert connection.execute("select game, bankroll from bets order by game").fetchall() == [
            ("first", 50),
            ("second", 70),
        ]
        assert connection.execute("select count(*) from quotes").fetchone() == (7 * GAMES,)


def test_a_headless_replay_keeps_the_speed_asked_for(inplay, archive, monkeypatch):
    slept = []
    monkeypatch.setattr(time, "monotonic", lambda: sum(slept))
    monkeypatch.setattr(time, "sleep", slept.append)
    assert inplay("replay", archive / "0.json", "--speed", 4)[0] == 0
    assert sum(slept) == pytest.approx((24 + 60) / 4)  # the last silence, of 75 s, is cut to a minute


@pytest.mark.parametrize(
    "words",
    [
        ("--speed", "0"),
        ("--speed", "fast"),
        ("--jobs", "0"),
        ("--jobs", "2", "--speed", "5"),
        ("--cluster", "no address"),
        ("--state", "none.csv"),
        ("none",),
    ],
)
def test_a_bad_argument_gets_one_line(inplay, archive, words):
    status, out, err = inplay("replay", archive, *words)
    assert (status, out, len(err.splitlines())) == (2, "", 1)


def test_the_real_games_end_with_their_scores(inplay, shared):
    folder = shared / "inplay"
    boro = next(folder.glob("betfair/basic/middlesbrough*.bz2"))
    words = (boro, folder / "ticks/nba_one_game.csv", "--state", folder / "ticks/middlesbrough_state.csv")
    status, out, err = inplay("replay", *words, "--format", "json")
    assert (status, err) == (0, "")
    assert [(row["score"], row["status"], row["estimates"] > 200) for row in json.loads(out)] == [
        ("2-2", "final", True),
        ("109-92", "final", True),
    ]


def moneyline_file(path, ts, home, away, more_games=0):
    sides = [(game, side) for game in range(1, 2 + more_games) for side in ("home", "away")]
    lines = [f"{ts},{game},nba,{home},{away},moneyline,{side},1.9\n" for game, side in sides]
    path.write_text("ts,game,sport,home,away,market,selection,odds\n" + "".join(lines))
    return path


@pytest.mark.parametrize("options", [(), ("--speed", 1000)])
def test_an_id_that_comes_back_on_another_day_is_another_game(inplay, tmp_path, data_dir, options):
    january = moneyline_file(tmp_path / "a.csv", "2024-01-06T19:00Z", "Boston", "Denver")
    february = moneyline_file(tmp_path / "b.csv", "2024-02-06T19:00Z", "Utah", "Miami")
    march = moneyline_file(tmp_path / "c.csv", "2024-03-06T19:00Z", "A", "B", 50)  # so that the others fit one batch
    status, out, err = inplay("replay", january, february, march, *options)
    assert [line.split()[0] for line in out.splitlines() if "Utah" in line] == ["1#2"]
    assert (status, "'1' are used again" in err) == (0, True)
    with connect(data_dir) as connection:
        homes = connection.execute("select game, home from games where game similar to '1(#.)?' order by ts").fetchall()
    assert homes == [("1", "Boston"), ("1#2", "Utah"), ("1#3", "A")]


def test_the_summary_says_when_a_sport_has_no_model(inplay, tmp_path):
    path = moneyline_file(tmp_path / "a.csv", "2024-01-06T19:00Z", "Boston", "Denver")
    assert "No model" not in inplay("replay", path)[1]
    path.write_text(path.read_text().replace("nba", "football"))
    assert "No model for football. The modelled sports are soccer, nfl" in inplay("replay", path)[1]
