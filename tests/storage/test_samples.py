"""Data saved by earlier versions still opens."""

import shutil

import pytest

from models.forecast import LiveModels
from storage.fitted import load_model
from storage.history import open_bets
from storage.journal import read_journal
from tests.storage.make_sample import FRAMES, SAMPLES
from tests.storage.rows import ask


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_a_sample_opens(sample, data_dir, tmp_path, inplay):
    shutil.copytree(sample, data_dir)
    assert ask(
        data_dir,
        """SELECT games.home, states.elapsed, market_home, edge, feed, results.home_score
        FROM games, states, estimates, signals, feeds, results""",
    ) == [("Atlético", 60, 0.4, 0.05, "polymarket", 2)]
    assert ask(data_dir, "SELECT odds FROM quotes ORDER BY ts") == [(2.5,), (2.6,)]
    assert [bet.stake for bet in open_bets(data_dir)] == [0.01]
    assert isinstance(load_model(data_dir, "live", LiveModels), LiveModels)
    (journal,) = data_dir.glob("journals/*")
    assert list(read_journal(journal)[1]) == FRAMES
    assert inplay("replay", journal, "--headless", "--data-dir", tmp_path)[0] == 0
