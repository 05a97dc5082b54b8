"""The first stages: a game's events become its state, its view of the market and its valuation."""

from collections import deque
from collections.abc import Mapping
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from models.books import Books, Conditions, MarketView
from models.events import (
    SECOND_NS,
    BooksLost,
    ClosingPrices,
    Doubt,
    Event,
    GameListed,
    GameReleased,
    GameState,
    MarketListed,
    Prices,
    Pulse,
    Quote,
)
from models.rules import OVER, Sport, score_of
from models.signals.policy import Staking
from models.sports import sport_named
from models.state import Score, Scoreboard
from models.valuation import Models, Valuation, Valuer

_RECALL_NS: Final = 600 * SECOND_NS  # no price is believed for longer, so older scores can't matter
_NO_DOUBTS: Final[Mapping[str, str]] = {}


class Situation(Struct, frozen=True, gc=False):
    """All that is known of one game at one tick, before any strategy has spoken."""

    now_ns: int
    listing: GameListed
    sport: Sport
    score: Score  # as the feeds have it
    state: GameState  # with whatever had to be inferred
    playable: bool  # that state is known well enough to model, and full time is still to come
    market: MarketView
    valuation: Valuation | None  # None in a sport with no model
    doubts: Mapping[str, str]  # that feeds have raised, by topic
    released: bool  # no source will say any more
    news: bool  # something other than a price has changed
    moved: Mapping[str, list[Quote]]  # by venue, the quotes whose best prices changed

    @property
    def over(self) -> bool:
        return self.released or self.state.status in OVER


