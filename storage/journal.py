"""The journal: every frame of a live run as it was received, in one file.

After `MAGIC` and the format version come blocks. Each is a marker, a length and one checksummed zstd frame. The first
holds the header; each of the others holds the frames of one flush, as MessagePack.
"""

import mmap
import os
import struct
import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Final, Self

import msgspec
import zstandard

from models.errors import InputError
from models.events import Damage, Frame
from storage.disk import StorageError, check_format, create, sync_folder, unique_name, write_through, writing

FORMAT: Final = 1
MAGIC: Final = b"inplay journal\n"
FOLDER: Final = "journals"
_SKIPPED: Final = "a damaged block was skipped"
SUFFIX: Final = ".journal"
MAX_PAYLOAD_BYTES: Final = 64 << 20
MAX_BLOCK_BYTES: Final = 80 << 20  # decompressed

_FULL_BLOCK_BYTES: Final = 4 << 20
_MARKER: Final = b"\xf1blk"
_START: Final = struct.Struct(f"<{len(MAGIC)}sH")
_BLOCK: Final = struct.Struct("<4sI")
_FRAMES: Final = msgspec.msgpack.Decoder(list[tuple[int, str, str, bytes]])
_UNREADABLE: Final = (ValueError, struct.error, zstandard.ZstdError, msgspec.DecodeError)


class JournalWriter:
    """Writes a new journal in `data_dir/journals`. One thread may append while another flushes."""

    def __init__(self, data_dir: Path, header: bytes) -> None:
        self.path = Path(data_dir, FOLDER, unique_name() + SUFFIX)
        self._frames: deque[Frame] = deque()
        self._lock = threading.Lock()
        self._compressor = zstandard.ZstdCompressor(level=3, write_checksum=True)
        self._unwritten = _START.pack(MAGIC, FORMAT) + self._block(header)
        self._stored_bytes = 0
        with writing(self.path):
            self._file = create(self.path)
        try:
            self.flush()
        except StorageError:
            self._file.close()
            self.path.unlink()
            raise
        sync_folder(self.path.parent)

    def append(self, frame: Frame) -> None:
        if len(frame.payload) > MAX_PAYLOAD_BYTES:
            raise InputError(f"{frame.feed}: a frame of {len(frame.payload):,} bytes is over the journal's limit")
        self._frames.append(frame)

    def flush(self) -> None:
        """Put what was appended on the disk. After a `StorageError`, the next flush writes it all again."""
        with self._lock, writing(self.path):
            self._unwritten += b"".join(self._take_blocks())
            if self._unwritten:
                self._file.seek(self._stored_bytes)
                write_through(self._file, self._unwritten)
                self._stored_bytes += len(self._unwritten)
                self._unwritten = b""

    def close(self) -> None:
        if not self._file.closed:
            with self._file:
                self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take_blocks(self) -> Iterator[bytes]:
        batch, size = [], 0
        for left in reversed(range(len(self._frames))):
            frame = self._frames.popleft()
            batch.append((frame.ts_ns, frame.feed, frame.channel, frame.payload))
            size += len(frame.payload) + len(frame.channel) + 64
            if size >= _FULL_BLOCK_BYTES or not left:
                yield self._block(msgspec.msgpack.encode(batch))
                batch, size = [], 0

    def _block(self, content: bytes) -> bytes:
        packed = self._compressor.compress(content)
        return _BLOCK.pack(_MARKER, len(packed)) + packed


def journals_in(data_dir: Path) -> list[Path]:
    """Oldest first."""
    return sorted(Path(data_dir, FOLDER).glob(f"*{SUFFIX}"))


def damaged_blocks(path: Path) -> int:
    """Reads a whole journal. An end that is cut off is not counted, since any kill can leave one."""
    return sum(isinstance(entry, Damage) and entry.cause == _SKIPPED for entry in read_journal(path)[1])


def is_journal(path: Path) -> bool:
    if not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_journal(path: Path) -> tuple[bytes, Iterator[Frame | Damage]]:
    """Return the header, and the frames in order with a `Damage` in place of each block that can't be read."""
    if not is_journal(path):
        raise InputError(f"{path}: not an inplay journal")
    with open(path, "rb") as file:
        try:
            check_format(path, _START.unpack(file.read(_START.size))[1], FORMAT)
            return _read_block(file), _read_frames(path, file.tell())
        except _UNREADABLE:
            raise InputError(f"{path}: the journal's header is cut off or damaged") from None


def _read_frames(path: Path, offset: int) -> Iterator[Frame | Damage]:
    ts_ns = 0
    with open(path, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        while 0 <= offset < size:
            file.seek(offset)
            try:
                frames = _FRAMES.decode(_read_block(file))
            except _UNREADABLE:
                with mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) as data:
                    end = data.find(_MARKER, offset + 1)
                cause = "the journal's end is cut off or damaged" if end < 0 else _SKIPPED
                yield Damage(ts_ns, str(path), None, cause, f"at byte {offset}")
            else:
                end = file.tell()
                for fields in frames:
                    ts_ns = fields[0]
                    yield Frame(*fields)
            offset = end


def _read_block(file: BinaryIO) -> bytes:
    marker, length = _BLOCK.unpack(file.read(_BLOCK.size))
    if marker != _MARKER or length > MAX_BLOCK_BYTES:
        raise ValueError("not a block")
    packed = file.read(length)
    if len(packed) < length or not 0 <= zstandard.frame_content_size(packed) <= MAX_BLOCK_BYTES:
        raise ValueError("cut off, or over the limit")
    return zstandard.ZstdDecompressor().decompress(packed, allow_extra_data=False)
