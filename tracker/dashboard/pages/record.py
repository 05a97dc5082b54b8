"""What the user's real bets add up to, and how good their prices were, by sport, venue and market."""

from functools import partial
from math import isfinite
from typing import Final

from models.rows import USER
from models.scoring import Interval
from tracker.bets.groups import Group, groups_of
from tracker.dashboard import words
from tracker.dashboard.background import Background
from tracker.dashboard.betting.desk import BetDesk
from tracker.dashboard.drawing.table import Column, Cursor, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, block, notice, wrap
from tracker.dashboard.marks import gain, profit

FEW_BETS: Final = 30  # are added up within a frame
_DETAIL_LINES: Final = 5
_COLUMNS: Final = (
    Column("By", 6),
    Column("Name", 12, grow=12),
    Column("Bets", 4, ">"),
    Column("Settled", 8, ">", rank=1),
    Column("Profit", 9, ">"),
    Column("Return", 7, ">"),
    Column("CLV", 6, ">"),
    Column("1 min", 6, ">"),
    Column("5 min", 6, ">"),
)
_ABOUT: Final = (
    "CLV is what a pre-game price returns, before fees, if the market was right at the start. "
    "For a bet in play, 1 min and 5 min are the same by the market that much later."
)


class RecordPanel:
    """The ledger's second view."""

    def __init__(self, desk: BetDesk) -> None:
        self._desk = desk
        self._groups: Background[list[Group]] = Background([])
        self.cursor: Cursor[tuple[str, str]] = Cursor()

    def draw(self, width: int, height: int) -> Panel:
        real, sports = [bet for bet in self._desk.bets().values() if bet.ground == USER], self._desk.sports()
        found = self._groups.keep_up((real, sports), partial(groups_of, real, sports), quick=len(real) <= FEW_BETS)
        groups, table = {(group.by, group.name): group for group in found}, Table(_COLUMNS, width - 1)
        if not groups:
            why = "Adding up…" if real else self._desk.status or "No real bets yet. Press b to record one."
            return Panel("Your record", notice(why, width, height))
        detail = _DETAIL_LINES if height >= 2 * _DETAIL_LINES + 2 else 0
        lines = [[Span(" "), *table.header()]]
        for key in self.cursor.window(list(groups), height - 1 - detail):
            row = table.row(_cells(groups[key]), self.cursor.style(key), partial(self.cursor.choose, key))
            lines.append([self.cursor.mark(key), *row])
        below = _detail(groups[self.cursor.key], width) if detail and self.cursor.key else []
        notes = [self._desk.status, self.cursor.place]
        return Panel("Your record", block(lines, width, height - len(below)) + below, notes, ["Tab the bets"])


def _intervals(group: Group) -> dict[str, Interval | None]:
    record = group.record
    return {"Return": record.roi, "CLV": record.closing_value, "1 min": record.value_1m, "5 min": record.value_5m}


def _cells(group: Group) -> dict[str, Cell]:
    record = group.record
    values = {name: one.value if one else None for name, one in _intervals(group).items()}
    return {
        "By": Span(group.by, "dim"),
        "Name": group.name,
        "Bets": str(record.bets),
        "Settled": words.money(record.staked),
        "Profit": profit(record.profit if record.roi else None),
        **{name: gain(value, f"{value or 0:+.1%}") for name, value in values.items()},
    }


def _detail(group: Group, width: int) -> list[Line]:
    bounded = {name: one for name, one in _intervals(group).items() if one and isfinite(one.low)}
    ranges = ", ".join(f"{name} {one.low:+.1%} to {one.high:+.1%}" for name, one in bounded.items())
    verdict = group.record.verdict + f" 95% ranges: {ranges}." * bool(ranges)
    return (wrap(verdict, width) + wrap(_ABOUT, width, "dim"))[:_DETAIL_LINES]
