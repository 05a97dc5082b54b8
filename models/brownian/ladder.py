"""A normal distribution through priced lines: Φ⁻¹(P(X > line)) = (mean - line) / sd is a straight line to fit."""

from collections.abc import Iterable, Sequence
from math import exp, sqrt
from typing import Final, NamedTuple, TypeAlias

from msgspec import Struct

from models.brownian.formulas import normal_cdf, probit

SLOPE_SD: Final = 0.2  # how far one game's 1/sd is expected to lie from its sport's, as a share
SHAPE_ERROR: Final = 0.02  # of the normal curve itself, in probits; it grows with the fourth power in the tails
CONFLICT_AT: Final = 2.0  # standard errors from the prior, beyond which prices are more likely stale than right
WIDEST: Final = 3.0  # the fitted sd stays within this factor of the prior's

Point: TypeAlias = tuple[float, float, float]  # line, probit, weight


class Rung(Struct, frozen=True, gc=False):
    """The price of going over one line."""

    line: float
    probability: float  # pushes left out
    error: float
    pushes: bool  # X is a whole number, so a whole or quarter line returns stakes


class Anchor(Struct, frozen=True, gc=False):
    """Where the mean is thought to be, apart from the prices."""

    mean: float
    error: float


class Ladder(NamedTuple):
    mean: float
    sd: float  # shrunk to the prior
    sd_se: float
    raw_sd: float | None  # from the prices alone; None where they give no falling line
    misfit: float
    centre: float  # the line at which the fit is surest
    centre_se: float  # in probits
    slope_se: float
    seen_slope: float  # 1/sd from the prices alone, whatever its sign
    seen_precision: float  # one over its variance; 0 where there is only one line

    def over(self, line: float, pushes: bool, lumpiness: float) -> tuple[float, float]:
        """The probability of going over a line, pushes left out, and its standard error."""
        z = (self.mean - line) / self.sd
        p = normal_cdf(z)
        if pushes and (grade := _grade_on_the_number(line)) is not None:
            above = normal_cdf((self.mean - round(line) - 0.5) / self.sd)
            below = normal_cdf((round(line) - 0.5 - self.mean) / self.sd)
            level = 1 - above - below
            p = (above + level * max(grade, 0.0)) / max(1 - level * (1 - abs(grade)), 1e-12)
        variance = self.centre_se**2 + ((line - self.centre) * self.slope_se) ** 2
        variance += (SHAPE_ERROR * (1 + z**4)) ** 2 + (lumpiness / self.sd) ** 2
        return p, sqrt(variance) * _density(z)


def fit_ladder(rungs: Sequence[Rung], prior_sd: float, lumpiness: float, anchor: Anchor, anchored: bool) -> Ladder:
    """Fit a mean and an sd to one or more rungs. `lumpiness` is the error of a line, in points.

    If `anchored`, the anchor is one more point on the line. Otherwise it only shows which rungs are far in a tail.
    """
    extra = [(anchor.mean, 0.0, (prior_sd / anchor.error) ** 2)] if anchored else []
    points = [rung_point(rung, prior_sd, lumpiness, anchor.mean) for rung in rungs]
    pushed = [k for k, rung in enumerate(rungs) if rung.pushes and _grade_on_the_number(rung.line) is not None]
    sd = prior_sd
    for _ in range(2 if pushed else 0):  # the chance of a push depends on the fit, and changes it a little
        for k in pushed:
            points[k] = _without_push(rungs[k], points[k], sd)
        ladder = _regress(points + extra, prior_sd)
        sd = ladder.sd
    return ladder if pushed else _regress(points + extra, prior_sd)


def _density(z: float) -> float:
    return 0.3989422804014327 * exp(-0.5 * z * z)


def _bounded_probit(p: float) -> float:
    return probit(min(max(p, 1e-6), 1 - 1e-6))


def rung_point(rung: Rung, prior_sd: float, lumpiness: float, likely_mean: float) -> Point:
    """In a rout the price stops at the shortest odds offered, so a tail is judged by the score as well as the price."""
    z = _bounded_probit(rung.probability)
    tail = z * z * max(z * z, ((likely_mean - rung.line) / prior_sd) ** 2)
    variance = (rung.error / _density(z)) ** 2 + (SHAPE_ERROR * (1 + tail)) ** 2 + (lumpiness / prior_sd) ** 2
    return rung.line, z, 1 / variance


def _grade_on_the_number(line: float) -> float | None:
    """How an over bet is graded if X lands on the whole number nearest the line; None for a half line."""
    offset = round(line) - line
    return 2 * offset if offset in (0.0, 0.25, -0.25) else None


def _without_push(rung: Rung, point: Point, sd: float) -> Point:
    """Put the chance of landing on the number back, which gives a point at the number itself."""
    grade, (_, z, weight) = _grade_on_the_number(rung.line) or 0.0, point
    level = normal_cdf(z + 0.5 / sd) - normal_cdf(z - 0.5 / sd)
    decided = 1 - level * (1 - abs(grade))
    above = rung.probability * decided - level * max(grade, 0.0)
    below = (1 - rung.probability) * decided - level * max(-grade, 0.0)
    return round(rung.line), (_bounded_probit(above) - _bounded_probit(below)) / 2, weight


def _regress(points: Iterable[Point], prior_sd: float) -> Ladder:
    """Weighted least squares, with a prior on the slope. The slope is 1/sd, so an even game divides by nothing."""
    count, weights, x, y, xx, xy, yy = 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for line, z, weight in points:  # running means and sums of squares about them
        dx, dy = line - x, z - y
        spread = weight * weights / (weights + weight)
        count, weights = count + 1, weights + weight
        x, y = x + dx * weight / weights, y + dy * weight / weights
        xx, xy, yy = xx + spread * dx * dx, xy + spread * dx * dy, yy + spread * dy * dy
    usual = 1 / prior_sd
    prior_variance = (SLOPE_SD * usual) ** 2
    raw, precision, scale = 0.0, 0.0, 1.0
    if xx > 1e-12:
        raw = -xy / xx
        scale = max((yy + raw * xy) / max(count - 2, 1), 1.0)
        surprise = (raw - usual) ** 2 / (scale / xx + prior_variance) / CONFLICT_AT**2
        precision = xx / scale / max(surprise, 1.0) ** 2
    variance = 1 / (precision + 1 / prior_variance)
    slope = min(max((raw * precision + usual / prior_variance) * variance, usual / WIDEST), usual * WIDEST)
    misfit = sqrt(max(yy + 2 * slope * xy + slope * slope * xx, 0.0) / max(count - 1, 1))
    raw_sd = 1 / raw if raw > 1e-9 else None
    slope_se = sqrt(variance)
    sd_se = min(slope_se / slope, 0.5) / slope
    return Ladder(
        mean=x + y / slope,
        sd=1 / slope,
        sd_se=sd_se,
        raw_sd=raw_sd,
        misfit=misfit,
        centre=x,
        centre_se=max(misfit, 1.0) / sqrt(weights),
        slope_se=slope_se,
        seen_slope=raw,
        seen_precision=xx / scale if xx > 1e-12 else 0.0,
    )
