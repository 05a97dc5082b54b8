"""Polymarket's frames to events.

| channel                  | payload                                                                |
| ------------------------ | ---------------------------------------------------------------------- |
| `sports`                 | the leagues, with their series ids and the order of their sides        |
| `events LEAGUE`          | a page of the catalogue                                                |
| `market N`               | a message of the Nth market socket                                     |
| `books`                  | books fetched to check a quiet socket                                  |
| `history TOKEN TO_COME`  | a contract's prices before the start, and how many more the game awaits |
| `scores`                 | a message of the score socket                                          |
"""

from typing import Final

import msgspec

from feeds.live.leagues import LEAGUES, League
from feeds.live.reading import records, time_ns
from feeds.polymarket import catalogue
from feeds.polymarket.books import Books
from feeds.polymarket.contract import Contract
from feeds.polymarket.game import MAX_CONTRACTS, VENUE, Game
from feeds.polymarket.wire import GammaEvent, GammaMarket, History, Page, ScoreFrame, SportEntry
from models.events import Damage, Event, Frame, GameListed, GameReleased, Prices
from models.times import HOUR_NS, MINUTE_NS

SCORES: Final = "scores"
_EARLY_NS: Final = MINUTE_NS  # how long a score is kept for a game that is not listed yet
_DONE_NS: Final = 12 * HOUR_NS  # how long a released game is kept from being listed again

_SCORE_FRAME: Final = msgspec.json.Decoder(ScoreFrame)


