"""Everything that a game of a modelled sport goes through on a tick: survey, estimates, checks, signals."""

from math import hypot, sqrt
from typing import TYPE_CHECKING, Final, NamedTuple

from msgspec.structs import replace

from models.brownian import MarginFit
from models.events import GameState
from models.markets import THREE_WAY, TWO_WAY, Pick
from models.outcomes import Outcomes, fair_probability
from models.rows import EstimateRow
from models.signals import grounds
from models.signals.consistency import Consistency, Gap, Sides, result_margin
from models.skellam import GoalFit
from models.sports import Sport
from tracker.engine.estimator import FIRST_LIVE, Estimator
from tracker.engine.fitted import Fitted
from tracker.engine.inference import Inference
from tracker.engine.scoreboard import score_of
from tracker.engine.signaller import Signaller
from tracker.engine.survey import Survey, Surveyor

if TYPE_CHECKING:
    from tracker.engine.core import Engine
    from tracker.engine.game import Game

RED_CARD_JUMP: Final = 0.55  # goals over a whole match: half of what the least sending-off does to the margin
POINTS_JUMP: Final = 0.4  # as a share of the margin sd still to come
GLARING: Final = 0.55  # as a share of the sport's margin sd

_RESULTS: Final = tuple(Pick(THREE_WAY, side) for side in THREE_WAY.sides)


class Result(NamedTuple):
    """The chances of each result."""

    home: float
    draw: float
    away: float

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Result":
        return cls(*outcomes.chances(_RESULTS)[0].tolist())

    def toward(self, other: "Result", weight: float) -> "Result":
        pooled = [mine ** (1 - weight) * max(theirs, 1e-9) ** weight for mine, theirs in zip(self, other, strict=True)]
        return Result(*(chance / sum(pooled) for chance in pooled))

    def without_draw(self) -> "Result":
        home = self.home / (self.home + self.away) if self.draw < 1 else 0.5
        return Result(home, 0.0, 1 - home)


class Analyst:
    def __init__(self, sport: Sport, fitted: Fitted) -> None:
        self.sport = sport
        self.survey = Survey([], [], False)
        self.estimator = Estimator(sport, fitted)
        self.inference = Inference(self.estimator)
        self.consistency = Consistency()
        self.signaller = Signaller()
        self._surveyor = Surveyor(sport)
        self._fitted = fitted

    def update(self, game: "Game", now_ns: int, engine: "Engine", *, changed: bool) -> None:
        """`changed` says that a price or the state has; otherwise only time has passed."""
        scored_ns = max(game.scoreboard.scored_ns, self.inference.scored_ns)
        was_priced = bool(self.survey.priced)
        self.survey = self._surveyor.survey(game, now_ns, engine.staking, scored_ns)
        self.estimator.update(game, self.survey.priced, now_ns)
        market, error = self._market_result()
        model = Result.of(self.estimator.forecast.outcomes) if self.estimator.forecast else None
        if market and model and game.state.status != "pre" and not game.state.inferred:
            self._compare(game, market, error, model, now_ns, scored_ns)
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

    def _market_result(self) -> tuple[Result | None, float]:
        """The market's chances of each result, and their error. A two-way moneyline leaves the draw out."""
        quoted = [self.survey.probability(pick) for pick in _RESULTS]
        known = [found for found in quoted if found]
        total = sum(p for p, _ in known)
        if len(known) == 3 or (len(known) == 2 and 0.8 < total < 1):  # a long shot's book is often one-sided
            chances = [found[0] if found else 1 - total for found in quoted]
            return Result(*(chance / sum(chances) for chance in chances)), max(error for _, error in known)
        if self.sport.model == "brownian":
            if found := self.survey.probability(Pick(TWO_WAY, "home")):
                return Result(found[0], 0.0, 1 - found[0]), found[1]
            if found := self.survey.probability(Pick(TWO_WAY, "away")):
                return Result(1 - found[0], 0.0, found[0]), found[1]
        return (Result.of(self.estimator.fit.outcomes), 0.03) if self.estimator.fit else (None, 0.0)

    def _compare(self, game: "Game", market: Result, error: float, model: Result, now_ns: int, scored_ns: int) -> None:
        """Tell the consistency check how far the market is from the model, in each way that news would show."""
        estimator, state = self.estimator, game.state
        fit, left = estimator.fit, estimator.left
        sd = self.sport.margin_sd * sqrt(max(left, 0.01))
        soccer = self.sport.model == "skellam"
        jump = RED_CARD_JUMP * max(left, 0.15) if soccer else POINTS_JUMP * self.sport.margin_sd * sqrt(max(left, 0.12))
        margin, margin_error = result_margin(market.home, market.away, sd), 3 * sd * error
        gap = margin - result_margin(model.home, model.away, sd)
        gaps = {"result": Gap(gap / jump, margin_error / jump)}
        if isinstance(fit, GoalFit) and estimator.forecast:
            home, away = estimator.forecast.expected
            fit_error, goal = 2 * hypot(fit.se_home, fit.se_away), max(jump, 0.45)
            gaps["margin"] = Gap(
                (fit.rate_home - home - fit.rate_away + away) / max(jump, 0.2), fit_error / max(jump, 0.2)
            )
            gaps["total"] = Gap((fit.rate_home - home + fit.rate_away - away) / goal, fit_error / goal)

        sides, late = None, estimator.source == FIRST_LIVE
        if state.home_score != state.away_score and (late or abs(gap) > jump / 2):
            # A prior taken from live prices has absorbed any error in the score, so two unknown teams stand in for it.
            prior = estimator.usual if late else estimator.prior
            apart = []
            for version in (state, _exchanged(state)):
                result = Result.of(estimator.predict(version, prior).outcomes)
                apart.append(abs(margin - result_margin(result.home, result.away, sd)))
            doubt = margin_error + (0.5 * self.sport.margin_sd * left if late else 0.0)
            sides = Sides(apart[0], apart[1], doubt / 2 + jump / 2, doubt + GLARING * self.sport.margin_sd)
        self.consistency.observe(gaps, sides, now_ns, scored_ns, game.scoreboard.corrected_ns)

    def _estimate(self, game: "Game", now_ns: int, market: Result | None, model: Result | None) -> EstimateRow:
        estimator, state = self.estimator, game.state
        draws = self.sport.model == "skellam" or any(market == THREE_WAY for _, market in game.books)
        tilted = (
            estimator.decorrelated.outcomes
            if estimator.decorrelated
            else estimator.forecast and estimator.forecast.decorrelated
        )
        decorrelated = Result.of(tilted) if tilted else None
        if not draws:
            market, model, decorrelated = (result and result.without_draw() for result in (market, model, decorrelated))
        fair = market
        if market and model and not self.signaller.situation.blocked.get(grounds.MODEL):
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
                margin=fit.mean,
            )
        if fit is None or self.consistency.fault:
            return row
        return replace(
            row, implied_vol=fit.implied_vol, implied_vol_raw=fit.implied_vol, implied_vol_se=fit.implied_vol_se,
            rate_home=fit.rate_home, rate_away=fit.rate_away, rate_home_se=fit.se_home, rate_away_se=fit.se_away,
            margin=home - away + fit.rate_home - fit.rate_away,
        )  # fmt: skip


def _exchanged(state: GameState) -> GameState:
    return replace(state, home_score=state.away_score, away_score=state.home_score)
