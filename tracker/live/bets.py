"""Lets a recorder hear of real bets that other programs store while it runs."""

from contextlib import suppress
from pathlib import Path

from models.events import BetStored
from storage.bets import catch_up, changes_after
from storage.disk import StorageError


class BetChanges:
    """Make one before reading the open bets, so that no change falls between the two.

    Recording never depends on the bets: a trail that can't be read gives no news, and `inplay bet` says why.
    """

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._last = 0
        with suppress(StorageError, OSError):
            self._last = catch_up(data_dir)

    def news(self) -> list[BetStored]:
        """The changes since the last call. It reads the disk."""
        with suppress(StorageError, OSError):
            if changes := changes_after(self._data_dir, self._last):
                self._last = changes[-1][0]
                return [BetStored(change.ts_ns, change.row) for _, change in changes]
        return []
