"""Charts of how a game's probabilities, volatility and scoring rates moved."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Final, TypeVar

import numpy as np

from models.events import SECOND_NS
from models.names import bet_name
from models.outcomes import Array
from models.rows import EstimateRow, SignalRow
from models.rules import SIDES, Sport
from models.timeline import VolatilityPaths, column, constant_rate_curves, course_of, result_paths
from models.times import MINUTE_NS
from tracker.reports.charts import GREY, Chart, Mark, Series, Style, line, times
from tracker.reports.page import Page
from tracker.reports.stored import StoredGame
from tracker.reports.wording import percent

T = TypeVar("T")

MAX_POINTS: Final = 4000  # in one line; a longer one is thinned evenly
_MARGIN_NS: Final = 300 * SECOND_NS  # shown on each side of play
MOST_RUNNERS: Final = 5


def add_probabilities(page: Page, game: StoredGame) -> None:
    began, ended = game.in_play_ns
    rows = _thinned([row for row in game.estimates if began - _MARGIN_NS <= row.ts_ns <= ended + _MARGIN_NS])
    marks = [Mark(times(moment.ts_ns), moment.incident.label) for moment in game.moments]
    if np.isfinite(column(rows, "market_home")).any():
        series, title = [*_results(game, rows), *_signal_marks(game, rows)], "Chance of each result"
    elif runners := game.favourites(MOST_RUNNERS):
        series, title = [], f"Favourites: {runners[0][0].market} at {runners[0][0].venue}"
        for quotes in runners:
            quotes = _thinned([quote for quote in quotes if quote.ts_ns >= began - _MARGIN_NS] or quotes)
            name, x = game.teams.name_of(quotes[0].selection), times([quote.ts_ns for quote in quotes])
            series.append(Series(name, x, column(quotes, "probability"), "step"))
    else:
        page.text("No sound price was recorded, so there is no probability to draw.")
        return
    caption = "The market's probability has the overround removed. The model sees the state of the game, not prices."
    if any(row.indicative for row in rows):
        caption += " These prices are last trades, so they are only indicative."
    chart = line(_drawn(series), y_format=".0%", y_range=(-0.02, 1.02), marks=marks)
    chart["layout"]["showlegend"] = True
    page.chart(chart, title, caption)


def _results(game: StoredGame, rows: Sequence[EstimateRow]) -> list[Series]:
    """A line for each result from the market, and for each side from the model."""
    x, market, model = times([row.ts_ns for row in rows]), result_paths(rows, "market"), result_paths(rows, "model")
    series = []
    for colour, side in enumerate(SIDES):
        name = game.teams.name_of(side)
        series += [
            Series(name, x, market[side], "step", colour),
            Series(f"{name} (model)", x, model[side], "dash", colour),
        ]
    return [*series, Series("Draw", x, market["draw"], "step", GREY)]


def add_volatility(page: Page, game: StoredGame, paths: VolatilityPaths) -> None:
    unit = game.sport.unit.capitalize()
    every = slice(None, None, 1 + len(paths.progress) // MAX_POINTS)
    x = paths.progress[every]
    left = [
        Series(
            "Implied", x, paths.remaining[every], colour=0, band=_band(paths.remaining, paths.remaining_error, every)
        ),
        Series("Pre-game decay", x, paths.decay[every], "dash", 1),
    ]
    caption = "How far the market thinks the margin can still move, against its opening view with only time passing."
    if paths.from_rates:
        curves = constant_rate_curves(paths.left[every])
        left = [Series(f"{goals} a match", x, curve, "guide", GREY) for goals, curve in curves.items()] + left
        caption += f" Grey curves: a constant 1 to {len(curves)} {game.sport.unit} a match."
    page.chart(along_the_game(game, left, unit), "Volatility still to come", caption, "half")
    whole = [
        Series("Implied", x, paths.implied[every], band=_band(paths.implied, paths.error, every)),
        Series("Realised so far", x, paths.realised[every], "dash", 2),
    ]
    caption = (
        "Both on the scale of a whole game, implied with one standard error. Realised is how far the expected margin "
        "has moved as the game went on."
    )
    page.chart(along_the_game(game, _drawn(whole), unit), "Implied against realised", caption, "half")


def add_rates(page: Page, game: StoredGame) -> None:
    """Nothing, for a game whose prices were not read as scoring rates."""
    rows, progress = course_of(game.estimates, game.sport, game.game_states)
    every, series = slice(None, None, 1 + len(rows) // MAX_POINTS), []
    for side in SIDES:
        rate, error = column(rows, f"rate_{side}"), column(rows, f"rate_{side}_se")
        style: Style = "line" if side == "home" else "dash"
        series.append(
            Series(game.teams.name_of(side), progress[every], rate[every], style, band=_band(rate, error, every))
        )
    if series := _drawn(series):
        unit, caption = game.sport.unit.capitalize(), "What the prices imply for each side, with one standard error."
        page.chart(along_the_game(game, series, unit), f"{unit} still to come", caption)


def add_serves(page: Page, game: StoredGame) -> None:
    """Nothing, for a game whose prices were not read as serve strengths."""
    rows, progress = course_of(game.estimates, game.sport, game.game_states)
    every = slice(None, None, 1 + len(rows) // MAX_POINTS)
    series = [
        Series(game.teams.name_of(side), progress[every], 100 * column(rows, f"serve_{side}")[every], "line", colour)
        for colour, side in enumerate(SIDES)
    ]
    if series := _drawn(series):
        caption = "Each player's chance of winning a point on serve from then on, as the prices imply it."
        page.chart(along_the_game(game, series, "Service points won, %"), "Implied serve strength", caption)


def along_the_game(game: StoredGame, series: Sequence[Series], y_title: str, *, marked: bool = True) -> Chart:
    """A chart of series whose x is progress. It is shown as minutes played, or with no clock by the sport's marks."""
    sport = game.sport
    scale = sport.regulation_s / 60 if sport.has_clock else 100
    moments = [moment for moment in game.moments if marked and moment.progress is not None]
    chart = line(
        [replace(one, x=np.asarray(one.x) * scale) for one in series],
        x_title="Minutes played" if sport.has_clock else sport.axis_title,
        y_title=y_title,
        marks=[Mark((moment.progress or 0.0) * scale, moment.incident.label) for moment in moments],
    )
    if not sport.has_clock:
        ticks = [(share * scale, label) for share, label in sport.axis_ticks]
        marked_axis = {"tickvals": [x for x, _ in ticks], "ticktext": [label for _, label in ticks]} if ticks else {}
        chart["layout"]["xaxis"] |= {"ticksuffix": "%", "hoverformat": ".0f", **marked_axis}
    return chart


