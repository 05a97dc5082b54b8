"""What the models of games with few goals share: reading two goal rates from the prices."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import exp, hypot, log, sqrt

from models.errors import Discord, NoEstimate
from models.estimates import Estimates, Moment, Surprise
from models.events import GameState
from models.forecast.clock import ClockedModel
from models.forecast.model import Forecast, MarketFit, Quoted
from models.goal_rates import MIN_RATE
from models.markets import Priced, Prior
from models.outcomes import ScoreGrid
from models.rules import score_of
from models.skellam.fit import DISCORD, GoalFit, fit_goals
from models.skellam.law import TWO_POISSONS, GoalLaw


class GoalModel(ClockedModel):
    """A model whose market fit is a `GoalFit`."""

    FINDS_DISCORD = True

    def market_law(self, state: GameState) -> tuple[GoalLaw, tuple[int, int]]:
        """The law under which prices are read, and the score from which it counts."""
        return TWO_POISSONS, score_of(state) or (0, 0)

    def fit(self, moment: Moment) -> GoalFit | None:
        if len(moment.priced) <= self.sport.can_draw:
            return None  # one price can't tell the better side from the chance of a draw
        rates, last = moment.closing or self.usual, moment.memory if isinstance(moment.memory, GoalFit) else None
        law, (home, away) = self.market_law(moment.state)
        same_game = last and last.law is law and (last.home_score, last.away_score) == (home, away)
        if last and same_game and last.priced == tuple(moment.priced):
            return last
        expected = (rates.home * moment.left, rates.away * moment.left)
        fit_to = partial(fit_goals, home_score=home, away_score=away, start=last, expected=expected, law=law)
        try:
            fit = fit_to(moment.priced)
            if fit.misfit > DISCORD and (rest := _without_worst_market(fit)):
                fit = replace(fit_to(rest), priced=fit.priced)  # so that the others can still judge that one
        except NoEstimate:
            return None
        if fit.misfit > DISCORD:
            raise Discord("no goal rates come near these prices")
        return fit

    def scores_expecting(self, state: GameState, rates: tuple[float, float]) -> ScoreGrid:
        """The market's final scores, rebuilt from a fit's two rates, which are all that the history keeps."""
        law, score = self.market_law(state)
        wanted_home, wanted_away = home, away = [log(max(rate, MIN_RATE)) for rate in rates]
        for _ in range(6):
            got_home, got_away = law.rates((home, away, law.usual_dependence))
            home, away = (
                home + wanted_home - log(max(got_home, MIN_RATE)),
                away + wanted_away - log(max(got_away, MIN_RATE)),
            )
        return law.grid((home, away, law.usual_dependence), *score)

    def closing(self, fit: MarketFit, predicted: tuple[float, float] | None) -> Prior:
        assert isinstance(fit, GoalFit)
        log_home, log_away, dependence = fit.theta
        return Prior(exp(log_home), exp(log_away), dependence)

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


def _without_worst_market(fit: GoalFit) -> list[Priced]:
    """The other prices, if two or more markets are left and they say who scores. One bad market is no discord."""
    wins, loses = fit.outcomes.chances(tuple(item.pick for item in fit.priced))
    fitted = zip(fit.priced, (wins / (wins + loses + 1e-300)).tolist(), strict=True)
    worst = max(fitted, key=lambda pair: abs(pair[0].probability - pair[1]) / (pair[0].error + 0.01))[0].pick.market
    markets = {item.pick.market for item in fit.priced} - {worst}
    enough = len(markets) > 1 and any(market.tells_teams_apart for market in markets)
    return [item for item in fit.priced if item.pick.market != worst] if enough else []
