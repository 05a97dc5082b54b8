"""Everything that the files say of one game, joined into one stream of ticks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Final

from msgspec.structs import replace

from feeds.betfair.files import BetfairFile, read_betfair
from feeds.files.merging import merge_ticks
from models.events import Event, GameListed, GameReleased, Tick
from tracker.live.matching import is_flipped
from tracker.live.sides import flip
from tracker.replay.lag import shift_ticks
from tracker.replay.state import with_state

if TYPE_CHECKING:
    from feeds.files.ticks.games import TickGame

BYTES_PER_ROW: Final = 100  # of a tick file, to weigh its games against other files


@dataclass
class GameSources:
    """One game's rows in any number of tick files; or Betfair files that share games, with those games' rows."""

    betfair: list[BetfairFile] = field(default_factory=list)
    tick_games: list["TickGame"] = field(default_factory=list)
    states: dict[str, "TickGame"] = field(default_factory=dict)  # from the state file, by id
    pool: str = ""  # whose overall cap it shares; if empty, each Betfair event has its own

    @property
    def ids(self) -> set[str]:
        """Of its games, and of their Betfair markets."""
        return {game.id for game in self.tick_games}.union(*(file.ids for file in self.betfair))

    @property
    def size(self) -> int:
        rows = sum(game.size for game in (*self.tick_games, *self.states.values()))
        return BYTES_PER_ROW * rows + sum(file.source.size for file in self.betfair)

    @property
    def start_ns(self) -> int:
        return min([file.start_ns for file in self.betfair] + [game.start_ns for game in self.tick_games])

    @property
    def declared_lag_s(self) -> float:
        return max((game.score_lag_s for game in (*self.tick_games, *self.states.values())), default=0.0)

    def ticks(self, score_lag_s: float | None) -> Iterator[Tick]:
        """With no `score_lag_s`, states arrive as late as the files declare."""
        lag_s = self.declared_lag_s if score_lag_s is None else score_lag_s
        streams = []
        if self.betfair:
            streams.append((min(file.start_ns for file in self.betfair), read_betfair(self.betfair, self.pool or None)))
        for number, game in enumerate(self.tick_games, 1):
            source = "file" if len(self.tick_games) == 1 else f"file {number}"
            streams.append((game.start_ns, game.ticks(self.pool, source)))
        ticks = streams[0][1]
        if len(streams) > 1:
            listings: dict[str, GameListed] = {}
            holders = Counter(game.id for game in self.tick_games)
            holders.update({name for file in self.betfair for name in file.ids})
            ticks = _together(merge_ticks((start, _aligned(stream, listings)) for start, stream in streams), holders)
        if any(game.has_states for game in self.tick_games):
            ticks = shift_ticks(ticks, lag_s)
        yield from with_state(ticks, self.states, lag_s) if self.states else ticks


def _aligned(ticks: Iterator[Tick], listings: dict[str, GameListed]) -> Iterator[Tick]:
    """Turn round each game that another file has already listed with home and away the other way."""
    flipped: dict[str, str] = {}  # their sports, by id
    for tick in ticks:
        for event in tick:
            if isinstance(event, GameListed) and is_flipped(event, first := listings.setdefault(event.game, event)):
                flipped[event.game] = first.sport or event.sport
        if flipped:
            tick = [
                flip(event, flipped[game]) if (game := getattr(event, "game", "")) in flipped else event
                for event in tick
            ]
        yield tick


def _together(ticks: Iterator[Tick], holders: Counter[str]) -> Iterator[Tick]:
    """Join what several files say at one time into one tick, and release a game only when the last file does.

    A game is generated, or has made-up times, if any of its files says so.
    """
    joined: list[Event] = []
    listings: dict[str, GameListed] = {}
    for tick in ticks:
        if joined and joined[0].ts_ns != tick[0].ts_ns:
            yield joined
            joined = []
        for event in tick:
            if isinstance(event, GameReleased):
                holders[event.game] -= 1
                if holders[event.game] > 0:
                    continue
            elif isinstance(event, GameListed):
                old = listings.get(event.game, event)
                generated, real_times = old.generated or event.generated, old.real_times and event.real_times
                event = listings[event.game] = replace(event, generated=generated, real_times=real_times)
            joined.append(event)
    if joined:
        yield joined
