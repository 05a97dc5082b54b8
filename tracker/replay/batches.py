"""Replays a recording into the history in batches of games, which can run in parallel and be resumed."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec.structs import replace

from models.rows import Rows
from storage.history import HistoryWriter, finished_fingerprints
from tracker.engine import Engine, EngineSetup
from tracker.output import warn
from tracker.replay.headless import play
from tracker.replay.parallel import Batch, Played, all_rows, placed_orders, plan_batches, play_batches
from tracker.replay.recording import Part, Recording, merge_parts
from tracker.replay.summary import Summary
from tracker.strategies import StrategyFile


@dataclass(frozen=True)
class Storing:
    """Plays each batch into one run of the history, which is stored whole or done again."""

    setup: EngineSetup
    data_dir: Path
    identity: str  # of the recording, the setup and the strategies
    strategies: Sequence[StrategyFile] = ()

    def fingerprint(self, batch: Batch) -> str:
        """Empty for some of a part's games, which can't be resumed without the rest."""
        return "" if batch.number is None else f"{self.identity}/{batch.number}"

    def __call__(self, batch: Batch) -> list[Played[Summary]]:
        play_part = self._play_whole if batch.split_from is None else self._play_alone
        with HistoryWriter(self.data_dir, live=False, fingerprint=self.fingerprint(batch)) as writer:
            return [Played(play_part(part, writer)) for part in batch.parts]

    def _play_whole(self, part: Part, writer: HistoryWriter) -> Summary | None:
        setup, ticks = part.prepare(self.setup)
        return play(ticks, setup, writer.write, strategies=self.strategies)

    def _play_alone(self, game: Part, writer: HistoryWriter) -> Summary | None:
        """Stored rows can't be taken back, so a game that touched the cap is left to be played with the others."""
        setup, ticks = game.prepare(self.setup)
        engine, summary = Engine(setup, [file.start() for file in self.strategies]), Summary()
        rows = all_rows(engine, ticks, until_sized=True)
        if rows is None or placed_orders(rows):
            return None
        writer.write(rows)
        summary.add(rows)
        summary.add_engine(engine)
        return summary


def replay_to_history(
    recording: Recording,
    setup: EngineSetup,
    data_dir: Path,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    strategies: Sequence[StrategyFile] = (),
) -> Summary:
    """Replay at full speed. The rows are the same however the work is shared out.

    `jobs` is the number of processes: by default one for each core, if there is enough work. `cluster` is the address
    of a Dask scheduler. If the same replay was interrupted, only what it left is done, and only that is summarised.
    """
    inputs = (recording.identity, setup, [(file.name, file.source) for file in strategies])
    identity = blake2b(msgspec.json.encode(inputs, order="sorted"), digest_size=16).hexdigest()
    storing, batches = Storing(setup, data_dir.absolute(), identity, strategies), plan_batches(recording)
    if len(resumable := {storing.fingerprint(batch) for batch in batches} - {""}) > 1:
        done = resumable & set(finished_fingerprints(data_dir))
        if done and done != resumable:
            warn(f"resuming: {len(done)} of {len(batches)} batches of games are already in the history")
            batches = [batch for batch in batches if storing.fingerprint(batch) not in done]
    summary, reused = Summary(), set(recording.reused_ids)
    for result in play_batches(recording, batches, storing, jobs=jobs, cluster=cluster, writes=storing.data_dir):
        summary.add_summary(result, reused)
    return summary


def replay_paced(
    recording: Recording, setup: EngineSetup, data_dir: Path, speed: float, strategies: Sequence[StrategyFile] = ()
) -> Summary:
    """Replay at `speed` times real time, storing rows as it goes: all the files together, then each journal."""
    summary, flushed_s = Summary(), time.monotonic()
    reused = set(recording.reused_ids)
    files = merge_parts(part for part in recording.parts if not (part.journal or reused))
    alone = [part.prepare(setup) for part in recording.parts if part.journal or reused]
    for own_setup, ticks in [(replace(setup, score_shift_s=recording.score_shift_s), files), *alone]:
        with HistoryWriter(data_dir, live=False) as writer:

            def store(rows: Rows) -> None:
                nonlocal flushed_s
                writer.write(rows)
                if time.monotonic() - flushed_s >= 1:
                    writer.flush()
                    flushed_s = time.monotonic()

            summary.add_summary(play(ticks, own_setup, store, speed, strategies), reused)
    return summary
