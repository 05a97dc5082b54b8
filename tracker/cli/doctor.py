"""`inplay doctor`. It exits with status 1 if any check fails."""

import argparse
import asyncio
from pathlib import Path

from feeds.live.clock import Clock
from feeds.live.leagues import choose_leagues
from feeds.live.registry import choose_feeds
from models.errors import InputError
from tracker.cli.options import add_format_option
from tracker.cli.record import add_feed_options, seconds
from tracker.live.capture import CAPTURE_S, Capture
from tracker.live.checks import Finding, check_feeds, check_store, unchosen_feeds
from tracker.live.repair import check_history
from tracker.output import print_rows
from tracker.settings import load_settings, settings_path


def configure(parser: argparse.ArgumentParser) -> None:
    add_feed_options(parser)
    parser.add_argument(
        "--timeout", type=seconds, metavar="SECONDS", help="how long to wait for a feed (default: 10; 30 for a capture)"
    )
    parser.add_argument("--offline", action="store_true", help="connect to nothing")
    parser.add_argument(
        "--capture", type=Path, metavar="FILE", help="save what the feeds send, with keys hidden, for a bug report"
    )
    add_format_option(parser)
    parser.add_argument("--repair", action="store_true", help="mend a damaged history without asking")


def run(args: argparse.Namespace) -> int:
    settings, path = load_settings(args), settings_path()
    feeds, leagues = choose_feeds(settings.feeds), choose_leagues(settings.leagues)
    if args.capture and args.offline:
        raise InputError("--capture saves what the feeds send, so it can't go with --offline")
    capture = Capture(args.capture, settings.aliases) if args.capture else None
    findings = [Finding("settings", "ok", str(path) if path.exists() else f"the defaults; {path} would change them")]
    findings += [*check_store(settings), *check_history(settings.data_path, repair=args.repair)]
    if not args.offline:
        limit_s = args.timeout or (CAPTURE_S if capture else 10.0)
        findings += asyncio.run(check_feeds(feeds, leagues, limit_s, Clock(), capture))
        findings += unchosen_feeds(feeds)
    print_rows(Finding._fields, findings, args.format)
    return int(any(finding.result == "failed" for finding in findings))
