"""What was found to replay, split into parts that share no game."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from feeds.betfair.files import BetfairFile, read_betfair
from feeds.files.merging import merge
from feeds.files.sources import Scratch, Source
from feeds.files.ticks import TickFile
from models.events import Event, GameListed, GameReleased, Tick
from tracker.engine import EngineSetup
from tracker.live.sides import flip
from tracker.replay.state import GivenState, is_swapped, with_state


@dataclass
class Part:
    """Files that must play together, or one journal. No other part changes its rows, so parts can run in parallel."""

    betfair: list[BetfairFile] = field(default_factory=list)
    tick_files: list[TickFile] = field(default_factory=list)
    journal: Source | None = None
    states: dict[str, GivenState] = field(default_factory=dict)

    @property
    def files(self) -> list[BetfairFile | TickFile]:
        return [*self.betfair, *self.tick_files]

    @property
    def ids(self) -> set[str]:
        """Of its files' games and markets."""
        return set[str]().union(
            *(file.ids for file in self.betfair), *(file.survey.ends_ns for file in self.tick_files)
        )

    @property
    def size(self) -> int:
        return self.journal.size if self.journal else sum(file.source.size for file in self.files)

    @property
    def start_ns(self) -> int:
        """When its first tick is due; 0 for a journal, which has to be opened to tell."""
        starts = [file.start_ns for file in self.betfair] + [file.survey.start_ns for file in self.tick_files]
        return min(starts, default=0)

    def open(self) -> tuple[EngineSetup | None, Iterator[Tick]]:
        """A journal's recorded setup, and the ticks."""
        if self.journal:
            from tracker.live.recording import open_journal

            return open_journal(Path(self.journal.path))
        streams = [(min(file.start_ns for file in self.betfair), read_betfair(self.betfair))] if self.betfair else []
        for number, file in enumerate(self.tick_files, 1):
            source = "file" if len(self.tick_files) == 1 else f"file {number}"
            streams.append((file.survey.start_ns, file.ticks(f"file {min(file.survey.ends_ns)}", source)))
        if len(streams) == 1:
            ticks = streams[0][1]
        else:
            listings: dict[str, GameListed] = {}
            ticks = merge([(start, _aligned(stream, listings)) for start, stream in streams], _time_of)
            holders = Counter(game for file in self.tick_files for game in file.survey.ends_ns)
            holders.update({name for file in self.betfair for name in file.ids})
            ticks = _together(ticks, holders)
        return None, with_state(ticks, self.states) if self.states else ticks

    def __iter__(self) -> Iterator[Tick]:
        yield from self.open()[1]


@dataclass
class Recording:
    """Iterate it for every part's ticks in time order, any number of times."""

    parts: list[Part]
    warnings: list[str]  # about whole files; damage within one comes as `Damage` events
    identity: str  # changes when any of the files does
    _scratch: list[Scratch]  # their files last as long as they do

    @property
    def reused_ids(self) -> list[str]:
        """Those that name different games in different parts. One run of the history can hold only one of each."""
        return sorted(
            name for name, count in Counter(name for part in self.parts for name in part.ids).items() if count > 1
        )

    def __iter__(self) -> Iterator[Tick]:
        return merge_parts(self.parts)


def merge_parts(parts: Iterable[Part]) -> Iterator[Tick]:
    return merge([(part.start_ns, iter(part)) for part in parts], _time_of)


def _time_of(tick: Tick) -> int:
    return tick[0].ts_ns


def _aligned(ticks: Iterator[Tick], listings: dict[str, GameListed]) -> Iterator[Tick]:
    """Turn round each game that another file has already listed with home and away the other way."""
    swapped: set[str] = set()
    for tick in ticks:
        events = []
        for event in tick:
            if isinstance(event, GameListed) and is_swapped(event, listings.setdefault(event.game, event)):
                swapped.add(event.game)
                event = replace(event, home=event.away, away=event.home)
            events.append(flip(event) if getattr(event, "game", None) in swapped else event)
        yield events


def _together(ticks: Iterator[Tick], holders: Counter[str]) -> Iterator[Tick]:
    """Join what several files say at one time into one tick, and release a game only when the last file does."""
    joined: list[Event] = []
    for tick in ticks:
        if joined and joined[0].ts_ns != tick[0].ts_ns:
            yield joined
            joined = []
        for event in tick:
            if isinstance(event, GameReleased):
                holders[event.game] -= 1
                if holders[event.game] > 0:
                    continue
            joined.append(event)
    if joined:
        yield joined
