"""API-Football's frames to events.

| channel                        | payload                                                                        |
| ------------------------------ | ------------------------------------------------------------------------------ |
| `fixtures LEAGUES [START ...]` | fixtures; each START is that of a match whose result an earlier bet awaits     |
| `odds`                         | live odds, with a score and clock of their own                                 |
| `closing FIXTURE`              | one match's odds from before its start                                         |
"""

from typing import Final

import msgspec
from msgspec.structs import replace

from feeds.apifootball.markets import closing_quotes, live_markets
from feeds.apifootball.states import SOURCE, read_state
from feeds.apifootball.wire import Envelope, Fixture, LiveOdds, PreMatchOdds
from feeds.common.board import Board, Offered
from feeds.common.games import Game, Roster
from feeds.live.leagues import codes_of, league_named
from feeds.live.reading import match_clock_s, records, time_ns
from feeds.venues import BOOKMAKER_DELAY_S
from models.events import SECOND_NS, ClosingPrices, Damage, Event, Frame, GameListed, GameState, Terms

LEAGUE_IDS: Final = {league: int(code) for league, code in codes_of("apifootball").items()}
# Live odds are about 40 s old when they come, and the next poll is at least 15 s away.
STALE_S: Final = 60.0  # the age, by `update`, at which a price gets no stake
FROZEN_S: Final = 90.0  # and at which it is withdrawn
TERMS: Final = Terms(delay_s=BOOKMAKER_DELAY_S, stale_after_s=STALE_S)

_HALVES: Final[dict[str | None, int]] = {"First Half": 1, "Halftime": 1, "Second Half": 2}
_TWO_SCORES: Final = "API-Football's odds and its fixtures give different scores"


class Match(Game):
    """A match, whose score comes both in its fixture and in its odds."""

    def __init__(self, listing: GameListed) -> None:
        super().__init__(listing)
        self.board = Board(self.key, SOURCE)
        self.team_ids: tuple[int | None, int | None] = (None, None)
        self.fixture = self.state  # as the fixtures last gave it
        self.odds_score: tuple[int | None, int | None] | None = None  # as the odds last gave it, if they are running
        self.needs_closing = True

    def take_fixture(self, state: GameState) -> list[Event]:
        """The odds have a finer clock, so while they run, a fixture is passed on only if more than its clock moved."""
        old, self.fixture = self.fixture, state
        if self.odds_score and replace(old, ts_ns=state.ts_ns, elapsed_s=state.elapsed_s) == state:
            return []
        return self.report(state) + self.board.show({}, state.ts_ns)

    def take_odds(self, odds: LiveOdds | None, ts_ns: int) -> list[Event]:
        state, seen_ns = self.fixture, time_ns(odds.update if odds else None) or 0
        running = state.status in ("live", "break") and ts_ns - state.ts_ns < FROZEN_S * SECOND_NS
        self.odds_score = None
        if odds is None or not running or odds.status.finished or abs(ts_ns - seen_ns) > FROZEN_S * SECOND_NS:
            return self.board.show({}, ts_ns)
        home, away = odds.teams.home, odds.teams.away
        half = _HALVES.get(odds.fixture.status.long)  # none in extra time
        if (home.id, away.id) != self.team_ids or half is None or home.goals is None or away.goals is None:
            return self.board.show({}, ts_ns)
        self.odds_score, state = (home.goals, away.goals), replace(state, ts_ns=ts_ns)
        if self.odds_score != (state.home_score, state.away_score):
            return self.report(state, _TWO_SCORES) + self.board.show({}, ts_ns)
        clock_s = match_clock_s(odds.fixture.status.seconds or "")
        if clock_s is not None and state.status == "live" and state.period == half:
            state = replace(state, elapsed_s=clock_s + max(ts_ns - seen_ns, 0) // SECOND_NS)
        at_half_time = odds.fixture.status.long == "Halftime"  # when play is stopped, and betting goes on
        halted = odds.status.blocked or (odds.status.stopped and not at_half_time)
        markets = {} if halted else live_markets(odds.odds or [], (home.goals, away.goals))
        offered = {market: Offered(quotes, TERMS, seen_ns) for market, quotes in markets.items()}
        return self.report(state) + self.board.show(offered, ts_ns)


class ApiFootballDecoder:
    """Joins fixtures, which have the names, to odds, which have only ids."""

    def __init__(self) -> None:
        self.roster = Roster("API-Football", Match, score_life_s=FROZEN_S)

    def decode(self, frame: Frame) -> list[Event]:
        kind, *words = frame.channel.split()
        events: list[Event] = []
        reply = msgspec.json.decode(frame.payload, type=Envelope)
        if kind == "closing" and (match := self.roster.games.get(words[0])):
            match.needs_closing = False
            for odds in records(reply.response or (), PreMatchOdds, frame, events):
                events += _closing(odds, match, frame.ts_ns)
        if reply.errors:  # its empty response doesn't mean that there are no matches
            return events
        if reply.paging and (reply.paging.total or 0) > 1:
            events.append(Damage(frame.ts_ns, frame.feed, None, "only the first page of a reply was read", kind))
        if kind == "odds":
            found = {str(odds.fixture.id): odds for odds in records(reply.response or (), LiveOdds, frame, events)}
            for key, match in self.roster.games.items():
                events += match.take_odds(found.get(key), frame.ts_ns)
        elif kind != "closing":
            leagues = {LEAGUE_IDS[league]: league for league in words[0].split(",")}
            for fixture in records(reply.response or (), Fixture, frame, events):
                if fixture.league.id in leagues:
                    self._read_fixture(fixture, leagues[fixture.league.id], list(map(int, words[1:])), frame, events)
        return events

    def lost(self, ts_ns: int, part: str) -> list[Event]:
        return []  # one failed poll loses nothing: each price carries its own age

    def advance(self, ts_ns: int) -> list[Event]:
        return self.roster.advance(ts_ns)

    def _read_fixture(
        self, fixture: Fixture, league: str, awaited: list[int], frame: Frame, events: list[Event]
    ) -> None:
        state, start_ns = read_state(fixture, frame.ts_ns), time_ns(fixture.fixture.date)
        home, away = fixture.teams.home, fixture.teams.away
        if start_ns is None or not home.name or not away.name:
            events.append(Damage(frame.ts_ns, frame.feed, None, "a game has no start or pair of teams", state.game))
            return
        if state.status in ("final", "void") and not awaited and state.game not in self.roster.games:
            return
        listing = GameListed(
            frame.ts_ns, state.game, league_named(league).sport, home.name, away.name, league, start_ns
        )
        if match := self.roster.enter(listing, events, awaited):
            match.team_ids = home.id, away.id
            if fixture.events is None and state.status != "pre":  # a day's list has no cards
                state = replace(state, home_reds=match.fixture.home_reds, away_reds=match.fixture.away_reds)
            events += match.take_fixture(state)


def _closing(odds: PreMatchOdds, match: Match, ts_ns: int) -> list[Event]:
    books = [(closing_quotes(bookmaker), bookmaker.name == "Pinnacle") for bookmaker in odds.bookmakers or ()]
    quotes, _ = max(books, key=lambda book: (len(book[0]), book[1]), default=([], False))
    return [ClosingPrices(ts_ns, match.key, SOURCE, quotes)] if quotes else []
