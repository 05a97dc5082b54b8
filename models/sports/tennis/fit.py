"""The strengths under which the model gives the prices that the market quotes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import exp, hypot, log, sqrt
from typing import Final, NamedTuple

import numpy as np

from models.lazy import lazy
from models.markets import TWO_WAY, Market, Pick, Priced
from models.outcomes import Array, Result
from models.sports.tennis.chain import knows_games
from models.sports.tennis.outcomes import MatchEnds, can_price
from models.sports.tennis.scoring import AWAY, GAMES, HOME, Standing
from models.sports.tennis.strength import (
    DAY_TO_DAY,
    NODES,
    Strength,
    grid_chain,
    likelihoods,
    serve_strengths,
    updated_weights,
)

SHAPE_ERROR: Final = 0.15  # in log odds: how far a right price on sets or games may be from this model's
UNREPORTED_POINTS: Final = 4  # as many as are played in a minute and a half
WIDEST_EDGE: Final = 1.1
LEVELS: Final = (0.0, 0.95)
VAGUE: Final = Strength(edge=1.0, level=0.2)  # how little is assumed of each before the prices are read
_STEPS: Final = 12
_LONGEST_STEP: Final = 0.25
_CLOSE_ENOUGH: Final = 0.004  # a step this short is the last, and leaves an error of about its square
_SETTLED: Final = 1e-4  # a selection this near to certain says nothing of the players
_SCALED: Final = NODES / np.square(DAY_TO_DAY)[:, None]
_BELL: Final = -0.5 * (NODES * _SCALED).sum(axis=0)
_MOMENTS: Final = np.vstack((np.ones(NODES.shape[1]), _SCALED)).T


def tells_level(market: Market) -> bool:
    """Only a total of games says how often the server wins."""
    return market.period == GAMES and market.kind == "total"


@lru_cache(maxsize=128)
def _shares(standing: Standing, picks: tuple[Pick, ...]) -> Array:
    """Each pick's winning share at each node and then its losing one, times the chance of the score there."""
    chain = grid_chain()
    shares = np.zeros((len(picks), 2, NODES.shape[1]))
    for server, chance in likelihoods(standing).items():
        shares += np.array([chain.shares(standing, server, pick) for pick in picks]) * chance
    return shares.reshape(2 * len(picks), -1)


class _Line(NamedTuple):
    """A pick's log odds at some strengths, and their slopes in the edge and the level."""

    log_odds: float
    by_edge: float
    by_level: float


def _lines(standing: Standing, picks: tuple[Pick, ...], centre: Strength) -> list[_Line | None]:
    """None for a pick that the score has all but settled."""
    weights = np.exp(_BELL + centre.edge * _SCALED[0] + centre.level * _SCALED[1])
    sums = (_shares(standing, picks) * weights).dot(_MOMENTS).reshape(-1, 6).tolist()
    return [
        _Line(log(won / lost), won_edge / won - lost_edge / lost, won_level / won - lost_level / lost)
        if min(won, lost) > 1e-9 * (won + lost) > 0
        else None
        for won, won_edge, won_level, lost, lost_edge, lost_level in sums
    ]


class _Solved(NamedTuple):
    """A step toward the best strengths, and their variances."""

    step: Strength
    edge_variance: float
    level_variance: float
    covariance: float


def _solve(priced: Sequence[Priced], lines: Sequence[_Line | None], gap: Strength, *, judging: bool) -> _Solved:
    """Weighted least squares in log odds, on straight lines. `gap` leads back to what was assumed.

    A fit follows the winner and the total of games closely. In `judging` another market, only the winner is so trusted.
    """
    free_level = judging or any(tells_level(item.pick.market) for item in priced)
    edges, levels, both = VAGUE.edge**-2, VAGUE.level**-2, 0.0
    pull_edge, pull_level = gap.edge * edges, gap.level * levels
    for (pick, chance, error), line in zip(priced, lines, strict=True):
        if line is None or not _SETTLED < chance < 1 - _SETTLED:
            continue
        followed = pick.market == TWO_WAY or (tells_level(pick.market) and not judging)
        weight = hypot(error / (chance * (1 - chance)), 0.01 if followed else SHAPE_ERROR) ** -2
        miss, by_edge, by_level = log(chance / (1 - chance)) - line.log_odds, line.by_edge, line.by_level * free_level
        edges, levels = edges + weight * by_edge**2, levels + weight * by_level**2
        both += weight * by_edge * by_level
        pull_edge, pull_level = pull_edge + weight * miss * by_edge, pull_level + weight * miss * by_level
    scale = edges * levels - both**2
    step = Strength((levels * pull_edge - both * pull_level) / scale, (edges * pull_level - both * pull_edge) / scale)
    return _Solved(step, levels / scale, edges / scale, -both / scale)


