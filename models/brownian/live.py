"""What a high-scoring game's prices imply at one tick, given what they implied before."""

from collections.abc import Callable, Sequence
from math import hypot, sqrt
from typing import Final

from msgspec import Struct

from models.brownian.filter import WIDEST, Sighting, VolatilityFilter
from models.brownian.fit import LUMPINESS, MAX_RAW, POSSESSION, MarginFit, usual_margin
from models.brownian.ladder import Rung, rung_point
from models.estimates import Estimates, Moment
from models.markets import TWO_WAY, Priced
from models.rules import Sport

LAST_SHARE: Final = 0.03  # with less of the game left, a price is about the last play and not about volatility
LONGEST_STEP: Final = 0.05  # the share by which one tick may move the figure, or else the share of the game it spans


class Shape(Struct, frozen=True, gc=False):
    """How a sport's games depart from Brownian motion, in ways that must not be mistaken for news of volatility."""

    last_play: float  # the points that can swing however little time is left, which lift any game's toward its end
    reversion: float  # the share of a lead that is given back over a whole game


class Memory(Struct, frozen=True, gc=False):
    """The filter, the figure last shown, and the prices behind it. The same prices again are no new evidence."""

    belief: VolatilityFilter
    volatility: float
    prices: tuple[float, ...] = ()


def before_the_start(fit: MarginFit) -> tuple[Estimates, Memory]:
    """Each pre-game fit replaces the last, and the closing one is where the filter sets out from."""
    slope = fit.sport.margin_sd / fit.implied_vol
    belief = VolatilityFilter(slope=slope, slope_variance=(slope * fit.implied_vol_se / fit.implied_vol) ** 2)
    found = Estimates(fit.implied_vol, fit.implied_vol_raw, fit.implied_vol_se, margin=fit.mean)
    return found, Memory(belief, fit.implied_vol)


def in_play(
    sport: Sport, shape: Shape, moment: Moment, fit: Callable[[], MarginFit | None]
) -> tuple[Estimates, Memory]:
    """A spread gives the market's expected margin. With a lone moneyline, the score and the closing line stand in."""
    sigma, left = sport.margin_sd, moment.left
    memory = moment.memory if isinstance(moment.memory, Memory) else Memory(VolatilityFilter(), sigma)
    belief, volatility = memory.belief, memory.volatility
    usual_sd = sqrt(sigma * sigma * left + shape.last_play**2 * (1 - left))
    if moneyline := _lone_moneyline(moment.priced):
        seen, raw, margin = _from_moneyline(sport, moment, moneyline, shape.reversion, usual_sd, belief.slope)
    elif found := fit():
        seen, raw, margin = _from_ladder(found, usual_sd), found.implied_vol_raw, found.mean
    else:
        return Estimates(), memory
    prices = tuple([item.probability for item in moment.priced])
    if prices != memory.prices and left > LAST_SHARE:
        step = 1 + max(LONGEST_STEP, belief.left - left)
        belief = belief.advance(left, seen)
        aim = min(usual_sd / sqrt(left) / belief.slope, WIDEST * sigma)
        volatility = min(max(aim, volatility / step), volatility * step)
        memory = Memory(belief, volatility, prices)
    return Estimates(volatility, raw, volatility * belief.relative_error, margin=margin), memory


def _lone_moneyline(priced: Sequence[Priced]) -> Rung | None:
    """The two-way moneyline, if no other market bears on the margin."""
    found = None
    for pick, p, error in priced:
        if pick.market == TWO_WAY:
            found = found or Rung(0.0, p if pick.selection == "home" else 1 - p, error, False)
        elif pick.market.kind != "total":
            return None
    return found


def _from_ladder(fit: MarginFit, usual_sd: float) -> Sighting | None:
    if fit.ladder is None or not fit.ladder.seen_precision:
        return None
    return Sighting(fit.ladder.seen_slope * usual_sd, 1.0, 0.0, usual_sd**2 / fit.ladder.seen_precision)


def _from_moneyline(
    sport: Sport, moment: Moment, moneyline: Rung, reversion: float, usual_sd: float, slope: float
) -> tuple[Sighting | None, float | None, float]:
    """The evidence, the textbook's volatility from this price alone, and the margin that the market expects."""
    state, closing, root = moment.state, moment.closing, sqrt(moment.left)
    lead, sigma = (state.home_score or 0) - (state.away_score or 0), sport.margin_sd
    anchor = usual_margin(sport, lead, moment.left, closing.home - closing.away if closing else None)
    _, z, weight = rung_point(moneyline, usual_sd, sigma * LUMPINESS, anchor.mean)
    sd, centre = usual_sd / slope, anchor.mean - reversion * lead * moment.left
    trust = anchor.error**2 / (anchor.error**2 + sd * sd / weight)  # in a rout the price no longer says how large it is
    margin = centre + trust * (z * sd - centre)
    if closing is None:
        return None, None, margin
    raw = anchor.mean / (z * root) if anchor.mean * z > 0 else None
    noise = hypot(weight**-0.5, POSSESSION * sigma / sd) ** 2
    return Sighting(z, centre / usual_sd, root, noise), raw if raw and raw < MAX_RAW * sigma else None, margin
