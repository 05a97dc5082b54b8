"""How the market expects a game to end: the fan of leads, and the margin that two scoring rates give."""

from collections.abc import Sequence
from math import sqrt
from typing import Final, NamedTuple

import numpy as np

from models.brownian import lead_fan, lead_paths
from models.events import GameState
from models.outcomes import Array, ScoreGrid
from models.rules import Sport, score_of
from models.skellam import score_grid
from models.timeline import never_falling

FAN_STRIDE: Final = 5  # of the simulation's steps, between the points that are drawn


class Fan(NamedTuple):
    """The home side's lead from now to the end: its median, and the bands that hold 50% and 90% of paths."""

    progress: Array
    lowest: Array
    low: Array
    median: Array
    high: Array
    highest: Array


class Leads(NamedTuple):
    """The home side's lead so far."""

    progress: Array
    lead: Array


class GoalDifference(NamedTuple):
    """The chance of each final margin: from the market's scores, and from independent goals at the same rates."""

    margins: Array
    market: Array
    skellam: Array


def fan_of_leads(*, lead: float, mean: float, sd: float, left: float, paths: int) -> Fan:
    """For a final margin of that `mean` and `sd`. Each path has its mirror image, so that the fan does not shimmer."""
    shares, leads = lead_paths(
        lead=lead, drift=(mean - lead) / left, volatility=sd / sqrt(left), left=left, paths=paths
    )
    mirrored = 2 * np.linspace(lead, mean, len(shares)) - leads
    drawn = np.unique([*range(0, len(shares), FAN_STRIDE), len(shares) - 1])
    return Fan(shares[drawn], *lead_fan(np.vstack((leads, mirrored))[:, drawn]))


def leads_so_far(states: Sequence[GameState], sport: Sport) -> Leads:
    points = [(0.0, 0)]
    for state in states:
        if (score := score_of(state)) and (share := sport.progress(state)) is not None:
            points.append((share, score[0] - score[1]))
    kept = never_falling([share for share, _ in points])
    return Leads(*np.array(points, dtype=np.float64)[kept].T)


def goal_difference(market: ScoreGrid, rate_home: float, rate_away: float) -> GoalDifference:
    margins, chances = market.margin_chances()
    return GoalDifference(margins, chances, score_grid(rate_home, rate_away, 0.0).margin_chances()[1])
