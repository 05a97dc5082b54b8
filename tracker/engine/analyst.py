"""Everything that a game of a modelled sport goes through on a tick: survey, estimates, checks, signals."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from models.brownian import MarginFit
from models.markets import THREE_WAY, Pick
from models.outcomes import Result, fair_probability
from models.rows import EstimateRow
from models.signals import grounds
from models.signals.consistency import Consistency
from models.sports import Sport
from tracker.engine.checks import gather
from tracker.engine.estimator import Estimator
from tracker.engine.fitted import Fitted
from tracker.engine.inference import Inference
from tracker.engine.scoreboard import score_of
from tracker.engine.signaller import Signaller
from tracker.engine.survey import FIT_ERROR, Survey, Surveyor

if TYPE_CHECKING:
    from tracker.engine.core import Engine
    from tracker.engine.game import Game


class Analyst:
    def __init__(self, sport: Sport, fitted: Fitted) -> None:
        self.sport = sport
        self.survey = Survey([], [], False)
        self.estimator = Estimator(sport, fitted)
        self.inference = Inference(self.estimator)
        self.consistency = Consistency(sport)
        self.signaller = Signaller(sport)
        self._surveyor = Surveyor(sport)
        self._fitted = fitted

    def has_work(self, game: "Game") -> bool:
        """False for one venue's bare moneyline with no score or clock, once that has been seen to."""
        if self.sport.model == "skellam" or self.estimator.playable(game.state) or len(game.paces) > 1:
            return True
        return bool(self.estimator.fit or self.estimator.forecast or self.signaller.active or game.ledger.bets)

    def update(self, game: "Game", now_ns: int, engine: "Engine", *, changed: bool) -> None:
        """`changed` says that a price or the state has; otherwise only time has passed."""
        scored_ns = max(game.scoreboard.scored_ns, self.inference.scored_ns)
        was_priced = bool(self.survey.priced)
        self.survey = self._surveyor.survey(game, now_ns, engine.staking, scored_ns)
        self.estimator.update(game, self.survey.priced, now_ns)
        fit, forecast, state = self.estimator.fit, self.estimator.forecast, game.state
        quoted = self.survey.result(self.sport) or ((Result.of(fit.outcomes), FIT_ERROR) if fit else None)
        market = quoted[0] if quoted else None
        model = Result.of(forecast.outcomes) if forecast else market if state.status == "pre" else None
        if state.status != "pre" and not state.inferred and self.estimator.playable(state):
            evidence = gather(state, self.survey, self.estimator, quoted, model)
            self.consistency.observe(evidence, now_ns, scored_ns, game.scoreboard.corrected_ns)
        self.signaller.update(game, self, now_ns, scored_ns, engine)
        row = self._estimate(game, now_ns, market, model)
        if (market or model) and (changed or was_priced != bool(self.survey.priced)):
            engine.rows.estimates.append(row)
        game.estimate = row

    def market_probability(self, pick: Pick) -> float | None:
        """From the pick's own prices, or else from the fit of the game's other markets."""
        if quoted := self.survey.probability(pick):
            return quoted[0]
        return (
            fair_probability(self.estimator.fit.outcomes, pick) if self.estimator.fit and pick.market.modelled else None
        )

    def _estimate(self, game: "Game", now_ns: int, market: Result | None, model: Result | None) -> EstimateRow:
        estimator, state = self.estimator, game.state
        draws = self.sport.model == "skellam" or any(market == THREE_WAY for _, market in game.books)
        decorrelated = Result.of(estimator.decorrelated) if estimator.decorrelated else None
        if not draws:
            market, model, decorrelated = (result and result.without_draw() for result in (market, model, decorrelated))
        fair = market
        if market and model and estimator.forecast and not self.signaller.situation.blocked.get(grounds.MODEL):
            weights = (self._fitted.weights.get(self.sport.name, venue, grounds.MODEL).value for venue in game.paces)
            fair = market.toward(model, min(weights, default=0.0))
        row = EstimateRow(
            now_ns, game.id, state.elapsed_s,
            market and market.home, market.draw if market and draws else None,
            model and model.home, model.draw if model and draws else None,
            fair and fair.home, fair.draw if fair and draws else None,
            decorrelated and decorrelated.home, indicative=self.survey.indicative,
        )  # fmt: skip
        fit, (home, away) = estimator.fit, score_of(state) or (0, 0)
        if isinstance(fit, MarginFit):
            return replace(
                row,
                implied_vol=fit.implied_vol,
                implied_vol_raw=fit.implied_vol_raw,
                implied_vol_se=fit.implied_vol_se,
                margin=(state.status == "pre" and estimator.predicted_margin) or fit.mean,
            )
        if fit is None:
            return row
        return replace(
            row, implied_vol=fit.implied_vol, implied_vol_raw=fit.implied_vol, implied_vol_se=fit.implied_vol_se,
            rate_home=fit.rate_home, rate_away=fit.rate_away, rate_home_se=fit.se_home, rate_away_se=fit.se_away,
            margin=home - away + fit.rate_home - fit.rate_away,
        )  # fmt: skip
