"""The samplers, the tipster tests beside scipy's, and `volatility`, `tipsters` and `report` as whole processes."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.measure import INPLAY, Row, per_call, whole_process
from models.tipsters.significance import strike_test
from models.volatility.model import PARAMETERS, Parameters, simulate


def rows() -> Iterator[Row]:
    random = np.random.default_rng(0)
    chances = random.uniform(0.2, 0.8, 2000)
    won = (random.random(2000) < chances) * 1.0

    def peer() -> float:
        below = stats.poisson_binom.cdf([won.sum(), won.sum() - 1], chances)
        return min(1, 2 * min(below[0], 1 - below[1]))

    assert abs(strike_test(won, chances)[0] - peer()) < 1e-9
    ours = per_call(lambda: strike_test(won, chances), 3)
    yield Row("exact strike test, 2,000 tips", ours, "scipy poisson_binom", per_call(peer, 3), 2)
    with tempfile.TemporaryDirectory() as name:
        yield from _volatility(Path(name, "prices.csv"))
        yield from _tipsters(Path(name, "tips.csv"))
        yield from _reports(Path(name))


def _volatility(path: Path) -> Iterator[Row]:
    for model, steps in (("svj", 120), *((model, 1500) for model in PARAMETERS)):
        prices = 100 * np.exp(np.cumsum([0, *simulate(model, Parameters(), steps).returns]))
        path.write_text("ts,price\n" + "".join(f"{step},{price}\n" for step, price in enumerate(prices)))
        start = time.perf_counter()
        summary = _run("volatility", path, "--model", model)
        took = time.perf_counter() - start
        work = f"`inplay volatility --model {model}`, {steps:,} steps" + ", not converged" * (b"NOT" in summary)
        yield Row(work, took, "the limit", 30.0, 1) if steps == 1500 else Row(work, took)


def _tipsters(path: Path) -> Iterator[Row]:
    for games in (100, 2000):
        _run("simulate", "tipsters", "--games", games, "-o", path)
        size = f"118 tipsters on {games:,} games"
        yield Row(
            f"`inplay tipsters --format csv`, {size}", whole_process(*INPLAY, "tipsters", path, "--format", "csv")
        )
    yield Row(f"`inplay tipsters` with every combiner, {size}", whole_process(*INPLAY, "tipsters", path, repeats=1))


def _reports(folder: Path) -> Iterator[Row]:
    data = ("--data-dir", folder / "data")
    _run("simulate", "games", "--games", 20, "--bias", 0.3, "-o", folder / "ticks.csv")
    _run("replay", folder / "ticks.csv", "--headless", *data)
    for work, words in (("a soccer game", ["last"]), ("the bets of 20 games", [])):
        yield Row(
            f"`inplay report`, {work}", whole_process(*INPLAY, "report", *words, "-o", folder / "page.html", *data)
        )


def _run(*words: object) -> bytes:
    return subprocess.run([*INPLAY, *map(str, words)], check=True, capture_output=True).stdout
