"""Writes one run's rows into the history."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO, Final, Self

from msgspec.structs import asdict, replace

from models.rows import Rows
from storage.disk import StorageError, tell, unique_name
from storage.history import coverage, locks
from storage.history.folder import RunFolder
from storage.history.holding import Holdback
from storage.history.runs import Run, now_us
from storage.history.upkeep import prepare, tidy

FLUSH_ROWS: Final = 40_000


class HistoryWriter:
    """A replay's writer flushes itself. A live one waits for `flush`, which another thread may call.

    `fingerprint` is any text that identifies a replay's input and settings, for `finished_fingerprints`. `journal` is
    the name of a live run's journal, from which it could be rebuilt.
    """

    def __init__(self, data_dir: Path, live: bool, fingerprint: str = "", *, journal: str = "") -> None:
        prepare(data_dir)
        self.run = unique_name()
        self._data_dir = data_dir
        self._live = live
        described = Run(run=self.run, live=live, started_us=now_us(), fingerprint=fingerprint, journal=journal)
        self._folder = RunFolder(data_dir, described)
        self._holdback = Holdback(data_dir)
        self._claim: BinaryIO | None = None
        self._while_open = ExitStack()
        self._waiting = Rows()
        self._waiting_count = 0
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
                self._store_waiting(self._add_to_folder)
                self._folder.compact()

    def close(self, finished: bool = True) -> None:
        """Pass `finished=False` for a replay that stopped early, so that it can't replace a complete one."""
        with self._disk_lock:
            if self._closed:
                return
            if self._folder.segments:
                self._store_waiting(self._add_to_folder)
                with suppress(StorageError):  # every row is stored, if in more files than need be
                    self._folder.compact(seal=True)
            known = bool(self._folder.segments or (finished and self._folder.run.fingerprint))
            self._store_waiting(
                lambda run, rows: self._folder.end(replace(run, finished=finished), asdict(rows)), known
            )
            self._closed = True
            if self._claim:
                self._claim.close()
                with self._while_open:
                    self._hand_over()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self.close(finished=error is None)

    def _add(self, rows: Rows) -> None:
        for table in Rows.__struct_fields__:
            if new := getattr(rows, table):
                getattr(self._waiting, table).extend(new)
                self._waiting_count += len(new)

    def _store_waiting(self, store: Callable[[Run, Rows], None], even_if_none: bool = False) -> None:
        with self._waiting_lock:
            rows, self._waiting, self._waiting_count = self._waiting, Rows(), 0
        if not (rows or even_if_none):
            return
        before = self._folder.run
        try:
            self._claim = self._claim or locks.claim(self._data_dir, self.run)
            store(coverage.extended(before, rows), rows)
        except BaseException:
            if self._folder.run is before:
                with self._waiting_lock:
                    later, self._waiting, self._waiting_count = self._waiting, rows, len(rows)
                    self._add(later)
            raise

    def _add_to_folder(self, run: Run, rows: Rows) -> None:
        first = not self._folder.segments
        self._folder.add(run, *self._holdback.split(run, rows))
        if first and self._live:  # during a game, any client may be reading
            self._while_open.callback(locks.keep_replaced_files(self._data_dir))

    def _hand_over(self) -> None:
        """Have the catalogue take the run in. If that fails the rows are safe, and the next command tries again."""
        try:
            tidy(self._data_dir, wait=True)
        except StorageError as error:
            if not self._live:
                raise
            tell(str(error))
