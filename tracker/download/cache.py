"""The replies that a download has had, so that none is asked for twice."""

from hashlib import blake2b
from pathlib import Path

import zstandard

from storage.disk import publish


class ReplyCache:
    """One feed's, a compressed file each. Deleting any of them costs only a request."""

    def __init__(self, data_dir: Path, feed: str) -> None:
        self._folder = Path(data_dir, "replies", feed)

    def read(self, key: str, written_after_ns: int) -> bytes | None:
        path = self._path(key)
        try:
            return zstandard.decompress(path.read_bytes()) if path.stat().st_mtime_ns >= written_after_ns else None
        except (OSError, zstandard.ZstdError):
            return None

    def keep(self, key: str, data: bytes) -> None:
        publish(self._path(key), zstandard.ZstdCompressor(write_checksum=True).compress(data), sync_name=False)

    def _path(self, key: str) -> Path:
        name = blake2b(key.encode(), digest_size=16).hexdigest()
        return self._folder / name[:2] / f"{name}.zst"
