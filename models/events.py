"""What feeds tell the engine.

Every event has `ts_ns`, when it reached us, in nanoseconds since the UTC epoch. That is the engine's only clock, and a
replay keeps the recorded value. A file that gives one time uses it for `ts_ns`.
"""

from collections.abc import Sequence
from typing import Final, Literal

from msgspec import Struct

from models.markets import Market
from models.rows import BetRow

SECOND_NS: Final = 1_000_000_000

Side = Literal["home", "away"]
Status = Literal["pre", "live", "break", "suspended", "final", "void"]
MarketStatus = Literal["open", "suspended", "closed"]
FeedState = Literal["connecting", "live", "lagging", "down", "stopped"]


class Quote(Struct, frozen=True, gc=False):
    """The best prices for one selection, as decimal odds above 1. It replaces the last one; no price withdraws it."""

    market: Market
    selection: str
    back: float | None = None
    lay: float | None = None
    back_size: float | None = None  # the stake that can be placed, in the venue's currency
    lay_size: float | None = None  # the backer's stake that can be laid
    last: float | None = None  # last traded, only where the source has no book; indicative, never staked on
    volume: float | None = None  # traded on this selection so far, in the venue's currency


Treatment = Literal["refund", "refund unless decided", "half", "fair price", "winner", "unknown"]
"""What a venue does with a bet: returns it, pays half of it as a winner, pays a price of its own choosing, or pays
whoever is awarded the game."""


class Rules(Struct, frozen=True, cache_hash=True):
    """How a venue settles a game that has no ordinary winner. The defaults are a bookmaker's."""

    tied: Treatment = "refund"  # on a two-way moneyline
    called_off: Treatment = "refund"  # or postponed for longer than the venue waits
    walkover: Treatment = "refund"
    retired_early: Treatment = "unknown"  # on the moneyline, before a set is complete
    retired: Treatment = "unknown"  # and after
    unfinished: Treatment = "unknown"  # after a retirement, on every other market whose period was not completed

    @property
    def shortened(self) -> Treatment:
        """On a handicap or total, in a game that stands though it was cut short. Only a bookmaker's rule is known."""
        return "refund" if self.tied == self.called_off == "refund" else "unknown"


class Terms(Struct, frozen=True, cache_hash=True):
    """How a venue trades a market."""

    exchange: bool = False  # a probability needs both a back and a lay price
    commission: float = 0.0  # share of net winnings
    fee_rate: float = 0.0  # a contract at price p costs fee_rate * (p * (1 - p)) ** fee_exponent on top
    fee_exponent: float = 1.0
    delay_s: float = 0.0  # how long an order waits before it can match
    lag_s: float = 0.0  # how far the feed is known to run behind the venue, as with a delayed key
    streamed: bool = False  # every change is sent, so an unchanged price is current for as long as data flows
    stale_after_s: float | None = None  # None: learnt from the pace at which prices arrive
    mirrored: bool = False  # laying one of two selections meets the same resting orders as backing the other
    contracts: bool = False  # it speaks of contracts and cents, rather than stakes and odds
    rules: Rules = Rules()


class GameListed(Struct, frozen=True, gc=False):
    """A game exists, or more is known of it. Empty fields leave what was known."""

    ts_ns: int
    game: str
    sport: str  # a key of `models.sports.SPORTS`, or any other name for a sport with no model
    home: str = ""
    away: str = ""
    league: str = ""
    start_ns: int | None = None
    home_aliases: tuple[str, ...] = ()  # the source's other names and codes, for joining feeds
    away_aliases: tuple[str, ...] = ()
    pool: str = ""  # games of one pool share the overall stake cap; a replay has a pool per independent recording
    generated: bool = False  # simulated, so no evidence about any real venue
    real_times: bool = True  # False where a file's times were made up from the game clock


class MarketListed(Struct, frozen=True, gc=False):
    """A market's terms or status changed. Prices may come without it: the market is then open on default terms."""

    ts_ns: int
    game: str
    venue: str
    market: Market
    status: MarketStatus = "open"
    terms: Terms = Terms()
    selections: tuple[str, ...] = ()  # the whole book, for score and other markets; its sides otherwise
    in_play: bool | None = None  # whether the venue says that the game has started
    results: tuple[tuple[str, float], ...] = ()  # on closing: each selection's grade, as `settle` gives it
    # On closing, in place of a grade: the share of a bet on the selection that wins, while the rest loses. It is what a
    # contract pays, from 0 to 1, and 0.5 for a dead heat of two.
    payouts: tuple[tuple[str, float], ...] = ()


class Prices(Struct, frozen=True, gc=False):
    """New or repeated quotes. A repeat confirms that the price still stands."""

    ts_ns: int
    game: str
    venue: str
    quotes: Sequence[Quote]
    source_ns: int | None = None  # when the source says the prices were current


class ClosingPrices(Struct, frozen=True, gc=False):
    """Prices from just before the start, for a game that was joined late. They set the model's prior, nothing else."""

    ts_ns: int
    game: str
    venue: str
    quotes: Sequence[Quote]


