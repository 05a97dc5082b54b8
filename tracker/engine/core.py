"""Routes each event to its game, and brings the games that a tick touched up to date."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from typing import Final

import msgspec
from msgspec.structs import replace

from models.checks import CHECKS
from models.errors import InputError
from models.events import (
    SECOND_NS,
    BetStored,
    BooksLost,
    Damage,
    Event,
    FeedStatus,
    Prices,
    Pulse,
    StakingChanged,
    Tick,
    Timer,
)
from models.markets import Pick
from models.money import Portfolio
from models.rows import FeedRow, ParameterRow, Rows, SignalRow
from models.sports import SPORTS
from models.strategies import BUILT_IN
from models.strategy import Strategy
from models.valuation import Models
from models.weights import Weights
from tracker.engine.game import Game, Run
from tracker.engine.observer import Observer
from tracker.engine.setup import EngineSetup
from tracker.engine.snapshot import Damaged, GameSnapshot, Snapshot
from tracker.engine.strategies import own_ground

SWEEP_NS: Final = 60 * SECOND_NS
FEED_ROW_NS: Final = 60 * SECOND_NS  # a feed whose state is unchanged gets a row this often
REMEMBERED_GAMES: Final = 20_000
DAMAGE_KINDS: Final = 10_000


class Engine:
    """Give it ticks in time order with `process`. Take their rows with `drain`, and the present with `snapshot`.

    `strategies` are the user's own, which run beside the `built_in` ones. With `recording` off, as in a backtest, only
    games, signals, orders and bets get rows, and nothing is worked out for the rest.
    """

    def __init__(
        self,
        setup: EngineSetup | None = None,
        strategies: Sequence[Strategy] = (),
        *,
        built_in: Sequence[Strategy] = BUILT_IN,
        recording: bool = True,
        new_observer: Callable[[str], Observer] | None = None,
    ) -> None:
        self.setup = setup = setup or EngineSetup()
        grounds = [own_ground(strategy.name) for strategy in strategies]
        if twice := next((ground for ground in grounds if grounds.count(ground) > 1), None):
            raise InputError(f"two strategies are named {twice}; their bets would be mixed, so rename one")
        self.now_ns = 0
        self.games: dict[str, Game] = {}
        self.feeds: dict[str, FeedStatus] = {}
        self.damage: dict[tuple[str, str], Damaged] = {}
        self._run = Run(
            staking=setup.staking,
            models=Models(setup.fitted, setup.aliases),
            weights=_weights(setup),
            built_in=tuple(built_in),
            strategies=tuple(strategies),
            score_shift_s=setup.score_shift_s,
            recording=recording,
            portfolio=Portfolio(setup.open_bets),
            new_observer=new_observer,
        )
        self._feed_row_ns: dict[str, int] = {}
        self._sweep_ns = 0
        self._released: OrderedDict[str, tuple[Event, ...]] = OrderedDict()

    @property
    def rows(self) -> Rows:
        """What has been made since the last `drain`."""
        return self._run.rows

    @property
    def sized_games(self) -> set[str]:
        """Games whose stakes turned on what the other games had at risk. No other game's rows depend on any other's."""
        return self._run.sized_games

    def load_models(self) -> None:
        """Load every sport's model now, so that a live run does not stall on its first game."""
        for sport in SPORTS.values():
            if sport.has_model:
                self._run.models.of(sport)

    def process(self, tick: Tick) -> None:
        run, games = self._run, self.games
        touched: dict[Game, int] = {}
        for event in tick:
            if type(event) is Prices and (game := games.get(event.game)) and not game.expired(event.ts_ns):
                game.take(event, run)
                touched[game] = event.ts_ns
            else:
                for game in self._route(event):
                    touched[game] = event.ts_ns
        for game, ts_ns in touched.items():
            game.update(ts_ns, run)
        while run.damage:
            self._take_damage(run.damage.pop(0))
        if tick[-1].ts_ns > self.now_ns:
            if not self.now_ns:
                run.rows.parameters += self._parameters(tick[0].ts_ns)
            self.now_ns = tick[-1].ts_ns
            if self.now_ns >= self._sweep_ns:
                self._sweep()

    def drain(self) -> Rows:
        rows, self._run.rows = self._run.rows, Rows()
        return rows

    def snapshot(self, now_ns: int | None = None) -> Snapshot:
        """Everything as it stands at the last tick, or as time alone has left it by `now_ns`."""
        now_ns = max(now_ns or 0, self.now_ns)
        return Snapshot(
            now_ns=now_ns,
            staking=self._run.staking,
            weights=self._run.weights,
            games={name: game.snapshot(now_ns, self._run.portfolio) for name, game in self.games.items()},
            feeds=dict(self.feeds),
            damage=dict(self.damage),
        )

    def snapshot_of(self, game: str, now_ns: int | None = None) -> GameSnapshot:
        return self.games[game].snapshot(max(now_ns or 0, self.now_ns), self._run.portfolio)

    def appraise(self, game: Game, pick: Pick, odds: float) -> SignalRow | None:
        """The edge and stake for backing a pick at the user's own price; None if the market has no view of it."""
        return self.snapshot_of(game.id).appraise(pick, odds)

    def _route(self, event: Event) -> list[Game]:
        """Apply an event, and return the games that it may have changed."""
        run = self._run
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
                run.staking = replace(run.staking, kelly_fraction=event.kelly_fraction, bankroll=event.bankroll)
                run.rows.parameters.append(_parameter(event.ts_ns, "setting", "staking", run.staking))
                return [game for game in self.games.values() if game.look_again()]
            case BetStored():
                run.portfolio.restate(event.row, event.ts_ns, run.rows)
                return [game for game in filter(None, [self.games.get(event.row.game)]) if game.look_again()]
            case _:
                game = self._game(event.game, event.ts_ns)
                game.take(event, run)
                return [game]
        return []

    def _game(self, name: str, ts_ns: int) -> Game:
        """A game that has expired is let go whether or not a sweep has come, so other games' times don't matter."""
        if name in self.games and self.games[name].expired(ts_ns):
            self._release(self.games[name])
        if name not in self.games:
            game = self.games[name] = Game(name, ts_ns, self._run)
            for event in self._released.pop(name, ()):  # a straggler must not wipe what was known of its game
                game.take(event, self._run)
        return self.games[name]

    def _parameters(self, ts_ns: int) -> Iterator[ParameterRow]:
        yield _parameter(ts_ns, "setting", "staking", self._run.staking)
        yield _parameter(ts_ns, "setting", "score_shift_s", self.setup.score_shift_s)
        for check in CHECKS:
            yield _parameter(ts_ns, "check", check.name, check.thresholds)
        for strategy in self._run.strategies:
            recorded = {"source": strategy.source, "parameters": strategy.parameters}
            yield _parameter(ts_ns, "strategy", own_ground(strategy.name), recorded)

    def _take_feed(self, status: FeedStatus) -> None:
        old = self.feeds.get(status.feed)
        self.feeds[status.feed] = status
        unchanged = old is not None and (old.state, old.error) == (status.state, status.error)
        if not unchanged or status.ts_ns - self._feed_row_ns[status.feed] >= FEED_ROW_NS:
            self._feed_row_ns[status.feed] = status.ts_ns
            self.rows.feeds.append(
                FeedRow(
                    ts_ns=status.ts_ns,
                    feed=status.feed,
                    state=status.state,
                    lag_s=status.lag_s,
                    messages=status.messages,
                    quota_left=status.quota_left,
                    error=status.error or None,
                )
            )

    def _take_damage(self, damage: Damage) -> None:
        if (damage.source, damage.cause) not in self.damage and len(self.damage) >= DAMAGE_KINDS:
            damage = Damage(damage.ts_ns, "other sources", None, "further damage")
        known = self.damage.get((damage.source, damage.cause), Damaged(damage, 0))
        self.damage[damage.source, damage.cause] = Damaged(known.first, known.count + 1)

    def _sweep(self) -> None:
        self._sweep_ns = self.now_ns + SWEEP_NS
        for game in [game for game in self.games.values() if game.expired(self.now_ns)]:
            self._release(game)

    def _release(self, game: Game) -> None:
        game.close(self._run)
        del self.games[game.id]
        self._released[game.id] = (game.listing, game.state)
        if len(self._released) > REMEMBERED_GAMES:
            self._released.popitem(last=False)


def _weights(setup: EngineSetup) -> Weights:
    try:
        return msgspec.convert(setup.fitted.get("weights", {}), Weights)
    except msgspec.ValidationError as error:
        raise InputError(f"the saved model 'weights' is damaged ({error}); fit it again") from None


def _parameter(ts_ns: int, kind: str, name: str, value: object) -> ParameterRow:
    return ParameterRow(ts_ns, kind, name, msgspec.json.encode(value, enc_hook=repr).decode())
