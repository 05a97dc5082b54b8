"""The valuation stage: the market's view of a game, fitted to its prices, and the model's, from its prior and state.

Importing it loads no model and no numpy. That waits until a valuation is first asked for something.
"""

from models.valuation.priors import CLOSING, FIRST_LIVE
from models.valuation.saved import Models
from models.valuation.valuation import Valuation
from models.valuation.valuer import Valuer

__all__ = ["CLOSING", "FIRST_LIVE", "Models", "Valuation", "Valuer"]
