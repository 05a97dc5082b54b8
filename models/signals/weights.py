"""How far a stake moves from the market toward an opinion, and the evidence for it.

The stake probability is market^(1 - w) * opinion^w. For one selection that is a logistic regression of its result on
logit(opinion) - logit(market), with the market as the offset, so w is fitted from settled signals alone.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Final, NamedTuple

import numpy as np
from msgspec import Struct, field

from models.decorrelation import probabilities
from models.events import SECOND_NS
from models.outcomes import log_odds

UNTESTED_WEIGHT: Final = 0.25
GAMES_NEEDED: Final = 50
_CAUTION: Final = 1.645  # standard errors taken off the estimate: a one-sided 95% bound
_REPEAT_NS: Final = 600 * SECOND_NS  # a signal that lasts is new evidence only this often
_SEARCH: Final = (-3.0, 4.0)


class Weight(Struct, frozen=True):
    value: float
    tested: bool  # False: the stake is on paper only
    games: int
    evidence: str


class Evidence(NamedTuple):
    """One signal on a game that has ended. Both probabilities are of the selection winning."""

    sport: str
    venue: str
    ground: str
    game: str
    ts_ns: int
    pick: str  # tells a game's selections apart
    market_prob: float
    model_prob: float
    grade: float  # as `settle` gives it


def _untested(games: int) -> Weight:
    return Weight(
        UNTESTED_WEIGHT,
        False,
        games,
        f"Untested: {games} of the {GAMES_NEEDED} finished games needed, so the weight is a stated {UNTESTED_WEIGHT} "
        "and the stake is on paper only. Record games, then run `inplay fit live`.",
    )


_UNSEEN: Final = _untested(0)
_ARBITRAGE: Final = Weight(1.0, True, 0, "An arbitrage rests on the prices alone and needs no weight.")


class Weights(Struct, frozen=True):
    """Fitted weights by sport, then venue, then ground. Evidence about one venue says nothing about another."""

    fitted: dict[str, dict[str, dict[str, Weight]]] = field(default_factory=dict)

    @classmethod
    def of(cls, by_key: Mapping[tuple[str, str, str], Weight]) -> "Weights":
        """From weights keyed by sport, venue and ground."""
        weights = cls()
        for (sport, venue, ground), weight in sorted(by_key.items()):
            weights.fitted.setdefault(sport, {}).setdefault(venue, {})[ground] = weight
        return weights

    def get(self, sport: str, venue: str, ground: str) -> Weight:
        if ground == "arbitrage":
            return _ARBITRAGE
        return self.fitted.get(sport, {}).get(venue, {}).get(ground, _UNSEEN)

    def rows(self) -> list[tuple[str, str, str, Weight]]:
        """Each fitted weight with its sport, venue and ground."""
        return [
            (sport, venue, ground, weight)
            for sport, venues in self.fitted.items()
            for venue, grounds in venues.items()
            for ground, weight in grounds.items()
        ]


def fit_weights(evidence: Iterable[Evidence]) -> Weights:
    """Fit a weight for each sport, venue and ground. The opinions must not have been fitted on these games."""
    groups: dict[tuple[str, str, str], list[Evidence]] = defaultdict(list)
    for row in evidence:
        if row.ground != "arbitrage" and 0 < row.market_prob < 1 and 0 <= row.model_prob <= 1:
            groups[row.sport, row.venue, row.ground].append(row)
    return Weights.of({key: _fit_weight(rows) for key, rows in groups.items()})


def _fit_weight(rows: list[Evidence]) -> Weight:
    counted = [(row, share) for row, share in _thin(rows) if row.grade]  # a push is no evidence
    names, game = np.unique([row.game for row, _ in counted], return_inverse=True)
    if len(names) < GAMES_NEEDED:
        return _untested(len(names))
    market = log_odds(np.array([row.market_prob for row, _ in counted]))
    gap = log_odds(np.array([row.model_prob for row, _ in counted])) - market
    won = np.array([row.grade > 0 for row, _ in counted])
    lever = gap * np.array([share * abs(row.grade) for row, share in counted])

    def surprise(weight: float, errors: float) -> float:
        """How far results favour a larger weight, less so many standard errors of that."""
        fair = probabilities(market + weight * gap)
        by_game = np.bincount(game, lever * (won - fair))
        # A run of favourites that all win looks steady. Chance alone sets a floor under the variance.
        variance = max(len(names) * float(by_game.var(ddof=1)), float(lever**2 @ (fair * (1 - fair))))
        return float(by_game.sum() - errors * variance**0.5)

    def root(errors: float) -> float:
        low, high = _SEARCH
        for _ in range(30):
            middle = (low + high) / 2
            low, high = (middle, high) if surprise(middle, errors) > 0 else (low, middle)
        return low

    value = round(min(max(root(_CAUTION), 0.0), 1.0), 3)
    found = f"best estimate {root(0):.2f}, 90% interval {root(_CAUTION):.2f} to {root(-_CAUTION):.2f}"
    verdict = (
        f"the weight is a cautious {value:.2f}" if value else "no gain over the market is shown, so the weight is 0"
    )
    return Weight(value, True, len(names), f"Tested on {len(names)} games: {verdict} ({found}).")


def _thin(rows: list[Evidence]) -> Iterable[tuple[Evidence, float]]:
    """Drop repeats, and count each further signal of a game for less.

    A row's share depends only on earlier rows. Averaging over a whole game would look ahead: how long a signal lasts
    depends on how the game goes, and that alone can make a useless opinion look good.
    """
    last: dict[tuple[str, str], int] = {}
    seen: Counter[str] = Counter()
    for row in sorted(rows):
        before = last.get((row.game, row.pick))
        if before is None or row.ts_ns - before >= _REPEAT_NS:
            last[row.game, row.pick] = row.ts_ns
            seen[row.game] += 1
            yield row, seen[row.game] ** -0.5
