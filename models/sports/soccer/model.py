"""Soccer's in-play model, and how it reads goal rates from prices."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil, exp, hypot, sqrt
from typing import Final

from models.errors import Discord, NoEstimate
from models.estimates import Clues, Estimates, Moment, Surprise
from models.events import GameState
from models.forecast.clock import ClockedForecast, ClockedModel, Spot, Unknowns
from models.forecast.model import Forecast, MarketFit, PlayedGame, Quoted
from models.forecast.parameters import LiveModels
from models.forecast.tilt import Piece, tilt
from models.lazy import lazy
from models.markets import Priced, Prior
from models.outcomes import FURTHER_GOALS, MAX_GOALS, ScoreGrid
from models.rules import SIDES, Sport, score_of
from models.skellam import USUAL_DEPENDENCE, GoalFit, fit_goals, score_grid
from models.skellam.fit import DISCORD
from models.sports.soccer import inference
from models.sports.soccer.goals import goals_piece

TEXTBOOK_S: Final = 95 * 60  # a match at constant rates lasts this long, added time included
RED_CARD_JUMP: Final = 0.55  # goals over a whole match: half of what the least sending-off does to the margin
_LAST_ADDED_S: Final = 80.0  # however long added time has run, about this much more is to come
_BREAK_SLACK: Final = 0.25  # a break this far into a half, as a share of it, is the break before that half
_MEN: Final = ("ten", "nine", "eight", "seven")


class SoccerModel(ClockedModel):
    """Poisson goals along a curve of when goals come."""

    FINDS_DISCORD = True

    def __init__(self, sport: Sport, models: LiveModels) -> None:
        super().__init__(sport, models)
        self.curve = models.curve

    @property
    def usual(self) -> Prior:
        return Prior(self.sport.mean_total * 0.55, self.sport.mean_total * 0.45, USUAL_DEPENDENCE)

    def left_at(self, period: int, elapsed_s: float) -> float:
        if period > self.sport.periods:
            return 0.0
        curve, half_s = self.curve, self.sport.period_s
        spans, added = curve.halves[period - 1], curve.added[period - 1]
        later = sum(curve.halves[1]) + curve.added[1] if period == 1 else 0.0
        span_s, into_s = half_s / len(spans), max(elapsed_s - (period - 1) * half_s, 0.0)
        if into_s == 0 and period == 1:
            return 1.0
        if into_s < half_s:
            span, part = divmod(into_s / span_s, 1)
            return later + added + sum(spans[int(span) :]) - part * spans[int(span)]
        # Added time runs down second for second at first. A match that is still going late had more added than most.
        rate = spans[-1] / span_s
        last = min(_LAST_ADDED_S * rate, added / 2)
        return later + last + (added - last) * exp(-(into_s - half_s) * rate / (added - last))

    def clock_in_break(self, period: int | None, elapsed_s: float | None) -> tuple[int, float]:
        """The start of the next half. Feeds call half-time period 1 or 2, so the clock decides where there is one."""
        halves, half_s = self.sport.periods, self.sport.period_s
        if elapsed_s is None:
            played = 1 if (period or 1) <= halves else halves
        else:
            played = max(1, min(ceil(elapsed_s / half_s - _BREAK_SLACK), halves))
        return played + 1, played * half_s

    def forecast(self, prior: Prior, state: GameState, closing: Prior | None = None) -> "SoccerForecast":
        return SoccerForecast(self, prior, state, closing)

    def textbook(self, prior: Prior, state: GameState) -> ScoreGrid:
        """Constant rates over 95 minutes."""
        spot = self.locate(state)
        elapsed_s = self.read_clock(state.period, state.elapsed_s)[1] if spot.left < 1 else 0.0
        if state.status == "break":
            elapsed_s = self.sport.period_s
        left = max(1 - elapsed_s / TEXTBOOK_S, _LAST_ADDED_S / TEXTBOOK_S) if spot.left else 0.0
        return score_grid(prior.home * left, prior.away * left, prior.dependence * left, spot.home, spot.away)

    def time_left(self, spot: Spot) -> str:
        return f"with {spot.left:.0%} of the scoring to come"

    def unknowns(self, spot: Spot) -> Unknowns:
        state = spot.state
        if state.home_reds is None and state.away_reds is None:
            return Unknowns(0.25**2 * spot.left * (1 - spot.left), ("red cards are not reported",))
        cards = zip(SIDES, (state.home_reds, state.away_reds), strict=True)
        short = [(side, min(reds, len(_MEN))) for side, reds in cards if reds and reds > 0]
        return Unknowns(
            sum((0.12 * reds) ** 2 * spot.left for _, reds in short),
            tuple(f"{side} are down to {_MEN[reds - 1]} men" for side, reds in short),
        )

    def fit(self, moment: Moment) -> GoalFit | None:
        if len(moment.priced) < 2:
            return None  # two rates from one price would be the prior's, not the market's
        rates, last = moment.closing or self.usual, moment.memory if isinstance(moment.memory, GoalFit) else None
        (home, away), expected = score_of(moment.state) or (0, 0), (rates.home * moment.left, rates.away * moment.left)
        if last and (last.home_score, last.away_score) == (home, away) and last.priced == tuple(moment.priced):
            return last
        fit_to = partial(fit_goals, home_score=home, away_score=away, start=last, expected=expected)
        try:
            fit = fit_to(moment.priced)
            if fit.misfit > DISCORD and (rest := _without_worst_market(fit)):
                fit = replace(fit_to(rest), priced=fit.priced)  # so that the others can still judge that one
        except NoEstimate:
            return None
        if fit.misfit > DISCORD:
            raise Discord("no goal rates come near these prices")
        return fit

    def closing(self, fit: MarketFit, predicted: tuple[float, float] | None) -> Prior:
        assert isinstance(fit, GoalFit)
        return Prior(fit.rate_home, fit.rate_away, fit.dependence)

    def late_prior(self, fit: MarketFit, moment: Moment) -> Prior | None:
        assert isinstance(fit, GoalFit)
        if max(fit.se_home, fit.se_away) > 0.35 * sqrt(moment.left):
            return None
        start, each = self.usual._replace(dependence=fit.dependence), self.sport.mean_total / 2
        return self.prior_expecting(start, moment.state, (fit.rate_home, fit.rate_away), (each / 8, each * 3))

    def estimates(self, moment: Moment, fit: Callable[[], MarketFit | None]) -> tuple[Estimates, object]:
        """The prices give both rates on every tick, so nothing is filtered. The fit is kept to start the next from."""
        goals = fit()
        if not isinstance(goals, GoalFit):
            return Estimates(), moment.memory
        return Estimates(
            implied_vol=goals.implied_vol,
            implied_vol_raw=goals.implied_vol,
            implied_vol_se=goals.implied_vol_se,
            rate_home=goals.rate_home,
            rate_away=goals.rate_away,
            rate_home_se=goals.se_home,
            rate_away_se=goals.se_away,
            margin=goals.home_score - goals.away_score + goals.rate_home - goals.rate_away,
        ), goals

    def infer(self, state: GameState, clues: Clues) -> GameState:
        return inference.complete(self, state, clues)

    def unreported_jump(self, left: float) -> float:
        return RED_CARD_JUMP * max(left, 0.1)

    def surprise(
        self, forecast: Forecast, quoted: Quoted | None, fit: Callable[[], MarketFit | None]
    ) -> Surprise | None:
        """By the goal rates, which still show a goal or a card when the result is all but settled."""
        goals = fit()
        if not isinstance(goals, GoalFit):
            return None
        (home, away), jump = forecast.expected, self.unreported_jump(self.left(forecast.state))
        gap = goals.rate_home - goals.rate_away - (home - away)
        return Surprise(gap / jump, 2 * hypot(goals.se_home, goals.se_away) / jump)

    def lessons(self, games: Sequence[PlayedGame]) -> Iterator[Iterator[tuple[Piece, int]]]:
        spots = sorted(self.spots(games, MAX_GOALS), key=lambda pair: pair[1].left)  # like states pad to like widths
        yield ((goals_piece(game.prior, spot), _cell(game, spot)) for game, spot in spots)

    def score_chances(self, game: PlayedGame) -> Iterator[float]:
        for _, spot in self.spots([game], MAX_GOALS):
            yield float(self.forecast(game.prior, spot.state).outcomes.p.ravel()[_cell(game, spot)])


def _without_worst_market(fit: GoalFit) -> list[Priced]:
    """The other prices, if two or more markets are left and they say who scores. One bad market is no discord."""
    wins, loses = fit.outcomes.chances(tuple(item.pick for item in fit.priced))
    fitted = zip(fit.priced, (wins / (wins + loses + 1e-300)).tolist(), strict=True)
    worst = max(fitted, key=lambda pair: abs(pair[0].probability - pair[1]) / (pair[0].error + 0.01))[0].pick.market
    markets = {item.pick.market for item in fit.priced} - {worst}
    enough = len(markets) > 1 and any(market.tells_teams_apart for market in markets)
    return [item for item in fit.priced if item.pick.market != worst] if enough else []


def _cell(game: PlayedGame, spot: Spot) -> int:
    """Where the final score lies in a flattened grid of further goals."""
    return (game.home - spot.home) * (MAX_GOALS + 1) + game.away - spot.away


class SoccerForecast(ClockedForecast):
    """A grid of the goals to come."""

    @lazy
    def outcomes(self) -> ScoreGrid:
        spot = self.spot
        if not spot.left:
            return score_grid(0.0, 0.0, 0.0, spot.home, spot.away)
        chances = tilt(goals_piece(self.prior, spot), self.model.saved.coefficients)
        return ScoreGrid(spot.home, spot.away, chances.reshape(MAX_GOALS + 1, -1))

    @lazy
    def expected(self) -> tuple[float, float]:
        home, away = FURTHER_GOALS.dot(self.outcomes.p.ravel()).tolist()
        return home, away
