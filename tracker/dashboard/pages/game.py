"""One game: everything at once in a large terminal, and a few views of it in a smaller one."""

from functools import partial
from typing import Final

from models.markets import Market
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.table import Cursor, Scroll
from tracker.dashboard.drawing.text import Line, Span, block, ends, joined, notice
from tracker.dashboard.pages.page import Page, Subject
from tracker.dashboard.pages.tiles import Draw, Layout, across, down, panels_in, tile
from tracker.dashboard.panels.positions import MOST_DETAIL_LINES, outcomes, positions, spread_lines
from tracker.dashboard.panels.prices import prices
from tracker.dashboard.panels.scoreline import scoreline
from tracker.dashboard.panels.scores import matrix
from tracker.dashboard.panels.tape import game_tape
from tracker.dashboard.view import View

_HEAD_LINES: Final = 4  # with a position


def _views(display: GameDisplay, width: int, height: int) -> dict[str, Layout]:
    overview, *others = _market_views(display, width, height).items()
    return dict([overview, *[("Position", _position(display, width, height))] * bool(display.exits), *others])


def _position(display: GameDisplay, width: int, height: int) -> Layout:
    below: Layout = across((1, "outcomes"), (1, "curve")) if spread_lines(display) else "outcomes"
    top = min(len(display.exits), max(height // 6 - 1, 1)) + 3 + MOST_DETAIL_LINES
    rest = height - _HEAD_LINES - top
    if rest < 4:
        return "positions"
    if rest >= 18:
        below = down(
            (1, below),
            (1, across((1, "what if"), (1, "probability")) if display.modelled and width >= 110 else "probability"),
        )
    return down((top, "positions"), (rest, below))


def _market_views(display: GameDisplay, width: int, height: int) -> dict[str, Layout]:
    tape: dict[str, Layout] = {"Why": across((1, "probability"), (1, "tape")) if width >= 160 else "tape"}
    if not display.modelled:
        both = ((3, "probability"), (2, "prices"))
        overview = across(*both) if width >= 160 else down(*both)
        return {"Overview": overview, "Prices": "prices", **tape, "Signals": "signals"}
    if display.sport.by_serve:
        return _serve_views(display, width, height) | {"Prices": "prices", **tape, "Signals": "signals"}
    ends_name = "Scores" if display.by_scores else "Margin"
    paths = across((1, "volatility"), (1, "path"))
    if display.over and width >= 110 and height >= 27:
        return {"Overview": down((5, "probability"), (4, paths), (4, "signals")), **tape}
    if width >= 170 and height >= 44:
        left = down((5, "probability"), (4, paths), (4, "signals"))
        heights = (21, 10, 12, 9) if display.by_scores else (16, 14, 13, 9)
        right = down(*zip(heights, ("prices", "ends", "margin", "what if"), strict=True))
        return {"Overview": across((11, left), (9, right)), "Prices": across((1, "prices"), (1, "signals")), **tape}
    if width >= 110 and height >= 27:
        top = across((5, "probability"), (6, "prices"))
        return {
            "Overview": down((3, top), (2, across((3, "what if"), (5, "signals")))),
            ends_name: down((1, "ends"), (1, across((1, "margin"), (1, "path")))),
            "Volatility": down((1, "probability"), (1, "volatility")),
            "Prices": "prices",
            **tape,
            "Signals": "signals",
        }
    return {
        "Overview": down((2, "probability"), (1, "signals")),
        "Prices": "prices",
        **tape,
        ends_name: down((1, "ends"), (1, "margin")),
        "Rates" if display.by_rates else "Fan": "path",
        "Vol": "volatility",
        "What if": down((1, "what if"), (1, "probability")),
        "Signals": "signals",
    }


def _serve_views(display: GameDisplay, width: int, height: int) -> dict[str, Layout]:
    if width < 110 or height < 27:
        return {
            "Overview": down((2, "probability"), (1, "signals")),
            "Serve": down((3, "serve"), (2, "sets")),
            "What if": down((1, "what if"), (1, "probability")),
        }
    if display.over:
        return {"Overview": down((5, "probability"), (4, "serve"), (4, "signals"))}
    if width >= 170 and height >= 44:
        left = down((5, "probability"), (4, "serve"), (4, "signals"))
        return {"Overview": across((11, left), (9, down((24, "prices"), (10, "sets"), (11, "what if"))))}
    top, below = across((5, "probability"), (6, "prices")), across((3, "what if"), (5, "signals"))
    return {"Overview": down((3, top), (2, below)), "Serve": down((2, "serve"), (1, "sets"))}


class GamePage(Page):
    """The chosen game, in one of its views."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.tab = self.matrix = 0
        self._shown = ""
        self._panels: set[str] = set()
        self._tape = Scroll()
        self._names: list[str] = []  # of the views last drawn
        self._held: Cursor[Market] = Cursor()

    def draw(self, width: int, height: int) -> list[Line]:
        game = self.view.game
        if game is None:
            why = "That game is not on the board at this time." if self.view.chosen.key else "There is no game to show."
            return block(notice(why, width, height), width, height)
        if game.id != self._shown:
            self._shown, self._tape = game.id, Scroll()
            self.cursor.move(-(10**9))
        display = GameDisplay(self.view, game)
        views = _views(display, width, height)
        shown = self._names[self.tab % len(self._names)] if self._names else ""
        self._names = list(views)
        self.tab = self._names.index(shown) if shown in views else 0 if shown == "Position" else self.tab % len(views)
        head = [*scoreline(display, width), self._tabs(list(views), width)]
        own: dict[str, Draw] = {
            "prices": partial(prices, cursor=self.cursor),
            "positions": partial(positions, cursor=self._held),
            "outcomes": partial(outcomes, first=self._held.key),
            "tape": partial(game_tape, scroll=self._tape),
        }
        if display.by_scores:
            own["ends"] = partial(matrix, first=self.matrix)
        layout = list(views.values())[self.tab]
        self._panels = panels_in(layout)
        return block(head + tile(display, layout, width, max(height - len(head), 0), own), width, height)

    def move(self, rows: int) -> None:
        if "tape" in self._panels:
            self._tape.move(rows)
            self.view.forget_drawings()
        elif "positions" in self._panels:
            self._held.move(rows)
        else:
            self.cursor.move(rows)

    def subject(self) -> Subject | None:
        game = self.view.game
        if game and "positions" in self._panels:
            return Subject(game.id, next((p.pick for p in game.positions if p.pick.market == self._held.key), None))
        return Subject(game.id, self.cursor.key if "prices" in self._panels else None) if game else None

    def turn(self, steps: int) -> None:
        self.tab += steps

    def switch(self, steps: int) -> None:
        """Go to the next game on the board."""
        order = [name for name in self.view.order if name in self.view.state.games] or list(self.view.state.games)
        if order:
            here = order.index(self.view.chosen.key) if self.view.chosen.key in order else -steps
            self.view.chosen.choose(order[(here + steps) % len(order)])

    def _tabs(self, names: list[str], width: int) -> Line:
        tabs = [
            Span(f"[{name}]", "key")
            if number == self.tab
            else Span(f" {name} ", "dim", partial(self.turn, number - self.tab))
            for number, name in enumerate(names)
        ]
        others = [Span("[ ]", "key", "switch(1)"), Span(" other games ", "dim", "switch(1)")]
        return ends(joined(tabs, ""), others if width >= 100 and len(self.view.state.games) > 1 else "", width)
