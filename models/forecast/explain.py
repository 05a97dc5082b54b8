"""What a forecast rests on, in words, and how far off it may be."""

from math import sqrt
from typing import Final

from models.forecast.clock import Spot
from models.forecast.football import drive
from models.sports import Sport

NO_OPINION: Final = 3.0  # an error that no edge can clear
_MEN: Final = ("ten", "nine", "eight", "seven")
_DOWNS: Final = ("1st", "2nd", "3rd", "4th")


def explain(sport: Sport, spot: Spot) -> tuple[float, tuple[str, ...]]:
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
    # The prior's own error; then injuries, tactics and fouls, which no feed shows and which count most at the end.
    variance = 0.05**2 + 0.18**2 * played + 0.03**2 * played / left
    drivers = [_standing(sport, spot)]
    if sport.forecaster == "soccer":
        variance += _cards(spot, drivers)
    elif sport.forecaster == "nfl":
        variance += _ball(sport, spot, drivers)
    elif sport.forecaster == "nba":
        variance += (1.0 / sport.margin_sd) ** 2 * played / left  # possession, worth about a point, is not modelled
        if abs(spot.lead) >= 10 and left > 0.2:
            drivers.append("large leads tend to shrink")
    elif left < 0.25:  # AFL was fitted on quarter-time scores alone
        variance += 0.1**2 * (0.25 / left - 1)
    if state.home_score is None or state.away_score is None:
        variance += NO_OPINION**2
        drivers.append("the score is unknown")
    if state.elapsed_s is None and state.status != "break":
        variance += (0.3 if state.period else 0.6) ** 2 / sqrt(left)
        drivers.append("the clock is unknown")
    elif state.inferred:
        variance += 0.15**2 + (0.03 / left) ** 2  # about three minutes of a soccer match
        drivers.append("the score and clock are inferred")
    if sport.name != sport.forecaster:
        variance += (0.5 if spot.overtime else 0.15) ** 2 * played
        drivers.append(f"the model is borrowed from the {sport.forecaster.upper()}")
    return min(sqrt(variance), NO_OPINION), tuple(drivers)


def _standing(sport: Sport, spot: Spot) -> str:
    score = f"{'home' if spot.lead > 0 else 'away'} lead by {abs(spot.lead)}" if spot.lead else "the scores are level"
    if sport.model == "skellam":
        return f"{score} with {spot.left:.0%} of the scoring to come"
    minutes, seconds = divmod(round(spot.left * sport.regulation_s), 60)
    return f"{score} with {minutes}:{seconds:02} left{' in overtime' if spot.overtime else ''}"


def _cards(spot: Spot, drivers: list[str]) -> float:
    state = spot.state
    if state.home_reds is None and state.away_reds is None:
        drivers.append("red cards are not reported")
        return 0.25**2 * spot.left * (1 - spot.left)
    variance = 0.0
    for side, reds in (("home", state.home_reds or 0), ("away", state.away_reds or 0)):
        if reds > 0:
            drivers.append(f"{side} are down to {_MEN[min(reds, 4) - 1]} men")
            variance += (0.12 * min(reds, 4)) ** 2 * spot.left
    return variance


def _ball(sport: Sport, spot: Spot, drivers: list[str]) -> float:
    state, ball = spot.state, drive(spot.state)
    if state.status == "break":
        unseen = 0.8  # who receives the kick-off, in points
    elif not ball.side:
        drivers.append("possession is unknown")
        unseen = 2.5
    elif state.yards_to_goal is None:
        drivers.append(f"{state.possession} have the ball")
        unseen = 1.7
    elif state.down:
        down = _DOWNS[ball.down - 1] + (f" and {state.to_go}" if state.to_go else " down")
        drivers.append(f"{state.possession} have the ball, {down}, {state.yards_to_goal} yards from goal")
        unseen = 0.3
    else:
        drivers.append("an extra point is to come" if ball.kick_due else f"{state.possession} get the ball")
        unseen = 0.6
    return (1.7 * unseen / sport.margin_sd) ** 2 / spot.left  # 1.7 turns a normal deviate into log-odds
