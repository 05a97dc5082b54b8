"""Locks between processes. The system lifts each when its process ends, however it ends."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from storage.disk import make_folder, writing
from storage.history.runs import history_folder


def claim(data_dir: Path, run: str) -> BinaryIO:
    """Mark a run as being written, for as long as the returned file is open."""
    file = _open(_claim_path(data_dir, run))
    while not _try_lock(file):  # someone is only looking
        time.sleep(0.01)
    return file


def is_claimed(data_dir: Path, run: str) -> bool:
    with suppress(FileNotFoundError), _claim_path(data_dir, run).open("rb") as file:
        return not _try_lock(file, shared=True)
    return False


def was_claimed(data_dir: Path, run: str) -> bool:
    """Whether a run has been written, or is being written, and has not been dealt with since."""
    return _claim_path(data_dir, run).exists()


def claims(data_dir: Path) -> list[str]:
    """The runs for which `was_claimed` holds."""
    with suppress(FileNotFoundError):
        return sorted(os.listdir(history_folder(data_dir) / "untidy"))
    return []


def clear_claim(data_dir: Path, run: str) -> None:
    with suppress(OSError):
        _claim_path(data_dir, run).unlink()


@contextmanager
def upkeep_lock(data_dir: Path, *, wait: bool) -> Iterator[bool]:
    """The right to change the catalogue. Gives whether it was had. No query and no flush ever waits for it."""
    with _open(history_folder(data_dir) / "upkeep.lock") as file:
        while not (locked := _try_lock(file)) and wait:
            time.sleep(0.01)
        yield locked


def keep_replaced_files(data_dir: Path) -> Callable[[], None]:
    """Have replaced files wait out their grace, because queries may be under way, until the result is called."""
    if sys.platform == "win32":
        return lambda: None
    import fcntl

    descriptor = os.open(history_folder(data_dir), os.O_RDONLY)
    with suppress(OSError):  # a file system with no locks
        fcntl.flock(descriptor, fcntl.LOCK_SH)
    return lambda: os.close(descriptor)


def may_be_read(data_dir: Path) -> bool:
    """Whether anyone has called `keep_replaced_files`. Windows can't tell."""
    if sys.platform == "win32":
        return True
    descriptor = os.open(history_folder(data_dir), os.O_RDONLY)
    try:
        return not _try_lock(descriptor)
    finally:
        os.close(descriptor)


def _claim_path(data_dir: Path, run: str) -> Path:
    return history_folder(data_dir) / "untidy" / run


def _open(path: Path) -> BinaryIO:
    with writing(path):
        make_folder(path.parent)
        return open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))


def _try_lock(file: BinaryIO | int, *, shared: bool = False) -> bool:
    descriptor = file if isinstance(file, int) else file.fileno()
    with suppress(BlockingIOError, PermissionError):
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        return True
    return False
