"""The Odds API's frames to events.

| channel                     | payload                                                                       |
| --------------------------- | ----------------------------------------------------------------------------- |
| `events LEAGUE`             | the games that are on or to come                                              |
| `odds LEAGUE [betfair]`     | their prices; `betfair` if that exchange has no feed of its own in this run   |
| `scores LEAGUE [START ...]` | their scores; each START is that of a game whose result an earlier bet awaits |
| `closing LEAGUE START`      | prices from just before START                                                 |
"""

from collections.abc import Iterator
from typing import Final

import msgspec
from msgspec.structs import replace

from feeds.common.board import Board, Offered
from feeds.common.games import Game, Roster
from feeds.live.leagues import Scoring, codes_of, league_named, rules_of, scoring_of
from feeds.live.reading import records, time_ns
from feeds.oddsapi.markets import Seen, read_markets
from feeds.oddsapi.wire import Bookmaker, Historical, Match
from feeds.venues import BOOKMAKER_DELAY_S, EXCHANGE_COMMISSION, terms_of
from models.events import SECOND_NS, ClosingPrices, Damage, Event, Frame, GameListed, GameState, Terms
from models.markets import Market
from models.times import MINUTE_NS

SOURCE: Final = "oddsapi"
SPORT_KEYS: Final = codes_of("oddsapi")
# The age, by `last_update`, at which a price gets no stake, and at which its market is taken to be suspended.
STALE_IN_PLAY_S: Final = 60.0
FROZEN_IN_PLAY_S: Final = 90.0
STALE_S: Final = 180.0
FROZEN_S: Final = 600.0
SCORE_LIFE_S: Final = 120.0

_BETFAIR: Final = "betfair_ex"
_OWN_FEEDS: Final = frozenset({"kalshi", "polymarket"})  # taken from here too, they would be counted twice
_NINETY_OVER_NS: Final = 115 * MINUTE_NS  # from the start; later prices may be for extra time
_EXTRA_TIME_OVER_NS: Final = 135 * MINUTE_NS  # a match that has ended by then had none


class OddsGame(Game):
    """A game, with each bookmaker's board."""

    def __init__(self, listing: GameListed) -> None:
        super().__init__(listing)
        self.boards: dict[str, Board] = {}
        self.offered = True  # it is in the latest list; a game leaves that when it ends
        self.needs_closing = self.joined_late
        self.scored_ns = 0

    def show(self, venues: dict[str, dict[Market, Offered]], ts_ns: int) -> list[Event]:
        for venue in venues:
            self.boards.setdefault(venue, Board(self.key, venue, in_play=self.joined_late))
        return [event for venue, board in self.boards.items() for event in board.show(venues.get(venue, {}), ts_ns)]

    def may_be_past(self, limit_ns: int, ts_ns: int) -> bool:
        return league_named(self.listing.league).extra_time and ts_ns - self.start_ns > limit_ns

    def is_whole_game(self, market: Market, ts_ns: int) -> bool:
        """In play, a bookmaker's soccer handicap counts only later goals: the same bet only at a level score."""
        if market.kind != "spread" or ts_ns <= self.start_ns or scoring_of(self.listing.sport) is not Scoring.HALVES:
            return True
        state = self.state
        fresh = state.status != "pre" and ts_ns - state.ts_ns < SCORE_LIFE_S * SECOND_NS
        return fresh and rules_of(self.listing.sport).valid_market(market, state, counts_from_now=True)

    def withdraw_handicaps(self, ts_ns: int) -> list[Event]:
        """Take back those that the latest score has made another bet."""
        events: list[Event] = []
        for board in self.boards.values():
            if len(kept := {m: one for m, one in board.shown.items() if self.is_whole_game(m, ts_ns)}) < len(
                board.shown
            ):
                events += board.show(kept, ts_ns)
        return events


class OddsApiDecoder:
    """Reads replies, each a full snapshot of one league."""

    def __init__(self) -> None:
        self.roster = Roster("The Odds API", OddsGame, SCORE_LIFE_S)
        self.readable = False  # whether the last reply was

    def decode(self, frame: Frame) -> list[Event]:
        kind, league, *words = frame.channel.split()
        self.readable, events = False, list[Event]()
        if kind == "closing":
            self._read_closing(frame, league, int(words[0]), events)
        elif kind == "scores":
            for match, game in self._games(frame, league, events, awaited=list(map(int, words))):
                events += _read_score(match, game, frame.ts_ns)
        else:
            found = {game: match for match, game in self._games(frame, league, events, awaited=[])}
            for game in self.roster.of(league):
                game.offered = game in found or (game.offered and kind == "odds")  # its prices may only be down
                if kind == "odds" or not game.offered:
                    venues = _venues(found[game], game, frame, events) if game in found else {}
                    events += _read_odds(venues, game, frame.ts_ns, with_betfair="betfair" in words)
        self.readable = True
        return events

    def lost(self, ts_ns: int, part: str) -> list[Event]:
        return []  # one failed poll loses nothing: each price carries its own age

    def advance(self, ts_ns: int) -> list[Event]:
        return self.roster.advance(ts_ns)

    def _games(
        self, frame: Frame, league: str, events: list[Event], awaited: list[int]
    ) -> Iterator[tuple[Match, OddsGame]]:
        ts_ns, sport = frame.ts_ns, league_named(league).sport
        for match in records(msgspec.json.decode(frame.payload, type=list[msgspec.Raw]), Match, frame, events):
            start_ns = time_ns(match.commence_time)
            if start_ns is None or match.home_team == match.away_team:
                events.append(Damage(ts_ns, frame.feed, None, "a game has no start or pair of teams", match.id))
            elif match.sport_key == SPORT_KEYS[league] and (
                awaited or not match.completed or match.id in self.roster.games
            ):
                listing = GameListed(ts_ns, match.id, sport, match.home_team, match.away_team, league, start_ns)
                if game := self.roster.enter(listing, events, awaited):
                    yield match, game

    def _read_closing(self, frame: Frame, league: str, start_ns: int, events: list[Event]) -> None:
        late = {game.key: game for game in self.roster.of(league) if game.needs_closing and game.start_ns == start_ns}
        for game in late.values():
            game.needs_closing = False
        for match in records(msgspec.json.decode(frame.payload, type=Historical).data or (), Match, frame, events):
            if match.id in late:
                events += _closing(_venues(match, late[match.id], frame, events), late[match.id], frame.ts_ns)


