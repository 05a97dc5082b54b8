"""`inplay record`, and what `watch` and `doctor` share with it."""

import argparse
import asyncio
import gc
import math
import os
from collections import defaultdict
from collections.abc import Callable
from typing import Final

from feeds.live.registry import FEEDS
from feeds.opinions.follower import Follower
from models.events import Damage, Doubt, FeedStatus, Tick
from tracker.alerts.alert import Alert
from tracker.cli.options import add_data_dir_option, add_staking_options, add_strategy_option
from tracker.live.runtime import Runtime
from tracker.output import printable, warn
from tracker.replay.summary import Summary
from tracker.settings import Settings, load_settings
from tracker.strategies import load_strategies, new_failures
from tracker.viewing.live import LiveRun

_MOST_REMEMBERED: Final = 100


def seconds(text: str) -> float:
    value = float(text)
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number of seconds above 0")
    return value


def add_feed_options(parser: argparse.ArgumentParser) -> None:
    choices = {
        "feed": f"{', '.join(FEEDS)} (default: polymarket)",
        "league": "such as nba, epl, nhl or tennis, or a venue's own code; see inplay leagues",
    }
    for name, known in choices.items():
        parser.add_argument(
            f"--{name}",
            dest=f"{name}s",
            action="extend",
            type=lambda text: text.split(","),
            metavar="NAME",
            help=f"repeat, or join with commas: {known}",
        )
    add_data_dir_option(parser)


def configure(parser: argparse.ArgumentParser) -> None:
    add_feed_options(parser)
    parser.add_argument("--duration", type=seconds, metavar="SECONDS", help="stop after this long (default: never)")
    parser.add_argument("--opinions", metavar="FILE", help="follow a growing tick file of your own probabilities")
    add_strategy_option(parser)
    add_staking_options(parser)


def run(args: argparse.Namespace) -> int:
    return run_live(args, _with_no_screen)


def run_live(args: argparse.Namespace, drive: Callable[[Runtime, Settings], object]) -> int:
    """Set up a run, have `drive` see it through, and print what it found."""
    settings = load_settings(args)
    runtime = Runtime(settings, duration_s=args.duration, strategies=load_strategies(args.strategies))
    summary = Summary()
    runtime.listeners.append(summary.add)
    if args.opinions:
        runtime.opinions = Follower(args.opinions)
        if not os.path.exists(args.opinions):
            warn(f"{args.opinions} does not exist yet; it will be followed once it does")
    for feed in runtime.feeds:
        if feed.notice:
            warn(feed.notice)
    drive(runtime, settings)
    messages = sum(link.messages for link in runtime.links)
    if not messages:
        warn("no feed sent anything; run inplay doctor")
    summary.add_engine(runtime.engine)
    summary.print()
    if runtime.journal:
        print(f"Recorded {messages:,} messages in {printable(str(runtime.journal.path))}")
    return 0


def _with_no_screen(runtime: Runtime, settings: Settings) -> None:
    live = LiveRun(runtime, settings)

    def go_on_without_engine(error: Exception) -> None:
        live.problem = f"the engine failed, and only the journal goes on: {error!r}"
        warn(live.problem)

    def log(alert: Alert) -> None:
        if alert.rule:
            warn(f"alert: {alert.title}: {alert.text}")

    runtime.on_tick, runtime.on_engine_failure = _Commentary(runtime).hear, go_on_without_engine
    live.on_alert, live.on_trouble = log, warn
    gc.freeze()  # or each full collection would walk every imported module, and hold up ticks
    asyncio.run(live.run())


class _Commentary:
    """Says on standard error what an operator would want in a log: each change of a feed's state, and each fault."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._said: dict[str, set[str]] = defaultdict(set)  # by feed, since it last became live or ceased to be
        self._notices: set[str] = set()
        self._failures = new_failures(runtime.engine)

    def hear(self, tick: Tick) -> None:
        for line in self._failures():
            warn(line)
        for event in tick:
            if isinstance(event, FeedStatus):
                self._status(event)
            elif isinstance(event, Doubt) and event.reason and event.topic.endswith("join"):
                warn(f"{event.game}: {event.reason}")
            elif isinstance(event, Damage):
                damaged = self._runtime.engine.damage.get((event.source, event.cause))
                if damaged and damaged.first is event:
                    place = event.source if event.line is None else f"{event.source}, line {event.line}"
                    warn(f"{place}: {event.cause}: {event.detail}")

    def _status(self, status: FeedStatus) -> None:
        if all(link.state == "stopped" for link in self._runtime.links):
            return  # the run ends with a line that says why
        if status.notice and status.notice not in self._notices:
            self._notices.add(status.notice)
            warn(f"{status.feed}: {status.notice}")
        said, live = self._said[status.feed], status.state == "live"
        # Parts that fail for one cause, such as every league on a dead network, get one line between them.
        news = "live" if live else f"{status.state} {status.cause}"
        if status.state == "connecting" or news in said:
            return
        if live or "live" in said or len(said) > _MOST_REMEMBERED:
            said.clear()
        said.add(news)
        warn(f"{status.feed} is live" if live else f"{status.feed} is {status.state}: {status.error}")
