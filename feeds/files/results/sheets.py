"""Workbooks and Parquet files, rewritten as CSV so that one reader serves every kind of file."""

import csv
import glob
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final
from zipfile import BadZipFile, ZipFile

from feeds.files.sources import Source
from models.errors import InputError

MAX_ROWS: Final = 1_000_000
MAX_WORKBOOK_BYTES: Final = 200 << 20  # unpacked; twenty years of a league take under 10 MB


@contextmanager
def as_text_table(path: Path) -> Iterator[tuple[Source, Callable[[int], str]]]:
    """The file as CSV, and what its owner would call each line of that."""
    source = Source.of(path)
    with path.open("rb") as file:
        magic = file.read(4)
    if magic not in (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        yield source, "line {}".format
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "table.csv")
        parquet = magic == b"PAR1"
        (_copy_parquet if parquet else _copy_workbook)(path, copy)
        yield Source(source.name, str(copy), copy.stat().st_size), lambda line: f"row {line - parquet}"


def _copy_parquet(path: Path, copy: Path) -> None:
    import duckdb

    try:
        with duckdb.connect() as database:
            rows = database.read_parquet(glob.escape(str(path.resolve())), hive_partitioning=False)
            rows.limit(MAX_ROWS + 1).write_csv(str(copy))
    except duckdb.Error as error:
        raise InputError(f"{path}: not a readable Parquet file ({str(error).splitlines()[0]})") from None


def _copy_workbook(path: Path, copy: Path) -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            if file.read(2) == b"PK" and sum(part.file_size for part in ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError(f"{path}: the workbook unpacks to more than {MAX_WORKBOOK_BYTES >> 20} MB")
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
            sheet = "Data" if "Data" in book.sheet_names else book.sheet_names[0]
            cells = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False)
    except (CalamineError, BadZipFile) as error:
        raise InputError(f"{path}: not a readable workbook ({error}); unpack an archive before importing it") from None
    with copy.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text).writerows([str(cell).replace("\n", " ") for cell in row] for row in cells)
