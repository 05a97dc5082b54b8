"""A run's folder: its segments, and the manifest that says which of them count.

Replacing the manifest is the only step that changes what a query sees, so a flush or a compaction happens whole or not
at all. A query lists the files first and reads the manifests after. Each change is therefore stamped with its time, and
a query heeds only those made before it began.
"""

import time
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct

from storage.disk import StorageError, publish, sync_folder

FORMAT: Final = 1
GRACE_S: Final = 120  # how long a replaced segment stays on disk, for queries that are under way
MANIFEST: Final = "run.json"
TAIL: Final = ".tail.parquet"  # ends the name of a segment that is yet to be merged


class Segment(Struct, frozen=True, omit_defaults=True):
    file: str
    rows: int
    level: int = 0  # how many times its rows have been merged
    since_us: int = 0
    until_us: int | None = None  # when a merged segment took its place

    @property
    def table(self) -> str:
        return self.file.partition(".")[0]

    @property
    def flushes(self) -> tuple[int, int]:
        """The first and last of the run's flushes that it holds."""
        first, last = self.file.split(".")[1].split("-")
        return int(first), int(last)

    def expired(self) -> bool:
        return self.until_us is not None and self.until_us < now_us() - GRACE_S * 10**6


class Manifest(Struct, frozen=True):
    format: int
    run: str
    live: bool
    started_us: int
    fingerprint: str = ""
    finished_us: int | None = None
    latest_us: int = 0  # the time of its latest row
    heard_us: tuple[tuple[int, int], ...] = ()  # the stretches of time in which it has rows of any game
    segments: tuple[Segment, ...] = ()


def now_us() -> int:
    return time.time_ns() // 1000


def history_folder(data_dir: Path) -> Path:
    return Path(data_dir, "history").absolute()


def run_folder(data_dir: Path, run: str) -> Path:
    return history_folder(data_dir) / "runs" / run


def write_manifest(folder: Path, manifest: Manifest) -> None:
    sync_folder(folder)  # the segments' names must reach the disk before anything that points to them
    publish(folder / MANIFEST, msgspec.json.encode(manifest))


def read_manifest(folder: Path) -> Manifest:
    try:
        return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except msgspec.DecodeError as error:
        raise StorageError(f"{folder / MANIFEST}: damaged ({error}); move its folder out of the history") from None


def finished_fingerprints(data_dir: Path) -> set[str]:
    """The fingerprints of the runs that reached the end of their input, which a resumed replay can skip."""
    runs = (read_manifest(path.parent) for path in history_folder(data_dir).glob(f"runs/*/{MANIFEST}"))
    return {run.fingerprint for run in runs if run.fingerprint and run.finished_us is not None}
