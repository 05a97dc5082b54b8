"""The built-in strategies. Each says what it thinks of a game's prices; none decides on a stake."""

from typing import Final

from models.strategies.arbitrage import arbitrage
from models.strategies.cross_market import cross_market
from models.strategies.cross_venue import cross_venue
from models.strategies.model import model
from models.strategy import Strategy
from models.weights import ARBITRAGE, CROSS_MARKET, CROSS_VENUE, MODEL

BUILT_IN: Final = (
    Strategy(MODEL, model, needs_model=True),
    Strategy(CROSS_MARKET, cross_market, least_books=2),
    Strategy(CROSS_VENUE, cross_venue, least_books=2),
    Strategy(ARBITRAGE, arbitrage, least_books=2),
)
