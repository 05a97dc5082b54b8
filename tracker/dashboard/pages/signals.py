"""Every game's signals, current and past, with the chosen one explained."""

from functools import partial
from typing import Final

from models.markets import Pick, market_of
from models.rows import SignalKey, SignalRow, signal_key
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, beside, box, inside, notice
from tracker.dashboard.marks import signal_rank
from tracker.dashboard.pages.page import Page, Subject
from tracker.dashboard.pages.tiles import tile
from tracker.dashboard.panels.signals import SIGNAL_LEGEND, explanation, past_signals, signal_cells, signal_table
from tracker.dashboard.view import View

FILTERS: Final = ("all", "current", "staked")


class SignalsPage(Page):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.filter = "all"
        self._rows: dict[tuple[SignalKey, str], SignalRow] = {}  # the second part of a key is empty for a current one
        self._picks: dict[SignalKey, Pick] = {}

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        self._collect()
        listed = (
            height - min(max(height * 3 // 10, 9 if width >= 100 else 11), 16, height - 6)
            if self._rows and height >= 12
            else height
        )
        inner, rows = inside(width, listed)
        table = signal_table(view, inner - 1, games=len(view.state.games) > 1)
        lines = [[Span(" "), *table.header()]]
        for key in self.cursor.window(list(self._rows), rows - 1):
            cells = signal_cells(view, self._rows[key], table, past=bool(key[1]))
            lines.append([self.cursor.mark(key), *table.row(cells, self.cursor.style(key), partial(self.click, key))])
        if not self._rows:
            what = "No signal yet" if self.filter == "all" else f"No {self.filter} signal"
            lines = notice(f"{what}. Most of the time the market is right, and there is nothing to bet.", inner, rows)
        current = [row for key, row in self._rows.items() if not key[1]]
        staked = sum(row.reason is None for row in current)
        notes: list[Cell] = [self.cursor.place, Span(f"show {self.filter}", "warn" * (self.filter != "all"), "filter")]
        title = f"Signals: {staked} staked, {len(current) - staked} refused, {len(self._rows) - len(current)} past"
        drawn = box(Panel(title, lines, notes, SIGNAL_LEGEND), width, listed)
        return drawn + self._detail(width, height - listed) if listed < height else drawn

    def subject(self) -> Subject | None:
        if self.cursor.key not in self._rows:
            return None
        key, past = self.cursor.key
        row = self._rows[key, past]
        pick = self._picks.get(key) or Pick(
            market_of(row.market, row.selection, row.line, row.three_way), row.selection
        )
        return Subject(row.game, pick, None if past else row)

    def _collect(self) -> None:
        view = self.view
        standing = [
            item for game in view.state.engine.games.values() for item in GameDisplay(view, game).signals.items()
        ]
        standing.sort(key=lambda item: signal_rank(item[1]))
        self._picks = {signal_key(row): key.pick for key, row in standing}
        rows = {(signal_key(row), ""): row for _, row in standing}
        if self.filter != "current":
            past = past_signals(view, list(rows.values()))
            rows |= {(signal_key(row), "refused" if row.reason else "staked"): row for row in past}
        self._rows = {key: row for key, row in rows.items() if self.filter != "staked" or row.reason is None}

    def _detail(self, width: int, height: int) -> list[Line]:
        key, past = self.cursor.key or next(iter(self._rows))
        row = self._rows[key, past]
        game = self.view.state.games.get(row.game)
        left = width // 2 if game and width >= 150 else width
        lines = explanation(self.view, row, inside(left, height)[0], past=bool(past))
        notes = [f"{row.ground}, {words.local_time(row.ts_ns)}"]
        drawn = box(Panel(words.title(row.game, self.view.teams(row.game)), lines, notes), left, height)
        if game is None or left == width:
            return drawn
        return beside([drawn, tile(GameDisplay(self.view, game), "probability", width - left, height, {})])
