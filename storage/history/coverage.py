"""Keeps a run's description up to date as its rows are stored."""

import zlib
from collections import Counter
from collections.abc import Callable
from copy import copy
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any, Final

from msgspec.structs import replace

from models.events import SECOND_NS
from models.rows import USER, Rows
from storage.history.runs import FEEDS, Run, StoredGame, Stretches
from storage.history.schema import GAME_TABLES

# With no row of any game for this long, a live run was cut off, or a recording has a part missing.
LIVE_SILENCE_S: Final = 120
REPLAY_SILENCE_S: Final = 900

_SERIES: Final = attrgetter("game", "venue", "market", "selection", "line", "period", "three_way")


def extended(run: Run, rows: Rows) -> Run:
    """The run's description once it has these rows too."""
    touched: dict[str, StoredGame] = {}
    heard_ns: set[int] = set()
    for table in (*GAME_TABLES, "feeds"):
        ordered = sorted(getattr(rows, table), key=_time(table))
        times = list(map(_time(table), ordered))
        names = [FEEDS] * len(times) if table == "feeds" else list(map(attrgetter("game"), ordered))
        firsts = dict(zip(reversed(names), reversed(times), strict=True))
        for name, last_ns in dict(zip(names, times, strict=True)).items():
            if name not in touched:
                touched[name] = copy(run.games.get(name)) or _unknown(last_ns)
            game = touched[name]
            game.bets_only &= table == "bets"
            game.first_ns, game.last_ns = min(game.first_ns, firsts[name]), max(game.last_ns, last_ns)
        heard_ns.update(times if table != "feeds" else ())
    _describe(touched, rows)
    return replace(
        run,
        games=run.games | touched,
        latest_us=max([run.latest_us, *(game.last_ns // 1000 for game in touched.values())]),
        heard_us=_heard(run.heard_us, sorted(heard_ns), run.live),
    )


def _unknown(ts_ns: int) -> StoredGame:
    return StoredGame(first_ns=ts_ns, last_ns=ts_ns, prices=0, bets_only=True)


def _describe(games: dict[str, StoredGame], rows: Rows) -> None:
    for row in rows.games:
        game = games[row.game]
        game.sport, game.league, game.home, game.away = row.sport, row.league, row.home, row.away
        game.status, game.generated = row.status, bool(row.generated)
        game.start_ns = row.start_ns if row.start_ns and abs(row.start_ns) < 2**63 else None
        game.seen_in_play |= row.status == "live" and not row.inferred
    for bet in rows.bets:
        games[bet.game].real_bets |= bet.ground == USER
        games[bet.game].bets_only &= bet.ground == USER
    times_ns: Counter[str] = Counter()
    for name, quotes in groupby(rows.quotes, attrgetter("game")):
        times_ns[name] += sum(map(attrgetter("ts_ns"), quotes))
    for name, total_ns in times_ns.items():
        games[name].prices = (games[name].prices or 0) + total_ns
    for (name, venue, *pick), count in Counter(map(_SERIES, rows.quotes)).items():
        game = games[name]
        game.prices = ((game.prices or 0) + count * zlib.crc32(repr((venue, pick)).encode())) % 2**53
        game.venues += () if venue in game.venues else (venue,)


def _heard(known_us: Stretches, times_ns: list[int], live: bool) -> Stretches:
    """Extend the stretches of time in which a run has rows of any game."""
    silence_ns = (LIVE_SILENCE_S if live else REPLAY_SILENCE_S) * SECOND_NS
    breaks = [ts_ns for pair in pairwise(times_ns) if pair[1] - pair[0] >= silence_ns for ts_ns in pair]
    ends = [ts_ns // 1000 for ts_ns in times_ns[:1] + breaks + times_ns[-1:]]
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
