"""Makes the sample of saved data that later versions must open: `python -m tests.storage.make_sample`.

Run it when a format version changes, and keep the samples of the earlier versions.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from msgspec.structs import replace

from models.events import Frame
from models.forecast import shipped
from models.weights import EarnedWeight, Weight, Weights
from storage import fitted, journal
from storage.history import runs, store_imported
from tests.models.prematch.leagues import league_table
from tests.storage.rows import bet, estimate, feed, game, ns, quote, signal, state, store
from tracker.cli import main
from tracker.engine import EngineSetup
from tracker.live import recording

SAMPLES = Path(__file__).with_name("samples")
FRAMES = [Frame(ns(0), "polymarket", "market", b"[]"), Frame(ns(1), "polymarket", "market", b"PONG")]


def fit_on_made_up_results(folder):
    with TemporaryDirectory() as scratch:
        league_table("nba", market_noise=0.5).to_csv(Path(scratch, "results.csv"), index=False)
        for command in (f"import {scratch}/results.csv", "fit prematch nba", "fit margin nba"):
            assert main([*command.split(), "--data-dir", scratch]) == 0
        shutil.copytree(Path(scratch, "models"), folder / "models", dirs_exist_ok=True)


def make(folder):
    shutil.rmtree(folder, ignore_errors=True)
    played = [game(0, home="Atlético", away="Owls", home_score=1), quote(0, odds=2.5), state(0, elapsed=60.0)]
    store(folder, *played, estimate(0, market_home=0.4), signal(0, edge=0.05), bet(0, stake=0.01), feed(0), live=True)
    store(folder, quote(0, odds=9.0), quote(5, odds=2.6))
    store_imported(folder, "results", pd.DataFrame({"date": ["2024-03-02"], "home": "Owls", "home_score": 2}), ["home"])
    fitted.save_model(folder, "live", shipped().with_sport("nba", replace(shipped().sports["nba"], gamma=0.4)))
    earned = EarnedWeight("nba", "polymarket", "model", Weight(0.3, 0.2, 0.4, True, 80, "Tested."), score_lag_s=5.0)
    fitted.save_model(folder, "weights", Weights((earned,)))
    fit_on_made_up_results(folder)
    with journal.JournalWriter(folder, recording.Header(recording.FORMAT, EngineSetup(), []).encode()) as writer:
        for frame in FRAMES:
            writer.append(frame)
    (folder / "views.sql").unlink()  # it holds this machine's paths
    (folder / "history" / "upkeep.lock").unlink()


if __name__ == "__main__":
    make(SAMPLES / f"history{runs.FORMAT}-journal{journal.FORMAT}-model{fitted.FORMAT}")
