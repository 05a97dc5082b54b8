"""Orders, fills, positions and settlement. Amounts are money with fees included, unless a name says otherwise."""

from models.money.exchange import PaperExchange
from models.money.instruments import Instrument, instrument_of, risk_on_offer
from models.money.orders import Fill, Leg, Miss, MissReason, PaperOrder
from models.money.payouts import Payout, payouts_of
from models.money.portfolio import Portfolio
from models.money.positions import Position
from models.money.rules import Ending, losing_endings

__all__ = [
    "Ending",
    "Fill",
    "Instrument",
    "Leg",
    "Miss",
    "MissReason",
    "PaperExchange",
    "PaperOrder",
    "Payout",
    "Portfolio",
    "Position",
    "instrument_of",
    "losing_endings",
    "payouts_of",
    "risk_on_offer",
]
