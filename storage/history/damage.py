"""Finding stored files that are missing or damaged, so that a reader can name them and go on without them."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from storage.disk import DamageError
from storage.history.catalogue import Catalogue, Entry
from storage.history.runs import MANIFEST, OPEN_MANIFEST, Manifest, Segment, history_folder, read_json, run_folder
from storage.history.segments import has_footer

SET_ASIDE: Final = "damaged"  # the folder for runs that can't be read at all, and the ending of a damaged segment


class Fault(NamedTuple):
    """A file that should be in the history, and can't be used."""

    path: Path
    missing: bool
    segment: Segment | None = None  # None where a whole run was set aside

    def __str__(self) -> str:
        lost = "its rows are" if self.segment else "its run is"
        return f"{self.path}: {'missing' if self.missing else 'damaged'}, so {lost} left out"


def check_segments(folder: Path, segments: Iterable[Segment], *, thorough: bool) -> Iterator[Fault]:
    """Looks at each file's size and ending or, if `thorough`, at every byte. A damaged one is renamed."""
    for segment in segments:
        path = folder / segment.file
        aside = path.with_name(f"{path.name}.{SET_ASIDE}")
        try:
            if _is_sound(path, segment, thorough):
                continue
        except FileNotFoundError:
            yield Fault(path, not aside.exists(), segment)
            continue
        except OSError:  # such as a failing disk, which may answer next time
            yield Fault(path, False, segment)
            continue
        with suppress(OSError):
            path.replace(aside)
        yield Fault(path, False, segment)


def _is_sound(path: Path, segment: Segment, thorough: bool) -> bool:
    if not segment.size or path.stat().st_size != segment.size:
        return False
    return zlib.crc32(path.read_bytes()) == segment.checksum if thorough else has_footer(path)


def check_folder(data_dir: Path, entry: Entry, *, thorough: bool) -> list[Fault]:
    return list(check_segments(run_folder(data_dir, entry.name), entry.segments, thorough=thorough))


def find_faults(data_dir: Path, catalogue: Catalogue, *, thorough: bool = False) -> list[Fault]:
    """Every file that the catalogue or a run in progress lists and that can't be used, and every run set aside."""
    history = history_folder(data_dir)
    faults = [fault for entry in catalogue.current for fault in check_folder(data_dir, entry, thorough=thorough)]
    faults += check_segments(history, catalogue.imports, thorough=thorough)
    for name, manifest in open_runs(data_dir, catalogue).items():
        current = (segment for segment in manifest.segments if segment.until_us is None)
        faults += check_segments(run_folder(data_dir, name), current, thorough=thorough)
    for folder in sorted(history.glob(f"{SET_ASIDE}/*")):
        path = folder / (OPEN_MANIFEST if (folder / OPEN_MANIFEST).exists() else MANIFEST)
        faults.append(Fault(path, not path.exists()))
    return faults


def uncatalogued(data_dir: Path, catalogue: Catalogue) -> list[str]:
    """The folders under `history/runs` that the catalogue has yet to take in, oldest first."""
    known = {entry.name for entry in catalogue.folders} | set(catalogue.gone)
    with suppress(FileNotFoundError):
        found = (history_folder(data_dir) / "runs").iterdir()
        return sorted(path.name for path in found if path.name not in known and path.is_dir())
    return []


def open_runs(data_dir: Path, catalogue: Catalogue) -> dict[str, Manifest]:
    """The runs that are going on, or were killed a moment ago."""
    found = {}
    for name in uncatalogued(data_dir, catalogue):
        with suppress(DamageError):  # its writer is about to write it, or whoever ends the run will set it aside
            found[name] = read_json(run_folder(data_dir, name) / OPEN_MANIFEST, Manifest)
    return found
