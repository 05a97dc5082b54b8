"""The catalogue: the one file that says which folders of ended runs count.

Replacing it is the only step that changes what a query sees of them, so a change happens whole or not at all. A query
lists the files first and reads the catalogue after. Each change is therefore stamped with its time, and a query heeds
only those made before it began.
"""

from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct

from storage.disk import StorageError, check_format, publish
from storage.history.runs import FORMAT, MANIFEST, Segment, history_folder, read_json

CATALOGUE: Final = "catalogue.json"


class Entry(Struct, frozen=True, omit_defaults=True):
    """One folder under `history/runs`."""

    name: str
    live: bool  # for segments that don't say: those of a single run, whose name is the folder's
    files: tuple[Segment, ...]  # its segments and its manifest
    since_us: int = 0
    until_us: int | None = None  # when it was replaced or deleted

    @property
    def segments(self) -> list[Segment]:
        return [file for file in self.files if file.file != MANIFEST]

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.files)


class Catalogue(Struct, frozen=True):
    """The content of `catalogue.json`."""

    format: int = FORMAT
    folders: tuple[Entry, ...] = ()
    imports: tuple[Segment, ...] = ()  # named from the history's folder
    gone: tuple[str, ...] = ()  # folders that no longer count, and are being deleted
    swept_us: int = 0  # a query that began before this may have lost files

    @property
    def current(self) -> list[Entry]:
        return [entry for entry in self.folders if entry.until_us is None]


def read_catalogue(data_dir: Path) -> Catalogue:
    return read_json(history_folder(data_dir) / CATALOGUE, Catalogue)


def write_catalogue(data_dir: Path, catalogue: Catalogue) -> None:
    publish(history_folder(data_dir) / CATALOGUE, msgspec.json.encode(catalogue))


def stored_format(data_dir: Path) -> int:
    """The history's format, or 0 if its `format` file is absent or damaged. Refuses a newer format."""
    path = history_folder(data_dir) / "format"
    try:
        found = int(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return 0
    except NotADirectoryError:
        raise StorageError(f"{data_dir}: a file, where the data folder should be") from None
    check_format(path, found, FORMAT)
    return found
