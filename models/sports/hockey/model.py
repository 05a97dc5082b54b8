"""Hockey's in-play model: goal rates that follow the lead and the clock, and then sudden death."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from math import exp, log
from typing import Final, NamedTuple

import numpy as np
from msgspec import structs

from models.estimates import Estimates, Moment
from models.events import GameState
from models.forecast.clock import ClockedForecast, Spot, Unknowns
from models.forecast.goals import GoalModel
from models.forecast.model import MarketFit, PlayedGame
from models.forecast.tilt import Piece, tilt, within
from models.goal_rates import Guess
from models.lazy import lazy
from models.markets import TWO_WAY, Market, Prior
from models.outcomes import FURTHER_GOALS, MAX_GOALS, Array
from models.skellam import GoalFit, fit_goals, score_grid
from models.skellam.fit import DISCORD
from models.sports.hockey.ends import HockeyGrid
from models.sports.hockey.law import HockeyLaw, law_at
from models.sports.hockey.pace import FITTED, Pace
from models.sports.hockey.rules import EMPTY_NET_S, NHL

THREE_A_SIDE_SKILL: Final = 0.5  # of the better side's edge, the share that it keeps; it keeps none in a shoot-out
THREE_A_SIDE_GOALS: Final = 1.1  # in five minutes, if they did not end it: a third of overtimes reach the shoot-out
POWER_PLAY_JUMP: Final = 0.15  # goals: a power play is worth about 0.2 to the margin
CLOSING_ERROR: Final = 0.005  # as `GoalLaw.error`
_LEAST_RATE: Final = 0.01
_FURTHER_MARGIN: Final = FURTHER_GOALS[0] - FURTHER_GOALS[1]


class Position(NamedTuple):
    """A state as the model counts it."""

    home: int  # the score, less a goal that has won an overtime
    away: int
    left_s: float  # of regulation
    overtime_skill: float
    home_won: float | None = None  # 1 or 0, once there is such a goal


class HockeyModel(GoalModel):
    """No feed reports a power play or a pulled goalie, so the model goes by how often they come."""

    pace: Pace = FITTED

    def position(self, spot: Spot) -> Position:
        state, overtime = spot.state, NHL.in_overtime(spot.state)
        left_s = 0.0 if overtime else spot.left * NHL.regulation_s
        if state.status in ("live", "suspended") and not overtime:
            left_s = max(left_s, 1.0)  # a clock that shows nothing has some tenths left
        if overtime and abs(spot.lead) == 1:
            level = min(spot.home, spot.away)
            return Position(level, level, 0.0, 0.0, home_won=float(spot.lead > 0))
        if NHL.is_playoff(state):
            return Position(spot.home, spot.away, left_s, 1.0)
        to_play = (
            1.0 if not overtime else 0.0 if NHL.in_shoot_out(state) else spot.left * NHL.regulation_s / NHL.overtime_s
        )
        return Position(spot.home, spot.away, left_s, THREE_A_SIDE_SKILL * (1 - exp(-THREE_A_SIDE_GOALS * to_play)))

    def law(self, at: Position) -> HockeyLaw:
        return law_at(self.pace, at.home - at.away, at.left_s, at.overtime_skill)

    def forecast(self, prior: Prior, state: GameState, closing: Prior | None = None) -> "HockeyForecast":
        return HockeyForecast(self, prior, state, closing)

    def textbook(self, prior: Prior, state: GameState) -> HockeyGrid:
        """The goals that the closing prices expect, at constant rates, and an even overtime."""
        at = self.position(self.locate(state))
        (home, away), left = _whole_game(self.pace, prior), at.left_s / NHL.regulation_s
        home_wins = 0.5 if at.home_won is None else at.home_won
        return HockeyGrid.after(at.home, at.away, score_grid(home * left, away * left).p, home_wins)

    def explain(self, spot: Spot) -> tuple[float, tuple[str, ...]]:
        if spot.state.status in ("pre", "final", "void") or (spot.left and not NHL.in_overtime(spot.state)):
            return super().explain(spot)
        if spot.lead:
            return 0.05, ("the game is decided",)
        how = "a shoot-out, taken as even," if NHL.in_shoot_out(spot.state) else "the next goal"
        return 0.25, (f"the scores are level, and {how} decides it",)

    def unknowns(self, spot: Spot) -> Unknowns:
        drivers = ["power plays are not reported"]
        if 0 < abs(spot.lead) <= 2 and spot.left * NHL.regulation_s < 2 * EMPTY_NET_S:
            drivers.insert(0, f"{'away' if spot.lead > 0 else 'home'} are expected to pull their goalie")
        return Unknowns(0.08**2 / max(spot.left, 0.05), tuple(drivers))

    # From the prices

    def market_law(self, state: GameState) -> tuple[HockeyLaw, tuple[int, int]]:
        """Once regulation is over, the moneyline is free to say who wins."""
        at = self.position(self.locate(state))
        return self.law(at if at.left_s else at._replace(overtime_skill=1.0)), (at.home, at.away)

    def fit(self, moment: Moment) -> GoalFit | None:
        spot = self.locate(moment.state)
        return None if spot.lead and not self.position(spot).left_s else super().fit(moment)

    def closing(self, fit: MarketFit, predicted: tuple[float, float] | None) -> Prior:
        """Fitted again more tightly, so that the model sets out from the moneyline and not from a compromise."""
        assert isinstance(fit, GoalFit) and isinstance(fit.law, HockeyLaw)
        law, expected = replace(fit.law, error=CLOSING_ERROR), (self.usual.home, self.usual.away)
        priced = [item._replace(error=0.0) if item.pick.market == TWO_WAY else item for item in fit.priced]
        tight = fit_goals(priced, start=fit, expected=expected, law=law)
        return super().closing(tight if tight.misfit < DISCORD else fit, predicted)

    def estimates(self, moment: Moment, fit: Callable[[], MarketFit | None]) -> tuple[Estimates, object]:
        """The margin counts the goal that decides a level game, which the rates leave out until overtime."""
        found, goals = super().estimates(moment, fit)
        if found.margin is None or not isinstance(goals, GoalFit):
            return found, goals
        further = float(_FURTHER_MARGIN.dot(goals.outcomes.p.ravel()))
        return structs.replace(found, margin=goals.home_score - goals.away_score + further), goals

    def needs_total(self, market: Market) -> bool:
        """Goals are so few that the puck line turns on how many there are."""
        return market.kind != "moneyline"

    def prices_imply(self, fit: MarketFit, market: Market) -> bool:
        return not self.needs_total(market) or any(self.knows_total(item.pick.market) for item in fit.priced)

    def unreported_jump(self, left: float) -> float:
        return POWER_PLAY_JUMP

    # Refitting

    def lessons(self, games: Sequence[PlayedGame]) -> Iterator[Iterator[tuple[Piece, int]]]:
        yield ((forecast.piece, cell) for game in games for forecast, cell in self._followed(game))

    def score_chances(self, game: PlayedGame) -> Iterator[float]:
        return (float(forecast.regulation[cell]) for forecast, cell in self._followed(game))

    def _followed(self, game: PlayedGame) -> Iterator[tuple["HockeyForecast", int]]:
        """The forecast at each state in regulation, and the cell of its grid in which regulation ended."""
        if game.last_period > NHL.periods:
            game = game._replace(home=min(game.home, game.away), away=min(game.home, game.away))
        for _, spot in self.spots([game], MAX_GOALS):
            if not spot.overtime:
                cell = (game.home - spot.home) * (MAX_GOALS + 1) + game.away - spot.away
                yield self.forecast(game.prior, spot.state), cell


def guess_of(prior: Prior, left_s: float) -> Guess:
    """What a law is given for a prior. With no time left, only the ratio of the rates counts."""
    left = max(left_s, 1.0) / NHL.regulation_s
    return log(max(prior.home, _LEAST_RATE) * left), log(max(prior.away, _LEAST_RATE) * left), prior.dependence * left


@lru_cache(maxsize=256)
def _whole_game(pace: Pace, prior: Prior) -> tuple[float, float]:
    return law_at(pace, 0, NHL.regulation_s, 0.0).rates(guess_of(prior, NHL.regulation_s))


class HockeyForecast(ClockedForecast):
    """The law at the prior's rates, reshaped by any coefficients that were fitted on the user's own games."""

    def __init__(self, model: HockeyModel, prior: Prior, state: GameState, closing: Prior | None = None) -> None:
        super().__init__(model, prior, state, closing)
        self._at = model.position(self.spot)
        self._law = model.law(self._at)
        self._guess = guess_of(prior, self._at.left_s)

    @property
    def piece(self) -> Piece:
        """What a refit may change: how many goals come, who gets them, and how often the leader pulls away late."""
        at = self._at
        played, lead = 1 - at.left_s / NHL.regulation_s, at.home - at.away
        margin = np.abs(lead + _FURTHER_MARGIN)
        shapes = np.array([FURTHER_GOALS.sum(axis=0), _FURTHER_MARGIN, margin == 0, margin > max(abs(lead), 1)])
        features = {
            "goals": {"played": played},
            "edge": {"strength": (self._guess[0] - self._guess[1]) * played, "leader": within(lead, 1) * played},
            "overtime": {"played": played},
            "lead grows": {"played": played, "one or two ahead, late": (0 < abs(lead) <= 2) * played**8},
        }
        return Piece(self._law.regulation(self._guess), shapes, features)

    @lazy
    def regulation(self) -> Array:
        """The goals to come in 60 minutes, as a flattened grid."""
        coefficients = self.model.saved.coefficients
        return tilt(self.piece, coefficients) if coefficients else self._law.regulation(self._guess)

    @lazy
    def outcomes(self) -> HockeyGrid:
        at = self._at
        home_wins = self._law.home_wins_overtime(self._guess) if at.home_won is None else at.home_won
        return HockeyGrid.after(at.home, at.away, self.regulation, home_wins)

    @lazy
    def expected(self) -> tuple[float, float]:
        if self._law.sudden_death and self._at.home_won is None:
            return self._law.rates(self._guess)
        home, away = FURTHER_GOALS.dot(self.regulation).tolist()
        return home, away
