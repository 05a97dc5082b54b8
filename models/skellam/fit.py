"""One weighted, robust fit of the goal rates to every market of a game."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from math import log, sqrt
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.errors import NoEstimate
from models.goal_rates import Equations, Guess, solve
from models.lazy import lazy
from models.markets import Market, Pick, Priced
from models.outcomes import Array, ScoreGrid
from models.skellam.grid import DEPENDENCE_SD
from models.skellam.law import TWO_POISSONS, GoalLaw, Shares

EXPECTED_SD: Final = 0.7  # of a log rate around `expected`
TAIL_ERROR: Final = 0.001  # added to the law's error, since long odds are capped and overbet
OUTLIER_AT: Final = 2.5  # standard errors, where a price's weight has halved
DISCORD: Final = 3.0  # a misfit that sound prices do not reach

_ONES: Final = np.ones(9)  # a product with these sums short rows, far quicker than `sum`


class _Prior(NamedTuple):
    mean: Guess
    precision: Guess


def _vague(law: GoalLaw) -> _Prior:
    return _Prior((-0.5, -0.5, law.usual_dependence), (0.04, 0.04, DEPENDENCE_SD**-2))


class _Layout(NamedTuple):
    """What depends only on the picks and the score."""

    shares: Array  # a row per cell of the grid; columns are each pick's winning share, then its share not pushed
    counts: Array  # how much of an observation each pick is: the two sides of a total make one, a settled pick none
    markets: Array  # a row per market, with 1 for each of its picks
    market_of: NDArray[np.intp]
    observations: float


class _Solution(NamedTuple):
    theta: Guess
    variance: Guess  # of the log rates, and their covariance
    misfit: float


@dataclass(frozen=True)
class GoalFit:
    """The goals still to come, as the market sees them."""

    rate_home: float
    rate_away: float
    dependence: float
    se_home: float
    se_away: float
    implied_vol: float  # √(rate_home + rate_away)
    implied_vol_se: float
    misfit: float  # the typical gap between a price and the fit, in standard errors; about 1 or less when sound
    home_score: int
    away_score: int
    priced: Sequence[Priced] = field(repr=False, compare=False)
    theta: Guess = field(repr=False, compare=False)  # what the law was given
    law: GoalLaw = field(repr=False, compare=False)

    @lazy
    def outcomes(self) -> ScoreGrid:
        return self.law.grid(self.theta, self.home_score, self.away_score)

    def held_out(self) -> list[tuple[float, float] | None]:
        """Each input's probability and error as the game's other markets price it; None where they say too little."""
        return self._held_out

    @lazy
    def _held_out(self) -> list[tuple[float, float] | None]:
        law, theta = self.law, self.theta
        layout, quoted, precision = _prepare(law, self.priced, self.home_score, self.away_score)
        kept = 1 - layout.markets
        chances, errors, far = _without_each(law, layout, quoted, precision, theta, kept)
        for market in far.nonzero()[0]:
            picks = layout.markets[market] > 0
            others = layout._replace(counts=layout.counts * kept[market])
            refit = _solve(law, others, quoted, precision, theta, _vague(law)).theta
            again = _without_each(law, others, quoted, precision, refit, kept)
            chances[picks], errors[picks] = again[0][picks], again[1][picks]
        told = _tells(chances, errors)
        errors = np.hypot(errors, [law.shape_error(item.pick) for item in self.priced])
        estimates = zip(chances.tolist(), errors.tolist(), (told & np.isfinite(errors)).tolist(), strict=True)
        return [(p, error) if known else None for p, error, known in estimates]


def fit_goals(
    priced: Sequence[Priced],
    home_score: int = 0,
    away_score: int = 0,
    *,
    start: GoalFit | None = None,
    expected: tuple[float, float] | None = None,
    law: GoalLaw = TWO_POISSONS,
) -> GoalFit:
    """Fit the rates and the dependence to any mix of markets, weighting each price by its error.

    `start`, the last fit, saves time. `expected` is a weak prior for the goals to come, which settles what the prices
    leave open. Without it, prices that do not identify both rates raise `NoEstimate`.
    """
    if not priced:
        raise NoEstimate("no market is priced")
    layout, quoted, precision = _prepare(law, priced, home_score, away_score)
    if not layout.observations:
        raise NoEstimate(f"the score of {home_score}-{away_score} has settled every priced selection")
    prior = _vague(law)
    if expected:
        centre = (log(max(expected[0], 0.005)), log(max(expected[1], 0.005)), law.usual_dependence)
        prior = _Prior(centre, (EXPECTED_SD**-2, EXPECTED_SD**-2, DEPENDENCE_SD**-2))
    theta = prior.mean
    if start and (start.home_score, start.away_score) == (home_score, away_score) and start.misfit < DISCORD:
        theta = start.theta
    best = _solve(law, layout, quoted, precision, theta, prior)
    if best.misfit > DISCORD:  # the prices contradict the score or each other, so lean on the prior
        trust = (best.misfit / DISCORD) ** 4
        firmer = _Prior(prior.mean, (prior.precision[0] * trust, prior.precision[1] * trust, prior.precision[2]))
        best = _solve(law, layout, quoted, precision, best.theta, firmer)
    home, away = law.rates(best.theta)
    var_home, var_away, covariance = best.variance
    se_home, se_away = home * sqrt(var_home), away * sqrt(var_away)
    if not expected and max(se_home - home, se_away - away) > 0 and max(se_home, se_away) > 0.25:
        raise NoEstimate("the prices leave a goal rate open: give a 1X2, correct scores, or a total and a handicap")
    vol = sqrt(home + away)
    vol_se = sqrt(max(se_home**2 + se_away**2 + 2 * home * away * covariance, 0.0)) / (2 * vol)
    return GoalFit(
        rate_home=home,
        rate_away=away,
        dependence=best.theta[2],
        se_home=se_home,
        se_away=se_away,
        implied_vol=vol,
        implied_vol_se=vol_se,
        misfit=best.misfit,
        home_score=home_score,
        away_score=away_score,
        priced=tuple(priced),
        theta=best.theta,
        law=law,
    )


def _tells(chances: Array, errors: Array) -> NDArray[np.bool_]:
    """Which probabilities are known to within about a half in log odds."""
    variance = chances * (1 - chances)
    return (variance > 0) & (errors < 0.5 * variance + 2 * TAIL_ERROR)


def _prepare(law: GoalLaw, priced: Sequence[Priced], home_score: int, away_score: int) -> tuple[_Layout, Array, Array]:
    """The layout, the quoted probabilities, and one over the variance of each."""
    picks, probabilities, errors = zip(*priced, strict=True)
    quoted, error = np.array((probabilities, errors))
    variance = error * error + law.error**2 * quoted * (1 - quoted) + TAIL_ERROR**2
    return _layout(law.shares, picks, home_score, away_score), quoted, 1 / variance


@lru_cache(maxsize=256)
def _layout(shares_of: Shares, picks: tuple[Pick, ...], home_score: int, away_score: int) -> _Layout:
    wins, loses = shares_of(picks, home_score, away_score)
    selections: dict[Market, set[str]] = defaultdict(set)
    for pick in picks:
        selections[pick.market].add(pick.selection)
    number = {market: index for index, market in enumerate(selections)}
    market_of = np.array([number[pick.market] for pick in picks])
    shared = [1 - 1 / sides if (sides := len(selections[pick.market])) > 1 else 1.0 for pick in picks]
    counts = np.array(shared) * (wins.any(axis=1) & loses.any(axis=1))
    shares = np.concatenate((wins, wins + loses + 1e-100)).T
    return _Layout(shares, counts, np.eye(len(number)).take(market_of, 1), market_of, float(counts.sum()))


def _evaluate(law: GoalLaw, layout: _Layout, theta: Guess) -> tuple[Array, Array]:
    """Each pick's probability, and three rows of its slopes. The grid's scale cancels, so it is never normalised."""
    sums = law.ends(theta).dot(layout.shares)
    size = len(layout.counts)
    won, decided = sums[:, :size], sums[:, size:]
    fitted = won[0] / decided[0]
    return fitted, (won[1:] - fitted * decided[1:]) / decided[0]


def _weigh(layout: _Layout, gaps: Array, precision: Array) -> tuple[Array, float]:
    """Cauchy weights and the misfit. The scale widens while most prices are far off, so none is dropped too soon."""
    squares = gaps * gaps * precision
    misfit = 1.25 * float(np.sqrt(squares).dot(layout.counts)) / layout.observations
    knee = (OUTLIER_AT * max(misfit / 2, 1.0)) ** 2
    return precision * layout.counts * knee / (knee + squares), misfit


def _solve(law: GoalLaw, layout: _Layout, quoted: Array, precision: Array, theta: Guess, prior: _Prior) -> _Solution:
    """Each step weighs the prices anew. Prices that disagree are less sure than they claim."""
    (x0, y0, z0), (px, py, pz) = prior
    misfit = 0.0

    def equations_at(x: float, y: float, z: float) -> Equations:
        nonlocal misfit
        fitted, slopes = _evaluate(law, layout, (x, y, z))
        gaps = quoted - fitted
        weights, misfit = _weigh(layout, gaps, precision)
        sure = max(misfit, 1.0) ** -2
        weighted = slopes * weights
        (a, b, c), (_, d, e), (_, _, f) = weighted.dot(slopes.T).tolist()
        gx, gy, gz = weighted.dot(gaps).tolist()
        curvature = (sure * (a + px), sure * b, sure * c, sure * (d + py), sure * e, sure * f + pz)
        return curvature, (sure * (gx + px * (x0 - x)), sure * (gy + py * (y0 - y)), sure * gz + pz * (z0 - z))

    best, variance = solve(equations_at, theta, step=0.05)
    return _Solution(best, variance, misfit)


def _without_each(
    law: GoalLaw, layout: _Layout, quoted: Array, precision: Array, theta: Guess, kept: Array
) -> tuple[Array, Array, NDArray[np.bool_]]:
    """One Gauss-Newton step with each market left out, giving its picks' probabilities and errors.

    The last value marks the markets that the others can price, but for which one linear step is too far to trust.
    """
    (mean, firmness), market_of = _vague(law), layout.market_of
    fitted, slopes = _evaluate(law, layout, theta)
    gaps = quoted - fitted
    sizes = np.abs(gaps) * np.sqrt(precision) * layout.counts
    scale = np.maximum(1.25 * kept.dot(sizes) / np.maximum(kept.dot(layout.counts), 1e-9), 1.0) ** 2
    weights = kept * _weigh(layout, gaps, precision)[0] / scale[:, None]
    products = (slopes[:, None] * slopes).reshape(9, -1).T  # a row per pick: each slope times each
    covariance = np.linalg.inv(weights.dot(products).reshape(-1, 3, 3) + _diagonal(firmness))
    pull = weights.dot((slopes * gaps).T) + np.array([firmness[k] * (mean[k] - theta[k]) for k in range(3)])
    steps = (covariance @ pull[:, :, None])[:, :, 0]
    chances = fitted + (steps.take(market_of, 0) * slopes.T).dot(_ONES[:3])
    scales = scale[market_of]
    variance = (covariance.reshape(-1, 9).take(market_of, 0) * products).dot(_ONES)
    variance += scales * (law.error**2 * np.abs(chances * (1 - chances)) + TAIL_ERROR**2)
    far = (np.abs(steps) > 0.15).dot(_ONES[:3]) > 0
    if far.any():
        far &= layout.markets.dot(_tells(quoted, np.sqrt(variance / scales))) > 0
    return chances, np.sqrt(variance), far


@cache
def _diagonal(values: Guess) -> Array:
    return np.diag(values)
