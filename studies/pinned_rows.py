"""Shows which rows a change to the engine alters, on the demo and two real recordings.

python -m studies.pinned_rows FOLDER     the first run pins the rows there; later runs compare with them
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import pandas as pd

from models.events import Tick
from tracker.demo import demo_ticks
from tracker.engine import Engine
from tracker.replay import open_recordings

TICKS = Path(__file__).resolve().parents[2] / "shared/data/inplay/ticks"
KEYS = ("ts_ns", "game", "venue", "market", "selection", "line", "side", "ground", "name")


def recordings() -> Iterator[tuple[str, Iterable[Tick]]]:
    yield "demo", demo_ticks()
    for name in ("nba_one_game.csv", "soccer_scored.csv.gz"):
        yield name.partition(".")[0], open_recordings([TICKS / name])


def tables(ticks: Iterable[Tick]) -> dict[str, pd.DataFrame]:
    engine = Engine()
    for tick in ticks:
        engine.process(tick)
    return {name: pd.DataFrame(rows) for name, rows in msgspec.to_builtins(engine.drain()).items() if rows}


def differences(pinned: pd.DataFrame, now: pd.DataFrame) -> str:
    """The rows that went and came, and the columns that differ in the rest. Columns added since are left out."""
    keys = [name for name in KEYS if name in pinned]
    old, new = (table.round(6).map(str).drop_duplicates(keys, keep="last").set_index(keys) for table in (pinned, now))
    kept = old.index.intersection(new.index)
    counts = {"rows gone": len(old) - len(kept), "rows new": len(new) - len(kept)}
    counts |= {name: int((old.loc[kept, name] != new.loc[kept, name]).sum()) for name in old if name in new}
    return ", ".join(f"{name} {count}" for name, count in counts.items() if count) or "the same"


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for recording, ticks in recordings():
        for table, now in tables(ticks).items():
            path = folder / f"{recording}.{table}.pickle"
            if path.exists():
                print(f"{recording} {table} ({len(now)} rows): {differences(pd.read_pickle(path), now)}")
            else:
                now.to_pickle(path)
                print(f"{recording} {table}: pinned {len(now)} rows")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
