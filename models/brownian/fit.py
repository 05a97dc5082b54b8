"""The live estimate for a high-scoring sport: margin, total and implied volatility from all of a game's prices."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import hypot, sqrt
from typing import Final, NamedTuple

from models.brownian.distribution import bent, points, with_home_chance
from models.brownian.ladder import SLOPE_SD, Anchor, Ladder, Rung, fit_ladder
from models.errors import NoEstimate
from models.markets import TWO_WAY, Market, Pick, Priced
from models.outcomes import Array, Points
from models.rules import Sport

# Each is a share of the sport's margin sd.
LUMPINESS: Final = 0.04  # points come in twos, threes and sevens, so a line is off the smooth curve by about this
POSSESSION: Final = 0.15  # what the ball, or a score not yet reported, is worth
DRIFT_ERROR: Final = 0.2  # how far the market's view of the teams moves from the pre-game spread
UNKNOWN_DRIFT: Final = 0.6
MAX_RAW: Final = 5.0  # a raw volatility beyond this comes from dividing by almost nothing
REVERSION: Final = 0.2  # the share of a lead that may be given back over a whole game

_Key = tuple[Market, float]  # a market and its line; a three-way moneyline has two
_fit_ladder: Final = lru_cache(maxsize=1024)(fit_ladder)  # a tick moves one market, and leaves the others' lines alone


class _Family(NamedTuple):
    """The rungs that one variable settles, the margin or the total, and what is assumed of it."""

    rungs: dict[_Key, Rung]
    prior_sd: float
    lumpiness: float
    anchor: Anchor

    def fit(self, anchored: bool = False, without: Market | None = None) -> Ladder | None:
        rungs = [rung for (market, _), rung in self.rungs.items() if without is None or market != without]
        if not rungs or not self.prior_sd:
            return None
        return _fit_ladder(tuple(rungs), self.prior_sd, self.lumpiness, self.anchor, anchored)


@dataclass(frozen=True)
class MarginFit:
    """How the market expects a game to end. `mean`, `sd` and `total` are of the final score."""

    mean: float
    sd: float
    drift: float  # the margin now expected over a whole game
    total: float
    total_sd: float
    implied_vol: float  # on the whole-game scale, shrunk to the sport's
    implied_vol_raw: float | None  # from the prices alone; None where they do not define it
    implied_vol_se: float
    misfit: float  # the typical gap between a price and the fit, in standard errors
    sport: Sport = field(repr=False)
    left: float = field(repr=False)  # the share of regulation still to play
    points_so_far: int = field(repr=False)
    priced: Sequence[Priced] = field(repr=False, compare=False)
    ladder: Ladder | None = field(repr=False, compare=False)  # the line through the margin's prices
    _families: tuple[_Family, _Family] = field(repr=False, compare=False)

    @cached_property
    def outcomes(self) -> Points:
        """The fitted distribution, bent to meet the prices: a two-way moneyline exactly, each line within its error."""
        ends = points(self.sport, self.mean, self.sd, self.total, self.total_sd, points_so_far=self.points_so_far)
        margins, totals = (family.rungs for family in self._families)
        ends = Points(_through(ends, ends.margin, margins, "home"), _through(ends, ends.total, totals, "over"))
        moneyline = margins.get((TWO_WAY, 0.0))
        return with_home_chance(ends, moneyline.probability) if moneyline else ends

    def held_out(self) -> list[tuple[float, float] | None]:
        """Each input's probability and error as the game's other markets price it; None where they say too little.

        Scores come in lumps, so the error allows for a sound line being off the curve by the sport's `grain`. The
        fewer scores are to come, the less they blur each other: by the end it is twice that.
        """
        grain = self.sport.grain * (2 - min(self.left, 1.0))
        ladders: dict[Market, Ladder | None] = {}
        results: list[tuple[float, float] | None] = []
        for pick, _, _ in self.priced:
            family = self._families[pick.market.kind == "total"]
            if pick.market not in ladders:
                ladders[pick.market] = family.fit(without=pick.market)
            ladder, place = ladders[pick.market], _place(pick, self.sport)
            if ladder is None or place is None:
                results.append(None)
                continue
            line, pushes, over = place
            p, error = ladder.over(line, pushes, hypot(family.lumpiness, grain))
            results.append((p if over else 1 - p, error) if 1e-4 < p < 1 - 1e-4 else None)
        return results


def fit_margin(
    priced: Sequence[Priced],
    sport: Sport,
    *,
    lead: float = 0.0,
    left: float = 1.0,
    drift: float | None = None,
    points_so_far: int = 0,
    total: float | None = None,
) -> MarginFit:
    """Fit a normal margin through the moneyline and every spread, and a normal total through every total.

    `left` is the share of regulation still to play. `drift` and `total` are the pre-game margin and total, which stand
    in for a missing spread or total. A level game with no time left has an overtime to come, where the sport has one.
    """
    left = max(left, 0.0) or (0.0 if lead else sport.overtime_s / sport.regulation_s)
    sigma, root = sport.margin_sd, sqrt(left)
    margin_rungs, total_rungs = _rungs(priced, sport)
    if not margin_rungs and (drift is None or not total_rungs):
        raise NoEstimate("neither a moneyline nor a spread is priced")
    usual_drift, usual_total = drift or 0.0, points_so_far + (total or sport.mean_total) * left
    anchor = usual_margin(sport, lead, left, drift)
    margins = _Family(margin_rungs, sigma * root, sigma * LUMPINESS, anchor)
    totals = _Family(total_rungs, sport.total_sd * root, sigma * LUMPINESS, Anchor(usual_total, sport.total_sd))
    anchored = all(abs(line) <= 0.5 for _, line in margin_rungs)

    mean, vol, raw, vol_se, misfit = anchor.mean, sigma, None, SLOPE_SD * sigma, 0.0
    if ladder := margins.fit(anchored):
        mean, vol, vol_se, misfit = ladder.mean, ladder.sd / root, ladder.sd_se / root, ladder.misfit
        if ladder.raw_sd and ladder.raw_sd < MAX_RAW * sigma * root and not (anchored and drift is None):
            raw = ladder.raw_sd / root
    total_mean, total_sd = (fit.mean, fit.sd) if (fit := totals.fit()) else (usual_total, totals.prior_sd)
    # Late on, the gap between price and score is possession, not form, so less of it is read as drift.
    drift_now = usual_drift + (mean - anchor.mean) * left * 1.05 / (left * left + 0.05)
    return MarginFit(
        mean=mean,
        sd=vol * root,
        drift=drift_now,
        total=max(total_mean, points_so_far),
        total_sd=total_sd,
        implied_vol=vol,
        implied_vol_raw=raw,
        implied_vol_se=vol_se,
        misfit=misfit,
        sport=sport,
        left=left,
        points_so_far=points_so_far,
        priced=tuple(priced),
        ladder=ladder,
        _families=(margins, totals),
    )


def usual_margin(sport: Sport, lead: float, left: float, drift: float | None) -> Anchor:
    """The final margin that the score and the pre-game spread lead one to expect, and how far the market's may be."""
    sigma = sport.margin_sd
    drift_error = sigma * (UNKNOWN_DRIFT if drift is None else DRIFT_ERROR)
    return Anchor(lead + (drift or 0.0) * left, hypot(sigma * POSSESSION, drift_error * left, REVERSION * lead * left))


