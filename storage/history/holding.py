"""Which of a run's new rows queries may see at once, and which must wait for its end because another run has them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from models.rows import USER, Rows
from storage.disk import StorageError
from storage.history import locks
from storage.history.coverage import LIVE_SILENCE_S
from storage.history.overlap import RECORDERS_APART_US
from storage.history.runs import FEEDS, OPEN_MANIFEST, Manifest, Run, read_json, run_folder
from storage.history.schema import GAME_TABLES, TABLES
from storage.history.upkeep import stored_runs

Tables = dict[str, Sequence[Any]]


class Rival(NamedTuple):
    """What an earlier recorder has of a game."""

    since_ns: int
    venues: tuple[str, ...]


class Holdback:
    """A replay holds back each game whose id is taken. A recorder holds back what an earlier one is recording."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._taken: set[str] | None = None

    def split(self, run: Run, rows: Rows) -> tuple[Tables, Tables]:
        """The rows to show, and those to hold back."""
        shown: Tables = {table: getattr(rows, table) for table in TABLES}
        held: Tables = {}
        rivals = self._recorded_by_others(run) if run.live else dict.fromkeys(self._taken_ids(run) & run.games.keys())
        for table in GAME_TABLES if rivals.keys() - {FEEDS} else ():
            waits = [row.game in rivals and _is_covered(row, rivals[row.game]) for row in shown[table]]
            held[table] = [row for row, wait in zip(shown[table], waits, strict=True) if wait]
            shown[table] = [row for row, wait in zip(shown[table], waits, strict=True) if not wait]
        if FEEDS in rivals and not run.live:
            held["feeds"], shown["feeds"] = shown["feeds"], []
        return shown, held

    def _taken_ids(self, run: Run) -> set[str]:
        if self._taken is None:
            self._taken = {game for other in stored_runs(self._data_dir) for game in other.games}
        self._taken.update(game for other in self._going_on(run) for game in other.games)
        return self._taken

    def _recorded_by_others(self, run: Run) -> dict[str, Rival | None]:
        """The games of each earlier recorder that is still running and hearing its feeds."""
        found: dict[str, Rival | None] = {}
        for other in self._going_on(run):
            if other.live and other.heard_us and run.latest_us - other.heard_us[-1][1] < LIVE_SILENCE_S * 10**6:
                for name, game in other.games.items():
                    found.setdefault(name, Rival(game.first_ns - RECORDERS_APART_US * 1000, game.venues))
        return found

    def _going_on(self, run: Run) -> list[Run]:
        found = []
        for name in locks.claims(self._data_dir):
            with suppress(StorageError, OSError):
                if name < run.run and locks.is_claimed(self._data_dir, name):
                    found.append(read_json(run_folder(self._data_dir, name) / OPEN_MANIFEST, Manifest).runs[0])
        return found


def _is_covered(row: Any, rival: Rival | None) -> bool:
    if rival is None:
        return True
    if getattr(row, "ground", None) == USER or row.ts_ns < rival.since_ns:
        return False
    return not hasattr(row, "venue") or row.venue in rival.venues
