"""Replaying Betfair's ladder files beside flumine, whole process."""

import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import DATA, Row, output_of, replay_command, whole_process
from feeds.files.sources import Source, read_blocks
from storage.history import connect

LADDERS = {"cricket": "cricket_*", "NBA": "nba_*", "racing": "racing_*"}

# With a second argument the strategy is not empty: it counts changes of a best price, to compare with our history.
FLUMINE = """
import sys
from flumine import BaseStrategy, FlumineSimulation, clients
from flumine.streams.betfairhistoricalstream import BetfairHistoricalStream

class Strategy(BaseStrategy):
    best, changes = {}, 0

    def check_market_book(self, market, book):
        return len(sys.argv) > 2

    def process_market_book(self, market, book):
        for runner in book.runners:
            sides = runner.ex.available_to_back, runner.ex.available_to_lay
            now = [side[0]["price"] if side else None for side in sides]
            self.changes += now != self.best.get(runner.selection_id, [None, None])
            self.best[runner.selection_id] = now

framework = FlumineSimulation(client=clients.SimulatedClient())
framework.add_strategy(strategy := Strategy(stream=BetfairHistoricalStream(sys.argv[1])))
framework.run()
print(strategy.changes)
"""

# A quote is also stored again when its market is suspended or opens.
PRICE_CHANGES = """
select count(*) from (
    select 1 from quotes
    qualify [odds, lay] is distinct from lag([odds, lay]) over (partition by selection order by ts)
)
"""


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        for sport, target in (("NBA", 3), ("cricket", 2)):
            path = unpack(LADDERS[sport], Path(name))
            yield against_flumine(f"{sport} ladder", path, Path(name), check=True, target=target)


def unpack(pattern: str, folder: Path) -> Path:
    """A plain copy, named by its market as Betfair's own files are and as flumine expects."""
    (packed,) = (DATA / "inplay" / "betfair" / "ladder").glob(pattern)
    path = folder / re.findall(r"1\.\d+", packed.name)[0]
    path.write_bytes(b"".join(read_blocks(Source.of(packed))))
    return path


def timed_replay(folder: Path, *paths: Path) -> float:
    data_dir = folder / "history"
    return whole_process(
        *replay_command(data_dir, *paths, "--jobs", 1), before=lambda: shutil.rmtree(data_dir, ignore_errors=True)
    )


def against_flumine(label: str, path: Path, folder: Path, *, check: bool, target: float = 2) -> Row:
    ours = timed_replay(folder, path)
    if check:
        with connect(folder / "history") as connection:
            stored = connection.execute(PRICE_CHANGES).fetchall()[0][0]
        counted = int(output_of(sys.executable, "-c", FLUMINE, path, "count"))
        assert stored == counted, f"{label}: we stored {stored} changes of a best price, and flumine saw {counted}"
    theirs = whole_process(sys.executable, "-c", FLUMINE, path, repeats=3 if check else 2)
    return Row(f"replay {label}, whole process", ours, "flumine", theirs, target)
