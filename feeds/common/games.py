"""The life of a game in a feed: when it is listed, when its score is in doubt, and when it is released."""

from collections.abc import Callable, Iterable
from typing import Final, Generic, TypeVar

from msgspec.structs import replace

from feeds.live.leagues import Scoring, scoring_of
from models.events import SECOND_NS, Doubt, Event, GameListed, GameReleased, GameState
from models.rules import OVER
from models.times import DAY_NS, HOUR_NS, MINUTE_NS

LOOK_BACK_NS: Final = 8 * HOUR_NS
LOOK_AHEAD_NS: Final = 24 * HOUR_NS
WARM_UP_NS: Final = 10 * MINUTE_NS  # a game is followed closely from this long before its start
LINGER_NS: Final = 10 * MINUTE_NS  # after the end, for a corrected score
CONFIRM_AFTER_NS: Final = 8 * MINUTE_NS  # when a feed that pays for each request asks for that score once more
SETTLEMENT_NS: Final = 4 * HOUR_NS  # or for a venue to settle the game's markets
PUT_OFF_NS: Final = 30 * DAY_NS  # and the same, for a game that was not played
LONGEST_GAME_NS: Final = 12 * HOUR_NS  # after the start; then only news that it is still on keeps a game
SILENT_NS: Final = HOUR_NS  # how old that news may be
MAX_NAME_CHARS: Final = 100


class Doubts:
    """The doubts that a feed has raised about one game."""

    def __init__(self, game: str) -> None:
        self._game = game
        self._reasons: dict[str, str] = {}

    def say(self, ts_ns: int, topic: str, reason: str) -> list[Event]:
        """Raise a doubt or, with no reason, lift it. Nothing is said twice."""
        if self._reasons.get(topic, "") == reason:
            return []
        self._reasons[topic] = reason
        return [Doubt(ts_ns, self._game, topic, reason)]


class Game:
    """What one feed has said of one game. Each feed adds its own markets."""

    def __init__(self, listing: GameListed) -> None:
        self.listing = listing  # its time is that at which the game was first listed
        self.key = listing.game
        self.state = GameState(0, self.key, "pre")  # the last one reported
        self.listed_ns = listing.ts_ns  # when it was last in a list
        self.ended_ns = 0
        self.doubts = Doubts(self.key)

    @property
    def start_ns(self) -> int:
        return self.listing.start_ns or self.listing.ts_ns

    @property
    def joined_late(self) -> bool:
        """If so, its markets are listed as in play, or its first prices could be taken for closing prices."""
        return self.listing.ts_ns > self.start_ns

    @property
    def playing(self) -> bool:
        return self.state.status in ("live", "break")

    @property
    def scored(self) -> bool:
        """Whether its sport is one whose scores are read. If not, the lack of one is no cause for doubt."""
        return scoring_of(self.listing.sport) is not Scoring.UNREAD

    @property
    def awaits_venue(self) -> bool:
        """Whether the feed is a venue that has still to settle some of the game's markets."""
        return False

    def is_on(self, now_ns: int) -> bool:
        """Whether it is being played, or should be, or soon will be."""
        return not self.ended_ns and (self.state.status != "pre" or now_ns > self.start_ns - WARM_UP_NS)

    def needs_confirming(self, now_ns: int) -> bool:
        """Whether it is time to ask for its final score again, in case that has been corrected."""
        return self.state.status == "final" and self.state.ts_ns < self.ended_ns + CONFIRM_AFTER_NS <= now_ns

    def report(self, state: GameState, doubt: str = "") -> list[Event]:
        """Take a fresh state, and any reason to distrust its score. Any state can follow any other."""
        self.state = state
        self.ended_ns = (self.ended_ns or state.ts_ns) if state.status in OVER else 0
        return [state, *self.doubts.say(state.ts_ns, "score", doubt)]

    def move(self, start_ns: int, ts_ns: int) -> list[Event]:
        """Take a new start. A game that was called off and has a new date is to come again."""
        if start_ns == self.start_ns:
            return []
        self.listing = replace(self.listing, start_ns=start_ns)
        events: list[Event] = [replace(self.listing, ts_ns=ts_ns)]
        if self.state.status == "void" and start_ns > ts_ns:
            events += self.report(GameState(ts_ns, self.key, "pre", source=self.state.source))
        return events

    def finished(self, now_ns: int) -> bool:
        """Whether nothing more is to be expected of it: no play, no correction and no settlement."""
        listed = now_ns - self.listed_ns < SILENT_NS
        if self.awaits_venue and (self.state.status == "void" or (listed and not self.ended_ns)):
            return now_ns - self.start_ns > PUT_OFF_NS
        if self.ended_ns:
            return now_ns - self.ended_ns > (SETTLEMENT_NS if self.awaits_venue else LINGER_NS)
        still_on = self.playing and now_ns - self.state.ts_ns < SILENT_NS
        return now_ns - self.start_ns > LONGEST_GAME_NS and now_ns - self.listing.ts_ns > LINGER_NS and not still_on


