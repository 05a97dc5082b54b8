"""The terminal dashboard. The same screens serve a live run, a replay and the demo."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from models.events import Tick
    from models.rows import Rows
    from tracker.engine import Engine, EngineSetup
    from tracker.live.runtime import Runtime
    from tracker.settings import Settings


def show_replay(
    ticks: "Iterable[Tick]",
    setup: "EngineSetup",
    settings: "Settings",
    *,
    label: str,
    speed: float | None = None,
    on_rows: "Callable[[Rows], None] | None" = None,
    generated: bool = False,
) -> "Engine":
    """Play a recording until the user quits, and return the engine that made the rows.

    `on_rows` gets each row once, whatever the seeking, and no later than the screen shows it.
    """
    from tracker.dashboard.app import Dashboard
    from tracker.viewing.playback import Playback

    playback = Playback(ticks, setup, speed=speed, on_rows=on_rows)
    Dashboard(playback, settings, label=label, generated=generated).show()
    if playback.buffer.error:
        raise playback.buffer.error
    return playback.buffer.engine


def show_live(runtime: "Runtime", settings: "Settings") -> None:
    """Run the feeds under the dashboard, until the user quits or the run ends."""
    from tracker.dashboard.app import Dashboard
    from tracker.viewing.live import Live

    Dashboard(Live(runtime), settings).show()
