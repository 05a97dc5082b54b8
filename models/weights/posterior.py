"""A weight's posterior, and a bound on it from the data alone, with games as the unit."""

from collections.abc import Iterable, Sequence
from math import erfc, exp, inf, log, sqrt
from typing import Final, NamedTuple

from models.rows import EvidenceRow
from models.weights.priors import NEW_GAP_EXTRA, WHOLE_WEIGHT, Mixture, Normal, priors_of

GAMES_NEEDED: Final = 10  # fewer can't show how much games vary
LEAST_TESTED: Final = 0.03  # the bound must clear this: rounding to whole ticks can make a smaller slope by itself
RISK: Final = 0.04  # the chance that a useless opinion ever passes, shared among the ways in which it may
_TUNING_GAMES: Final = 5.0  # makes the bound tightest at a few dozen games
_DOUBT_GAMES: Final = 2.0  # so many games' worth of variance is added, since a few games may agree by chance


class Slope(NamedTuple):
    """A regression through the origin, with its standard error by game."""

    value: float
    error: float


class Estimate(NamedTuple):
    """What some games say of one weight. `low` to `high` holds 90% of the posterior."""

    weight: float
    low: float
    high: float
    bound: float | None  # from the data alone, and valid however often it is looked at; None with too few games
    move: Slope  # of the market's next move on the gap
    result: Slope  # of the whole way to the result on the gap
    share: float  # across venues, the others' usual share of the precision; otherwise 0
    lasting_share: float = 0.0  # of the usual gap
    new_extra: float = 0.0  # the weight on the new part of a gap, less that on the lasting part

    @property
    def tested(self) -> bool:
        return self.bound is not None and self.bound > LEAST_TESTED and self.weight > 0


def estimate(ground: str, games: Sequence[EvidenceRow]) -> Estimate:
    """From one row a game, each with a gap above 0."""
    gaps = [game.gap for game in games]
    # A run of favourites that all win looks steady, so chance alone sets a floor under each error.
    move_floor = sqrt(max(sum(game.move_variance for game in games), 0.0)) / sum(gaps)
    rest_floor = sqrt(sum(game.rest_variance for game in games)) / sum(gaps)
    move = _slope(gaps, [game.move for game in games], move_floor)
    result = _slope(gaps, [game.move + game.rest for game in games], rest_floor)
    lasting_share = sum(game.lasting for game in games) / sum(gaps)
    from_new, new_extra = _new_part(games, move.value, lasting_share)

    priors, bound = priors_of(ground), None
    if len(games) >= GAMES_NEEDED:
        allowed = errors_allowed(len(games), RISK / 3)
        bound = max(slope.value - allowed * slope.error for slope in (move, result, from_new))
        if from_new.value - allowed * from_new.error > LEAST_TESTED:  # this rules out the prior's part that is near 0
            priors = priors._replace(move=priors.move[-1:])

    share = sum(game.pool_gap for game in games) / sum(gaps)
    pool_move = _slope(gaps, [game.move + game.pool_rest - game.pool_gap for game in games], move_floor, _DOUBT_GAMES)
    pool_rest = _slope(gaps, [game.rest - game.pool_rest for game in games], rest_floor, _DOUBT_GAMES)
    weight, low, high = describe(_update(priors.move, pool_move), _update(priors.rest, pool_rest), share)
    return Estimate(weight, low, high, bound, move, result, share, lasting_share, new_extra)


def _new_part(games: Sequence[EvidenceRow], move_slope: float, lasting_share: float) -> tuple[Slope, float]:
    """What the new part of the gap alone adds to the weight, and how much more it deserves than the lasting part.

    A lasting gap is mostly what the market knows and the opinion doesn't, so the new part shows skill far sooner.
    """
    new_gaps = [game.new_gap - game.new_lasting for game in games]
    contrasts = [lasting_share * game.new_gap - game.new_lasting for game in games]
    if min(sum(new_gaps), sum(contrasts)) <= 0 or not 0 < lasting_share < 1:
        return Slope(0.0, inf), 0.0
    floor = sqrt(max(sum(game.new_variance for game in games), 0.0))
    new = _slope(new_gaps, [game.new_move for game in games], floor / sum(new_gaps))
    unexplained = [game.new_move - move_slope * game.new_gap for game in games]
    extra = _update(NEW_GAP_EXTRA, _slope(contrasts, unexplained, floor / sum(contrasts), _DOUBT_GAMES))
    new_share = 1 - lasting_share
    return Slope(new.value * new_share, new.error * new_share), sum(part.share * part.mean for part in extra)


