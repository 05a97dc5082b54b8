"""Works out from their rows what runs hold, for when their own description is lost, old or not enough."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from models.rows import USER
from storage.history.catalogue import Entry
from storage.history.overlap import Span
from storage.history.runs import FEEDS, Run, StoredGame
from storage.history.scans import literal, quoted, rows_in, series, upkeep_connection, values
from storage.history.schema import GAME_TABLES, column_names

Holder = tuple[str, str]
"""A run's name and a game's."""


def survey_runs(data_dir: Path, entries: Sequence[Entry]) -> dict[str, Run]:
    """The runs that have rows in these folders, with their games. When each began is left to the caller."""
    spans = [
        f"""SELECT run, live, {literal(FEEDS) if table == "feeds" else "game"} AS game,
            {"updated" if table == "bets" else "ts"} AS ts,
            {f"ground IS NOT DISTINCT FROM {literal(USER)}" if table == "bets" else "false"} AS real_bet FROM {rows}"""
        for table in (*GAME_TABLES, "feeds")
        if (rows := rows_in(data_dir, entries, table))
    ]
    found: dict[str, Run] = {}
    if not spans:
        return found
    with upkeep_connection(data_dir) as connection:
        query = f"""SELECT run, live, game, epoch_ns(min(ts)), epoch_ns(max(ts)), bool_or(real_bet), bool_and(real_bet)
            FROM ({" UNION ALL ".join(spans)}) GROUP BY ALL ORDER BY ALL"""
        for name, live, game, first_ns, last_ns, any_real, all_real in connection.execute(query).fetchall():
            run = found.setdefault(name, Run(run=name, live=live, started_us=0))
            run.games[game] = StoredGame(first_ns=first_ns, last_ns=last_ns, real_bets=any_real, bets_only=all_real)
            run.latest_us = max(run.latest_us, last_ns // 1000)
        if games := rows_in(data_dir, entries, "games"):
            query = f"""SELECT run, game, bool_or(status = 'live' AND inferred IS NOT TRUE),
                arg_max({{sport: coalesce(sport, ''), league: league, home: home, away: away, status: status,
                    start_ns: try(epoch_ns(start)), generated: generated IS TRUE}}, (ts, file, place))
                FROM {games} GROUP BY run, game"""
            for name, game, seen_in_play, last_word in connection.execute(query).fetchall():
                for field, value in (last_word | {"seen_in_play": bool(seen_in_play)}).items():
                    setattr(found[name].games[game], field, value)
    return found


def survey_overlap(
    data_dir: Path, entries: Sequence[Entry], holders: Collection[Holder]
) -> tuple[dict[Holder, dict[str, Span]], list[tuple[str, list[str], int]]]:
    """For these runs' games: each series of quotes, and the game, runs and time of each state stored twice."""
    wanted = values(list(holders), run="VARCHAR", game="VARCHAR")
    spans: dict[Holder, dict[str, Span]] = defaultdict(dict)
    twice = []
    with upkeep_connection(data_dir) as connection:
        if quotes := rows_in(data_dir, entries, "quotes"):
            query = f"""SELECT run, game, {series("quotes")}, epoch_us(min(ts)), epoch_us(max(ts))
                FROM {quotes} SEMI JOIN {wanted} USING (run, game) GROUP BY ALL"""
            for run, game, name, first, last in connection.execute(query).fetchall():
                spans[run, game][name] = Span(first, last)
        if states := rows_in(data_dir, entries, "states"):
            query = f"""SELECT game, list(DISTINCT run) AS runs, epoch_us(ts)
                FROM {states} SEMI JOIN {wanted} USING (run, game)
                GROUP BY {quoted(column_names("states"))} HAVING len(runs) > 1"""
            twice = connection.execute(query).fetchall()
    return spans, twice
