"""An alert that has been raised, and how the delivery of alerts is going."""

from typing import NamedTuple

from models.rows import SignalRow


class Alert(NamedTuple):
    ts_ns: int
    title: str
    text: str
    game: str = ""
    rings: bool = True  # False for a signal that has no evidence behind it
    rule: str = ""  # the user's own alert that raised it, as they wrote it
    signals: tuple[SignalRow, ...] = ()  # or else a signal's staked legs


class Deliveries(NamedTuple):
    channel: str
    sent: int = 0
    failed: int = 0
    error: str = ""  # why the last failure failed
