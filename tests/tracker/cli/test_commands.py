import csv
import gzip
import io
import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from tracker.cli import COMMANDS


def words_of(commands):
    for name, (_, target) in commands.items():
        yield from ([name, *rest] for rest in words_of(target)) if isinstance(target, dict) else [[name]]


@pytest.mark.parametrize("words", list(words_of(COMMANDS)), ids=" ".join)
def test_every_command_has_help(inplay, words):
    status, out, _ = inplay(*words, "--help")
    assert (status, out.split("[")[0].split()[: len(words) + 2]) == (0, ["usage:", "inplay", *words])


def test_help_loads_nothing_heavy():
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from tracker.cli import main; main([])"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "tracker.cli" in loaded
    assert not {"numpy", "scipy", "pandas", "duckdb", "textual", "aiohttp", "msgspec"} & set(loaded)


def test_a_wrong_command_is_one_line(inplay):
    status, _, err = inplay("wach")
    assert (status, err.count("\n")) == (2, 1)


@pytest.mark.parametrize("sport", ["soccer", "nfl", "nba"])
def test_each_demo_game_has_staked_and_refused_signals_and_writes_nothing(inplay, data_dir, sport):
    status, out, _ = inplay("demo", sport)
    staked, refused = next(line for line in out.splitlines() if line.startswith(f"demo-{sport}")).split()[-4:-2]
    assert (status, "Generated" in out, data_dir.exists()) == (0, True, False)
    assert int(staked) > 0
    assert int(refused) > 0


def test_simulated_games_replay_with_their_scores_and_leave_no_bet_open(inplay, tmp_path, monkeypatch):
    monkeypatch.setenv("INPLAY_MODEL_WEIGHT", "0.25")  # an untested model stakes nothing
    path = tmp_path / "games.csv"
    assert inplay("simulate", "games", "nfl", "--games", 2, "--step", 120, "--bias", 0.3, "-o", path)[0] == 0
    finals = [row for row in csv.DictReader(path.open()) if row["status"] == "final"]
    assert inplay("replay", path)[::2] == (0, "")
    out = inplay("query", "SELECT game, home_score, away_score FROM games ORDER BY game", "--format", "csv")[1]
    assert list(csv.DictReader(io.StringIO(out))) == [
        {name: row[name] for name in ("game", "home_score", "away_score")} for row in finals
    ]
    assert inplay("query", "SELECT count(*) > 0, count(*) - count(profit) FROM bets", "--format", "csv")[1].endswith(
        "True,0\n"
    )


def test_an_impossible_simulation_is_refused(inplay):
    assert inplay("simulate", "games", "--step", 0) == (2, "", "inplay: --step is 0.0; it must be from 1 to 600\n")


def test_the_default_subcommand_and_the_place_of_data_dir_may_be_left_to_guess(inplay, tmp_path):
    short = inplay("simulate", "nba", "--games", 1, "--step", 600)
    assert short == inplay("simulate", "games", "nba", "--games", 1, "--step", 600)
    (tmp_path / "game.csv").write_text(short[1])
    assert inplay("--data-dir", tmp_path / "other", "replay", tmp_path / "game.csv")[0] == 0
    assert "sim-nba-0-1" in inplay("games", "--data-dir", tmp_path / "other")[1]
    assert inplay("--version") == (0, f"inplay {version('inplay-tracker')}\n", "")


def test_output_is_utf_8_whatever_the_code_page():
    command = [sys.executable, "-m", "tracker", "price", "overround", "1.5", "4.2", "7"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True)
    assert "─" in done.stdout.decode("utf-8")


@pytest.mark.parametrize("command", ["tipsters", "volatility"])
def test_a_report_is_never_written_over_its_input(inplay, tmp_path, command):
    (path := tmp_path / "in.csv").write_text("precious")
    status, _, err = inplay(command, path, "--report", f"{tmp_path}/./in.csv")
    assert (status, "would overwrite the input" in err, path.read_text()) == (2, True, "precious")


def test_output_named_gz_is_compressed(inplay, tmp_path):
    words = ("simulate", "nba", "--games", 1, "--step", 600)
    inplay(*words, "-o", tmp_path / "games.csv.gz")
    assert gzip.decompress((tmp_path / "games.csv.gz").read_bytes()).decode() == inplay(*words)[1]
