"""`inplay watch`: a recording with the dashboard on it."""

import argparse

from models.events import Tick
from tracker.cli import record
from tracker.live.runtime import Runtime
from tracker.output import has_terminal
from tracker.settings import Settings
from tracker.strategies import new_failures
from tracker.viewing.live import LiveRun

configure = record.configure


def run(args: argparse.Namespace) -> int:
    return record.run_live(args, show_live) if has_terminal() else record.run(args)


def show_live(runtime: Runtime, settings: Settings) -> None:
    """Run the feeds under the dashboard, until the user quits or the run ends."""
    from tracker.dashboard.app import Dashboard

    live = LiveRun(runtime, settings)
    dashboard = Dashboard(live, settings)
    live.on_trouble = dashboard.toast
    failures = new_failures(runtime.engine)

    def show_failures(_: Tick) -> None:
        for line in failures():
            dashboard.toast(line)

    runtime.on_tick = show_failures
    dashboard.show()