def estimate_from_results(games: Iterable[tuple[float, float, bool]]) -> Estimate:
    """From one market probability, opinion and result a game, where there are no later prices to go by."""
    gaps, rests, variance = [], [], 0.0
    for market, opinion, won in games:
        lever = (opinion - market) / (market * (1 - market))
        gaps.append(lever * (opinion - market))
        rests.append(lever * (won - market))
        variance += lever**2 * market * (1 - market)
    result = _slope(gaps, rests, sqrt(variance) / sum(gaps)) if any(gaps) else Slope(0.0, 1.0)
    weight, low, high = describe(_update(WHOLE_WEIGHT, result), (Normal(1.0, 0.0, 0.0),))
    bound = result.value - errors_allowed(len(gaps), RISK) * result.error
    return Estimate(weight, low, high, bound, move=Slope(0.0, inf), result=result, share=0.0)


def describe(move: Mixture, rest: Mixture, centre: float = 0.0) -> tuple[float, float, float]:
    """The mean of centre + move + rest, and its 5% and 95% points, each kept from 0 to 1."""
    total = tuple(
        Normal(a.share * b.share, centre + a.mean + b.mean, sqrt(a.sd**2 + b.sd**2)) for a in move for b in rest
    )
    figures = sum(part.share * part.mean for part in total), _quantile(total, 0.05), _quantile(total, 0.95)
    mean, low, high = (round(min(max(figure, 0.0), 1.0), 3) for figure in figures)
    return mean, min(low, mean), max(high, mean)


def errors_allowed(games: int, risk: float) -> float:
    """The t statistic that a true slope of 0 ever passes, at any number of games, with a chance of at most `risk`.

    The likelihood ratio of the t statistic, averaged over a half-normal prior for the effect's size, is a martingale,
    so by Ville's inequality it rarely reaches 1 / risk. With n games, k = _TUNING_GAMES and u = n t² / (n - 1 + t²):

        ratio <= 2 sqrt(k / (n + k)) (1 - u / (n + k)) ** (-n / 2)

    for the two-sided prior doubled, and this returns the t at which that is 1 / risk.
    """
    whole = games + _TUNING_GAMES
    u = whole * (1 - (4 * risk**2 * _TUNING_GAMES / whole) ** (1 / games))
    return sqrt(u * (games - 1) / (games - u)) if u < games else inf


def _slope(gaps: Sequence[float], moves: Sequence[float], least_error: float, doubt: float = 0.0) -> Slope:
    """Each game's error is taken from the slope of the others, so one large game can't vouch for itself."""
    whole_gap, whole_move = sum(gaps), sum(moves)
    variance = doubt * sum(move * move for move in moves) / len(moves) ** 2
    for gap, move in zip(gaps, moves, strict=True):
        others = (whole_move - move) / (whole_gap - gap) if whole_gap > gap else 0.0
        variance += (move - others * gap) ** 2
    return Slope(whole_move / whole_gap, max(sqrt(variance) / whole_gap, least_error, 0.02 / len(gaps)))


def _update(prior: Mixture, seen: Slope) -> Mixture:
    """Bayes' rule for a normal mixture and a normal observation."""
    variances = [part.sd**2 + seen.error**2 for part in prior]
    fits = [
        log(part.share) - (log(variance) + (seen.value - part.mean) ** 2 / variance) / 2
        for part, variance in zip(prior, variances, strict=True)
    ]
    shares = [exp(fit - max(fits)) for fit in fits]
    return tuple(
        Normal(
            share=share / sum(shares),
            mean=part.mean + (seen.value - part.mean) * part.sd**2 / variance,
            sd=part.sd * seen.error / sqrt(variance),
        )
        for part, share, variance in zip(prior, shares, variances, strict=True)
    )


def _quantile(mixture: Mixture, level: float) -> float:
    low, high = -1.0, 2.0
    for _ in range(14):
        middle = (low + high) / 2
        below = sum(part.share * erfc((part.mean - middle) / part.sd / sqrt(2)) / 2 for part in mixture)
        low, high = (middle, high) if below < level else (low, middle)
    return (low + high) / 2
