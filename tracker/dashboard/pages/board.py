"""Every game, two lines each, with the chosen one's charts beneath where there is room."""

from collections.abc import Callable
from functools import partial
from typing import Any, Final

from models.events import SECOND_NS
from models.ideas import Standing
from models.names import searchable
from models.rows import EstimateRow
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.plot import sparkline
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import (
    Cell,
    Line,
    Panel,
    Span,
    block,
    box,
    fit,
    inside,
    notice,
    shortened,
    text_width,
    under,
)
from tracker.dashboard.marks import HELD, LEGEND, REFUSED, colour_of, flawed, signal_edge, signal_legend, signal_mark
from tracker.dashboard.pages.page import Page
from tracker.dashboard.pages.tiles import Layout, across, down, tile
from tracker.dashboard.panels.positions import all_positions
from tracker.dashboard.panels.prices import picks_of
from tracker.dashboard.panels.scoreline import team_name
from tracker.dashboard.view import View
from tracker.describe.prices import market_chance

LEAST_PREVIEW: Final = 8


def _by_start(display: GameDisplay) -> tuple[int, int]:
    """In play, then to come, then gone quiet or over with the latest first."""
    start_ns = display.game.listing.start_ns or display.history.started_ns
    if display.over or (display.in_play and display.silent):
        return 2, -start_ns
    return not display.in_play, start_ns


def _by_edge(display: GameDisplay) -> tuple[object, ...]:
    return (0, *display.ideas[0].rank) if display.ideas else (1, *_by_start(display))


def _by_volatility(display: GameDisplay) -> float:
    """Against the sport's usual, so that goals and points can share a list."""
    sport, estimate = display.game.sport, display.game.estimate
    return -(estimate.implied_vol or 0) / sport.margin_sd if sport.margin_sd and estimate else 0.0


SORTS: Final[dict[str, Callable[[GameDisplay], Any]]] = {
    "start": _by_start,
    "edge": _by_edge,
    "volatility": _by_volatility,
    "name": lambda display: searchable(words.title(display.game.id, display.teams)),
    "league": lambda display: (display.game.listing.sport, display.game.listing.league, _by_start(display)),
    "age": lambda display: (display.over, display.freshness[1]),
}
FILTERS: Final[dict[str, Callable[[GameDisplay], bool]]] = {
    "all": lambda display: True,
    "in play": lambda display: display.in_play,
    "staked": lambda display: any(idea.stake for idea in display.ideas),
    "upcoming": lambda display: not display.in_play and not display.over,
    "finished": lambda display: display.over,
    "your bets": lambda display: bool(display.bets),
}
_COLUMNS: Final = (
    Column("Game", 14, grow=17),
    Column("Score", 3, ">"),
    Column("Clock", 8),
    Column("League", 10, rank=7, grow=6),
    Column("Price", 7, ">", rank=1, grow=1),
    Column("Market", 6, ">"),
    Column("Model", 6, ">"),
    Column("Draw", 7, ">", rank=3),
    Column("Spread", 13, ">", rank=5),
    Column("Total", 14, ">", rank=6),
    Column("Trend", 12, rank=4, grow=12),
    Column("Vol", 5, ">", rank=1, grow=11),
    Column("Best edge", 18, grow=36),
    Column("Age", 6, ">", rank=2),
)
_SORTED_BY: Final = {
    "Game": "name",
    "Clock": "start",
    "League": "league",
    "Vol": "volatility",
    "Best edge": "edge",
    "Age": "age",
}


