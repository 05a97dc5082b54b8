"""Rows to Parquet, and many Parquet files to one."""

import io
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, Final

from arro3.core import Array, DataType, Field, RecordBatchReader, Schema, Table
from arro3.io import read_parquet, write_parquet

from storage.history.schema import TIME, Column, columns

_ROW_GROUP: Final = 65_536
_ARROW_TYPES: Final = {
    "VARCHAR": DataType.string(),
    "BIGINT": DataType.int64(),
    "DOUBLE": DataType.float64(),
    "BOOLEAN": DataType.bool(),
    TIME: DataType.timestamp("us", tz="UTC"),
}


def encode(table: str, rows: Sequence[Any]) -> bytes:
    arrays = [_array(column, list(map(attrgetter(column.field), rows))) for column in columns(table)]
    return _parquet(Table.from_arrays(arrays, schema=_schema(table)))


def merge(paths: Sequence[Path]) -> bytes:
    """The rows of one run's segments, in order."""
    batches = [batch for path in paths for batch in read_parquet(path)]
    return _parquet(RecordBatchReader.from_batches(batches[0].schema, batches))


def has_footer(path: Path) -> bool:
    """Whether a file ends as Parquet does, which one that was cut short or blanked does not."""
    with path.open("rb", buffering=0) as file:
        size = file.seek(0, io.SEEK_END)
        file.seek(max(size - 8, 0))
        ending = file.read()
    return ending[4:] == b"PAR1" and int.from_bytes(ending[:4], "little") < size


def count_rows(path: Path) -> int | None:
    """Decodes every row of a Parquet file. None if it is missing or damaged."""
    try:
        if not has_footer(path):  # arro3 would panic aloud
            return None
        return sum(batch.num_rows for batch in read_parquet(path))
    except (KeyboardInterrupt, MemoryError):
        raise
    except BaseException:  # arro3 has no exception class of its own, and a panic in it is no `Exception`
        return None


def _schema(table: str) -> Schema:
    return Schema([Field(column.name, _ARROW_TYPES[column.type], nullable=True) for column in columns(table)])


def _array(column: Column, values: list[Any]) -> Array:
    if column.type == TIME:
        return _integers([None if ns is None else ns // 1000 for ns in values]).cast(_ARROW_TYPES[TIME])
    return _integers(values) if column.type == "BIGINT" else Array(values, _ARROW_TYPES[column.type])


def _integers(values: list[int | None]) -> Array:
    try:
        return Array(values, DataType.int64())
    except OverflowError:  # one absurd number from a feed must not block every row behind it
        return Array([None if value is None or abs(value) >= 2**63 else value for value in values], DataType.int64())


def _parquet(data: Table | RecordBatchReader) -> bytes:
    buffer = io.BytesIO()
    write_parquet(data, buffer, compression="zstd(1)", max_row_group_size=_ROW_GROUP, skip_arrow_metadata=True)
    return buffer.getvalue()
