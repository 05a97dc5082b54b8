"""How much to stake: Kelly for one bet, one market or a whole game, and the allocators that backtests compare."""

from models.staking.allocators import ALLOCATORS, allocate
from models.staking.joint import bet_returns, growth, portfolio
from models.staking.single import kelly, kelly_market, net_odds

__all__ = ["ALLOCATORS", "allocate", "bet_returns", "growth", "kelly", "kelly_market", "net_odds", "portfolio"]
