"""Plays some games under every variant, from one reading of their ticks."""

from collections.abc import Collection, Sequence
from typing import Final, NamedTuple

from msgspec.structs import replace

from models.events import BetEntered, BetStored, GameListed, OpinionGiven, StakingChanged, Tick
from models.rows import GameRow, Rows
from models.strategies import BUILT_IN
from tracker.backtest.games import GameFilter
from tracker.backtest.observers import GameObserver, TestedGame
from tracker.backtest.sweep import Entrant, SweepObserver
from tracker.backtest.variants import OPINIONS, Variant
from tracker.engine import Engine, EngineSetup
from tracker.engine.strategies import Failure
from tracker.replay.summary import Summary

_THE_USERS: Final = frozenset({BetEntered, BetStored, StakingChanged})  # what they did then is no part of the test
_NOT_FOR_STRATEGIES: Final = _THE_USERS | {OpinionGiven}


class Outcome(NamedTuple):
    """What a `Player` found."""

    games: list[TestedGame]
    damage: Summary  # in the recording
    failures: list[Summary]  # by variant


class _Table:
    """An engine, and an observer for each of its games."""

    def __init__(self, setup: EngineSetup, variants: Sequence[Variant]) -> None:
        """One variant bets through the engine. Several must be files that only order, and have the same staking."""
        first = variants[0]
        self.failures = [Summary() for _ in variants]
        self.games: dict[str, GameRow] = {}
        self.observers: dict[str, GameObserver] = {}
        self.ignored = _THE_USERS if first.name == OPINIONS and not first.file else _NOT_FOR_STRATEGIES
        self._bankroll = first.staking.bankroll
        self._entrants = [
            Entrant(variant.name, *variant.file.start_unguarded(), failures.add_damage)
            for variant, failures in zip(variants, self.failures, strict=True)
            if variant.file and len(variants) > 1
        ]
        self.engine = Engine(
            replace(setup, staking=first.staking, open_bets=()),
            [first.file.start()] if first.file and not self._entrants else [],
            built_in=[strategy for strategy in BUILT_IN if strategy.name == first.name],
            recording=False,
            new_observer=self._observer_of,
        )

    def drain(self) -> Rows:
        rows = self.engine.drain()
        self.games.update((row.game, row) for row in rows.games)
        for bet in rows.bets:
            self.observers[bet.game].bets[bet.bet] = bet
        for order in rows.orders:
            self.observers[order.game].orders.append(order)
        return rows

    def _observer_of(self, game: str) -> GameObserver:
        if game not in self.observers:
            if self._entrants:
                self.observers[game] = SweepObserver(game, self._bankroll, self._entrants)
            else:
                self.observers[game] = GameObserver(game, self._bankroll, lambda: self.engine.rows)
        return self.observers[game]


class Player:
    """Drives its engines as one: a single engine for variants played `together`, and otherwise one for each."""

    def __init__(self, variants: Sequence[Variant], wanted: GameFilter, together: bool, setup: EngineSetup) -> None:
        self._tables = [_Table(setup, group) for group in ([variants] if together else [[one] for one in variants])]
        self._wanted = wanted
        self._is_wanted: dict[str, bool] = {}
        self._score_shift_s = setup.score_shift_s
        self._filtering = bool(wanted)

    @property
    def sized_games(self) -> Collection[str]:
        return set[str]().union(*(table.engine.sized_games for table in self._tables))

    def process(self, tick: Tick, /) -> None:
        if self._filtering:
            tick = self._of_wanted_games(tick)
        for table in self._tables:
            own = tick
            for event in tick:
                if type(event) in table.ignored:
                    own = [event for event in tick if type(event) not in table.ignored]
                    break
            if own:
                table.engine.process(own)

    def drain(self) -> Rows:
        """Only the orders, which show that a game took room under the cap."""
        return Rows(orders=[order for table in self._tables for order in table.drain().orders])

    def outcome(self, _: Rows) -> Outcome:
        first, damage, games = self._tables[0], Summary(), []
        for table in self._tables:
            for damaged in table.engine.damage.values():
                if damaged.first.cause in tuple(Failure):
                    table.failures[0].add_damage(damaged.first, damaged.count)
                elif table is first:
                    damage.add_damage(damaged.first, damaged.count)
        for name, row in first.games.items():
            seen, observers = first.observers[name], [table.observers[name] for table in self._tables]
            betting = [one for observer in observers for one in observer.betting()]
            start_ns = row.start_ns or seen.live_ns or seen.first_ns
            games.append(TestedGame(row, start_ns, seen.updates, seen.scored_ns[1:], self._score_shift_s, betting))
        return Outcome(games, damage, [failures for table in self._tables for failures in table.failures])

    def _of_wanted_games(self, tick: Tick) -> Tick:
        known = self._is_wanted
        for event in tick:
            if type(event) is GameListed and event.game not in known:
                known[event.game] = self._wanted.takes(event)
        return [event for event in tick if (game := getattr(event, "game", None)) is None or known.get(game)]
