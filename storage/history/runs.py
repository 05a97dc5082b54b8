"""What a folder under `history/runs` says of itself: its runs, their games and its segments.

A run writes a folder of its own, described by `open.json` while it goes on and by `run.json` once it has ended. A
folder that small runs were merged into has several runs.
"""

import os
import time
import zlib
from pathlib import Path
from typing import Any, Final, Self, TypeVar

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from models.identity import Sighting
from storage.disk import DamageError, check_format, publish, sync_folder

FORMAT: Final = 2
GRACE_S: Final = 120  # how long a replaced file may stay on disk, for queries that are under way
MANIFEST: Final = "run.json"
OPEN_MANIFEST: Final = "open.json"
TAIL: Final = ".tail.parquet"  # ends the name of a segment that is yet to be merged
FEEDS: Final = ""  # stands for a game in the rows of the `feeds` table

T = TypeVar("T")
Stretches = tuple[tuple[int, int], ...]


class Segment(Struct, frozen=True, omit_defaults=True):
    """One Parquet file of one table's rows. It never changes."""

    file: str
    rows: int
    size: int = 0  # in bytes
    checksum: int = 0
    held: bool = False  # another run may have these rows, so no query sees them until this run ends
    level: int = 0  # how many times its rows have been merged
    since_us: int = 0
    until_us: int | None = None  # when a merged segment took its place

    @classmethod
    def of(cls, file: str, rows: int, content: bytes) -> Self:
        return cls(file, rows, size=len(content), checksum=zlib.crc32(content))

    @property
    def table(self) -> str:
        return os.path.basename(self.file).partition(".")[0]


class StoredGame(Sighting, kw_only=True, omit_defaults=True):
    """One run's account of one game."""

    league: str | None = None
    generated: bool = False
    real_bets: bool = False
    bets_only: bool = False  # it has only real bets, as when one is entered at the command line
    venues: tuple[str, ...] = ()
    prices: int | None = None  # a digest of its quotes' times, and of how many each selection has at each venue
    given: str | None = None  # the id that its file gave it, if it is stored under another


class Run(Struct, kw_only=True, omit_defaults=True):
    """One recording or replay."""

    run: str
    live: bool
    started_us: int
    finished: bool = False
    fingerprint: str = ""
    journal: str = ""  # the name of a live run's journal
    latest_us: int = 0  # the time of its latest row
    heard_us: Stretches = ()  # the stretches of time in which it has rows of any game
    games: dict[str, StoredGame] = field(default_factory=dict)


class Manifest(Struct, frozen=True):
    """The content of `run.json` or `open.json`."""

    format: int
    runs: tuple[Run, ...]
    segments: tuple[Segment, ...] = ()


class _Versioned(Struct):
    format: int


def now_us() -> int:
    return time.time_ns() // 1000


def expired(stamp_us: int | None) -> bool:
    """Whether every query that began before this time may be taken to have ended."""
    return stamp_us is not None and stamp_us < now_us() - GRACE_S * 10**6


def restamped(stamped: T, now: int, *, ending: bool) -> T:
    """A segment or catalogue entry, ended now or not. Stamps from a clock that ran fast are brought back."""
    old: Any = stamped
    until_us = now if ending else old.until_us and min(old.until_us, now)
    new: T = replace(old, since_us=min(old.since_us, now), until_us=until_us)
    return new


def history_folder(data_dir: Path) -> Path:
    return Path(data_dir, "history").absolute()


def run_folder(data_dir: Path, name: str) -> Path:
    return history_folder(data_dir) / "runs" / name


def write_manifest(path: Path, manifest: Manifest) -> Segment:
    sync_folder(path.parent)  # the segments' names must reach the disk before anything that points to them
    content = msgspec.json.encode(manifest)
    publish(path, content)
    return Segment.of(path.name, 0, content)


def read_json(path: Path, kind: type[T]) -> T:
    """Read a manifest or the catalogue. Raises `DamageError` if it can't be, and refuses a newer format."""
    try:
        content = path.read_bytes()
        check_format(path, msgspec.json.decode(content, type=_Versioned).format, FORMAT)
        return msgspec.json.decode(content, type=kind)
    except FileNotFoundError:
        raise DamageError(f"{path}: missing") from None
    except (OSError, ValueError, msgspec.DecodeError):
        raise DamageError(f"{path}: damaged") from None


def format_of(path: Path) -> int:
    return read_json(path, _Versioned).format
