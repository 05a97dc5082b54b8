"""Charts of how the market expected a game to end, at one moment of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt
from typing import Final

import numpy as np

from models.brownian import lead_fan, lead_paths
from models.brownian.formulas import normal_cdf
from models.events import SECOND_NS, GameState
from models.forecast import LiveModels, forecast
from models.markets import FULL_TIME, Prior
from models.outcomes import Array, ScoreGrid
from models.rows import EstimateRow, QuoteRow, StateRow
from models.skellam import USUAL_DEPENDENCE, score_grid
from models.sports import Sport
from models.timeline import column, on_the_clock
from tracker.reports.charts import Series, heat_map, line
from tracker.reports.page import Page
from tracker.reports.stored import StoredGame, series_of

_SHOWN_GOALS: Final = 5  # further goals a side in a heat map, from none
_CURRENT_NS: Final = 300 * SECOND_NS  # in play, a price that has not changed for longer is left out


@dataclass(frozen=True, slots=True)
class Snapshot:
    estimate: EstimateRow
    state: StateRow | None
    score: tuple[int, int]
    quotes: list[QuoteRow]  # full-time prices that stood, and were set at this score

    @property
    def elapsed(self) -> float:
        return self.estimate.elapsed or 0.0


def snapshot(game: StoredGame, minute: float) -> Snapshot | None:
    """The last fit before the start for minute 0, and otherwise the first from that minute on."""
    fitted = [row for row in game.estimates if row.implied_vol and row.margin is not None]
    began = game.in_play_ns[0]
    before = [row for row in fitted if not row.elapsed and row.ts_ns <= began][-1:] if minute == 0 else []
    rows = before or [row for row in on_the_clock(fitted) if (row.elapsed or 0) >= 60 * minute]
    if not rows:
        return None
    now = rows[0].ts_ns
    states = [state for state in game.states if state.ts_ns <= now]
    score = _score(states[-1]) if states else (0, 0)
    scored = max((new.ts_ns for old, new in pairwise(states) if _score(old) != _score(new)), default=0)
    oldest = 0 if before else now - _CURRENT_NS
    latest = {series_of(quote): quote for quote in game.quotes if oldest <= quote.ts_ns <= now}
    quotes = [quote for quote in latest.values() if quote.probability is not None and quote.period == FULL_TIME]
    # A goal makes every earlier price stale. Where points come often, each market's newest prices still count.
    newest = {} if game.row.sport == "soccer" else {q.market: q.ts_ns for q in sorted(quotes, key=lambda q: q.ts_ns)}
    quotes = [quote for quote in quotes if quote.ts_ns >= min(scored, newest.get(quote.market, scored))]
    return Snapshot(rows[0], states[-1] if states else None, score, quotes)


def add_moment(page: Page, game: StoredGame, sport: Sport, at: Snapshot, models: LiveModels) -> None:
    score = f"{at.score[0]}-{at.score[1]}"
    page.heading(f"Minute {at.elapsed / 60:.0f}, at {score}" if at.elapsed >= 30 else "At the start")
    if sport.model == "skellam":
        _add_scores(page, game, at, _model_grid(game, sport, at, models))
    else:
        _add_margins(page, game, sport, at)


def market_grid(at: Snapshot) -> tuple[ScoreGrid, int]:
    """Each score at its quoted probability, with the rest shared out by the fitted rates; and how many were quoted."""
    row = at.estimate
    fitted = score_grid(row.rate_home or 0.0, row.rate_away or 0.0, USUAL_DEPENDENCE, *at.score)
    quoted = {
        quote.selection: quote.probability for quote in at.quotes if quote.market == "score" and quote.probability
    }
    grid, cells = _with_results(fitted, row.market_home, row.market_draw).with_quoted(quoted)
    return grid, len(cells)


def _model_grid(game: StoredGame, sport: Sport, at: Snapshot, models: LiveModels) -> ScoreGrid | None:
    """The history keeps the model's 1X2 only, so its scores are worked out again and scaled to that."""
    row, state = game.row, at.state
    if at.estimate.model_home is None or row.prior_home is None or row.prior_away is None:
        return None
    then = GameState(at.estimate.ts_ns, row.game, "pre", *at.score)
    if state and at.elapsed:
        then = GameState(
            then.ts_ns, row.game, "live", *at.score, state.period, at.elapsed, state.home_reds, state.away_reds
        )
    outcomes = forecast(
        models, sport, Prior(row.prior_home, row.prior_away, row.prior_dependence or 0.0), then
    ).outcomes
    assert isinstance(outcomes, ScoreGrid)
    return _with_results(outcomes, at.estimate.model_home, at.estimate.model_draw)


