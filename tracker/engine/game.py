"""One game: its books, its state, its bets and what has been estimated from them."""

from collections.abc import Mapping
from math import inf
from typing import TYPE_CHECKING, Final

from msgspec.structs import replace

from models.events import (
    SECOND_NS,
    BetEntered,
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
from models.markets import Market
from models.rows import EstimateRow, GameRow, QuoteRow, Rows, SignalRow, StateRow
from models.signals.offers import Key
from models.sports import SPORTS, Sport
from tracker.engine.books import MarketBook, Pace
from tracker.engine.ledger import Ledger
from tracker.engine.scoreboard import OVER, Scoreboard, differs, score_of

if TYPE_CHECKING:
    from tracker.engine.analyst import Analyst
    from tracker.engine.core import Engine

RETENTION_NS: Final = 600 * SECOND_NS  # how long a finished game stays on the board
ABANDONED_NS: Final = 12 * 3600 * SECOND_NS  # a game of a few hours that has been silent this long is over
REVIEW_NS: Final = 5 * SECOND_NS  # how often a game in play is looked at when nothing arrives
PRE_GAME_REVIEW_NS: Final = 60 * SECOND_NS
PRE_GAME_GRACE_S: Final = 1800.0  # before the start, a price this much past stale still says what the market thinks


class Game:
    def __init__(self, name: str, ts_ns: int) -> None:
        self.id = name
        self.listing = GameListed(ts_ns, name, "unknown")
        self.sport: Sport | None = None
        self.books: dict[tuple[str, Market], MarketBook] = {}
        self.paces: dict[str, Pace] = {}
        self.scoreboard = Scoreboard(name)
        self.state = self.scoreboard.state  # as of `updated_ns`, with whatever had to be inferred
        self.in_play_ns = 0  # when a venue first said that the game had started
        self.doubts: dict[str, str] = {}
        self.ledger = Ledger(name)
        self.analyst: Analyst | None = None  # only for a sport with a model
        self.analysed = False  # False also where a score that nobody reports leaves it nothing to do
        self.estimate: EstimateRow | None = None
        self.row: GameRow | None = None
        self.heard_ns = self.updated_ns = ts_ns
        self.released = False
        self._moved: dict[MarketBook, list[Quote]] = {}
        self._news = True  # something other than a price has changed
        self._written: GameState | None = None

    @property
    def signals(self) -> Mapping[Key, SignalRow]:
        """The signals that stand now, staked or refused."""
        return self.analyst.signaller.standing if self.analyst else {}

    @property
    def fault(self) -> str | None:
        return self.analyst.consistency.fault if self.analyst else None

    @property
    def grace_s(self) -> float:
        return PRE_GAME_GRACE_S if self.state.status == "pre" else 0.0

    def take_prices(self, event: Prices) -> None:
        ts_ns = self.heard_ns = event.ts_ns
        book = None
        for quote in event.quotes:
            if book is None or quote.market is not book.market:
                book = self.books.get((event.venue, quote.market)) or self._add_book(event.venue, quote.market)
            if book.update(quote, (quote.last and event.source_ns) or ts_ns):  # a trade may be older than its report
                self._moved.setdefault(book, []).append(quote)
        if book is not None:
            book.pace.hear(ts_ns, event.source_ns)

    def take_link(self, event: Pulse | BooksLost) -> bool:
        """Note that a venue's data flows or has stopped, and say whether the game needs looking at."""
        pace = self.paces.get(event.venue)
        if pace is None:
            return False
        if isinstance(event, Pulse):
            pace.hear(event.ts_ns)
            return self.due(event.ts_ns)
        for book in self.books.values():
            book.lost |= book.venue == event.venue
        self._news = True
        return True

    def take(self, event: Event, engine: "Engine") -> None:
        self.heard_ns = max(self.heard_ns, event.ts_ns)
        changed = True
        match event:
            case GameListed():
                changed = self._list(event, engine)
            case GameState():
                changed = self.scoreboard.report(event, self.sport)
            case MarketListed():
                self._list_market(event)
            case ClosingPrices() if self.analyst:
                self.analyst.estimator.take_closing(event, self, engine.staking.overround)
            case Doubt() if event.reason:
                self.doubts[event.topic] = event.reason
            case Doubt():
                self.doubts.pop(event.topic, None)
            case BetEntered():
                self.ledger.enter(event, self, engine)
            case GameReleased():
                self.released = True
        self._news |= changed

    def update(self, now_ns: int, engine: "Engine") -> None:
        """Bring everything up to date after a tick, and write the rows for what changed."""
        news, moved, analyst = self._news, self._moved, self.analyst
        if not (news or moved or self.due(now_ns, heard=True)):
            return
        if news or self.analysed:
            self.state = self._state_now(now_ns)
            self.analysed = analyst is not None and analyst.has_work(self)
        if analyst and self.analysed:
            analyst.update(self, now_ns, engine, changed=news or bool(moved))
        elif news or moved:
            self._follow_moneyline(now_ns, engine)
        if moved:
            self._write_quotes(now_ns, engine)
        if news or self.analysed:
            self._write_state(now_ns, engine.rows)
        if self.ledger.bets or self.ledger.orders:
            self.ledger.update(self, now_ns, engine)
        self._news, self.updated_ns = False, now_ns

    def due(self, now_ns: int, heard: bool = False) -> bool:
        """Whether to look at a game in which no price has moved. `heard` says that a venue has just spoken."""
        if not (self.analyst and self.analysed):
            return False
        signaller, waited_ns = self.analyst.signaller, now_ns - self.updated_ns
        if self.ledger.orders:
            return True
        if signaller.active and waited_ns >= SECOND_NS and (heard or waited_ns >= REVIEW_NS or signaller.staked):
            return True  # a stake must not outlast its price
        if self.state.status == "pre" or self.state.status in OVER:
            return heard and waited_ns >= PRE_GAME_REVIEW_NS
        return waited_ns >= REVIEW_NS

    def expired(self, now_ns: int) -> bool:
        silent_ns = now_ns - self.heard_ns
        if self.released or self.state.status in OVER:
            return silent_ns > RETENTION_NS
        return self.sport is not None and self.state.status != "pre" and silent_ns > ABANDONED_NS

    def _list(self, event: GameListed, engine: "Engine") -> bool:
        old = self.listing
        known = {name: value for name in event.__struct_fields__[2:] if (value := getattr(event, name))}
        self.listing = replace(old, **known)
        self.released = False
        sport = SPORTS.get(self.listing.sport)
        if sport is not self.sport:
            from tracker.engine.analyst import Analyst

            self.sport, self.analyst = sport, Analyst(sport, engine.fitted) if sport else None
        return self.listing != old

    def _list_market(self, event: MarketListed) -> None:
        key = (event.venue, event.market)
        if event.in_play and not self.in_play_ns:
            self.in_play_ns = event.ts_ns
        if event.status == "closed":
            self.books.pop(key, None)
            self.ledger.note_results(event)
            if self.analyst:
                self.analyst.inference.note_results(event)
        else:
            (self.books.get(key) or self._add_book(*key)).relist(event)

    def _add_book(self, venue: str, market: Market) -> MarketBook:
        self._news |= venue not in self.paces
        book = self.books[venue, market] = MarketBook(venue, market, self.paces.setdefault(venue, Pace()))
        return book

    def _state_now(self, now_ns: int) -> GameState:
        state = self.scoreboard.clock.carried(self.scoreboard.state, now_ns, self.sport)
        if state.status == "pre" and self.in_play_ns:
            state = GameState(self.in_play_ns, self.id, "live", inferred=True)
        if self.released and self.in_play_ns and state.inferred and state.status not in OVER:
            state = replace(state, status="final")
        return self.analyst.inference.complete(state, self, now_ns) if self.analyst else state

    def _write_quotes(self, now_ns: int, engine: "Engine") -> None:
        moved, self._moved = self._moved, {}
        append, method = engine.rows.quotes.append, engine.staking.overround
        for book, quotes in moved.items():
            market = book.market
            if not (market.modelled and (self.analysed or market.kind == "moneyline")):  # those have just been read
                book.read(now_ns, method, grace_s=self.grace_s)
            chances = book.probabilities
            for quote in quotes:
                name = quote.selection
                append(
                    QuoteRow(
                        now_ns, self.id, book.venue, market.label, market.period, name, market.line_of(name),
                        quote.back, quote.lay, quote.back_size, quote.lay_size, quote.last, chances.get(name),
                        market.three_way,
                    )
                )  # fmt: skip

    def _follow_moneyline(self, now_ns: int, engine: "Engine") -> None:
        """With nothing to model, the estimate is the market's own probability, from the tightest moneyline."""
        if not (self._news or any(book.market.kind == "moneyline" for book in self._moved)):
            return
        best, least_error, moved = None, inf, False
        for book in self.books.values():
            if book.market.kind == "moneyline" and book.market.modelled:
                book.read(now_ns, engine.staking.overround, grace_s=self.grace_s)
                if "home" in book.probabilities and (error := book.reading.priced[0].error) < least_error:
                    best, least_error, moved = book, error, book in self._moved
        chances, indicative = (best.probabilities, best.reading.indicative) if best else ({}, False)
        self.estimate = EstimateRow(
            now_ns, self.id, None, chances.get("home"), chances.get("draw"), indicative=indicative
        )
        if moved:
            engine.rows.estimates.append(self.estimate)

    def _write_state(self, now_ns: int, rows: Rows) -> None:
        state, listing = self.state, self.listing
        reported = replace(state, elapsed_s=self.scoreboard.state.elapsed_s)  # a clock that runs on is not news
        if (self._written is None or differs(self._written, reported)) and (state.ts_ns or state.status != "pre"):
            self._written = reported
            rows.states.append(
                StateRow(
                    now_ns, self.id, state.period, state.elapsed_s, state.home_score, state.away_score, state.status,
                    state.inferred, state.home_reds, state.away_reds, state.possession, state.down, state.to_go,
                    state.yards_to_goal, state.source,
                )
            )  # fmt: skip
        score = (
            None
            if state.status == "pre"
            else score_of(state) or (self.row and (self.row.home_score, self.row.away_score))
        )
        # The prior follows the prices until the start, so it is written from then on.
        prior = self.analyst.estimator.closing if self.analyst and state.status != "pre" else None
        row = GameRow(
            ts_ns=self.row.ts_ns if self.row else now_ns,
            game=self.id,
            sport=listing.sport,
            league=listing.league or None,
            home=listing.home or None,
            away=listing.away or None,
            start_ns=listing.start_ns,
            home_score=score[0] if score else None,
            away_score=score[1] if score else None,
            status=state.status,
            inferred=state.inferred and state.status != "pre",
            fault=self.fault,
            prior_home=prior.home if prior else None,
            prior_away=prior.away if prior else None,
            prior_dependence=prior.dependence if prior else None,
            prior_sd=prior.margin_sd if prior else None,
            prior_source=self.analyst.estimator.source if self.analyst and prior else None,
        )
        if row != self.row:
            self.row = replace(row, ts_ns=now_ns)
            rows.games.append(self.row)
