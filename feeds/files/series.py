"""A price series: a table with `ts` and `price`."""

import os
from typing import Final, NamedTuple

from feeds.files.cells import is_missing
from feeds.files.tables import Row, Table
from models.errors import InputError
from models.events import SECOND_NS
from models.prices.odds import parse_odds
from models.volatility.series import Kind, PriceSeries

MAX_ROWS: Final = 2_000_000
_ALIASES: Final = {
    "ts": ("timestamp", "datetime", "date", "time"),
    "price": ("probability", "odds", "adj_close", "close"),
}
_NAMED_KINDS: Final[tuple[Kind, ...]] = ("price", "probability", "odds")
_FIRST_SERIAL: Final = 10_000  # a first `ts` below this counts steps; from here on it is a spreadsheet's date


class SeriesFile(NamedTuple):
    series: PriceSeries
    left_out: int  # rows with no price, or with the time of a later row


def read_series(path: str | os.PathLike[str], kind: Kind | None = None, day_first: bool | None = None) -> SeriesFile:
    """A column named `probability` or `odds` in place of `price` sets the kind."""
    table = Table(path, ("ts", "price"), aliases=_ALIASES, day_first=day_first)
    named = (name for name in _NAMED_KINDS[1:] if table.columns.get(name) == table.columns["price"])
    kind = kind or next(named, "price")
    times: list[int] = []
    values: list[float] = []
    dated, rows = True, 0
    for row in table:
        rows += 1
        if is_missing(row.text("price")):
            continue
        if not times:
            dated = not _counts_steps(row.text("ts"))
        ts_ns = row.time_ns("ts") if dated else _count_ns(row)
        if ts_ns is None:
            raise InputError(f"{row.place}: the price has no ts")
        times.append(ts_ns)
        values.append(_value(table, row, kind))
        if len(times) > MAX_ROWS:
            raise InputError(f"{table.name}: more than {MAX_ROWS:,} prices; split the file")
    if times and times[0] > times[-1]:  # newest first
        times, values = times[::-1], values[::-1]
    series = PriceSeries.of(times, values, kind, dated=dated)
    for column in ("game", "venue", "market", "selection", "symbol", "ticker"):
        if column in table.columns and len({row.text(column) for row in table} - {""}) > 1:
            raise InputError(f"{table.name}: the {column} column shows several series mixed together; keep one")
    return SeriesFile(series, rows - len(series.values))


def _counts_steps(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal() and float(text) < _FIRST_SERIAL


def _count_ns(row: Row) -> int | None:
    count = row.number("ts")
    if count is not None and not abs(count) < 4e9:
        raise InputError(f"{row.place}, column ts: {count:g} is too large for a count of steps")
    return None if count is None else round(count * SECOND_NS)


def _value(table: Table, row: Row, kind: Kind) -> float:
    if kind == "odds":
        return row.read("price", lambda text: parse_odds(table.parse.with_point(text)))
    value = row.number("price") or 0.0
    if kind == "probability" and not 0 <= value <= 1:
        raise InputError(f"{row.place}: the probability is {value:g}; it must be from 0 to 1")
    if kind == "price" and value <= 0:
        raise InputError(f"{row.place}: the price is {value:g}; it must be above 0")
    return value
