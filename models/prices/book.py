"""What one venue's quotes for one market say: a probability and a standard error for each selection."""

from collections.abc import Sequence
from functools import lru_cache
from math import hypot, inf, sqrt
from typing import Final, TypeAlias

from msgspec import Struct

from models.errors import NoEstimate
from models.events import Quote
from models.markets import OTHER_SCORES, Market, Priced, parse_score, pick_of
from models.prices.matrix import listed_share
from models.prices.overround import remove_overround

MAX_SPREAD: Final = 0.15  # between an exchange's back and lay, in probability; filler quotes lie far beyond it
MAX_ARBITRAGE: Final = 0.05  # a whole book that misses 1 by more, in the bettor's favour, is not one moment's prices
MIN_LISTED_SHARE: Final = 0.95  # of all results, for a bookmaker's score matrix that has no "any other" cell
MIN_ERROR: Final = 0.0005

_Reading: TypeAlias = tuple[Quote, float, float]  # probability and error


class Book(Struct, frozen=True, gc=False):
    priced: tuple[Priced, ...] = ()
    indicative: bool = False  # from last traded prices, never to be staked on
    problem: str | None = None  # why nothing is priced: empty, decided, one-sided, crossed, wide or incomplete


def read_book(
    quotes: Sequence[Quote],
    selections: Sequence[str] = (),
    *,
    exchange: bool,
    method: str = "power",
    score: tuple[int, int] | None = None,
    ages_s: Sequence[float] | None = None,
) -> Book:
    """Price the selections of one market. Bad quotes give a `problem`, never an exception.

    `selections` is the whole book, by default the market's sides. Selections that `score` has ruled out are dropped.
    `ages_s` gives the age of each quote, for last traded prices. `method` applies to a bookmaker's margin.
    """
    if not quotes:
        return Book(problem="empty")
    market = quotes[0].market
    listed = tuple(selections) or market.sides
    possible = listed
    if score is None or not market.modelled:
        score = (0, 0)
    else:
        if _is_decided(market, score):
            return Book(problem="decided")
        if market.kind == "score":
            possible = tuple([name for name in listed if _can_happen(name, score)])
    offered, traded = [], []
    for index, quote in enumerate(quotes):
        if quote.selection not in possible and (listed or not _can_happen(quote.selection, score)):
            continue
        if quote.back or quote.lay:
            offered.append(quote)
        elif quote.last and 1 < quote.last < inf:
            traded.append((quote, 1 / quote.last, max(ages_s[index], 0.0) if ages_s else 0.0))
    size = len(possible) if market.kind != "score" or _has_other_cells(listed) else 0  # 0: no set of quotes is whole
    if not offered:
        readings = _last_traded(traded, size)
    elif exchange:
        readings = _exchange(offered, size)
    else:
        readings = _bookmaker(offered, size, method, score)
    if isinstance(readings, str):
        return Book(problem=readings)
    priced = []
    for quote, p, error in readings:
        priced.append(Priced(pick_of(market, quote.selection, listed), p, error))
    return Book(tuple(priced), not offered)


@lru_cache(maxsize=4096)
def is_settled(market: Market, selection: str, score: tuple[int, int] | None) -> bool:
    """Whether the score so far has already settled a selection, so that any price for it is a leftover."""
    if score is None or market.kind in ("moneyline", "spread") or not market.modelled:
        return False
    return _is_decided(market, score) or not _can_happen(selection, score)


def _is_decided(market: Market, score: tuple[int, int]) -> bool:
    if market.kind == "total":
        return score[0] + score[1] >= (market.line or 0)
    return market.kind == "btts" and min(score) > 0


def _can_happen(selection: str, score: tuple[int, int]) -> bool:
    final = parse_score(selection)
    return final is None or (final[0] >= score[0] and final[1] >= score[1])


def _has_other_cells(listed: tuple[str, ...]) -> bool:
    return "other" in listed or all(name in listed for name in OTHER_SCORES)


