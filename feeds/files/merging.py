"""Merges streams that are each in time order."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import TypeVar

from models.events import Tick

T = TypeVar("T")


def merge(streams: Iterable[tuple[int, Iterator[T]]], time_of: Callable[[T], int]) -> Iterator[T]:
    """Merge streams, each given with its first time. One is not touched until then, and ties keep the given order."""
    waiting = sorted(((start, rank, stream) for rank, (start, stream) in enumerate(streams)), key=itemgetter(0, 1))
    return waiting[0][2] if len(waiting) == 1 else _merge(waiting[::-1], time_of)


def merge_ticks(streams: Iterable[tuple[int, Iterator[Tick]]]) -> Iterator[Tick]:
    return merge(streams, lambda tick: tick[0].ts_ns)


def _merge(waiting: list[tuple[int, int, Iterator[T]]], time_of: Callable[[T], int]) -> Iterator[T]:
    heap: list[tuple[int, int, T, Iterator[T]]] = []
    while heap or waiting:
        if waiting and (not heap or waiting[-1][0] <= heap[0][0]):
            _, rank, stream = waiting.pop()
            for item in stream:
                heapq.heappush(heap, (time_of(item), rank, item, stream))
                break
            continue
        next_start = waiting[-1][0] if waiting else math.inf
        while heap and heap[0][0] < next_start:
            _, rank, item, stream = heap[0]
            yield item
            for item in stream:
                heapq.heapreplace(heap, (time_of(item), rank, item, stream))
                break
            else:
                heapq.heappop(heap)
