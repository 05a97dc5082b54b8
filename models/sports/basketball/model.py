"""Basketball's in-play model."""

from functools import lru_cache
from math import exp, pi, sqrt

import numpy as np

from models.brownian.distribution import overtime_chance
from models.brownian.formulas import normal_cdf
from models.forecast.clock import Spot, Unknowns
from models.forecast.margins import FADE, Walk, total_piece, walk_features, walk_shapes
from models.forecast.parameters import Terms
from models.forecast.points import PointsModel
from models.forecast.tilt import Piece, dial, within
from models.markets import Prior
from models.outcomes import MARGINS, Array, Result


class BasketballModel(PointsModel):
    """Possession, fouls and time-outs are not modelled."""

    LAST_PLAY = 1.8
    REVERSION = 0.4  # the fitted coefficients put it at 0.35 early in a game, and 0.5 late
    OVERTIME_PACE = 1.05
    OVERTIME_SD = 10.0

    def margin_piece(self, now: Walk) -> Piece:
        return Piece(now.plain_margin, _shapes(now.lead), self._margin_features(now))

    def quick_result(self, prior: Prior, now: Walk) -> Result | None:
        """The same as the margins give, to four places, in a fifth of the time.

        A bell that is shifted and widened is still a bell. The other shapes only scale a side, or single margins.
        """
        if not now.spot.left or abs(now.lead) > 100:
            return None
        saved, variance = self.saved.coefficients, now.sd**2 + 1 / 12  # rounding to whole points adds the twelfth
        shift, spread, winner, level, one_point, no_change = [
            dial(features, saved.get(shape)) for shape, features in self._margin_features(now).items()
        ]
        if spread * variance > 0.5 or variance < 3:
            return None
        widened = variance / (1 - spread * variance)
        mean, sd = now.lead + (now.drift / variance + shift) * widened, sqrt(widened - 1 / 12)
        home, away = normal_cdf((mean - 0.5) / sd), normal_cdf((-mean - 0.5) / sd)
        draw, lifted, height = max(1 - home - away, 0.0), exp(one_point), (2 * pi * widened) ** -0.5
        home += (lifted - 1) * height * exp(-((1 - mean) ** 2) / (2 * widened))
        away += (lifted - 1) * height * exp(-((1 + mean) ** 2) / (2 * widened))
        stays = (exp(no_change) - 1) * height * exp(-((now.lead - mean) ** 2) / (2 * widened))
        stays *= lifted if abs(now.lead) == 1 else 1.0
        home = max(home + stays * (now.lead > 0), 0.0) * exp(winner / 2)
        away = max(away + stays * (now.lead < 0), 0.0) * exp(-winner / 2)
        draw = (draw + stays * (now.lead == 0)) * exp(level)
        wins = (home + draw * overtime_chance(self.sport, (prior.home - prior.away) * now.played)) / (
            home + draw + away
        )
        return Result(wins, 0.0, 1 - wins)

    def _margin_features(self, now: Walk) -> Terms:
        """Leads revert, the trailing side fouls and shoots threes, and close games bunch at overtime."""
        features = walk_features(now)
        ending, last_shot = exp(-now.seconds / 150), exp(-now.seconds / 20)
        ahead, safe = within(now.lead, 1), within(abs(now.lead) / now.sd, 4)
        features["shift"]["leader, end game"] = ahead * ending / now.sd
        features["spread"] |= {"end game": ending / now.sd**2, "last shot": last_shot / now.sd**2}
        features["winner"] |= {
            "standing, end game": ahead * safe * ending,
            "leader, last shot": ahead * last_shot,
            "strength": within(now.drift / now.sd, 2) * now.played,
        }
        features["level"] |= {"end game": ending}
        features["one point"] = {"played": now.played}
        features["no change"] = {"last shot": last_shot, "decided": last_shot * safe}
        return features

    def total_piece(self, now: Walk) -> Piece:
        """A period opens slowly and closes with a burst. A close game ends in free throws; a rout does not.

        High and low totals drift toward the league's, which is known only for the NBA.
        """
        sport = self.sport
        elapsed_s = 0.0 if now.spot.overtime else sport.regulation_s - now.seconds
        break_s = min(max(round(elapsed_s / sport.period_s), 1), sport.periods - 1) * sport.period_s
        contest = 1 / (1 + exp(within(2.5 * (abs(now.lead) / now.sd - 3.9), 30)))
        late, ending, last_play = (
            contest * share for share in (now.played**8, exp(-now.seconds / 120), exp(-now.seconds / 20))
        )
        high = 0.0 if sport.borrowed else within(now.expected - sport.mean_total, 2 * sport.total_sd)
        own = {
            "near a break": exp(-abs(elapsed_s - break_s) / 30),
            "middle quarters": max(1 - 4 * abs(now.played - 0.5), 0.0),  # the third scores more than the second
            "high total": high * now.spot.left * now.played,
            "contest": late,
            "contest, last play": last_play,
        }
        piece = total_piece(sport, now, own)
        piece.features["scatter"]["contest"] = ending / now.total_sd**2
        piece.features["skew"] |= {"contest": ending, "last play": exp(-now.seconds / 40)}
        piece.features["no points"]["contest"] = last_play
        return piece

    def overtime_to_add(self, now: Walk) -> float:
        return 1 - now.spot.left**FADE

    def unknowns(self, spot: Spot) -> Unknowns:
        possession = (1.0 / self.sport.margin_sd) ** 2 * (1 - spot.left) / spot.left  # worth about a point
        return Unknowns(possession, ("large leads tend to shrink",) if abs(spot.lead) >= 10 and spot.left > 0.2 else ())


@lru_cache(maxsize=128)
def _shapes(lead: int) -> Array:
    return np.array([*walk_shapes(lead), abs(MARGINS) == 1, lead == MARGINS])
