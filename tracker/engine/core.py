"""Routes each event to its game, and brings the games that a tick touched up to date."""

from collections import OrderedDict, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Final

from msgspec.structs import replace

from models.events import (
    SECOND_NS,
    BooksLost,
    Damage,
    Event,
    FeedStatus,
    GameListed,
    Prices,
    Pulse,
    StakingChanged,
    Tick,
    Timer,
)
from models.markets import Pick
from models.rows import BetRow, FeedRow, Rows, SignalRow
from tracker.engine.game import Game
from tracker.engine.setup import EngineSetup

if TYPE_CHECKING:
    from tracker.engine.fitted import Fitted

SWEEP_NS: Final = 60 * SECOND_NS
FEED_ROW_NS: Final = 60 * SECOND_NS  # a feed whose state is unchanged gets a row this often
REMEMBERED_GAMES: Final = 20_000
DAMAGE_KINDS: Final = 10_000


@dataclass(slots=True)
class Damaged:
    """The first case of one kind of damage in one source, and how many there have been."""

    first: Damage
    count: int = 0


class Engine:
    """Give it ticks in time order with `process`, and take the rows they made with `drain`."""

    def __init__(self, setup: EngineSetup | None = None) -> None:
        self.setup = setup or EngineSetup()
        self.staking = self.setup.staking
        self.now_ns = 0
        self.games: dict[str, Game] = {}
        self.feeds: dict[str, FeedStatus] = {}
        self.damage: dict[tuple[str, str], Damaged] = {}
        self.rows = Rows()
        self._feed_row_ns: dict[str, int] = {}
        self._sweep_ns = 0
        self._released: OrderedDict[str, tuple[GameListed, Event]] = OrderedDict()
        self._open_bets: dict[str, list[BetRow]] = defaultdict(list)
        for bet in self.setup.open_bets:
            self._open_bets[bet.game].append(bet)

    @cached_property
    def fitted(self) -> "Fitted":
        """Loaded on first use, since a sport with no model needs neither it nor numpy."""
        from tracker.engine.fitted import Fitted

        return Fitted(self.setup)

    def process(self, tick: Tick) -> None:
        touched: dict[Game, int] = {}
        for event in tick:
            if type(event) is Prices:
                game = self.games.get(event.game) or self._open(event.game, event.ts_ns)
                game.take_prices(event)
                touched[game] = event.ts_ns
            else:
                for game in self._route(event):
                    touched[game] = event.ts_ns
        for game, ts_ns in touched.items():
            game.update(ts_ns, self)
        if tick[-1].ts_ns > self.now_ns:
            self.now_ns = tick[-1].ts_ns
            if self.now_ns >= self._sweep_ns:
                self._sweep()

    def drain(self) -> Rows:
        rows, self.rows = self.rows, Rows()
        return rows

    def appraise(self, game: Game, pick: Pick, odds: float) -> SignalRow | None:
        """The edge and stake for backing a pick at the user's own price; None if the market has no view of it."""
        if game.analyst is None or not game.analysed:
            return None
        return game.analyst.signaller.appraise(pick, odds, game, game.analyst, self)

    def at_risk_elsewhere(self, game: Game) -> float:
        """The share of the bankroll on the other open games that share this game's overall cap."""
        pool = game.listing.pool
        return sum(
            other.ledger.at_risk for other in self.games.values() if other is not game and other.listing.pool == pool
        )

    def _route(self, event: Event) -> list[Game]:
        """Apply an event, and return the games that it may have changed."""
        match event:
            case Pulse() | BooksLost():
                named = self.games.values() if event.game is None else filter(None, [self.games.get(event.game)])
                return [game for game in named if game.take_link(event)]
            case Timer():
                return [game for game in self.games.values() if game.due(event.ts_ns)]
            case FeedStatus():
                self._take_feed(event)
            case Damage():
                self._take_damage(event)
            case StakingChanged():
                self.staking = replace(self.staking, kelly_fraction=event.kelly_fraction, bankroll=event.bankroll)
                flagged = [game for game in self.games.values() if game.analyst and game.analyst.signaller.active]
                for game in flagged:
                    game.take(event, self)
                return flagged
            case _:
                game = self.games.get(event.game) or self._open(event.game, event.ts_ns)
                game.take(event, self)
                return [game]
        return []

    def _open(self, name: str, ts_ns: int) -> Game:
        game = self.games[name] = Game(name, ts_ns)
        game.ledger.resume(self._open_bets.pop(name, ()))
        for event in self._released.pop(name, ()):  # a straggler must not wipe what was known of its game
            game.take(event, self)
        return game

    def _take_feed(self, status: FeedStatus) -> None:
        old = self.feeds.get(status.feed)
        self.feeds[status.feed] = status
        unchanged = old is not None and (old.state, old.error) == (status.state, status.error)
        if not unchanged or status.ts_ns - self._feed_row_ns[status.feed] >= FEED_ROW_NS:
            self._feed_row_ns[status.feed] = status.ts_ns
            self.rows.feeds.append(
                FeedRow(
                    status.ts_ns,
                    status.feed,
                    status.state,
                    status.lag_s,
                    status.messages,
                    status.quota_left,
                    status.error or None,
                )
            )

    def _take_damage(self, damage: Damage) -> None:
        key = (damage.source, damage.cause)
        if key not in self.damage and len(self.damage) >= DAMAGE_KINDS:
            damage = Damage(damage.ts_ns, "other sources", None, "further damage")
            key = (damage.source, damage.cause)
        self.damage.setdefault(key, Damaged(damage)).count += 1

    def _sweep(self) -> None:
        self._sweep_ns = self.now_ns + SWEEP_NS
        for game in [game for game in self.games.values() if game.expired(self.now_ns)]:
            del self.games[game.id]
            self._released[game.id] = (game.listing, game.state)
            if bets := game.ledger.open_rows():
                self._open_bets[game.id] = bets
        while len(self._released) > REMEMBERED_GAMES:
            self._released.popitem(last=False)
