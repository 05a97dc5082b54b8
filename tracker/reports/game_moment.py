"""Charts of how the market expected a game to end, at one moment of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt
from typing import Final

import numpy as np
from msgspec.structs import replace

from models.brownian.formulas import normal_cdf
from models.events import SECOND_NS, GameState
from models.forecast import LiveModels, forecast, model_of, shipped
from models.forecast.goals import GoalModel
from models.markets import FULL_TIME, Prior
from models.outcomes import Array, Result, ScoreGrid
from models.rows import EstimateRow, QuoteRow
from models.rules import score_of
from models.timeline import course_of
from tracker.describe.outlook import fan_of_leads, goal_difference, leads_so_far
from tracker.reports.charts import Series, heat_map, line
from tracker.reports.game_paths import along_the_game
from tracker.reports.page import Page
from tracker.reports.stored import StoredGame, series_of

_SHOWN_GOALS: Final = 5  # further goals a side in a heat map, from none
_FAN_PATHS: Final = 2000
_JUST_BEGUN: Final = 0.01
_CURRENT_NS: Final = 300 * SECOND_NS  # in play, a price that has not changed for longer is left out


@dataclass(frozen=True, slots=True)
class Standing:
    """How a game and its prices stood at one moment."""

    estimate: EstimateRow
    progress: float
    state: GameState
    quotes: list[QuoteRow]  # full-time prices that the game had not outdated

    @property
    def score(self) -> tuple[int, int]:
        return score_of(self.state) or (0, 0)


def standing_at(game: StoredGame, progress: float) -> Standing | None:
    """The last fit before the start for a progress of 0, and otherwise the first from that point on."""
    fitted = [row for row in game.estimates if row.implied_vol and row.margin is not None]
    before = [row for row in fitted if not row.elapsed and row.ts_ns <= game.in_play_ns[0]]
    if before and progress == 0:
        row, share, oldest_ns = before[-1], 0.0, 0
    else:
        rows, shares = course_of(fitted, game.sport, game.game_states)
        if (place := int(np.searchsorted(shares, progress - 1e-9))) == len(rows):
            return None
        row, share, oldest_ns = rows[place], float(shares[place]), rows[place].ts_ns - _CURRENT_NS
    states = [state for state in game.game_states if state.ts_ns <= row.ts_ns]
    state = replace(states[-1], elapsed_s=row.elapsed) if states and share else GameState(row.ts_ns, row.game, "pre")
    outdated = (new.ts_ns for old, new in pairwise(states) if game.sport.outdates(old, state))
    oldest_ns = max([oldest_ns, *outdated])
    latest = {series_of(quote): quote for quote in game.quotes if oldest_ns <= quote.ts_ns <= row.ts_ns}
    quotes = [quote for quote in latest.values() if quote.probability is not None and quote.period == FULL_TIME]
    return Standing(row, share, state, quotes)


def add_moment(page: Page, game: StoredGame, at: Standing, models: LiveModels) -> None:
    sport = game.sport
    when = f"Minute {at.progress * sport.regulation_s / 60:.0f}" if sport.has_clock else sport.show_clock(at.state)
    page.heading(f"{when}, at {sport.show_score(at.state) or '0-0'}" if at.progress >= _JUST_BEGUN else "At the start")
    if at.estimate.rate_home is None or not sport.poisson_scores:
        _add_margins(page, game, at)
    else:
        _add_scores(page, game, at, _model_grid(game, at, models))


def market_grid(game: StoredGame, at: Standing) -> tuple[ScoreGrid, int]:
    """Each score at its quoted probability, with the rest shared out by the fitted rates; and how many were quoted."""
    row, model = at.estimate, model_of(shipped(), game.sport)
    assert isinstance(model, GoalModel)
    fitted = model.scores_expecting(at.state, (row.rate_home or 0.0, row.rate_away or 0.0))
    quoted = {
        quote.selection: quote.probability for quote in at.quotes if quote.market == "score" and quote.probability
    }
    grid, cells = _with_results(fitted, row.market_home, row.market_draw).with_quoted(quoted)
    return grid, len(cells)


def _model_grid(game: StoredGame, at: Standing, models: LiveModels) -> ScoreGrid | None:
    """The history keeps the model's 1X2 only, so its scores are worked out again and scaled to that."""
    row = game.row
    if at.estimate.model_home is None or row.prior_home is None or row.prior_away is None:
        return None
    prior = Prior(row.prior_home, row.prior_away, row.prior_dependence or 0.0)
    outcomes = forecast(models, game.sport, prior, at.state).outcomes
    if not isinstance(outcomes, ScoreGrid):
        return None
    return _with_results(outcomes, at.estimate.model_home, at.estimate.model_draw)


