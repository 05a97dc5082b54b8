"""Gives each game one id and one pair of sides, whichever feeds report it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Final

from msgspec.structs import replace

from models.events import Doubt, Event, GameListed, GameReleased, GameState
from models.teams import Aliases
from models.times import DAY_NS, HOUR_NS
from tracker.live.matching import Fixture, KnownGame, Match, find_by_teams, find_match, is_flipped
from tracker.live.sides import flip

REMEMBER_NS: Final = 48 * HOUR_NS  # after the start, for a game that has its result
AWAIT_RESULT_NS: Final = 30 * DAY_NS  # and for one on which an earlier run left a bet open
STATE_TOPICS: Final = ("score", "clock")  # doubts about one feed's reports, which another feed's can make good


@dataclass(slots=True)
class _Game:
    fixture: Fixture
    over: bool = False
    awaited: bool = False
    members: dict[str, "_Member"] = field(default_factory=dict)  # by feed; empty for a game that is only remembered

    @property
    def listing(self) -> GameListed:
        return self.fixture.listing


@dataclass(slots=True)
class _Member:
    """One feed's view of a game."""

    game: _Game
    flipped: bool
    state: GameState | None = None
    doubts: dict[str, str] = field(default_factory=dict)  # by topic
    raised: dict[str, str] = field(default_factory=dict)  # those of them that the engine has
    muted: bool = False

    @property
    def distrusted(self) -> bool:
        return any(topic in self.doubts for topic in STATE_TOPICS)

    @property
    def keeps_score(self) -> bool:
        state = self.state
        return state is not None and state.status != "pre" and state.home_score is not None and not self.distrusted


