"""The parts of Betfair's messages that we read. Anything else in them is skipped, and nearly all may be absent."""

from typing import Annotated, Final

import msgspec
from msgspec import Meta, Struct

MAX_LINE_BYTES: Final = 16 << 20  # an image of 200 markets takes under 1 MB

# Bounds also keep out NaN, which lax decoding would read from a quoted number.
Number = Annotated[float, Meta(ge=-1e6, le=1e6)]
Size = Annotated[float, Meta(ge=0, le=1e15)]
Time = Annotated[int, Meta(ge=0, lt=7_000_000_000_000)]  # epoch milliseconds
PriceLadder = list[tuple[Number, Size]] | None
LevelLadder = list[tuple[int, Number, Size]] | None


class RunnerChange(Struct, gc=False):
    id: int
    hc: Number | None = None
    atb: PriceLadder = None
    atl: PriceLadder = None
    batb: LevelLadder = None
    batl: LevelLadder = None
    bdatb: LevelLadder = None
    bdatl: LevelLadder = None
    ltp: Number | None = None
    tv: Size | None = None


class RunnerDefinition(Struct, gc=False, rename="camel"):
    id: int
    hc: Number | None = None
    name: str | None = None
    sort_priority: int | None = None
    status: str | None = None


class Definition(Struct, gc=False, rename="camel"):
    status: str | None = None
    in_play: bool | None = None
    bet_delay: Annotated[float, Meta(ge=0, le=3600)] | None = None
    market_base_rate: Annotated[float, Meta(ge=0, lt=100)] | None = None
    market_type: str | None = None
    betting_type: str | None = None
    number_of_winners: int | None = None
    event_id: str | int | None = None
    event_type_id: str | int | None = None
    open_date: str | None = None
    market_time: str | None = None
    version: int | None = None
    name: str | None = None
    event_name: str | None = None
    venue: str | None = None
    runners: list[RunnerDefinition] | None = None


class MarketChange(Struct, gc=False):
    id: str
    rc: list[RunnerChange] | None = None
    definition: Definition | None = msgspec.field(default=None, name="marketDefinition")
    img: bool | None = None


class Message(Struct, gc=False, rename="camel"):
    op: str | None = None
    id: int | None = None
    pt: Time | None = None  # publish time
    mc: list[MarketChange] | None = None
    ct: str | None = None
    segment_type: str | None = None
    status: int | None = None
    conflate_ms: Annotated[int, Meta(ge=0, le=86_400_000)] | None = None


class Named(Struct):
    name: str = ""


class CatalogueRunner(Struct, rename="camel"):
    selection_id: int
    runner_name: str = ""


class CatalogueEntry(Struct, rename="camel"):
    """One market of a `listMarketCatalogue` reply, which has the names that the live stream leaves out."""

    market_id: str
    market_name: str = ""
    event: Named = msgspec.field(default_factory=Named)
    competition: Named = msgspec.field(default_factory=Named)
    runners: list[CatalogueRunner] = msgspec.field(default_factory=list)


decode_message: Final = msgspec.json.Decoder(Message, strict=False).decode
BAD_MESSAGE: Final = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