class Board(Page):
    """The list of games. Its cursor is the chosen game of every page."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.cursor = view.chosen
        self.sort, self.filter, self.search = "start", "all", ""
        self.reverse = False
        self.pinned: set[str] = set()

    def sort_by(self, name: str) -> None:
        self.sort, self.reverse = name, name == self.sort and not self.reverse

    def pin(self) -> None:
        self.pinned = (self.pinned ^ {self.cursor.key or ""}) & set(self.view.state.games)

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        everything = [GameDisplay(view, game) for game in view.state.games.values()]
        displays = {display.game.id: display for display in self._listed(everything)}
        view.order = list(displays)
        resting = displays.get(self.cursor.key or "")
        if displays and not self.cursor.touched and not (resting and resting.in_play and not resting.silent):
            self.cursor.key = view.order[0]
        banner = self._banner(everything, width)
        held = self._positions(everything, width, height - len(banner), 2 * len(displays) + 3)
        height -= len(banner) + len(held)
        listed = min(max(2 * len(displays) + 3, 5), height if height < 40 else height * 2 // 3 | 1)
        listed = listed if displays and height - listed >= LEAST_PREVIEW else height
        inner, rows = inside(width, listed)
        table = Table(_COLUMNS, inner - 1)
        lines = [[Span(" "), *table.header(self._titles())]]
        for number, name in enumerate(self.cursor.window(view.order, (rows - 1) // 2)):
            style = self.cursor.style(name) or "on_stripe" * (number % 2)
            for cells in self._cells(displays[name], table):
                lines.append([self.cursor.mark(name), *table.row(cells, style, partial(self.click, name))])
        notes: list[Cell] = [
            self.cursor.place,
            Span(f"search “{self.search}”" * bool(self.search), "warn", "search"),
            Span(f"show {self.filter}", "warn" * (self.filter != "all"), "filter"),
            Span(f"sort {self.sort}{' reversed' * self.reverse}", "", "sort"),
        ]
        title = f"Games {len(displays)}{f' of {len(everything)}' * (len(displays) != len(everything))}"
        legend = [*signal_legend(view), *LEGEND]
        panel = Panel(title, lines if displays else notice(self._why_empty(), inner, rows), notes, legend)
        drawn = banner + box(panel, width, listed) + held
        if listed < height and self.cursor.key in displays:
            chosen = displays[self.cursor.key]
            drawn += tile(chosen, _preview(chosen, width, height - listed), width, height - listed, {})
        return block(drawn, width, height + len(banner) + len(held))

    def _positions(self, displays: list[GameDisplay], width: int, height: int, listed: int) -> list[Line]:
        """No search or filter hides the user's money. It takes what the `listed` lines of games leave, or a third."""
        holding = sorted((display for display in displays if display.bets), key=_by_start)
        size = min(
            sum(len(display.exits) for display in holding) + 3, max(height // 3, min(height - listed, height // 2), 4)
        )
        return box(all_positions(holding, *inside(width, size)), width, size) if holding else []

    def _listed(self, displays: list[GameDisplay]) -> list[GameDisplay]:
        """Pinned games come first, and no filter hides them."""
        wanted = searchable(self.search).split()

        def found(display: GameDisplay) -> bool:
            listing = display.game.listing
            text = searchable(f"{listing.home} {listing.away} {listing.league} {listing.sport} {listing.game}")
            return all(word in text for word in wanted)

        shown = [r for r in displays if r.game.id in self.pinned or FILTERS[self.filter](r)]
        shown = sorted(filter(found, shown) if wanted else shown, key=SORTS[self.sort], reverse=self.reverse)
        return sorted(shown, key=lambda display: display.game.id not in self.pinned)

    def _titles(self) -> dict[str, Cell]:
        titles: dict[str, Cell] = {"Score": "", **{name: f"{name} " for name in ("Price", "Draw", "Spread", "Total")}}
        for title, name in _SORTED_BY.items():
            sign = "▴" if self.reverse else "▾"
            text, style = (title + sign, "text bold") if name == self.sort else (title, "")
            titles[title] = Span(text, style, partial(self.sort_by, name))
        return titles

    def _why_empty(self) -> str:
        if self.view.state.games:
            return "No game matches. Press Esc to show them all."
        if playback := self.view.playback:
            return "Reading ahead to the start of play…" if playback.seeking else "No game has been listed yet."
        feeds = self.view.state.snapshot.feeds.values()
        state = "No game is listed." if any(feed.state != "connecting" for feed in feeds) else "Connecting…"
        return f"{state} To look around on generated games, quit and run: inplay demo"

    def _banner(self, displays: list[GameDisplay], width: int) -> list[Line]:
        if self.view.playback or not displays or any(display.in_play for display in displays):
            return []
        starts = [start for r in displays if (start := r.game.listing.start_ns or 0) > self.view.now_ns]
        wait = f" The next starts in {words.duration((min(starts) - self.view.now_ns) / SECOND_NS)}." if starts else ""
        return [fit([Span(f" No game is live.{wait} To try the screens, run: "), Span("inplay demo", "key")], width)]

    def _cells(self, display: GameDisplay, table: Table) -> tuple[dict[str, Cell], dict[str, Cell]]:
        game, widths = display.game, table.widths
        top, bottom = _sides(display, widths)
        if display.bets:
            top["Game"] = [HELD, Span(" "), *fit(top["Game"], widths["Game"] - 2)]
        if game.id in self.pinned:
            top["Game"] = [Span("★ ", "accent"), *fit(top["Game"], widths["Game"] - 2)]
        start_ns = game.listing.start_ns if game.state.status == "pre" else None
        top["Clock"], situation = display.clock, display.situation.split(",")[0]
        bottom["Clock"] = Span(
            words.local_time(start_ns, "%H:%M") if start_ns else situation * (len(situation) <= widths["Clock"]), "dim"
        )
        top["League"], bottom["League"] = Span(game.listing.league, "dim"), Span(game.listing.sport, "dim")
        age, flaw = top["Age"], bottom["Age"] = display.data
        if "Age" not in widths and display.markets and not display.over:
            bottom["Clock"] = (
                Span(f"{flaw.text or 'age'} {age.text}", age.style) if len(flaw.text + age.text) < 8 else flaw
            )
        top["Best edge"], bottom["Best edge"] = _best_edge(display, widths["Best edge"])
        rows = display.history.during.rows or display.history.before.rows
        if text := display.volatility(with_error=widths.get("Vol", 0) >= 10):
            top["Vol"] = flawed(text, display.market[1])
        if game.sport.has_model and "Vol" in widths:
            path = _sampled(rows, "implied_vol", widths["Vol"])
            bottom["Vol"] = Span(sparkline(path, game.sport.margin_sd / 5), "soft_accent")
        if "Trend" in widths:
            chances = _sampled(rows, "market_home", widths["Trend"])
            for cells, floor in ((top, 0.5), (bottom, 0.0)):
                cells["Trend"] = Span("".join(_column(chance, floor) for chance in chances), "soft_market")
        return top, bottom


def _preview(display: GameDisplay, width: int, height: int) -> Layout:
    if width < 110:
        return "probability"
    if display.over:
        return across((3, "probability"), (2, "signals")) if display.modelled else "probability"
    if not display.modelled or height < 17:
        return across((1, "probability"), (1 if display.modelled else 0.7, "prices"))
    if height < 30:
        return across((1, "probability"), (1, down((1, "prices"), (1, "signals"))))
    paths = "serve" if display.sport.by_serve else across((1, "volatility"), (1, "path"))
    left = down((3, "probability"), (2, paths))
    return across((11, left), (9, down((3, "prices"), (2, "signals"))))


def _sides(display: GameDisplay, widths: dict[str, int]) -> tuple[dict[str, Cell], dict[str, Cell]]:
    """The home and away lines. A market with many runners has its name on the first and its favourite on the second."""
    market = display.headline
    if not display.teams.named and (market is None or market.kind != "moneyline"):
        top: dict[str, Cell] = {"Game": Span(words.title(display.game.id, display.teams), "bold")}
        pick = next(iter(picks_of(display)), None)
        if pick is None:
            return top, {}
        chance = flawed(words.percent(market_chance(display.game.market, pick)), display.freshness[0], "market")
        return top, {"Game": Span(pick.selection, "dim"), "Price": display.best_price(*pick[:2]), "Market": chance}
    winner = market if market and market.kind == "moneyline" and not display.over else None
    quoted, modelled = display.chances("market"), display.chances("model")
    lines = {
        kind: display.main_line(kind.lower()) for kind in ("Spread", "Total") if kind in widths and not display.over
    }
    both = []
    for side, total, score in zip(("home", "away"), ("over", "under"), display.scores, strict=True):
        name = under(team_name(display, side, widths["Game"]), "bold" if display.in_play else "dim" * display.over)
        cells: dict[str, Cell] = {"Game": name, "Score": score}
        if not display.over:
            cells |= {"Price": display.best_price(winner, side), "Market": quoted[side], "Model": modelled[side]}
        for kind, line in lines.items():
            if line:
                selection = side if kind == "Spread" else total
                label = f"{line.line_of(side):+g}" if kind == "Spread" else f"{total[0]}{line.line:g}"
                cells[kind] = [Span(label, "dim"), *fit(display.best_price(line, selection), 8, ">")]
        both.append(cells)
    if winner and winner.three_way:
        both[0]["Draw"], both[1]["Draw"] = display.best_price(winner, "draw"), [quoted["draw"], Span(" ")]
    return both[0], both[1]


def _best_edge(display: GameDisplay, width: int) -> tuple[Cell, Cell]:
    view, idea = display.view, next(iter(display.ideas), None)
    if display.warning and (idea is None or idea.standing is Standing.REFUSED):
        what, _, why = display.warning.partition(": ")
        return Span(f"! {what if why else 'no stake'}", "bad bold"), Span(why or what, "bad")
    if idea is None:
        return "", ""
    best, mark = idea.best, signal_mark(idea.best)
    if idea.standing is Standing.REFUSED:
        return [REFUSED, Span(" refused", "faint")], Span(best.reason or "", "dim")
    if idea.signals[0].is_leg and best.stake:
        venues = " + ".join(dict.fromkeys(row.venue for row in idea.rows))
        return [mark, Span(" "), signal_edge(best), Span(" arbitrage", colour_of(mark))], Span(venues, "dim")
    price = f" @{view.odds(best.odds)}" * (width >= 24)
    if best.stake:
        trust = " own weight" if best.own_weight else "" if best.tested else " untested"
        note = Span(f" stake {words.money(idea.stake)}" * (width >= 30 or not trust) + trust, colour_of(mark))
        price += f" {words.limit(best, view.odds_format)}" * (width >= 30)
    else:
        note = Span(" if believed" if width >= 21 and not idea.signals[0].is_leg else " no stake", "dim")
    price += f" {shortened(best.venue, 10)}" * (width >= 42)
    bet = Span(words.bet_name(best, display.teams, width - text_width(price)), "" if best.stake else "dim")
    return [mark, Span(" "), signal_edge(best), note], [bet, Span(price, "dim")]


def _sampled(rows: list[EstimateRow], field: str, count: int) -> list[float | None]:
    """Evenly spaced values, ending with the latest. A missing one takes the value before it."""
    values: list[float | None] = []
    for step in range(1, min(count, len(rows)) + 1) if len(rows) > 2 else ():
        value = getattr(rows[step * len(rows) // min(count, len(rows)) - 1], field)
        values.append(values[-1] if value is None and values else value)
    return values


def _column(chance: float | None, floor: float) -> str:
    """One half of a column two lines high, on a fixed scale from 0 to 100%."""
    return " " if chance is None else " ▁▂▃▄▅▆▇█"[min(max(round(15 * chance - 16 * floor), 0), 8)]
