"""Every game's signals, those worth acting on first, with the chosen one explained."""

from functools import partial
from typing import Final

from models.ideas import Standing
from models.markets import Pick
from models.names import market_in
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.text import (
    Cell,
    Line,
    Panel,
    Span,
    beside,
    box,
    ends,
    fit,
    inside,
    notice,
    under,
    width_of,
)
from tracker.dashboard.marks import signal_legend
from tracker.dashboard.pages.page import Page, Subject
from tracker.dashboard.pages.tiles import tile
from tracker.dashboard.panels.signals import Listed, counts, past_ideas
from tracker.dashboard.view import View

FILTERS: Final = {"sound": Standing.FLAGGED, "staked": Standing.STAKED, "all": Standing.REFUSED}  # the worst shown
_ONE_LINE: Final = 125  # columns from which an idea needs no second line
_GAME: Final = 26  # columns for a game's name, where it has a column


class SignalsPage(Page):
    """It opens on the ideas whose data is sound. Refused and past ones are a key away."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.filter = "sound"
        self._listed: dict[object, Listed] = {}

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        ideas = [idea for game in view.state.snapshot.games.values() for idea in GameDisplay(view, game).ideas]
        standing = [Listed(view, idea.rows, idea) for idea in sorted(ideas, key=lambda idea: idea.rank)]
        shown = [item for item in standing if item.idea and item.idea.standing <= FILTERS[self.filter]]
        self._listed = {item.key: item for item in shown + (past_ideas(view, standing) if self.filter == "all" else [])}
        detail = min(max(height * 3 // 10, 9), 16, height - 6) if self._listed and height >= 12 else 0
        inner, rows = inside(width, height - detail)
        wide = inner - 1 >= _ONE_LINE + _GAME
        lines = []
        for key in self.cursor.window(list(self._listed), rows if wide else rows // 2):
            for line in self._lines(self._listed[key], inner - 1, wide):
                lines.append([self.cursor.mark(key), *under(line, self.cursor.style(key), partial(self.click, key))])
        if not self._listed:
            hidden = " Press f for the refused and the past." * (self.filter != "all")
            why = f"Nothing to act on. Most of the time the market is right, and there is nothing to bet.{hidden}"
            lines = notice(why, inner, rows)
        notes: list[Cell] = [
            self.cursor.place,
            Span(f"show {self.filter}", "warn" * (self.filter != "sound"), "filter"),
        ]
        legend = [*signal_legend(view), *["⊘ refused", "· past"] * (self.filter == "all")]
        drawn = box(Panel(f"Signals: {counts(ideas)}", lines, notes, legend), width, height - detail)
        return drawn + self._detail(width, detail) if detail else drawn

    def subject(self) -> Subject | None:
        item = self._listed.get(self.cursor.key)
        if item is None:
            return super().subject()
        if item.idea:
            return Subject(item.best.game, item.idea.signals[0].offer.pick, item.best)
        return Subject(item.best.game, Pick(market_in(item.best), item.best.selection))

    def _lines(self, item: Listed, width: int, wide: bool) -> list[Line]:
        """The game's name has a column, or else goes at the end of the bet's line if there is room."""
        game, teams = item.best.game, self.view.teams(item.best.game)
        if wide:
            name = fit(Span(words.title(game, teams, _GAME - 1), "dim"), _GAME)
            return [[*name, *fit(item.one_line(), width - _GAME)]]
        bet, case = item.two_lines(width)
        room = width - width_of(bet) - 2
        name = [Span(words.title(game, teams, room), "dim")] if room >= 11 else []
        return [ends(bet, name, width), fit(case, width)]

    def _detail(self, width: int, height: int) -> list[Line]:
        item = self._listed[self.cursor.key]
        row, game = item.best, self.view.state.games.get(item.best.game)
        left = width // 2 if game and width >= 150 else width
        title = words.title(row.game, self.view.teams(row.game))
        notes = [f"{row.ground}, {words.local_time(row.ts_ns)}"]
        drawn = box(Panel(title, item.explanation(inside(left, height)[0]), notes), left, height)
        if game is None or left == width:
            return drawn
        return beside([drawn, tile(GameDisplay(self.view, game), "probability", width - left, height, {})])
