"""What a run's rows cover. `views.sql` compares runs by it."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, Final

from models.events import SECOND_NS
from models.rows import QuoteRow, Rows
from storage.history.schema import Cover

SILENCE_S: Final = 120  # a live run with no row of any game for this long is taken to have been cut off

_GAME_TABLES: Final = tuple(table for table in Rows.__struct_fields__ if table != "feeds")
_TS: Final = attrgetter("ts_ns")


def covers(rows: Rows) -> list[Cover]:
    spans: dict[tuple[str, str], tuple[int, int]] = {}

    def extend(key: tuple[str, str], first: int, last: int) -> None:
        known = spans.get(key, (first, last))
        spans[key] = (min(first, known[0]), max(last, known[1]))

    for (game, *series), first, last in _spans(rows.quotes, _QUOTE_KEY):
        extend((game, _series(*series)), first, last)
        extend((game, ""), first, last)
    for table in _GAME_TABLES:
        if table != "quotes":
            for game, first, last in _spans(getattr(rows, table), attrgetter("game"), _written(table)):
                extend((game, ""), first, last)
    for _, first, last in _spans(rows.feeds, attrgetter("feed")):
        extend(("", ""), first, last)
    return [Cover(*key, *span) for key, span in spans.items()]


def heard(known_us: tuple[tuple[int, int], ...], rows: Rows) -> tuple[tuple[int, int], ...]:
    """Extend the stretches of time in which a live run got news of any game."""
    stretches = list(known_us)
    for ts_ns in sorted(ts for table in _GAME_TABLES for ts in map(_written(table), getattr(rows, table))):
        ts_us = ts_ns // 1000
        if stretches and ts_ns - stretches[-1][1] * 1000 < SILENCE_S * SECOND_NS:
            stretches[-1] = (stretches[-1][0], max(stretches[-1][1], ts_us))
        else:
            stretches.append((ts_us, ts_us))
    return tuple(stretches)


def _written(table: str) -> Callable[[Any], int]:
    """A bet carried over from an earlier run keeps its `ts`, which says nothing of what this run covers."""
    return attrgetter("updated_ns") if table == "bets" else _TS


def _spans(
    rows: Sequence[Any], key: Callable[[Any], Any], ts: Callable[[Any], int] = _TS
) -> list[tuple[Any, int, int]]:
    ordered = sorted(rows, key=ts)
    keys, times = list(map(key, ordered)), list(map(ts, ordered))
    first = dict(zip(reversed(keys), reversed(times), strict=True))
    return [(name, first[name], last) for name, last in dict(zip(keys, times, strict=True)).items()]


_QUOTE_KEY: Final = attrgetter("game", "venue", "market", "selection", "line", "period")


def _series(venue: str, market: str, selection: str, line: float | None, period: str, three_way: bool = False) -> str:
    """The same text as the `stored.series` macro gives."""
    thousandths = "" if line is None else f"{line + 0.0:.3f}"
    return f"{venue}|{market}|{selection}|{thousandths}|{period}|{'3' if three_way else ''}"
