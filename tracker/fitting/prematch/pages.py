"""Backtests as pages with charts."""

import numpy as np

from models import scoring
from models.prematch.betting import UNIT
from models.prematch.games import Whole
from models.times import DAY_NS
from tracker.fitting.prematch.backtest import Backtest
from tracker.fitting.prematch.findings import Findings
from tracker.fitting.prematch.margins import MarginTest
from tracker.reports import charts
from tracker.reports.charts import Series
from tracker.reports.page import Page


def backtest_page(test: Backtest, findings: Findings) -> Page:
    page = _opening(f"Backtest: {test.label}", findings)
    findings.add_to(page, "returns")
    if test.walk.priced:
        _bankrolls(page, test)
    findings.add_to(page, "scores")
    _calibration(page, test)
    findings.add_to(page, "agreement", "models", "confusion", "gamma")
    if test.walk.priced:
        _sweep(page, test)
    findings.add_to(page, "seasons")
    return page


def margin_page(test: MarginTest, findings: Findings) -> Page:
    page = _opening(f"Margin predictors: {test.label}", findings)
    findings.add_to(page, "walk_forward")
    sample = test.sample
    rows = test.tested & ~np.isnan(sample.line)
    if rows.any():
        method = next(iter(test.samples))
        series = [
            Series(objective, _dates(sample.day[rows]), np.nancumsum(sample.covered(margins)[rows] * 2 - 1))
            for (objective, overround), margins in test.walked.items()
            if overround == method
        ]
        page.chart(charts.line(series, y_title="Right less wrong"), "Calls against the line", f"With {method} odds.")
    findings.add_to(page, "in_sample")
    return page


def tables_page(title: str, findings: Findings) -> Page:
    page = _opening(title, findings)
    findings.add_to(page, *findings.sections)
    return page


def _opening(title: str, findings: Findings) -> Page:
    page = Page(title, findings.title)
    for sentence in findings.verdict:
        page.text(sentence)
    return page


def _bankrolls(page: Page, test: Backtest) -> None:
    days = next(iter(test.records.values())).day
    dates = _dates(np.concatenate((days[:1] - 1, days)))
    paths = {name: record.bankroll for name, record in test.records.items()}
    caption = f"At real odds, from 1. Uniform, Sharpe and greedy stake {UNIT:.0%} a day. A line stops at a thousandth."
    curves = {name: (dates, np.where(np.minimum.accumulate(path) < 1e-3, np.nan, path)) for name, path in paths.items()}
    page.chart(charts.bankroll(curves, log=True), "Bankroll", caption, "half")
    falls = {name: (dates, scoring.drawdown(path)) for name, path in paths.items()}
    page.chart(charts.drawdown(falls), "Drawdown", width="half")


def _calibration(page: Page, test: Backtest) -> None:
    forecasters = {"Model": test.model} | ({"Market": test.market} if test.walk.priced else {})
    outcomes = ("Home win", "Draw", "Away win") if test.games.three_way else ("Home win",)
    for place, outcome in enumerate(outcomes):
        bins = {name: scoring.reliability(p[:, place], test.result == place) for name, p in forecasters.items()}
        page.chart(
            charts.calibration(bins), f"Calibration: {outcome.lower()}", width="third" if len(outcomes) > 1 else "half"
        )


def _sweep(page: Page, test: Backtest) -> None:
    recipes = list(dict.fromkeys(recipe for recipe, _ in test.sweep))
    for allocator in ("sharpe", "uniform"):
        series = []
        for recipe in recipes:
            gains = {gamma: by_name[allocator] for (one, gamma), by_name in test.sweep.items() if one == recipe}
            value, low, high = np.array([gain or (np.nan,) * 3 for gain in gains.values()]).T
            band = (low, high) if len(recipes) < 3 and np.isfinite(low).all() else None
            series.append(Series(str(recipe), list(gains), value, band=band))
        chart = charts.line(series, x_title="γ", y_title="Return", y_format="+.0%")
        page.chart(chart, f"Return by γ: {allocator}", width="half")


def _dates(days: Whole) -> object:
    return charts.times(days * DAY_NS)
