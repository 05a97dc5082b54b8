"""ESPN's frames to events. The channels are `scoreboard LEAGUE YYYYMMDD` and `summary EVENT_ID`."""

from typing import Final

import msgspec
from msgspec.structs import replace

from feeds.common import games
from feeds.common.states import match_format
from feeds.espn.lines import closing_quotes
from feeds.espn.states import read_state
from feeds.espn.wire import Competition, Competitor, EspnEvent, GameStatus, Odds, Scoreboard, Summary
from feeds.live.leagues import League, league_named
from feeds.live.reading import records, time_ns
from models.events import ClosingPrices, Damage, Event, Frame, GameListed, GameState, Quote

SOURCE: Final = "espn"
STALE_S: Final = 30.0  # a score in play that has not been confirmed for this long is in doubt
DRAWS: Final = {"atp": "mens-singles", "wta": "womens-singles"}  # a tour's scoreboard has every draw of a tournament
_PLAYOFF: Final[dict[int | None, bool]] = {1: False, 2: False, 3: True}  # by the type of season
_UNDRAWN: Final = ("", "TBD")


class Game(games.Game):
    """Its state's time is that of the last poll."""

    def __init__(self, listing: GameListed) -> None:
        super().__init__(listing)
        self.day = ""  # of the scoreboard that has it
        self.line: list[Quote] = []  # the last seen before the start
        self.needs_closing = listing.league not in DRAWS  # a tournament's matches have no odds

    @property
    def begun(self) -> bool:
        return self.playing or self.state.status == "suspended"


class EspnDecoder:
    """Reads scoreboards, each a full snapshot of one league's day."""

    def __init__(self) -> None:
        self.roster = games.Roster("ESPN", Game, STALE_S, windowed=True)
        self.games = self.roster.games
        self.board_read = False  # whether the last scoreboard could be

    def decode(self, frame: Frame) -> list[Event]:
        kind, *words = frame.channel.split()
        events: list[Event] = []
        if kind == "scoreboard":
            self.board_read = False
            board = msgspec.json.decode(frame.payload, type=Scoreboard)
            self.board_read = True
            for event in records(board.events or (), EspnEvent, frame, events):
                self._read_event(event, league_named(words[0]), words[1], frame, events)
        elif game := self.games.get(words[0]):
            game.needs_closing = False
            offers = msgspec.json.decode(frame.payload, type=Summary).pickcenter
            if quotes := _line(offers, game, frame, events):
                events.append(ClosingPrices(frame.ts_ns, words[0], SOURCE, quotes))
        return events

    def lost(self, ts_ns: int, part: str) -> list[Event]:
        return []  # one failed poll loses nothing; `advance` notices when scores grow old

    def advance(self, ts_ns: int) -> list[Event]:
        return self.roster.advance(ts_ns)

    def _read_event(self, event: EspnEvent, league: League, day: str, frame: Frame, events: list[Event]) -> None:
        blank = GameState(frame.ts_ns, str(event.id), "pre", source=SOURCE)
        if league.key not in DRAWS:
            game = replace((event.competitions or [Competition()])[0], date=event.date)
            blank = replace(blank, playoff=_PLAYOFF.get(event.season.type if event.season else None))
            self._read_game(replace(game, status=game.status or event.status), blank, league, day, frame, events)
            return
        draws = (draw for draw in event.groupings or () if draw.grouping.slug == DRAWS[league.key])
        for match in records((one for draw in draws for one in draw.competitions or ()), Competition, frame, events):
            # A tournament comes whole, with last week's matches and those whose players are not yet known.
            key, ahead_ns = str(match.id), (time_ns(match.date) or 0) - frame.ts_ns
            drawn = all(side.named.display_name not in _UNDRAWN for side in match.competitors)
            on = match.status is not None and match.status.type.state == "in"
            if drawn and (key in self.games or on or -games.LOOK_BACK_NS < ahead_ns < games.LOOK_AHEAD_NS):
                # The scoreboard's own count of sets has been seen to be wrong.
                played_as = match_format(league.key, f"{event.name} {match.round.display_name if match.round else ''}")
                blank = replace(blank, game=key, best_of=played_as.best_of, final_set=played_as.final_set)
                self._read_game(match, blank, league, day, frame, events)

    def _read_game(
        self, competition: Competition, blank: GameState, league: League, day: str, frame: Frame, events: list[Event]
    ) -> None:
        ts_ns, key, start_ns = frame.ts_ns, blank.game, time_ns(competition.date)
        sides = {side.home_away: side for side in competition.competitors if side.named.display_name}
        if "home" not in sides or "away" not in sides or start_ns is None or not key.isalnum():
            events.append(Damage(ts_ns, frame.feed, None, "a game has no id, start or pair of teams", key[:40]))
            return
        home, away = sides["home"], sides["away"]
        names = home.named.display_name, away.named.display_name
        listing = GameListed(ts_ns, key, league.sport, *names, league.key, start_ns, _others(home), _others(away))
        if (game := self.roster.enter(listing, events)) is None:
            return
        game.day = day
        reported = game.report(
            read_state(blank, competition, competition.status or GameStatus(), home, away, league.sport)
        )
        if game.needs_closing and not game.ended_ns:
            game.line = _line(competition.odds, game, frame, events) or game.line
            if game.begun and game.line:
                game.needs_closing = False
                events.append(ClosingPrices(ts_ns, key, SOURCE, game.line))
        events += reported


def _line(offers: list[msgspec.Raw] | None, game: Game, frame: Frame, events: list[Event]) -> list[Quote]:
    present = (offer for offer in offers or () if bytes(offer) != b"null")
    return closing_quotes(records(present, Odds, frame, events), game.listing.sport)


def _others(side: Competitor) -> tuple[str, ...]:
    team = side.named
    return tuple(
        name[: games.MAX_NAME_CHARS] for name in (team.short_display_name, team.location, team.abbreviation) if name
    )