class PolymarketDecoder:
    def __init__(self) -> None:
        self.games: dict[str, Game] = {}  # by the main event's slug
        self.books = Books(self.games)
        self.sports: dict[str, SportEntry] = {}  # by Polymarket's code
        self.page: Page | None = None  # the last one, without its events; None if it was unreadable
        self._by_id: dict[str, Game] = {}
        self._early: dict[str, tuple[int, ScoreFrame]] = {}
        self._done: dict[tuple[str, int | None], int] = {}

    def decode(self, frame: Frame) -> list[Event]:
        kind, *words = frame.channel.split()
        if kind == "market":
            return self.books.stream(frame)
        if kind == SCORES:
            return self._score(frame)
        if kind == "books":
            return self.books.compare(frame)
        if kind == "history":
            return self._history(frame, words[0], last=words[1] == "0")
        events: list[Event] = []
        if kind == "sports":
            entries = records(msgspec.json.decode(frame.payload, type=list[msgspec.Raw]), SportEntry, frame, events)
            self.sports = {entry.sport: entry for entry in entries if entry.sport in catalogue.LEAGUE_CODES.values()}
            return events
        self.page = None
        page = msgspec.json.decode(frame.payload, type=Page)
        self.page = Page(next_cursor=page.next_cursor)
        for event in records(page.events or (), GammaEvent, frame, events):
            self._read_event(event, LEAGUES[words[0]], frame, events)
        return events

    def lost(self, ts_ns: int, part: str) -> list[Event]:
        if part != SCORES:
            return self.books.lose(part, ts_ns)
        self._early.clear()
        return [event for game in self.games.values() for event in game.scores.lose(ts_ns)]

    def advance(self, ts_ns: int) -> list[Event]:
        events = self.books.advance(ts_ns)
        for game in list(self.games.values()):
            events += self._release(game, ts_ns) if game.expired(ts_ns) else game.scores.advance(ts_ns, game.start_ns)
        self._early = {key: kept for key, kept in self._early.items() if ts_ns - kept[0] < _EARLY_NS}
        self._done = {key: done_ns for key, done_ns in self._done.items() if ts_ns - done_ns < _DONE_NS}
        return events

    def _release(self, game: Game, ts_ns: int) -> list[Event]:
        del self.games[game.key]
        for token in game.contracts:
            del self.books.contracts[token]
        self._by_id = {key: other for key, other in self._by_id.items() if other is not game}
        if game.scores.over:
            self._done[game.key, game.start_ns] = ts_ns
        return [GameReleased(ts_ns, game.key)]

    def _score(self, frame: Frame) -> list[Event]:
        score = _SCORE_FRAME.decode(frame.payload)
        if game := self._by_id.get(str(score.game_id)):
            return game.scores.push(score, frame.ts_ns)
        self._early[str(score.game_id)] = frame.ts_ns, score
        return []

    def _history(self, frame: Frame, token: str, *, last: bool) -> list[Event]:
        contract, events = self.books.contracts.get(token), list[Event]()
        if contract is None:
            return events
        game = self.games[contract.game]
        for history in records([msgspec.Raw(frame.payload)], History, frame, events):
            game.note_history(token, history.history or [])
        return events + game.closing_prices(frame.ts_ns) if last else events

    def _read_event(self, event: GammaEvent, league: League, frame: Frame, events: list[Event]) -> None:
        ts_ns, game_id = frame.ts_ns, str(event.game_id or "")
        game = self._by_id.get(game_id) or self.games.get(catalogue.game_slug(event))
        if game is None:
            away_first = self._away_first(event, league)
            listing = catalogue.read_listing(event, league, away_first, ts_ns)
            if listing is None or (listing.game, listing.start_ns) in self._done:
                return
            game = self.games[listing.game] = Game(listing, away_first)
            events.append(listing)
        game.listed_ns = ts_ns
        if game_id:
            self._by_id[game_id] = game
        for market in records(event.markets or (), GammaMarket, frame, events):
            try:
                events += self._read_market(market, game, frame)
            except (ValueError, TypeError, msgspec.DecodeError) as error:
                events.append(Damage(ts_ns, frame.feed, None, "market skipped", f"{market.slug}: {error}"[:200]))
        if not event.parent_event_id and event.slug == catalogue.game_slug(event):
            events += self._read_main_event(event, game, ts_ns)
        if game.listing.ts_ns == ts_ns:
            game.joined_in_play = game.under_way(ts_ns) and game.scores.status != "pre"
            game.needs_closing |= game.joined_in_play
        events += game.announce(ts_ns)
        if early := self._early.pop(game_id, None):
            events += game.scores.push(early[1], ts_ns)

    def _read_main_event(self, event: GammaEvent, game: Game, ts_ns: int) -> list[Event]:
        events: list[Event] = []
        if (start_ns := time_ns(event.start_time) or game.start_ns) != game.start_ns:
            game.start_ns = start_ns
            events.append(GameListed(ts_ns, game.key, game.listing.sport, start_ns=start_ns))
        if ts_ns < game.start_ns and not (event.period or event.live or event.ended):
            event.period = "NS"
        events += game.scores.read_listing(event, ts_ns, game.winner)
        return events

    def _away_first(self, event: GammaEvent, league: League) -> bool:
        entries = (event.sport, self.sports.get(catalogue.LEAGUE_CODES[league.key]))
        stated = [entry.ordering for entry in entries if isinstance(entry, SportEntry) and entry.ordering]
        return stated[0] == "away" if stated else league.sport != "soccer"

    def _read_market(self, market: GammaMarket, game: Game, frame: Frame) -> list[Event]:
        meaning = catalogue.meaning_of(market, game.listing)
        if meaning is None:
            return []
        tokens, terms = catalogue.tokens_of(market), catalogue.terms_of(market)
        if len(tokens) != 2 or not tokens[meaning.outcome].isalnum():
            raise ValueError(f"no asset ids for version {market.version}")
        token, events = tokens[meaning.outcome], list[Event]()
        contract = game.contracts.get(token)
        if contract is None:
            held = game.contracts.values()
            if any(
                other.market == meaning.market and meaning.selection in (other.selection, other.opposite)
                for other in held
            ):
                return []  # the same bet, listed twice
            if len(game.contracts) >= MAX_CONTRACTS or token in self.books.contracts:
                raise ValueError(f"its asset id is taken, or the game has over {MAX_CONTRACTS} markets")
            contract = game.contracts[token] = self.books.contracts[token] = Contract(game.key, token, meaning, terms)
            if terms.fee_rate and not market.fee_schedule:
                cause = f"no fee schedule, so a rate of {terms.fee_rate:g} is assumed"
                events.append(Damage(frame.ts_ns, frame.feed, None, cause, market.slug or ""))
        contract.terms = terms
        if contract.payout is None:
            contract.status = "closed" if market.closed else "suspended" if market.accepting_orders is False else "open"
            prices = [float(price) for price in catalogue.listed(market.outcome_prices)] if market.closed else []
            if sorted(prices) in ([0, 1], [0.5, 0.5]):
                contract.payout = prices[meaning.outcome]
        if contract.has_book and (quotes := contract.new_quotes()):
            events.append(Prices(frame.ts_ns, game.key, VENUE, quotes))
        return events
