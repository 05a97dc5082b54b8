"""A journal as the engine sees it: the settings of its run, then its ticks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

import msgspec
from msgspec import Struct

from models.errors import InputError
from models.events import Damage, Frame, Tick
from storage.disk import check_format
from storage.journal import read_journal
from tracker.engine import EngineSetup
from tracker.live.joiner import Joiner
from tracker.live.matching import KnownGame
from tracker.live.pipeline import Pipeline

FORMAT: Final = 1


class _Versioned(Struct, frozen=True):
    format: int


class RecordedStrategy(Struct, frozen=True):
    """A strategy that ran, as text for a person to read. A journal may come from anyone, so it is never executed."""

    ground: str
    source: str
    parameters: dict[str, Any]


class Header(_Versioned, frozen=True):
    """All that shapes a run's rows, besides its frames."""

    setup: EngineSetup
    known: list[KnownGame]
    strategies: tuple[RecordedStrategy, ...] = ()

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    def new_pipeline(self) -> Pipeline:
        return Pipeline(Joiner(self.setup.aliases, self.known, self.setup.unsettled_games))


def open_journal(path: Path) -> tuple[EngineSetup, Iterator[Tick]]:
    header, frames = read_recording(path)
    return header.setup, _ticks(header.new_pipeline(), frames)


def read_recording(path: Path) -> tuple[Header, Iterator[Frame | Damage]]:
    data, frames = read_journal(path)
    try:
        check_format(path, msgspec.msgpack.decode(data, type=_Versioned).format, FORMAT)
        header = msgspec.msgpack.decode(data, type=Header)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: the journal's header is not that of a recording: {error}") from None
    return header, frames


def _ticks(pipeline: Pipeline, frames: Iterator[Frame | Damage]) -> Iterator[Tick]:
    for frame in frames:
        if tick := [frame] if isinstance(frame, Damage) else pipeline.tick(frame):
            yield tick
