"""Runs a replay's batches on a Dask cluster whose workers see the recordings and the data folder at the same paths."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Final

from models.errors import InplayError
from tracker.replay.batches import Batch
from tracker.replay.summary import Summary

CONNECT_TIMEOUT_S: Final = 10


@contextmanager
def run_on_cluster(batches: Sequence[Batch], address: str) -> Iterator[Iterator[Summary]]:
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
    with client:
        data_dir = batches[0].data_dir
        data_dir.mkdir(parents=True, exist_ok=True)
        part = batches[0].parts[0]
        # A worker with a disk of its own would write rows that nobody ever sees.
        with tempfile.NamedTemporaryFile(dir=data_dir, prefix=".cluster-") as marker:
            for path, what in (
                (marker.name, data_dir),
                (source := part.a_source.path, source),
            ):
                if blind := [worker for worker, sees in client.run(os.path.exists, path).items() if not sees]:
                    raise InplayError(f"the Dask worker {blind[0]} can't see {what}: use a shared file system")
        futures = client.map(Batch.run, batches, key=[f"replay-{os.urandom(8).hex()}" for _ in batches])
        try:
            yield (future.result() for future in futures)
        except distributed.KilledWorker:
            raise InplayError("Dask workers died during the replay; run the command again to resume") from None
