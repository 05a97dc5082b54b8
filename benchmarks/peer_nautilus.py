"""The `favourite` example in nautilus_trader, which needs Python 3.12: `python peer_nautilus.py PRICES.csv.gz`.

Each side of each game is an instrument. The rule buys it once, when the ask first reaches the level, and the order
fills at the first quote a second or more later. It prints its fills as JSON, and is given no scores to settle them by.
"""

import json
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
from nautilus_trader.backtest.engine import BacktestEngine
from nautilus_trader.config import BacktestEngineConfig, LoggingConfig, RiskEngineConfig
from nautilus_trader.model.currencies import USD
from nautilus_trader.model.data import QuoteTick
from nautilus_trader.model.enums import AccountType, AssetClass, OmsType, OrderSide
from nautilus_trader.model.identifiers import InstrumentId, Symbol, Venue
from nautilus_trader.model.instruments import BinaryOption
from nautilus_trader.model.objects import Money, Price, Quantity
from nautilus_trader.trading.strategy import Strategy

VENUE = Venue("KALSHI")
LEVEL = 0.9
STAKE = 10
DELAY_NS = 1_000_000_000
UNKNOWN_SIZE = 1e6


class Favourite(Strategy):
    def __init__(self):
        super().__init__()
        self.due_ns = {}
        self.bought = set()
        self.fills = []

    def on_start(self):
        for instrument in self.cache.instruments():
            self.subscribe_quote_ticks(instrument.id)

    def on_quote_tick(self, tick):
        """The delay is kept here: a latency model would fill at the old quote, when any other instrument ticks."""
        name = tick.instrument_id
        if name in self.bought:
            return
        ask = tick.ask_price.as_double()
        if name not in self.due_ns:
            if LEVEL <= ask < 1:
                self.due_ns[name] = tick.ts_event + DELAY_NS
        elif tick.ts_event >= self.due_ns[name]:
            del self.due_ns[name]
            if ask < 1:
                self.bought.add(name)
                self.submit_order(self.order_factory.market(name, OrderSide.BUY, Quantity(STAKE / ask, 2)))

    def on_order_filled(self, event):
        self.fills.append((event.instrument_id.symbol.value, event.ts_event, event.last_px.as_double()))


def contract(name):
    return BinaryOption(
        instrument_id=InstrumentId(Symbol(name), VENUE),
        raw_symbol=Symbol(name),
        asset_class=AssetClass.ALTERNATIVE,
        currency=USD,
        price_precision=2,
        size_precision=2,
        price_increment=Price(0.01, 2),
        size_increment=Quantity(0.01, 2),
        activation_ns=0,
        expiration_ns=4 * 10**18,
        maker_fee=Decimal(0),
        taker_fee=Decimal(0),
        ts_event=0,
        ts_init=0,
    )


def main(path):
    prices = pd.read_csv(path, usecols=["ts", "game", "selection", "odds", "lay"])
    prices["ns"] = pd.to_datetime(prices.ts, format="ISO8601").dt.as_unit("ns").astype("int64").astype("uint64")
    prices["ask"], prices["bid"] = (1 / prices.odds).fillna(1.0).round(2), (1 / prices.lay).fillna(0.0).round(2)
    config = BacktestEngineConfig(
        logging=LoggingConfig(bypass_logging=True), risk_engine=RiskEngineConfig(bypass=True), run_analysis=False
    )
    engine, rule = BacktestEngine(config), Favourite()
    engine.add_venue(VENUE, OmsType.NETTING, AccountType.CASH, [Money(1e6, USD)], base_currency=USD)
    for (game, side), rows in prices.groupby(["game", "selection"]):
        instrument = contract(f"{game}/{side}")
        engine.add_instrument(instrument)
        bid, ask, times = (rows[column].to_numpy(copy=True) for column in ("bid", "ask", "ns"))
        sizes = np.full(len(rows), UNKNOWN_SIZE)
        quotes = QuoteTick.from_raw_arrays_to_list(instrument.id, 2, 2, bid, ask, sizes, sizes, times, times)
        engine.add_data(quotes, validate=False, sort=False)
    engine.sort_data()
    engine.add_strategy(rule)
    engine.run()
    print(json.dumps(rule.fills))


if __name__ == "__main__":
    main(sys.argv[1])
