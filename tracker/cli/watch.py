"""`inplay watch`: a recording with the dashboard on it."""

import argparse

from tracker.cli import record
from tracker.output import has_terminal

configure = record.configure


def run(args: argparse.Namespace) -> int:
    if not has_terminal():
        return record.run(args)
    from tracker.dashboard import show_live

    return record.run_live(args, show_live)
