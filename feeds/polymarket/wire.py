"""The fields of Polymarket's messages that are read. Any may be missing, and numbers may come as text."""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

Price = Annotated[float, Meta(ge=0, le=1)]
Size = Annotated[float, Meta(ge=0, le=1e12)]
Millis = Annotated[int, Meta(ge=0, le=4 * 10**12)]


class SportEntry(Struct):
    sport: str = ""
    series: str | int | None = None
    ordering: str | None = None
    tags: str | list[Any] | None = None  # ids joined by commas


class Team(Struct):
    name: str | None = None
    alias: str | None = None
    abbreviation: str | None = None
    ordering: str | None = None


class FeeSchedule(Struct):
    rate: Price | None = None
    exponent: Annotated[float, Meta(gt=0, le=10)] = 1.0


class GammaMarket(Struct, rename="camel"):
    slug: str | None = None
    question: str | None = None
    version: str | None = None
    sports_market_type: str | None = None
    group_item_title: str | None = None
    line: Annotated[float, Meta(gt=-1000, lt=1000)] | None = None
    outcomes: str | list[str] | None = None  # these four are usually JSON inside a string
    outcome_prices: str | list[Any] | None = None
    clob_token_ids: str | list[str] | None = None
    position_ids: str | list[str] | None = None
    closed: bool | None = None
    accepting_orders: bool | None = None
    seconds_delay: Annotated[float, Meta(ge=0, le=600)] | None = None
    fees_enabled: bool | None = None
    fee_schedule: FeeSchedule | None = None
    game_start_time: str | None = None
    volume_num: Size | None = None


class Report(Struct, rename="camel"):
    """Score and clock, as both the catalogue and the score socket give them."""

    score: str | None = None
    period: str | None = None
    elapsed: str | int | None = None
    live: bool | None = None
    ended: bool | None = None
    status: str | None = None
    turn: str | None = None


class ScoreFrame(Report, rename="camel"):
    game_id: int | str | None = None
    league_abbreviation: str | None = None
    home_team: str | None = None
    away_team: str | None = None
    event_state: Report | None = None


class GammaEvent(Report, rename="camel"):
    slug: str = ""
    title: str = ""
    game_id: int | str | None = None
    parent_event_id: int | str | None = None
    start_time: str | None = None
    sport: SportEntry | str | None = None
    teams: list[Team] | None = None
    markets: list[Raw] | None = None


class Page(Struct):
    events: list[Raw] | None = None
    next_cursor: str | None = None


class Level(Struct, gc=False):
    price: Price
    size: Size


class Change(Struct, gc=False):
    price: Price
    size: Size
    side: str
    asset_id: str = ""
    best_bid: Price | str | None = None
    best_ask: Price | str | None = None


class BookMessage(Struct, gc=False):
    """Any message of the market socket, or a book from the REST API, which has no `event_type`."""

    event_type: str = ""
    asset_id: str = ""
    timestamp: Millis | None = None
    bids: list[Level] | None = None
    asks: list[Level] | None = None
    price_changes: list[Change] | None = None
    changes: list[Change] | None = None  # the older form, with `asset_id` beside it
    assets_ids: list[str] | None = None
    winning_asset_id: str | None = None


class Point(Struct, gc=False):
    t: float
    p: Price


class Bucket(Struct, gc=False):
    """A price from some time in the span that starts at `timestamp`. One with no span can be the market's payout."""

    timestamp: float
    price: Price
    resolution_seconds: float = 0.0


class History(Struct):
    """A reply of the CLOB's route, or of the Data API's. `status` is ours, and says that neither answered."""

    history: list[Point] | None = None
    data: list[Bucket] | None = None
    status: int | None = None

    @property
    def points(self) -> list[Point]:
        spans = (one for one in self.data or () if one.resolution_seconds)
        return self.history or [Point(one.timestamp + one.resolution_seconds, one.price) for one in spans]
