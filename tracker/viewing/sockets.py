"""Where recorders listen: a Unix socket each, in a folder of the data folder that only the user can enter."""

import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

from models.errors import InplayError
from storage.disk import make_folder

FOLDER: Final = "recorders"
LONGEST_ADDRESS: Final = 100  # bytes; systems allow 104 or 108
CONNECT_S: Final = 2.0


class NoRecorder(InplayError):
    """There is nothing to attach to."""


def listen(data_dir: Path) -> tuple[socket.socket, Path]:
    """A listening socket for this process, and its path, which the caller is to remove."""
    folder = data_dir / FOLDER
    make_folder(folder)
    _check_private(folder)
    for path in _paths(folder):
        with suppress(OSError):
            try:
                _connect(path).close()
            except ConnectionRefusedError:  # left by a recorder that was killed
                path.unlink()
    path = folder / f"{os.getpid()}-{os.urandom(2).hex()}.sock"
    draft, listener = path.with_suffix(".new"), socket.socket(socket.AF_UNIX)
    try:
        with _address(draft) as address:
            listener.bind(address)
        draft.chmod(0o600)
        listener.listen()
        draft.rename(path)  # only now, or another recorder could take it for a dead one
    except BaseException:
        listener.close()
        raise
    return listener, path


def connect(data_dir: Path, pid: int | None = None) -> socket.socket:
    """To the recorder with this process id, or else to the one that started last."""
    folder = data_dir / FOLDER
    if folder.is_dir():
        _check_private(folder)
        for path in _paths(folder):
            if pid is None or path.name.startswith(f"{pid}-"):
                with suppress(OSError):
                    return _connect(path)
    which = "no recorder" if pid is None else f"no recorder with the process id {pid}"
    raise NoRecorder(f"{which} is running on {data_dir}; start one with inplay record, or give its --data-dir")


def _paths(folder: Path) -> list[Path]:
    """The newest first."""
    made_ns = {}
    for path in folder.glob("*.sock"):
        with suppress(FileNotFoundError):
            made_ns[path] = path.stat().st_mtime_ns
    return sorted(made_ns, key=made_ns.__getitem__, reverse=True)


def _connect(path: Path) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(CONNECT_S)
        with _address(path) as address:
            connection.connect(address)
    except BaseException:
        connection.close()
        raise
    return connection


def _check_private(folder: Path) -> None:
    """Each end trusts whatever the other sends, so nobody else may be able to reach or replace a socket."""
    if os.name != "posix":
        raise InplayError("attaching needs Unix sockets, which this system lacks")
    found = folder.lstat()
    if found.st_uid != os.geteuid():
        raise InplayError(f"{folder} belongs to another user; run this as that user")
    if found.st_mode & 0o077 or not stat.S_ISDIR(found.st_mode):
        raise InplayError(f"{folder} must be a folder that only you can open: chmod 700 it")


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """A socket's address is short. On Linux a long path is reached through its open folder."""
    if len(os.fsencode(path)) <= LONGEST_ADDRESS or not os.path.isdir("/proc/self/fd"):
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
