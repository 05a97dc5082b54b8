"""What a run's rows cover, which `rule.sql` compares between runs."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import Any, Final

from models.events import SECOND_NS
from models.rows import Rows
from storage.history.schema import Cover

# With no row of any game for this long, a live run was cut off, or a recording has a part missing.
LIVE_SILENCE_S: Final = 120
REPLAY_SILENCE_S: Final = 900

Stretches = tuple[tuple[int, int], ...]

_SERIES: Final = attrgetter("game", "venue", "market", "selection", "line", "period", "three_way")
_GAME_TABLES: Final = tuple(table for table in Rows.__struct_fields__ if table not in ("feeds", "parameters"))


def covers(rows: Rows) -> list[Cover]:
    found: dict[tuple[str, str], Cover] = {}

    def extend(game: str, series: str, first_ns: int, last_ns: int) -> None:
        cover = found.setdefault((game, series), Cover(game, series, first_ns, last_ns))
        cover.first_ns, cover.last_ns = min(cover.first_ns, first_ns), max(cover.last_ns, last_ns)

    for (game, *series), first_ns, last_ns in _spans(rows, "quotes", _SERIES):
        extend(game, _series_name(*series), first_ns, last_ns)
        extend(game, "", first_ns, last_ns)
    for table in _GAME_TABLES:
        if table != "quotes":
            for game, first_ns, last_ns in _spans(rows, table, attrgetter("game")):
                extend(game, "", first_ns, last_ns)
    for feed in rows.feeds:
        extend("", "", feed.ts_ns, feed.ts_ns)
    return list(found.values())


def heard(known_us: Stretches, rows: Rows, live: bool) -> Stretches:
    """Extend the stretches of time in which a run has rows of any game."""
    silence_ns = (LIVE_SILENCE_S if live else REPLAY_SILENCE_S) * SECOND_NS
    times = sorted({ts_ns for table in _GAME_TABLES for ts_ns in map(_time(table), getattr(rows, table))})
    breaks = [ts_ns for pair in pairwise(times) if pair[1] - pair[0] >= silence_ns for ts_ns in pair]
    ends = [ts_ns // 1000 for ts_ns in times[:1] + breaks + times[-1:]]
    joined: list[tuple[int, int]] = []
    for first, last in sorted([*known_us, *zip(ends[::2], ends[1::2], strict=True)]):
        if joined and (first - joined[-1][1]) * 1000 < silence_ns:
            joined[-1] = (joined[-1][0], max(joined[-1][1], last))
        else:
            joined.append((first, last))
    return tuple(joined)


def _time(table: str) -> Callable[[Any], int]:
    """A bet carried over from an earlier run keeps its `ts`, which says nothing of what this run covers."""
    return attrgetter("updated_ns" if table == "bets" else "ts_ns")


def _spans(rows: Rows, table: str, key: Callable[[Any], Any]) -> Iterator[tuple[Any, int, int]]:
    """Each key, with its first and last time."""
    ordered: Sequence[Any] = sorted(getattr(rows, table), key=_time(table))
    spans: dict[Any, list[int]] = {}
    for name, ts_ns in zip(map(key, ordered), map(_time(table), ordered), strict=True):
        if span := spans.get(name):
            span[1] = ts_ns
        else:
            spans[name] = [ts_ns, ts_ns]
    return ((name, first_ns, last_ns) for name, (first_ns, last_ns) in spans.items())


def _series_name(venue: str, market: str, selection: str, line: float | None, period: str, three_way: bool) -> str:
    """The text that the macro `stored.series` gives."""
    number = "" if line is None else f"{line + 0.0:.3f}"
    return f"{venue}|{market}|{selection}|{number}|{period}|{'3' if three_way else ''}"
