"""Polymarket's frames to events.

| channel                  | payload                                                                |
| ------------------------ | ---------------------------------------------------------------------- |
| `sports`                 | the leagues, with their series ids and the order of their sides        |
| `events LEAGUE [START…]` | a page of the catalogue; an earlier bet awaits the game of each START  |
| `market N`               | a message of the Nth market socket                                     |
| `books`                  | books fetched to check a quiet socket                                  |
| `history TOKEN TO_COME`  | a contract's prices before the start, and how many more the game awaits |
| `scores`                 | a message of the score socket                                          |
"""

from typing import Final

import msgspec
from msgspec.structs import replace

from feeds.common.games import Roster
from feeds.common.states import match_format
from feeds.live.leagues import League, league_named, rules_of
from feeds.live.reading import records
from feeds.polymarket import catalogue
from feeds.polymarket.books import Books
from feeds.polymarket.contract import Contract
from feeds.polymarket.game import MAX_CONTRACTS, Game
from feeds.polymarket.terms import VENUE
from feeds.polymarket.wire import GammaEvent, GammaMarket, History, Page, ScoreFrame, SportEntry
from models.events import Damage, Event, Frame, Prices
from models.times import DAY_NS, HOUR_NS, MINUTE_NS

SCORES: Final = "scores"
_EARLY_NS: Final = MINUTE_NS  # how long a score is kept for a game that is not listed yet
_SLUG_DAY_NS: Final = DAY_NS + 12 * HOUR_NS  # a slug has the local date, so its game can start this long after 00:00

_SCORE_FRAME: Final = msgspec.json.Decoder(ScoreFrame)


