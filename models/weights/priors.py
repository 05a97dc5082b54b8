"""What is believed of each ground's weight before any game is seen. These figures are stated, not fitted.

A weight is the sum of two slopes on the gap between opinion and market: that of the market's next move, and that of the
rest of the way to the result. Each slope is probably about 0, and might be large.
"""

from typing import Final, NamedTuple, TypeAlias

MODEL: Final = "model"
CROSS_MARKET: Final = "cross-market"
CROSS_VENUE: Final = "cross-venue"
ARBITRAGE: Final = "arbitrage"


class Normal(NamedTuple):
    """One part of a mixture of normal distributions."""

    share: float
    mean: float
    sd: float


Mixture: TypeAlias = tuple[Normal, ...]


class SlopePriors(NamedTuple):
    """The priors of a ground's two slopes."""

    move: Mixture
    rest: Mixture


def _mostly_zero(share: float, mean: float, sd: float, near: float = 0.04) -> Mixture:
    return Normal(1 - share, 0.0, near), Normal(share, mean, sd)


_MODEL: Final = SlopePriors(
    move=_mostly_zero(1 / 30, 0.3, 0.3, near=0.02), rest=_mostly_zero(0.02, 0.0, 0.4, near=0.02)
)
_CROSS_MARKET: Final = SlopePriors(move=_mostly_zero(0.375, 0.4, 0.3), rest=_mostly_zero(0.1, 0.0, 0.4))
_OWN_OPINION: Final = SlopePriors(move=_mostly_zero(0.25, 0.4, 0.3), rest=_mostly_zero(0.1, 0.0, 0.5))
# These two are measured from the pooled price, so the weight that they centre on is the other venues' share of it.
_CROSS_VENUE: Final = SlopePriors(move=_mostly_zero(0.5, 0.0, 0.4), rest=_mostly_zero(0.2, 0.0, 0.5))
NEW_GAP_EXTRA: Final = _mostly_zero(0.5, 0.0, 0.5)  # how much more the new part of a gap deserves than the lasting part
WHOLE_WEIGHT: Final = _OWN_OPINION.move  # where only results are seen, and so the two slopes can't be told apart


def priors_of(ground: str) -> SlopePriors:
    """Any ground that is not built in is a user's own opinion."""
    return {MODEL: _MODEL, CROSS_MARKET: _CROSS_MARKET, CROSS_VENUE: _CROSS_VENUE}.get(ground, _OWN_OPINION)
