"""Changing a run's folder: adding segments, merging small ones, and deleting those that were replaced.

A segment starts in its table's *tail*. Merges make the tail's segments fewer and larger, until the run ends or they
hold enough rows to be *sealed*. A sealed segment is never replaced.
"""

import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Final

from msgspec.structs import replace

from storage.disk import StorageError, create, publish, writing
from storage.history import runs, segments
from storage.history.runs import Manifest, Segment, now_us
from storage.history.schema import TABLES

FAN_IN: Final = 8
SEALED_ROWS: Final = 150_000  # bounds the time and memory of one merge


class RunFolder:
    """One process at a time may change a run: its writer, and after that whichever `tidy` comes by."""

    def __init__(self, data_dir: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        self._path = runs.run_folder(data_dir, manifest.run)
        self._flushes = 0

    def add(self, tables: Mapping[str, Sequence[Any]], manifest: Manifest, last: bool) -> None:
        """Store rows, and the changes that they make to the manifest."""
        self._flushes += 1
        added = []
        for table, rows in tables.items():
            if rows:
                name = _name(table, self._flushes, self._flushes, sealed=last and not self._tail(table))
                publish(self._path / name, segments.encode(table, rows), sync_name=False)
                added.append(Segment(name, len(rows)))
        self._commit(manifest, added)

    def compact(self, last: bool) -> None:
        while groups := [due for table in TABLES if (due := self._due(table, last))]:
            merged = [self._merge(group, sealed) for group, sealed in groups]
            self._commit(self.manifest, merged, [segment for group, _ in groups for segment in group])

    def finish_tidying(self) -> bool:
        """Seal what a killed writer left, and delete what may go. Returns whether nothing more will need doing."""
        self.compact(last=True)
        if any(segment.expired() for segment in self.manifest.segments):
            self._commit(self.manifest, [])
        if any(segment.until_us for segment in self.manifest.segments):
            return False
        wanted = {segment.file for segment in self.manifest.segments}
        for path in [*self._path.glob(".*.tmp"), *self._path.glob(f"*{runs.TAIL}")]:
            if path.name not in wanted:
                path.unlink()
        return True

    def _tail(self, table: str) -> list[Segment]:
        current = (segment for segment in self.manifest.segments if segment.until_us is None)
        return [segment for segment in current if segment.table == table and segment.file.endswith(runs.TAIL)]

    def _due(self, table: str, last: bool) -> tuple[list[Segment], bool] | None:
        """The segments to merge, and whether to seal them. They are the newest, so that rows keep their order."""
        tail = self._tail(table)
        if tail and (last or sum(segment.rows for segment in tail) >= SEALED_ROWS):
            return tail, True
        peers = sum(segment.level == tail[-1].level for segment in tail)
        return (tail[-peers:], False) if peers >= FAN_IN else None

    def _merge(self, group: list[Segment], sealed: bool) -> Segment:
        name = _name(group[0].table, group[0].flushes[0], group[-1].flushes[1], sealed)
        publish(self._path / name, segments.merge([self._path / part.file for part in group]), sync_name=False)
        return Segment(name, sum(part.rows for part in group), max(part.level for part in group) + 1)

    def _commit(self, manifest: Manifest, added: list[Segment], replaced: Sequence[Segment] = ()) -> None:
        stamp = now_us()
        expired = {segment for segment in manifest.segments if segment.expired()}
        kept = [
            replace(segment, until_us=stamp) if segment in replaced else segment
            for segment in manifest.segments
            if segment not in expired
        ]
        manifest = replace(manifest, segments=(*kept, *(replace(segment, since_us=stamp) for segment in added)))
        runs.write_manifest(self._path, manifest)
        self.manifest = manifest
        for segment in expired:
            with suppress(OSError):
                (self._path / segment.file).unlink()


def claim(data_dir: Path, run: str) -> BinaryIO:
    """Put a run on the list for `tidy`, which leaves it alone for as long as the returned file is open."""
    path = runs.history_folder(data_dir) / "untidy" / run
    with writing(path):
        mark = create(path)
        while not _lock(mark):  # a `tidy` got there first, and is about to find nothing to do
            time.sleep(0.01)
    return mark


def tidy(data_dir: Path) -> None:
    """Finish the compaction of runs whose writers have gone. Any process may do so at any time, and none has to."""
    for path in runs.history_folder(data_dir).glob("untidy/*"):
        with suppress(OSError, StorageError):
            with path.open("r+b") as mark:
                if not _lock(mark):
                    continue
                manifest = runs.read_manifest(runs.run_folder(data_dir, path.name))
                done = manifest.format == runs.FORMAT and RunFolder(data_dir, manifest).finish_tidying()
            if done:
                path.unlink()


def _name(table: str, first_flush: int, last_flush: int, sealed: bool) -> str:
    return f"{table}.{first_flush:09}-{last_flush:09}{'.parquet' if sealed else runs.TAIL}"


def _lock(file: BinaryIO) -> bool:
    """Lock a file until it is closed or its process ends, unless another has."""
    with suppress(BlockingIOError, PermissionError):
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