class Joiner:
    def __init__(self, aliases: Aliases, known: Iterable[KnownGame] = (), awaited: Iterable[str] = ()) -> None:
        self._aliases = aliases
        bet_on = set(awaited)
        self._games = {
            old.listing.game: _Game(Fixture.of(old.listing, aliases), old.over, old.listing.game in bet_on)
            for old in known
        }
        self._members: dict[tuple[str, str], _Member] = {}  # by feed and the feed's own id

    def __len__(self) -> int:
        """How many games are held or remembered."""
        return len(self._games)

    def unsettled(self) -> list[tuple[str, int]]:
        """The league and start of each game whose result an earlier run's bet is waiting for."""
        return [(game.listing.league, game.fixture.start_ns) for game in self._games.values() if game.awaited]

    def held_ids(self) -> list[str]:
        """Of the games that some feed is reporting."""
        return [name for name, game in self._games.items() if game.members]

    def find(self, named: GameListed) -> tuple[GameListed, bool] | None:
        """The reported game with this id, or else these teams, and whether it has them the other way round.

        Of two games between the same teams, it is the earlier one that is not over.
        """
        if (game := self._games.get(named.game)) and game.members:
            return game.listing, is_flipped(named, game.listing)
        going_on = (game.fixture for game in self._games.values() if game.members and not game.over)
        match = find_by_teams(named, going_on, self._aliases)
        return (self._games[match.game].listing, match.flipped) if match.game else None

    def join(self, feed: str, events: Iterable[Event]) -> list[Event]:
        """Put one feed's events in the run's terms. Those of a game that it has not listed are dropped."""
        joined: list[Event] = []
        for event in events:
            local = getattr(event, "game", None)
            if local is None:
                joined.append(event)
            elif isinstance(event, GameListed):
                joined += self._list(feed, event)
            elif member := self._members.get((feed, local)):
                listing = member.game.listing
                event = replace(flip(event, listing.sport) if member.flipped else event, game=listing.game)
                if isinstance(event, GameState | Doubt):
                    joined += self._hear(feed, member, event)
                elif isinstance(event, GameReleased):
                    joined += self._release(feed, local, event.ts_ns)
                else:
                    joined.append(event)
        return joined

    def drop_feed(self, feed: str, ts_ns: int) -> list[Event]:
        """Release the games of a feed that has stopped."""
        held = [local for name, local in self._members if name == feed]
        return [event for local in held for event in self._release(feed, local, ts_ns)]

    def forget(self, now_ns: int) -> None:
        self._games = {
            name: game
            for name, game in self._games.items()
            if game.members or now_ns - game.fixture.start_ns < (AWAIT_RESULT_NS if game.awaited else REMEMBER_NS)
        }

    def _list(self, feed: str, new: GameListed) -> list[Event]:
        if member := self._members.get((feed, new.game)):
            game = member.game
            if next(iter(game.members)) != feed or new.start_ns in (None, game.listing.start_ns):
                return []
            game.fixture = game.fixture._replace(listing=replace(game.listing, ts_ns=new.ts_ns, start_ns=new.start_ns))
            return [game.listing]
        fixture = Fixture.of(new, self._aliases)
        match = self._match(feed, fixture)
        game = self._games[match.game] if match.game else self._add(fixture)
        if game.over and not game.members:
            return []
        events: list[Event] = [] if game.members else [replace(game.listing, ts_ns=new.ts_ns)]
        member = game.members[feed] = self._members[feed, new.game] = _Member(game, match.flipped)
        if match.doubt:
            events += self._hear(
                feed, member, Doubt(new.ts_ns, game.listing.game, "join", f"not joined: {match.doubt}")
            )
        return events

    def _match(self, feed: str, new: Fixture) -> Match:
        """Look among the games that other feeds hold, and then among those that are only remembered."""
        games = sorted(self._games.values(), key=lambda game: not game.awaited)
        held = find_match(new, (g.fixture for g in games if g.members and feed not in g.members))
        if held.game:
            return held
        return find_match(new, (g.fixture for g in games if not g.members))._replace(doubt=held.doubt)

    def _add(self, fixture: Fixture) -> _Game:
        base = fixture.name
        name = next(name for n in count(1) if (name := base if n == 1 else f"{base}-{n}") not in self._games)
        game = self._games[name] = _Game(fixture._replace(listing=replace(fixture.listing, game=name)))
        return game

    def _hear(self, feed: str, member: _Member, event: GameState | Doubt) -> list[Event]:
        if isinstance(event, Doubt):
            member.doubts.pop(event.topic, None)
            if event.reason:
                member.doubts[event.topic] = event.reason
            return self._review(member.game, event.ts_ns)
        member.state = replace(event, source=event.source or feed)
        if event.status == "final" and event.home_score is not None:
            member.game.over, member.game.awaited = True, False
        was_muted = member.muted
        events = self._review(member.game, event.ts_ns)
        return events if member.muted or was_muted else [member.state, *events]

    def _review(self, game: _Game, ts_ns: int) -> list[Event]:
        """Set aside a distrusted score while another feed has a sound one. Otherwise its doubt withholds stakes."""
        events: list[Event] = []
        name = game.listing.game
        covered = any(member.keeps_score for member in game.members.values())
        for feed, member in game.members.items():
            muted = covered and member.distrusted
            if muted != member.muted and (state := member.state):
                blank = GameState(ts_ns, name, state.status, source=state.source)
                events.append(blank if muted else replace(state, ts_ns=ts_ns))
            member.muted = muted
            standing = {topic: why for topic, why in member.doubts.items() if not (muted and topic in STATE_TOPICS)}
            for topic in member.raised | standing:
                if standing.get(topic) != member.raised.get(topic):
                    events.append(Doubt(ts_ns, name, f"{feed} {topic}", standing.get(topic, "")))
            member.raised = standing
        return events

    def _release(self, feed: str, local: str, ts_ns: int) -> list[Event]:
        member = self._members.pop((feed, local))
        game, name, state = member.game, member.game.listing.game, member.state
        del game.members[feed]
        if not game.members:
            return [GameReleased(ts_ns, name)]
        # Others still hold the game, so take back this feed's doubts and its unfinished score.
        events: list[Event] = [Doubt(ts_ns, name, f"{feed} {topic}", "") for topic in member.raised if topic != "join"]
        if state and state.status not in ("final", "void"):
            events.append(GameState(ts_ns, name, state.status, source=state.source))
        return events + self._review(game, ts_ns)
