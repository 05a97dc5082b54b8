"""Strategy files as people save them, and the limit on their time."""

import threading

import pytest

from models.errors import InputError
from models.rows import BetRow, ParameterRow
from tests.tracker.backtest.seasons import save, season, stored
from tracker.backtest import backtest
from tracker.strategies import EXAMPLES, allowance, load_strategies, load_strategy

FAVOURITE = EXAMPLES["favourite"].read_text()


@pytest.fixture
def games(tmp_path):
    return save(tmp_path / "season.csv", season(3))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(allowance, "RECORDED", allowance.RECORDED._replace(most_saved_s=0.2))


@pytest.mark.parametrize("content", [
    FAVOURITE.encode("utf-8-sig"), FAVOURITE.replace("\n", "\r\n").encode(),
    f"# coding: latin-1\n# café\n{FAVOURITE}".encode("latin-1"),
])  # fmt: skip
def test_a_file_is_read_as_python_reads_it(content, tmp_path):
    (tmp_path / "my rule.py").write_bytes(content)
    file = load_strategy(tmp_path / "my rule.py")
    assert (file.ground, file.parameters) == ("my rule", {"level": 0.9})


@pytest.mark.parametrize(("content", "message"), [
    (FAVOURITE.encode("utf-16"), "save it as UTF-8"), (b"# caf\xe9\n", "save it as UTF-8"),
    (b"#" * 2_000_000, "at most 1 MB"), (b"", "no function named strategy"),
], ids=["utf-16", "latin-1", "huge", "empty"])  # fmt: skip
def test_any_other_file_is_refused_with_the_cause(content, message, tmp_path):
    (tmp_path / "rule.py").write_bytes(content)
    with pytest.raises(InputError, match=f"rule.py: .*{message}"):
        load_strategy(tmp_path / "rule.py")


def test_it_may_import_its_neighbours_and_has_globals_of_its_own_in_each_engine(tmp_path):
    (tmp_path / "my_ratings.py").write_text("FIRST = 7")
    (tmp_path / "rule.py").write_text(
        "from __future__ import annotations\nfrom dataclasses import dataclass\nfrom my_ratings import FIRST\n"
        "@dataclass\nclass Count:\n    n: int\ncount = Count(FIRST)\n"
        "def strategy(game, *, step=1):\n    count.n += step\n    return count.n\n"
    )
    file = load_strategy(tmp_path / "rule.py")
    one, other = file.start(), file.start()
    assert [one.function(None), one.function(None, step=2), other.function(None)] == [8, 10, 8]


def test_two_files_of_one_name_are_refused(tmp_path):
    (tmp_path / "favourite.py").write_text(FAVOURITE)
    with pytest.raises(InputError, match="would both bet as favourite"):
        load_strategies(["favourite", str(tmp_path / "favourite.py")])


def test_a_replay_stores_the_bets_source_and_parameters(games, inplay, data_dir):
    assert inplay("replay", games, "--strategy", "favourite", "--strategy", "model")[0] == 0
    kept = [bet for bet in stored(data_dir, BetRow) if bet.ground == "favourite"]
    assert sorted(kept, key=lambda bet: bet.ts_ns) == backtest("favourite", games).chosen.bets != []
    (row,) = {row for row in stored(data_dir, ParameterRow) if row.kind == "strategy"}
    assert "def strategy(game, level=0.9)" in row.value and '"parameters":{"level":0.9}' in row.value


SLOW = {
    "sleeps": "time.sleep(1000)",
    "lags": "time.sleep(0.1)",
    "spins": "while True: pass",
    "asks for ever": "while True: game.model('total', 'over', 200.5)",
    "catches": "while True:\n        try: time.sleep(1000)\n        except Exception: pass",
}


@pytest.mark.parametrize("body", SLOW.values(), ids=SLOW)
def test_a_slow_strategy_is_named_and_the_others_go_on(body, games, tmp_path, inplay, data_dir, impatient):
    (tmp_path / "slow.py").write_text(f"import time\ndef strategy(game):\n    {body}\n")
    status, _, errors = inplay("replay", games, "--strategy", tmp_path / "slow.py", "--strategy", "favourite")
    line = 4 if "try" in body else 3
    assert (status, f"slow.py, line {line}: the strategy took too long" in errors) == (0, True)
    assert sum(bet.ground == "favourite" for bet in stored(data_dir, BetRow)) == len(backtest("favourite", games).bets)


def test_it_is_stopped_on_any_thread_and_its_backtest_has_no_result(games, tmp_path, impatient):
    (tmp_path / "slow.py").write_text("def strategy(game):\n    while True: pass\n")
    tests = []
    thread = threading.Thread(target=lambda: tests.append(backtest([tmp_path / "slow.py", "favourite"], games)))
    thread.start()
    thread.join()
    (test,) = tests
    assert (test.incomplete, test.results.strategy.tolist()) == (True, ["favourite"])
    assert "slow.py, line 2: the strategy took too long" in test.warnings[0]
