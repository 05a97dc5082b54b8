"""Charts of how a game's probabilities, volatility and scoring rates moved."""

from collections.abc import Sequence
from typing import Any, Final, TypeVar

import numpy as np

from models.events import SECOND_NS
from models.outcomes import Array
from models.rows import EstimateRow, SignalRow
from models.sports import Sport
from models.timeline import VolatilityPaths, column, constant_rate_curves, on_the_clock
from models.times import MINUTE_NS
from tracker.reports.charts import GREY, Mark, Series, line, times
from tracker.reports.page import Page
from tracker.reports.stored import StoredGame
from tracker.reports.wording import percent, pick_name

T = TypeVar("T")

MAX_POINTS: Final = 4000  # in one line; a longer one is thinned evenly
_MARGIN_NS: Final = 300 * SECOND_NS  # shown on each side of play
_CLOCK: Final = "Minutes played"


def add_probabilities(page: Page, game: StoredGame) -> None:
    began, ended = game.in_play_ns
    rows = _thinned([row for row in game.estimates if began - _MARGIN_NS <= row.ts_ns <= ended + _MARGIN_NS])
    marks = [Mark(times(moment.ts_ns), moment.label) for moment in game.moments]
    x, home = times([row.ts_ns for row in rows]), column(rows, "market_home")
    if np.isfinite(home).any():
        series = [Series("Market", x, home, "step"), Series("Model", x, column(rows, "model_home"), "dash")]
        series += [Series("Draw (market)", x, column(rows, "market_draw"), "step", GREY), *_signal_marks(game, rows)]
        title = f"{game.name_of('home')} to win"
    elif quotes := game.busiest():
        quotes = _thinned([quote for quote in quotes if quote.ts_ns >= began - _MARGIN_NS] or quotes)
        series = [Series("Market", times([quote.ts_ns for quote in quotes]), column(quotes, "probability"), "step")]
        title = f"{game.name_of(quotes[0].selection)}, {quotes[0].market} at {quotes[0].venue}"
    else:
        page.text("No sound price was recorded, so there is no probability to draw.")
        return
    caption = "The market's probability has the overround removed. The model sees the score and the clock, not prices."
    if any(row.indicative for row in rows):
        caption += " These prices are last trades, so they are only indicative."
    page.chart(line(_drawn(series), y_format=".0%", y_range=(-0.02, 1.02), marks=marks), title, caption)


def add_volatility(page: Page, game: StoredGame, paths: VolatilityPaths) -> None:
    soccer = game.sport is not None and game.sport.model == "skellam"
    unit, marks = "Goals" if soccer else "Points", _clock_marks(game)
    every = slice(None, None, 1 + len(paths.elapsed) // MAX_POINTS)
    minutes = paths.elapsed[every] / 60
    left = [
        Series("Implied", minutes, paths.remaining[every], colour=0),
        Series("Pre-game decay", minutes, paths.decay[every], "dash", 1),
    ]
    caption = "How far the market thinks the margin can still move, against its opening view with only time passing."
    if soccer:
        curves = constant_rate_curves(paths.left[every])
        left = [Series(f"{goals} a match", minutes, curve, "guide", GREY) for goals, curve in curves.items()] + left
        caption += f" Grey curves: a constant 1 to {len(curves)} goals a match."
    page.chart(line(left, x_title=_CLOCK, y_title=unit, marks=marks), "Volatility still to come", caption, "half")
    whole = [
        Series("Implied", minutes, paths.implied[every]),
        Series("Realised so far", minutes, paths.realised[every], "dash", 2),
    ]
    caption = (
        "Both on the scale of a whole game. Realised is how far the expected margin has moved from minute to minute."
    )
    page.chart(
        line(_drawn(whole), x_title=_CLOCK, y_title=unit, marks=marks), "Implied against realised", caption, "half"
    )


def add_rates(page: Page, game: StoredGame) -> None:
    rows = _thinned(on_the_clock(game.estimates))
    minutes, series = column(rows, "elapsed") / 60, []
    for side in ("home", "away"):
        rate, error = column(rows, f"rate_{side}"), column(rows, f"rate_{side}_se")
        band = (np.maximum(rate - error, 0), rate + error)
        series.append(Series(game.name_of(side), minutes, rate, "line" if side == "home" else "dash", band=band))
    if series := _drawn(series):
        chart = line(series, x_title=_CLOCK, y_title="Goals", marks=_clock_marks(game))
        page.chart(chart, "Goals still to come", "What the prices imply for each side, with one standard error.")


def volatility_summary(paths: VolatilityPaths, sport: Sport) -> str:
    unit = "goals" if sport.model == "skellam" else "points"
    realised = last_known(paths.realised)
    parts = [f"{paths.opening:.2f} implied at the start", f"{np.nanmedian(paths.implied):.2f} implied in play (median)"]
    parts += [] if realised is None else [f"{realised:.2f} realised"]
    return f"Volatility of the margin over a whole game, in {unit}: {', '.join(parts)}."


def last_known(values: Array) -> float | None:
    known = values[np.isfinite(values)]
    return float(known[-1]) if len(known) else None


def _signal_marks(game: StoredGame, rows: Sequence[EstimateRow]) -> list[Series]:
    """Staked signals, placed on the market's line."""
    known = [row for row in rows if row.market_home is not None]
    firsts: dict[Any, SignalRow] = {}
    for signal in game.signals:
        if signal.stake > 0 and signal.ts_ns >= known[0].ts_ns:
            minute = signal.ts_ns // MINUTE_NS
            firsts.setdefault((minute, signal.venue, signal.market, signal.selection, signal.line), signal)
    at = [signal.ts_ns for signal in firsts.values()]
    height = column(known, "market_home")[np.searchsorted([row.ts_ns for row in known], at, side="right") - 1]
    notes = [f"{pick_name(s, game.row)} at {s.odds:.2f}\nedge {percent(s.edge)}, {s.ground}" for s in firsts.values()]
    return [Series("Staked signal", times(at), height, "rings", 2, notes=notes)]


def _clock_marks(game: StoredGame) -> list[Mark]:
    return [Mark(moment.elapsed / 60, moment.label) for moment in game.moments if moment.elapsed is not None]


def _drawn(series: Sequence[Series]) -> list[Series]:
    return [one for one in series if np.isfinite(one.y).any()]


def _thinned(rows: list[T]) -> list[T]:
    return rows[:: -(1 + len(rows) // MAX_POINTS)][::-1]
