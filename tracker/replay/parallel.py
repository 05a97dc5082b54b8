"""Plays a recording on every core, with the same result for any number of them.

Games touch each other only through the overall cap on stakes. So a large part is first played a game at a time. If no
game's stakes were sized against the bankroll, that is the result. Otherwise the games that were sized or placed an
order are played again together, in time order, in place of their first playing.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Final, Generic, Protocol, TypeVar

from models.events import Tick
from models.rows import Rows
from tracker.engine import EngineSetup
from tracker.output import progress
from tracker.replay import workers
from tracker.replay.recording import Part, Recording

TICKS_PER_DRAIN: Final = 256
WORTH_PROCESSES_BYTES: Final = 1 << 20
USUAL_BATCHES: Final = 16
MOST_BATCH_BYTES: Final = 64 << 20


class Playable(Protocol):
    """An `Engine`, or something that drives several as one."""

    def process(self, tick: Tick, /) -> None: ...

    def drain(self) -> Rows: ...

    @property
    def sized_games(self) -> Collection[str]: ...


T = TypeVar("T")
E = TypeVar("E", bound=Playable)


@dataclass(frozen=True)
class Batch:
    """One worker's task. Each of its parts is played in an engine of its own."""

    parts: Sequence[Part]
    number: int | None = None  # its place in the plan, if it holds whole parts; the same recording gives the same plan
    split_from: int | None = None  # the place in the recording of the part whose games these are, played one by one

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


@dataclass(frozen=True)
class Played(Generic[T]):
    """What playing a part gave. A game that was played alone, and gave no result, must be played with the others."""

    result: T | None
    placed_orders: bool = False


def play_recording(
    recording: Recording,
    setup: EngineSetup,
    new_engine: Callable[[EngineSetup], E],
    digest: Callable[[E, Rows], T],
    *,
    jobs: int | None = None,
    cluster: str | None = None,
) -> list[T]:
    """Play every game once, and return what `digest` makes of each engine that has finished and all its rows.

    An engine plays one game, or several that share a cap. `new_engine` is given `setup`, or a journal's own, with the
    score lag filled in. Both functions, and the results, must be picklable. `jobs` is the number of processes: by
    default one for each core, if there is enough work. `cluster` is the address of a Dask scheduler.
    """
    play = partial(_digest_batch, setup, new_engine, digest)
    return play_batches(recording, plan_batches(recording), play, jobs=jobs, cluster=cluster)


def _digest_batch(
    setup: EngineSetup, new_engine: Callable[[EngineSetup], E], digest: Callable[[E, Rows], T], batch: Batch
) -> list[Played[T]]:
    played = []
    for part in batch.parts:
        own_setup, ticks = part.prepare(setup)
        engine = new_engine(own_setup)
        rows = all_rows(engine, ticks, until_sized=batch.split_from is not None)
        played.append(Played(None) if rows is None else Played(digest(engine, rows), placed_orders(rows)))
    return played


def drained(engine: Playable, ticks: Iterable[Tick], every: int = TICKS_PER_DRAIN) -> Iterator[Rows]:
    """Run an engine to the end of the ticks, giving its rows as it goes."""
    waiting, process = iter(ticks), engine.process
    more = True
    while more:
        more = False
        for tick in islice(waiting, every):
            process(tick)
            more = True
        yield engine.drain()


def all_rows(engine: Playable, ticks: Iterable[Tick], *, until_sized: bool) -> Rows | None:
    """None if it was to give up once a stake was sized, and did."""
    whole = Rows()
    for rows in drained(engine, ticks):
        if until_sized and engine.sized_games:
            return None
        for table in Rows.__struct_fields__:
            getattr(whole, table).extend(getattr(rows, table))
    return whole


def placed_orders(rows: Rows) -> bool:
    """Whether these rows' games took any of the room under the cap."""
    return bool(rows.bets or rows.orders)