class PolymarketDecoder:
    """Gathers each game from its several events, and routes books and scores to it."""

    def __init__(self) -> None:
        self.roster = Roster("Polymarket", Game, score_life_s=None, windowed=True, on_release=self._forget)
        self.games = self.roster.games  # by the main event's slug
        self.books = Books(self.games)
        self.sports: dict[str, SportEntry] = {}  # by Polymarket's code
        self.page: Page | None = None  # the last one, without its events; None if it was unreadable
        self._by_id: dict[str, list[Game]] = {}  # ids come from several providers, so two leagues can share one
        self._early: dict[str, dict[str | None, tuple[int, ScoreFrame]]] = {}  # by id, then league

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
            self.sports = {entry.sport: entry for entry in entries}
            return events
        self.page = None
        page = msgspec.json.decode(frame.payload, type=Page)
        self.page = Page(next_cursor=page.next_cursor)
        league = catalogue.with_sport(league_named(words[0]), self.sports.get(catalogue.code_of(words[0])))
        for event in records(page.events or (), GammaEvent, frame, events):
            self._read_event(event, league, list(map(int, words[1:])), frame, events)
        return events

    def lost(self, ts_ns: int, part: str) -> list[Event]:
        if part != SCORES:
            return self.books.lose(part, ts_ns)
        self._early.clear()
        return [event for game in self.games.values() for event in game.scores.lose(ts_ns)]

    def advance(self, ts_ns: int) -> list[Event]:
        events = self.books.advance(ts_ns) + self.roster.advance(ts_ns)
        self._early = {
            game_id: kept
            for game_id, kept in self._early.items()
            if any(ts_ns - heard_ns < _EARLY_NS for heard_ns, _ in kept.values())
        }
        return events + [event for game in self.games.values() for event in game.scores.advance(ts_ns)]

    def _forget(self, game: Game) -> None:
        for token in game.contracts:
            del self.books.contracts[token]
        if others := [other for other in self._by_id.pop(game.game_id, ()) if other is not game]:
            self._by_id[game.game_id] = others

    def _score(self, frame: Frame) -> list[Event]:
        score = _SCORE_FRAME.decode(frame.payload)
        for game in self._by_id.get(str(score.game_id), ()):
            if _is_of(score, game):
                return game.scores.push(score, frame.ts_ns)
        self._early.setdefault(str(score.game_id), {})[score.league_abbreviation] = frame.ts_ns, score
        return []

    def _history(self, frame: Frame, token: str, *, last: bool) -> list[Event]:
        contract, events = self.books.contracts.get(token), list[Event]()
        if contract is None:
            return events
        game = self.games[contract.game]
        for history in records([msgspec.Raw(frame.payload)], History, frame, events):
            game.note_history(token, history.points)
            if history.status:
                cause = "no prices from before the start, for a game joined late"
                events.append(Damage(frame.ts_ns, frame.feed, None, cause, f"HTTP {history.status} for {game.key}"))
        return events + game.closing_prices(frame.ts_ns) if last else events

    def _read_event(
        self, event: GammaEvent, league: League, awaited: list[int], frame: Frame, events: list[Event]
    ) -> None:
        ts_ns, markets = frame.ts_ns, list(records(event.markets or (), GammaMarket, frame, events))
        start_ns = catalogue.start_of(event, markets)
        game = self._find(event, league, start_ns)
        if game is None and start_ns:
            game = self._enter(event, league, _first_start(event, start_ns, awaited), frame, events)
        if game is None:
            return
        game.listed_ns = ts_ns
        if event.game_id and not game.game_id:
            game.game_id = str(event.game_id)
            self._by_id.setdefault(game.game_id, []).append(game)
        # The winner's market goes first, so that it is never the one for which there is no room.
        for market in sorted(markets, key=lambda market: market.sports_market_type != "moneyline"):
            try:
                events += self._read_market(market, game, frame)
            except (ValueError, TypeError, msgspec.DecodeError) as error:
                events.append(Damage(ts_ns, frame.feed, None, "market skipped", f"{market.slug}: {error}"[:200]))
        has_winner = any(market.sports_market_type == "moneyline" for market in markets)
        if not event.parent_event_id and (event.slug == catalogue.game_slug(event) or has_winner):
            events += self._read_main_event(event, game, start_ns or game.start_ns, ts_ns)
        if game.listing.ts_ns == ts_ns:
            game.joined_in_play = game.under_way(ts_ns) and (game.state.status != "pre" or not game.state.ts_ns)
            game.needs_closing |= game.joined_in_play
        events += game.announce(ts_ns)
        early = self._early.get(game.game_id, {})
        for code in [code for code, (_, score) in early.items() if _is_of(score, game)]:
            events += game.scores.push(early.pop(code)[1], ts_ns)

    def _find(self, event: GammaEvent, league: League, start_ns: int | None) -> Game | None:
        """The two games of a doubleheader share the start of their slugs, and differ in id."""
        slug, game_id = catalogue.game_slug(event), str(event.game_id or "")
        for game in self._by_id.get(game_id, ()):
            if game.listing.league == league.key:
                return game
        named = (self.games.get(key) for key in (slug, f"{slug} again"))
        fitting = [game for game in named if game and not (game_id and game.game_id)]
        return min(fitting, key=lambda game: abs(game.start_ns - (start_ns or 0)), default=None)

    def _enter(
        self, event: GammaEvent, league: League, start_ns: int, frame: Frame, events: list[Event]
    ) -> Game | None:
        entries = (event.sport, self.sports.get(catalogue.code_of(league.key)))
        stated = [entry.ordering for entry in entries if isinstance(entry, SportEntry) and entry.ordering]
        away_first = stated[0] == "away" if stated else rules_of(league.sport).away_first
        listing = catalogue.read_listing(event, league, away_first, start_ns, frame.ts_ns)
        if listing and listing.game in self.games:
            listing = replace(listing, game=f"{listing.game} again")
        if listing is None or listing.game in self.games:
            return None
        if game := self.roster.enter(listing, events):
            game.scores.away_first = away_first
            if game.listing.sport == league.sport:
                game.scores.match_format = match_format(league.key, catalogue.tournament_of(event))
        return game

    def _read_main_event(self, event: GammaEvent, game: Game, start_ns: int, ts_ns: int) -> list[Event]:
        game.slug = event.slug
        events = game.move(start_ns, ts_ns)
        if ts_ns < game.start_ns and not (event.period or event.live or event.ended):
            event.period = "NS"
        return events + game.scores.read_listing(event, ts_ns, game.winner)

    def _read_market(self, market: GammaMarket, game: Game, frame: Frame) -> list[Event]:
        outcome = catalogue.outcome_of(market, game.listing)
        if outcome is None:
            return []
        place, meaning = outcome
        tokens, terms = catalogue.tokens_of(market), catalogue.terms_of(market, meaning.market, game.listing)
        if len(tokens) != 2 or not tokens[place].isalnum():
            raise ValueError(f"no asset ids for version {market.version}")
        token, events = tokens[place], list[Event]()
        contract = game.contracts.get(token)
        if contract is None:
            if game.has(meaning):
                return []  # the same bet, listed twice
            if len(game.contracts) >= MAX_CONTRACTS or token in self.books.contracts:
                raise ValueError(f"its asset id is taken, or the game has over {MAX_CONTRACTS} markets")
            contract = game.contracts[token] = self.books.contracts[token] = Contract(game.key, token, meaning, terms)
            if terms.fee_rate and not market.fee_schedule:
                cause = f"no fee schedule, so a rate of {terms.fee_rate:g} is assumed"
                events.append(Damage(frame.ts_ns, frame.feed, None, cause, market.slug or ""))
        contract.terms, contract.volume = terms, market.volume_num
        if contract.payout is None:
            contract.status = "closed" if market.closed else "suspended" if market.accepting_orders is False else "open"
        prices = [float(price) for price in catalogue.listed(market.outcome_prices)] if market.closed else []
        if sorted(prices) in ([0, 1], [0.5, 0.5]):
            contract.payout = prices[place]
        if contract.has_book and (quotes := contract.new_quotes()):
            events.append(Prices(frame.ts_ns, game.key, VENUE, quotes))
        return events


def _is_of(score: ScoreFrame, game: Game) -> bool:
    """Whether a frame with a game's id is of its league too. A tour's lower tier adds a word: `wta challenger`."""
    said, league = (score.league_abbreviation or "").lower().split(), game.listing.league
    return not said or said[0] in (catalogue.code_of(league), league, game.key.partition("-")[0], game.listing.sport)


def _first_start(event: GammaEvent, start_ns: int, awaited: list[int]) -> int:
    """A game that was put off keeps its slug. It is listed at its old start first, so that a bet on it is found."""
    day_ns = catalogue.slug_day_ns(event)
    if day_ns is None or start_ns - day_ns < _SLUG_DAY_NS:
        return start_ns
    return next((old_ns for old_ns in awaited if 0 <= old_ns - day_ns < _SLUG_DAY_NS), start_ns)
