"""A price path split into noise and jumps, as tables and as a page."""

from collections.abc import Sequence
from math import log
from typing import Any, Final, TypeAlias

import numpy as np

from models.events import SECOND_NS
from models.timeline import Moment
from models.times import to_iso
from models.volatility.analysis import Analysis, Comparison
from models.volatility.comparison import CLEAR_FACTOR
from models.volatility.realised import realised_volatility
from models.volatility.sampler import MAX_R_HAT, MIN_EFFECTIVE
from models.volatility.series import PriceSeries
from tracker.reports.charts import Mark, Series, line, times
from tracker.reports.game_paths import add_volatility
from tracker.reports.page import Page
from tracker.reports.stored import StoredGame
from tracker.reports.wording import Figures, bounds, count

PARAMETER_COLUMNS: Final = ("parameter", "estimate", "low", "high", "r_hat", "effective_draws")
JUMP_COLUMNS: Final = ("ts", "from", "to", "jump_probability", "event")
_EVENT_WITHIN_NS: Final = 120 * SECOND_NS  # of either end of a step: prices and scores come from different feeds
_REALISED_STEPS: Final = 20

Table: TypeAlias = tuple[Sequence[str], list[tuple[object, ...]]]


def stamp(series: PriceSeries, ts_ns: int) -> str:
    return to_iso(ts_ns) if series.dated else f"{ts_ns / SECOND_NS:.15g}"


def parameter_rows(analysis: Analysis) -> list[tuple[object, ...]]:
    """Each estimate with its 95% interval. Geometric Brownian motion is always fitted, for comparison."""
    gbm = analysis.gbm
    estimates = analysis.fit.estimates if analysis.fit else {}
    rows = [(name, *_short(e[:3]), round(e.r_hat, 3), round(e.effective)) for name, e in estimates.items()]
    return [
        *rows,
        ("gbm_drift", *_short(gbm.drift), None, None),
        ("gbm_growth", *_short([gbm.growth]), None, None, None, None),
        ("gbm_volatility", *_short(gbm.volatility), None, None),
    ]


def support_table(comparison: Comparison) -> Table:
    """A row for each model: how well it accounts for the series."""
    rows: list[tuple[object, ...]] = []
    for model, support in comparison.supports.items():
        fit = comparison.analyses[model].fit
        converged = "yes" if fit and not fit.unsettled else "no"
        figures = (round(support.log_likelihood, 1), round(support.log_bayes_factor, 1), round(support.probability, 3))
        rows.append((model, *figures, converged, "yes" if model == comparison.chosen else "no"))
    return ("model", "log_likelihood", "log_bayes_factor", "probability", "converged", "chosen"), rows


def side_by_side(comparison: Comparison) -> Table:
    """A row for each parameter and a column for each model, empty where the model lacks it."""
    fits = [analysis.fit.estimates for analysis in comparison.analyses.values() if analysis.fit]
    names = dict.fromkeys(name for estimates in fits for name in estimates)
    rows: list[tuple[object, ...]] = [
        (name, *(_short([estimates[name].value])[0] if name in estimates else None for estimates in fits))
        for name in names
    ]
    rows.append(("likely_jumps", *(len(analysis.likely_jumps()) for analysis in comparison.analyses.values())))
    return ("parameter", *comparison.analyses), rows


def choice(comparison: Comparison) -> str:
    """Which model to use, and how sure that is."""
    chosen, supports = comparison.chosen, comparison.supports
    floor = supports[chosen].log_bayes_factor - log(CLEAR_FACTOR)
    rivals = [model.upper() for model, one in supports.items() if model != chosen and one.log_bayes_factor > floor]
    text = f"Use {chosen.upper()}: it is over {CLEAR_FACTOR:g} times as likely as any other model."
    if close := " or ".join(rivals):
        text = f"Use {chosen.upper()}: no simpler model fits, and the series can't tell it from {close}."
    if unsettled := [model.upper() for model, one in comparison.analyses.items() if one.fit and one.fit.unsettled]:
        text += f" The figures are rough for {' and '.join(unsettled)}, which did not converge: raise --draws."
    return text


def jump_rows(analysis: Analysis, events: Sequence[Moment]) -> list[tuple[object, ...]]:
    """The steps that more likely than not hold a jump, each with the game's events around it."""
    series, rows = analysis.series, []
    for step in analysis.likely_jumps():
        start, end = series.ts_ns[step : step + 2].tolist()
        near = [event for event in events if start - _EVENT_WITHIN_NS <= event.ts_ns <= end + _EVENT_WITHIN_NS]
        what = ", ".join(
            f"goal, {event.incident.label}" if event.incident.kind == "goal" else event.incident.label for event in near
        )
        chance = round(float(analysis.jump_probability[step]), 3)
        rows.append((stamp(series, end), *_short(series.values[step : step + 2], 6), chance, what))
    return list(rows)


def description(analysis: Analysis, model: str) -> str:
    series, returns = analysis.series, analysis.returns
    step = f", usually {round(series.step_s, 3 if series.step_s < 10 else 0):,g} s apart" if series.dated else ""
    still = len(returns.raw) - len(returns.moves)
    what = "log price" if series.kind == "price" else "log odds"
    text = (
        f"{model.upper()} on {len(returns.raw):,} changes in {what}{step}. Estimates are per step, with 95% intervals."
    )
    if still and analysis.fit:
        text += f" The price stood still in {count(still, 'step')}; {model.upper()}'s parameters describe the others."
    return text


