"""The model of a high-scoring sport: a Brownian margin and total, which each sport reshapes in its own way."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from math import hypot, inf, sqrt
from typing import ClassVar, Final

import numpy as np

from models.brownian import MarginFit, fit_margin, live, overtime, points
from models.brownian.distribution import total_chances
from models.brownian.formulas import normal_cdf, probit
from models.errors import NoEstimate
from models.estimates import Estimates, Moment
from models.events import GameState
from models.forecast.clock import ClockedForecast, ClockedModel, Spot
from models.forecast.margins import Walk, total_piece, walk
from models.forecast.model import MarketFit, PlayedGame
from models.forecast.tilt import Piece, tilt
from models.lazy import lazy
from models.markets import Market, Pick, Prior
from models.outcomes import LEVEL, MARGIN_RESULTS, MARGINS, TOTALS, Array, Points, Result
from models.rules import score_of

_NO_TOTAL: Final = np.zeros(len(TOTALS))


class PointsModel(ClockedModel):
    """A sport fills in its `Piece`s, and how its overtime differs from five more minutes of the same."""

    LAST_PLAY: ClassVar[float]  # points that can still swing, however little time is left
    REVERSION: ClassVar[float] = 0.0  # the share of a lead that is given back over a whole game
    OVERTIME_PACE: ClassVar[float] = 1.0  # against regulation's
    OVERTIME_SD: ClassVar[float] = 0.0  # of the points that it adds

    def forecast(self, prior: Prior, state: GameState, closing: Prior | None = None) -> "PointsForecast":
        return PointsForecast(self, prior, state, closing)

    def walk(self, prior: Prior, spot: Spot) -> Walk:
        return walk(self.sport, prior, spot, self.LAST_PLAY)

    @abstractmethod
    def margin_piece(self, now: Walk) -> Piece:
        """The margin when this stretch of play ends: regulation, or a period of overtime."""

    def total_piece(self, now: Walk) -> Piece:
        return total_piece(self.sport, now, {})

    def stretch_margin(self, now: Walk) -> Array:
        return tilt(self.margin_piece(now), self.saved.coefficients) if now.spot.left else now.plain_margin

    def final_margin(self, prior: Prior, now: Walk, stretch: Array) -> Array:
        """Settle a level game in overtime: as the prior's prices did at the start, and as games go by the end."""
        if now.spot.state.status == "final":
            return stretch
        return overtime(self.sport, stretch, (prior.home - prior.away) * now.played)

    def final_total(self, now: Walk, stretch: Array) -> Array:
        total = tilt(self.total_piece(now), self.saved.coefficients) if now.spot.left else now.plain_total
        level = float(stretch[LEVEL]) * self.overtime_to_add(now)
        if self.sport.overtime_s and level > 1e-4 and now.spot.state.status != "final":
            sport, so_far = self.sport, now.spot.home + now.spot.away
            mean = now.total + self.OVERTIME_PACE * now.expected * sport.overtime_s / sport.regulation_s
            total = total + level * (total_chances(mean, hypot(now.total_sd, self.OVERTIME_SD), so_far) - total)
        return total

    def overtime_to_add(self, now: Walk) -> float:
        """The share of overtime's points that the prior's total no longer allows for."""
        return 1.0

    def quick_result(self, prior: Prior, now: Walk) -> Result | None:
        """Who wins, where that can be had without the final margins."""
        return None

    def textbook(self, prior: Prior, state: GameState) -> Points:
        """Stern's Brownian motion."""
        (home, away), left = score_of(state) or (0, 0), self.left(state)
        mean, sd = self._stern(prior, state, left)
        total, total_sd = home + away + (prior.home + prior.away) * left, self.sport.total_sd * sqrt(left)
        return points(self.sport, mean, sd, total, total_sd, points_so_far=max(home + away, 0))

    def textbook_result(self, prior: Prior, state: GameState) -> Result:
        mean, sd = self._stern(prior, state, self.left(state))
        home = normal_cdf(mean / sd)
        return Result(home, 0.0, 1 - home)

    def _stern(self, prior: Prior, state: GameState, left: float) -> tuple[float, float]:
        lead = (state.home_score or 0) - (state.away_score or 0)
        return lead + (prior.home - prior.away) * left, (prior.margin_sd or self.sport.margin_sd) * sqrt(left)

    def fit(self, moment: Moment) -> MarginFit | None:
        (home, away), closing = score_of(moment.state) or (0, 0), moment.closing
        try:
            return fit_margin(
                moment.priced,
                self.sport,
                lead=home - away,
                left=moment.left,
                drift=closing.home - closing.away if closing else None,
                points_so_far=home + away,
                total=closing.home + closing.away if closing else None,
            )
        except NoEstimate:
            return None

    def closing(self, fit: MarketFit, predicted: tuple[float, float] | None) -> Prior:
        assert isinstance(fit, MarginFit)
        margin, sd = fit.mean, fit.sd
        # The model must still give the price back, which a margin far from the usual one can't.
        if predicted and 0.8 < predicted[1] / (probit(predicted[0]) or inf) / self.sport.margin_sd < 1.25:
            margin, sd = predicted[1], predicted[1] / probit(predicted[0])
        return Prior((fit.total + margin) / 2, (fit.total - margin) / 2, 0.0, sd)

    def prices_imply(self, fit: MarketFit, market: Market) -> bool:
        return market.kind != "total" or any(item.pick.market.kind == "total" for item in fit.priced)

    def late_prior(self, fit: MarketFit, moment: Moment) -> Prior:
        assert isinstance(fit, MarginFit)
        (home, away), usual, reach = score_of(moment.state) or (0, 0), self.usual, 2 * self.sport.margin_sd
        target = ((fit.total + fit.mean) / 2 - home, (fit.total - fit.mean) / 2 - away)
        bounds = (max(usual.home - reach, usual.home / 8), usual.home + reach)
        return self.prior_expecting(usual, moment.state, target, bounds)

    def estimates(self, moment: Moment, fit: Callable[[], MarketFit | None]) -> tuple[Estimates, object]:
        def margin_fit() -> MarginFit | None:
            found = fit()
            return found if isinstance(found, MarginFit) else None

        if moment.state.status != "pre":
            return live.in_play(self.sport, live.Shape(self.LAST_PLAY, self.REVERSION), moment, margin_fit)
        found = margin_fit()
        return live.before_the_start(found) if found else (Estimates(), moment.memory)

    def lessons(self, games: Sequence[PlayedGame]) -> Iterator[Iterator[tuple[Piece, int]]]:
        return self.usual_lessons(self.walks(games))

    def walks(self, games: Sequence[PlayedGame]) -> list[tuple[PlayedGame, Walk]]:
        """Like states are put together, since the fitter pads each block of them to one width."""
        held = [game for game in games if abs(game.home - game.away) <= LEVEL and game.home + game.away < len(TOTALS)]
        spots = sorted(self.spots(held, LEVEL), key=lambda pair: pair[1].left)
        return [(game, self.walk(game.prior, spot)) for game, spot in spots]

    def usual_lessons(self, walks: list[tuple[PlayedGame, Walk]]) -> Iterator[Iterator[tuple[Piece, int]]]:
        yield self.margin_lesson(walks)
        yield ((self.total_piece(now), game.home + game.away) for game, now in walks if not self._went_on(game, now))

    def margin_lesson(self, walks: list[tuple[PlayedGame, Walk]]) -> Iterator[tuple[Piece, int]]:
        for game, now in walks:
            yield self.margin_piece(now), LEVEL + (0 if self._went_on(game, now) else game.home - game.away)

    def score_chances(self, game: PlayedGame) -> Iterator[float]:
        for _, now in self.walks([game]):
            outcomes = self.forecast(game.prior, now.spot.state).outcomes
            yield float(outcomes.margin[LEVEL + game.home - game.away])
            yield float(outcomes.total[game.home + game.away])

    def _went_on(self, game: PlayedGame, now: Walk) -> bool:
        return game.last_period > max(now.spot.period, self.sport.periods)