def _exchange(quotes: list[Quote], size: int) -> list[_Reading] | str:
    """Each probability lies between its lay and back prices: midway, or as far along as makes a whole book sum to 1."""
    sound = []
    problem = "one-sided"
    lows = gaps = 0.0
    for quote in quotes:
        back, lay = quote.back, quote.lay
        if not (back and lay and back > 1 and 1 < lay < inf):
            continue
        low = 1 / lay
        gap = 1 / back - low
        if gap < -1e-12:
            return "crossed"
        if gap > MAX_SPREAD:
            problem = "wide"
        else:
            sound.append((quote, low, gap))
            lows += low
            gaps += gap
    if not sound:
        return problem
    if len(sound) == size > 1:
        if lows < 1 < lows + gaps:
            along = (1 - lows) / gaps
            return [(quote, low + along * gap, gap / 2 + MIN_ERROR) for quote, low, gap in sound]
        along, booksum = (0.0, lows) if lows >= 1 else (1.0, lows + gaps)
        if (miss := abs(booksum - 1)) <= MAX_ARBITRAGE:
            return [(q, (low + along * gap) / booksum, gap / 2 + miss * low + MIN_ERROR) for q, low, gap in sound]
    one_winner = size == 2 or quotes[0].market.sides  # a longer book may have several, or some stale cells
    if one_winner and (len(sound) == size or lows > 1 + MAX_ARBITRAGE):
        return "crossed"
    return [(quote, low + gap / 2, gap / 2 + MIN_ERROR) for quote, low, gap in sound]


def _bookmaker(quotes: list[Quote], size: int, method: str, score: tuple[int, int]) -> list[_Reading] | str:
    """Nobody knows how a bookmaker spread its margin, so the error is at least what an even spread would change."""
    prices = {quote: quote.back for quote in quotes if quote.back and 1 < quote.back < inf}
    covered = 1.0
    if len(prices) != size and quotes[0].market.kind == "score":
        cells = {final: odds for quote, odds in prices.items() if (final := parse_score(quote.selection))}
        prices = {quote: odds for quote, odds in prices.items() if parse_score(quote.selection)}
        covered = listed_share(cells, score)
        if covered < MIN_LISTED_SHARE:
            return "incomplete"
    elif len(prices) != size or size < 2:
        return "incomplete"
    odds = list(prices.values())
    try:
        fair = remove_overround(odds, method)
    except NoEstimate:
        fair = remove_overround(odds)
    if fair.margin < -2 * MAX_ARBITRAGE:
        return "incomplete"
    if fair.margin > min(0.1 + 0.07 * len(odds), 1.0):
        return "wide"
    readings = []
    for (quote, price), share in zip(prices.items(), fair.probabilities, strict=True):
        p = share * covered
        doubt = max(abs(1 / price - p) / 2, abs(1 / price / (1 + fair.margin) - share))
        readings.append((quote, p, doubt + (1 - covered) * p + MIN_ERROR))
    return readings


def _last_traded(traded: list[tuple[Quote, float, float]], size: int) -> list[_Reading] | str:
    """A price grows less certain with the root of its age, and the oldest move most to make a whole book sum to 1."""
    readings = []
    excess, variance = -1.0, 0.0
    for quote, p, age_s in traded:
        error = sqrt(p * (1 - p)) * min(0.015 + 0.003 * sqrt(age_s), 0.3) + MIN_ERROR
        readings.append((quote, p, error))
        excess += p
        variance += error * error
    if len(readings) != size or size < 2 or (abs(excess) > 0.5 and not traded[0][0].market.sides):
        return readings or "empty"
    moved = [p - excess * error * error / variance for _, p, error in readings]
    if min(moved) <= 0:
        moved = [p / (1 + excess) for _, p, _ in readings]
    return [(quote, new, hypot(error, new - p)) for (quote, p, error), new in zip(readings, moved, strict=True)]
