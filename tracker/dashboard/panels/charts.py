"""A game through time: win probability, volatility, scoring rates and the fan of leads."""

from collections.abc import Sequence
from math import ceil, floor
from typing import Final

import numpy as np
from msgspec.structs import replace

from models.brownian import MarginFit
from models.events import SECOND_NS
from models.outcomes import Array
from models.prices.book import MAX_SPREAD
from models.rows import EstimateRow, QuoteRow
from models.rules import SIDES, Sport
from models.timeline import column, constant_rate_curves, course_of, moments, volatility_paths
from models.times import DAY_NS, MINUTE_NS
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.plot import LOOKS, Axis, Band, Mark, Series, plot, round_axis
from tracker.dashboard.drawing.text import Cell, Panel, Span, notice
from tracker.dashboard.marks import signal_mark
from tracker.dashboard.panels.action import price_action
from tracker.describe.outlook import fan_of_leads, leads_so_far

FAN_PATHS: Final = 600
ROOM_AHEAD: Final = 0.12  # of a chart by the time of day, left free for the lines' labels
_MOMENT_STYLES: Final = {"goal": "text bold", "red": "bad bold", "correction": "warn", "period": "dim"}


class _Course:
    """A game's estimates along an axis: its progress where that is known, and the time of day otherwise."""

    def __init__(self, display: GameDisplay, width: int) -> None:
        self._display, self._width = display, width
        history, heard_ns = display.history, display.game.heard_ns
        played = course_of(history.during.rows, display.sport, history.states)
        self.by_progress = bool(played.rows)
        self.rows: Sequence[EstimateRow] = played.rows or (history.before.rows[-1:] + history.during.rows)
        if not history.during.rows:
            self.rows = history.before.rows
        if self.rows and not self.by_progress and heard_ns > self.rows[-1].ts_ns and not display.over:
            self.rows = [*self.rows, replace(self.rows[-1], ts_ns=heard_ns)]  # the price still stands
        self.times = np.maximum.accumulate(column(self.rows, "ts_ns"))
        self.x = played.progress if self.by_progress else self.times

    @property
    def axis(self) -> Axis:
        """Early in a game, only the first quarter or half of it."""
        if not self.by_progress:
            return time_axis(max(self.times[0], self._display.history.started_ns), self.times[-1], self._width)
        end = next((share for share in (0.25, 0.5) if self.x[-1] < 0.88 * share), 1.0)
        return progress_axis(self._display.sport, self.x[-1], end)

    def series(self, name: str, field: str, style: str, *, dashed: bool = False, pattern: str = "{:.0%}") -> Series:
        y = column(self.rows, field)
        label = pattern.format(y[-1]) if np.isfinite(y[-1]) else ""
        y = y if field == "model_home" else _bridged(y)
        return Series(name, self.x, y, style, "dashed" if dashed else "solid", steps=True, label=label)

    def marks(self, *, signals: bool = False) -> list[Mark]:
        history, marks = self._display.history, []
        for ts_ns, progress, incident in moments(history.states, self._display.sport):
            label = f"■{incident.label[5].upper()}" if incident.kind == "red" else incident.label.split(" ")[-1]
            at = progress if self.by_progress and progress else self._x_at(ts_ns)
            marks.append(Mark(at, label, _MOMENT_STYLES.get(incident.kind, "dim")))
        for row in history.staked.values() if signals else ():
            sign = signal_mark(row)
            marks.append(Mark(self._x_at(row.ts_ns), sign.text, sign.style, rule=False))
        return marks

    def _x_at(self, ts_ns: int) -> float:
        return float(np.interp(ts_ns, self.times, self.x))


def _bridged(y: Array, most: int = 8) -> Array:
    """Hold the market's last view over a gap of a few rows, as in a suspension."""
    index = np.arange(len(y))
    last_known = np.maximum.accumulate(np.where(np.isfinite(y), index, 0))
    return np.where(index - last_known <= most, y[last_known], np.nan)


def progress_axis(sport: Sport, reached: float, end: float = 1.0) -> Axis:
    added = 1.05 if sport.clock_runs_on else 1.0
    return Axis(0, max(end * added, reached), [tick for tick in sport.axis_ticks if tick[0] <= end])