def _with_results(grid: ScoreGrid, home: float | None, draw: float | None) -> ScoreGrid:
    if draw is None and not Result.of(grid).draw:
        draw = 0.0
    if home is None or draw is None:
        return grid
    return grid.with_result(Result(home, draw, max(1 - home - draw, 0.0)))


def _add_scores(page: Page, game: StoredGame, at: Standing, model: ScoreGrid | None) -> None:
    market, quoted = market_grid(game, at)
    home, away = ([str(goals + more) for more in range(_SHOWN_GOALS)] for goals in at.score)

    def add(cells: Array, title: str, caption: str) -> None:
        names = {"x_title": game.teams.name_of("away"), "y_title": game.teams.name_of("home")}
        chart = heat_map(cells[:_SHOWN_GOALS, :_SHOWN_GOALS], away, home, **names, signed=title == "Model less market")
        page.chart(chart, title, caption, "third" if model else "half")

    source = f"{quoted} quoted, the rest fitted" if quoted else "fitted, as none was quoted"
    add(market.p, "Market", f"Final scores in percent: {source}.")
    if model:
        add(model.p, "Model", "Final scores in percent.")
        add(model.p - market.p, "Model less market", "In points, before any overround or fee.")
    margins, chances, skellam = goal_difference(market, at.estimate.rate_home or 0.0, at.estimate.rate_away or 0.0)
    shown = np.maximum(chances, skellam) > 0.002
    series = [
        Series("Market", margins[shown], chances[shown], "bars"),
        Series("Skellam", margins[shown], skellam[shown], "rings"),
    ]
    chart = line(series, x_title=f"{game.teams.name_of('home')}'s final margin", y_format=".0%")
    chart["layout"]["xaxis"]["dtick"] = 1
    caption = "The market's scores, summed, against independent Poisson goals at the fitted rates."
    page.chart(chart, "Goal difference", caption, "full" if model else "half")


def _add_margins(page: Page, game: StoredGame, at: Standing) -> None:
    mean, volatility = at.estimate.margin or 0.0, at.estimate.implied_vol or game.sport.margin_sd
    left = 1 - at.progress
    if left <= 0:
        page.text(f"Past regulation, the market expected a final margin of {mean:+.1f}.")
        return
    sd = volatility if game.sport.volatility_is_remaining else volatility * sqrt(left)
    home = game.teams.name_of("home")
    lines = np.linspace(mean - 3 * sd, mean + 3 * sd, 121)
    ladder = [Series("Fitted", lines, [normal_cdf((mean - line) / sd) for line in lines])]
    if rungs := _rungs(at.quotes):
        x, y, venues = zip(*rungs, strict=True)
        ladder.append(Series("Priced", x, y, "rings", notes=venues))
    caption = f"The chance that the final margin is above each line: a mean of {mean:+.1f}, give or take {sd:.1f}."
    page.chart(line(ladder, x_title=f"{home}'s margin", y_format=".0%"), "Spread ladder", caption, "half")

    fan = fan_of_leads(lead=at.score[0] - at.score[1], mean=mean, sd=sd, left=left, paths=_FAN_PATHS)
    played = leads_so_far(game.game_states, game.sport)
    series = [
        Series("", fan.progress, fan.median, "guide", 0, band=(fan.lowest, fan.highest)),
        Series("Median path", fan.progress, fan.median, "dash", 0, band=(fan.low, fan.high)),
        Series("What happened", played.progress, played.lead, "step", 1),
    ]
    caption = "Simulated from the market's margin and volatility. The bands hold 50% and 90% of paths."
    page.chart(along_the_game(game, series, f"{home}'s lead", marked=False), "Fan of leads", caption, "half")


def _rungs(quotes: Sequence[QuoteRow]) -> list[tuple[float, float, str]]:
    """Each price of the home side as a margin to beat, the chance of that, and its source."""
    return [
        (0.0 - (quote.line or 0.0), quote.probability or 0.0, f"{quote.market} at {quote.venue}")
        for quote in quotes
        if quote.selection == "home" and quote.market in ("spread", "moneyline")
    ]
