"""Small rows for tests of the history. Times are seconds after `NOON`."""

from msgspec import structs

from models.rows import BetRow, EstimateRow, FeedRow, GameRow, QuoteRow, Rows, SignalRow, StateRow
from storage.history import HistoryWriter, connect

NOON_NS = 1_709_380_800 * 10**9  # 2024-03-02 12:00 UTC
DAY = 86_400


def ns(seconds):
    return NOON_NS + round(seconds * 10**9)


def _row(kind, at, fields):
    required = [field.name for field in structs.fields(kind) if field.required]
    return kind(**dict.fromkeys(required) | {"ts_ns": ns(at)} | fields)


_PICK = {"game": "g", "venue": "v", "market": "moneyline", "selection": "home", "odds": 2.0}


def game(at, **fields):
    return _row(GameRow, at, {"game": "g", "sport": "soccer", "status": "live"} | fields)


def quote(at, **fields):
    return _row(QuoteRow, at, _PICK | {"period": "full"} | fields)


def state(at, **fields):
    return _row(StateRow, at, {"game": "g", "status": "live", "source": "file"} | fields)


def estimate(at, **fields):
    return _row(EstimateRow, at, {"game": "g"} | fields)


def signal(at, **fields):
    return _row(SignalRow, at, _PICK | {"side": "back", "ground": "model"} | fields)


def bet(at, updated=None, **fields):
    known = {"updated_ns": ns(at if updated is None else updated), "bet": f"b{at}", "ground": "model", "result": "open"}
    return _row(BetRow, at, _PICK | known | fields)


def feed(at, **fields):
    return _row(FeedRow, at, {"feed": "polymarket", "state": "live"} | fields)


def together(*rows):
    tables = {kind.__args__[0]: table for table, kind in Rows.__annotations__.items()}
    result = Rows()
    for row in rows:
        getattr(result, tables[type(row)]).append(row)
    return result


def store(data_dir, *rows, live=False, finished=True):
    writer = HistoryWriter(data_dir, live=live)
    writer.write(together(*rows))
    writer.close(finished)
    return writer


def ask(data_dir, sql):
    with connect(data_dir) as history:
        return history.execute(sql).fetchall()
