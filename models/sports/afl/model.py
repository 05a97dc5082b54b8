"""The AFL's in-play model, fitted on quarter-time scores alone."""

from models.forecast.clock import Spot, Unknowns
from models.forecast.margins import Walk, walk_features, walk_shapes
from models.forecast.points import PointsModel
from models.forecast.tilt import Piece


class AflModel(PointsModel):
    """The lead and the teams' strength reshape the margin. There was no end game to fit on."""

    LAST_PLAY = 3.0

    def margin_piece(self, now: Walk) -> Piece:
        features = walk_features(now)
        shift, spread = features["shift"], features["spread"]
        few = {
            "shift": {name: shift[name] for name in ("lead", "strength")},
            "spread": {"played": spread["played"]},
            "winner": features["winner"],
        }
        return Piece(now.plain_margin, walk_shapes(now.lead)[:3], few)

    def unknowns(self, spot: Spot) -> Unknowns:
        return Unknowns(0.1**2 * max(0.25 / spot.left - 1, 0.0))
