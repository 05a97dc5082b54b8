"""What the models of sports with a game clock share: placing a state in its game, and explaining a forecast."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from math import ceil, sqrt
from typing import Final, NamedTuple

from models.events import GameState
from models.forecast.model import Forecast, GameModel, PlayedGame
from models.lazy import lazy
from models.markets import Prior

NO_OPINION: Final = 3.0  # the error, in log odds, of a forecast that rests on nothing


class Spot(NamedTuple):
    """A game state with its gaps filled."""

    home: int
    away: int
    period: int
    left: float  # share of a game's scoring still to come; 0 when the period that can end the game is over
    overtime: bool
    state: GameState

    @property
    def lead(self) -> int:
        return self.home - self.away


class Unknowns(NamedTuple):
    """What a forecast can't see, as variance in log odds, and phrases for what it can."""

    variance: float = 0.0
    drivers: tuple[str, ...] = ()


class ClockedModel(GameModel):
    """A model that goes by the clock, from whatever a feed says of it."""

    def left(self, state: GameState) -> float:
        if state.status == "pre" or not (state.period or state.elapsed_s):
            return 1.0
        left = self.left_at(*self.read_clock(state.period, state.elapsed_s))
        return left if left * self.sport.regulation_s > 1 else 1 / self.sport.regulation_s

    def left_at(self, period: int, elapsed_s: float) -> float:
        """The share of a game's scoring to come in regulation, or in this period of overtime."""
        sport = self.sport
        if period <= sport.periods:
            return 1 - elapsed_s / sport.regulation_s if elapsed_s < sport.regulation_s else 0.0
        return min(max(sport.period_end_s(period) - elapsed_s, 0.0), sport.overtime_s) / sport.regulation_s

    def locate(self, state: GameState) -> Spot:
        """Place a state in its game. With no clock at all, the score says roughly how far the game has gone."""
        sport, home, away = self.sport, max(state.home_score or 0, 0), max(state.away_score or 0, 0)
        if state.status == "pre":
            return Spot(home, away, 1, 1.0, False, state)
        if state.status == "final":
            return Spot(home, away, sport.periods, 0.0, False, state)
        period, elapsed_s = state.period, state.elapsed_s
        if not period and elapsed_s is None:
            share = 0.5 if state.status == "break" else min((home + away) / sport.mean_total, 0.75)
            elapsed_s = share * sport.regulation_s
        if state.status == "break":
            period, elapsed_s = self.clock_in_break(period, elapsed_s)
        period, elapsed_s = self.read_clock(period, elapsed_s)
        return Spot(home, away, period, self.left_at(period, elapsed_s), period > sport.periods, state)

    def clock_in_break(self, period: int | None, elapsed_s: float | None) -> tuple[int | None, float | None]:
        return period, self.sport.period_end_s(period) if period and elapsed_s is None else elapsed_s

    def read_clock(self, period: int | None, elapsed_s: float | None) -> tuple[int, float]:
        """Fill in the period from the clock, or the clock from the middle of the period."""
        sport = self.sport
        if elapsed_s is None:
            period = max(period or 1, 1)
            return period, (sport.period_end_s(period - 1) + sport.period_end_s(period)) / 2
        if period and period > 0 and elapsed_s >= 0:
            return period, elapsed_s
        elapsed_s = max(elapsed_s, 0.0)
        if sport.overtime_s and elapsed_s > sport.regulation_s and not period:
            return sport.periods + ceil((elapsed_s - sport.regulation_s) / sport.overtime_s), elapsed_s
        return max(period or min(int(elapsed_s // sport.period_s) + 1, sport.periods), 1), elapsed_s

    def spots(self, games: Sequence[PlayedGame], most: int) -> Iterator[tuple[PlayedGame, Spot]]:
        """The states with play to come, from which each side's final score is no more than `most` away."""
        for game in games:
            for spot in map(self.locate, game.states):
                if 0 < spot.left < 1 and 0 <= game.home - spot.home <= most and 0 <= game.away - spot.away <= most:
                    yield game, spot

    @abstractmethod
    def unknowns(self, spot: Spot) -> Unknowns:
        """The sport's own part of a forecast's explanation."""

    def time_left(self, spot: Spot) -> str:
        minutes, seconds = divmod(round(spot.left * self.sport.regulation_s), 60)
        return f"with {minutes}:{seconds:02} left{' in overtime' if spot.overtime else ''}"

    def explain(self, spot: Spot) -> tuple[float, tuple[str, ...]]:
        """The standard error of a typical selection's log-odds, and phrases for the state behind it.

        The parts are stated, not fitted. They add as variances.
        """
        state, left, played = spot.state, spot.left, 1 - spot.left
        if state.status == "pre":
            return 0.05, ("the game has not started",)
        if state.status == "final":
            return 0.0, ("the game is over",)
        if left == 0 or state.status == "void":
            return NO_OPINION, ("the game is void" if state.status == "void" else "time is up",)
        own, leader = self.unknowns(spot), "home" if spot.lead > 0 else "away"
        standing = f"{leader} lead by {abs(spot.lead)}" if spot.lead else "the scores are level"
        drivers = [f"{standing} {self.time_left(spot)}", *own.drivers]
        # The prior's own error; then injuries, tactics and fouls, which no feed shows and which count most at the end.
        variance = own.variance + 0.05**2 + 0.18**2 * played + 0.03**2 * played / left
        if state.home_score is None or state.away_score is None:
            variance += NO_OPINION**2
            drivers.append("the score is unknown")
        if self.sport.progress(state) is None and state.status != "break":
            variance += (0.3 if state.period else 0.6) ** 2 / sqrt(left)
            drivers.append("the clock is unknown")
        elif state.inferred:
            variance += 0.15**2 + (0.03 / left) ** 2  # about three minutes of a soccer match
            drivers.append("the score and clock are inferred")
        if self.sport.borrowed:
            variance += (0.5 if spot.overtime else 0.15) ** 2 * played
            drivers.append(f"the model is borrowed from the {self.sport.forecaster.upper()}")
        return min(sqrt(variance), NO_OPINION), tuple(drivers)

    def prior_expecting(
        self, prior: Prior, state: GameState, target: tuple[float, float], bounds: tuple[float, float]
    ) -> Prior:
        """Move each side's prior, within the bounds, until the forecast expects `target` more from it."""
        left = self.left(state)
        for _ in range(4):
            sides = zip((prior.home, prior.away), target, self.forecast(prior, state).expected, strict=True)
            home, away = (min(max(side + (want - got) / left, bounds[0]), bounds[1]) for side, want, got in sides)
            prior = prior._replace(home=home, away=away)
        return prior


class ClockedForecast(Forecast):
    """A forecast that knows its `Spot`."""

    def __init__(self, model: ClockedModel, prior: Prior, state: GameState, closing: Prior | None = None) -> None:
        super().__init__(model, prior, state, closing)
        self._explain = model.explain
        self.spot = model.locate(state)

    @property
    def error(self) -> float:
        return self._explained[0]

    @property
    def drivers(self) -> tuple[str, ...]:
        return self._explained[1]

    @lazy
    def _explained(self) -> tuple[float, tuple[str, ...]]:
        return self._explain(self.spot)
