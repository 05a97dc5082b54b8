"""Tennis's in-play model, and how it reads serve strength from prices.

A `Prior` here is each player's chance of winning a point on serve.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from math import log
from typing import Final

import numpy as np

from models.errors import NoEstimate
from models.estimates import Estimates, Moment
from models.events import GameState
from models.forecast.model import Forecast, GameModel, MarketFit
from models.lazy import lazy
from models.markets import Market, Prior
from models.outcomes import Array, Result
from models.sports.tennis.chain import Chain
from models.sports.tennis.fit import ServeFit, fit_serves, tells_level
from models.sports.tennis.outcomes import MatchEnds
from models.sports.tennis.scoring import AWAY, GAMES, HOME, Format, Standing, standing_of
from models.sports.tennis.strength import Strength, grid_chain, home_wins, serve_strengths, updated_weights

MEN_SERVE: Final = 0.64  # how often the server wins a point
WOMEN_SERVE: Final = 0.565
EITHER_SERVE: Final = 0.6
_WOMEN: Final = re.compile(r"wta|women", re.IGNORECASE)
_MEN: Final = re.compile(r"atp|\bmen", re.IGNORECASE)
_LEAST_LEFT: Final = 0.02
_TEXTBOOK_EDGES: Final = np.linspace(-1.3, 1.3, 131)


def usual_strength(league: str, form: Format) -> Strength:
    """Two equal players of the tour that the league's name suggests. Only men play five sets."""
    men = form.best_of == 5 or _MEN.search(league)
    serve = WOMEN_SERVE if _WOMEN.search(league) else MEN_SERVE if men else EITHER_SERVE
    return Strength(0.0, log(serve / (1 - serve)))


def _standing(state: GameState) -> Standing:
    if (standing := standing_of(state, Format() if state.status == "pre" else None)) is None:
        raise NoEstimate("a tennis forecast needs the sets, the games and the number of sets to be played")
    return standing


def _chain_at(edges: Array, level: float) -> Chain:
    return Chain(1 / (1 + np.exp(-level - edges)), 1 / (1 + np.exp(edges - level)))


@lru_cache(maxsize=128)
def independent_points(closing: Prior, form: Format) -> Chain:
    """The textbook model: one fixed pair of serve strengths, which gives the closing price."""
    start, centre = Standing(form, server=HOME), Strength.of(closing)
    price = home_wins(start, updated_weights(centre, start))
    edge = np.interp(price, _chain_at(_TEXTBOOK_EDGES, centre.level).home_wins(start, HOME), _TEXTBOOK_EDGES)
    return _chain_at(np.array([edge]), centre.level)


def _servers(standing: Standing) -> dict[int, Array]:
    """Each player who may be serving, with an equal weight."""
    servers = (HOME, AWAY) if standing.server is None else (standing.server,)
    return dict.fromkeys(servers, np.array([1 / len(servers)]))


class TennisModel(GameModel):
    """Points are independent given the players' strengths on the day, which are learnt as the match goes on."""

    @property
    def usual(self) -> Prior:
        return Prior(EITHER_SERVE, EITHER_SERVE)

    def left(self, state: GameState) -> float:
        """Of the longest match that the format allows."""
        if state.status == "pre":
            return 1.0
        sets_played = 3 * (self.sport.progress(state) or 0.0)
        return max(1 - sets_played / (state.best_of or 3), _LEAST_LEFT)

    def forecast(self, prior: Prior, state: GameState, closing: Prior | None = None) -> "TennisForecast":
        return TennisForecast(self, prior, state, closing)

    def textbook(self, prior: Prior, state: GameState) -> MatchEnds:
        standing = _standing(state)
        return independent_points(prior, standing.format).ends(standing, _servers(standing))

    def textbook_result(self, prior: Prior, state: GameState) -> Result:
        standing = _standing(state)
        chain, servers = independent_points(prior, standing.format), _servers(standing)
        home = sum(chain.home_wins(standing, server).item() for server in servers) / len(servers)
        return Result(home, 0.0, 1 - home)

    def fit(self, moment: Moment) -> ServeFit | None:
        standing = standing_of(moment.state)
        if standing is None:
            return None
        assumed = Strength.of(moment.closing) if moment.closing else usual_strength(moment.league, standing.format)
        last = moment.memory if isinstance(moment.memory, Strength) else None
        return fit_serves(moment.priced, standing, assumed, last)

    def closing(self, fit: MarketFit, predicted: tuple[float, float] | None) -> Prior:
        assert isinstance(fit, ServeFit)
        return fit.centre.prior

    def late_prior(self, fit: MarketFit, moment: Moment) -> Prior | None:
        assert isinstance(fit, ServeFit)
        return fit.centre.prior if fit.sound else None

    def estimates(self, moment: Moment, fit: Callable[[], MarketFit | None]) -> tuple[Estimates, object]:
        """The strengths are kept to start the next fit from."""
        found = fit()
        if not isinstance(found, ServeFit) or not found.sound:
            return Estimates(), None
        home, away = found.serves
        return Estimates(serve_home=home, serve_away=away), found.centre

    def knows_total(self, market: Market) -> bool:
        return tells_level(market)

    def needs_total(self, market: Market) -> bool:
        return market.period == GAMES

    def prices_imply(self, fit: MarketFit, market: Market) -> bool:
        return market.period != GAMES or any(tells_level(item.pick.market) for item in fit.priced)


class TennisForecast(Forecast):
    """Every way for the match to end, averaged over the strengths that the play so far leaves likely."""

    @lazy
    def _standing(self) -> Standing:
        return _standing(self.state)

    @lazy
    def _weights(self) -> dict[int, Array]:
        return updated_weights(Strength.of(self.prior), self._standing)

    @lazy
    def result(self) -> Result:
        home = home_wins(self._standing, self._weights)
        return Result(home, 0.0, 1 - home)

    @lazy
    def outcomes(self) -> MatchEnds:
        return grid_chain().ends(self._standing, self._weights)

    @property
    def serves(self) -> tuple[float, float]:
        """Each player's chance of winning a service point from here on."""
        return serve_strengths(self._weights)

    @property
    def expected(self) -> tuple[float, float]:
        """Sets still to be won."""
        scores, won = self.outcomes.set_scores(), self._standing.sets
        home, away = (sum(p * (score[who] - won[who]) for score, p in scores.items()) for who in (HOME, AWAY))
        return home, away

    @property
    def error(self) -> float:
        standing = self._standing
        return super().error + 0.15 * (standing.points is None) + 0.15 * (standing.server is None)

    @property
    def drivers(self) -> tuple[str, ...]:
        standing, (home, away) = self._standing, self.serves
        unknown = {
            "points are": standing.points,
            "the server is": standing.server,
            "earlier games are": standing.earlier,
        }
        return (
            f"home should win {home:.0%} of service points and away {away:.0%}, "
            f"from {self.prior.home:.0%} and {self.prior.away:.0%} at the start",
            *(f"{what} not reported" for what, value in unknown.items() if value is None),
            "the model knows nothing of injury",
        )
