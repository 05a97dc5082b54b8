"""Generated venues: how they turn a belief into prices."""

from dataclasses import dataclass
from math import ceil, floor
from typing import Final

import numpy as np

from models.events import Quote, Terms
from models.markets import OTHER_SCORES, Market, Pick, pick_of
from models.outcomes import Outcomes

SCORES: Final = (*(f"{home}-{away}" for home in range(4) for away in range(4)), *OTHER_SCORES)
SIZE: Final = 400.0
_LEAST_CHANCE: Final = 0.004  # a selection less likely than this is not offered


@dataclass(frozen=True, kw_only=True)
class Venue:
    name: str
    terms: Terms
    margin: float  # a bookmaker's overround, or the gap between an exchange's back and lay, at even odds
    noise: float = 0.015  # the sd of each price's error, in log odds
    bias: float = 0.0  # how far it comes to misjudge the teams in play, as a share of the sport's margin sd
    suspend_s: float = 20.0  # after a goal, a card or a touchdown
    matrix: bool = False  # whether it prices correct scores

    def quotes(self, markets: list[Market], belief: Outcomes, rng: np.random.Generator) -> list[Quote]:
        picks = tuple(pick_of(market, name, SCORES) for market in markets for name in market.sides or SCORES)
        wins, loses = belief.chances(picks)
        chances = wins / np.maximum(wins + loses, 1e-12) * np.exp(rng.normal(0, self.noise, len(picks)))
        sums = dict.fromkeys(markets, 1e-12)
        for pick, chance in zip(picks, chances.tolist(), strict=True):
            sums[pick.market] += chance
        return [
            self._quote(pick, chance / sums[pick.market]) for pick, chance in zip(picks, chances.tolist(), strict=True)
        ]

    def _quote(self, pick: Pick, chance: float) -> Quote:
        shade = self.margin * (chance * max(1 - chance, 0.0)) ** 0.5
        if chance < _LEAST_CHANCE or chance + shade > 0.998:
            return Quote(pick.market, pick.selection)
        scale = 1000 if chance > 0.9 else 100
        back = floor(scale / (chance + shade)) / scale
        if not self.terms.exchange:
            return Quote(pick.market, pick.selection, back)
        return Quote(pick.market, pick.selection, back, ceil(scale / max(chance - shade, 0.001)) / scale, SIZE, SIZE)


EXCHANGE: Final = Venue(
    name="exchange", terms=Terms(exchange=True, commission=0.02, delay_s=5), margin=0.01, matrix=True
)
BOOKMAKER: Final = Venue(name="bookmaker", terms=Terms(delay_s=5), margin=0.05)
