"""How much of a game is left, from whatever a feed says of its clock."""

from math import ceil, exp
from typing import Final, NamedTuple

from models.events import GameState
from models.forecast.parameters import GoalCurve, LiveModels
from models.sports import Sport

_LAST_ADDED_S: Final = 80.0  # however long added time has run, about this much more is to come
_BREAK_SLACK: Final = 0.25  # a break this far into a period, as a share of it, is the break before that period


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


def scoring_left(models: LiveModels, sport: Sport, period: int | None, elapsed_s: float | None) -> float:
    """The share of a game's scoring still to come: 1 before the start, and above 0 in added time and overtime."""
    if not period and not elapsed_s:
        return 1.0
    return max(_left(models, sport, *_clock(sport, period, elapsed_s)), 1 / sport.regulation_s)


def locate(models: LiveModels, sport: Sport, state: GameState) -> Spot:
    """Place a state in its game. With no clock at all, the score says roughly how far the game has gone."""
    home, away = max(state.home_score or 0, 0), max(state.away_score or 0, 0)
    if state.status == "pre":
        return Spot(home, away, 1, 1.0, False, state)
    if state.status == "final":
        return Spot(home, away, sport.periods, 0.0, False, state)
    period, elapsed_s = state.period, state.elapsed_s
    if not period and elapsed_s is None:
        share = 0.5 if state.status == "break" else min((home + away) / sport.mean_total, 0.75)
        elapsed_s = share * sport.regulation_s
    if state.status == "break" and sport.clock_runs_on:
        halves = _halves_played(sport, period, elapsed_s)
        left = _goals_left(models.curve, sport, halves + 1, halves * sport.period_s) if halves < sport.periods else 0.0
        return Spot(home, away, halves + 1, left, False, state)
    if state.status == "break" and period and elapsed_s is None:
        elapsed_s = _period_end(sport, period)
    period, elapsed_s = _clock(sport, period, elapsed_s)
    return Spot(home, away, period, _left(models, sport, period, elapsed_s), period > sport.periods, state)


def _halves_played(sport: Sport, period: int | None, elapsed_s: float | None) -> int:
    """Feeds call half-time period 1 or period 2, so the clock decides where there is one."""
    if elapsed_s is None:
        return 1 if (period or 1) <= sport.periods else sport.periods
    return max(1, min(ceil(elapsed_s / sport.period_s - _BREAK_SLACK), sport.periods))


def _period_end(sport: Sport, period: int) -> float:
    return min(period, sport.periods) * sport.period_s + max(period - sport.periods, 0) * sport.overtime_s


def _clock(sport: Sport, period: int | None, elapsed_s: float | None) -> tuple[int, float]:
    """Fill in the period from the clock, or the clock from the middle of the period."""
    if elapsed_s is None:
        period = max(period or 1, 1)
        return period, (_period_end(sport, period - 1) + _period_end(sport, period)) / 2
    elapsed_s = max(elapsed_s, 0.0)
    if sport.overtime_s and elapsed_s > sport.regulation_s and not period:
        return sport.periods + ceil((elapsed_s - sport.regulation_s) / sport.overtime_s), elapsed_s
    return max(period or min(int(elapsed_s // sport.period_s) + 1, sport.periods), 1), elapsed_s


def _left(models: LiveModels, sport: Sport, period: int, elapsed_s: float) -> float:
    if sport.model == "skellam":
        return _goals_left(models.curve, sport, period, elapsed_s) if period <= sport.periods else 0.0
    seconds = _period_end(sport, max(period, sport.periods)) - elapsed_s
    longest = sport.overtime_s if period > sport.periods else sport.regulation_s
    return min(max(seconds, 0.0), longest) / sport.regulation_s


def _goals_left(curve: GoalCurve, sport: Sport, half: int, elapsed_s: float) -> float:
    spans, added = curve.halves[half - 1], curve.added[half - 1]
    later = sum(curve.halves[1]) + curve.added[1] if half == 1 else 0.0
    span_s = sport.period_s / len(spans)
    into_s = max(elapsed_s - (half - 1) * sport.period_s, 0.0)
    if into_s == 0 and half == 1:
        return 1.0
    if into_s < sport.period_s:
        span, part = divmod(into_s / span_s, 1)
        return later + added + sum(spans[int(span) :]) - part * spans[int(span)]
    # Added time runs down second for second at first. A match that is still going late had more added than most.
    rate = spans[-1] / span_s
    last = min(_LAST_ADDED_S * rate, added / 2)
    return later + last + (added - last) * exp(-(into_s - sport.period_s) * rate / (added - last))
