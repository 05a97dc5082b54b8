"""The final margin, in a sport with no grid of scores: the spread ladder, and the distribution fitted through it."""

from typing import Final, Protocol, runtime_checkable

import numpy as np

from models.markets import Market, Pick, spread
from models.outcomes import Array, Outcomes, fair_probability
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.plot import Mark, Series, Stroke, bar, plot, round_axis
from tracker.dashboard.drawing.table import Column, Table
from tracker.dashboard.drawing.text import Cell, Panel, Span, notice
from tracker.dashboard.marks import flawed

REACH: Final = 3.2  # standard deviations drawn on each side


@runtime_checkable
class FittedMargin(Protocol):
    """A fit of the market that gives the final margin's mean and standard deviation."""

    @property
    def mean(self) -> float: ...

    @property
    def sd(self) -> float: ...

    @property
    def outcomes(self) -> Outcomes: ...


def _opinions(display: GameDisplay) -> tuple[FittedMargin | None, Outcomes | None]:
    fit = display.fit
    return fit if isinstance(fit, FittedMargin) else None, display.model


def _why_no_fit(display: GameDisplay) -> str:
    if display.over:
        return "The game is over."
    if display.in_play and not display.sport.playable(display.game.state):
        return "A margin can be fitted only with the score and how far the game has gone."
    return "No sound prices to fit just now."


def _quoted_spreads(display: GameDisplay) -> list[Market]:
    return list(
        {priced.pick.market: None for priced in display.game.market.priced if priced.pick.market.kind == "spread"}
    )


def ladder(display: GameDisplay, width: int, height: int) -> Panel:
    """The quoted lines, with fitted ones between them as far as there is room."""
    title, (fit, model) = "Spread ladder", _opinions(display)
    if fit is None:
        return Panel(title, notice(_why_no_fit(display), width, height))
    rows = max(height - 1, 1)
    quoted = sorted(_quoted_spreads(display), key=lambda market: abs((market.line or 0) + fit.mean))[:rows]
    step = max(round(3.5 * fit.sd / rows), 1)
    between = (
        spread("home", np.floor(-fit.mean).item() + 0.5 + step * offset)
        for offset in sorted(range(-rows, rows + 1), key=abs)
        if abs(step * offset) < 2.5 * fit.sd + 1
    )
    apart = (one for one in between if all(abs((one.line or 0) - (q.line or 0)) > step / 2 for q in quoted))
    markets = [*quoted, *apart][:rows]
    table = Table(
        [
            Column("Line", 5, ">"),
            Column("Home", 7, ">"),
            Column("Away", 7, ">", rank=2),
            Column("Quoted", 6, ">"),
            Column("Fit", 6, ">"),
            Column("Model", 6, ">", rank=1),
            Column("Home covers", 11, rank=3, grow=40),
        ],
        width,
    )
    lines = [table.header({"Home": "Home ", "Away": "Away "})]
    for market in sorted(markets, key=lambda market: market.line or 0):
        pick, flaw = Pick(market, "home"), display.market[1]
        fitted, priced = fair_probability(fit.outcomes, pick), display.game.market.probability(pick)
        cells: dict[str, Cell] = {
            "Line": Span(f"{market.line:+g}", "bold" if market in quoted else "dim"),
            "Quoted": flawed(words.percent(priced.probability), flaw, "market") if priced else "",
            "Fit": flawed(words.percent(fitted), flaw),
            "Model": Span(words.percent(fair_probability(model, pick) if model else None), "model"),
            "Home covers": Span(
                bar(fitted or 0, table.widths.get("Home covers", 0)), "soft_market" if priced else "border"
            ),
        }
        if market in quoted:
            cells |= {"Home": display.best_price(market, "home"), "Away": display.best_price(market, "away")}
        lines.append(table.row(cells))
    return Panel(title, lines, [f"{display.teams.name_of('home')}'s handicap"], ["lines with no price are fitted"])


def distribution(display: GameDisplay, width: int, height: int) -> Panel:
    title, (fit, model) = "Final margin", _opinions(display)
    if fit is None:
        return Panel(title, notice(_why_no_fit(display), width, height))
    reach = max(REACH * fit.sd, 6)
    x = round_axis(fit.mean - reach, fit.mean + reach, max(width // 9, 2), words.signed)
    margins = fit.outcomes.margin_chances()[0]
    shown = (x.low <= margins) & (x.high >= margins)
    curves: list[tuple[str, Outcomes | None, Stroke]] = [("model", model, "dashed"), ("market", fit.outcomes, "solid")]
    series = [
        Series(name, margins[shown], _smoothed(outcomes.margin_chances()[1], fit.sd)[shown], name, stroke)
        for name, outcomes, stroke in curves
        if outcomes
    ]
    y = round_axis(0, max(float(np.max(one.y)) for one in series), max(height // 2, 2), "{:.0%}".format)
    marks = [Mark(-(market.line or 0), "▲", "text", rule=False) for market in _quoted_spreads(display)]
    lines = plot(series, x, y, width, height, marks=[*marks, Mark(0, "level", "dim")] if x.low < 0 < x.high else marks)
    legend = [*(one.key for one in reversed(series)), *[Span("▲ quoted line")] * bool(marks)]
    return Panel(title, lines, [f"{fit.mean:+.1f} ± {fit.sd:.1f}"], legend)


def _smoothed(chances: Array, sd: float) -> Array:
    """Key numbers and the gap at a tie would hide the shape in so few dots."""
    window = np.hanning(2 * int(sd / 3) + 3)
    smooth: Array = np.convolve(chances, window / window.sum(), mode="same")
    return smooth