def volatility_summary(paths: VolatilityPaths, sport: Sport) -> str:
    realised = last_known(paths.realised)
    parts = [f"{paths.opening:.2f} implied at the start", f"{np.nanmedian(paths.implied):.2f} implied in play (median)"]
    parts += [] if realised is None else [f"{realised:.2f} realised"]
    return f"Volatility of the margin over a whole game, in {sport.unit}: {', '.join(parts)}."


def last_known(values: Array) -> float | None:
    known = values[np.isfinite(values)]
    return float(known[-1]) if len(known) else None


def _signal_marks(game: StoredGame, rows: Sequence[EstimateRow]) -> list[Series]:
    """Staked signals, placed on the home side's line."""
    known = [row for row in rows if row.market_home is not None]
    firsts: dict[Any, SignalRow] = {}
    for signal in game.signals:
        if signal.stake > 0 and signal.ts_ns >= known[0].ts_ns:
            minute = signal.ts_ns // MINUTE_NS
            firsts.setdefault((minute, signal.venue, signal.market, signal.selection, signal.line), signal)
    at = [signal.ts_ns for signal in firsts.values()]
    height = column(known, "market_home")[np.searchsorted([row.ts_ns for row in known], at, side="right") - 1]
    notes = [f"{bet_name(s, game.teams)} at {s.odds:.2f}\nedge {percent(s.edge)}, {s.ground}" for s in firsts.values()]
    return [Series("Staked signal", times(at), height, "rings", 2, notes=notes)]


def _band(values: Array, errors: Array, every: slice) -> tuple[Array, Array]:
    return np.maximum(values - errors, 0)[every], (values + errors)[every]


def _drawn(series: Sequence[Series]) -> list[Series]:
    return [one for one in series if np.isfinite(one.y).any()]


def _thinned(rows: list[T]) -> list[T]:
    return rows[:: -(1 + len(rows) // MAX_POINTS)][::-1]