@dataclass(frozen=True)
class ServeFit:
    """The market's view of a match: the pre-match strengths that, updated by the score, give its prices."""

    priced: Sequence[Priced]
    standing: Standing
    centre: Strength
    assumed: Strength
    edge_error: float

    @property
    def sound(self) -> bool:
        """Whether the prices really tell the strengths, as they don't when the match is all but won."""
        return abs(self.centre.edge) < WIDEST_EDGE and self.edge_error < DAY_TO_DAY.edge

    @lazy
    def serves(self) -> tuple[float, float]:
        """Implied serve strength: each player's chance of winning a service point from here on."""
        return serve_strengths(updated_weights(self.centre, self.standing))

    @lazy
    def outcomes(self) -> MatchEnds:
        ends = grid_chain().ends(self.standing, updated_weights(self.centre, self.standing))
        for (market, selection, _), chance, _ in self.priced:
            if market == TWO_WAY:
                home = chance if selection == "home" else 1 - chance
                return ends.with_result(Result(home, 0.0, 1 - home))
        return ends

    def held_out(self) -> list[tuple[float, float] | None]:
        """Prices often know of a few points, or a game where points are not reported, that the score does not show yet.

        So each is judged at whichever of those scores suits it best, and how much that matters is part of the error.
        """
        standing = self.standing
        onward = [score for side in (HOME, AWAY) for score in _run_by(side, standing)]
        if not self.sound or any(score.over for score in onward):
            return [None] * len(self.priced)
        now = self._held_out_at(standing)
        if all(not one or abs(one[0] - item.probability) < one[1] for item, one in zip(self.priced, now, strict=True)):
            return now  # the usual case: no price is out of line
        found: list[tuple[float, float] | None] = []
        for item, *estimates in zip(self.priced, now, *map(self._held_out_at, onward), strict=True):
            known = [estimate for estimate in estimates if estimate]
            if len(known) < len(estimates):
                found.append(None)
                continue
            chance, error = min(known, key=lambda estimate: abs(estimate[0] - item.probability))
            found.append((chance, hypot(error, (max(known)[0] - min(known)[0]) / 2)))
        return found

    def _held_out_at(self, standing: Standing) -> list[tuple[float, float] | None]:
        picks = tuple(item.pick for item in self.priced)
        lines = _lines(standing, picks, self.centre)
        gap = Strength(self.assumed.edge - self.centre.edge, self.assumed.level - self.centre.level)
        solved = {}
        for market in {pick.market for pick in picks}:
            others = [None if pick.market == market else line for pick, line in zip(picks, lines, strict=True)]
            solved[market] = _solve(self.priced, others, gap, judging=True)
        return [line and _estimate(line, solved[pick.market]) for pick, line in zip(picks, lines, strict=True)]


def _run_by(side: int, standing: Standing) -> list[Standing]:
    """The scores on the way, if this side has won everything that the feed has yet to report."""
    if standing.points is None:
        return [standing.after_game(side)]
    run = [standing.after_point(side)]
    while len(run) < UNREPORTED_POINTS and not run[-1].over:
        run.append(run[-1].after_point(side))
    return run


def _estimate(line: _Line, rest: _Solved) -> tuple[float, float] | None:
    """A pick's probability and error at the strengths that the other markets give."""
    if rest.edge_variance > DAY_TO_DAY.edge**2 or abs(rest.step.edge) > _LONGEST_STEP:
        return None
    log_odds = line.log_odds + line.by_edge * rest.step.edge + line.by_level * rest.step.level
    variance = line.by_edge**2 * rest.edge_variance + line.by_level**2 * rest.level_variance
    variance += 2 * line.by_edge * line.by_level * rest.covariance
    chance = 1 / (1 + exp(-log_odds))
    return chance, chance * (1 - chance) * sqrt(variance + SHAPE_ERROR**2)


def fit_serves(
    priced: Sequence[Priced], standing: Standing, assumed: Strength, start: Strength | None = None
) -> ServeFit | None:
    """The level stays as `assumed` unless a total of games is quoted. `start` is only where the search begins."""
    known = knows_games(standing)
    usable = [item for item in priced if can_price(item.pick, known)]
    if standing.over or not any(item.pick.market.tells_teams_apart for item in usable):
        return None
    picks, free_level = tuple(item.pick for item in usable), any(tells_level(item.pick.market) for item in usable)
    centre = start or assumed
    centre = centre if free_level else Strength(centre.edge, assumed.level)
    for _ in range(_STEPS):
        gap = Strength(assumed.edge - centre.edge, assumed.level - centre.level)
        solved, last = _solve(usable, _lines(standing, picks, centre), gap, judging=False), centre
        shrink = _LONGEST_STEP / max(abs(solved.step.edge), abs(solved.step.level), _LONGEST_STEP)
        centre = Strength(
            min(max(centre.edge + shrink * solved.step.edge, -WIDEST_EDGE), WIDEST_EDGE),
            min(max(centre.level + shrink * solved.step.level, LEVELS[0]), LEVELS[1]),
        )
        if max(abs(centre.edge - last.edge), abs(centre.level - last.level)) < _CLOSE_ENOUGH:
            break
    return ServeFit(usable, standing, centre, assumed, sqrt(solved.edge_variance))
