"""Writes one run's rows into the history."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Final, Self

from msgspec.structs import asdict, replace

from models.rows import Rows
from storage.disk import publish, unique_name
from storage.history import compaction, coverage, runs, segments
from storage.history.runs import Manifest, Segment, now_us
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
        self._folder = runs.run_folder(data_dir, self.run)
        self._manifest = Manifest(runs.FORMAT, self.run, live, now_us(), fingerprint)
        self._waiting = Rows()
        self._waiting_count = 0
        self._flushes = 0
        self._covered: set[tuple[str, str]] = set()
        self._closed = False
        self._waiting_lock = threading.Lock()
        self._disk_lock = threading.Lock()

    def write(self, rows: Rows) -> None:
        with self._waiting_lock:
            self._add(rows)
        if self._waiting_count >= FLUSH_ROWS and not self._manifest.live:
            self.flush()

    def flush(self) -> None:
        """Store the waiting rows, all or none. After a `StorageError` they are still waiting."""
        with self._disk_lock:
            self._store_waiting(finished=False)
            self._compact(closing=False)

    def close(self, finished: bool = True) -> None:
        """Pass `finished=False` for a replay that stopped early, so that it can't supersede a complete one."""
        with self._disk_lock:
            if not self._closed:
                self._store_waiting(finished)
                self._closed = True
                self._compact(closing=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self.close(finished=error is None)

    def _add(self, rows: Rows) -> None:
        for table in Rows.__struct_fields__:
            if new := getattr(rows, table):
                getattr(self._waiting, table).extend(new)
                self._waiting_count += len(new)

    def _store_waiting(self, finished: bool) -> None:
        with self._waiting_lock:
            rows, self._waiting, self._waiting_count = self._waiting, Rows(), 0
        if not rows and not (finished and (self._flushes or self._manifest.fingerprint)):
            return
        before = self._manifest
        try:
            self._store(rows, finished)
        except BaseException:
            if self._manifest is before:
                with self._waiting_lock:
                    later, self._waiting, self._waiting_count = self._waiting, rows, len(rows)
                    self._add(later)
            raise

    def _store(self, rows: Rows, finished: bool) -> None:
        live, covers = self._manifest.live, coverage.covers(rows)
        latest_us = max([self._manifest.latest_us, *(cover.last_ns // 1000 for cover in covers)])
        covers = [cover for cover in covers if (cover.game, cover.series) not in self._covered]
        self._flushes += 1
        written = []
        for table, content in (asdict(rows) | {"covers": covers}).items():
            if content:
                written.append(Segment(compaction.segment_name(table, self._flushes, self._flushes), len(content)))
                publish(self._folder / written[-1].file, segments.encode(table, content), sync_name=False)
        heard_us, finished_us = coverage.heard(self._manifest.heard_us, rows, live), now_us() if finished else None
        self._commit(replace(self._manifest, latest_us=latest_us, heard_us=heard_us, finished_us=finished_us), written)
        if len(self._covered) > _REMEMBERED_SERIES:
            self._covered.clear()
        if live:  # a live run covers a series from its first row on, so it need say so only once
            self._covered.update((cover.game, cover.series) for cover in covers)

    def _compact(self, closing: bool) -> None:
        while groups := compaction.due(self._manifest.segments, closing):
            merged = []
            for group in groups:
                name = compaction.merged_name(group)
                content = segments.merge(group[0].table, [self._folder / segment.file for segment in group])
                publish(self._folder / name, content, sync_name=False)
                merged.append(Segment(name, sum(part.rows for part in group), max(part.level for part in group) + 1))
            self._commit(self._manifest, merged, [segment for group in groups for segment in group])
            runs.mark_untidy(self._data_dir, self.run)

    def _commit(self, manifest: Manifest, added: list[Segment], replaced: Sequence[Segment] = ()) -> None:
        stamp = now_us()
        expired = [segment for segment in manifest.segments if segment.expired()]
        kept = [
            replace(segment, until_us=stamp) if segment in replaced else segment
            for segment in manifest.segments
            if segment not in expired
        ]
        manifest = replace(manifest, segments=(*kept, *(replace(segment, since_us=stamp) for segment in added)))
        runs.write_manifest(self._folder, manifest)
        self._manifest = manifest
        runs.delete_segments(self._folder, expired)
