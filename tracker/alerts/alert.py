"""What a screen is told of alerts, and what it can ask for."""

from typing import NamedTuple

from msgspec import Struct

from models.errors import InputError
from models.rows import SignalRow
from tracker.alerts.rules import MOST_RULES, Rule


class Alert(NamedTuple):
    """Something that has happened, and that the user wanted to hear of."""

    ts_ns: int
    title: str
    text: str
    game: str = ""
    rings: bool = True  # False for a signal that has no evidence behind it
    rule: str = ""  # the user's own alert that raised it, as they wrote it
    signals: tuple[SignalRow, ...] = ()  # or else a signal's staked legs


class Deliveries(NamedTuple):
    """How one way of sending alerts on is doing."""

    channel: str
    sent: int = 0
    failed: int = 0
    error: str = ""  # why the last failure failed


class AlertStatus(NamedTuple):
    """The alerts as they stand."""

    from_settings: tuple[Rule, ...] = ()
    from_dashboard: tuple[Rule, ...] = ()
    raised: tuple[Alert, ...] = ()  # the latest, oldest first
    total: int = 0  # of all that were raised
    deliveries: tuple[Deliveries, ...] = ()
    problem: str = ""  # why the dashboard's alerts could not be read or saved


def check_room(status: AlertStatus) -> None:
    """Refuse one more alert from the dashboard, if there are as many as there can be."""
    if len(status.from_dashboard) >= MOST_RULES:
        raise InputError(f"There are {MOST_RULES} alerts already, which is the most. Remove one first.")


class AddAlert(Struct, frozen=True):
    """Set an alert, on one game or on any."""

    text: str
    game: str = ""


class RemoveAlert(Struct, frozen=True):
    """Remove one that was set from the dashboard."""

    text: str
    game: str = ""


class SendTest(Struct, frozen=True):
    """Send a test message wherever alerts go."""


AlertCommand = AddAlert | RemoveAlert | SendTest
