"""How commands print: results to standard output, progress and warnings to standard error."""

import csv
import gzip
import json
import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Final, TextIO, TypeVar

T = TypeVar("T")

FORMATS: Final = ("table", "csv", "json")
_MEASURED_ROWS: Final = 5000
_CONTROL: Final = dict.fromkeys((*range(32), *range(127, 160)), " ")
_CONTROL_IN_CELLS: Final = {code: " " for code in _CONTROL if chr(code) not in "\t\n"}
_CONTROL_IN_JSON: Final = {code: f"\\u{code:04x}" for code in range(127, 160)}  # the encoder escapes the others


@contextmanager
def open_output(path: str | os.PathLike[str] | None) -> Iterator[TextIO]:
    """The file that `--output` names, compressed if it ends in `.gz`, or standard output.

    The file appears only once it is whole, so a failure leaves what was there before.
    """
    if not path:
        yield sys.stdout
        return
    from storage.disk import writing

    in_place = os.path.exists(path) and not os.path.isfile(path)  # a pipe or a device
    target = Path(path) if in_place else Path(path).resolve()
    draft = target if in_place else target.with_name(f".{os.urandom(6).hex()}.tmp")
    opener = gzip.open if os.fspath(path).lower().endswith(".gz") else open
    try:
        with writing(Path(path)):
            with opener(draft, "wt", encoding="utf-8", newline="") as stream:
                yield stream
            if not in_place:
                os.replace(draft, target)
    finally:
        if not in_place:
            with suppress(OSError):
                draft.unlink()


def has_terminal() -> bool:
    """Whether there is a screen and a keyboard for the dashboard."""
    return sys.stdout.isatty() and sys.stdin.isatty()


def printable(text: str) -> str:
    """Blank out control characters, so that a name from a feed can't drive the terminal."""
    return text.translate(_CONTROL)


def warn(message: str) -> None:
    print(f"inplay: {printable(message)}", file=sys.stderr)


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, with a progress bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        return iter(items)
    from rich.console import Console
    from rich.progress import track

    return iter(track(items, label, total=total, console=Console(stderr=True), transient=True))


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[object]], style: str = "table") -> None:
    """Print rows as an aligned table, as CSV that is safe in a spreadsheet, or as a JSON array."""
    if style == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_spreadsheet_safe, columns))
        writer.writerows(map(_spreadsheet_safe, row) for row in rows)
    elif style == "json":
        records = (dict(zip(columns, map(_json_safe, row), strict=True)) for row in rows)
        encode = json.JSONEncoder(default=str, ensure_ascii=False).encode
        sys.stdout.write("[")
        sys.stdout.writelines(
            (",\n " if number else "") + encode(record).translate(_CONTROL_IN_JSON)
            for number, record in enumerate(records)
        )
        sys.stdout.write("]\n")
    else:
        _print_table(columns, iter(rows))


def print_figures(figures: Mapping[str, tuple[str, str]]) -> None:
    """Headline numbers by label, each with its small print."""
    for label, (value, note) in figures.items():
        print(printable(f"  {label:<21}{value:>10}  {note}"))
    print()


def _spreadsheet_safe(value: object) -> object:
    if not isinstance(value, str):
        return value
    return ("'" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else "") + value.translate(_CONTROL_IN_CELLS)


def _json_safe(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e6 else f"{value:.0f}"
    return "" if value is None else printable(str(value))


def _print_table(columns: Sequence[str], rows: Iterator[Sequence[object]]) -> None:
    """The first rows set the columns' widths, so that a table of any length prints in constant memory."""
    from rich.cells import cell_len

    first = list(islice(rows, _MEASURED_ROWS))
    body = [[_cell(value) for value in row] for row in (columns, *first)]
    widths = [max(cell_len(row[i]) for row in body) for i in range(len(columns))]
    numeric = [any(isinstance(row[i], int | float) for row in first) for i in range(len(columns))]
    body.insert(1, ["─" * width for width in widths])
    for row in chain(body, ([_cell(value) for value in row] for row in rows)):
        gaps = (" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True))
        cells = (gap + text if right else text + gap for text, gap, right in zip(row, gaps, numeric, strict=True))
        print("  ".join(cells).rstrip())
