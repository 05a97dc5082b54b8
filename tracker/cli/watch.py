"""`inplay watch`: a recording with the dashboard on it."""

import argparse
import sys

from tracker.cli import record

configure = record.configure


def run(args: argparse.Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return record.run(args)
    from tracker.dashboard import show_live

    return record.run_live(args, show_live)
