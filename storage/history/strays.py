"""Makes sense of folders that the catalogue lacks: runs that have just ended, killed ones, and those of format 1.

Each step leaves a folder that this module can take up again, so a kill loses nothing.
"""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from storage.disk import DamageError, StorageError, make_folder, writing
from storage.history import locks
from storage.history.catalogue import Entry
from storage.history.damage import SET_ASIDE, check_folder
from storage.history.folder import RunFolder
from storage.history.rewriting import Folder
from storage.history.runs import (
    FORMAT,
    MANIFEST,
    OPEN_MANIFEST,
    Manifest,
    Run,
    Segment,
    Stretches,
    format_of,
    history_folder,
    read_json,
    run_folder,
    write_manifest,
)
from storage.history.schema import TABLES
from storage.history.segments import count_rows
from storage.history.survey import survey_runs


class _ManifestOne(Struct, frozen=True):
    """`run.json` in format 1, which listed no games, sizes or checksums."""

    live: bool
    started_us: int
    fingerprint: str = ""
    finished_us: int | None = None
    latest_us: int = 0
    heard_us: Stretches = ()
    segments: tuple[Segment, ...] = ()


def take_up(data_dir: Path, names: Sequence[str]) -> list[Folder]:
    """Describe these folders, which nobody is writing. One that can't be understood is set aside."""
    undescribed = []
    for name in names:
        try:
            if folder := _without_games(data_dir, name):
                undescribed.append(folder)
        except DamageError:
            _set_aside(data_dir, name)
    describe(data_dir, undescribed)
    found = []
    for name in names:
        if (path := run_folder(data_dir, name) / MANIFEST).exists():
            manifest = read_json(path, Manifest)
            files = (*manifest.segments, Segment.of(MANIFEST, 0, path.read_bytes()))
            found.append(Folder(Entry(name, manifest.runs[0].live, files), manifest.runs))
    return found


def describe(data_dir: Path, folders: Sequence[Folder]) -> list[Folder]:
    """Write each folder's `run.json` from its rows, and from as much as is known of its runs."""
    surveyed = survey_runs(data_dir, [sound_part(data_dir, folder.entry)[0] for folder in folders])
    described = []
    for entry, known in folders:
        runs = [replace(run, games=surveyed[run.run].games if run.run in surveyed else {}) for run in known]
        runs = runs or [replace(run, started_us=started_us(run.run), finished=True) for run in surveyed.values()]
        runs = runs or [Run(run=entry.name, live=entry.live, started_us=started_us(entry.name))]
        path = run_folder(data_dir, entry.name) / MANIFEST
        manifest = write_manifest(path, Manifest(FORMAT, tuple(runs), tuple(entry.segments)))
        described.append(Folder(replace(entry, files=(*entry.segments, manifest)), tuple(runs)))
    return described


def sound_part(data_dir: Path, entry: Entry) -> tuple[Entry, list[Segment]]:
    """A folder without its damaged segments, and those."""
    lost = [fault.segment for fault in check_folder(data_dir, entry, thorough=True) if fault.segment]
    return replace(entry, files=tuple(file for file in entry.files if file not in lost)), lost


def started_us(name: str) -> int:
    """When a run or a journal began, from its name; 0 if it was given another."""
    with suppress(ValueError):
        return round(datetime.strptime(name[:22], "%Y%m%dT%H%M%S.%f").replace(tzinfo=UTC).timestamp() * 10**6)
    return 0


def _without_games(data_dir: Path, name: str) -> Folder | None:
    """The folder, if its games have yet to be listed."""
    path = run_folder(data_dir, name)
    if (path / MANIFEST).exists():
        if format_of(path / MANIFEST) == 1:
            return _format_one(data_dir, name)
        read_json(path / MANIFEST, Manifest)
    elif (path / OPEN_MANIFEST).exists():
        manifest = read_json(path / OPEN_MANIFEST, Manifest)
        killed = RunFolder(data_dir, manifest.runs[0], manifest.segments)
        with suppress(StorageError):  # with no room to merge them, its segments stay as they are
            killed.compact(seal=True)
        current = [replace(one, held=False, since_us=0) for one in killed.segments if one.until_us is None]
        return Folder(Entry(name, killed.run.live, tuple(current)), manifest.runs)
    elif locks.was_claimed(data_dir, name) or not any(path.glob("*.parquet")):
        shutil.rmtree(path, ignore_errors=True)  # killed before its first flush was whole
    else:
        raise DamageError(f"{path / MANIFEST}: missing")
    return None


def _format_one(data_dir: Path, name: str) -> Folder:
    path = run_folder(data_dir, name)
    old = read_json(path / MANIFEST, _ManifestOne)
    locks.claim(data_dir, path.name).close()  # so that the files which only format 1 needed are cleared away
    segments = []
    for segment in old.segments:
        if segment.until_us is None and segment.table in TABLES:
            file = path / segment.file
            sound = count_rows(file) == segment.rows  # if not, it is listed with no size, which no file fits
            segments.append(Segment.of(segment.file, segment.rows, file.read_bytes() if sound else b""))
    run = Run(
        run=path.name,
        live=old.live,
        started_us=old.started_us,
        finished=old.finished_us is not None,
        fingerprint=old.fingerprint,
        latest_us=old.latest_us,
        heard_us=old.heard_us,
    )
    return Folder(Entry(path.name, old.live, tuple(segments)), (run,))


def _set_aside(data_dir: Path, name: str) -> None:
    target = history_folder(data_dir) / SET_ASIDE / name
    with writing(target):
        make_folder(target.parent)
        run_folder(data_dir, name).rename(target)
