"""Tipsters' results as tables and as a page."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from math import isfinite
from typing import Final, NamedTuple

import numpy as np

from models.scoring import Interval
from models.tipsters.combiners import COMBINERS
from models.tipsters.forecasters import Standing
from models.tipsters.screen import MIN_TIPS, SIGNS, Assessment, Finding, Rules
from models.tipsters.tips import Tips
from models.tipsters.trial import FAVOURITE, Trial, pick_games
from tracker.reports.charts import GREY, Series, line
from tracker.reports.page import Page
from tracker.reports.wording import GENERATED_NOTE, count

_PROMISES: Final = {
    "holm": "The chance that luck alone gets anyone kept or inverted is at most {:.3g}%.",
    "fdr": "On average at most {:.3g}% of those kept or inverted are only lucky.",
    "none": "With no correction, up to {:.3g}% of those with no skill are kept or inverted.",
}


class Sheet(NamedTuple):
    columns: tuple[str, ...]
    rows: list[tuple[object, ...]]

    def only(self, *names: str) -> "Sheet":
        return Sheet(names, [tuple(row[self.columns.index(name)] for name in names) for row in self.rows])


def tipster_sheet(assessments: Sequence[Assessment]) -> Sheet:
    figures = Assessment._fields[3:]
    rows = [(a.tipster, a.finding.verdict, a.tips, *map(_rounded, a[3:]), *_p_values(a.finding)) for a in assessments]
    return Sheet(("tipster", "verdict", "tips", *figures, *Finding._fields[1:]), list(rows))


def combiner_sheet(trial: Trial, *, idle: bool = True) -> Sheet:
    """`idle` keeps the rows of combiners that made no pick."""
    rows = [
        (r.combiner, "yes" if r.filtered else "no", r.picks, *map(_rounded, r[3:6]), *_ends(r.roi))
        for r in trial.results
        if idle or r.picks
    ]
    return Sheet(
        ("combiner", "filter", "picks", "accuracy", "precision", "recall", "return", "low", "high"), list(rows)
    )


def upcoming_sheet(tips: Tips, rules: Rules) -> Sheet:
    """Picks after the filter, for the games with no winner that are no earlier than the last one settled."""
    games = (tips.winner == 0) & (tips.day >= tips.day[tips.winner != 0].max())
    columns = ("date", "game", "favourite", *COMBINERS)
    if not games.any():
        return Sheet(columns, [])
    picks = pick_games(tips, games, rules)
    sides = np.array([picks[FAVOURITE], *(picks[name, True] for name in COMBINERS)], dtype=np.intp).T
    rows = [
        (date.fromordinal(tips.day[game]).isoformat(), tips.games[game], *(("", "home", "away")[side] for side in row))
        for game, row in zip(np.flatnonzero(games), sides, strict=True)
    ]
    return Sheet(columns, list(rows))


def standing_sheet(standings: Sequence[Standing]) -> Sheet:
    columns = ("tipster", "verdict", "games", "tips", "log_loss", "brier", "gain", "low", "high", *Finding._fields[1:])
    rows = [
        (
            s.forecaster,
            s.finding.verdict,
            s.games,
            s.tips,
            *map(_rounded, s[4:6]),
            *_ends(s.gain),
            *_p_values(s.finding),
        )
        for s in standings
    ]
    return Sheet(columns, list(rows))


def verdicts(found: Sequence[Finding], rules: Rules) -> str:
    tally = Counter(finding.verdict for finding in found)
    text = f"Of {count(len(found), 'forecaster')}: keep {tally['keep']}, invert {tally['invert']}, drop {tally['drop']}"
    if untested := sum(finding.p_corrected is None for finding in found):
        text += f" ({untested} untested, with under {MIN_TIPS} tips)"
    return f"{text}. {_PROMISES[rules.correction].format(100 * rules.alpha)}"


def trial_note(tips: Tips, trial: Trial) -> str:
    first = date.fromordinal(tips.day[trial.games].min())
    return (
        f"Combiners on {trial.games.sum():,} games from {first}, with filter and combiner fitted on earlier days only. "
        "Precision and recall are for home wins. The return is at the quoted odds, with its 95% interval."
    ) + ("" if _filter_kept_any(trial) else " The filter kept nobody, so nothing was picked with it.")


def tipsters_page(title: str, tips: Tips, assessments: Sequence[Assessment], rules: Rules, trial: Trial | None) -> Page:
    page = Page(title, verdicts([row.finding for row in assessments], rules))
    series = []
    for verdict, colour in zip(SIGNS, (0, 1, GREY), strict=True):
        if own := [row for row in assessments if row.finding.verdict == verdict and row.tips >= MIN_TIPS]:
            x, y = [100 * (row.strike_rate - row.market_rate) for row in own], [row.quoted_return for row in own]
            notes = [f"{row.tipster}\n{row.tips:,} tips" for row in own]
            series.append(
                Series(verdict.title(), x, y, "rings" if verdict == "invert" else "dots", colour, notes=notes)
            )
    chart = line(series, x_title="Strike rate above the market's, in points", y_title="Return", y_format="+.0%")
    page.chart(chart, "Tipsters", "One unit on every tip at the quoted odds, over the whole file.")
    page.table(*tipster_sheet(assessments))
    if trial:
        page.heading("Combiners")
        page.text(trial_note(tips, trial))
        played = np.arange(1, trial.games.sum() + 1)
        sides = (False, True) if _filter_kept_any(trial) else (False,)
        for filtered in sides:
            curves = [Series(combiner, played, trial.profits[combiner, filtered].cumsum()) for combiner in COMBINERS]
            name = f"Profit {'with' if filtered else 'without'} the filter"
            curves.append(Series("favourite", played, trial.profits[FAVOURITE].cumsum(), "dash", GREY))
            page.chart(
                line(curves, x_title="Games", y_title="Units"),
                name,
                "One unit on each pick.",
                "half" if sides[-1] else "full",
            )
        page.table(*combiner_sheet(trial, idle=False))
    return page


def standings_page(standings: Sequence[Standing], rules: Rules, *, generated: bool = False) -> Page:
    page = Page("Forecasters in the history", verdicts([row.finding for row in standings], rules))
    if generated:
        page.warning(GENERATED_NOTE)
    gain, low, high = zip(
        *(row.gain if isfinite(row.gain.low) else [row.gain.value] * 3 for row in standings), strict=True
    )
    chart = line([Series("Gain", [row.forecaster for row in standings], gain, "bars", band=(low, high))])
    page.chart(
        chart, "Gain on the market", "The consensus' log loss less the forecaster's, with 95% intervals by game."
    )
    page.table(*standing_sheet(standings))
    return page


def _filter_kept_any(trial: Trial) -> bool:
    return any(result.filtered and result.picks for result in trial.results)


def _rounded(value: float | None) -> float | None:
    return round(value, 4) + 0.0 if value is not None and isfinite(value) else None


def _ends(interval: Interval | None) -> list[float | None]:
    return [_rounded(value) for value in interval or (None, None, None)]


def _p_values(finding: Finding) -> list[float | None]:
    return [None if p is None else float(f"{p:.3g}") for p in finding[1:]]
