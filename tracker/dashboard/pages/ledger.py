"""The paper ledger and the user's real bets: what they add up to, the bankroll curve, and each bet."""

from collections.abc import Sequence
from functools import partial
from typing import Final

from models.record import Record, bankroll_curve, paper_and_real, summarise
from models.rows import USER, BetRow
from tracker.dashboard import words
from tracker.dashboard.drawing.plot import Axis, Series, plot, round_axis
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, beside, box, inside, notice, wrap
from tracker.dashboard.pages.page import Page, Subject

_NO_BETS: Final = (
    "No bets yet. A staked signal becomes a paper bet if its price outlasts the venue's delay. "
    "Press b to record a real one."
)
_COLUMNS: Final = (
    Column("Time", 5, rank=3),
    Column("Kind", 5),
    Column("Game", 14, rank=1, grow=26),
    Column("Bet", 16, grow=16),
    Column("Venue", 10, rank=2, grow=4),
    Column("Ground", 12, rank=5),
    Column("Odds", 6, ">"),
    Column("Stake", 7, ">", grow=2),
    Column("+1 min", 6, ">", rank=4),
    Column("+5 min", 6, ">", rank=4),
    Column("Result", 9),
    Column("Profit", 8, ">", grow=2),
)


class LedgerPage(Page):
    def draw(self, width: int, height: int) -> list[Line]:
        bets = self.view.state.bets
        if not bets:
            return box(Panel("Ledger", notice(_NO_BETS, *inside(width, height))), width, height)
        top = min(max(height // 2, 10), 24) if height >= 16 else 0
        inner, rows = inside(width, height - top)
        table = Table([column for column in _COLUMNS if column.title != "Ground" or width >= 140], inner - 1)
        lines = [[Span(" "), *table.header()]]
        for key in self.cursor.window(list(reversed(bets)), rows - 1):
            row = table.row(self._cells(bets[key], table), self.cursor.style(key), partial(self.click, key))
            lines.append([self.cursor.mark(key), *row])
        legend = ["+1 min, +5 min: the market's move toward the bet, in points"] * ("+1 min" in table.widths)
        listed = box(Panel(f"Bets {len(bets)}", lines, [self.cursor.place], legend), width, height - top)
        return self.view.slowly(("record", width, top), partial(self._summary, width, top)) + listed

    def subject(self) -> Subject | None:
        bet = self.view.state.bets.get(self.cursor.key or "")
        return Subject(bet.game) if bet else super().subject()

    def _summary(self, width: int, height: int) -> list[Line]:
        paper, real = paper_and_real(list(self.view.state.bets.values()))
        left = min(max(width // 3, 36), 56)
        record = _record(summarise(paper), summarise(real), *inside(left, height))
        curve = _curve(paper, real, *inside(width - left, height))
        return beside([box(record, left, height), box(curve, width - left, height)])

    def _cells(self, bet: BetRow, table: Table) -> dict[str, Cell]:
        teams, real = self.view.teams(bet.game), bet.ground == USER
        return {
            "Time": Span(words.local_time(bet.ts_ns, "%H:%M"), "dim"),
            "Kind": Span("REAL", "accent bold") if real else Span("paper", "dim"),
            "Game": words.title(bet.game, teams, table.widths.get("Game", 100)),
            "Bet": words.bet_name(bet, teams, table.widths["Bet"]),
            "Venue": bet.venue,
            "Ground": Span("" if real else bet.ground, "dim"),
            "Odds": self.view.odds(bet.odds),
            "Stake": words.money(bet.stake * bet.bankroll),
            "+1 min": _move(bet.move_1m),
            "+5 min": _move(bet.move_5m),
            "Result": Span(bet.result, "dim" * (bet.result == "open")),
            "Profit": _gain(bet.profit, words.money((bet.profit or 0) * bet.bankroll, "+")),
        }


def _gain(value: float | None, text: str) -> Span:
    return Span(words.NOTHING, "faint") if value is None else Span(text, "good" if value > 0 else "bad" * (value < 0))


def _move(change: float | None) -> Span:
    points = None if change is None else round(100 * change, 1) + 0.0
    return _gain(points, f"{points or 0:+.1f}")


def _record(paper: Record, real: Record, width: int, height: int) -> Panel:
    def figures(record: Record) -> dict[str, Cell]:
        roi = record.roi.value if record.roi else None
        return {
            "Profit": _gain(record.profit if record.roi else None, words.money(record.profit, "+")),
            "Return": _gain(roi, f"{roi or 0:+.1%}"),
            "Won–lost": f"{record.won}–{record.lost}",
            "At risk": words.money(record.at_risk),
            "Open bets": str(record.open),
            "Settled": words.money(record.staked),
            "Expected": words.money(record.expected, "+"),
            "Drawdown": f"{record.worst_drawdown:.1%}",
        }

    table = Table([Column("", 9, grow=8), Column("Paper", 10, ">"), Column("Real", 10, ">")], width)
    verdict = wrap(paper.verdict if paper.bets else real.verdict, width, "dim")
    on_paper, for_real = figures(paper), figures(real) if real.bets else {}
    rows = [
        table.row({"": Span(name, "dim"), "Paper": on_paper[name], "Real": for_real.get(name, "")})
        for name in list(on_paper)[: max(height - 1 - len(verdict), 0)]
    ]
    gap: list[Line] = [[]] * (height > len(rows) + len(verdict) + 1)
    return Panel("This run", [table.header(), *rows, *gap, *verdict])


def _curve(paper: Sequence[BetRow], real: Sequence[BetRow], width: int, height: int) -> Panel:
    curves = {"paper": bankroll_curve(paper).bankroll, "real": bankroll_curve(real).bankroll}
    series = [
        Series(name, range(len(y)), y, *(("market", "solid") if name == "paper" else ("accent", "dashed")))
        for name, y in curves.items()
        if len(y) > 1
    ]
    if not series:
        return Panel("Bankroll", notice("The curve starts when the first game's bets settle.", width, height))
    values = [float(value) for y in curves.values() for value in y]
    games = max(map(len, curves.values())) - 1
    ticks = [(at, label) for at, label in round_axis(0, games, min(games, width // 8)).ticks if at <= games]
    y_axis = round_axis(min(values) - 1, max(values) + 1, max(height // 2, 2), "{:,.0f}".format)
    lines = plot(series, Axis(0, games, ticks), y_axis, width, height, level=values[0])
    return Panel("Bankroll", lines, ["by settled game"], [one.key for one in series])