class GameData:
    """Takes one game's events, and gives the `Situation` that they add up to."""

    def __init__(self, game: str, ts_ns: int, models: Models, staking: Staking) -> None:
        self.listing = GameListed(ts_ns, game, "unknown")
        self.sport = sport_named(self.listing.sport)
        self.scoreboard = Scoreboard(game)
        self.released = False
        self._models = models
        self._books = Books(staking.terms)
        self._book_events: list[Prices | Pulse | BooksLost | MarketListed] = []  # they wait for the tick's state
        self._valuer: Valuer | None = None
        self._doubts = _NO_DOUBTS
        self._in_play_ns = 0  # when a venue first said that the game had started
        self._news = True
        self._moved: Mapping[str, list[Quote]] = {}
        self._score = self.scoreboard.now(ts_ns, self.sport)
        self._conditions = Conditions(GameState(0, game, "pre", inferred=True), overround=staking.overround)
        self._playable = self.sport.playable(self._conditions.state)
        self._started = self._score.state  # with what the venues say of the start
        self._scores: deque[tuple[GameState, int]] = deque()  # recent scores, each with when it gave way

    @property
    def runs_on(self) -> bool:
        """Whether the state may change with time alone."""
        return self.sport.clock_runs_on and self._started.status != "pre"

    def hears(self, venue: str) -> bool:
        return venue in self._books

    def take(self, event: Event) -> None:
        if type(event) is Prices or type(event) is Pulse:
            self._book_events.append(event)
            return
        match event:
            case GameState():
                self._news |= self.scoreboard.report(event, self.sport)
                return
            case GameListed():
                self._list(event)
                return
            case BooksLost():
                self._book_events.append(event)
            case MarketListed():
                self._list_market(event)
            case ClosingPrices() if self._valuer:
                self._valuer.take_closing(event, self.listing, self._conditions.overround)
            case Doubt():
                others = {topic: reason for topic, reason in self._doubts.items() if topic != event.topic}
                self._doubts = others | {event.topic: event.reason} if event.reason else others
            case GameReleased():
                self.released = True
        self._news = True

    def keep_up(self, event: Pulse) -> None:
        """Note that a venue's data flows, when there is no need to look at the game."""
        self._books.pulse(event.venue, event.ts_ns)

    def advance(self, now_ns: int) -> bool:
        """Apply the tick's events to the score and the books. False if no more than sizes and times have changed."""
        score = self.scoreboard.now(now_ns, self.sport)
        if self._news or score is not self._score:
            self._score, self._started = score, self._with_start(score.state)
        self._moved = self._update_books(self._conditions.state if self._started.inferred else self._started)
        return self._news or bool(self._moved)

    def at(self, now_ns: int) -> Situation:
        """The situation that the last `advance` led to."""
        score, state, valuer = self._score, self._started, self._valuer
        news, self._news = self._news, False
        if valuer and state.status != "pre" and self.sport.can_infer(state):
            plain = Conditions(state, overround=self._conditions.overround)
            state = valuer.infer(state, self._books.view(now_ns, plain), self.listing, score)
        if state is not self._conditions.state or self.sport is not self._conditions.sport:
            self._follow(state, now_ns)
        market = self._books.view(now_ns, self._conditions)
        return Situation(
            now_ns=now_ns,
            listing=self.listing,
            sport=self.sport,
            score=score,
            state=state,
            playable=self._playable,
            market=market,
            valuation=valuer.value(market, state, self.listing, score) if valuer else None,
            doubts=self._doubts,
            released=self.released,
            news=news,
            moved=self._moved,
        )

    def market_at(self, now_ns: int, situation: Situation) -> MarketView:
        """The books at a later time than the last situation, with any word since that their data still flows."""
        return self._books.view(now_ns, self._conditions) if now_ns > situation.now_ns else situation.market

    def _list(self, event: GameListed) -> None:
        """An empty field leaves what was known."""
        old = self.listing
        known = {name: value for name in event.__struct_fields__ if (value := getattr(event, name))}
        self.listing = replace(old, **known | {"ts_ns": old.ts_ns, "real_times": old.real_times and event.real_times})
        self.released = False
        self._news |= self.listing != old
        if self.listing.sport != old.sport:
            self.sport = sport_named(self.listing.sport)
            self._valuer = Valuer(self.sport, self._models) if self.sport.has_model else None

    def _list_market(self, event: MarketListed) -> None:
        self._book_events.append(event)
        if event.in_play and not self._in_play_ns:
            self._in_play_ns = event.ts_ns
        if event.status == "closed" and self._valuer:
            self._valuer.note_closed(event)

    def _with_start(self, state: GameState) -> GameState:
        """Where no feed reports the game, it starts when a venue says so, and ends when the venues let it go."""
        if state.status == "pre" and self._in_play_ns:
            state = GameState(self._in_play_ns, state.game, "live", inferred=True)
        if self.released and self._in_play_ns and state.inferred and state.status not in OVER:
            state = replace(state, status="final")
        return state

    def _update_books(self, state: GameState) -> dict[str, list[Quote]]:
        books = self._books
        moved: dict[str, list[Quote]] = {}
        for event in self._book_events:
            if type(event) is Prices:
                if quotes := books.take_prices(event, state):
                    moved[event.venue] = moved[event.venue] + quotes if event.venue in moved else quotes
            elif type(event) is MarketListed:
                books.list_market(event)
            elif type(event) is Pulse:
                books.pulse(event.venue, event.ts_ns)
            else:
                books.lose(event.venue)
        self._book_events.clear()
        return moved

    def _follow(self, state: GameState, now_ns: int) -> None:
        """Note which prices the new state makes out of date."""
        old, sport, scores = self._conditions, self.sport, self._scores
        outdated_ns, scored_ns = old.outdated_ns, max(old.scored_ns, self._score.scored_ns)
        if old.state.elapsed_s is None and state.elapsed_s is not None:
            self._books.note_clock(state)
        before, after = score_of(old.state), score_of(state)
        if before and after and (before != after or scored_ns > old.scored_ns or sport.outdates(old.state, state)):
            scored_ns = now_ns if state.inferred else scored_ns
            scores.append((old.state, now_ns))
            while scores[0][1] < now_ns - _RECALL_NS:
                scores.popleft()
            for earlier, until_ns in reversed(scores):
                if until_ns <= outdated_ns or sport.outdates(earlier, state):
                    outdated_ns = max(outdated_ns, until_ns)
                    break
        self._playable = sport.playable(state)
        self._conditions = Conditions(
            state=state,
            score=sport.market_score(state),
            outdated_ns=outdated_ns,
            overround=old.overround,
            sport=sport,
            scored_ns=scored_ns,
        )
