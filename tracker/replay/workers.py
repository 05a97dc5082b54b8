"""Runs tasks in this process, in several, or on a Dask cluster."""

import os
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, Final

from models.errors import InplayError

CONNECT_TIMEOUT_S: Final = 10

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]
"""Applies a function to each task, and gives the results in the tasks' order. Both must be picklable."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def processes(jobs: int) -> Iterator[Mapper]:
    if jobs <= 1:
        yield map
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    # A fork starts at once, with all that has been imported, but is safe only before any library has started threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1 and "duckdb" not in sys.modules
    pool = ProcessPoolExecutor(jobs, get_context("fork" if can_fork else "spawn"), _start_worker)
    try:
        yield pool.map
    except BrokenExecutor:
        raise InplayError("a worker process was killed; run the command again") from None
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


@contextmanager
def cluster(address: str, reads: str, writes: Path | None = None) -> Iterator[Mapper]:
    """Every worker must see the file `reads`, and the folder `writes`, at the same path as this process does."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InplayError("--cluster needs Dask: pip install 'inplay-tracker[cluster]'") from None
    if not re.fullmatch(r"((tcp|tls|wss?)://)?[^/\s]+:\d{1,5}", address):
        raise InplayError(f"--cluster is {address!r}; it must be a scheduler's address, such as tcp://127.0.0.1:8786")
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InplayError(f"no Dask scheduler at {address}: {error}") from None

    def require_seen(path: str, shown: object) -> None:
        if blind := [worker for worker, sees in client.run(os.path.exists, path).items() if not sees]:
            raise InplayError(f"the Dask worker {blind[0]} can't see {shown}: use a shared file system")

    def run(function: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Any]:
        futures = client.map(function, tasks, key=[f"inplay-{os.urandom(8).hex()}" for _ in tasks])
        return (future.result() for future in futures)

    with client:
        require_seen(reads, reads)
        if writes:  # a worker with a disk of its own would write rows that nobody ever sees
            writes.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=writes, prefix=".cluster-") as marker:
                require_seen(marker.name, writes)
        try:
            yield run
        except distributed.KilledWorker:
            raise InplayError("Dask workers died; run the command again") from None
