"""Brings a data folder up to date. Any process may do so at any time, and a recording never depends on it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

from storage.disk import DamageError, publish, tell
from storage.history import locks, segments
from storage.history.catalogue import CATALOGUE, Catalogue, read_catalogue, stored_format
from storage.history.change import Change, sweep
from storage.history.damage import find_faults, uncatalogued
from storage.history.runs import (
    FORMAT,
    MANIFEST,
    Manifest,
    Run,
    Segment,
    expired,
    history_folder,
    read_json,
    run_folder,
)
from storage.history.schema import IMPORTED
from storage.history.strays import take_up
from storage.history.views import BLANK, VIEWS_FILE, views_script

_MERGED_IN_BULK: Final = 512  # folders at a time, when many come at once


def prepare(data_dir: Path) -> None:
    """Make a data folder ready for writing and for plain clients. It reads no run."""
    history = history_folder(data_dir)
    if stored_format(data_dir) < FORMAT:
        publish(history / "format", b"%d\n" % FORMAT)  # first, so that an older inplay keeps out
    wanted = {
        history / BLANK: segments.encode("parameters", []),
        Path(data_dir, VIEWS_FILE): views_script(data_dir).encode(),
    }
    for path, content in wanted.items():
        if not path.exists() or path.read_bytes() != content:
            publish(path, content)
    if not (history / CATALOGUE).exists() and not uncatalogued(data_dir, Catalogue()):
        tidy(data_dir)


def tidy(data_dir: Path, *, wait: bool = False) -> Catalogue:
    """Take in the runs that have ended, and delete what was replaced. Returns the catalogue.

    With `wait`, small runs are merged too. Without, it leaves the work to any process that is already at it.
    """
    with suppress(DamageError):
        catalogue = read_catalogue(data_dir)
        if not _needs_change(data_dir, catalogue):
            if _needs_sweep(data_dir, catalogue):
                with locks.upkeep_lock(data_dir, wait=False) as locked:
                    return sweep(data_dir, read_catalogue(data_dir)) if locked else catalogue
            return catalogue
        with locks.upkeep_lock(data_dir, wait=False) as locked:
            if not (locked or wait):
                return catalogue
    with changing(data_dir) as change:
        if wait:
            change.merge_small()
    return read_catalogue(data_dir)


@contextmanager
def changing(data_dir: Path) -> Iterator[Change]:
    """A change that has taken in every ended run, and is committed unless its block fails."""
    with locks.upkeep_lock(data_dir, wait=True):
        try:
            catalogue = read_catalogue(data_dir)
        except DamageError as error:
            catalogue = Catalogue()
            if (history_folder(data_dir) / CATALOGUE).exists():
                tell(f"{error}; it is being rebuilt from the runs' folders")
        change, ended = Change(data_dir, catalogue), _ended(data_dir, catalogue)
        if many := len(ended) > 50:
            tell(f"bringing {len(ended):,} stored runs up to date, once; it is safe to interrupt")
        for folder in take_up(data_dir, ended):
            change.take_in(folder)
        if many:
            change.merge_small(_MERGED_IN_BULK)
        change.imports = [*change.imports, *map(_listed, _unlisted_imports(data_dir, catalogue))]
        yield change
        change.commit()


def stored_runs(data_dir: Path, but: Collection[str] = ()) -> Iterator[Run]:
    """The ended runs whose description can be read, `but` for some folders'. It changes nothing and never waits."""
    with suppress(DamageError):
        for entry in read_catalogue(data_dir).current:
            with suppress(DamageError):
                manifest = read_json(run_folder(data_dir, entry.name) / MANIFEST, Manifest)
                yield from manifest.runs if entry.name not in but else ()


def finished_fingerprints(data_dir: Path) -> set[str]:
    """The fingerprints of the runs that reached the end of their input, which a resumed replay can skip."""
    if not stored_format(data_dir):
        return set()
    prepare(data_dir)
    damaged = {fault.path.parent.name for fault in find_faults(data_dir, tidy(data_dir))}
    return {run.fingerprint for run in stored_runs(data_dir, damaged) if run.fingerprint and run.finished}


def _ended(data_dir: Path, catalogue: Catalogue) -> list[str]:
    return [name for name in uncatalogued(data_dir, catalogue) if not locks.is_claimed(data_dir, name)]


def _needs_change(data_dir: Path, catalogue: Catalogue) -> bool:
    for entry in catalogue.current:
        try:
            size = (run_folder(data_dir, entry.name) / MANIFEST).stat().st_size
        except OSError:
            return True
        if size != entry.files[-1].size:
            return True
    return bool(_ended(data_dir, catalogue) or _unlisted_imports(data_dir, catalogue))


def _needs_sweep(data_dir: Path, catalogue: Catalogue) -> bool:
    claims = set(locks.claims(data_dir))
    stamps = [one.until_us or one.since_us for one in catalogue.folders if one.until_us or one.name in claims]
    return any(map(expired, stamps)) or (bool(stamps) and not locks.may_be_read(data_dir))


def _unlisted_imports(data_dir: Path, catalogue: Catalogue) -> list[Path]:
    listed = {segment.file for segment in catalogue.imports}
    paths = (path for table in IMPORTED for path in sorted(history_folder(data_dir).glob(f"{table}/*.parquet")))
    return [path for path in paths if f"{path.parent.name}/{path.name}" not in listed]


def _listed(path: Path) -> Segment:
    rows = segments.count_rows(path)
    return Segment.of(f"{path.parent.name}/{path.name}", rows or 0, b"" if rows is None else path.read_bytes())
