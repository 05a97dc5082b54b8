"""Hubáček and Šír's Table 3 on imported games: profit and accuracy by γ, with and without odds as a feature."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from models.errors import NoEstimate
from models.prematch.betting import BettingRecord, bet, correlation, per_unit
from models.prematch.games import day_text
from models.prematch.walk import Walk
from models.scoring import Interval
from tracker.fitting.prematch.findings import Figure, Findings, Section

ALLOCATORS: Final = ("sharpe", "uniform")


class Published(NamedTuple):
    """In %, on the NBA of 2006 to 2014."""

    sharpe: float
    uniform: float
    accuracy: float


PUBLISHED: Final = {  # by whether the model saw the odds, and γ
    (False, 0.0): Published(0.38, -5.12, 67.62),
    (False, 0.2): Published(1.05, -3.31, 67.47),
    (False, 0.4): Published(1.74, -1.73, 67.15),
    (False, 0.6): Published(1.32, -0.61, 66.19),
    (False, 0.8): Published(1.10, -0.39, 64.93),
    (True, 0.0): Published(-0.12, -3.83, 68.80),
    (True, 0.2): Published(0.72, -2.50, 68.37),
    (True, 0.4): Published(1.49, -1.30, 67.48),
    (True, 0.6): Published(1.02, -1.15, 66.55),
    (True, 0.8): Published(1.00, -0.45, 65.19),
}


def decorrelation_findings(runs: Sequence[Walk], label: str) -> Findings:
    """`runs` walk the same games with different seeds. As in the paper, each model's own output sets its stakes."""
    first = runs[0]
    if not first.priced:
        raise NoEstimate(f"too few games of {label} have odds, so there is no market to decorrelate from")
    games, market = first.data.games.where(first.tested), first.data.market[first.tested]
    sections = {
        name: Section(f"Return with {name} stakes", ("model", "gamma", "return", "se", "paper"), [])
        for name in ALLOCATORS
    }
    sections["accuracy"] = Section("Accuracy", ("model", "gamma", "accuracy", "paper", "correlation with market"), [])
    gains: list[Interval | None] = []
    for recipe, gamma in first.forecasts:
        forecasts = [run.forecasts[recipe, gamma].at_close[run.tested] for run in runs]
        paper = PUBLISHED.get((recipe.with_odds, gamma))
        for allocator in ALLOCATORS:
            gain, error = _pooled(
                [bet(allocator, chances, games.odds, games.result, games.day) for chances in forecasts]
            )
            gains.append(gain)
            figures = Figure(gain, "+.2%"), Figure(error, ".2%"), _published(paper, allocator, "+.2%")
            sections[allocator].rows.append([str(recipe), gamma, *figures])
        accuracy = float(np.mean([chances.argmax(axis=1) == games.result for chances in forecasts]))
        closeness = float(np.mean([correlation(chances, market) for chances in forecasts]))
        figures = Figure(accuracy, ".2%"), _published(paper, "accuracy", ".2%"), Figure(closeness, ".3f")
        sections["accuracy"].rows.append([str(recipe), gamma, *figures])
    title = (
        f"Hubáček and Šír's Table 3 on {label}: {len(games):,} games from {day_text(games.day[0])} to "
        f"{day_text(games.day[-1])}, at real odds. Brackets are 95% intervals over days. The paper's figures are for "
        "its network on the NBA of 2006 to 2014."
    )
    if len(runs) > 1:
        title += f" Ours are the mean of {len(runs)} training runs; se is over runs, and leaves out the games' luck."
    above, below = sum(bool(g and g.low > 0) for g in gains), sum(bool(g and g.high < 0) for g in gains)
    verdict = [
        f"The market calls {(market.argmax(axis=1) == games.result).mean():.1%} of these games right, with a margin "
        f"of {(1 / games.odds).sum(axis=1).mean() - 1:.1%}.",
        f"Of {len(gains)} returns, {above} are above zero beyond chance and {below} below. One in 40 would be above "
        "by luck alone.",
    ]
    return Findings(title, sections, verdict)


def _published(paper: Published | None, name: str, style: str) -> Figure:
    return Figure(getattr(paper, name) / 100 if paper else None, style)


def _pooled(records: Sequence[BettingRecord]) -> tuple[Interval | None, float | None]:
    """The return of all the runs together, and its standard error over runs."""
    profit, staked = np.array([record.profit for record in records]), np.array([record.staked for record in records])
    gain = per_unit(profit.sum(axis=0), staked.sum(axis=0))
    if len(records) < 2 or not staked.any(axis=1).all():
        return gain, None
    return gain, float(np.std(profit.sum(axis=1) / staked.sum(axis=1), ddof=1) / len(records) ** 0.5)
