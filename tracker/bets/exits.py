"""What a holding is worth, and the ways out of it."""

from functools import cached_property

from models.books import MarketView
from models.money.hedging import Hedge, best_hedge, kelly_hedge, level, market_chances
from models.money.holdings import Holding
from models.signals.policy import Staking


class Exits:
    """One holding at a market's prices. With no market, only one that is already level has a value."""

    def __init__(self, holding: Holding, market: MarketView | None, staking: Staking) -> None:
        self.holding, self.market, self._staking = holding, market, staking

    @cached_property
    def hedge(self) -> Hedge | None:
        """The levelling bets at the user's best venue, cut to the size on offer. None if there is no sound price."""
        return best_hedge(self.holding, self.market, self._staking.venues) if self.market else level(self.holding, ())

    @cached_property
    def kelly(self) -> Hedge | None:
        """The part of `hedge` that Kelly prefers, which may be none of it."""
        chances = market_chances(self.holding, self.market) if self.market else None
        if not (self.hedge and chances):
            return None
        return kelly_hedge(self.hedge, chances, self._staking.bankroll, self._staking.kelly_fraction)
