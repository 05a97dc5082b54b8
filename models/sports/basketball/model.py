"""Basketball's in-play model."""

from functools import lru_cache
from math import exp

import numpy as np

from models.forecast.clock import Spot, Unknowns
from models.forecast.margins import FADE, Walk, total_piece, walk_features, walk_shapes
from models.forecast.points import PointsModel
from models.forecast.tilt import Piece, within
from models.outcomes import MARGINS, Array


class BasketballModel(PointsModel):
    """Possession, fouls and time-outs are not modelled."""

    LAST_PLAY = 1.8
    OVERTIME_PACE = 1.05
    OVERTIME_SD = 10.0

    def margin_piece(self, now: Walk) -> Piece:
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
        return Piece(now.plain_margin, _shapes(now.lead), features)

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
