"""`inplay demo`: the dashboard on generated games. It reads no setting and writes nothing."""

import argparse

from tracker.cli.options import parse_speed
from tracker.demo import SPORTS, demo_stream
from tracker.engine import EngineSetup
from tracker.output import has_terminal
from tracker.replay.headless import play
from tracker.settings import Settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sport", nargs="?", choices=SPORTS, help="one game (default: all at once)")
    parser.add_argument("--speed", type=parse_speed, metavar="N|max", help="times real time (default: 20)")
    parser.add_argument("--headless", action="store_true", help="no dashboard: print a summary of each game")
    parser.add_argument("--data-dir", help=argparse.SUPPRESS)  # accepted as everywhere else, and left alone


def run(args: argparse.Namespace) -> int:
    ticks = demo_stream(args.sport)
    if args.headless or not has_terminal():
        print("Generated games: no price here is real.")
        play(ticks, EngineSetup()).print()
    else:
        from tracker.viewing.show import show_replay

        show_replay(ticks, EngineSetup(), Settings(), label="demo", speed=args.speed, generated=True)
    return 0