G = TypeVar("G", bound=Game)


class Roster(Generic[G]):
    """The games that a feed holds.

    A score that is not repeated for `score_life_s` is in doubt; None suits a feed that sends only changes.
    A `windowed` feed is asked often, and for just the games that are wanted. So each game in its lists is taken, and
    one that leaves them is dropped. Other feeds' lists reach weeks ahead.
    """

    def __init__(
        self,
        service: str,
        new_game: Callable[[GameListed], G],
        score_life_s: float | None,
        *,
        windowed: bool = False,
        on_release: Callable[[G], None] = lambda game: None,
    ) -> None:
        self.games: dict[str, G] = {}
        self._new_game = new_game
        self._old_score = f"{service} has no recent score"
        self._score_life_s = score_life_s
        self._windowed = windowed
        self._on_release = on_release
        self._finished: dict[tuple[str, int], int] = {}  # so that a game which lingers in a list is not taken again

    def of(self, league: str) -> list[G]:
        return [game for game in self.games.values() if game.listing.league == league]

    def enter(self, listing: GameListed, events: list[Event], awaited: Iterable[int] = ()) -> G | None:
        """Find a game, or add it if it is today's or starts near one of the `awaited` times. Its start may move."""
        start_ns, ts_ns = listing.start_ns or listing.ts_ns, listing.ts_ns
        if game := self.games.get(listing.game):
            game.listed_ns = ts_ns
            events += game.move(start_ns, ts_ns)
            return game
        wanted = self._windowed or -LOOK_BACK_NS < start_ns - ts_ns < LOOK_AHEAD_NS
        if (listing.game, start_ns) in self._finished:
            return None
        if not wanted and all(abs(start_ns - other_ns) > HOUR_NS for other_ns in awaited):
            return None
        listing = replace(listing, home=listing.home[:MAX_NAME_CHARS], away=listing.away[:MAX_NAME_CHARS])
        events.append(listing)
        return self.games.setdefault(listing.game, self._new_game(listing))

    def advance(self, ts_ns: int) -> list[Event]:
        events: list[Event] = []
        for game in list(self.games.values()):
            if game.finished(ts_ns):
                self._finished[game.key, game.start_ns] = ts_ns
                events.append(self._release(game, ts_ns))
            elif self._has_left(game, ts_ns):
                events.append(self._release(game, ts_ns))
            elif self._score_is_old(game, ts_ns):
                events += game.doubts.say(ts_ns, "score", self._old_score)
        self._finished = {key: at_ns for key, at_ns in self._finished.items() if ts_ns - at_ns < 2 * DAY_NS}
        return events

    def _has_left(self, game: G, ts_ns: int) -> bool:
        """Whether it is no longer one of today's games. It can be listed again. A venue's stays while bets may."""
        if game.ended_ns or (game.awaits_venue and (game.playing or ts_ns - game.listed_ns < SILENT_NS)):
            return False
        unlisted = self._windowed and ts_ns - game.listed_ns > SILENT_NS
        return unlisted or game.start_ns - ts_ns > 2 * LOOK_AHEAD_NS

    def _score_is_old(self, game: G, ts_ns: int) -> bool:
        if self._score_life_s is None or game.ended_ns or not game.scored:
            return False
        due_ns = max(game.state.ts_ns, game.start_ns if game.state.status == "pre" else 0)
        return ts_ns - due_ns > self._score_life_s * SECOND_NS

    def _release(self, game: G, ts_ns: int) -> Event:
        del self.games[game.key]
        self._on_release(game)
        return GameReleased(ts_ns, game.key)