def _through(ends: Points, chances: Array, rungs: dict[_Key, Rung], side: str) -> Array:
    """Bend margins or totals through their rungs. Of two that conflict, the moneyline wins, and then the surer."""
    lines = [(market, rung) for (market, _), rung in rungs.items() if not market.three_way]
    if all(market.kind == "moneyline" for market, _ in lines):
        return chances
    lines.sort(key=lambda line: 0.0 if line[0].kind == "moneyline" else line[1].error)
    wins, loses = ends.chances(tuple([Pick(market, side) for market, _ in lines]))
    knots = []
    for (market, rung), under in zip(lines, (loses / (wins + loses + 1e-300)).tolist(), strict=True):
        slack = 0.0 if market.kind == "moneyline" else rung.error / 2
        knots.append((under, min(max(under, 1 - rung.probability - slack), 1 - rung.probability + slack)))
    return bent(chances, knots)


def _place(pick: Pick, sport: Sport) -> tuple[float, bool, bool] | None:
    """The pick's line, whether it can push there, and whether the pick is the side above it."""
    market, selection = pick.market, pick.selection
    if not market.modelled or selection not in ("home", "away", "over", "under"):
        return None
    over = selection in ("home", "over")
    if market.kind == "moneyline":
        return (0.0 if not market.three_way else 0.5 if over else -0.5), False, over
    if market.kind == "total":
        return market.line or 0.0, True, over
    line = -(market.line or 0.0)
    return (0.0, False, over) if sport.overtime_s and abs(line) <= 0.5 else (line, True, over)


def _rungs(priced: Sequence[Priced], sport: Sport) -> tuple[dict[_Key, Rung], dict[_Key, Rung]]:
    """One rung a line, for margins and for totals. Its sides and venues are averaged, and count as one price."""
    margins: dict[_Key, Rung] = {}
    totals: dict[_Key, Rung] = {}
    sums: dict[_Key, tuple[float, float, int, bool]] = {}
    for pick, p, error in priced:
        if (place := _place(pick, sport)) and 0 < p < 1:
            line, pushes, over = place
            weight = 1 / (error * error + 1e-12)
            weights, weighted, count, _ = sums.get((pick.market, line), (0.0, 0.0, 0, pushes))
            sums[pick.market, line] = weights + weight, weighted + weight * (p if over else 1 - p), count + 1, pushes
    for key, (weights, weighted, count, pushes) in sums.items():
        family = totals if key[0].kind == "total" else margins
        family[key] = Rung(key[1], weighted / weights, sqrt(count / weights), pushes)
    return margins, totals
