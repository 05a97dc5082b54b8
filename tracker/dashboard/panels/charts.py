"""A game through time: win probability, volatility, scoring rates and the fan of leads."""

from collections.abc import Sequence
from math import ceil, floor, sqrt
from typing import Final

import numpy as np
from msgspec.structs import replace

from models.brownian import MarginFit, lead_fan, lead_paths
from models.events import SECOND_NS
from models.outcomes import Array
from models.prices.book import MAX_SPREAD
from models.rows import EstimateRow, QuoteRow
from models.sports import Sport
from models.timeline import column, constant_rate_curves, moments, on_the_clock, volatility_paths
from models.times import DAY_NS, MINUTE_NS
from tracker.dashboard import words
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.plot import LOOKS, Axis, Band, Mark, Series, plot, round_axis
from tracker.dashboard.drawing.text import Cell, Panel, Span, notice
from tracker.dashboard.marks import signal_mark

FAN_PATHS: Final = 600
ROOM_AHEAD: Final = 0.12  # of a chart by the time of day, left free for the lines' labels
_MOMENT_STYLES: Final = {"goal": "text bold", "red": "bad bold", "correction": "warn", "period": "dim"}


class _Course:
    """A game's estimates along an axis: the game clock where there is one, and the time of day otherwise."""

    def __init__(self, display: GameDisplay, width: int) -> None:
        self._reading, self._width = display, width
        history, self.sport = display.history, display.game.sport
        clocked = on_the_clock(history.during.rows) if self.sport else []
        self.clocked = bool(clocked)
        self.rows: Sequence[EstimateRow] = clocked or (history.before.rows[-1:] + history.during.rows)
        if not history.during.rows:
            self.rows = history.before.rows
        if self.rows and not clocked and display.game.heard_ns > self.rows[-1].ts_ns and not display.over:
            self.rows = [*self.rows, replace(self.rows[-1], ts_ns=display.game.heard_ns)]  # the price still stands
        self.times = np.maximum.accumulate(column(self.rows, "ts_ns"))
        self.x = column(self.rows, "elapsed") if clocked else self.times

    @property
    def axis(self) -> Axis:
        """Early in a game, only the first quarter or half of it."""
        if not (self.sport and self.clocked):
            return time_axis(max(self.times[0], self._reading.history.started_ns), self.times[-1], self._width)
        share = next((share for share in (0.25, 0.5) if self.x[-1] < 0.88 * share * self.sport.regulation_s), 1.0)
        return clock_axis(self.sport, self.x[-1], self._width, share)

    def series(self, name: str, field: str, style: str, *, dashed: bool = False, pattern: str = "{:.0%}") -> Series:
        y = column(self.rows, field)
        label = pattern.format(y[-1]) if np.isfinite(y[-1]) else ""
        return Series(
            name,
            self.x,
            y if field == "model_home" else _bridged(y),
            style,
            "dashed" if dashed else "solid",
            True,
            label,
        )

    def marks(self, *, signals: bool = False) -> list[Mark]:
        history, marks = self._reading.history, []
        for moment in moments(history.states, self.sport):
            label = f"■{moment.label[5].upper()}" if moment.kind == "red" else moment.label.split(" ")[-1]
            at = moment.elapsed if self.clocked and moment.elapsed else self._x_at(moment.ts_ns)
            marks.append(Mark(at, label, _MOMENT_STYLES[moment.kind]))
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


