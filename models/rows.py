"""The rows of the history. Each class is a table, and its fields are the columns.

A field that ends in `_ns` is stored as a UTC timestamp under the name without that ending. A new field needs a
default, which rows stored before it then have. A new table is a class with `ts_ns` and `game`, and a field of `Rows`.
"""

from typing import Final, Literal, TypeAlias

from msgspec import Struct, field

USER: Final = "user"  # the ground of a bet that was really placed
DELETED: Final = "deleted"  # as a bet's latest result, it takes the bet out of the `bets` table

QuoteStatus: TypeAlias = Literal["sound", "stale", "suspended", "in doubt"]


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
    generated: bool = False  # simulated, so no evidence about any real venue
    score_lag: float | None = None  # seconds by which the score was measured to trail the prices
    regulation_home: int | None = None  # the score at the end of normal time, if it was seen and is undisputed
    regulation_away: int | None = None
    full_home: int | None = None  # the score that settles bets on the `full` period: in soccer, after 90 minutes
    full_away: int | None = None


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
    status: QuoteStatus | None = None
    volume: float | None = None  # traded on this selection so far, in the venue's currency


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
    half: str | None = None  # top or bottom, of the inning that `period` gives
    outs: int | None = None
    bases: int | None = None  # those occupied: first 1 + second 2 + third 4
    home_games: int | None = None  # in the set being played, where the scores count sets
    away_games: int | None = None
    home_points: str | None = None
    away_points: str | None = None
    server: str | None = None
    best_of: int | None = None
    final_set: str | None = None
    ending: str | None = None  # postponed, retired or walkover
    winner: str | None = None  # who goes through after either of the last two
    set_games: str | None = None  # of the sets that are complete, such as "6-4 3-6"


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
    serve_home: float | None = None  # the chance of winning a point on serve that the prices imply
    serve_away: float | None = None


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
    period: str = "full"
    failed: str | None = None  # every check that it fails, of which `reason` is the first, joined by ", "
    idea: str | None = None  # what the bet comes down to, such as "home" or "under"
    decorrelated_prob: float | None = None  # the bolder opinion that flagged it
    model_edge: float | None = None  # the edge, if the opinion were wholly believed
    model_stake: float | None = None  # and the stake then
    own_weight: bool = False  # the weight is the `model_weight` setting, and was not earned


SignalKey: TypeAlias = tuple[str, str, str, str, str, float | None, bool, str, str]


def signal_key(row: SignalRow) -> SignalKey:
    """What makes two rows the same signal."""
    return row.game, row.venue, row.market, row.period, row.selection, row.line, row.three_way, row.side, row.ground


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
    stake: float  # risked, fee included, as a fraction of the bankroll
    bankroll: float
    ground: str  # a signal's ground, or "user" for a bet really placed
    tested: bool
    market_prob: float | None  # that the bet wins
    fair_prob: float | None
    move_1m: float | None = None  # change in the market's probability that the bet wins
    move_5m: float | None = None
    result: str = "open"  # open, won, half won, push, half lost, lost, part paid or void
    profit: float | None = None  # a fraction of the bankroll
    period: str = "full"
    contracts: float | None = None  # what a win returns before commission, which is the number of contracts
    cost: float | None = None  # money risked, before the fee
    fee: float | None = None  # money paid on entry, win or lose
    commission: float | None = None  # the venue's share of net winnings in the market
    payout: float | None = None  # money returned, after commission
    settled_by: str | None = None  # venue, score, other venue or user
    if_tied: str | None = None  # the venue's rules, as `models.events.Rules` gives them
    if_called_off: str | None = None
    closing_prob: float | None = None  # for a bet placed before the start: the market's last word then that it wins
    in_play: bool | None = None  # when it was placed
    order_id: str | None = None  # the paper order that it filled; an arbitrage's legs share one
    note: str | None = None
    revision: int = 0  # how often the user has changed a real bet
    paid: float | None = None  # the share of it that won, which is what each of its contracts paid
    if_walkover: str | None = None  # more of the venue's rules, as they apply to this market
    if_retired_early: str | None = None
    if_retired: str | None = None


