"""What a strategy would have made on recorded or downloaded games, through the engine that runs live."""

from tracker.backtest.results import Backtest
from tracker.backtest.run import backtest

__all__ = ["Backtest", "backtest"]
