"""Decides when an alert interrupts the user."""

import math
from typing import Final, NamedTuple

from tracker.dashboard.view import View

GAP_S: Final = 2.0  # alerts that come closer together than this share one toast and one bell
REPLAY_QUIET_S: Final = 20.0  # after a toast, or a fast replay would never be free of signals


class Toast(NamedTuple):
    text: str
    title: str
    rings: bool


class Announcer:
    """Tells of the alerts that have been raised since the screen opened."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._told = view.state.alerts.total
        self._told_s = -math.inf

    def due(self, wall_s: float) -> Toast | None:
        view, status = self._view, self._view.state.alerts
        self._told = min(self._told, status.total)  # a recorder that has restarted counts afresh
        if status.total == self._told or wall_s - self._told_s < GAP_S:
            return None
        alerts, self._told = list(status.raised[self._told - status.total :]), status.total
        if view.playback and wall_s - self._told_s < REPLAY_QUIET_S:
            alerts = [alert for alert in alerts if alert.rule]
        if not alerts or view.muted:
            return None
        self._told_s = wall_s
        first = max(alerts, key=lambda alert: (bool(alert.rule), alert.rings))
        more = f"\nand {len(alerts) - 1} more: press 6" * (len(alerts) > 1)
        return Toast(first.text + more, first.title, first.rings)
