"""The fields of Kalshi's messages that are read. Prices are in dollars, and come as text, as sizes do."""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, field

Price = Annotated[float, Meta(ge=0, le=1)]
Size = Annotated[float, Meta(ge=0, le=1e12)]
Count = Annotated[int, Meta(ge=0, le=999)]
Ticker = Annotated[str, Meta(pattern=r"\A[\w.+-]{1,100}\Z")]
Levels = list[tuple[Price, Size]] | None
Multiplier = Annotated[float, Meta(ge=0, le=10)]


class Listed(Struct):
    """One contract, which Kalshi calls a market."""

    ticker: Ticker
    status: str = ""
    result: str | None = None
    settlement_value_dollars: Price | None = None
    yes_sub_title: str = ""
    strike_type: str | None = None
    floor_strike: Annotated[float, Meta(gt=0, lt=1000)] | None = None
    custom_strike: dict[str, Any] | None = None
    yes_bid_dollars: Price | None = None
    yes_ask_dollars: Price | None = None
    yes_bid_size_fp: Size | None = None
    yes_ask_size_fp: Size | None = None
    volume_fp: Size | None = None


class KalshiEvent(Struct):
    """One kind of bet on one game."""

    event_ticker: Ticker
    fee_multiplier_override: Multiplier | None = None
    markets: list[Raw] | None = None


class Sides(Struct):
    home_team_id: str | None = None
    away_team_id: str | None = None
    first_competitor_id: str | None = None  # for players, of whom the first is taken as the home side
    second_competitor_id: str | None = None
    best_of: Count | None = None
    tournament_name: str | None = None
    round: str | int | None = None


class Milestone(Struct):
    """A game."""

    id: Ticker
    type: str | None = None
    start_date: str | None = None
    primary_event_tickers: list[str] | None = None
    related_event_tickers: list[str] | None = None
    details: Sides | None = None


class Series(Struct):
    fee_multiplier: Multiplier | None = None


class Reply(Struct):
    """Any REST reply."""

    series: Series | None = None
    events: list[Raw] | None = None
    milestones: list[Raw] | None = None
    markets: list[Raw] | None = None
    orderbooks: list[Raw] | None = None
    live_datas: list[Raw] | None = None
    cursor: str | None = None
    exchange_active: bool | None = None
    trading_active: bool | None = None


class Bids(Struct):
    """A REST book: the bids for Yes, and the bids for No in No's own prices."""

    yes_dollars: Levels = None
    no_dollars: Levels = None


class OrderBook(Struct):
    ticker: str
    orderbook_fp: Bids | None = None


class Close(Struct):
    close_dollars: Price | None = None


class Candle(Struct):
    end_period_ts: int
    yes_bid: Close = field(default_factory=Close)
    yes_ask: Close = field(default_factory=Close)


class Candles(Struct):
    market_ticker: str
    candlesticks: list[Candle] | None = None


class Incident(Struct):
    event_type: str | None = None


class PeriodScore(Struct):
    type: str | None = None
    home_score: Count = 0
    away_score: Count = 0


class SetScore(Struct):
    score: Count = 0


class Details(Struct):
    live_data_delayed: bool | None = None
    match_status: str | None = None
    widget_status: str | None = None
    status: str | None = None
    home_points: Count | None = None
    away_points: Count | None = None
    period: Count | None = None
    period_remaining_time: str | None = None
    quarter: Count | None = None
    clock: str | None = None
    home_same_game_score: Count | None = None
    away_same_game_score: Count | None = None
    half: str | None = None
    time: str | None = None
    period_scores: list[PeriodScore] | None = None
    home_significant_events: list[Incident] | None = None
    away_significant_events: list[Incident] | None = None
    inning: Count | None = None
    inning_half: int | str | None = None
    outs: Count | None = None
    bases: list[Any] | None = None
    competitor1_id: str | None = None
    competitor2_id: str | None = None
    competitor1_round_scores: list[SetScore] | None = None
    competitor2_round_scores: list[SetScore] | None = None
    competitor1_current_round_score: Count | None = None  # points, not games
    competitor2_current_round_score: Count | None = None
    advantage: str | None = None  # these three are competitors' ids
    server: str | None = None
    winner: str | None = None


class LiveData(Struct):
    milestone_id: str
    details: Details | None = None


class Body(Struct):
    market_ticker: str = ""
    sid: int | None = None
    code: int | None = None
    yes_dollars_fp: Levels = None
    no_dollars_fp: Levels = None
    side: str = ""
    price_dollars: Price | None = None
    delta_fp: Annotated[float, Meta(ge=-1e12, le=1e12)] | None = None  # a change of size, not the new size
    ts_ms: Annotated[int, Meta(ge=0, lt=7_000_000_000_000)] | None = None


class SocketMessage(Struct):
    type: str
    sid: int | None = None
    seq: int | None = None
    msg: Body = field(default_factory=Body)
