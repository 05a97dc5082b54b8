"""Decides when a new signal interrupts the user."""

import math
from typing import Final

from models.rows import Rows, signal_key
from tracker.dashboard.alerts import Alert, Alerts
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.view import View

GAP_S: Final = 2.0  # signals that come closer together than this share one toast and one bell
REPLAY_QUIET_S: Final = 20.0  # after a toast, or a fast replay would never be free of them


class Announcer:
    def __init__(self, view: View) -> None:
        self._view = view
        self._alerts = Alerts()
        self._untold: list[Alert] = []
        self._told_s = -math.inf
        view.source.listeners.append(self._take)

    def due(self, wall_s: float) -> tuple[str, str] | None:
        """The text and title of a toast, if one should be shown now."""
        if not self._untold or wall_s - self._told_s < GAP_S:
            return None
        alerts, self._untold = [alert for alert in self._untold if self._stands(alert)], []
        if not alerts or self._view.muted or (self._view.playback and wall_s - self._told_s < REPLAY_QUIET_S):
            return None
        self._told_s = wall_s
        best = max(alerts, key=lambda alert: (alert.signal.tested, alert.signal.edge))
        return best.text + f"\nand {len(alerts) - 1} more: press 3" * (len(alerts) > 1), best.title

    def _take(self, rows: Rows) -> None:
        view = self._view
        alerts = self._alerts.fresh(rows, view.state.engine, view.odds_format) if rows.signals else []
        self._untold += alerts
        if not view.playback:  # nobody's phone or bot should hear of a price from the past
            view.webhook.send(alerts)

    def _stands(self, alert: Alert) -> bool:
        game = self._view.state.games.get(alert.signal.game)
        rows = GameDisplay(self._view, game).signals.values() if game else ()
        return any(row.reason is None and signal_key(row) == signal_key(alert.signal) for row in rows)
