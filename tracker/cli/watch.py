"""`inplay watch`: a recording with the dashboard on it."""

import argparse
import sys

from tracker.cli import record
from tracker.settings import load_settings

configure = record.configure


def run(args: argparse.Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return record.run(args)
    from tracker.dashboard import show_live

    settings = load_settings(args)
    runtime = record.open_runtime(settings, args.duration)
    show_live(runtime, settings)
    record.print_summary(runtime)
    return 0
