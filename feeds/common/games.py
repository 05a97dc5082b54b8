"""The games that a polled feed holds: when each is listed, when its score is in doubt, and when it is released."""

from collections.abc import Callable, Iterable
from typing import Final, Generic, TypeVar

from msgspec.structs import replace

from models.events import SECOND_NS, Doubt, Event, GameListed, GameReleased, GameState
from models.times import HOUR_NS, MINUTE_NS

LOOK_BACK_NS: Final = 8 * HOUR_NS
LOOK_AHEAD_NS: Final = 24 * HOUR_NS
WARM_UP_NS: Final = 10 * MINUTE_NS  # a game is followed closely from this long before its start
LINGER_NS: Final = 10 * MINUTE_NS  # after the end, for a corrected score
EXTRA_TIME_LEAGUES: Final = frozenset({"ucl", "uel", "mls"})  # where a final score may include extra time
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
    def __init__(self, listing: GameListed) -> None:
        self.listing = listing
        self.key = listing.game
        self.state = GameState(0, self.key, "pre")  # the last one reported
        self.ended_ns = 0
        self.doubts = Doubts(self.key)

    @property
    def start_ns(self) -> int:
        return self.listing.start_ns or self.listing.ts_ns

    @property
    def joined_late(self) -> bool:
        """If so, its markets are listed as in play, or its first prices could be taken for closing prices."""
        return self.listing.ts_ns > self.start_ns

    def is_on(self, now_ns: int) -> bool:
        """Whether it is being played, or should be, or soon will be."""
        return not self.ended_ns and (self.state.status != "pre" or now_ns > self.start_ns - WARM_UP_NS)

    def report(self, state: GameState, doubt: str = "") -> list[Event]:
        """Take a fresh state, and any reason to distrust its score."""
        self.state = state
        self.ended_ns = (self.ended_ns or state.ts_ns) if state.status in ("final", "void") else 0
        return [state, *self.doubts.say(state.ts_ns, "score", doubt)]

    def finished(self, now_ns: int) -> bool:
        return bool(self.ended_ns) and now_ns - self.ended_ns > LINGER_NS


G = TypeVar("G", bound=Game)


class Roster(Generic[G]):
    def __init__(self, service: str, new_game: Callable[[GameListed], G], score_life_s: float) -> None:
        self.games: dict[str, G] = {}
        self._new_game = new_game
        self._old_score = f"{service} has no recent score"
        self._score_life_ns = score_life_s * SECOND_NS
        self._released: dict[tuple[str, int], int] = {}  # so that a game which lingers in a list is not taken again

    def of(self, league: str) -> list[G]:
        return [game for game in self.games.values() if game.listing.league == league]

    def enter(self, listing: GameListed, events: list[Event], awaited: Iterable[int] = ()) -> G | None:
        """Find a game, or add it if it is today's or starts near one of the `awaited` times. Its start may move."""
        start_ns, ts_ns = listing.start_ns or listing.ts_ns, listing.ts_ns
        if game := self.games.get(listing.game):
            if start_ns != game.start_ns:
                game.listing = replace(game.listing, start_ns=start_ns)
                events.append(replace(game.listing, ts_ns=ts_ns))
            return game
        today = -LOOK_BACK_NS < start_ns - ts_ns < LOOK_AHEAD_NS
        if (listing.game, start_ns) in self._released:
            return None
        if not today and all(abs(start_ns - other_ns) > HOUR_NS for other_ns in awaited):
            return None
        listing = replace(listing, home=listing.home[:MAX_NAME_CHARS], away=listing.away[:MAX_NAME_CHARS])
        events.append(listing)
        return self.games.setdefault(listing.game, self._new_game(listing))

    def advance(self, ts_ns: int) -> list[Event]:
        events: list[Event] = []
        for game in list(self.games.values()):
            overdue = ts_ns - game.start_ns > LOOK_BACK_NS and ts_ns - game.listing.ts_ns > LINGER_NS
            if game.finished(ts_ns) or overdue:
                self._released[game.key, game.start_ns] = ts_ns
            elif game.start_ns - ts_ns <= 2 * LOOK_AHEAD_NS:  # else it has been put off, and will be listed again
                due_ns = max(game.state.ts_ns, game.start_ns if game.state.status == "pre" else 0)
                if not game.ended_ns and ts_ns - due_ns > self._score_life_ns:
                    events += game.doubts.say(ts_ns, "score", self._old_score)
                continue
            del self.games[game.key]
            events.append(GameReleased(ts_ns, game.key))
        self._released = {key: at_ns for key, at_ns in self._released.items() if ts_ns - at_ns < LOOK_AHEAD_NS}
        return events
