"""`inplay download`: a league's past games, into the data folder."""

import argparse
import asyncio
import shlex
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import Final

from feeds.live.leagues import League, choose_leagues
from feeds.live.protocols import Refused
from feeds.past.games import PriceChoice, day_of
from feeds.past.sources import DEFAULT_FEED, PAST_FEEDS, PastFeed, choose_past_feeds
from feeds.polymarket.past import HALF_SPREAD, THIN_HALF_SPREAD
from models.errors import InputError
from tracker.cli.options import add_data_dir_option, check_limits
from tracker.download.folder import SCORE_LAG_S, downloads_folder
from tracker.download.run import Download, OnProgress, download_league
from tracker.download.tally import Tally
from tracker.output import printable, warn
from tracker.settings import load_settings

EARLIEST: Final = date(2020, 1, 1)  # before either venue listed a game
KINDS: Final = ("moneyline", "spread", "total", "score", "btts")
_EXAMPLES: Final = 3  # of the games that were left out for one reason


def parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-01-31") from None


def _names(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",")]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("league", metavar="LEAGUE", help="such as nba, nfl or epl; or a sport, for all its leagues")
    for flag, name in (("--from", "first"), ("--to", "last")):
        parser.add_argument(
            flag, dest=name, type=parse_day, required=True, metavar="DATE", help=f"the {name} day, in US Eastern time"
        )
    listed = partial(parser.add_argument, type=_names, nargs="+", action="extend", default=[])
    listed(
        "--feed",
        metavar="NAME",
        help="prices: polymarket (the default), kalshi. Plays: espn, kalshi, nflverse. "
        "ESPN's and Kalshi's terms restrict this use, so they are asked only when named",
    )
    listed("--market", metavar="KIND", help=f"{', '.join(KINDS)} (default: all)")
    parser.add_argument(
        "--half-spread",
        type=float,
        metavar="PRICE",
        help=f"around Polymarket's midpoints (default: {HALF_SPREAD} on moneylines, else {THIN_HALF_SPREAD})",
    )
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    check_limits(args, {"half_spread": (0, 0.25)})
    settings = load_settings(args)
    named = [name for names in args.feed for name in names] or [name for name in settings.feeds if name in PAST_FEEDS]
    feeds = choose_past_feeds(named)
    leagues = _leagues(args.league, feeds)
    download = Download(
        first=args.first,
        last=_last_day(args.first, args.last),
        feeds=[feed for feed in feeds if any(map(feed.covers, leagues))],
        data_dir=settings.data_path,
        choice=PriceChoice(_kinds([kind for kinds in args.market for kind in kinds]), args.half_spread),
        aliases=settings.aliases,
    )
    for feed in feeds:
        if feed not in download.feeds:
            warn(f"{feed.name} has no past games of {args.league}")
        elif feed.notice:
            warn(feed.notice)
    tally, status = Tally(), 0
    try:
        for league in leagues:
            with _progress(league, download.days) as on_progress:
                asyncio.run(download_league(download, league, tally, on_progress))
    except Refused as refusal:
        warn(f"stopped: {refusal}")
        status = 1
    except KeyboardInterrupt:
        status = 130
    _print_tally(tally)
    if tally.stored or tally.unchanged:
        _print_use(tally, download, leagues)
    if status or tally.failed:
        print("Not finished. Run the same command again to go on from here.")
    return status or int(tally.failed or not (tally.stored or tally.unchanged))


def _leagues(name: str, feeds: Sequence[PastFeed]) -> list[League]:
    chosen, venues = choose_leagues([name]), [feed for feed in feeds if feed.has_prices]
    if priced := [league for league in chosen if any(venue.covers(league) for venue in venues)]:
        return priced
    others = [feed.name for feed in PAST_FEEDS.values() if feed.has_prices and any(map(feed.covers, chosen))]
    remedy = f"; use --feed {others[0]}" if others else ""
    raise InputError(f"{' or '.join(venue.name for venue in venues)} has no past prices of {name}{remedy}")


def _last_day(first: date, last: date) -> date:
    today = day_of(time.time_ns())
    if first > last:
        raise InputError(f"--from {first} is after --to {last}")
    if not EARLIEST <= first <= today:
        raise InputError(f"--from is {first}; it must be from {EARLIEST} to today")
    return min(last, today)


def _kinds(names: Sequence[str]) -> tuple[str, ...]:
    if unknown := [name for name in names if name not in KINDS]:
        raise InputError(f"unknown market {unknown[0]!r}; choose from {', '.join(KINDS)}")
    return tuple(sorted(set(names)))


@contextmanager
def _progress(league: League, days: Sequence[date]) -> Iterator[OnProgress]:
    """A bar on a terminal, and otherwise a line for each day that has games."""
    if not sys.stderr.isatty():

        def log(day: date, done: int, games: int) -> None:
            if games and not done:
                warn(f"{league.key} {day}, day {days.index(day) + 1} of {len(days)}: {_count(games, 'game')}")

        yield log
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(f"{league.key}: listing games", total=len(days))

        def show(day: date, done: int, games: int) -> None:
            share = done / games if games else 1.0
            bar.update(task, completed=days.index(day) + share, description=f"{league.key} {day}: {done} of {games}")

        yield show


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _print_tally(tally: Tally) -> None:
    print(
        f"{_count(tally.stored, 'game')} downloaded, {tally.unchanged:,} already here, {tally.skipped:,} skipped; "
        f"{tally.with_plays:,} with plays; {_count(tally.requests, 'request')}."
    )
    for cause, omissions in tally.omissions.items():
        print(f"{cause.feed}: {cause.loss.value}: {len(omissions):,}, {cause.reason.value}")
        for omission in omissions[:_EXAMPLES]:
            print(printable(f"    {omission.name}{omission.why.removeprefix(cause.reason.value)}"))
    for feed, days in tally.empty_days.items():
        print(f"{feed} listed no games on {_count(len(days), 'day')}, such as {days[0]}; the next run asks again.")
    if tally.missing_contracts:
        print(f"{_count(tally.missing_contracts, 'contract')} had no prices or no result; the next run asks again.")


def _print_use(tally: Tally, download: Download, leagues: Sequence[League]) -> None:
    """Say what was assumed, and what to do next."""
    if any(feed.name == DEFAULT_FEED for feed in download.feeds):
        half = download.choice.half_spread
        usual = f"{100 * HALF_SPREAD:g}¢ either side on moneylines and {100 * THIN_HALF_SPREAD:g}¢ on other markets"
        added = usual if half is None else f"{100 * half:g}¢ either side"
        print(f"Polymarket's history is midpoints, so offers are put {added} (--half-spread). Sizes are unknown.")
    unused = [feed for feed in PAST_FEEDS.values() if feed.has_plays and feed not in download.feeds]
    if tally.with_plays:
        print(f"Plays replay {SCORE_LAG_S:g} s after they happened (--score-lag).")
    elif offered := [f"--feed {feed.name}" for feed in unused if any(map(feed.covers, leagues))]:
        print(f"For scores in play, which models need, add {' or '.join(offered)} (see --help on their terms).")
    folder = downloads_folder(download.data_dir) / (leagues[0].key if len(leagues) == 1 else "")
    print(f"Play them with: inplay replay {printable(shlex.quote(str(folder)))}")
