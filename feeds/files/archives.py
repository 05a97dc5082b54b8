"""The files inside folders and archives. An archive is known by its content, not by its name."""

import io
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Final

from feeds.files.sources import BLOCK_BYTES, Scratch, Source, Stretch, Unreadable, expansion_limit, read_blocks

HEAD_BYTES: Final = 1 << 14
MAX_NESTING: Final = 2


def head_of(source: Source) -> bytes:
    """The start of the decompressed content. Raises `Unreadable` if there is none to be had."""
    return next(read_blocks(source, HEAD_BYTES), b"")


def files_in(folder: str, warn: Callable[[str], None]) -> Iterator[str]:
    """Every file below a folder that is not hidden, in order of name."""
    for root, folders, names in os.walk(folder, onerror=lambda error: warn(f"{error.filename}: {error.strerror}")):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        yield from (os.path.join(root, name) for name in sorted(names) if not _is_hidden(name))


def is_archive(head: bytes) -> bool:
    return head[257:262] == b"ustar" or (head.startswith(b"PK\x03\x04") and not _is_workbook(head))


def members(archive: Source, head: bytes, scratch: Scratch) -> list[Source]:
    """An archive's files, in order of name. Damage to the archive is added to `scratch.faults`."""
    found = _zip_members(archive, scratch) if head.startswith(b"PK") else _tar_members(archive, head, scratch)
    return sorted(found, key=lambda source: source.name)


def _is_hidden(name: str) -> bool:
    return any((part.startswith(".") and part.strip(".")) or part == "__MACOSX" for part in name.split("/"))


def _is_workbook(head: bytes) -> bool:
    return any(name in head for name in (b"[Content_Types].xml", b"xl/worksheets/", b"docProps/", b"opendocument"))


def _tar_members(archive: Source, head: bytes, scratch: Scratch) -> Iterator[Source]:
    import tarfile

    if Stretch(archive).read(len(head)) != head:  # compressed as a whole, so its members can't be read in place
        archive = scratch.keep(archive.name, read_blocks(archive))
    try:
        with tarfile.open(fileobj=io.BufferedReader(Stretch(archive)), mode="r:") as tar:
            for member in tar:
                if member.isreg() and not member.issparse() and not _is_hidden(member.name):
                    name = f"{archive.name}/{member.name.removeprefix('./')}"
                    yield archive.stretch(member.offset_data, member.offset_data + member.size, name)
            closing = archive.stretch(tar.offset, tar.offset + tarfile.BLOCKSIZE)
            if Stretch(closing).read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError  # tarfile takes a bad or missing header for the end
    except (tarfile.TarError, ValueError, OverflowError):
        scratch.faults.append(Unreadable(archive.name, "the archive is cut short or damaged"))


def _zip_members(archive: Source, scratch: Scratch) -> Iterator[Source]:
    import lzma
    import zipfile
    import zlib

    broken = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError, OSError)

    def blocks(packed: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Iterator[bytes]:
        try:
            with packed.open(member) as file:
                yield from iter(partial(file.read, BLOCK_BYTES), b"")
        except broken:
            raise Unreadable(name, "damaged or encrypted") from None

    try:
        packed = zipfile.ZipFile(io.BufferedReader(Stretch(archive)))
    except broken:
        raise Unreadable(archive.name, "the archive is cut short or damaged") from None
    with packed:
        if sum(member.file_size for member in packed.infolist()) > expansion_limit(archive):
            raise Unreadable.too_large(archive)
        for member in packed.infolist():
            if not member.filename.endswith("/") and not _is_hidden(member.filename):
                name = f"{archive.name}/{member.filename}"
                yield scratch.keep(name, blocks(packed, member, name))
