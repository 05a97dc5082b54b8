"""Makes the sample of saved data that later versions must open: `python -m tests.storage.make_sample`.

Run it when a format version changes, and keep the samples of the earlier versions.
"""

import shutil
from pathlib import Path

import pandas as pd

from models.events import Frame
from models.forecast import shipped
from storage import fitted, journal
from storage.history import runs, store_imported
from tests.storage.rows import bet, estimate, feed, game, ns, quote, signal, state, store
from tracker.engine import EngineSetup
from tracker.live import recording

SAMPLES = Path(__file__).with_name("samples")
FRAMES = [Frame(ns(0), "polymarket", "market", b"[]"), Frame(ns(1), "polymarket", "market", b"PONG")]


def make(folder):
    shutil.rmtree(folder, ignore_errors=True)
    played = [game(0, home="Atlético", away="Owls", home_score=1), quote(0, odds=2.5), state(0, elapsed=60.0)]
    store(folder, *played, estimate(0, market_home=0.4), signal(0, edge=0.05), bet(0, stake=0.01), feed(0), live=True)
    store(folder, quote(0, odds=9.0), quote(5, odds=2.6))
    store_imported(folder, "results", pd.DataFrame({"date": ["2024-03-02"], "home": "Owls", "home_score": 2}), ["home"])
    fitted.save_model(folder, "live", shipped())
    with journal.JournalWriter(folder, recording.Header(recording.FORMAT, EngineSetup(), []).encode()) as writer:
        for frame in FRAMES:
            writer.append(frame)
    (folder / "views.sql").unlink()  # it holds this machine's paths


if __name__ == "__main__":
    make(SAMPLES / f"history{runs.FORMAT}-journal{journal.FORMAT}-model{fitted.FORMAT}")
