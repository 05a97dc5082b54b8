"""Watches a file for the lines that are added to it."""

import os
from typing import Final

from models.errors import InputError
from models.events import Frame

FEED: Final = "opinions"
MOST_BYTES: Final = 1 << 18  # in one frame, and so in one line
_CHECKED_BYTES: Final = 4096


class Follower:
    """Call `read` often. A file that is replaced or written afresh is read again from its first line."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(path)
        if not os.path.isdir(os.path.dirname(self.path)) or (os.path.exists(path) and not os.path.isfile(path)):
            raise InputError(f"--opinions {os.fspath(path)}: not a file, nor the name for one in a folder that exists")
        self._offset = 0
        self._line = 1
        self._last_read = b""  # the bytes just before the offset
        self._stamp = (0, 0, 0)  # the file's inode, time of change and size, when there was nothing more to read

    def read(self, now_ns: int) -> Frame | None:
        """The whole lines that are new, with the number of the first as the frame's channel."""
        try:
            found = os.stat(self.path)
            if (stamp := (found.st_ino, found.st_mtime_ns, found.st_size)) == self._stamp:
                return None
            with open(self.path, "rb") as file:
                file.seek(self._offset - len(self._last_read))
                rewritten = stamp[2] == self._stamp[2] == self._offset
                if file.read(len(self._last_read)) != self._last_read or rewritten:
                    self._offset, self._line, self._last_read = file.seek(0), 1, b""
                block = file.read(MOST_BYTES)
        except OSError:  # it is not there yet, or is being replaced
            return None
        self._stamp = stamp if len(block) < MOST_BYTES else (0, 0, 0)
        lines = block[: block.rfind(b"\n") + 1] or (block if len(block) == MOST_BYTES else b"")
        if not lines:
            return None
        frame = Frame(now_ns, FEED, str(self._line), lines)
        self._offset += len(lines)
        self._line += lines.count(b"\n")
        self._last_read = (self._last_read + lines)[-_CHECKED_BYTES:]
        return frame
