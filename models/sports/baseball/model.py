"""Baseball's in-play model. A `Prior` holds each side's runs over nine innings at bat."""

from collections.abc import Callable
from math import hypot
from typing import Final

from models.estimates import Estimates, Moment
from models.events import GameState
from models.forecast.model import Forecast, GameModel, MarketFit
from models.lazy import lazy
from models.markets import Market, Prior
from models.outcomes import Result
from models.sports.baseball.chain import EXTRA, Spot, play_out
from models.sports.baseball.fit import SHAPE_ERRORS, RunFit, log_rates
from models.sports.baseball.innings import plain_figures, shipped_figures
from models.sports.baseball.outcomes import RunGrid
from models.sports.baseball.rules import OUTS, outs_made

HOME_SHARE: Final = 0.51  # of the two sides' rates, between equal teams
BLIND_ERROR: Final = 0.1  # in log odds at the start, from not knowing the outs and runners
LATE_START_LEFT: Final = 0.4  # with less than this to play, live prices say too little of the teams


class BaseballModel(GameModel):
    """A base-out Markov chain for each side, scaled to the rate that the closing prices give it."""

    @property
    def usual(self) -> Prior:
        return Prior(self.sport.mean_total * HOME_SHARE, self.sport.mean_total * (1 - HOME_SHARE))

    def left(self, state: GameState) -> float:
        """By outs; in extra innings, those left in this one."""
        outs = 0 if state.status == "pre" else outs_made(state)
        if outs is None:
            return 0.5
        return (OUTS - outs if outs < OUTS else 6 - outs % 6) / OUTS

    def forecast(self, prior: Prior, state: GameState, closing: Prior | None = None) -> "BaseballForecast":
        return BaseballForecast(self, prior, state, closing)

    def textbook(self, prior: Prior, state: GameState) -> RunGrid:
        """The chain with every inning alike, which is what a table of win expectancy holds."""
        return play_out(plain_figures(), Spot.of(state), prior.home, prior.away)

    def textbook_result(self, prior: Prior, state: GameState) -> Result:
        return self.textbook(prior, state).result

    def fit(self, moment: Moment) -> RunFit | None:
        priced, spot, expected = tuple(moment.priced), Spot.of(moment.state), moment.closing or self.usual
        if not any(item.pick.market.kind in SHAPE_ERRORS for item in priced):
            return None
        last = moment.memory if isinstance(moment.memory, RunFit) else None
        if last and (last.spot, last.priced, last.expected) == (spot, priced, expected):
            return last
        guess = (last.rates.home, last.rates.away) if last and last.spot == spot else log_rates(expected)
        return RunFit(shipped_figures(), spot, priced, expected, moment.left, guess)

    def closing(self, fit: MarketFit, predicted: tuple[float, float] | None) -> Prior:
        assert isinstance(fit, RunFit)
        return fit.rates.prior

    def late_prior(self, fit: MarketFit, moment: Moment) -> Prior | None:
        return self.closing(fit, None) if moment.left >= LATE_START_LEFT else None

    def prices_imply(self, fit: MarketFit, market: Market) -> bool:
        return not self.needs_total(market) or any(self.knows_total(item.pick.market) for item in fit.priced)

    def knows_total(self, market: Market) -> bool:
        return market.kind == "total"

    def estimates(self, moment: Moment, fit: Callable[[], MarketFit | None]) -> tuple[Estimates, object]:
        """With no total quoted, the level of scoring is the closing prices', and the errors are wide."""
        runs = fit()
        if not isinstance(runs, RunFit):
            return Estimates(), moment.memory
        (home, away, sd), error_of = runs.moments, runs.rates.error_of
        return Estimates(
            implied_vol=sd.value,
            implied_vol_raw=sd.value,
            implied_vol_se=error_of(sd),
            rate_home=home.value,
            rate_away=away.value,
            rate_home_se=error_of(home),
            rate_away_se=error_of(away),
            margin=runs.mean,
        ), runs


class BaseballForecast(Forecast):
    """The chain played out from one state."""

    @lazy
    def spot(self) -> Spot:
        return Spot.of(self.state)

    @lazy
    def outcomes(self) -> RunGrid:
        return play_out(shipped_figures(), self.spot, self.prior.home, self.prior.away)

    @lazy
    def result(self) -> Result:
        return self.outcomes.result

    @property
    def expected(self) -> tuple[float, float]:
        return self.outcomes.moments.home, self.outcomes.moments.away

    @property
    def error(self) -> float:
        return hypot(super().error, self.spot.blind * BLIND_ERROR / self.model.left(self.state) ** 0.5)

    @property
    def drivers(self) -> tuple[str, ...]:
        sport, spot, state, (home, away) = self.model.sport, self.spot, self.state, self.expected
        phrases = [f"runs to come: {home:.1f} home, {away:.1f} away"]
        if state.status != "pre":
            phrases.insert(0, ", ".join(filter(None, (sport.show_score(state), sport.show_clock(state)))))
            phrases.append("outs or runners are not reported" if spot.blind else sport.situation(state))
        if spot.inning == EXTRA:
            phrases.append(f"extra innings start with {'a runner on second' if spot.extra_runner else 'no runner'}")
        return tuple(filter(None, phrases))
