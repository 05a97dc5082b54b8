"""The charts of games that an earlier run was following, read back from the history."""

from collections import defaultdict
from pathlib import Path
from typing import Final

from models.rows import EstimateRow, QuoteRow, SignalRow, StateRow
from models.times import HOUR_NS, to_datetime
from storage.history import connect, read_rows
from storage.history.runs import history_folder
from tracker.dashboard.history import GameHistory

SINCE_NS: Final = 6 * HOUR_NS
LISTED_WITHIN_NS: Final = HOUR_NS  # a game that the feeds have not listed again by then is forgotten

_OPEN: Final = "game IN (SELECT game FROM games WHERE status NOT IN ('final', 'void'))"
_RECENT: Final = f"ts >= ? AND ts < ? AND {_OPEN}"
# An estimate for each ten seconds of a game that has started, and for each five minutes of one that has not.
_THINNED: Final = f"""{_RECENT} QUALIFY 1 = row_number() OVER (
    PARTITION BY game, epoch_ms(ts) // if(game IN (SELECT game FROM games WHERE status = 'pre'), 300000, 10000)
    ORDER BY ts DESC)"""
_MOVED: Final = f"""{_RECENT} AND market = 'moneyline' AND period = 'full' AND selection <> 'draw'
    QUALIFY (round(probability, 2), status) IS DISTINCT FROM lag((round(probability, 2), status)) OVER (
        PARTITION BY game, venue, selection, three_way ORDER BY ts)"""


def earlier_histories(data_dir: Path, now_ns: int) -> dict[str, GameHistory]:
    """Of the games that had not finished, up to `now_ns`."""
    histories: dict[str, GameHistory] = defaultdict(GameHistory)
    if not history_folder(data_dir).is_dir():
        return {}
    span = [to_datetime(now_ns - SINCE_NS), to_datetime(now_ns)]
    with connect(data_dir, catalogued=False) as history:
        for state in read_rows(history, StateRow, _RECENT, span):
            histories[state.game].add_state(state)
        for estimate in read_rows(history, EstimateRow, _THINNED, span):
            histories[estimate.game].add_estimate(estimate)
        for quote in read_rows(history, QuoteRow, _MOVED, span):
            histories[quote.game].add_quote(quote)
        for signal in read_rows(history, SignalRow, f"{_RECENT} AND stake > 0", span):
            histories[signal.game].add_signal(signal)
    for one in histories.values():
        one.kept_until_ns = now_ns + LISTED_WITHIN_NS
    return dict(histories)