def clock_axis(sport: Sport, last_s: float, width: int, share: float = 1.0) -> Axis:
    end_s = share * sport.regulation_s
    if sport.counts_down:
        ticks = [(n * sport.period_s, sport.period_name(n + 1)) for n in range(sport.periods)]
        ticks.append((sport.regulation_s, "End"))
    else:
        step = 5 if share < 0.5 else 15 if width > 50 or share < 1 else 45
        ticks = [(60.0 * minute, f"{minute}'") for minute in range(0, 91, step)]
    added = 1.05 if sport.clock_runs_on else 1.0
    return Axis(0, max(end_s * added, last_s), [tick for tick in ticks if tick[0] <= end_s])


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
    title, course = f"{words.sides(display.teams)[0]} to win", _Course(display, width)
    if not course.rows:
        return Panel(title, notice("No price has given a probability yet.", width, height))
    series = [course.series("market", "market_home", "market")]
    if display.modelled and np.isfinite(column(course.rows, "model_home")).any():
        series.insert(0, course.series("model", "model_home", "model", dashed=True))
    marks = course.marks(signals=True)
    legend: list[Cell] = [one.key for one in reversed(series)]
    legend += ["■ red card"] * any(mark.label.startswith("■") for mark in marks)
    legend += ["● ◐ staked"] * bool(display.history.staked)
    lines = plot(series, course.axis, _percent_axis(series, height), width, height, marks=marks, level=0.5)
    return Panel(title, lines, ["≈ from last trades"] * course.rows[-1].indicative, legend)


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
    history, sport, estimate = display.history, display.game.sport, display.game.estimate
    soccer = sport is not None and sport.model == "skellam"
    title, notes = f"Volatility to come, {'goals' if soccer else 'points'}", []
    if estimate and estimate.implied_vol:
        figure = f"{estimate.implied_vol:.{1 + soccer}f} ± {max(estimate.implied_vol_se or 0, 0.01):.{1 + soccer}f}"
        notes.append(figure if soccer else f"whole game {figure}")
    paths = volatility_paths(history.before.rows[-1:] + history.during.rows, sport) if sport else None
    if paths is None or sport is None:
        return Panel(title, notice("Drawn once the game has a clock and prices to fit.", width, height), notes)
    whole = np.linspace(0, 1, 60)
    x = whole * sport.regulation_s
    guides = [Series("pre-game decay", x, paths.opening * np.sqrt(1 - whole), "dim", "dotted")]
    if soccer:
        curves = constant_rate_curves(1 - whole, (1, 2, 3, 4) if height > 12 else (2, 4))
        name = f"{', '.join(map(str, curves))} goals a match"
        guides = [Series(name, x, curve, "faint", "dotted") for curve in curves.values()]
    realised = Series("realised", paths.elapsed, paths.realised * np.sqrt(paths.left), "accent", "dashed", True)
    last = f"{paths.remaining[-1]:.{1 + soccer}f}" if np.isfinite(paths.remaining[-1]) else ""
    implied = Series("implied", paths.elapsed, _bridged(paths.remaining), "market", "solid", True, last)
    top = min(_top([*guides, realised, implied], 0.1), 1.5 * _top([*guides, implied], 0.1))
    axes = clock_axis(sport, paths.elapsed[-1], width), round_axis(0, top, max(height // 2, 2))
    lines = plot([*guides, realised, implied], *axes, width, height)
    return Panel(title, lines, notes, [implied.key, realised.key, guides[0].key.text])


def scoring_rates(display: GameDisplay, width: int, height: int) -> Panel:
    title, course, (home, away) = "Goals to come", _Course(display, width), words.sides(display.teams)
    if not np.isfinite(column(course.rows, "rate_home")).any():
        return Panel(title, notice("The prices do not give scoring rates yet.", width, height))
    series = [
        course.series(away, "rate_away", "accent", dashed=True, pattern="{:.2f}"),
        course.series(home, "rate_home", "market", pattern="{:.2f}"),
    ]
    axis = round_axis(0, _top(series, 0.5), max(height // 2, 2))
    lines = plot(series, course.axis, axis, width, height, marks=course.marks())
    return Panel(title, lines, ["as the market prices them"], [one.key for one in reversed(series)])


def fan(display: GameDisplay, width: int, height: int) -> Panel:
    game = display.game
    title = f"{words.sides(display.teams)[0]} lead"
    sport, fit = game.sport, display.analyst.estimator.fit if display.analyst else None
    now_s = game.state.elapsed_s or 0.0
    past = [
        (row.elapsed, row.home_score - row.away_score)
        for row in display.history.states
        if row.elapsed is not None and row.home_score is not None and row.away_score is not None
    ]
    if sport is None or not (past or fit):
        return Panel(title, notice("Drawn once the game has a score, a clock and prices.", width, height))
    lead = (game.state.home_score or 0) - (game.state.away_score or 0)
    times, leads = np.array([(0.0, 0), *past, (now_s or (past[-1][0] if past else 0.0), lead)]).T
    series = [Series("so far", np.minimum.accumulate(times[::-1])[::-1], leads, "text", steps=True)]
    bands, legend, reach = [], [series[0].key], leads
    if isinstance(fit, MarginFit) and (left := 1 - now_s / sport.regulation_s) > 0:
        shares, paths = lead_paths(
            lead=lead, drift=(fit.mean - lead) / left, volatility=fit.sd / sqrt(left), left=left, paths=FAN_PATHS
        )
        mirrored = 2 * np.linspace(lead, fit.mean, len(shares)) - paths  # so that the fan does not shimmer
        x = shares[::-5][::-1] * sport.regulation_s
        low, lower, middle, upper, high = lead_fan(np.vstack((paths, mirrored))[:, ::-5][:, ::-1])
        bands = [Band(x, low, high, "on_market_2"), Band(x, lower, upper, "on_market_5")]
        series += [Series("5–95%", x, edge, "market", "dotted") for edge in (low, high)]
        series.append(Series("median", x, middle, "market", "dashed"))
        legend += [series[-1].key, series[-2].key, Span("  ", "on_market_5"), Span("25–75%")]
        reach = np.concatenate((leads, low, high))
    x_axis = clock_axis(sport, times.max(), width)
    y_axis = round_axis(min(reach.min(), -3), max(reach.max(), 3), max(height // 2, 2), words.signed)
    return Panel(
        title, plot(series, x_axis, y_axis, width, height, bands=bands, level=0), ["simulated"] * bool(bands), legend
    )
