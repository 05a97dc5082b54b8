"""Writes one run's rows into the history."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Final, Self

from msgspec.structs import asdict, replace

from models.rows import Rows
from storage.disk import StorageError, unique_name
from storage.history import coverage
from storage.history.folder import RunFolder, claim
from storage.history.runs import FORMAT, Manifest, now_us
from storage.history.views import prepare

FLUSH_ROWS: Final = 40_000
_REMEMBERED_SERIES: Final = 100_000


class HistoryWriter:
    """A replay's writer flushes itself. A live one waits for `flush`, which another thread may call.

    `fingerprint` is any text that identifies a replay's input and settings, for `finished_fingerprints`.
    """

    def __init__(self, data_dir: Path, live: bool, fingerprint: str = "") -> None:
        prepare(data_dir)
        self.run = unique_name()
        self._data_dir = data_dir
        self._live = live
        self._folder = RunFolder(data_dir, Manifest(FORMAT, self.run, live, now_us(), fingerprint))
        self._claim: BinaryIO | None = None
        self._waiting = Rows()
        self._waiting_count = 0
        self._covered: set[tuple[str, str]] = set()
        self._closed = False
        self._waiting_lock = threading.Lock()
        self._disk_lock = threading.Lock()

    def write(self, rows: Rows) -> None:
        with self._waiting_lock:
            self._add(rows)
        if self._waiting_count >= FLUSH_ROWS and not self._live:
            self.flush()

    def flush(self) -> None:
        """Store the waiting rows, all or none. After a `StorageError` they are still waiting."""
        with self._disk_lock:
            if not self._closed:
                self._store_waiting(last=False, finished=False)
                self._folder.compact(last=False)

    def close(self, finished: bool = True) -> None:
        """Pass `finished=False` for a replay that stopped early, so that it can't supersede a complete one."""
        with self._disk_lock:
            if self._closed:
                return
            self._store_waiting(last=True, finished=finished)
            self._closed = True
            if self._claim:
                with self._claim, suppress(StorageError):  # every row is stored, and `tidy` can seal them later
                    self._folder.compact(last=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self.close(finished=error is None)

    def _add(self, rows: Rows) -> None:
        for table in Rows.__struct_fields__:
            if new := getattr(rows, table):
                getattr(self._waiting, table).extend(new)
                self._waiting_count += len(new)

    def _store_waiting(self, last: bool, finished: bool) -> None:
        with self._waiting_lock:
            rows, self._waiting, self._waiting_count = self._waiting, Rows(), 0
        before = self._folder.manifest
        if not rows and not (finished and (before.segments or before.fingerprint)):
            return
        try:
            self._store(rows, last, finished)
        except BaseException:
            if self._folder.manifest is before:
                with self._waiting_lock:
                    later, self._waiting, self._waiting_count = self._waiting, rows, len(rows)
                    self._add(later)
            raise

    def _store(self, rows: Rows, last: bool, finished: bool) -> None:
        if self._claim is None and not last:
            self._claim = claim(self._data_dir, self.run)
        before, covers = self._folder.manifest, coverage.covers(rows)
        manifest = replace(
            before,
            latest_us=max([before.latest_us, *(cover.last_ns // 1000 for cover in covers)]),
            heard_us=coverage.heard(before.heard_us, rows, self._live),
            finished_us=now_us() if finished else None,
        )
        covers = [cover for cover in covers if (cover.game, cover.series) not in self._covered]
        self._folder.add(asdict(rows) | {"covers": covers}, manifest, last)
        if len(self._covered) > _REMEMBERED_SERIES:
            self._covered.clear()
        if self._live:  # a live run covers a series from its first row on, so it need say so only once
            self._covered.update((cover.game, cover.series) for cover in covers)
