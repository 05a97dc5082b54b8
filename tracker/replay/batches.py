"""Replays a recording into the history in batches of games, which can run in parallel and be resumed."""

import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Final

import msgspec
from msgspec.structs import replace

from models.errors import InplayError
from models.rows import Rows
from storage.history import HistoryWriter, finished_fingerprints
from tracker.engine import EngineSetup
from tracker.output import progress, warn
from tracker.replay.headless import play
from tracker.replay.recording import Part, Recording, merge_parts
from tracker.replay.summary import Summary

BATCH_BYTES: Final = 4 << 20
FEWEST_BATCHES: Final = 8  # so that a small archive too is shared out and can be resumed
WORTH_PROCESSES_BYTES: Final = 1 << 20


@dataclass(frozen=True)
class Batch:
    """One run of the history, stored whole or done again."""

    parts: Sequence[Part]
    setup: EngineSetup
    data_dir: Path
    fingerprint: str

    def run(self) -> Summary:
        summary = Summary()
        with HistoryWriter(self.data_dir, live=False, fingerprint=self.fingerprint) as writer:
            for part in self.parts:
                setup, ticks = part.prepare(self.setup)
                summary.add_summary(play(ticks, setup, writer.write))
        return summary


def replay_to_history(
    recording: Recording,
    setup: EngineSetup,
    data_dir: Path,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Summary:
    """Replay at full speed. The rows are the same however the work is shared out.

    `jobs` is the number of processes: by default one for each core, if there is enough work. `cluster` is the address
    of a Dask scheduler. If the same replay was interrupted, only what it left is done, and only that is summarised.
    """
    inputs = (recording.identity, setup)
    identity = blake2b(msgspec.json.encode(inputs, order="sorted"), digest_size=16)
    batches = [
        Batch(parts, setup, data_dir.absolute(), f"{identity.hexdigest()}/{number}")
        for number, parts in enumerate(_share_out(recording.parts))
    ]
    if len(batches) > 1:
        finished = finished_fingerprints(data_dir)
        left = [batch for batch in batches if batch.fingerprint not in finished]
        if 0 < len(left) < len(batches):
            warn(f"resuming: {len(batches) - len(left)} of {len(batches)} batches of games are already in the history")
            batches = left
    if jobs is None:
        worth_it = sum(part.size for part in recording.parts) > WORTH_PROCESSES_BYTES
        jobs = _cores() if worth_it else 1
    summary = Summary()
    with _running(batches, min(jobs, len(batches)), cluster) as results:
        for result in progress(results, "Replaying", len(batches)) if len(batches) > 1 else results:
            summary.add_summary(result)
    return summary


def replay_paced(recording: Recording, setup: EngineSetup, data_dir: Path, speed: float) -> Summary:
    """Replay at `speed` times real time, storing rows as it goes: all the files together, then each journal."""
    summary, flushed_s = Summary(), time.monotonic()
    apart = bool(recording.reused_ids)
    files = merge_parts(part for part in recording.parts if not (part.journal or apart))
    alone = [part.prepare(setup) for part in recording.parts if part.journal or apart]
    for own_setup, ticks in [(replace(setup, score_shift_s=recording.score_shift_s), files), *alone]:
        with HistoryWriter(data_dir, live=False) as writer:

            def store(rows: Rows) -> None:
                nonlocal flushed_s
                writer.write(rows)
                if time.monotonic() - flushed_s >= 1:
                    writer.flush()
                    flushed_s = time.monotonic()

            summary.add_summary(play(ticks, own_setup, store, speed))
    return summary


def _share_out(parts: Sequence[Part]) -> Iterator[list[Part]]:
    """Batches depend on the recording alone, so that a resumed replay finds the same ones."""
    target = min(BATCH_BYTES, sum(part.size for part in parts) / FEWEST_BATCHES)
    batch: list[Part] = []
    ids: set[str] = set()
    size = 0
    for part in parts:
        # One run holds one account of an id, and journals may share games.
        if batch and (size >= target or batch[-1].journal or ids & part.ids):
            yield batch
            batch, ids, size = [], set(), 0
        batch.append(part)
        ids |= part.ids
        size += part.size
    if batch:
        yield batch


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _running(batches: Sequence[Batch], jobs: int, cluster: str | None) -> Iterator[Iterator[Summary]]:
    if cluster is not None and batches:
        from tracker.replay.cluster import run_on_cluster

        with run_on_cluster(batches, cluster) as results:
            yield results
    elif jobs <= 1:
        yield map(Batch.run, batches)
    else:
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
        from multiprocessing import get_context

        pool = ProcessPoolExecutor(jobs, get_context("spawn"), _start_worker)
        try:
            yield pool.map(Batch.run, batches)
        except BrokenExecutor:
            raise InplayError("a replay process was killed; run the command again to resume") from None
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """A worker ends quietly at Ctrl-C, and never outlives the command."""
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()
