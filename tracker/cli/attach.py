"""`inplay attach`: the dashboard on a recorder that is already running."""

import argparse
import asyncio

from models.errors import InputError
from tracker.cli.options import add_data_dir_option
from tracker.output import has_terminal
from tracker.settings import Settings, load_settings
from tracker.viewing import sockets


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pid", type=int, help="which recorder, if several share the data folder (default: the newest)"
    )
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    sockets.connect(settings.data_path, args.pid).close()
    if not has_terminal():
        raise InputError("a recorder is running, but attaching needs a terminal; over ssh, use ssh -t")
    asyncio.run(_attach(settings, args.pid))
    return 0


async def _attach(settings: Settings, pid: int | None) -> None:
    from tracker.dashboard.app import Dashboard
    from tracker.viewing.attached import Attached

    recorder = Attached(settings.data_path, pid)
    await recorder.connect()
    await Dashboard(recorder, settings).show_async()
