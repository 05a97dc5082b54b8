"""The `favourite` example against nautilus_trader, and a sweep against its single backtests.

nautilus_trader needs Python 3.12 or later. Set INPLAY_BENCH_NAUTILUS to an interpreter that has it.
"""

import csv
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import DATA, INPLAY, Row, one_run, output_of, whole_process

NAUTILUS = os.environ.get("INPLAY_BENCH_NAUTILUS")
PEER = Path(__file__).with_name("peer_nautilus.py")
LEVELS = [round(0.76 + step / 100, 2) for step in range(20)]


def same_bets(ours: tuple[object, ...], theirs: tuple[object, ...], bets: Path) -> str:
    """How many of the sides that either bought were bought by both, and at one price."""
    output_of(*ours, "--bets", bets)
    with bets.open(encoding="utf-8") as stream:
        own = {f"{row['game']}/{row['selection']}": 1 / float(row["odds"]) for row in csv.DictReader(stream)}
    fills = json.loads(output_of(*theirs))
    other = {name: price for name, _, price in fills}
    alike = sum(abs(own[name] - other[name]) < 0.001 for name in own.keys() & other.keys())
    return f"{alike} of {len(own.keys() | other.keys())} fills alike"


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("nba_minutes", "nba_moves", "nba_books"):
            prices, plays = (DATA / "markets" / f"{name}.{part}.csv.gz" for part in ("prices", "plays"))
            command = (*INPLAY, "backtest", prices, "--strategy", "favourite", "--format", "json", "--data-dir", folder)
            took, work = whole_process(*command, repeats=2), f"backtest a rule on {name}"
            if NAUTILUS:
                peer = (NAUTILUS, PEER, prices)
                agreement = same_bets(command, peer, Path(folder, "bets.csv"))
                yield Row(f"{work} ({agreement})", took, "nautilus_trader", min(one_run(*peer), one_run(*peer)), 2)
            else:
                yield Row(work, took)
            if name == "nba_minutes":
                swept = one_run(*command, "--param", "level=" + ",".join(map(str, LEVELS)))
                singles = sum(one_run(*command, "--param", f"level={one}") for one in LEVELS)
                yield Row(f"a sweep of {len(LEVELS)} sets on {name}", swept, f"{len(LEVELS)} backtests", singles, 5)
            yield Row(
                f"{work}, with its plays to settle the bets", one_run(*command, "--state", plays, "--score-lag", 45)
            )
