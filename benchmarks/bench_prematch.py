"""Importing results, and a whole backtest against penaltyblog's Dixon-Coles on the same 2,280 matches."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import INPLAY, Row, whole_process
from models.prematch.walk import Dataset, Plan, walk_forward
from models.scoring import ranked_probability_score
from studies.dixon_coles import FIRST_SEASON, dixon_coles
from studies.imported import FOOTBALL_DATA
from tracker.fitting.prematch.datasets import load_games

PEER = "penaltyblog Dixon-Coles, refitted each round"


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "data")

        def timed(*words: object, fresh: bool = False, repeats: int = 2) -> float:
            def before() -> None:
                if fresh:
                    shutil.rmtree(folder, ignore_errors=True)

            return whole_process(*INPLAY, *words, "--data-dir", folder, repeats=repeats, before=before)

        yield Row("import one season file", timed("import", FOOTBALL_DATA / "2425" / "E0.csv", fresh=True))
        yield Row("import 261 season files, 95,112 matches", timed("import", FOOTBALL_DATA, fresh=True))
        ours = timed("backtest", "E0")
        yield Row("backtest eight leagues together", timed("backtest", "soccer", repeats=1))
        games = load_games(folder, "E0")[1]

    walk = walk_forward(Dataset(games), Plan(first=FIRST_SEASON))
    tested = games.where(walk.tested)
    import penaltyblog  # noqa: F401  (its start-up and the reading of files are not charged to it)

    start = time.perf_counter()
    theirs = dixon_coles(tested, games)
    yield Row("backtest the Premier League, with γ sweep and report", ours, PEER, time.perf_counter() - start, 2)
    scores = [
        ranked_probability_score(p, tested.result).mean() for p in (walk.selected(0).at_close[walk.tested], theirs)
    ]
    yield Row("its ranked probability score", float(scores[0]), PEER, float(scores[1]), 1, unit="RPS")