def _venues(match: Match, game: OddsGame, frame: Frame, events: list[Event]) -> dict[str, dict[Market, Seen]]:
    """Each bookmaker's markets. Betfair's regional exchanges are one book."""
    venues: dict[str, dict[Market, Seen]] = {}
    for bookmaker in records(match.bookmakers or (), Bookmaker, frame, events):
        venue = _BETFAIR if bookmaker.key == "betfair" or bookmaker.key.startswith(_BETFAIR) else bookmaker.key
        if venue not in _OWN_FEEDS and not venues.get(venue):
            venues[venue] = read_markets(bookmaker, game.listing)
    return venues


def _read_odds(venues: dict[str, dict[Market, Seen]], game: OddsGame, ts_ns: int, *, with_betfair: bool) -> list[Event]:
    """A suspended market stays in replies for a quarter of an hour. The only sign is that `last_update` stops."""
    events = _closing(venues, game, ts_ns) if game.needs_closing else []
    started = ts_ns > game.start_ns
    oldest_ns = ts_ns - (FROZEN_IN_PLAY_S if started else FROZEN_S) * SECOND_NS
    oldest_ns = max(oldest_ns, game.scored_ns, game.start_ns if started else 0)
    if game.ended_ns or game.may_be_past(_NINETY_OVER_NS, ts_ns):
        venues = {}
    current = {
        venue: {
            market: Offered(seen.quotes, _terms(venue, market, seen, game.listing, started), seen.seen_ns)
            for market, seen in markets.items()
            if oldest_ns <= seen.seen_ns < ts_ns + FROZEN_S * SECOND_NS and game.is_whole_game(market, ts_ns)
        }
        for venue, markets in venues.items()
        if with_betfair or venue != _BETFAIR
    }
    return events + game.show(current, ts_ns)


def _terms(venue: str, market: Market, seen: Seen, game: GameListed, started: bool) -> Terms:
    """A reply gives no terms, and shows an exchange only by its prices to lay."""
    usual = terms_of(venue, market, sport=game.sport, league=game.league)
    exchange = any(quote.lay for quote in seen.quotes)
    return replace(
        usual,
        exchange=exchange,
        commission=usual.commission or EXCHANGE_COMMISSION * exchange,
        delay_s=(usual.delay_s or BOOKMAKER_DELAY_S) if started else 0.0,
        stale_after_s=STALE_IN_PLAY_S if started else STALE_S,
    )


def _closing(venues: dict[str, dict[Market, Seen]], game: OddsGame, ts_ns: int) -> list[Event]:
    """The fullest set of prices from before the start. A bookmaker with no in-play market leaves them on show."""
    whole = {
        venue: [
            quote
            for market, seen in markets.items()
            if seen.seen_ns <= game.start_ns and len(seen.quotes) == len(market.sides)
            for quote in seen.quotes
        ]
        for venue, markets in venues.items()
    }
    venue = max(whole, key=lambda venue: (len(whole[venue]), venue == "pinnacle"), default="")
    if not whole.get(venue):
        return []
    game.needs_closing = False
    return [ClosingPrices(ts_ns, game.key, venue, whole[venue])]


def _read_score(match: Match, game: OddsGame, ts_ns: int) -> list[Event]:
    """A start time that has passed doesn't show that a game has begun. Only a score does."""
    scores = {score.name: score.score for score in match.scores or ()}
    home, away = scores.get(game.listing.home), scores.get(game.listing.away)
    unscored = home is None or away is None
    if (unscored and (game.ended_ns or not match.completed)) or (game.ended_ns and not match.completed):
        return []
    seen_ns, old = time_ns(match.last_update), game.state
    if unscored or game.may_be_past(_EXTRA_TIME_OVER_NS, game.ended_ns or ts_ns):
        home = away = None
    if (
        (old.home_score or 0, old.away_score or 0) != (home, away)
        and old.ts_ns
        and rules_of(game.listing.sport).cooling_s
    ):
        game.scored_ns = min(seen_ns or ts_ns, ts_ns)
    state = GameState(ts_ns, game.key, "final" if match.completed else "live", home, away, source=SOURCE)
    events = game.report(state) + game.doubts.say(
        ts_ns, "clock", "" if match.completed else "The Odds API has no clock"
    )
    return events + (game.show({}, ts_ns) if match.completed else game.withdraw_handicaps(ts_ns))
