"""`inplay leagues`."""

import argparse
import asyncio
from collections.abc import Collection

from feeds.live.leagues import DEFAULT_LEAGUES, LEAGUES, League, choose_leagues
from feeds.offerings import FEED_NAMES, gives, has_league, other_leagues
from models.errors import InputError
from models.sports import sport_named
from tracker.cli.options import add_data_dir_option, add_format_option
from tracker.output import print_rows


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these leagues or sports (default: all)")
    parser.add_argument(
        "--ask",
        action="append",
        choices=("polymarket", "kalshi"),
        default=[],
        help="connect to this venue, and add the other leagues that it lists today",
    )
    add_format_option(parser)
    add_data_dir_option(parser)


def run(args: argparse.Namespace) -> int:
    feeds = {league: [feed for feed in FEED_NAMES if has_league(feed, league)] for league in LEAGUES.values()}
    for venue in dict.fromkeys(args.ask):
        for league in asyncio.run(other_leagues(venue)):
            feeds.setdefault(league, []).append(venue)
    shown = [league for name in args.names for league in _named(name, feeds)] or list(feeds)
    rows = (
        (
            league.key,
            league.name,
            league.sport,
            league in DEFAULT_LEAGUES,
            sport_named(league.sport).model if sport_named(league.sport).has_model else None,
            *(gives(feed, league) if feed in feeds[league] else None for feed in FEED_NAMES),
        )
        for league in dict.fromkeys(shown)
    )
    print_rows(("league", "name", "sport", "default", "model", *FEED_NAMES), rows, args.format)
    return 0


def _named(name: str, leagues: Collection[League]) -> list[League]:
    """Here a sport means all of its leagues, and not only those that are followed by default."""
    keys = {league.key for league in choose_leagues([name])}
    if found := [league for league in leagues if league.key in keys or league.sport == name.lower()]:
        return found
    raise InputError(f"no league {name!r} is known; --ask polymarket or --ask kalshi adds those that a venue lists")
