"""A short journal of what the feeds sent during `inplay doctor`, for a bug report."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

from feeds.live.clock import Clock
from models.errors import InputError
from models.events import Frame
from models.teams import Aliases
from storage.disk import publish
from storage.journal import JournalWriter
from tracker.engine import EngineSetup
from tracker.live.pipeline import OWN, TIMER
from tracker.live.recording import FORMAT, Header

CAPTURE_S: Final = 30.0
MAX_CAPTURE_BYTES: Final = 100 << 20  # of messages; the file is compressed


class Capture:
    """Collects frames, whose secrets their links have already hidden. It has none of the user's bets or amounts."""

    def __init__(self, path: Path, aliases: Aliases) -> None:
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"--capture needs the name of a file in a folder that exists, not {path}")
        self.path = path
        self.frames: list[Frame] = []
        self._setup = EngineSetup(aliases={name: tuple(others) for name, others in aliases.items()})
        self._bytes = 0

    @property
    def full(self) -> bool:
        return self._bytes > MAX_CAPTURE_BYTES

    def add(self, frame: Frame) -> None:
        if not self.full:
            self.frames.append(frame)
            self._bytes += len(frame.payload)

    async def keep_time(self, clock: Clock) -> None:
        """Mark each second, as a recording does."""
        while True:
            await clock.sleep(1.0)
            self.add(Frame(clock.now_ns(), OWN, TIMER, b""))

    def save(self) -> None:
        with TemporaryDirectory() as folder:
            with JournalWriter(Path(folder), Header(FORMAT, self._setup, []).encode()) as journal:
                for frame in self.frames:
                    journal.append(frame)
            publish(self.path, journal.path.read_bytes())
