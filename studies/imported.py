"""Running the product on the real results, in a history of their own."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import DATA
from tracker.cli import main

HISTORY = DATA / "history"
FOOTBALL_DATA = HISTORY / "soccer" / "football-data"


def inplay(data_dir: Path, *words: object, show: bool = False) -> None:
    with redirect_stdout(sys.stdout if show else io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        if main([*map(str, words), "--data-dir", str(data_dir)]):
            raise SystemExit(errors.getvalue())


@contextmanager
def history_of(*import_arguments: object) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        inplay(Path(folder), "import", *import_arguments)
        yield Path(folder)
