"""Downloaded games on disk: `downloads/LEAGUE/DAY/GAME/`, with a tick file for each venue and one for the scores."""

import gzip
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import Final, NamedTuple

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from feeds.files.ticks import write_ticks
from feeds.past.games import PriceChoice
from models.events import Event, GameListed
from storage.disk import publish, sync_folder, writing

SCORE_LAG_S: Final = 60.0  # how late a replay delivers the plays, unless it is told otherwise
SCORES: Final = "scores"
_NOTES: Final = ".game.json"  # hidden, so that a replay of the folder passes over it


class VenueNotes(Struct, frozen=True):
    """How a venue's file was made."""

    choice: PriceChoice
    missing: int  # contracts that had no prices or result, and are worth asking for again
    winner: str  # the moneyline's selection that was paid in full, if one was


class GameNotes(Struct, frozen=True):
    """What a game's folder holds. It is written last, so it never promises a file that is not there."""

    listing: GameListed
    venues: dict[str, VenueNotes] = field(default_factory=dict)
    plays: str = ""  # the feed that they came from; empty if the scores' file has only the start and the end


class StoredGame(NamedTuple):
    """A downloaded game. Give its `path` to `open_recordings`."""

    path: Path
    day: date  # US Eastern
    notes: GameNotes


def downloads_folder(data_dir: Path) -> Path:
    return Path(data_dir, "downloads")


def stored_games(
    data_dir: Path, leagues: Iterable[str] = (), first: date | None = None, last: date | None = None
) -> list[StoredGame]:
    """The downloaded games of these league keys, or of all, from day `first` to day `last`, in order of their start."""
    games = []
    for league in leagues or ["*"]:
        for folder in downloads_folder(data_dir).glob(f"{league}/*"):
            try:
                day = date.fromisoformat(folder.name)
            except ValueError:
                continue
            if (first or day) <= day <= (last or day):
                paths = (path for path in folder.glob("*") if not path.name.startswith("."))
                games += [StoredGame(path, day, notes) for path in paths if (notes := _read_notes(path))]
    return sorted(games, key=lambda game: (game.notes.listing.start_ns or 0, game.path))


def store_game(data_dir: Path, day: date, notes: GameNotes, files: Mapping[str, Sequence[Event]]) -> None:
    """Write or replace some of a game's files. A new game's folder stays hidden until it is whole."""
    path = downloads_folder(data_dir) / notes.listing.league / str(day) / notes.listing.game
    folder = path if path.is_dir() else path.with_name(f".{path.name}")
    for name, events in files.items():
        publish(_file(folder, name), _tick_file(notes.listing, events), sync_name=False)
    publish(folder / _NOTES, msgspec.json.encode(notes))
    if folder != path:
        with writing(path):
            for left_over in set(folder.glob("*.csv.gz")) - {_file(folder, name) for name in files}:
                left_over.unlink()  # of a killed run with other feeds
            os.replace(folder, path)
        sync_folder(path.parent)


def _file(folder: Path, name: str) -> Path:
    return folder / f"{name}.csv.gz"


def _read_notes(folder: Path) -> GameNotes | None:
    """Less any file that has been deleted, so that the next download makes it again."""
    try:
        notes = msgspec.json.decode((folder / _NOTES).read_bytes(), type=GameNotes)
    except (OSError, msgspec.DecodeError):
        return None
    venues = {venue: made for venue, made in notes.venues.items() if _file(folder, venue).exists()}
    return replace(notes, venues=venues if _file(folder, SCORES).exists() else {})


def _tick_file(listing: GameListed, events: Sequence[Event]) -> bytes:
    listed = [replace(listing, ts_ns=events[0].ts_ns), *events]
    text = io.StringIO()
    write_ticks([list(tick) for _, tick in groupby(listed, lambda event: event.ts_ns)], text, score_lag_s=SCORE_LAG_S)
    return gzip.compress(text.getvalue().encode(), compresslevel=6, mtime=0)
