"""The folder of a run that is going on: adding segments, merging small ones, and deleting those that were replaced.

A segment starts in its table's *tail*. Merges make the tail's segments fewer and larger, until the run ends or they
hold enough rows to be *sealed*. Replacing `open.json` is the only step that changes what a query sees.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, Final

from msgspec.structs import replace

from models.times import HOUR_NS
from storage.disk import publish
from storage.history import runs, segments
from storage.history.damage import check_segments
from storage.history.runs import (
    FORMAT,
    MANIFEST,
    OPEN_MANIFEST,
    TAIL,
    Manifest,
    Run,
    Segment,
    expired,
    now_us,
    restamped,
)

FAN_IN: Final = 8
SEALED_ROWS: Final = 150_000  # bounds the time and memory of one merge
_RECENT_NS: Final = 6 * HOUR_NS  # `open.json` is written twice a second, so it lists only games this recent


class RunFolder:
    """One process at a time may change a run: its writer, or after a kill whichever comes by to end it."""

    def __init__(self, data_dir: Path, run: Run, stored: Sequence[Segment] = ()) -> None:
        self.run = run
        self.path = runs.run_folder(data_dir, run.run)
        self.segments = tuple(stored)
        self._flushes = 0
        self._damaged: set[str] = set()  # these stay listed, for readers to name, and no merge reaches past them

    def add(self, run: Run, shown: Mapping[str, Sequence[Any]], held: Mapping[str, Sequence[Any]]) -> None:
        """Store rows for queries to see, and rows to hold back until the run ends."""
        self._commit(run, [*self._write(shown, held=False), *self._write(held, held=True)])

    def compact(self, *, seal: bool = False) -> None:
        streams = dict.fromkeys((segment.table, segment.held) for segment in self.segments)
        while groups := [due for table, held in streams if (due := self._due(table, held, seal))]:
            parts = (segment for group, _ in groups for segment in group)
            if faults := list(check_segments(self.path, parts, thorough=True)):
                self._damaged.update(fault.path.name for fault in faults)
                continue
            merged = [self._merge(group, sealed) for group, sealed in groups]
            self._commit(self.run, merged, [segment for group, _ in groups for segment in group])

    def end(self, run: Run, last_rows: Mapping[str, Sequence[Any]]) -> None:
        """Store the last rows, and describe the run for the catalogue to take in."""
        stored = [segment for segment in self.segments if segment.until_us is None]
        stored += self._write(last_rows, held=False, sealed=True)
        plain = [replace(segment, held=False, level=0, since_us=0) for segment in stored]
        runs.write_manifest(self.path / MANIFEST, Manifest(FORMAT, (run,), tuple(plain)))
        self.run = run

    def _write(self, tables: Mapping[str, Sequence[Any]], *, held: bool, sealed: bool = False) -> list[Segment]:
        self._flushes += any(tables.values())
        written = []
        for table, rows in tables.items():
            if rows:
                name = _name(table, self._flushes, self._flushes, sealed or len(rows) >= SEALED_ROWS // FAN_IN)
                written.append(replace(self._publish(name, len(rows), segments.encode(table, rows)), held=held))
        return written

    def _publish(self, name: str, rows: int, content: bytes) -> Segment:
        publish(self.path / name, content, sync_name=False)
        return Segment.of(name, rows, content)

    def _due(self, table: str, held: bool, seal: bool) -> tuple[list[Segment], bool] | None:
        """The segments to merge, and whether to seal them. They are the newest, so that rows keep their order."""
        stream = [one for one in self.segments if (one.table, one.held, one.until_us) == (table, held, None)]
        tail = list(takewhile(lambda one: one.file.endswith(TAIL) and one.file not in self._damaged, stream[::-1]))[
            ::-1
        ]
        if tail and (seal or sum(segment.rows for segment in tail) >= SEALED_ROWS):
            return tail, True
        peers = sum(segment.level == tail[-1].level for segment in tail)
        return (tail[-peers:], False) if peers >= FAN_IN else None

    def _merge(self, group: list[Segment], sealed: bool) -> Segment:
        first, last = _flushes(group[0])[0], _flushes(group[-1])[1]
        content = segments.merge([self.path / part.file for part in group])
        merged = self._publish(_name(group[0].table, first, last, sealed), sum(part.rows for part in group), content)
        return replace(merged, held=group[0].held, level=max(part.level for part in group) + 1)

    def _commit(self, run: Run, added: list[Segment], replaced: Sequence[Segment] = ()) -> None:
        stamp = now_us()
        done_with = [segment for segment in self.segments if expired(segment.until_us)]
        kept = [
            restamped(segment, stamp, ending=segment in replaced)
            for segment in self.segments
            if segment not in done_with
        ]
        stored = (*kept, *(replace(segment, since_us=stamp) for segment in added))
        recent = {name: game for name, game in run.games.items() if game.last_ns > run.latest_us * 1000 - _RECENT_NS}
        runs.write_manifest(self.path / OPEN_MANIFEST, Manifest(FORMAT, (replace(run, games=recent),), stored))
        self.run, self.segments = run, stored
        for segment in done_with:
            with suppress(OSError):
                (self.path / segment.file).unlink()


def _name(table: str, first_flush: int, last_flush: int, sealed: bool) -> str:
    return f"{table}.{first_flush:09}-{last_flush:09}{'.parquet' if sealed else TAIL}"


def _flushes(segment: Segment) -> tuple[int, int]:
    """The first and last of the run's flushes that it holds."""
    first, last = segment.file.split(".")[1].split("-")
    return int(first), int(last)
