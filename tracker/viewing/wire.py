"""What a recorder and an attached dashboard say to each other.

The recorder sends a line with its version, its whole state, and then an update a few times a second. These are pickles,
each a run of small pieces so that the recorder can handle ticks between them. The dashboard sends lines of JSON.
"""

import asyncio
import io
import pickle
import struct
import time
from collections.abc import Iterable
from importlib.metadata import PackageNotFoundError, version
from typing import Any, Final, NamedTuple, get_args

import msgspec

from models.errors import InputError
from models.rows import Rows
from tracker.alerts.alert import AlertStatus
from tracker.dashboard.source import Command
from tracker.dashboard.state import DashboardState
from tracker.engine.snapshot import Snapshot

SLICE_S: Final = 0.001  # of pickling, between chances for the recorder to handle ticks
_LENGTH: Final = struct.Struct("!Q")
_COMMANDS: Final = {kind.__name__: kind for kind in get_args(Command)}


class Update(NamedTuple):
    """What has happened since the last one."""

    snapshot: Snapshot
    rows: list[Rows]
    alerts: AlertStatus
    problem: str  # why the recorder's engine has stopped, if it has


class Packed(NamedTuple):
    data: bytes
    work_s: float


class _Envelope(msgspec.Struct):
    kind: str
    body: msgspec.Raw


def greeting() -> bytes:
    try:
        return f"inplay {version('inplay-tracker')}\n".encode()
    except PackageNotFoundError:
        return b"inplay\n"


async def pack_update(update: Update) -> Packed:
    return await _pack([*update.snapshot.games.values(), *update.rows, update])


async def pack_state(state: DashboardState) -> Packed:
    """`state` must not change meanwhile."""
    return await _pack([*state.games.values(), *state.histories.values(), state])


async def _pack(pieces: Iterable[object]) -> Packed:
    """The last piece is the message. It holds the others, which by then cost the pickler only a reference each."""
    buffer, work_s = io.BytesIO(), 0.0
    pickler, began_s = pickle.Pickler(buffer, pickle.HIGHEST_PROTOCOL), time.perf_counter()
    for piece in pieces:
        pickler.dump(piece)
        if (spent_s := time.perf_counter() - began_s) > SLICE_S:
            work_s += spent_s
            await asyncio.sleep(0)
            began_s = time.perf_counter()
    return Packed(_LENGTH.pack(buffer.tell()) + buffer.getvalue(), work_s + time.perf_counter() - began_s)


async def read_message(reader: asyncio.StreamReader) -> Any:
    """Raises `asyncio.IncompleteReadError` once the recorder has gone."""
    (length,) = _LENGTH.unpack(await reader.readexactly(_LENGTH.size))
    buffer = io.BytesIO(await reader.readexactly(length))
    unpickler, message = pickle.Unpickler(buffer), None
    while buffer.tell() < length:
        message = unpickler.load()
    return message


def encode_command(command: Command) -> bytes:
    return msgspec.json.encode({"kind": type(command).__name__, "body": command}) + b"\n"


def decode_command(line: bytes) -> Command:
    try:
        envelope = msgspec.json.decode(line, type=_Envelope)
        command: Command = msgspec.json.decode(envelope.body, type=_COMMANDS[envelope.kind])
    except (msgspec.DecodeError, KeyError, UnicodeError) as error:
        raise InputError(f"not a command: {error}") from None
    return command
