"""The paper ledger and the user's real bets: what they add up to, the bankroll curve, and each bet."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Final, NamedTuple

from feeds.venues import terms_of
from models.money import Position
from models.names import market_in
from models.outcomes import Array
from models.record import Record, bankroll_curve, closing_value, later_value, paper_and_real, summarise
from models.rows import USER, BetRow
from tracker.bets.words import price_text
from tracker.dashboard import words
from tracker.dashboard.background import Background
from tracker.dashboard.betting.desk import BetDesk
from tracker.dashboard.betting.form import bet_words, side_field
from tracker.dashboard.drawing.plot import Axis, Series, plot, round_axis
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, beside, block, box, inside, notice, wrap
from tracker.dashboard.marks import gain, profit
from tracker.dashboard.pages.page import Page, Subject
from tracker.dashboard.pages.record import FEW_BETS, RecordPanel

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
    Column("Risked", 7, ">", grow=2),
    Column("+1 min", 6, ">", rank=4),
    Column("+5 min", 6, ">", rank=4),
    Column("Result", 9),
    Column("Profit", 8, ">", grow=2),
)
_REAL_KEYS: Final = (
    ("e", "edit", "edit_bet"),
    ("x", "delete", "delete_bet"),
    ("s", "settle", "settle_bet"),
    ("v", "trail", "trail"),
    ("i", "import", "import_bets"),
    ("Tab", "your record", "turn(1)"),
)
FILTERS: Final[dict[str, Callable[[BetRow], bool]]] = {
    "all": lambda bet: True,
    "real": lambda bet: bet.ground == USER,
    "open": lambda bet: bet.result == "open",
    "paper": lambda bet: bet.ground != USER,
}


class _Totals(NamedTuple):
    record: Record
    bankroll: Array


class LedgerPage(Page):
    """This run's paper bets and all of the user's own, the newest first. Its second view is the user's record."""

    def __init__(self, desk: BetDesk) -> None:
        super().__init__(desk.view)
        self.filter, self.shows_record = "all", False
        self._desk, self._record = desk, RecordPanel(desk)
        self._totals: Background[list[_Totals]] = Background([])
        self._listed: dict[str, BetRow] = {}

    @property
    def bet(self) -> BetRow | None:
        """The chosen one."""
        return None if self.shows_record else self._listed.get(self.cursor.key or "")

    def draw(self, width: int, height: int) -> list[Line]:
        if self.shows_record:
            return box(self._record.draw(*inside(width, height)), width, height)
        every = sorted(self._desk.bets().values(), key=attrgetter("ts_ns"))
        bets = self._listed = {bet.bet: bet for bet in reversed(every) if FILTERS[self.filter](bet)}
        if not every:
            return box(Panel("Ledger", notice(_NO_BETS, *inside(width, height)), [self._desk.status]), width, height)
        top = min(max(height // 2, 10), 24) if height >= 16 else 0
        inner, rows = inside(width, height - top)
        table = Table([column for column in _COLUMNS if column.title != "Ground" or width >= 140], inner - 1)
        lines = [[Span(" "), *table.header()]]
        for key in self.cursor.window(list(bets), rows - 2):
            row = table.row(self._cells(bets[key], table), self.cursor.style(key), partial(self.click, key))
            lines.append([self.cursor.mark(key), *row])
        lines = [*block(lines, inner, rows - 1), self._detail(self.bet) if self.bet else []]
        shown = Span(f"show {self.filter}", "warn" * (self.filter != "all"), "filter")
        notes: list[Cell] = [Span(self._desk.status, "warn"), self.cursor.place, shown]
        legend: list[Cell] = [[Span(key, "key", act), Span(f" {word}", "", act)] for key, word, act in _REAL_KEYS]
        legend += ["+1 min, +5 min: the market's move toward the bet, in points"] * ("+1 min" in table.widths)
        listed = box(Panel(f"Bets {len(bets)}", lines, notes, legend), width, height - top)
        return self._summary(every, width, top) + listed

    def move(self, rows: int) -> None:
        (self._record.cursor if self.shows_record else self.cursor).move(rows)

    def turn(self, steps: int) -> None:
        self.shows_record = not self.shows_record

    def subject(self) -> Subject | None:
        return Subject(self.bet.game, Position.of(self.bet).pick) if self.bet else super().subject()

    def _summary(self, bets: list[BetRow], width: int, height: int) -> list[Line]:
        def add_up() -> list[_Totals]:
            return [_Totals(summarise(some), bankroll_curve(some).bankroll) for some in paper_and_real(bets)]

        totals = self._totals.keep_up(bets, add_up, quick=len(bets) <= FEW_BETS)
        if not totals:
            return box(Panel("Totals", notice("Adding up…", *inside(width, height))), width, height)
        (paper, real), left = totals, min(max(width // 3, 36), 56)
        record = _record(paper.record, real.record, *inside(left, height))
        draw = partial(_curve, paper.bankroll, real.bankroll, *inside(width - left, height))
        curve = self.view.slowly(("bankroll", width, height, id(totals)), draw)
        return beside([box(record, left, height), box(curve, width - left, height)])

    def _detail(self, bet: BetRow) -> Line:
        """The chosen bet as its venue would put it."""
        value = closing_value(bet) if not bet.in_play else later_value(bet, bet.move_5m)
        facts = [
            bet_words(self._desk, bet),
            f"fee {bet.fee:,.2f}" if bet.fee else "",
            "" if value is None else f"{'5 min' if bet.in_play else 'CLV'} {value:+.1%}",
            words.local_time(bet.ts_ns, "%d %b %H:%M"),
            bet.note or "",
        ]
        return [Span(" " + " · ".join(filter(None, facts)), "dim")]

    def _cells(self, bet: BetRow, table: Table) -> dict[str, Cell]:
        teams, real = self._desk.teams(bet.game), bet.ground == USER
        terms, name = (
            terms_of(bet.venue),
            words.selection_name(market_in(bet), bet.selection, teams, table.widths["Bet"] - 5),
        )
        return {
            "Time": Span(words.local_time(bet.ts_ns, "%H:%M"), "dim"),
            "Kind": Span("REAL", "accent bold") if real else Span("paper", "dim"),
            "Game": words.title(bet.game, teams, table.widths.get("Game", 100)),
            "Bet": f"{side_field(bet.side == 'lay', bet.venue).capitalize()} {name}",
            "Venue": bet.venue,
            "Ground": Span("" if real else bet.ground, "dim"),
            "Odds": price_text(bet.odds, terms, self.view.odds_format),
            "Risked": words.money(bet.stake * bet.bankroll),
            "+1 min": _move(bet.move_1m),
            "+5 min": _move(bet.move_5m),
            "Result": Span(bet.result, "dim" * (bet.result == "open")),
            "Profit": profit(None if bet.profit is None else bet.profit * bet.bankroll),
        }


def _move(change: float | None) -> Span:
    points = None if change is None else round(100 * change, 1) + 0.0
    return gain(points, f"{points or 0:+.1f}")


def _record(paper: Record, real: Record, width: int, height: int) -> Panel:
    def figures(record: Record) -> dict[str, Cell]:
        roi = record.roi.value if record.roi else None
        return {
            "Profit": profit(record.profit if record.roi else None),
            "Return": gain(roi, f"{roi or 0:+.1%}"),
            "Won–lost": f"{record.won}–{record.lost}",
            "Open stakes": words.money(record.at_risk),
            "Open bets": str(record.open),
            "Settled": words.money(record.staked),
            "Expected": words.money(record.expected, "+"),
            "Drawdown": f"{record.worst_drawdown:.1%}",
        }

    table = Table([Column("", 11, grow=6), Column("Paper", 9, ">"), Column("Real", 9, ">")], width)
    verdict = wrap(paper.verdict if paper.bets else real.verdict, width, "dim")
    on_paper, for_real = figures(paper), figures(real) if real.bets else {}
    rows = [
        table.row({"": Span(name, "dim"), "Paper": on_paper[name], "Real": for_real.get(name, "")})
        for name in list(on_paper)[: max(height - 1 - len(verdict), 0)]
    ]
    gap: list[Line] = [[]] * (height > len(rows) + len(verdict) + 1)
    return Panel("Totals", [table.header(), *rows, *gap, *verdict], [], ["paper: this run"])


def _curve(paper: Array, real: Array, width: int, height: int) -> Panel:
    curves = {"paper": paper, "real": real}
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
