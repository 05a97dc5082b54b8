"""American football: who has the ball and where, the points that come in threes and sevens, and sudden death."""

from functools import lru_cache
from math import exp, log
from typing import Final, NamedTuple

import numpy as np

from models.brownian.formulas import normal_cdf
from models.events import GameState
from models.forecast.clock import Spot
from models.forecast.margins import FADE, Walk, walk_features, walk_shapes
from models.forecast.tilt import Piece, within
from models.outcomes import MARGINS, Array
from models.rules import Sport

_AFTER_KICKOFF: Final = 74  # yards to goal
_PLAY_CLOCK_S: Final = 40
_WINNER_SHAPE: Final = np.array([[-0.5, 0.5]])


class Drive(NamedTuple):
    side: int  # 1 home, -1 away, 0 unknown
    field: float  # 0 at the side's own 25, 1 at the goal line
    down: int
    distance: float  # log of the yards to go over 10
    kick_due: int  # the side about to try an extra point

    @property
    def value(self) -> float:
        """A rough count of the points that this drive is worth. The coefficients correct it."""
        return 0.8 + 5.2 * self.field - 0.55 * (self.down - 1) - 0.5 * self.distance if self.side else 0.0

    @property
    def in_range(self) -> float:
        """Roughly the chance of a field goal from here."""
        return 1 / (1 + exp((0.48 - self.field) * 12)) if self.side else 0.0


def drive(state: GameState) -> Drive:
    """Read the drive. With no down and nothing to go, the play is a kick-off to `possession` or its extra point."""
    if state.possession is None or state.status in ("pre", "break"):
        return Drive(0, 0.0, 1, 0.0, 0)
    side = 1 if state.possession == "home" else -1
    yards = state.yards_to_goal
    if not state.down and not state.to_go and yards is not None and (state.to_go == 0 or yards in (2, 15, 35)):
        return Drive(side, 0.0, 1, 0.0, 0) if yards > 25 else Drive(-side, 0.0, 1, 0.0, side)
    field = 1 - min(max(60 if yards is None else yards, 1), 99) / _AFTER_KICKOFF
    return Drive(side, field, min(max(state.down or 1, 1), 4), log(min(max(state.to_go or 10, 1), 30) / 10), 0)


def after_extra_point(spot: Spot) -> Spot:
    """Count a kick that is about to be taken, as nineteen in twenty are good."""
    due = drive(spot.state).kick_due if spot.left else 0
    return spot._replace(home=spot.home + (due > 0), away=spot.away + (due < 0)) if due else spot


def _reading(sport: Sport, now: Walk) -> tuple[Drive, float, float]:
    """The drive, the share of its value that the clock leaves it, and so its worth in points."""
    ball = drive(now.spot.state)
    to_half_s = now.seconds - sport.regulation_s / 2
    lasting = 1 - exp(-(to_half_s if to_half_s > 0 else now.seconds) / 45) * (1 - ball.in_range)
    # The opening kick-off is worth nothing: the other side receives after half-time.
    return ball, lasting, ball.value * lasting if now.played or ball.field else 0.0


def _kneels(ball: Drive, now: Walk) -> bool:
    return ball.side * now.lead > 0 and now.seconds <= _PLAY_CLOCK_S * (4 - ball.down)


def winner_features(sport: Sport, now: Walk) -> dict[str, float]:
    """What moves the log-odds of a win. Late margins are too lumpy for their shape to give this accurately."""
    ball, lasting, worth = _reading(sport, now)
    side, sd, own_lead = ball.side, now.sd, ball.side * now.lead
    ending, last_play = exp(-now.seconds / 240), exp(-now.seconds / 40)
    ahead, standing = within(now.lead, 1), within(now.lead / sd, 12)
    return {
        "lead": standing,
        "lead, late": standing * now.played,
        "strength": within(now.drift / sd, 2) * (1 - now.spot.left**FADE),
        "strength, late": within(now.drift / sd, 2) * now.played,
        "drive": side * worth / sd,
        "fourth down": side * (ball.down == 4) * lasting / sd,
        "ball, end game": side * ending / sd,
        "kick wins": side * ball.in_range * (-3 < own_lead <= 0) * ending,
        "two scores, end game": ahead * (abs(now.lead) > 8) * ending,
        "leader, last play": ahead * last_play,
        "out of range, last play": ahead * last_play * (1 - ball.in_range) * (own_lead < 0),
        "kneels": side * _kneels(ball, now),
    }


