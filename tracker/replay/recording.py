"""What was found to replay, split into parts that share no game."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from feeds.files.merging import merge_ticks
from feeds.files.sources import Source
from feeds.files.ticks.reader import damage_ticks
from models.events import Damage, Tick
from tracker.engine import EngineSetup
from tracker.replay.lag import check_lag, shift_ticks
from tracker.replay.sources import GameSources


@dataclass
class Part:
    """Games that share a cap on stakes, or one journal. No other part changes its rows."""

    games: list[GameSources] = field(default_factory=list)
    journal: Source | None = None
    damage: list[tuple[Damage, int]] = field(default_factory=list)  # skipped rows of no game, each with a count
    score_lag_s: float | None = None  # None leaves each game the lag that its files declare

    @property
    def ids(self) -> set[str]:
        """Of its files' games and markets."""
        return set[str]().union(*(game.ids for game in self.games))

    @property
    def size(self) -> int:
        return self.journal.size if self.journal else sum(game.size for game in self.games)

    @property
    def a_source(self) -> Source:
        """One of the files that playing it will read."""
        if self.journal:
            return self.journal
        first = self.games[0]
        return first.betfair[0].source if first.betfair else first.tick_games[0].rows

    @property
    def start_ns(self) -> int:
        """When its first tick is due; 0 for a journal, which has to be opened to tell."""
        return min((game.start_ns for game in self.games), default=0)

    @property
    def score_shift_s(self) -> float:
        """How much later than recorded its states arrive; the most, if its games differ."""
        if self.score_lag_s is not None:
            return self.score_lag_s
        return max((game.declared_lag_s for game in self.games), default=0.0)

    def prepare(self, setup: EngineSetup) -> tuple[EngineSetup, Iterator[Tick]]:
        """The setup to play it under, which is a journal's own or else the one given, and the ticks."""
        recorded, ticks = self.open()
        return replace(recorded or setup, score_shift_s=self.score_shift_s), ticks

    def open(self) -> tuple[EngineSetup | None, Iterator[Tick]]:
        """A journal's recorded setup, and the ticks."""
        if self.journal:
            from tracker.live.recording import open_journal

            setup, ticks = open_journal(Path(self.journal.path))
            return setup, shift_ticks(ticks, self.score_shift_s)
        ticks = merge_ticks((game.start_ns, game.ticks(self.score_lag_s)) for game in self.games)
        return None, chain(damage_ticks(self.damage, self.start_ns), ticks)

    def __iter__(self) -> Iterator[Tick]:
        yield from self.open()[1]


@dataclass
class Recording:
    """Iterate it for every part's ticks in time order, any number of times."""

    parts: list[Part]
    warnings: list[str]  # about whole files; damage within one comes as `Damage` events
    identity: str  # changes when any of the files does, or how they are read

    @property
    def reused_ids(self) -> list[str]:
        """Those that name different games in different parts. One run of the history can hold only one of each."""
        return sorted(
            name for name, count in Counter(name for part in self.parts for name in part.ids).items() if count > 1
        )

    @property
    def score_shift_s(self) -> float:
        return max((part.score_shift_s for part in self.parts), default=0.0)

    def with_score_lag(self, lag_s: float) -> "Recording":
        """The same files, not read again, with every reported state `lag_s` later than it was recorded."""
        check_lag(lag_s)
        parts = [dataclasses.replace(part, score_lag_s=lag_s) for part in self.parts]
        return dataclasses.replace(self, parts=parts, identity=f"{self.identity} lag {lag_s}")

    def in_one_pool(self) -> "Recording":
        """The same files with one cap on stakes over all their games. Journals, and reused ids, stay apart."""
        reused = set(self.reused_ids)
        apart = [part for part in self.parts if part.journal or part.ids & reused]
        pooled = [part for part in self.parts if not (part.journal or part.ids & reused)]
        if pooled:
            games = [dataclasses.replace(game, pool="all") for part in pooled for game in part.games]
            damage = [counted for part in pooled for counted in part.damage]
            apart.insert(0, Part(games, damage=damage, score_lag_s=pooled[0].score_lag_s))
        return dataclasses.replace(self, parts=apart, identity=f"{self.identity} pooled")

    def __iter__(self) -> Iterator[Tick]:
        return merge_parts(self.parts)


def merge_parts(parts: Iterable[Part]) -> Iterator[Tick]:
    return merge_ticks((part.start_ns, iter(part)) for part in parts)
