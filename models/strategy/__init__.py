"""What a strategy sees, and what it may say. The built-in strategies use this interface as yours do.

A strategy is a function of a `GameView` that yields any number of `Opinion`s, `Order`s and `Arbitrage`s.
"""

from models.strategy.intents import Arbitrage, Basis, Intent, Opinion, Order
from models.strategy.view import Exposure, GameView, Price, Strategy

__all__ = ["Arbitrage", "Basis", "Exposure", "GameView", "Intent", "Opinion", "Order", "Price", "Strategy"]
