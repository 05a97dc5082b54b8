"""Betfair's historic files and captures of its stream: one message a line."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, compress, count
from operator import add, itemgetter
from typing import Final

import msgspec
from msgspec import Struct

from feeds.betfair.decoder import BetfairDecoder
from feeds.betfair.exchange import Exchange
from feeds.betfair.wire import BAD_MESSAGE, MAX_LINE_BYTES, Message, Time, decode_message
from feeds.files.merging import merge
from feeds.files.sources import Scratch, Source, Unreadable, read_blocks
from models.events import SECOND_NS, Damage, Event, Tick
from models.times import MILLISECOND_NS

_SIGNATURE: Final = re.compile(rb'^\s*\{.{0,400}?"(op"\s*:\s*"(mc|connection|status)|mc"\s*:\s*\[)', re.MULTILINE)
_BOM: Final = b"\xef\xbb\xbf"

_Line = tuple[int, int, bytes]  # its number, the offset of its first byte, and its text


class BetfairFile(Struct, frozen=True):
    """Messages in time order, and the ids of the events and markets that they speak of."""

    source: Source
    start_ns: int
    ids: frozenset[str]
    first_line: int = 1


class _Run(Struct):
    offset: int
    line: int
    start_ns: int
    ids: set[str]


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


def survey(source: Source, scratch: Scratch, head: bytes = b"") -> list[BetfairFile]:
    """Find what a file holds. Files that were joined end to end are split again, so that they can merge by time.

    A file named after its market, or after the event of its markets, is taken at its word and read no further than
    its first message, which may be in `head`.
    """
    named = set(re.findall(r"(?:1\.)?\d{6,}", os.path.basename(source.name)))
    runs, as_named = _runs([(1, 0, head.partition(b"\n")[0])], named)
    if not as_named:
        runs, _ = _runs(_lines(source), named)
    if len(runs) < 2:
        return [BetfairFile(source, run.start_ns, frozenset(run.ids)) for run in runs or [_Run(0, 1, 0, set())]]
    whole = scratch.keep(source.name, read_blocks(source))
    ends = [run.offset for run in runs[1:]] + [whole.size]
    return [
        BetfairFile(whole.stretch(run.offset, end), run.start_ns, frozenset(run.ids), run.line)
        for run, end in zip(runs, ends, strict=True)
    ]


def _runs(lines: Iterable[_Line], named: set[str]) -> tuple[list[_Run], bool]:
    """The stretches that are in time order, and whether the first message bears out the file's name."""
    runs: list[_Run] = []
    latest = 0
    with suppress(Unreadable):  # reported when the file is played
        for number, start, line in lines:
            try:
                message = _decode_outline(line)
            except BAD_MESSAGE:
                continue
            if not message.pt or not message.mc:
                continue
            defined = [change.market_definition for change in message.mc if change.market_definition]
            if not runs or (defined and message.pt < latest - 1000):
                runs.append(_Run(start if runs else 0, number if runs else 1, message.pt * MILLISECOND_NS, set()))
            ids = runs[-1].ids
            ids.update([change.id for change in message.mc])
            if defined:
                ids.update(str(event.event_id) for event in defined if event.event_id)
                if not latest and named & (ids if len(message.mc) > 1 else {message.mc[0].id}):
                    return runs, True
            latest = message.pt
    return runs, False


def read_betfair(files: Sequence[BetfairFile], pool: str | None = None) -> Iterator[Tick]:
    """Play files together. Messages with one publish time make one tick, and a market in two files is heard once."""
    exchange = Exchange(pool)
    streams = [(file.start_ns, _messages(file, exchange)) for file in sorted(files, key=_precedence)]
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


def _precedence(file: BetfairFile) -> tuple[str, int]:
    """Of files that start together, the older market goes first, and of two copies of a market the fuller."""
    return min(file.ids, default=""), -file.source.size


def _messages(file: BetfairFile, exchange: Exchange) -> Iterator[tuple[int, BetfairDecoder, int, Message | Damage]]:
    name = file.source.name
    decoder = BetfairDecoder(name, exchange)
    now_ns, number = file.start_ns, file.first_line - 1
    try:
        for number, _, line in _lines(file.source, file.first_line):
            try:
                message = decode_message(line)
            except BAD_MESSAGE as error:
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


def _lines(source: Source, first_number: int = 1) -> Iterator[_Line]:
    return chain.from_iterable(_line_batches(source, first_number))


def _line_batches(source: Source, number: int) -> Iterator[Iterable[_Line]]:
    """Blank lines are left out, a whole block of them at once."""
    tail, offset = b"", 0
    for block in read_blocks(source):
        text, end, tail = (tail + block).rpartition(b"\n")
        text = text.replace(_BOM, b"   ", 1) if text.startswith(_BOM) else text  # blanked, to keep the byte offsets
        if text.strip():
            lines = text.split(b"\n")
            starts = map(add, accumulate(map(len, lines), initial=offset), count())
            yield compress(zip(count(number), starts, lines), map(bytes.strip, lines))
        number, offset = number + text.count(b"\n") + len(end), offset + len(text) + len(end)
        if len(tail) > MAX_LINE_BYTES:
            raise Unreadable(source.name, f"a line is longer than {MAX_LINE_BYTES >> 20} MB")
    if tail.strip():
        yield [(number, offset, tail.removeprefix(_BOM))]
