"""Scores and betting records for a walk forward."""

from collections.abc import Callable
from functools import cached_property
from typing import Final

import numpy as np

from models import scoring
from models.outcomes import Array
from models.prematch import betting
from models.prematch.final import earned_weight
from models.prematch.games import Whole, day_text
from models.prematch.walk import Recipe, Walk
from models.scoring import Interval, bootstrap_interval
from models.staking import ALLOCATORS
from tracker.fitting.prematch.findings import Figure, Findings, Section

PERCENT: Final = "+.1%"


def _called(chances: Array, result: Whole) -> Array:
    called: Array = 1.0 * (chances.argmax(axis=1) == result)
    return called


_SCORES: Final[dict[str, tuple[Callable[[Array, Whole], Array], str]]] = {
    "log loss": (scoring.log_loss, ".4f"),
    "Brier": (scoring.brier, ".4f"),
    "RPS": (scoring.ranked_probability_score, ".4f"),
    "accuracy": (_called, ".1%"),
}


class Backtest:
    """Everything here is on the test games only."""

    def __init__(self, walk: Walk, label: str) -> None:
        self.walk, self.label = walk, label
        self.games = walk.data.games.where(walk.tested)
        self.result = self.games.result
        self.market = walk.data.market[walk.tested]
        self.model, self.decorrelated = (walk.selected(gamma).at_close[walk.tested] for gamma in (0, walk.gamma))

    def record(self, allocator: str, *, fair: bool = False) -> betting.BettingRecord:
        """Stakes come from the calibrated model, on the sides that the decorrelated one favours."""
        odds = 1 / self.market if fair else self.games.odds
        return betting.bet(allocator, self.model, odds, self.result, self.games.day, self.decorrelated > self.market)

    @cached_property
    def records(self) -> dict[str, betting.BettingRecord]:
        return {name: self.record(name) for name in ALLOCATORS}

    @cached_property
    def returns(self) -> dict[str, Interval | None]:
        return {name: record.return_on_stakes() for name, record in self.records.items()}

    @cached_property
    def sweep(self) -> dict[tuple[Recipe, float], dict[str, Interval | None]]:
        """Hubáček and Šír's protocol, in which the decorrelated output itself sets the stakes."""
        return {
            key: {
                name: betting.bet(name, chances, self.games.odds, self.result, self.games.day).return_on_stakes()
                for name in ("sharpe", "uniform")
            }
            for key, chances in self._candidates.items()
        }

    @cached_property
    def _candidates(self) -> dict[tuple[Recipe, float], Array]:
        return {key: forecasts.at_close[self.walk.tested] for key, forecasts in self.walk.forecasts.items()}

    def findings(self, *, with_bets: bool = True) -> Findings:
        walk, games = self.walk, self.games
        sections = {"scores": self._scores()}
        if len(recipes := {recipe for recipe, _ in walk.forecasts}) > 1:
            sections["models"] = self._models()
        if with_bets:
            sections |= {"confusion": self._confusion(), "seasons": self._seasons()}
        if with_bets and walk.priced:
            sections |= {"agreement": self._agreement(), "returns": self._returns(), "gamma": self._gamma()}
        title = (
            f"{self.label}, {'the model chosen each season' if len(recipes) > 1 else walk.next_choice}: {len(games):,} "
            f"games from {day_text(games.day[0])} to {day_text(games.day[-1])}, each season forecast from the games "
            "before it. Brackets are 95% intervals."
        )
        return Findings(title, sections, self._verdict(with_bets))

    def _scores(self) -> Section:
        rows: list[list[object]] = []
        for name, (score, style) in _SCORES.items():
            ours = score(self.model, self.result)
            rows.append([name, Figure(bootstrap_interval(ours), style)])
            if self.walk.priced:
                theirs = score(self.market, self.result)
                rows[-1] += [Figure(theirs.mean(), style), Figure(bootstrap_interval(ours - theirs), f"+{style}")]
        rows.append(["calibration error", Figure(scoring.calibration_error(self.model, self.result), ".2%")])
        if not self.walk.priced:
            return Section("Scores", ("measure", "model"), rows)
        rows[-1] += [Figure(scoring.calibration_error(self.market, self.result), ".2%"), None]
        rows.append(
            ["correlation with market", Figure(betting.correlation(self.model, self.market), ".3f"), None, None]
        )
        return Section("Scores", ("measure", "model", "market", "model − market"), rows)

    def _models(self) -> Section:
        rows: list[list[object]] = [
            [
                str(recipe),
                *(Figure(score(chances, self.result).mean(), style) for score, style in _SCORES.values()),
                Figure(scoring.calibration_error(chances, self.result), ".2%"),
                sum(choice == recipe for choice in self.walk.chosen.values()),
            ]
            for (recipe, gamma), chances in self._candidates.items()
            if gamma == 0
        ]
        note = "Each season's model is chosen on the seasons before it."
        return Section("Models", ("model", *_SCORES, "calibration error", "seasons chosen"), rows, note)

    def _confusion(self) -> Section:
        outcomes = ("home", "draw", "away") if self.games.three_way else ("home", "away")
        forecasters = {str(recipe): chances for (recipe, gamma), chances in self._candidates.items() if gamma == 0}
        if self.walk.priced:
            forecasters["market"] = self.market
        rows: list[list[object]] = []
        for name, chances in forecasters.items():
            for place, calls in enumerate(betting.confusion_matrix(chances, self.result).tolist()):
                right = calls[place] / sum(calls) if any(calls) else None
                rows.append([name, outcomes[place], *calls, Figure(right, ".1%")])
        columns = ("model", "result", *(f"called {outcome}" for outcome in outcomes), "called right")
        return Section(
            "Confusion matrices", columns, rows, "Games by their result and by the outcome thought likeliest."
        )

    def _seasons(self) -> Section:
        forecasts = {"model RPS": self.model} | ({"market RPS": self.market} if self.walk.priced else {})
        scores = [scoring.ranked_probability_score(chances, self.result) for chances in forecasts.values()]
        rows: list[list[object]] = []
        for season, recipe in self.walk.chosen.items():
            these = self.games.season == season
            rows.append([season, int(these.sum()), *(Figure(score[these].mean()) for score in scores), str(recipe)])
        return Section("Seasons", ("season", "games", *forecasts, "model"), rows)

    def _agreement(self) -> Section:
        split = betting.agreement(self.model, self.market, self.result)
        row: list[object] = [Figure(bootstrap_interval(games), ".1%") for games in split.values()]
        return Section("Calls", tuple(split), [row], "Both right, both wrong, only the market right, only the model.")

    def _returns(self) -> Section:
        rows: list[list[object]] = []
        for name, real in self.records.items():
            fair = self.record(name, fair=True)
            rows.append([name, real.bets, Figure(self.returns[name], PERCENT), Figure(real.worst_drawdown, ".1%")])
            rows[-1] += [Figure(fair.return_on_stakes(), PERCENT), Figure(fair.worst_drawdown, ".1%")]
        note = f"Profit per unit staked, on the sides that the model with γ = {self.walk.gamma:g} favours."
        return Section(
            "Returns", ("allocator", "bets", "real odds", "drawdown", "fair odds", "fair drawdown"), rows, note
        )

    def _gamma(self) -> Section:
        rows: list[list[object]] = [
            [
                str(recipe),
                gamma,
                Figure(_called(chances, self.result).mean(), ".1%"),
                Figure(betting.correlation(chances, self.market), ".3f"),
                *(Figure(gain, PERCENT) for gain in self.sweep[recipe, gamma].values()),
            ]
            for (recipe, gamma), chances in self._candidates.items()
        ]
        note = "Returns at real odds when each model's own output sets the stakes."
        return Section("Decorrelation", ("model", "gamma", "accuracy", "correlation", "sharpe", "uniform"), rows, note)

    def closing_line_value(self) -> Interval | None:
        games, tested = self.games, self.walk.tested
        model, decorrelated = (self.walk.selected(gamma).early[tested] for gamma in (0, self.walk.gamma))
        backed = (model * games.early > 1) & (decorrelated > self.walk.data.early_market[tested]) & (games.closing > 1)
        return betting.closing_line_value(backed, games.early, self.market)

    def _verdict(self, with_bets: bool) -> list[str]:
        if not self.walk.priced:
            return ["Too few of these games have odds to compare the model with a market, or to bet. Its weight is 0."]
        lines = [self._profit_verdict()] if with_bets else []
        if with_bets and (value := self.closing_line_value()):
            lines.append(f"Closing-line value of its bets at the early odds: {Figure(value, PERCENT)}.")
        if early := int(np.isnan(self.games.closing[:, 0]).sum()):
            lines.append(f"{early:,} of these games have odds only from before the close, which are easier to beat.")
        if untested := int((np.isin(self.walk.data.games.season, self.games.season) & ~self.walk.tested).sum()):
            lines.append(f"{untested:,} games of these seasons are left out, for lack of odds, box scores or a winner.")
        return [
            *lines,
            f"Weight against the closing price, from games with a winner. {earned_weight(self.walk).evidence}",
        ]

    def _profit_verdict(self) -> str:
        gains = [name for name, gain in self.returns.items() if gain and gain.low > 0]
        losses = [name for name, gain in self.returns.items() if gain and gain.high < 0]
        lost = f" The loss is beyond chance for {', '.join(losses)}." if losses else ""
        if not gains:
            return f"No edge: at real odds, no allocator's return is above zero beyond chance.{lost}"
        caution = f"Of {len(self.returns)} intervals one can clear zero by luck, so confirm it on other seasons."
        return f"At real odds the return is above zero for {', '.join(gains)}. {caution}{lost}"
