"""The NFL's in-play model."""

from collections.abc import Iterator, Sequence

import numpy as np

from models.brownian import overtime
from models.brownian.distribution import with_home_chance
from models.forecast.clock import Spot, Unknowns
from models.forecast.margins import Walk, total_piece
from models.forecast.model import PlayedGame
from models.forecast.points import PointsModel
from models.forecast.tilt import Piece, tilt, within
from models.markets import Prior
from models.outcomes import LEVEL, MARGINS, TOTALS, Array, Points
from models.sports.football import pieces
from models.sports.football.rules import DOWNS


class FootballModel(PointsModel):
    """Who wins comes from a logistic model of its own, to which the margins are scaled."""

    LAST_PLAY = 3.5
    OVERTIME_PACE = 0.6
    OVERTIME_SD = 2.0

    def walk(self, prior: Prior, spot: Spot) -> Walk:
        return super().walk(prior, pieces.after_extra_point(spot))

    def margin_piece(self, now: Walk) -> Piece:
        return (pieces.sudden_death_piece if now.spot.overtime else pieces.football_piece)(self.sport, now)

    def total_piece(self, now: Walk) -> Piece:
        return total_piece(self.sport, now, pieces.drive_points(now.spot))

    def final_margin(self, prior: Prior, now: Walk, stretch: Array) -> Array:
        if now.spot.overtime or now.spot.state.status == "final":
            return stretch
        # Real overtime takes over from the Brownian one that the prior's prices assumed, with the slope of a win
        # probability over six minutes.
        drift, level = (prior.home - prior.away) * now.played, float(stretch[LEVEL]) * now.played
        rest = stretch.copy()
        rest[LEVEL] -= level
        lean = within(0.3 * drift / self.sport.margin_sd, 0.6)
        margin: Array = overtime(self.sport, rest, drift)
        margin += self.overtime_margins() * level * (1 + lean * np.sign(MARGINS))
        if now.spot.left and "win" in self.saved.coefficients:
            home = float(tilt(pieces.winner_piece(self.sport, now), self.saved.coefficients)[1])
            return with_home_chance(Points(margin, TOTALS), home).margin
        return margin

    def overtime_margins(self) -> Array:
        """The final margins of a game between equals that is level after regulation."""
        return pieces.sudden_death_margins(0)

    def final_total(self, now: Walk, stretch: Array) -> Array:
        """In overtime the points to come are the swing in the margin, but for a reply that ties and is outscored."""
        if not now.spot.overtime:
            return super().final_total(now, stretch)
        totals = np.minimum(now.spot.home + now.spot.away + abs(MARGINS - now.lead), TOTALS[-1])
        return np.bincount(totals.astype(np.intp), stretch, len(TOTALS)).astype(np.float64)

    def overtime_to_add(self, now: Walk) -> float:
        """Too few points to matter until the last quarter."""
        return 1 - 4 * now.spot.left

    def unknowns(self, spot: Spot) -> Unknowns:
        """What is unseen of the drive, in points, is turned into log odds."""
        state, ball = spot.state, pieces.drive(spot.state)
        if state.status == "break":
            unseen, driver = 0.8, ""  # who receives the kick-off
        elif not ball.side:
            unseen, driver = 2.5, "possession is unknown"
        elif state.yards_to_goal is None:
            unseen, driver = 1.7, f"{state.possession} have the ball"
        elif state.down:
            down = DOWNS[ball.down - 1] + (f" and {state.to_go}" if state.to_go else " down")
            unseen, driver = 0.3, f"{state.possession} have the ball, {down}, {state.yards_to_goal} yards from goal"
        else:
            unseen, driver = 0.6, "an extra point is to come" if ball.kick_due else f"{state.possession} get the ball"
        return Unknowns((1.7 * unseen / self.sport.margin_sd) ** 2 / spot.left, (driver,) if driver else ())

    def lessons(self, games: Sequence[PlayedGame]) -> Iterator[Iterator[tuple[Piece, int]]]:
        walks = self.walks(games)
        usual = [(game, now) for game, now in walks if not now.spot.overtime]
        yield from self.usual_lessons(usual)
        yield self.margin_lesson([(game, now) for game, now in walks if now.spot.overtime])
        decided = [(game, now) for game, now in usual if game.home != game.away]
        yield ((pieces.winner_piece(self.sport, now), int(game.home > game.away)) for game, now in decided)
