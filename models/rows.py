"""The rows of the history. Each class is a table, and its fields are the columns.

A field that ends in `_ns` is stored as a UTC timestamp under the name without that ending.
"""

from typing import Final, TypeAlias

from msgspec import Struct, field

USER: Final = "user"  # the ground of a bet that was really placed


class GameRow(Struct, frozen=True, gc=False):
    """Written again whenever a field changes; the `games` table shows each game's latest."""

    ts_ns: int
    game: str
    sport: str
    league: str | None
    home: str | None
    away: str | None
    start_ns: int | None
    home_score: int | None
    away_score: int | None
    status: str
    inferred: bool  # the score, clock or status was worked out from prices
    fault: str | None  # why the game's data is not to be trusted
    prior_home: float | None  # the goals or points expected before the start, from which the model sets out
    prior_away: float | None
    prior_dependence: float | None
    prior_sd: float | None
    prior_source: str | None  # "closing prices", or "first live prices" for a game joined late


class QuoteRow(Struct, frozen=True, gc=False):
    """A change of a best price."""

    ts_ns: int
    game: str
    venue: str
    market: str
    period: str
    selection: str
    line: float | None
    odds: float | None
    lay: float | None
    size: float | None
    lay_size: float | None
    last: float | None
    probability: float | None  # the market's, with the overround removed; empty where the book gives none
    three_way: bool = False  # tells a 1X2 from a draw no bet


class StateRow(Struct, frozen=True, gc=False):
    """A change of game state."""

    ts_ns: int
    game: str
    period: int | None
    elapsed: float | None
    home_score: int | None
    away_score: int | None
    status: str
    inferred: bool
    home_reds: int | None
    away_reds: int | None
    possession: str | None
    down: int | None
    to_go: int | None
    yards_to_goal: int | None
    source: str


class EstimateRow(Struct, frozen=True, gc=False):
    """A tick that changed an input."""

    ts_ns: int
    game: str
    elapsed: float | None = None
    market_home: float | None = None
    market_draw: float | None = None
    model_home: float | None = None
    model_draw: float | None = None
    fair_home: float | None = None
    fair_draw: float | None = None
    decorrelated_home: float | None = None
    implied_vol: float | None = None
    implied_vol_raw: float | None = None
    implied_vol_se: float | None = None
    rate_home: float | None = None
    rate_away: float | None = None
    rate_home_se: float | None = None
    rate_away_se: float | None = None
    margin: float | None = None  # the final margin that the market expects
    indicative: bool = False  # from last traded prices, not from a book


class SignalRow(Struct, frozen=True, gc=False):
    """A change of a signal."""

    ts_ns: int
    game: str
    venue: str
    market: str
    selection: str
    line: float | None
    side: str  # back or lay
    odds: float
    ground: str  # model, cross-market, cross-venue or arbitrage
    edge: float  # expected profit per unit risked at the stake probability, net of fees
    stake: float  # a fraction of the bankroll; 0 where `reason` refuses it
    reason: str | None
    market_prob: float | None
    model_prob: float  # the opinion that the ground holds
    fair_prob: float
    weight: float
    tested: bool  # False: the weight has no evidence behind it, and the stake is on paper only
    worst_odds: float | None  # the worst price still worth taking
    explanation: str
    three_way: bool = False  # tells a 1X2 from a draw no bet


SignalKey: TypeAlias = tuple[str, str, str, str, float | None, bool, str, str]


def signal_key(row: SignalRow) -> SignalKey:
    """What makes two rows the same signal."""
    return row.game, row.venue, row.market, row.selection, row.line, row.three_way, row.side, row.ground


class BetRow(Struct, frozen=True, gc=False):
    """Written again as a bet is marked and settled; the `bets` table shows each bet's latest."""

    ts_ns: int  # when it was placed
    updated_ns: int
    bet: str
    game: str
    venue: str
    market: str
    selection: str
    line: float | None
    three_way: bool
    listed: str  # for an "any other" score, the market's selections, joined by spaces
    side: str
    odds: float
    net_odds: float  # what one unit risked returns on a win, after fees
    stake: float  # risked, as a fraction of the bankroll
    bankroll: float
    ground: str  # a signal's ground, or "user" for a bet really placed
    tested: bool
    market_prob: float | None  # that the bet wins
    fair_prob: float | None
    move_1m: float | None = None  # change in the market's probability that the bet wins
    move_5m: float | None = None
    result: str = "open"  # open, won, half won, push, half lost, lost or void
    profit: float | None = None  # a fraction of the bankroll


class FeedRow(Struct, frozen=True, gc=False):
    ts_ns: int
    feed: str
    state: str
    lag_s: float | None
    messages: int
    quota_left: int | None
    error: str | None


class Rows(Struct):
    """What the engine has produced since it was last drained. Field names are table names."""

    games: list[GameRow] = field(default_factory=list)
    quotes: list[QuoteRow] = field(default_factory=list)
    states: list[StateRow] = field(default_factory=list)
    estimates: list[EstimateRow] = field(default_factory=list)
    signals: list[SignalRow] = field(default_factory=list)
    bets: list[BetRow] = field(default_factory=list)
    feeds: list[FeedRow] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(len(getattr(self, table)) for table in self.__struct_fields__)
