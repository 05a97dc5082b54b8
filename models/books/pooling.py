"""The market's probability: the venues pooled by precision, in log odds."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import Final, NamedTuple

from models.events import Quote, Terms
from models.markets import Priced
from models.pooling import pool_probability
from models.prices.fees import net_odds

INSIDE_SPREAD: Final = 0.6  # the truth lies within an exchange's spread, so its sd is this share of half of it
MARGIN_DOUBT: Final = 2.0  # a bookmaker may be wrong by its whole margin, which is twice its reading's error
DEEP: Final = 100.0  # in money: a book with less than this at its best prices counts for less, down to a quarter
PRICE_DRIFT: Final = 0.004  # how fast a probability near one half wanders in play, per root second
OUTLIER_FREEDOM: Final = 3.0  # Student's degrees of freedom for a venue's error
_LEAST: Final = 1e-4


class VenuePrice(NamedTuple):
    """One venue's probability for a selection."""

    venue: str
    probability: float
    error: float  # of the reading: half the spread or margin, and what its age adds
    sd: float  # how far the truth may be from it, as venues are compared


class Pool(NamedTuple):
    """The pooled probability, its error, and each venue's share of the precision."""

    probability: float
    error: float
    shares: Mapping[str, float]
    prices: Sequence[VenuePrice]


def venue_sd(priced: Priced, quote: Quote, terms: Terms) -> float:
    """A tight, deep exchange book is surer than a wide or thin one, and than a bookmaker's.

    An exchange's fee widens its spread, since nobody corrects an error that is smaller than the fee.
    """
    if not terms.exchange:
        return MARGIN_DOUBT * priced.error
    fee = 1 / net_odds(quote.back, terms) - 1 / quote.back if quote.back else 0.0
    size = quote.back_size
    return INSIDE_SPREAD * (priced.error + fee) * (1.0 if size is None or size >= DEEP else 2 - size / DEEP)


def drift(probability: float, age_s: float) -> float:
    """How far a price in play may have moved since it was quoted."""
    return PRICE_DRIFT * sqrt(age_s * probability * (1 - probability))


def pool(prices: Sequence[VenuePrice]) -> Pool:
    """Errors have heavy tails, so a venue counts for less the further it is from the weighted median.

    That bounds the pull of a soft price: it can't move the pool out of a sharper venue's spread. Venues copy each
    other, so the pool's error is never less than the best one's.
    """
    if len(prices) == 1:
        return Pool(prices[0].probability, prices[0].error, {prices[0].venue: 1.0}, prices)
    centre = _median(prices)
    precisions = [
        1 / (max(price.sd, _LEAST) ** 2 + (price.probability - centre) ** 2 / OUTLIER_FREEDOM) for price in prices
    ]
    whole = sum(precisions)
    shares = {price.venue: precision / whole for price, precision in zip(prices, precisions, strict=True)}
    mean = pool_by(prices, shares)
    scatter = sum(shares[price.venue] * (price.probability - mean) ** 2 for price in prices)
    return Pool(mean, sqrt(min(price.error for price in prices) ** 2 + scatter), shares, prices)


def pool_by(prices: Sequence[VenuePrice], shares: Mapping[str, float]) -> float:
    """The mean in log odds of some of the venues, each counting for its share."""
    mean, counted = prices[0].probability, shares[prices[0].venue]
    for price in prices[1:]:
        counted += shares[price.venue]
        mean = pool_probability(mean, price.probability, shares[price.venue] / counted)
    return mean


def _median(prices: Sequence[VenuePrice]) -> float:
    """By precision. Where the two sides of a gap are about as sure as each other, it lies between them."""
    ordered = sorted(prices, key=lambda price: price.probability)
    weights = [1 / max(price.sd, _LEAST) ** 2 for price in ordered]
    low, high, below, middle = 0.35 * sum(weights), 0.65 * sum(weights), 0.0, 0.0
    for price, weight in zip(ordered, weights, strict=True):
        middle += price.probability * max(min(below + weight, high) - max(below, low), 0.0)
        below += weight
    return middle / (high - low)
