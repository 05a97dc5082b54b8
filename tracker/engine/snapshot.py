"""The engine's present, frozen. It is all that a screen or an alert sees, besides rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from models.books import MarketView
from models.checks import warnings_on
from models.events import Damage, FeedStatus, GameListed, GameState
from models.explain import signal_row
from models.ideas import Idea, fold
from models.markets import Pick
from models.money import PaperOrder, Position
from models.names import Teams
from models.rows import EstimateRow, GameRow, SignalRow
from models.rules import Sport
from models.signals.policy import Staking
from models.signals.signal import Signal
from models.state import Score
from models.strategy import Basis
from models.valuation import Valuation
from models.weights import Weights
from tracker.engine.appraisal import appraise
from tracker.engine.context import Context
from tracker.engine.signals import Standing, as_of


class Damaged(Struct, frozen=True):
    """The first case of one kind of damage in one source, and how many there have been."""

    first: Damage
    count: int


@dataclass(frozen=True, kw_only=True, eq=False)
class GameSnapshot:
    """One game. `market` is as of the snapshot's time; the rest is as the engine last saw it."""

    context: Context  # settled: it holds no live part of the engine
    market: MarketView
    row: GameRow | None
    estimate: EstimateRow | None
    standing: Sequence[Standing]
    positions: Sequence[Position]  # open, paper and real
    orders: Sequence[PaperOrder]  # in flight
    reports: Mapping[str, GameState]  # each score source's latest
    score_lag_s: float | None  # how far the score runs behind the prices, once that has been measured
    heard_ns: int

    @property
    def id(self) -> str:
        return self.listing.game

    @property
    def listing(self) -> GameListed:
        return self.context.situation.listing

    @property
    def sport(self) -> Sport:
        return self.context.situation.sport

    @property
    def teams(self) -> Teams:
        return Teams(self.listing.home, self.listing.away, self.sport.can_draw)

    @property
    def state(self) -> GameState:
        """With whatever had to be inferred."""
        return self.context.situation.state

    @property
    def score(self) -> Score:
        return self.context.situation.score

    @property
    def valuation(self) -> Valuation | None:
        return self.context.situation.valuation

    @property
    def over(self) -> bool:
        return self.context.situation.over

    @property
    def updated_ns(self) -> int:
        return self.context.situation.now_ns

    @property
    def fault(self) -> str | None:
        """Why the game's data is not to be trusted until its score is corrected."""
        return self.context.facts.verdict.fault

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """What is wrong with the game's data, in words, the worst first."""
        return warnings_on(self.context.facts)

    @cached_property
    def flagged(self) -> Sequence[tuple[Signal, SignalRow]]:
        """Each signal at its latest price, dated from its last change. One whose price has gone stale has no stake."""
        if self.over:
            return ()
        now = as_of([standing.signal for standing in self.standing], self.market, self.context)
        staking, valuation = self.context.trust.staking, self.valuation
        return [
            (signal, signal_row(signal, row.ts_ns, self.id, staking, drivers))
            for signal, (_, row) in zip(now, self.standing, strict=True)
            for drivers in [valuation.drivers if valuation and signal.basis is Basis.MODEL else ()]
        ]

    @cached_property
    def ideas(self) -> Sequence[Idea]:
        """The signals, one for each idea, those worth acting on first."""
        return fold(self.flagged, self.teams, self.context.trust.staking)

    @property
    def staked(self) -> list[Idea]:
        """The ideas that have a stake. It is quick where none had one at the last tick."""
        any_staked = any(standing.signal.stake for standing in self.standing)
        return [idea for idea in self.ideas if idea.stake] if any_staked else []

    @property
    def signals(self) -> list[SignalRow]:
        return [row for idea in self.ideas for row in idea.rows]

    def appraise(self, pick: Pick, odds: float) -> SignalRow | None:
        """The edge and stake for backing a pick at the user's own price; None if the market has no view of it."""
        signal = None if self.over else appraise(pick, odds, self.market, self.context)
        if signal is None:
            return None
        signal = replace(signal, offer=replace(signal.offer, venue="your bookmaker"))
        return signal_row(signal, self.market.now_ns, self.id, self.context.trust.staking)

    def __deepcopy__(self, memo: object) -> "GameSnapshot":
        return self


@dataclass(frozen=True, kw_only=True, eq=False)
class Snapshot:
    """Every game that the engine holds, and the state of the run."""

    now_ns: int
    staking: Staking
    weights: Weights
    games: Mapping[str, GameSnapshot]
    feeds: Mapping[str, FeedStatus]
    damage: Mapping[tuple[str, str], Damaged]  # by source and cause