def football_piece(sport: Sport, now: Walk) -> Piece:
    ball, lasting, worth = _reading(sport, now)
    side, played, variance, own_lead = ball.side, now.played, now.sd**2, ball.side * now.lead
    ending = exp(-now.seconds / 240)
    features = walk_features(now)
    features["shift"]["drive"] = side * worth / variance
    features["shift"]["fourth down"] = side * (ball.down == 4) * lasting / variance
    features["spread"]["end game"] = ending / variance
    features["winner"]["leader, end game"] = within(now.lead, 1) * ending
    features["level"]["end game"] = ending
    features["level"]["kick ties"] = ball.in_range * (own_lead == -3) * ending
    features["key margin"] = {"played": played}
    features["no change"] = {
        "late": played**4,
        "last play": exp(-now.seconds / 40),
        "leader has ball": (own_lead > 0) * ending,
        "kneels": _kneels(ball, now),
    }
    features["one score"] = {"played": played, "late": played**4}
    features["odd change"] = {"late": played**2}
    features["field goal"] = {"in range": ball.in_range * played**2, "needs touchdown": (-9 < own_lead < -3) * ending}
    features["touchdown"] = {"drive": worth * played**2}
    return Piece(now.plain_margin, _shapes(now.lead, side), features)


def winner_piece(sport: Sport, now: Walk) -> Piece:
    """An away win and a home win, starting from what the prior alone says of the time left."""
    home = normal_cdf(within(now.drift / now.sd, 5))
    return Piece(np.array([1 - home, home]), _WINNER_SHAPE, {"win": winner_features(sport, now)})


def drive_points(spot: Spot) -> dict[str, float]:
    """Football's own reasons to expect more points: the drive, and the hurry before each half ends."""
    ball = drive(spot.state)
    into_half = (2 - 2 * spot.left) % 1
    return {"drive": ball.value - 0.8 * abs(ball.side), "half": 10 * into_half * (1 - into_half) * (spot.left > 0.5)}


@lru_cache(maxsize=256)
def _shapes(lead: int, side: int) -> Array:
    change = abs(MARGINS - lead)
    gain = side * (MARGINS - lead)
    return np.array(
        [
            *walk_shapes(lead),
            np.isin(abs(MARGINS), (3, 7)),
            change == 0,
            np.isin(change, (3, 7)),
            np.isin(change, (1, 2, 5, 9, 12)),
            gain == 3,
            (gain == 7) + 0.5 * np.isin(gain, (6, 8)),
        ]
    )


def sudden_death_piece(sport: Sport, now: Walk) -> Piece:
    """Overtime ends on the next score, or on the reply to the first."""
    ball = drive(now.spot.state)
    gone = 1 - now.seconds / sport.overtime_s
    features = {
        "overtime winner": {"drive": ball.side * ball.value, "strength": now.drift / now.spot.left / sport.margin_sd},
        "overtime tie": {"gone": gone**2},
    }
    return Piece(sudden_death_margins(now.lead), _SUDDEN_DEATH_SHAPES, features)


_SUDDEN_DEATH_SHAPES: Final = np.array([np.sign(MARGINS) / 2, MARGINS == 0])


@lru_cache(maxsize=32)
def sudden_death_margins(lead: int) -> Array:
    """Final margins at stated chances, which the coefficients correct."""
    level = 0.31 * (abs(MARGINS) == 3) + 0.165 * (abs(MARGINS) == 6) + 0.05 * (MARGINS == 0)
    if lead == 0:
        return np.asarray(level)
    overtaken = lead - (6 if abs(lead) < 6 else 8) * np.sign(lead)  # the reply is a touchdown
    reply = 0.6 * level + 0.4 * (overtaken == MARGINS)
    return np.asarray((lead == MARGINS) + (0.6 if abs(lead) <= 8 else 0.0) * reply)
