"""The weights that a run stakes at: those that were earned, and the priors for the rest."""

from functools import cached_property, lru_cache
from math import inf
from typing import Final

from msgspec import Struct, field
from msgspec.structs import replace

from models.weights.posterior import describe
from models.weights.priors import ARBITRAGE, CROSS_VENUE, MODEL, priors_of

LAG_TOLERANCE_S: Final = 5.0  # a feed is slower if its lag may be greater by more than this,
LAG_TOLERANCE: Final = 0.05  # and this share of the lag: lags are measured no more finely


class Weight(Struct, frozen=True):
    """The stake probability is market ** (1 - value) * opinion ** value. `low` to `high` is a 90% interval."""

    value: float
    low: float
    high: float
    tested: bool
    games: int
    evidence: str  # a sentence for the user
    lasting_share: float = 0.0  # of the usual gap, for which `value` is the weight
    new_extra: float = 0.0  # the weight on the new part of a gap, less that on the part that has lasted

    def on_gap(self, gap: float, lasting: float | None) -> "Weight":
        """The weight on one gap between opinion and market, of which so much has lasted; None if that is not known."""
        if not (self.new_extra and gap):
            return self
        share = 1.0 if lasting is None else lasting / gap
        return replace(
            self, value=round(min(max(self.value + self.new_extra * (self.lasting_share - share), 0.0), 1.0), 3)
        )


class EarnedWeight(Struct, frozen=True):
    """A weight fitted on one sport's games at one venue, with a score feed of one speed."""

    sport: str
    venue: str
    ground: str
    weight: Weight
    score_lag_s: float | None = None  # None where the opinion owes nothing to the score, or no lag could be measured
    share: float = 0.0  # across venues, the others' usual share of the precision in these games
    until_ns: int = 0  # when the last of them ended, so that a backtest of earlier games can do without it
    move_slope: float = 0.0  # of the market's next move on the gap, by which later games may contradict it
    move_error: float = 1.0

    @property
    def slowest_lag_s(self) -> float:
        """The slowest score feed that the weight applies to."""
        if self.score_lag_s is None:
            return -inf if self.ground == MODEL else inf
        return self.score_lag_s + LAG_TOLERANCE_S + LAG_TOLERANCE * abs(self.score_lag_s)


class _FirstFormatWeight(Struct, frozen=True):
    """A weight from a test that luck could pass, with no record of its score lag."""

    value: float
    tested: bool
    games: int
    evidence: str


_ARBITRAGE: Final = Weight(1.0, 1.0, 1.0, True, 0, "An arbitrage rests on the prices alone and needs no weight.")


class Weights(Struct, frozen=True, dict=True):
    """Saved weights. Evidence about one sport, venue or ground says nothing about another."""

    earned: tuple[EarnedWeight, ...] = ()
    first_format: dict[str, dict[str, dict[str, _FirstFormatWeight]]] = field(default_factory=dict, name="fitted")

    def get(
        self, sport: str, venue: str, ground: str, score_lag_s: float | None = None, prior: float | None = None
    ) -> Weight:
        """The weight to stake at, given the most that the score feed's lag may be, or None while that is not known.

        Across venues, `prior` is the other venues' share of the precision.
        """
        if ground == ARBITRAGE:
            return _ARBITRAGE
        share = round(prior, 3) if prior is not None and ground == CROSS_VENUE else 0.0
        found = self._by_key.get((sport, venue, ground))
        if not found:
            old = self.first_format.get(sport, {}).get(venue, {}).get(ground)
            return _reopened(old, ground, share) if old else prior_weight(ground, share)
        for earned in found:
            if (inf if score_lag_s is None else score_lag_s) <= earned.slowest_lag_s:
                return _at_share(earned, share) if ground == CROSS_VENUE and prior is not None else earned.weight
        return _too_slow(min(found, key=lambda earned: earned.weight.value), known=score_lag_s is not None)

    @cached_property
    def _by_key(self) -> dict[tuple[str, str, str], list[EarnedWeight]]:
        """Tested weights come first, and then those from the fastest feeds."""
        by_key: dict[tuple[str, str, str], list[EarnedWeight]] = {}
        for earned in sorted(self.earned, key=lambda earned: (not earned.weight.tested, earned.slowest_lag_s)):
            by_key.setdefault((earned.sport, earned.venue, earned.ground), []).append(earned)
        return by_key


def chosen_weight(value: float) -> Weight:
    """A weight that the user set, in place of the evidence."""
    return Weight(value, value, value, False, 0, f"Your own weight of {value:g}, from the model_weight setting.")


@lru_cache(maxsize=2048)
def prior_weight(ground: str, share: float = 0.0) -> Weight:
    """The weight before any game is seen. Across venues, `share` is the others' share of the precision."""
    value, low, high = describe(*priors_of(ground), share)
    source = "the other venues' share of the precision" if ground == CROSS_VENUE else "a stated starting figure"
    return Weight(value, low, high, False, 0, f"Untested: the weight of {value:.2f} is {source}.")


@lru_cache(maxsize=2048)
def _at_share(earned: EarnedWeight, share: float) -> Weight:
    """Carry a weight earned at the usual share over to this one, keeping 0 at a share of 0 and 1 at a share of 1."""
    usual, weight = min(max(earned.share, 0.001), 0.999), earned.weight

    def carried(value: float) -> float:
        return round(value * share / usual if share <= usual else value + _rise(value, usual, share), 3)

    return replace(weight, value=carried(weight.value), low=carried(weight.low), high=carried(weight.high))


def _rise(value: float, usual: float, share: float) -> float:
    """What a share above the usual adds. It adds less where the games have shown the share to overstate the weight."""
    return (share - usual) * min(value / usual, (1 - value) / (1 - usual))


@lru_cache(maxsize=256)
def _too_slow(earned: EarnedWeight, known: bool) -> Weight:
    if earned.score_lag_s is None:
        why = "the score feed's lag could not be measured in the games behind the saved weight"
    else:
        now = "may be slower" if known else "has not been timed yet"
        why = f"the saved weight was earned with {describe_lag(earned.score_lag_s)}, and this game's feed {now}"
    return _at_most(earned.weight.value, prior_weight(earned.ground), f"Untested: {why}.")


@lru_cache(maxsize=2048)
def _reopened(old: _FirstFormatWeight, ground: str, share: float) -> Weight:
    text = (
        f"Untested: an earlier version saved {old.value:.2f} from {old.games} games, by a weaker test. "
        "Run `inplay fit live` on the recordings again."
    )
    return _at_most(1.0 if ground == CROSS_VENUE else old.value, prior_weight(ground, share), text)


def _at_most(value: float, prior: Weight, evidence: str) -> Weight:
    """Evidence that does not apply can't raise a weight, but it still warns."""
    return replace(prior, value=min(value, prior.value), evidence=evidence)


def describe_lag(seconds: float) -> str:
    return f"scores {abs(seconds):.0f} s {'ahead of' if round(seconds) < 0 else 'behind'} the prices"
