"""The charts of games that an earlier run was following, read back from the history."""

from collections import defaultdict
from pathlib import Path
from typing import Final

from models.rows import EstimateRow, QuoteRow, SignalRow, StateRow
from models.times import DAY_NS, HOUR_NS, to_iso
from storage.history import connect, read_rows
from storage.history.runs import history_folder
from tracker.dashboard.history import GameHistory

SINCE_NS: Final = 6 * HOUR_NS
LISTED_WITHIN_NS: Final = HOUR_NS  # a game that the feeds have not listed again by then is forgotten
MOST_GAMES: Final = 1000
PLAYING_STEP_MS: Final = 10_000  # between the estimates that are read of a game that has started
WAITING_STEP_MS: Final = 300_000

_UNFINISHED: Final = f"""
    SELECT game, status = 'pre' FROM games
    WHERE status NOT IN ('final', 'void') AND epoch_ns(coalesce(start, ts)) > ? ORDER BY start LIMIT {MOST_GAMES}"""
_RECENT: Final = "game IN ? AND ts >= ?::TIMESTAMPTZ AND ts < ?::TIMESTAMPTZ"
_THINNED: Final = f"{_RECENT} QUALIFY 1 = row_number() OVER (PARTITION BY game, epoch_ms(ts) // ? ORDER BY ts DESC)"
_MOVED: Final = f"""{_RECENT} AND market = 'moneyline' AND period = 'full' AND selection <> 'draw'
    QUALIFY (round(probability, 2), status) IS DISTINCT FROM lag((round(probability, 2), status)) OVER (
        PARTITION BY game, venue, selection, three_way ORDER BY ts)"""


def earlier_histories(data_dir: Path, now_ns: int) -> dict[str, GameHistory]:
    """Of the games that had not finished, up to `now_ns`."""
    if not history_folder(data_dir).is_dir():
        return {}
    with connect(data_dir) as history:
        waiting: dict[str, bool] = dict(history.execute(_UNFINISHED, [now_ns - DAY_NS]).fetchall())
        if not waiting:
            return {}
        histories: dict[str, GameHistory] = defaultdict(GameHistory)
        span = [to_iso(now_ns - SINCE_NS), to_iso(now_ns)]
        for state in read_rows(history, StateRow, _RECENT, [list(waiting), *span]):
            histories[state.game].add_state(state)
        for pre, step_ms in ((True, WAITING_STEP_MS), (False, PLAYING_STEP_MS)):
            games = [game for game in waiting if waiting[game] == pre]
            for estimate in read_rows(history, EstimateRow, _THINNED, [games, *span, step_ms]) if games else ():
                histories[estimate.game].add_estimate(estimate)
        for quote in read_rows(history, QuoteRow, _MOVED, [list(waiting), *span]):
            histories[quote.game].add_quote(quote)
        for signal in read_rows(history, SignalRow, f"{_RECENT} AND stake > 0", [list(waiting), *span]):
            histories[signal.game].add_signal(signal)
    for one in histories.values():
        one.kept_until_ns = now_ns + LISTED_WITHIN_NS
    return dict(histories)