class GameState(Struct, frozen=True, gc=False):
    """All that one source knows of a game now. None means unknown."""

    ts_ns: int
    game: str
    status: Status
    home_score: int | None = None
    away_score: int | None = None
    period: int | None = None  # half or quarter from 1; beyond the sport's periods it is extra time
    elapsed_s: float | None = None  # game clock played since the start: 45+2' is period 1, 2820
    home_reds: int | None = None
    away_reds: int | None = None
    possession: Side | None = None
    down: int | None = None
    to_go: int | None = None
    yards_to_goal: int | None = None
    source: str = ""
    source_ns: int | None = None
    inferred: bool = False  # worked out from prices or the time of day, not reported
    half: Literal["top", "bottom"] | None = None  # of the inning that `period` gives
    outs: int | None = None
    bases: int | None = None  # those occupied: first 1 + second 2 + third 4
    home_games: int | None = None  # in the set being played, where the scores count sets
    away_games: int | None = None
    home_points: str | None = None  # 0, 15, 30, 40 or AD; a count in a tie-break
    away_points: str | None = None
    server: Side | None = None
    best_of: int | None = None
    final_set: Literal["tiebreak7", "tiebreak10", "advantage"] | None = None
    sets: tuple[tuple[int, int], ...] | None = None  # the games, home and away, of each set that is complete
    playoff: bool | None = None  # where that changes the rules of overtime or extra innings
    ending: Literal["postponed", "retired", "walkover"] | None = None  # why it is void, or final with no score
    winner: Side | None = None  # who goes through after a retirement or a walkover
    # No feed gives these: `Sport.remember` works them out from a source's earlier reports.
    service_points: tuple[int, int, int, int] | None = None  # won and lost by home, and then by away
    every_game_seen: bool = False  # of the set being played


class OpinionGiven(Struct, frozen=True, gc=False):
    """A probability from the user's own model. It stands until the next one, and is never part of the market's."""

    ts_ns: int
    game: str
    ground: str  # whose opinion it is
    market: Market
    selection: str
    probability: float | None  # None withdraws it


class Pulse(Struct, frozen=True, gc=False):
    """A streaming venue has shown that its books, or one game's, are current. A pong does not show that."""

    ts_ns: int
    venue: str
    game: str | None = None


class BooksLost(Struct, frozen=True, gc=False):
    """A venue's books, or one game's, can't be trusted. Each market is stale until it is quoted again."""

    ts_ns: int
    venue: str
    game: str | None = None


class Doubt(Struct, frozen=True, gc=False):
    """Evidence that a game's data is wrong, which withholds its stakes. An empty `reason` lifts the doubt."""

    ts_ns: int
    game: str
    topic: str  # doubts are raised and lifted by topic, such as "clock" or "join"
    reason: str


class GameReleased(Struct, frozen=True, gc=False):
    """No source will say any more about this game."""

    ts_ns: int
    game: str


class FeedStatus(Struct, frozen=True, gc=False):
    ts_ns: int
    feed: str
    state: FeedState
    lag_s: float | None = None
    messages: int = 0  # frames received in this run
    quota_left: int | None = None
    error: str = ""
    cause: str = ""  # the error, without the name of the connection or poll that met it
    notice: str = ""  # what the user asked for and the feed has not found, though it works


class Damage(Struct, frozen=True, gc=False):
    """Input that was skipped. Repeats of one `cause` in one `source` are counted, so keep values in `detail`."""

    ts_ns: int
    source: str  # a file or a feed
    line: int | None
    cause: str
    detail: str = ""

    def describe(self, count: int = 1) -> str:
        place = self.source if self.line is None else f"{self.source}, line {self.line}"
        detail = f" ({self.detail[:200]})" if self.detail else ""
        return f"{place}: {self.cause}{detail}" + (f"; {count:,} times in all" if count > 1 else "")


class BetEntered(Struct, frozen=True, gc=False):
    """A bet that the user really placed."""

    ts_ns: int
    game: str
    venue: str
    market: Market
    selection: str
    odds: float
    stake: float  # a fraction of the bankroll, before any fee; for a lay, the liability
    lay: bool = False


class BetStored(Struct, frozen=True, gc=False):
    """A real bet was added to the history, or changed there. The row replaces any earlier revision of that bet."""

    ts_ns: int
    row: BetRow


class StakingChanged(Struct, frozen=True, gc=False):
    """The user changed how stakes are sized."""

    ts_ns: int
    kelly_fraction: float
    bankroll: float


class Timer(Struct, frozen=True, gc=False):
    """Time has passed with nothing else to say."""

    ts_ns: int


Event = (
    GameListed
    | MarketListed
    | Prices
    | ClosingPrices
    | GameState
    | OpinionGiven
    | Pulse
    | BooksLost
    | Doubt
    | GameReleased
    | FeedStatus
    | Damage
    | BetEntered
    | BetStored
    | StakingChanged
    | Timer
)

Tick = Sequence[Event]
"""Events that happened together, never empty. The engine applies them all before it estimates anything."""


class Frame(Struct, frozen=True, gc=False):
    """One message as a transport received it. It is journalled before it is decoded, so it holds no secret."""

    ts_ns: int
    feed: str
    channel: str  # which endpoint or socket, with whatever else the decoder needs to read the payload
    payload: bytes
