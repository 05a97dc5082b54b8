"""How much to stake: Kelly for one bet, one market or a whole game, and the allocators that backtests compare."""

from models.prices.fees import net_odds, payoff
from models.staking.allocators import ALLOCATORS, allocate
from models.staking.joint import growth, portfolio
from models.staking.single import kelly, kelly_market

__all__ = ["ALLOCATORS", "allocate", "growth", "kelly", "kelly_market", "net_odds", "payoff", "portfolio"]
