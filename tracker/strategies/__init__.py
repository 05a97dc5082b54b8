"""The user's strategies: read from their files, and kept from holding up a run."""

from tracker.strategies.failures import new_failures
from tracker.strategies.files import EXAMPLES, StrategyFile, load_strategies, load_strategy

__all__ = ["EXAMPLES", "StrategyFile", "load_strategies", "load_strategy", "new_failures"]
