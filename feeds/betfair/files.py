"""Betfair's historic files and captures of its stream: one message a line."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Final

import msgspec
from msgspec import Struct

from feeds.betfair.decoder import BetfairDecoder
from feeds.betfair.exchange import Exchange
from feeds.betfair.wire import BAD_MESSAGE, MAX_LINE_BYTES, Message, Time, decode_message
from feeds.files.merging import merge
from feeds.files.sources import BLOCK_BYTES, Scratch, Source, Unreadable, read_blocks
from models.events import SECOND_NS, Damage, Event, Tick

MILLISECOND_NS: Final = 1_000_000
_SIGNATURE: Final = re.compile(rb'^\s*\{.{0,400}?"(op"\s*:\s*"(mc|connection|status)|mc"\s*:\s*\[)', re.MULTILINE)
_BOM: Final = b"\xef\xbb\xbf"


class BetfairFile(Struct, frozen=True):
    """Messages in time order, and the ids of the events and markets that they speak of."""

    source: Source
    start_ns: int
    ids: frozenset[str]
    first_line: int = 1


class _Event(Struct, gc=False, rename="camel"):
    event_id: str | int | None = None


class _Change(Struct, gc=False, rename="camel"):
    id: str
    market_definition: _Event | None = None


class _Outline(Struct, gc=False):
    pt: Time | None = None
    mc: list[_Change] | None = None


_decode_outline: Final = msgspec.json.Decoder(_Outline, strict=False).decode


def is_betfair(head: bytes) -> bool:
    return bool(_SIGNATURE.search(head.removeprefix(_BOM)))


def survey(source: Source, scratch: Scratch) -> list[BetfairFile]:
    """Find what a file holds. Files that were joined end to end are split again, so that they can merge by time.

    A file named after its market, or after the event of its markets, is taken at its word and read no further.
    """
    runs: list[tuple[int, int, int, set[str]]] = []  # byte offset, line, start and ids
    named = set(re.findall(r"(?:1\.)?\d{6,}", os.path.basename(source.name)))
    offset = latest = 0
    try:
        for number, line in enumerate(_lines(source, 1 << 14), 1):
            offset += len(line) + 1
            try:
                message = _decode_outline(line)
            except BAD_MESSAGE:
                continue
            if not message.pt or not message.mc:
                continue
            defined = [change.market_definition for change in message.mc if change.market_definition]
            if not runs or (defined and message.pt < latest - 1000):
                runs.append((offset - len(line) - 1 if runs else 0, number if runs else 1, message.pt, set()))
            ids = runs[-1][3]
            ids.update(
                [change.id for change in message.mc], [str(event.event_id) for event in defined if event.event_id]
            )
            if not latest and defined and named & (ids if len(message.mc) > 1 else {message.mc[0].id}):
                break
            latest = message.pt
    except Unreadable:
        pass  # reported when the file is played
    if len(runs) < 2:
        return [BetfairFile(source, runs[0][2] * MILLISECOND_NS if runs else 0, frozenset(runs[0][3] if runs else ()))]
    whole = scratch.keep(source.name, read_blocks(source))
    ends = [run[0] for run in runs[1:]] + [whole.size]
    return [
        BetfairFile(
            Source(source.name, whole.path, end - at, whole.offset + at), pt * MILLISECOND_NS, frozenset(ids), line
        )
        for (at, line, pt, ids), end in zip(runs, ends, strict=True)
    ]


def read_betfair(files: Sequence[BetfairFile], pool: str | None = None) -> Iterator[Tick]:
    """Play files together. Messages with one publish time make one tick, and a market in two files is heard once."""
    exchange = Exchange(pool)
    streams = [(file.start_ns, _messages(file, exchange)) for file in files]
    tick: list[Event] = []
    tick_ns = 0
    for ts_ns, decoder, line, message in merge(streams, itemgetter(0)):
        if ts_ns != tick_ns or len(tick) > 10_000:
            tick_ns = ts_ns
            if tick:
                yield tick
                tick = []
        if isinstance(message, Damage):
            tick.append(message)
        else:
            decoder.line = line
            tick += decoder.apply(message, ts_ns)
    if tick:
        yield tick


def _messages(file: BetfairFile, exchange: Exchange) -> Iterator[tuple[int, BetfairDecoder, int, Message | Damage]]:
    name = file.source.name
    decoder = BetfairDecoder(name, exchange)
    now_ns, number = file.start_ns, file.first_line - 1
    try:
        for number, line in enumerate(_lines(file.source), file.first_line):
            try:
                message = decode_message(line)
            except BAD_MESSAGE as error:
                if line.strip():
                    cause = "a line is cut short" if "truncated" in str(error) else "not a Betfair message"
                    yield now_ns, decoder, number, Damage(now_ns, name, number, cause, str(error))
                continue
            if message.pt:
                ts_ns = message.pt * MILLISECOND_NS
                if ts_ns >= now_ns:
                    now_ns = ts_ns
                elif now_ns - ts_ns > SECOND_NS and message.mc:
                    detail = "played at the latest time so far"
                    yield now_ns, decoder, number, Damage(now_ns, name, number, "time runs backwards", detail)
            elif message.op is None and message.mc is None:
                yield now_ns, decoder, number, Damage(now_ns, name, number, "not a Betfair message", "no op")
            yield now_ns, decoder, number, message
    except Unreadable as error:
        yield now_ns, decoder, number, Damage(now_ns, name, number + 1, error.cause)
    decoder.ended = True


def _lines(source: Source, block_bytes: int = BLOCK_BYTES) -> Iterator[bytes]:
    return chain.from_iterable(_line_batches(source, block_bytes))


def _line_batches(source: Source, block_bytes: int) -> Iterator[list[bytes]]:
    tail = bytearray()
    for block in read_blocks(source, block_bytes):
        *lines, rest = (block if not block.startswith(_BOM) else b"   " + block[3:]).split(b"\n")
        if lines:
            lines[0] = bytes(tail) + lines[0]
            tail.clear()
            yield lines
        tail += rest
        if len(tail) > MAX_LINE_BYTES:
            raise Unreadable(source.name, f"a line is longer than {MAX_LINE_BYTES >> 20} MB")
    if tail:
        yield [bytes(tail)]