def _with_results(grid: ScoreGrid, home: float | None, draw: float | None) -> ScoreGrid:
    if home is None or draw is None:
        return grid
    more_home, more_away = np.indices(grid.p.shape)
    result = np.sign(more_home - more_away + grid.home_score - grid.away_score) + 1
    scale = np.array([1 - home - draw, draw, home]) / np.maximum(np.bincount(result.ravel(), grid.p.ravel(), 3), 1e-12)
    return ScoreGrid(grid.home_score, grid.away_score, grid.p * scale[result])


def _add_scores(page: Page, game: StoredGame, at: Snapshot, model: ScoreGrid | None) -> None:
    market, quoted = market_grid(at)
    home, away = ([str(goals + more) for more in range(_SHOWN_GOALS)] for goals in at.score)

    def add(cells: Array, title: str, caption: str) -> None:
        names = {"x_title": game.name_of("away"), "y_title": game.name_of("home")}
        chart = heat_map(cells[:_SHOWN_GOALS, :_SHOWN_GOALS], away, home, **names, signed=title == "Model less market")
        page.chart(chart, title, caption, "third" if model else "half")

    source = f"{quoted} quoted, the rest fitted" if quoted else "fitted, as none was quoted"
    add(market.p, "Market", f"Final scores in percent: {source}.")
    if model:
        add(model.p, "Model", "Final scores in percent.")
        add(model.p - market.p, "Model less market", "In points, before any overround or fee.")
    margins, chances = market.margin_chances()
    skellam = score_grid(at.estimate.rate_home or 0.0, at.estimate.rate_away or 0.0, 0.0, *at.score).margin_chances()[1]
    shown = np.maximum(chances, skellam) > 0.002
    series = [
        Series("Market", margins[shown], chances[shown], "bars"),
        Series("Skellam", margins[shown], skellam[shown], "rings"),
    ]
    chart = line(series, x_title=f"{game.name_of('home')}'s final margin", y_format=".0%")
    chart["layout"]["xaxis"]["dtick"] = 1
    caption = "The market's scores, summed, against independent Poisson goals at the fitted rates."
    page.chart(chart, "Goal difference", caption, "full" if model else "half")


def _add_margins(page: Page, game: StoredGame, sport: Sport, at: Snapshot) -> None:
    mean, volatility = at.estimate.margin or 0.0, at.estimate.implied_vol or sport.margin_sd
    left = 1 - at.elapsed / sport.regulation_s
    if left <= 0:
        page.text(f"In overtime the market expected a final margin of {mean:+.1f}.")
        return
    sd, home = volatility * sqrt(left), game.name_of("home")
    lines = np.linspace(mean - 3 * sd, mean + 3 * sd, 121)
    ladder = [Series("Fitted", lines, [normal_cdf((mean - line) / sd) for line in lines])]
    if rungs := _rungs(at.quotes):
        x, y, venues = zip(*rungs, strict=True)
        ladder.append(Series("Priced", x, y, "rings", notes=venues))
    caption = f"The chance that the final margin is above each line: a mean of {mean:+.1f}, give or take {sd:.1f}."
    page.chart(line(ladder, x_title=f"{home}'s margin", y_format=".0%"), "Spread ladder", caption, "half")

    lead = at.score[0] - at.score[1]
    shares, leads = lead_paths(lead=lead, drift=(mean - lead) / left, volatility=volatility, left=left, paths=4000)
    lowest, low, middle, high, highest = lead_fan(leads)
    minutes = shares * sport.regulation_s / 60
    played = on_the_clock([state for state in game.states if state.home_score is not None])
    actual = column(played, "home_score") - column(played, "away_score")
    fan = [
        Series("", minutes, middle, "guide", 0, band=(lowest, highest)),
        Series("Median path", minutes, middle, "dash", 0, band=(low, high)),
        Series("What happened", column(played, "elapsed") / 60, actual, "step", 1),
    ]
    caption = "Simulated from the market's margin and volatility. The bands hold 50% and 90% of paths."
    page.chart(line(fan, x_title="Minutes played", y_title=f"{home}'s lead"), "Fan of leads", caption, "half")


def _rungs(quotes: Sequence[QuoteRow]) -> list[tuple[float, float, str]]:
    """Each price of the home side as a margin to beat, the chance of that, and its source."""
    return [
        (0.0 - (quote.line or 0.0), quote.probability or 0.0, f"{quote.market} at {quote.venue}")
        for quote in quotes
        if quote.selection == "home" and quote.market in ("spread", "moneyline")
    ]


def _score(state: StateRow) -> tuple[int, int]:
    return state.home_score or 0, state.away_score or 0
