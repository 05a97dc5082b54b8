"""Each weight, its interval, and how it is building as games come in."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

import numpy as np

from models.rows import EvidenceRow
from models.weights import MODEL, EarnedWeight, EvidenceSummary, Weight, summarise
from tracker.dashboard import words
from tracker.dashboard.background import Background
from tracker.dashboard.drawing.plot import Axis, Band, Series, plot, round_axis
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Line, Panel, Span, beside, box, inside, notice, wrap
from tracker.dashboard.marks import OWN_WEIGHT, TESTED, UNTESTED
from tracker.dashboard.pages.page import Page
from tracker.dashboard.view import View
from tracker.evidence import building_bars

_COLUMNS: Final = (
    Column("Sport", 6, grow=6),
    Column("Venue", 10, grow=4),
    Column("Ground", 12, grow=2),
    Column("Games", 5, ">"),
    Column("Weight", 6, ">"),
    Column("90% range", 9, ">"),
    Column("Building", 8),
    Column("Score lag", 9, ">", rank=1),
    Column("In use", 7, ">"),
)
_ABOUT: Final = "A weight is how far a stake moves from the market toward an opinion, from 0 to 1."

Key = tuple[str, str, str, float | None]


class EvidencePage(Page):
    """The history's games and this run's together. Fitting takes a while, so it is done on another thread."""

    def __init__(self, view: View, stored: Callable[[], Sequence[EvidenceRow]]) -> None:
        super().__init__(view)
        self._stored = stored
        self._summaries: Background[list[EvidenceSummary]] = Background([])

    @property
    def busy(self) -> bool:
        return self._summaries.busy

    def draw(self, width: int, height: int) -> list[Line]:
        self._keep_up()
        summaries = self._listed()
        listed = min(max(len(summaries) + 3, 5), height // 2) if summaries else height
        inner, rows = inside(width, listed)
        table = Table(_COLUMNS, inner - 1)
        lines = [[Span(" "), *table.header()]]
        for key in self.cursor.window(list(summaries), rows - 1):
            row = table.row(self._cells(summaries[key]), self.cursor.style(key), partial(self.cursor.choose, key))
            lines.append([self.cursor.mark(key), *row])
        if not summaries:
            lines = notice(f"{_ABOUT} No game has given any evidence for one yet.", inner, rows)
        failure = f"the history could not be read: {self._summaries.failure}"[:60] * bool(self._summaries.failure)
        notes: list[Cell] = [Span(failure, "bad"), "reading the history…" * self.busy, self.cursor.place]
        legend: list[Cell] = [Span("● tested", "good"), Span("◐ untested", "warn"), Span("◈ your own", "accent")]
        drawn = box(Panel("Evidence", lines, notes, legend), width, listed)
        chosen = self.cursor.key
        return drawn + self._detail(summaries[chosen], width, height - listed) if chosen else drawn

    def _keep_up(self) -> None:
        own = [row for rows in self.view.state.evidence.values() for row in rows]
        self._summaries.keep_up(own, lambda: summarise([*self._stored(), *own]))

    def _listed(self) -> dict[Key, EvidenceSummary]:
        """Beside what the games show: saved weights, and the starting weight of each open game's model."""
        snapshot = self.view.state.snapshot
        others = list(snapshot.weights.earned)
        for game in snapshot.games.values():
            for venue in game.market.paces if game.sport.has_model else ():
                weight = snapshot.weights.get(game.sport.name, venue, MODEL)
                others.append(EarnedWeight(game.sport.name, venue, MODEL, weight))
        summaries = list(self._summaries.value)
        known = {_named(summary.earned) for summary in summaries}
        for earned in others:
            if _named(earned) not in known:
                known.add(_named(earned))
                summaries.append(EvidenceSummary(earned, None, {}, ()))
        summaries.sort(key=lambda summary: (-summary.earned.weight.games, _named(summary.earned)))
        return {(*_named(summary.earned), summary.earned.score_lag_s): summary for summary in summaries}

    def _in_use(self, earned: EarnedWeight) -> tuple[Span, float]:
        """The weight that this run stakes at, on a score feed as fast as these games had."""
        own = self.view.staking.model_weight
        if own is not None and earned.ground == MODEL:
            return OWN_WEIGHT, own
        weight = self.view.state.snapshot.weights.get(*_named(earned), earned.score_lag_s, earned.share or None)
        return _mark(weight), weight.value

    def _cells(self, summary: EvidenceSummary) -> dict[str, Cell]:
        earned, weight = summary.earned, summary.earned.weight
        mark, used = self._in_use(earned)
        return {
            "Sport": earned.sport,
            "Venue": earned.venue,
            "Ground": earned.ground,
            "Games": f"{weight.games:,}",
            "Weight": Span(f"{_mark(weight).text} {weight.value:.2f}", _mark(weight).style),
            "90% range": f"{weight.low:.2f}–{weight.high:.2f}",
            "Building": Span(building_bars(summary), "market"),
            "Score lag": words.NOTHING if earned.score_lag_s is None else f"{earned.score_lag_s:.0f}s",
            "In use": Span(f"{mark.text} {used:.2f}", mark.style),
        }

    def _detail(self, summary: EvidenceSummary, width: int, height: int) -> list[Line]:
        earned, left = summary.earned, width // 2 if len(summary.building) > 1 else width
        inner = inside(left, height)[0]
        lines = wrap(earned.weight.evidence, inner)
        mark, used = self._in_use(earned)
        if mark is OWN_WEIGHT:
            lines += wrap(f"You stake at your own weight of {used:g}, from the model_weight setting.", inner, "accent")
        elif summary.estimate and not self.view.generated and abs(used - earned.weight.value) >= 0.005:
            lines += wrap("To stake at it, run inplay fit live and start again.", inner, "warn")
        if summary.left_out:
            left_out = "; ".join(f"{why} ({count})" for why, count in sorted(summary.left_out.items()))
            lines += wrap(f"Games left out: {left_out}.", inner, "dim")
        title = f"{earned.ground} in {earned.sport} at {earned.venue}"
        drawn = box(Panel(title, lines + wrap(_ABOUT, inner, "dim")), left, height)
        if left == width:
            return drawn
        return beside([drawn, box(_building(summary, *inside(width - left, height)), width - left, height)])


def _named(earned: EarnedWeight) -> tuple[str, str, str]:
    return earned.sport, earned.venue, earned.ground


def _mark(weight: Weight) -> Span:
    return TESTED if weight.tested else UNTESTED


def _building(summary: EvidenceSummary, width: int, height: int) -> Panel:
    steps = np.array([(step.games, step.weight, step.low, step.high) for step in summary.building], dtype=np.float64)
    games, weight, low, high = steps.T
    line = Series("weight", games, weight, "market")
    ticks = [tick for tick in round_axis(0, games[-1], min(width // 8, int(games[-1]))).ticks if tick[0] <= games[-1]]
    y = round_axis(0, max(high.max(), 0.1), max(height // 2, 2))
    lines = plot([line], Axis(0, games[-1], ticks), y, width, height, bands=[Band(games, low, high, "on_market_2")])
    return Panel("As games came in", lines, legend=[line.key, [Span("  ", "on_market_2"), Span(" 90%")]])
