"""A large file's games played apart, against one engine playing them all in time order."""

import pytest
from msgspec.structs import astuple

from models.events import SECOND_NS
from models.rows import Rows
from models.signals.policy import Staking
from models.times import to_iso
from storage.history import connect
from tracker.engine import Engine, EngineSetup
from tracker.replay import open_recordings, parallel
from tracker.replay.batches import replay_paced, replay_to_history
from tracker.replay.parallel import all_rows, plan_batches, play_recording

TABLES = ("games", "quotes", "states", "estimates", "signals", "bets", "orders")
GAMES = 14
SETUP = EngineSetup(staking=Staking(total_cap=0.05))


@pytest.fixture
def night(tmp_path, monkeypatch):
    """Games at once, in which two bookmakers disagree so much that arbitrages fill the cap, if there are to be any."""
    monkeypatch.setattr(parallel, "WORTH_PROCESSES_BYTES", 0)

    def write(arbitrages):
        lines = [
            "ts,game,sport,home,away,venue,market,selection,odds,home_score,away_score,status",
            "soon,g0,,,,,,,,,,",
        ]
        for game in range(GAMES):
            long = 2.1 if arbitrages and game % 7 else 1.95
            names = f"g{game},nba,Ant {game},Bee {game}"
            for minute in range(4):
                ts = to_iso((1_704_567_600 + 60 * minute + 100 * game) * SECOND_NS)
                for venue, home, away in (("north", long, 1.8), ("south", 1.8, long)):
                    lines.append(f"{ts},{names},{venue},moneyline,home,{home},,,pre")
                    lines.append(f"{ts},{names},{venue},moneyline,away,{away},,,pre")
            lines.append(f"2024-01-06T21:00:{game:02}Z,{names},,,,,103,101,final")
        (tmp_path / "night.csv").write_text("\n".join(lines) + "\n")
        return open_recordings(tmp_path / "night.csv")

    return write


def by_table(*all_of):
    return {
        table: sorted((astuple(row) for rows in all_of for row in getattr(rows, table)), key=repr) for table in TABLES
    }


def keep_rows(engine, rows) -> Rows:
    return rows


@pytest.mark.parametrize(("arbitrages", "engines"), [(False, GAMES + 1), (True, 2 + 1 + 1)])
def test_games_played_apart_give_the_rows_of_one_engine(night, arbitrages, engines):
    recording = night(arbitrages)
    together = all_rows(Engine(SETUP), recording, until_sized=False)
    apart = play_recording(recording, SETUP, Engine, keep_rows, jobs=1)
    assert len(plan_batches(recording)) > 1 and len(apart) == engines  # one of them only reports the bad line
    assert by_table(*apart) == by_table(together)
    if arbitrages:  # the cap did bind, so playing each game alone would have been wrong
        stakes = {bet.game: bet.stake for bet in together.bets}
        assert stakes["g13"] < stakes["g1"] / 2


def test_one_file_in_two_processes_stores_what_one_engine_does(night, tmp_path):
    def stored(folder):
        with connect(folder) as connection:
            queries = (f"select columns(*)::varchar from {table}" for table in TABLES)
            return [sorted(connection.execute(query).fetchall(), key=repr) for query in queries]

    recording = night(arbitrages=True)
    shared_out = replay_to_history(recording, SETUP, tmp_path / "two", jobs=2)
    in_order = replay_paced(recording, SETUP, tmp_path / "one", speed=1e9)
    assert stored(tmp_path / "two") == stored(tmp_path / "one")
    assert shared_out.bets == in_order.bets != {}
    assert shared_out.damage_lines() == in_order.damage_lines() != []


def test_files_in_one_pool_share_the_cap(night, tmp_path):
    night(arbitrages=True)
    header, _, *lines = (tmp_path / "night.csv").read_text().splitlines(keepends=True)
    (tmp_path / "each").mkdir()
    for game in range(GAMES):
        own = (line for line in lines if f",g{game}," in line)
        (tmp_path / "each" / f"{game}.csv").write_text(header + "".join(own))

    def stakes(recording):
        played = play_recording(recording, SETUP, Engine, keep_rows, jobs=1)
        return {bet.game: bet.stake for rows in played for bet in rows.bets}

    files = open_recordings(tmp_path / "each")
    assert stakes(files)["g13"] == stakes(files)["g1"]
    assert stakes(files.in_one_pool()) == stakes(night(arbitrages=True)) != stakes(files)


def test_a_dask_cluster_gives_the_rows_of_one_process(night, tmp_path):
    distributed = pytest.importorskip("distributed")
    recording = night(arbitrages=True)
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **options) as cluster:
        shared_out = play_recording(recording, SETUP, Engine, keep_rows, cluster=cluster.scheduler_address)
    assert by_table(*shared_out) == by_table(*play_recording(recording, SETUP, Engine, keep_rows, jobs=1))
