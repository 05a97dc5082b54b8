"""The bytes of a file or of an archive's member, decompressed, with no file left open between reads."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import weakref
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, Final

from msgspec import Struct

from models.errors import InplayError, InputError

BLOCK_BYTES: Final = 1 << 18
ENCODING_BYTES: Final = 1 << 20
SCRATCH_PREFIX: Final = "inplay-unpacked-"
MAX_EXPANSION: Final = 250  # real recordings expand by 5 to 40 times
FREE_EXPANSION_BYTES: Final = 32 << 20


class Unreadable(InputError):
    """A file can't be read beyond some point. What came before it is good."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.cause = cause

    def __str__(self) -> str:
        return ": ".join(self.args)

    @classmethod
    def too_large(cls, source: "Source") -> "Unreadable":
        return cls(source.name, f"expands to more than {MAX_EXPANSION} times its size")


class Source(Struct, frozen=True):
    """A stretch of a file on disk. Its size is fixed, so a file that is still growing reads the same every time."""

    name: str  # as the user knows it
    path: str
    size: int
    offset: int = 0
    scratch: "Scratch | None" = None  # the temporary file that it is in, which lasts as long as this does

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> "Source":
        name = os.fspath(path)
        if not os.path.isfile(name):
            raise InputError(f"{name}: {'not an ordinary file' if os.path.exists(name) else 'no such file'}")
        return cls(name, os.path.abspath(name), os.path.getsize(name))

    def stretch(self, start: int, end: int, name: str = "") -> "Source":
        return Source(name or self.name, self.path, min(end, self.size) - start, self.offset + start, self.scratch)


class Stretch(io.RawIOBase):
    """A source as a raw stream. It opens the file for each read, so thousands can be in use at once."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._source.size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self._source.size - self._position)
        if wanted <= 0:
            return 0
        with open(self._source.path, "rb", buffering=0) as file:
            file.seek(self._source.offset + self._position)
            count = file.readinto(memoryview(buffer)[:wanted])
        self._position += count
        return count


class Scratch:
    """One temporary file for what can't be read in place, such as the members of a compressed archive.

    Other processes can read it by its path. Where the system allows, and no `folder` is asked for, it has no name on
    disk, so even a killed run leaves nothing. Otherwise the next run removes what a killed one left.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._folder = folder
        self._path = ""
        self.faults: list[Unreadable] = []

    def __reduce__(self) -> tuple[type["Scratch"], tuple[()]]:
        """Another process reads the file, but does not own it."""
        return Scratch, ()

    def keep(self, name: str, blocks: Iterable[bytes]) -> Source:
        """Store the blocks. If they end in `Unreadable`, the rest is kept and the error is added to `faults`."""
        self._path = self._path or self._create()
        try:
            with open(self._path, "ab") as file:
                start = file.tell()
                try:
                    file.writelines(blocks)
                except Unreadable as error:
                    self.faults.append(error)
                return Source(name, self._path, file.tell() - start, start, self)
        except OSError as error:
            remedy = "free some space in the temporary folder, or set TMPDIR to another"
            raise InplayError(f"{name}: can't keep a working copy ({error.strerror}): {remedy}") from None

    def _create(self) -> str:
        import tempfile

        folder = self._folder or tempfile.gettempdir()
        os.makedirs(folder, exist_ok=True)
        handle, path = tempfile.mkstemp(prefix=SCRATCH_PREFIX, dir=folder)
        weakref.finalize(self, os.close, handle)
        if not self._folder and os.path.exists(unnamed := f"/proc/{os.getpid()}/fd/{handle}"):
            os.unlink(path)
            return unnamed
        _remove_left_over(folder, handle)
        weakref.finalize(self, _remove_own, path, os.getpid())
        return path


def _remove_own(path: str, owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError):
            os.unlink(path)


def _remove_left_over(folder: str | os.PathLike[str], own: int) -> None:
    """Lock this run's scratch file, and remove those that nobody has locked. Windows won't remove one that is open."""
    if os.name == "posix":
        import fcntl

        fcntl.flock(own, fcntl.LOCK_EX)
    for entry in os.scandir(folder):
        if entry.name.startswith(SCRATCH_PREFIX):
            with suppress(OSError):
                with open(entry.path, "rb") as file:
                    if os.name == "posix":
                        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if entry.stat().st_size:  # an empty one may be another run's, about to be locked
                    os.unlink(entry.path)


def expansion_limit(source: Source) -> int:
    return max(FREE_EXPANSION_BYTES, MAX_EXPANSION * source.size)


def read_blocks(source: Source, block_bytes: int = BLOCK_BYTES) -> Iterator[bytes]:
    """Yield the content in blocks of `block_bytes`, undoing gzip, bzip2 or xz whatever the file is called.

    Raises `Unreadable` after the last good byte of a file that is cut short, corrupt or expands beyond the limit.
    """
    limit = expansion_limit(source)
    block = bytearray()
    cause = None
    try:
        with io.BufferedReader(Stretch(source), max(1, min(source.size, 1 << 16))) as raw, _decompress(raw) as stream:
            while piece := stream.read1(block_bytes - len(block)):
                block += piece
                limit -= len(piece)
                if limit < 0:
                    cause = Unreadable.too_large(source).cause
                    break
                if len(block) == block_bytes:
                    yield bytes(block)
                    block.clear()
    except EOFError:
        cause = "the compressed file is cut short"
    except (OSError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or "the compressed data is corrupt"
    if block:  # after the decompressor is freed: a small file then holds no more memory than its text
        yield bytes(block)
    if cause:
        raise Unreadable(source.name, cause)


def _decompress(raw: "io.BufferedReader[Stretch]") -> io.BufferedIOBase:
    magic = raw.peek(6)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=raw)
    if magic.startswith(b"BZh"):
        return bz2.BZ2File(raw)
    return lzma.LZMAFile(raw) if magic.startswith(b"\xfd7zXZ\x00") else raw


def read_bytes(source: Source, stretches: Sequence[int]) -> bytearray:
    """Raw bytes from a scratch file. `stretches` has the start and then the end of each piece."""
    with open(source.path, "rb") as file:
        pieces = []
        for start, end in zip(stretches[::2], stretches[1::2], strict=True):
            file.seek(source.offset + start)
            pieces.append(file.read(end - start))
    return bytearray().join(pieces)


def read_text(source: Source) -> Iterator[str]:
    """Yield the content as text, in blocks. Its encoding is that of its first megabyte."""
    from charset_normalizer import from_bytes

    blocks = read_blocks(source, ENCODING_BYTES)
    head = next(blocks, b"")
    whole_characters = head if len(head) < ENCODING_BYTES else head.rstrip(bytes(range(128, 256)))
    match = from_bytes(whole_characters, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None:
        raise Unreadable(source.name, "not text in UTF-8, UTF-16 or Windows-1252")
    pieces = (
        block[at : at + BLOCK_BYTES] for block in chain([head], blocks) for at in range(0, len(block), BLOCK_BYTES)
    )
    for text in codecs.iterdecode(pieces, match.encoding, "replace"):
        yield text.removeprefix("\ufeff")