class OrderRow(Struct, frozen=True, gc=False):
    """What became of one leg of a paper order. Amounts are money, fees included."""

    ts_ns: int  # when it was filled or missed
    placed_ns: int
    order_id: str
    game: str
    ground: str
    venue: str
    market: str
    period: str
    selection: str
    line: float | None
    three_way: bool
    side: str
    odds: float  # on offer when it was placed
    worst_odds: float | None  # its limit
    amount: float
    status: str  # filled, part filled or missed
    filled: float
    filled_odds: float | None
    reason: str | None  # why it was missed
    closing: bool  # sent to close an arbitrage's lone leg


class SettlementRow(Struct, frozen=True, gc=False):
    """How a venue settled one selection, bet on or not. A correction replaces it."""

    ts_ns: int
    game: str
    venue: str
    market: str
    period: str
    selection: str
    line: float | None
    three_way: bool
    result: str  # of a bet that backed it
    payout: float  # the share of such a bet that won, which is what a contract paid
    refund: float  # the share that was returned


class EvidenceRow(Struct, frozen=True, gc=False):
    """How the market moved after one ground's opinions of one game at one venue.

    Each figure from `gap` on is a sum over samples of the opinion, each multiplied by how much it counts and by the
    sign of its gap. So over many games, (move + rest) / gap is the weight that the opinion deserved.
    """

    ts_ns: int
    game: str
    sport: str
    venue: str
    ground: str
    excluded: str | None  # why the game is no evidence
    score_shift: float | None  # seconds added to the score's times; empty where the opinion owes the score nothing
    score_lag: float | None  # seconds by which the score was measured to trail the prices, the shift included
    samples: int
    gap: float  # the opinion less the market's probability
    move: float  # the market's next move, from the first price that an order could have met
    rest: float  # from there to the result
    move_variance: float  # what chance alone gives `move` and `rest`, however steady they happened to look
    rest_variance: float
    pool_gap: float  # across venues: the pooled probability less this venue's, at the sample
    pool_rest: float  # and at the end of the move
    lasting: float = 0.0  # the part of `gap` that had been there for some minutes
    new_gap: float = 0.0  # these four are `gap`, `lasting`, `move` and `move_variance` again, with each sample
    new_lasting: float = 0.0  # counted and signed by the part of its gap that was new
    new_move: float = 0.0
    new_variance: float = 0.0


class FeedRow(Struct, frozen=True, gc=False):
    ts_ns: int
    feed: str
    state: str
    lag_s: float | None
    messages: int
    quota_left: int | None
    error: str | None


class ParameterRow(Struct, frozen=True, gc=False):
    """Something that shaped a run's rows. The `parameters` table adds which run it was."""

    ts_ns: int  # from when it held
    kind: str  # such as check, strategy or setting
    name: str
    value: str  # JSON


LATEST_BY: Final[dict[str, tuple[str, ...]]] = {
    "evidence": ("venue", "ground"),
    "settlements": ("venue", "market", "period", "selection", "line", "three_way"),
}
"""Tables whose rows are written again as they change, and the columns that, with `game`, make two rows one."""


class Rows(Struct):
    """What the engine has produced since it was last drained. Field names are table names."""

    games: list[GameRow] = field(default_factory=list)
    quotes: list[QuoteRow] = field(default_factory=list)
    states: list[StateRow] = field(default_factory=list)
    estimates: list[EstimateRow] = field(default_factory=list)
    signals: list[SignalRow] = field(default_factory=list)
    bets: list[BetRow] = field(default_factory=list)
    evidence: list[EvidenceRow] = field(default_factory=list)
    feeds: list[FeedRow] = field(default_factory=list)
    parameters: list[ParameterRow] = field(default_factory=list)
    orders: list[OrderRow] = field(default_factory=list)
    settlements: list[SettlementRow] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(len(getattr(self, table)) for table in self.__struct_fields__)