def doubt(analysis: Analysis) -> str | None:
    """What to tell the user of a fit that has not converged."""
    if not analysis.fit or not (names := analysis.fit.unsettled):
        return None
    estimates = analysis.fit.estimates.values()
    return (
        f"the fit has not converged for {', '.join(names)}: R-hat reaches {max(e.r_hat for e in estimates):.2f} "
        f"(at most {MAX_R_HAT} is needed) and effective draws fall to {min(e.effective for e in estimates):.0f} "
        f"(at least {MIN_EFFECTIVE}). Don't rely on it; give --draws above {analysis.fit.draws}, or a simpler --model"
    )


def volatility_page(
    analysis: Analysis, model: str, title: str, game: StoredGame | None = None, comparison: Comparison | None = None
) -> Page:
    series, events = analysis.series, game.moments if game else []
    page = Page(title, description(analysis, model))
    if message := doubt(analysis):
        page.warning(f"{message[0].upper()}{message[1:]}.")
    page.figures(_figures(analysis))
    if comparison:
        _add_comparison(page, comparison)
    x = _axis(series, series.ts_ns)
    marks = [Mark(_axis(series, event.ts_ns), event.incident.label) for event in events]
    jumps = np.array(analysis.likely_jumps(), dtype=np.intp) + 1
    path = [Series(series.kind.title(), x, series.values)]
    if len(jumps):
        path.append(Series("Likely jump", x[jumps], series.values[jumps], "rings"))
    page.chart(line(path, y_format=".0%" if series.kind == "probability" else "", marks=marks), "The path")

    realised = realised_volatility(
        np.arange(len(x)), [0, *analysis.returns.scaled.cumsum()], step=1, window=_REALISED_STEPS
    )
    paths = [
        Series("Fitted", x[1:], analysis.volatility, band=(analysis.low, analysis.high)),
        Series(f"Realised over {_REALISED_STEPS} steps", x[1:], realised[1], "dash"),
    ]
    caption = "Per step. The fitted path, with its 95% band, leaves jumps out; realised volatility has them in."
    page.chart(line(paths, marks=marks), "Volatility", caption)
    if model not in ("gbm", "sv"):
        chances = Series("Jump", x, [*analysis.jump_probability, 0.0], "area", 1)
        page.chart(line([chances], y_format=".0%", y_range=(0, 1.02), marks=marks), "Chance of a jump in each step")
    if game and (against := game.volatility):
        add_volatility(page, game, against)
    if not game and series.kind == "price":
        _add_future(page, analysis)
    if rows := jump_rows(analysis, events):
        page.heading("Likely jumps")
        page.table(JUMP_COLUMNS[: None if game else -1], (row[: None if game else -1] for row in rows))
    page.heading("Parameters")
    page.table(PARAMETER_COLUMNS, parameter_rows(analysis))
    return page


def _figures(analysis: Analysis) -> Figures:
    constant = analysis.gbm.volatility
    figures: Figures = {"Volatility per step": (f"{constant.value:.3g}", bounds(constant, ".3g"))}
    if fit := analysis.fit:
        if share := fit.estimates.get("jump_share"):
            figures["Variance from jumps"] = (f"{share.value:.0%}", f"{share.low:.0%} to {share.high:.0%}")
            figures["Likely jumps"] = (str(len(analysis.likely_jumps())), "steps with a chance over a half")
        worst = max(estimate.r_hat for estimate in fit.estimates.values())
        figures["Converged"] = ("No" if fit.unsettled else "Yes", f"R-hat at most {worst:.3f}")
    return figures


def _add_comparison(page: Page, comparison: Comparison) -> None:
    page.heading("The four models")
    page.text(choice(comparison))
    page.table(*support_table(comparison))
    page.table(*side_by_side(comparison))
    paths = [
        Series(model.upper(), _axis(one.series, one.series.ts_ns[1:]), one.volatility)
        for model, one in comparison.analyses.items()
    ]
    page.chart(line(paths), "Volatility by model", "Per step, jumps left out. SV has none, so it swells around them.")
    page.heading(f"The chosen model: {comparison.chosen.upper()}")


def _add_future(page: Page, analysis: Analysis) -> None:
    steps = min(len(analysis.volatility) // 4, 250)
    prices = analysis.series.values[-1] * np.exp(analysis.gbm.paths(steps))
    low, middle, high = np.quantile(prices, (0.05, 0.5, 0.95), axis=0)
    ahead = np.arange(steps + 1)
    fan = [Series("Median, and 90% of paths", ahead, middle, band=(low, high))]
    fan += [Series(f"Path {i + 1}", ahead, prices[i], "dash") for i in range(3)]
    caption = "Simulated from the last price with a constant drift and volatility, and no jumps."
    page.chart(line(fan, x_title="Steps ahead"), "Geometric Brownian motion", caption)


def _axis(series: PriceSeries, ts_ns: Any) -> Any:
    return times(ts_ns) if series.dated else ts_ns / SECOND_NS


def _short(values: Any, digits: int = 4) -> list[float]:
    return [float(f"{value:.{digits}g}") for value in values]