def time_axis(first_ns: float, last_ns: float, width: int) -> Axis:
    span_ns = max(last_ns - first_ns, 120.0 * SECOND_NS) * (1 + ROOM_AHEAD)
    minutes = (1, 2, 5, 10, 15, 30, 60, 120, 360, 720, 1440, 2880, 10_080, 43_200, 525_600)
    steps = (step * MINUTE_NS for step in minutes)
    step = next((step for step in steps if span_ns / step <= max(width // 12, 2)), int(span_ns))
    pattern = "%H:%M" if span_ns < DAY_NS else "%a %H:%M" if step < DAY_NS else "%d/%m"
    times = range(int(first_ns // step + 1) * step, int(first_ns + span_ns), step)
    return Axis(first_ns, first_ns + span_ns, [(at, words.local_time(at, pattern)) for at in times])


def _percent_axis(series: Sequence[Series], height: int) -> Axis:
    """The quarters that the lines reach, and always the two around an even chance."""
    values = np.concatenate([[0.3, 0.7], *(one.y for one in series)])
    low, high = floor(4 * np.nanmin(values)), ceil(4 * np.nanmax(values))
    quarters = [n for n in range(low, high + 1) if height > 2 * (high - low) + 2 or n in (low, 2, high)]
    return Axis(low / 4, high / 4, [(n / 4, f"{n / 4:.0%}") for n in quarters])


def _top(series: Sequence[Series], least: float) -> float:
    return max(float(np.nanmax(np.append(one.y, least))) for one in series)


def probability(display: GameDisplay, width: int, height: int) -> Panel:
    if display.history.priced is None and display.history.runners:
        return _runners(display, width, height)
    title, course = f"{display.teams.name_of('home')} to win", _Course(display, width)
    if not course.rows:
        return Panel(title, notice("No price has given a probability yet.", width, height))
    series = [course.series("market", "market_home", "market")]
    if display.modelled and np.isfinite(column(course.rows, "model_home")).any():
        series.insert(0, course.series("model", "model_home", "model", dashed=True))
    marks = course.marks(signals=True)
    legend: list[Cell] = [one.key for one in reversed(series)]
    signs = " ".join(sorted({mark.label for mark in marks if not mark.rule}))
    legend += ["■ red card"] * any(mark.label.startswith("■") for mark in marks)
    legend += [f"{signs} staked"] * bool(signs)
    head = [action] if height > 5 and (action := price_action(display, width)) else []
    height -= len(head)
    lines = head + plot(series, course.axis, _percent_axis(series, height), width, height, marks=marks, level=0.5)
    notes = ["≈ from last trades"] * course.rows[-1].indicative
    if figure := display.volatility(with_error=True):
        notes.append(f"implied vol {figure} {display.sport.unit}")
    return Panel(title, lines, notes, legend)


def _chance(row: QuoteRow) -> float:
    """Without a whole book, a trade or the middle of a tight quote stands in for the probability. 0 if neither does."""
    if row.odds and row.lay and not row.probability:
        return (1 / row.odds + 1 / row.lay) / 2 if abs(1 / row.odds - 1 / row.lay) <= MAX_SPREAD else 0.0
    return row.probability or 1 / (row.last or np.inf)


def _runners(display: GameDisplay, width: int, height: int) -> Panel:
    """The favourites of a market with no home and away."""
    paths = {}
    for name, trace in display.history.runners.items():
        if rows := [row for row in trace.rows if _chance(row)]:
            paths[name] = (np.maximum.accumulate(column(rows, "ts_ns")), [_chance(row) for row in rows])
    if not paths:
        return Panel("Favourites", notice("No price has given a probability yet.", width, height))
    last_ns = max(x[-1] for x, _ in paths.values())
    favourites = sorted(paths.items(), key=lambda item: -item[1][1][-1])
    series = [
        Series(name, [*x, last_ns], [*y, y[-1]], style, stroke, True, f"{y[-1]:.0%}")
        for (name, (x, y)), (style, stroke) in zip(favourites, LOOKS, strict=False)
    ]
    axis = time_axis(display.history.started_ns or min(x[0] for x, _ in paths.values()), last_ns, width)
    lines = plot(series[::-1], axis, round_axis(0, _top(series, 0.1), height // 3, "{:.0%}".format), width, height)
    return Panel(f"Favourites: {display.history.market}", lines, legend=[one.key for one in series])


def volatility(display: GameDisplay, width: int, height: int) -> Panel:
    history, sport = display.history, display.sport
    title, notes = f"Volatility to come, {sport.unit}", []
    if figure := display.volatility(with_error=True):
        notes.append(figure if sport.volatility_is_remaining else f"whole game {figure}")
    paths = volatility_paths(history.before.rows[-1:] + history.during.rows, sport, history.states)
    if paths is None:
        return Panel(title, notice("Drawn once the game is under way, with prices to fit.", width, height), notes)
    whole = np.linspace(0, 1, 60)
    guides = [Series("pre-game decay", whole, paths.opening * np.sqrt(1 - whole), "dim", "dotted")]
    if paths.from_rates:
        curves = constant_rate_curves(1 - whole, (1, 2, 3, 4) if height > 12 else (2, 4))
        name = f"{', '.join(map(str, curves))} {sport.unit} a match"
        guides = [Series(name, whole, curve, "faint", "dotted") for curve in curves.values()]
    realised = Series("realised", paths.progress, paths.realised * np.sqrt(paths.left), "accent", "dashed", True)
    last = f"{paths.remaining[-1]:.{display.decimals}f}" if np.isfinite(paths.remaining[-1]) else ""
    implied = Series("implied", paths.progress, _bridged(paths.remaining), "market", "solid", True, last)
    known = np.isfinite(paths.remaining + paths.remaining_error)
    middle, error = paths.remaining[known], paths.remaining_error[known]
    top = min(_top([*guides, realised, implied], 0.1), 1.5 * _top([*guides, implied], 0.1))
    wide_enough = known.any() and np.median(error) > top / height / 4  # a thinner band would only show as specks
    bands = [Band(paths.progress[known], middle - error, middle + error, "on_market_2")] if wide_enough else []
    axes = progress_axis(sport, paths.progress[-1]), round_axis(0, top, max(height // 2, 2))
    lines = plot([*guides, realised, implied], *axes, width, height, bands=bands)
    shaded: list[Cell] = [[Span("  ", "on_market_2"), Span(" ± error")]] if bands else []
    return Panel(title, lines, notes, [implied.key, realised.key, *shaded, guides[0].key.text])


def scoring_rates(display: GameDisplay, width: int, height: int) -> Panel:
    title, course = f"{display.sport.unit.capitalize()} to come", _Course(display, width)
    home, away = map(display.teams.name_of, SIDES)
    if not np.isfinite(column(course.rows, "rate_home")).any():
        return Panel(title, notice("The prices do not give scoring rates yet.", width, height))
    series = [
        course.series(away, "rate_away", "accent", dashed=True, pattern="{:.2f}"),
        course.series(home, "rate_home", "market", pattern="{:.2f}"),
    ]
    axis = round_axis(0, _top(series, 0.5), max(height // 2, 2))
    lines = plot(series, course.axis, axis, width, height, marks=course.marks())
    return Panel(title, lines, ["as the market prices them"], [one.key for one in reversed(series)])


def serve_strength(display: GameDisplay, width: int, height: int) -> Panel:
    title, course = "Implied serve strength", _Course(display, width)
    home, away = map(display.teams.name_of, SIDES)
    if not np.isfinite(column(course.rows, "serve_home")).any():
        return Panel(title, notice("The prices do not give serve strengths yet.", width, height))
    series = [course.series(away, "serve_away", "accent", dashed=True), course.series(home, "serve_home", "market")]
    values = np.concatenate([one.y for one in series])
    axis = round_axis(np.nanmin(values) - 0.02, np.nanmax(values) + 0.02, max(height // 3, 2), "{:.0%}".format)
    lines = plot(series, course.axis, axis, width, height, marks=course.marks())
    return Panel(title, lines, ["points won on serve"], [one.key for one in reversed(series)])


def fan(display: GameDisplay, width: int, height: int) -> Panel:
    title, sport, fit = f"{display.teams.name_of('home')} lead", display.sport, display.fit
    played = leads_so_far([*display.history.states, display.game.state], sport)
    if not (played.progress[-1] or fit):
        return Panel(title, notice("Drawn once the game has a score and prices.", width, height))
    series = [Series("so far", played.progress, played.lead, "text", steps=True)]
    bands, legend, reach = [], [series[0].key], played.lead
    if isinstance(fit, MarginFit) and (left := 1 - played.progress[-1]) > 0:
        ahead = fan_of_leads(lead=played.lead[-1], mean=fit.mean, sd=fit.sd, left=left, paths=FAN_PATHS)
        x = ahead.progress
        bands = [Band(x, ahead.lowest, ahead.highest, "on_market_2"), Band(x, ahead.low, ahead.high, "on_market_5")]
        series += [Series("5–95%", x, edge, "market", "dotted") for edge in (ahead.lowest, ahead.highest)]
        series.append(Series("median", x, ahead.median, "market", "dashed"))
        legend += [series[-1].key, series[-2].key, Span("  ", "on_market_5"), Span("25–75%")]
        reach = np.concatenate((played.lead, ahead.lowest, ahead.highest))
    x_axis = progress_axis(sport, played.progress[-1])
    y_axis = round_axis(min(reach.min(), -3), max(reach.max(), 3), max(height // 2, 2), words.signed)
    lines = plot(series, x_axis, y_axis, width, height, bands=bands, level=0)
    return Panel(title, lines, ["simulated"] * bool(bands), legend)
