"""Which of a run's small segments to merge."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Final

from storage.history.runs import Segment

FAN_IN: Final = 16
FULL_ROWS: Final = 150_000  # a segment this large is left alone, which bounds the time and memory of one merge


def due(segments: Iterable[Segment], closing: bool) -> list[list[Segment]]:
    """At most one group for each table. A group is the table's newest segments, so merging keeps the rows' order."""
    small: dict[str, list[Segment]] = defaultdict(list)
    for segment in sorted(segments, key=lambda segment: segment.file):
        if segment.until_us is not None:
            continue
        if segment.rows >= FULL_ROWS:
            small[segment.table].clear()
        else:
            small[segment.table].append(segment)
    return [group for tail in small.values() if len(group := _group(tail, closing)) > 1]


def _group(tail: list[Segment], closing: bool) -> list[Segment]:
    if sum(segment.rows for segment in tail) >= FULL_ROWS or (closing and len(tail) > 3):
        return tail
    peers = [segment for segment in tail if segment.level == tail[-1].level]
    return tail[-len(peers) :] if len(peers) >= FAN_IN else []


def segment_name(table: str, first: int, last: int) -> str:
    """Segments are named by the flushes that they hold."""
    return f"{table}.{first:09}-{last:09}.parquet"


def merged_name(group: list[Segment]) -> str:
    first, last = (segment.file.split(".")[1].split("-") for segment in (group[0], group[-1]))
    return segment_name(group[0].table, int(first[0]), int(last[1]))
