"""Every change that the user has made to a real bet, in order: the edit trail, and how a recorder hears of changes.

A change is committed here first and then copied to the history, so after a crash the copy is simply made again.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Final, Literal

import msgspec
from msgspec import Struct

from models.rows import BetRow, Rows
from storage.disk import StorageError, check_format, create
from storage.history import HistoryWriter

FILE: Final = "bets.sqlite"
FORMAT: Final = 1
_WAIT_S: Final = 60.0  # for another command to finish its change
_SCHEMA: Final = """CREATE TABLE IF NOT EXISTS changes (
    number INTEGER PRIMARY KEY, bet TEXT NOT NULL, change TEXT NOT NULL, copied INTEGER NOT NULL DEFAULT 0)"""

Action = Literal["added", "edited", "moved", "settled", "deleted"]  # moved: taken off one game, to go on another


class BetChange(Struct, frozen=True):
    """One step in a bet's trail."""

    ts_ns: int
    action: Action
    row: BetRow  # the bet as the change left it
    slip: dict[str, Any] = {}  # and as the user gave it


class BetLog:
    """The log, locked against other changes. `changing` opens it."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def trail(self, bet: str) -> list[BetChange]:
        return [change for _, change in _changes(self._database, "bet = ?", bet)]

    def ids(self) -> set[str]:
        """Every id that was ever given, deleted bets' too."""
        return {bet for (bet,) in self._database.execute("SELECT DISTINCT bet FROM changes")}

    def append(self, changes: Sequence[BetChange]) -> None:
        values = [(change.row.bet, msgspec.json.encode(change).decode()) for change in changes]
        for _, text in values:  # a change that could not be read back would block every later one
            msgspec.json.decode(text, type=BetChange)
        self._database.executemany("INSERT INTO changes (bet, change) VALUES (?, ?)", values)


@contextmanager
def changing(data_dir: Path) -> Iterator[BetLog]:
    """What is appended inside is kept all or none, and is in the history by the end. So is every earlier change."""
    with _opened(data_dir) as database:
        with _locked(database):
            _copy_to_history(database, data_dir)
            yield BetLog(database)
        try:
            with _locked(database):
                _copy_to_history(database, data_dir)
        except StorageError as error:
            raise StorageError(f"the change is saved, so don't repeat it, but is not in the history: {error}") from None


def has_bets(data_dir: Path) -> bool:
    """Whether the folder has a log."""
    return (data_dir / FILE).exists()


def catch_up(data_dir: Path) -> int:
    """Bring the history up to date with the log, and return the number of its last change."""
    if not has_bets(data_dir):
        return 0
    with _opened(data_dir) as database, _locked(database):
        _copy_to_history(database, data_dir)
        return int(database.execute("SELECT coalesce(max(number), 0) FROM changes").fetchone()[0])


def changes_after(data_dir: Path, number: int) -> list[tuple[int, BetChange]]:
    """The later changes, each with its own number."""
    if not has_bets(data_dir):
        return []
    with _opened(data_dir) as database:
        return _changes(database, "number > ?", number) if _format(database) else []


@contextmanager
def _opened(data_dir: Path) -> Iterator[sqlite3.Connection]:
    path = data_dir / FILE
    try:
        with suppress(FileExistsError):
            create(path).close()  # so that only the user can read it
        with closing(sqlite3.connect(path, timeout=_WAIT_S, isolation_level=None)) as database:
            check_format(path, _format(database), FORMAT)
            yield database
    except (sqlite3.Error, msgspec.DecodeError) as error:
        raise StorageError(f"{path}: cannot read or write the trail of your bets: {error}") from error


@contextmanager
def _locked(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        if not _format(database):
            database.execute(_SCHEMA)
            database.execute(f"PRAGMA user_version = {FORMAT}")
        yield


def _format(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _changes(database: sqlite3.Connection, where: str, *values: object) -> list[tuple[int, BetChange]]:
    found = database.execute(f"SELECT number, change FROM changes WHERE {where} ORDER BY number", values)
    return [(number, msgspec.json.decode(change, type=BetChange)) for number, change in found]


def _copy_to_history(database: sqlite3.Connection, data_dir: Path) -> None:
    if rows := [change.row for _, change in _changes(database, "NOT copied")]:
        write_bets(data_dir, rows)
        database.execute("UPDATE changes SET copied = 1 WHERE NOT copied")


def write_bets(data_dir: Path, rows: list[BetRow]) -> None:
    """Put real bets in the history as they now stand."""
    with HistoryWriter(data_dir, live=True) as history:
        history.write(Rows(bets=rows))
