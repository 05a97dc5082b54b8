"""A run's folder: its segments, and the manifest that says which of them count.

Replacing the manifest is the only step that changes what a query sees, so a flush or a compaction happens whole or not
at all. A query lists the files first and reads the manifests after. Each change is therefore stamped with its time, and
a query heeds only those made before it began.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct

from storage.disk import StorageError, publish, sync_folder

FORMAT: Final = 1
GRACE_S: Final = 120  # how long a replaced segment stays on disk, for queries that are under way
MANIFEST: Final = "run.json"


class Segment(Struct, frozen=True, omit_defaults=True):
    file: str
    rows: int
    level: int = 0  # how many times its rows have been merged
    since_us: int = 0
    until_us: int | None = None  # when a merged segment took its place

    @property
    def table(self) -> str:
        return self.file.partition(".")[0]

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


def mark_untidy(data_dir: Path, run: str) -> None:
    """Note that a run has replaced segments, so that `tidy` needn't look through every run."""
    mark = history_folder(data_dir) / "untidy" / run
    if not mark.exists():
        publish(mark, b"")


def tidy(data_dir: Path) -> None:
    """Delete replaced segments whose grace is over. Any process may do so at any time, and none has to."""
    for mark in history_folder(data_dir).glob("untidy/*"):
        with suppress(OSError, StorageError):
            folder = run_folder(data_dir, mark.name)
            replaced = [segment for segment in read_manifest(folder).segments if segment.until_us]
            expired = [segment for segment in replaced if segment.expired()]
            delete_segments(folder, expired)
            if expired == replaced:
                mark.unlink()


def delete_segments(folder: Path, segments: list[Segment]) -> None:
    for segment in segments:
        with suppress(OSError):
            (folder / segment.file).unlink()
