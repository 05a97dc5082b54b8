"""The gap between an opinion and the market, and how much of it has been there for a while."""

from collections.abc import Iterable, Mapping
from math import log
from typing import Final

from msgspec import Struct

from models.events import SECOND_NS
from models.markets import Pick
from models.weights.priors import CROSS_VENUE

HALF_LIFE_NS: Final = 300 * SECOND_NS
_FORGOTTEN_NS: Final = 3600 * SECOND_NS
_NEAR_CERTAIN: Final = 0.999


class Sample(Struct, frozen=True, gc=False):
    """An opinion of one pick at one moment, beside the market's probability.

    That is the venue's own on the cross-venue ground, and the pooled one on any other.
    """

    venue: str
    ground: str
    pick: Pick
    market_prob: float
    opinion: float
    uses_score: bool = True  # False for an opinion that the score feed's lag has no bearing on


class _Mean(Struct, frozen=True, gc=False):
    log_odds: float
    as_of_ns: int


class LastingGaps(Struct, frozen=True):
    """One game's running mean of each ground's gap to the pooled market, on each pick."""

    means: Mapping[tuple[str, Pick], _Mean] = {}

    def of(self, ground: str, pick: Pick, market_prob: float) -> float | None:
        """The gap that has lasted, in probability at this price. None for a pick that has not been sampled."""
        mean = self.means.get((ground, pick))
        return mean.log_odds * market_prob * (1 - market_prob) if mean else None

    def after(self, samples: Iterable[Sample], now_ns: int) -> "LastingGaps":
        means = {key: mean for key, mean in self.means.items() if now_ns - mean.as_of_ns < _FORGOTTEN_NS}
        for sample in samples:
            if sample.ground != CROSS_VENUE:
                key, gap = (sample.ground, sample.pick), _log_odds(sample.opinion) - _log_odds(sample.market_prob)
                old = means.get(key) or _Mean(gap, now_ns)
                means[key] = _Mean(gap + (old.log_odds - gap) * 0.5 ** ((now_ns - old.as_of_ns) / HALF_LIFE_NS), now_ns)
        return LastingGaps(means)


def _log_odds(probability: float) -> float:
    if not 1 - _NEAR_CERTAIN < probability < _NEAR_CERTAIN:
        probability = _NEAR_CERTAIN if probability > 0.5 else 1 - _NEAR_CERTAIN
    return log(probability / (1 - probability))
