"""Writing files so that a crash or a full disk leaves the old file or the new one, and only the user can read them."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from models.errors import InplayError


class StorageError(InplayError):
    """The data folder can't be written, or holds something that this version can't read."""


class DamageError(StorageError):
    """A stored file is missing or can't be read. The rest of the data folder may be sound."""


def tell(message: str) -> None:
    """Say on standard error what a reader of the data folder should know, such as that a file was left out."""
    print(f"inplay: {message}", file=sys.stderr)


def check_format(path: Path, found: int, known: int) -> None:
    if found > known:
        raise StorageError(f"{path}: written in format {found}, and this inplay reads up to {known}; upgrade inplay")


def unique_name() -> str:
    """A name that sorts by when it was made, in UTC."""
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    return f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime(seconds))}.{nanoseconds // 1000:06}-{os.urandom(3).hex()}"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into one line that names the file and the cause."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror or error}; what was stored is intact") from error


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def create(path: Path) -> BinaryIO:
    """Open a new, private, unbuffered file."""
    make_folder(path.parent)
    return open(path, "xb", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))


def write_through(file: BinaryIO, data: bytes) -> None:
    """Write all of `data`, and wait until it is on the disk."""
    left = memoryview(data)
    while left:
        left = left[file.write(left) :]
    os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make new names in a folder last through a power cut, on systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def publish(path: Path, data: bytes, *, sync_name: bool = True) -> None:
    """Make `path` hold `data`, all at once. Without `sync_name`, the caller is to call `sync_folder`."""
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    with writing(path):
        try:
            with create(draft) as file:
                write_through(file, data)
            _replace(draft, path)
        except BaseException:
            with suppress(OSError):
                draft.unlink()
            raise
    if sync_name:
        sync_folder(path.parent)


def _replace(draft: Path, path: Path) -> None:
    for _ in range(50):
        with suppress(PermissionError):  # Windows refuses while a query is reading the old file
            return os.replace(draft, path)
        time.sleep(0.02)
    return os.replace(draft, path)