class PointsForecast(ClockedForecast):
    """A moneyline needs only who wins, and a spread only the margins. Totals are worked out last."""

    def __init__(self, model: PointsModel, prior: Prior, state: GameState, closing: Prior | None = None) -> None:
        super().__init__(model, prior, state, closing)
        self._points = model
        self._now = model.walk(prior, self.spot)

    @lazy
    def _stretch(self) -> Array:
        return self._points.stretch_margin(self._now)

    @lazy
    def _margins(self) -> Points:
        return Points(self._points.final_margin(self.prior, self._now, self._stretch), _NO_TOTAL)

    @lazy
    def result(self) -> Result:
        quick = self._points.quick_result(self.prior, self._now)
        return quick or Result(*np.minimum(MARGIN_RESULTS.dot(self._margins.margin), 1.0).tolist())

    @lazy
    def outcomes(self) -> Points:
        return Points(self._margins.margin, self._points.final_total(self._now, self._stretch))

    def outcomes_for(self, picks: Sequence[Pick]) -> Points:
        return self._margins if all(pick.market.kind == "spread" for pick in picks) else self.outcomes

    @lazy
    def expected(self) -> tuple[float, float]:
        swing = float(self.outcomes.margin.dot(MARGINS)) - self._now.lead
        more = float(self.outcomes.total.dot(TOTALS)) - self.spot.home - self.spot.away
        return max((more + swing) / 2, 0.0), max((more - swing) / 2, 0.0)