def plan_batches(recording: Recording) -> list[Batch]:
    """Share out the work by the recording alone. Uses of one id come in time order, and never in one batch."""
    total = sum(part.size for part in recording.parts)
    target = min(MOST_BATCH_BYTES, total / USUAL_BATCHES)
    reused = set(recording.reused_ids)
    whole, batches = [], []
    for place, part in enumerate(recording.parts):
        if len(part.games) > 1 and part.size > max(WORTH_PROCESSES_BYTES, 2 * target) and not part.ids & reused:
            games = [replace(part, games=[game], damage=[]) for game in part.games]
            batches += [Batch(parts, split_from=place) for parts in _share_out(games, target)]
            if part.damage:
                batches[-1] = replace(batches[-1], parts=[*batches[-1].parts, replace(part, games=[])])
        else:
            whole.append(part)
    whole.sort(key=lambda part: (part.journal is not None, part.start_ns))
    return batches + [Batch(parts, number) for number, parts in enumerate(_share_out(whole, target))]


def _share_out(parts: Sequence[Part], target: float) -> Iterator[list[Part]]:
    batch: list[Part] = []
    ids: set[str] = set()
    size = 0
    for part in parts:
        # One run of the history holds one account of an id, and journals may share games.
        if batch and (size >= target or batch[-1].journal or part.journal or ids & part.ids):
            yield batch
            batch, ids, size = [], set(), 0
        batch.append(part)
        ids |= part.ids
        size += part.size
    if batch:
        yield batch


def play_batches(
    recording: Recording,
    batches: Sequence[Batch],
    play: Callable[[Batch], Sequence[Played[T]]],
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    writes: Path | None = None,
) -> list[T]:
    """Have `play` give a `Played` for each part of each batch. `writes` is a folder that it writes to."""
    if not batches:
        return []
    if jobs is None:
        jobs = workers.cores() if sum(part.size for part in recording.parts) > WORTH_PROCESSES_BYTES else 1
    if cluster is None:
        pool = workers.processes(min(jobs, len(batches)))
    else:
        pool = workers.cluster(cluster, batches[0].parts[0].a_source.path, writes)
    shared = jobs > 1 or cluster is not None
    results: list[T] = []
    alone: dict[int, list[tuple[Part, Played[T]]]] = defaultdict(list)  # by part: its games that may have to be redone
    with pool as run:

        def run_all(tasks: Sequence[Batch], label: str) -> Iterator[tuple[Batch, Part, Played[T]]]:
            for wave in _waves(tasks):
                # With the largest first, no worker is left alone with one at the end.
                order = sorted(range(len(wave)), key=lambda place: -wave[place].size if shared else 0)
                outcomes = run(play, [wave[place] for place in order])
                shown = progress(outcomes, label, len(wave)) if len(wave) > 1 else outcomes
                by_place = dict(zip(order, shown, strict=True))
                for place, batch in enumerate(wave):
                    played = by_place[place]
                    yield from ((batch, part, one) for part, one in zip(batch.parts, played, strict=True))

        for batch, part, played in run_all(batches, "Playing"):
            if batch.split_from is not None and (played.result is None or played.placed_orders):
                alone[batch.split_from].append((part, played))
            elif played.result is not None:
                results.append(played.result)
        again = []
        for place, games in alone.items():
            if any(played.result is None for _, played in games):
                again.append(
                    Batch([replace(recording.parts[place], games=[part.games[0] for part, _ in games], damage=[])])
                )
            else:
                results += [played.result for _, played in games if played.result is not None]
        results += [played.result for *_, played in run_all(again, "Staking") if played.result is not None]
    return results


def _waves(batches: Sequence[Batch]) -> list[list[Batch]]:
    """Groups that can run at once. A batch waits for earlier uses of its ids, which the history names in turn."""
    waves: dict[int, list[Batch]] = defaultdict(list)
    free_from: dict[str, int] = {}  # by id: the first wave that may use it again
    for batch in batches:
        ids = [name for part in batch.parts for name in part.ids]
        wave = max((free_from.get(name, 0) for name in ids), default=0)
        free_from.update(dict.fromkeys(ids, wave + 1))
        waves[wave].append(batch)
    return list(waves.values())
