"""How a backtest looks over the engine's shoulder, to keep accounts beside the engine's own."""

from collections.abc import Mapping
from typing import Protocol

from models.events import MarketListed
from models.signals.signal import SignalKey
from tracker.engine.context import Context
from tracker.engine.signals import Standing


class Observer(Protocol):
    """Is told of one game after each update. It changes none of the engine's rows."""

    @property
    def ordering(self) -> bool:
        """Whether it has an order in flight, and so needs to hear of the game when only time has passed."""

    def update(self, context: Context, standing: Mapping[SignalKey, Standing], fault: str | None, ticked: bool) -> None:
        """`ticked` says that one of the game's own events has come, which is when strategies are called."""

    def note_closed(self, listing: MarketListed) -> None: ...
