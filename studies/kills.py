"""Kills a real `inplay record` at 100 random moments, on one data folder: `python -m studies.kills [COUNT]`."""

import asyncio
import random
import signal
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.servers.killing import record_until


def main(count: int) -> None:
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        losses = [asyncio.run(record_until(signal.SIGKILL, rng.uniform(0, 3), Path(folder))) for _ in range(count)]
    print(f"{count} kills; the history opened after each; {sum(loss.gaps for loss in losses)} gaps in the journals")
    for store in ("journal", "history"):
        lost_s = [getattr(loss, f"{store}_s") for loss in losses]
        over = sum(seconds > 1 for seconds in lost_s)
        print(f"{store}: lost a median of {median(lost_s):.2f} s and at most {max(lost_s):.2f} s; {over} over 1 s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
