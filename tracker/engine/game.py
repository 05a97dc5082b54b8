"""One game's way through the engine. `Game.update` reads as the pipeline does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from models.checks import Consistency, Observation
from models.events import (
    SECOND_NS,
    BetEntered,
    BooksLost,
    Damage,
    Event,
    GameListed,
    GameState,
    MarketListed,
    OpinionGiven,
    Prices,
    Pulse,
)
from models.money import Portfolio
from models.rows import EstimateRow, Rows, SignalRow
from models.rules import OVER
from models.signals.policy import Staking
from models.signals.signal import SignalKey
from models.signals.weighing import Trust
from models.sizing import size
from models.strategy import Order, Strategy
from models.valuation import Models
from models.weights import EvidenceLog, ScoreLag, Weights
from tracker.engine.account import Account, trusted_results
from tracker.engine.context import Context
from tracker.engine.estimates import estimate_row
from tracker.engine.observer import Observer
from tracker.engine.rows import GameRows
from tracker.engine.signals import Signals, samples
from tracker.engine.situation import GameData, Situation
from tracker.engine.snapshot import GameSnapshot
from tracker.engine.strategies import Strategies

RETENTION_NS: Final = 600 * SECOND_NS  # how long a finished game stays on the board
ABANDONED_NS: Final = 12 * 3600 * SECOND_NS  # a game of a few hours that has been silent this long is over
REVIEW_NS: Final = 5 * SECOND_NS  # how often a game in play is looked at when nothing arrives
SURVEY_NS: Final = 600 * SECOND_NS  # how often opinions of every market, and not just the moneyline, are evidence
PRE_GAME_REVIEW_NS: Final = 60 * SECOND_NS


@dataclass(slots=True, kw_only=True)
class Run:
    """What every game of a run shares: how it is valued and staked, and where its results go."""

    staking: Staking
    models: Models
    weights: Weights
    built_in: Sequence[Strategy]
    strategies: Sequence[Strategy]
    score_shift_s: float
    recording: bool  # False leaves out the quotes, states, estimates and evidence
    portfolio: Portfolio
    new_observer: Callable[[str], Observer] | None = None  # given a game's id
    rows: Rows = field(default_factory=Rows)
    damage: list[Damage] = field(default_factory=list)
    sized_games: set[str] = field(default_factory=set)
    follows_opinions: bool = field(init=False)  # evidence and earned weights need the score's lag and each gap's past

    def __post_init__(self) -> None:
        self.follows_opinions = self.recording or bool(self.weights.earned)


class Game:
    """The stages of one game, and the little that each remembers between ticks."""

    def __init__(self, name: str, ts_ns: int, run: Run) -> None:
        self.id = name
        self.heard_ns = ts_ns
        self._data = GameData(name, ts_ns, run.models, run.staking)
        self._consistency = Consistency()
        self._lag = ScoreLag(run.score_shift_s)
        self._strategies = Strategies(run.built_in, run.strategies)
        self._signals = Signals()
        self._account = Account(name, run.portfolio)
        self._evidence = EvidenceLog()
        self._rows = GameRows()
        self._observer = run.new_observer(name) if run.new_observer else None
        self._context = self._context_of(self._data.at(ts_ns), run, None)
        self._reviewed_ns = self._surveyed_ns = 0
        self._ticked = False  # an event of its own has come since the last update
        self._evidence_for: object = None

    @property
    def listing(self) -> GameListed:
        return self._data.listing

    @property
    def state(self) -> GameState:
        return self._context.situation.state

    @property
    def estimate(self) -> EstimateRow | None:
        return self._rows.estimate

    @property
    def signals(self) -> Mapping[SignalKey, SignalRow]:
        """The signals that stand now, staked or refused."""
        return {signal.key: row for signal, row in self.snapshot(0).flagged}

    @property
    def _shown_lag_s(self) -> float | None:
        return None if self._lag.seconds is None else float(round(self._lag.seconds))

    def take(self, event: Event, run: Run) -> None:
        """Take one of the game's own events. Nothing is worked out until `update`."""
        self._ticked = True
        if event.ts_ns > self.heard_ns:
            self.heard_ns = event.ts_ns
        self._data.take(event)
        if type(event) is Prices:
            return
        match event:
            case GameListed():
                run.portfolio.set_pool(self.id, self.listing.pool)
            case MarketListed(status="closed"):
                run.portfolio.note_closed(event, run.rows)
                self._evidence.note_closed(event)
                self._evidence_for = None
                if self._observer:
                    self._observer.note_closed(event)
            case OpinionGiven():
                self._strategies.take(event)
            case BetEntered():
                self._account.entered.append(event)

    def take_link(self, event: Pulse | BooksLost) -> bool:
        """Note that a venue's data flows or has stopped, and say whether the game needs looking at."""
        if not self._data.hears(event.venue):
            return False
        if isinstance(event, Pulse) and not self._ticked and not self.due(event.ts_ns):
            self._data.keep_up(event)
            return False
        self._data.take(event)
        return True

    def look_again(self) -> bool:
        """The user has changed a bet or how stakes are sized, so the next update judges the signals afresh."""
        self._reviewed_ns = 0
        return True

    def update(self, now_ns: int, run: Run) -> None:
        """Most ticks change only a size. Those go no further than the books, unless something follows each one."""
        review = self._data.advance(now_ns) or self._review_due(now_ns, heard=True)
        if not (review or run.strategies or self._observer or self._follows_every_tick(now_ns, run)):
            self._ticked = False
            return
        situation = self._data.at(now_ns)
        if situation.valuation and review and situation.state.status != "pre":
            self._watch(situation, run)
        context = self._context = self._context_of(situation, run, self._context.trust)
        if self._ticked and run.strategies:
            review |= self._call_strategies(context, run)
        if review:
            self._reviewed_ns = now_ns
            if run.built_in or self._signals.standing or self._strategies.has_opinions:
                self._signal(context, run)
        self._account.update(situation, run.portfolio, run.staking.bankroll, run.rows)
        if run.portfolio.holds(self.id):
            self._account.settle(situation, self._consistency.fault, run.portfolio, run.rows)
        if run.follows_opinions:
            self._evidence.follow(situation.market)
        if run.recording:
            if review:
                self._record(context, run)
        elif situation.news and (situation.over or not self._rows.game or situation.state.status == "pre"):
            self._rows.write_game(situation, None, self._consistency.fault, None, run.rows)
        if self._observer:
            self._observer.update(context, self._signals.standing, self._consistency.fault, self._ticked)
        self._ticked = False

    def due(self, now_ns: int) -> bool:
        """Whether time alone makes the game worth looking at."""
        ordering = self._account.ordering or (self._observer is not None and self._observer.ordering)
        return ordering or self._review_due(now_ns, heard=False)

    def expired(self, now_ns: int) -> bool:
        silent_ns = now_ns - self.heard_ns
        if silent_ns <= RETENTION_NS:
            return False
        situation = self._context.situation
        return situation.over or (
            situation.sport.has_model and situation.state.status != "pre" and silent_ns > ABANDONED_NS
        )

    def close(self, run: Run) -> None:
        """The engine lets the game go, and with it any order in flight."""
        if self._account.ordering:
            situation = self._context.situation
            run.portfolio.book(self._account.exchange.match(situation.market, True), situation.market, run.rows)
            run.portfolio.reserve(self.id, 0.0)
        run.portfolio.release(self.id)

    def snapshot(self, now_ns: int, portfolio: Portfolio | None = None) -> GameSnapshot:
        return GameSnapshot(
            context=self._context.settled(),
            market=self._data.market_at(now_ns, self._context.situation),
            row=self._rows.game,
            estimate=self.estimate,
            standing=tuple(self._signals.standing.values()),
            positions=portfolio.positions(self.id) if portfolio else (),
            orders=self._account.exchange.working,
            reports=dict(self._data.scoreboard.reports),
            score_lag_s=self._shown_lag_s,
            heard_ns=self.heard_ns,
        )

    def _follows_every_tick(self, now_ns: int, run: Run) -> bool:
        """Whether a bet, a sample or the clock would notice a tick that changes no best price."""
        if self._account.ordering or run.portfolio.holds(self.id):
            return True
        return self._evidence.waiting(now_ns) or self._data.runs_on

    def _context_of(self, situation: Situation, run: Run, trust: Trust | None) -> Context:
        sport, lag_s, lasting = situation.sport.name, self._lag.slowest_s, self._evidence.lasting
        if (
            trust is None
            or trust.staking is not run.staking
            or trust.sport != sport
            or trust.score_lag_s != lag_s
            or trust.lasting is not lasting
        ):
            trust = Trust(run.weights, run.staking, sport, lag_s, lasting)
        return Context(
            situation, trust, self._account.exposures(run.portfolio, situation.market), self._consistency.verdict
        )

    def _review_due(self, now_ns: int, heard: bool) -> bool:
        """Whether to look again at a game in which no price has moved. `heard` says that a venue has just spoken."""
        waited_ns, signals, situation = now_ns - self._reviewed_ns, self._signals, self._context.situation
        if waited_ns < SECOND_NS:
            return False
        if signals.waiting and (heard or waited_ns >= REVIEW_NS or signals.staked):
            return True  # a stake must not outlast its price
        if situation.state.status == "pre" or situation.state.status in OVER:
            return heard and waited_ns >= PRE_GAME_REVIEW_NS
        return waited_ns >= REVIEW_NS

    def _watch(self, situation: Situation, run: Run) -> None:
        """Compare the prices with the score: whether they agree, and which comes first."""
        valuation, market = situation.valuation, situation.market
        if valuation is None or situation.state.inferred or not situation.playable:
            return
        self._consistency.note(Observation(situation.sport, market, valuation, situation.score.corrected_ns))
        if run.follows_opinions:
            quoted, model = market.result, valuation.model_result
            self._lag.observe(situation.now_ns, quoted.home if quoted else None, model.home if model else None)

    def _call_strategies(self, context: Context, run: Run) -> bool:
        """Place the orders of the user's strategies, and say whether they hold opinions that need judging."""
        had_opinions = self._strategies.has_opinions
        for ground, view, orders in self._strategies.call_own(context, run.damage):
            for order in orders:
                if isinstance(order, Order) and not context.situation.over:
                    self._account.order(order, ground, view, run.staking.bankroll, run.rows)
        return had_opinions or self._strategies.has_opinions

    def _signal(self, context: Context, run: Run) -> None:
        situation, staking = context.situation, run.staking
        said = [] if situation.state.status in OVER else self._strategies.opinions(context)
        if not (said or self._signals.waiting or self._signals.standing):
            return
        if run.follows_opinions and said and self._evidence.due(situation.now_ns):
            if every_market := situation.now_ns - self._surveyed_ns >= SURVEY_NS:
                self._surveyed_ns = situation.now_ns
            self._evidence.observe(samples(said, context, every_market), situation.market)
        found = self._signals.check(said, context)
        singles, arbitrages = found.singles, found.arbitrages
        if not (singles or arbitrages or self._signals.standing):
            return
        signals = [signal for group in (singles, *arbitrages) for signal in group if signal.failed]
        singles = [signal for signal in singles if not signal.failed]
        arbitrages = [legs for legs in arbitrages if not legs[0].failed]
        if singles or arbitrages:
            run.sized_games.add(self.id)
            holdings = self._account.holdings(run.portfolio, situation.market, staking.bankroll)
            sized = size(singles, arbitrages, situation.valuation, holdings, staking)
            signals += sized.signals
            for order in sized.orders:
                self._account.place(order, situation.now_ns, staking)
        if signals or self._signals.standing:
            run.rows.signals += self._signals.publish(signals, context)

    def _record(self, context: Context, run: Run) -> None:
        situation, fault, rows = context.situation, self._consistency.fault, run.rows
        starting = situation.state.status != "pre" and (self._rows.game is None or self._rows.game.status == "pre")
        if starting and situation.valuation and (problem := situation.valuation.closing_problem):
            run.damage.append(Damage(situation.now_ns, self.id, None, "contradictory closing prices", problem))
        if situation.moved or situation.news:
            self._rows.write_quotes(situation, bool(fault or situation.doubts), rows)
        self._rows.write_estimate(situation, estimate_row(context), rows)
        self._rows.write_state(situation, rows)
        self._rows.write_game(situation, situation.valuation, fault, self._shown_lag_s, rows)
        if situation.over and (results := trusted_results(situation, fault), fault) != self._evidence_for:
            self._evidence_for = (results, fault)
            hindsight = bool(situation.valuation and situation.valuation.hindsight)
            rows.evidence += self._evidence.finish(
                situation.now_ns, situation.listing, results, self._lag, faulted=bool(fault), hindsight=hindsight
            )
