"""Fitting margin predictors, and scoring them beside the bookmaker's line."""

from collections.abc import Sequence
from functools import cached_property
from typing import Final

import numpy as np

from models.errors import InputError, NoEstimate
from models.outcomes import Array
from models.prematch.games import Games, Mask, day_text
from models.prematch.margin import MIN_GAMES, Predictor, Sample, Search
from models.prematch.ratings import ABSENT_DAYS, LAST_DAY, centred_elo, rate
from models.prematch.saved_margin import SavedMargin, default_margin
from models.scoring import bootstrap_interval
from models.sports import SPORTS
from tracker.fitting.prematch.findings import Figure, Findings, Section

_MEASURES: Final = ("error", "against line", "line accuracy")


class MarginTest:
    """Every objective with every way of removing the overround, on the same games."""

    def __init__(
        self, games: Games, label: str, objectives: Sequence[str], methods: Sequence[str], *,
        from_round: int = 1, first: int | None = None,
    ) -> None:  # fmt: skip
        if games.three_way:
            raise InputError(
                f"a margin predictor needs a sport with no draw price, such as afl, nfl or nba, not {label}"
            )
        self.games, self.label = games, label
        if np.count_nonzero(self.games.odds[:, 0] > 1) < MIN_GAMES:
            raise NoEstimate(f"a margin predictor needs at least {MIN_GAMES} games with a moneyline; {label} has fewer")
        self.ratings = rate(self.games)
        self.samples = {method: Sample.of(self.games, self.ratings, method) for method in methods}
        self.sample = self.samples[methods[0]]
        self.rows: Mask = (self.sample.round >= from_round) & (self.sample.season >= (first or 0))
        self.fitted: dict[tuple[str, str], Predictor] = {}
        self.walked: dict[tuple[str, str], Array] = {}
        self.refusals: list[str] = []
        for method, sample in self.samples.items():
            search = Search(sample, self.rows)
            for objective in objectives:
                try:
                    self.fitted[objective, method] = search.best(objective)
                    self.walked[objective, method] = search.walk_forward(sample, objective)
                except NoEstimate as error:
                    self.refusals.append(str(error))
        if not self.fitted:
            raise NoEstimate(self.refusals[0])
        if (np.ptp(self.sample.log_odds[self.rows]), np.ptp(self.sample.margin[self.rows])).count(0):
            raise NoEstimate(f"the odds or the margins of {label} never vary, so no predictor can be fitted")

    def saved(self) -> SavedMargin:
        """The first predictor, with the teams' current ratings."""
        (objective, method), predictor = next(iter(self.fitted.items()))
        latest, days = self.ratings.latest, self.sample.day[self.rows]
        current = latest[:, LAST_DAY] >= self.games.day[-1] - ABSENT_DAYS
        ratings = zip(self.ratings.teams[current, 1].tolist(), centred_elo(latest[current]).tolist(), strict=True)
        return SavedMargin(
            sport=self.games.sport, scale=predictor.scale, power=predictor.power, objective=objective, overround=method,
            first_day=int(days[0]), last_day=int(self.games.day[-1]), ratings=dict(ratings),
        )  # fmt: skip

    def findings(self) -> Findings:
        days = self.sample.day[self.rows]
        title = (
            f"Margin predictors for {self.label}: {len(days):,} games, {day_text(days[0])} to {day_text(days[-1])}. "
            "Errors are mean absolute errors in points. Brackets are 95% intervals."
        )
        sections = {"in_sample": self._in_sample()}
        verdict = [f"Not fitted: {refusal}." for refusal in dict.fromkeys(self.refusals)]
        if self.tested.any():
            sections["walk_forward"] = self._walk_forward()
            verdict += self._verdict()
        else:
            verdict.append("There is no later season to test on, so these figures are all in sample.")
        return Findings(title, sections, verdict)

    @cached_property
    def tested(self) -> Mask:
        """The games that every predictor was tested on; if any have a line, only those."""
        walked = [~np.isnan(margins) for margins in self.walked.values()]
        rows = self.rows & np.logical_and.reduce([known for known in walked if known.any()] or walked)
        lined = rows & ~np.isnan(self.sample.line)
        tested: Mask = lined if lined.any() else rows
        return tested

    def _plain(self) -> dict[tuple[str, str], Predictor]:
        """The predictor that needs no fitting, which is the one used live until another is saved."""
        if self.games.sport not in SPORTS:
            return {}
        plain = Predictor(default_margin(self.games.sport).scale)
        return {(f"{plain.scale:.3g} × log odds", method): plain for method in self.samples}

    def _in_sample(self) -> Section:
        rows: list[list[object]] = []
        for (name, method), predictor in (self.fitted | self._plain()).items():
            scores = self._scores(self.samples[method].predict(predictor), self.rows, intervals=False)
            rows.append([name, method, Figure(predictor.scale, ".2f"), Figure(predictor.power, ".2f"), *scores])
        note = "Against line is the error less the bookmaker's line's, on the games that have one."
        return Section("In sample", ("predictor", "overround", "k·λ₁", "λ₂", *_MEASURES), rows, note)

    def _walk_forward(self) -> Section:
        plain = {key: self.samples[key[1]].predict(predictor) for key, predictor in self._plain().items()}
        predictions = self.walked | plain | {("bookmaker's line", ""): self.sample.line}
        rows: list[list[object]] = [[*key, *self._scores(margins, self.tested)] for key, margins in predictions.items()]
        rows[-1][3] = None
        note = f"{self.tested.sum():,} games, each season predicted from the seasons before it."
        return Section("Walk forward", ("predictor", "overround", *_MEASURES), rows, note)

    def _scores(self, predicted: Array, rows: Mask, *, intervals: bool = True) -> list[Figure]:
        sample = self.sample
        error = abs(predicted - sample.margin)
        gap = error - abs(sample.line - sample.margin)
        measures = ((error, ".2f", False), (gap, "+.2f", intervals), (sample.covered(predicted), ".1%", intervals))
        figures = []
        for values, style, with_interval in measures:
            known = values[rows & ~np.isnan(values + predicted)]
            amount = None if not len(known) else bootstrap_interval(known) if with_interval else float(known.mean())
            figures.append(Figure(amount, style))
        return figures

    def _verdict(self) -> list[str]:
        calls = [self.sample.covered(margins)[self.tested] for margins in self.walked.values()]
        calls = [known for side in calls if len(known := side[~np.isnan(side)]) >= MIN_GAMES]
        if not calls:
            return []
        winners = sum(side.mean() - 1.96 * 0.5 / len(side) ** 0.5 > 1 / 1.91 for side in calls)
        hurdle = "the 52.4% line accuracy that odds of 1.91 need"
        if not winners:
            return [f"No edge: walking forward, no predictor is beyond chance above {hurdle}."]
        return [f"{winners} of {len(calls)} predictors are above {hurdle}. Are the lines older than the moneylines?"]
