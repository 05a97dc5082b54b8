"""Data saved by earlier versions still opens."""

import shutil

import msgspec
import pytest

from models.events import GameListed
from models.markets import Prior
from models.prematch.saved_margin import default_margin
from models.sports import NBA
from models.valuation import Models
from models.weights import Weights
from storage.history import open_bets
from storage.journal import read_journal
from tests.models.prematch.leagues import CLUBS
from tests.storage.make_sample import FRAMES, SAMPLES
from tests.storage.rows import ask
from tracker.engine import load_setup
from tracker.settings import load_settings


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
    saved = load_setup(load_settings()).fitted
    models, weight = Models(saved), msgspec.convert(saved["weights"], Weights).get("nba", "polymarket", "model", 0.0)
    assert models.live.sports["nba"].gamma == 0.4
    if sample.name.startswith("history1"):  # its weights were tested by an older method
        assert (weight.tested, "0.30 from 80 games" in weight.evidence) == (False, True)
    else:
        assert (weight.tested, weight.value) == (True, 0.3)
    listing = GameListed(0, "g", "nba", CLUBS[0], CLUBS[-1])
    (prior, *_), _ = models.moved(NBA, Prior(100, 100), listing, 1_600_000_000 * 10**9)
    assert prior.home > prior.away
    assert 0 < models.margin(NBA, 0.7, listing) != default_margin("nba").margin(0.7, "", "")
    (journal,) = data_dir.glob("journals/*")
    assert list(read_journal(journal)[1]) == FRAMES
    assert inplay("replay", journal, "--headless", "--data-dir", tmp_path)[0] == 0
