"""ESPN's frames to events. The channels are `scoreboard LEAGUE YYYYMMDD` and `summary EVENT_ID`."""

from dataclasses import dataclass, field
from typing import Final

import msgspec

from feeds.common.games import LINGER_NS, MAX_NAME_CHARS, Doubts
from feeds.espn.lines import closing_quotes
from feeds.espn.states import read_state
from feeds.espn.wire import Competitor, EspnEvent, GameStatus, Odds, Scoreboard, Summary
from feeds.live.leagues import LEAGUES, League
from feeds.live.reading import records, time_ns
from models.events import (
    SECOND_NS,
    ClosingPrices,
    Damage,
    Event,
    Frame,
    GameListed,
    GameReleased,
    GameState,
    Quote,
)
from models.sports import SPORTS
from models.times import HOUR_NS

SOURCE: Final = "espn"
STALE_NS: Final = 30 * SECOND_NS  # a score in play that has not been confirmed for this long is in doubt
UNLISTED_NS: Final = HOUR_NS
_DONE_NS: Final = 48 * HOUR_NS  # how long a released game is kept from being listed again


@dataclass(slots=True)
class Game:
    listing: GameListed
    state: GameState  # its time is that of the last poll
    doubts: Doubts
    day: str = ""  # of the scoreboard that has it
    line: list[Quote] = field(default_factory=list)  # the last seen before the start
    needs_closing: bool = True
    ended_ns: int = 0

    @property
    def playing(self) -> bool:
        return self.state.status in ("live", "break", "suspended")


class EspnDecoder:
    def __init__(self) -> None:
        self.games: dict[str, Game] = {}
        self.board_read = False  # whether the last scoreboard could be
        self._done: dict[tuple[str, int | None], int] = {}

    def decode(self, frame: Frame) -> list[Event]:
        kind, *words = frame.channel.split()
        events: list[Event] = []
        if kind == "scoreboard":
            self.board_read = False
            board = msgspec.json.decode(frame.payload, type=Scoreboard)
            self.board_read = True
            for event in records(board.events or (), EspnEvent, frame, events):
                self._read_event(event, LEAGUES[words[0]], words[1], frame, events)
        elif game := self.games.get(words[0]):
            game.needs_closing = False
            offers = msgspec.json.decode(frame.payload, type=Summary).pickcenter
            if quotes := _line(offers, game, frame, events):
                events.append(ClosingPrices(frame.ts_ns, words[0], SOURCE, quotes))
        return events

    def lost(self, ts_ns: int, part: str) -> list[Event]:
        return []  # one failed poll loses nothing; `advance` notices when scores grow old

    def advance(self, ts_ns: int) -> list[Event]:
        events: list[Event] = []
        for key, game in list(self.games.items()):
            unheard_ns = ts_ns - game.state.ts_ns
            if game.ended_ns and ts_ns - game.ended_ns > LINGER_NS:
                self._done[key, game.listing.start_ns] = ts_ns
            elif unheard_ns <= UNLISTED_NS:
                due = game.playing or (not game.ended_ns and ts_ns > (game.listing.start_ns or 0) + STALE_NS)
                if due and unheard_ns > STALE_NS:
                    events += game.doubts.say(ts_ns, "score", "ESPN's score is out of date")
                continue
            del self.games[key]
            events.append(GameReleased(ts_ns, key))
        self._done = {key: done_ns for key, done_ns in self._done.items() if ts_ns - done_ns < _DONE_NS}
        return events

    def _read_event(self, event: EspnEvent, league: League, day: str, frame: Frame, events: list[Event]) -> None:
        ts_ns, key, start_ns, competition = frame.ts_ns, str(event.id), time_ns(event.date), event.competitions[0]
        sides = {side.home_away: side for side in competition.competitors if side.team.display_name}
        if "home" not in sides or "away" not in sides or start_ns is None or not key.isalnum():
            events.append(Damage(ts_ns, frame.feed, None, "a game has no id, start or pair of teams", key[:40]))
            return
        if (key, start_ns) in self._done:
            return
        home, away = sides["home"], sides["away"]
        blank = GameState(ts_ns, key, "pre", source=SOURCE)
        game = self.games.get(key)
        if game is None or game.listing.start_ns != start_ns:
            names = home.team.display_name[:MAX_NAME_CHARS], away.team.display_name[:MAX_NAME_CHARS]
            listing = GameListed(ts_ns, key, league.sport, *names, league.key, start_ns, _others(home), _others(away))
            game = self.games.setdefault(key, Game(listing, blank, Doubts(key)))
            game.listing = listing
            events.append(listing)
        status = competition.status or event.status or GameStatus()
        game.day, game.state = day, read_state(blank, competition, status, home, away, SPORTS[league.sport])
        game.ended_ns = (game.ended_ns or ts_ns) if game.state.status in ("final", "void") else 0
        if game.needs_closing and not game.ended_ns:
            game.line = _line(competition.odds, game, frame, events) or game.line
            if game.playing and game.line:
                game.needs_closing = False
                events.append(ClosingPrices(ts_ns, key, SOURCE, game.line))
        events.append(game.state)
        events += game.doubts.say(ts_ns, "score", "")


def _line(offers: list[msgspec.Raw] | None, game: Game, frame: Frame, events: list[Event]) -> list[Quote]:
    present = (offer for offer in offers or () if bytes(offer) != b"null")
    return closing_quotes(records(present, Odds, frame, events), game.listing.sport)


def _others(side: Competitor) -> tuple[str, ...]:
    team = side.team
    return tuple(name[:MAX_NAME_CHARS] for name in (team.short_display_name, team.location, team.abbreviation) if name)
