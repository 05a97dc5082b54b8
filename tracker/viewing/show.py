"""Opens the dashboard on a recording."""

from collections.abc import Callable, Iterable, Sequence

from models.events import Tick
from models.rows import Rows
from models.strategy import Strategy
from tracker.alerts.desk import AlertDesk
from tracker.dashboard.app import Dashboard
from tracker.engine import Engine, EngineSetup
from tracker.settings import Settings
from tracker.viewing.playback import Playback


def show_replay(
    ticks: Iterable[Tick],
    setup: EngineSetup,
    settings: Settings,
    *,
    label: str,
    speed: float | None = None,
    on_rows: Callable[[Rows], None] | None = None,
    generated: bool = False,
    strategies: Sequence[Strategy] = (),
) -> Engine:
    """Play a recording until the user quits, and return the engine that made the rows.

    `on_rows` gets each row once, whatever the seeking, and no later than the screen shows it.
    """
    alerts = AlertDesk(settings, live=False)
    playback = Playback(ticks, setup, speed=speed, on_rows=on_rows, alerts=alerts, strategies=strategies)
    playback.advance(0, work_s=0.1)
    Dashboard(playback, settings, label=label, generated=generated).show()
    if playback.buffer.error:
        raise playback.buffer.error
    return playback.buffer.engine
