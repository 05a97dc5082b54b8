"""Every source of past games. A source's module is imported only when it is used."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import Final, NamedTuple

from feeds.live.leagues import League
from feeds.live.registry import FEEDS
from models.errors import InputError


class PastFeed(NamedTuple):
    """Its module has `covers(league)`, and `open_source(client, league)`, which gives a `Source`."""

    name: str
    spacing_s: float  # between requests
    has_prices: bool = False
    has_plays: bool = False
    notice: str = ""  # what its terms restrict or ask for

    @property
    def module(self) -> ModuleType:
        return import_module(f"feeds.{self.name}.past")

    def covers(self, league: League) -> bool:
        return bool(self.module.covers(league))


PAST_FEEDS: Final = {  # those with the best plays and the fullest names come first
    feed.name: feed
    for feed in (
        PastFeed("nflverse", 0.0, has_plays=True, notice="nflverse's play-by-play is under CC BY 4.0: credit it"),
        PastFeed("espn", 0.25, has_plays=True, notice=FEEDS["espn"].notice),
        PastFeed("polymarket", 0.05, has_prices=True),
        PastFeed(
            "kalshi",
            1 / 3,
            has_prices=True,
            has_plays=True,
            notice=f"{FEEDS['kalshi'].notice}, and bar sharing it and machine learning on it",
        ),
    )
}
DEFAULT_FEED: Final = "polymarket"


def choose_past_feeds(names: Iterable[str]) -> list[PastFeed]:
    """The named feeds, with the default one for prices if none of them has any."""
    keys = {name.strip().lower() for name in names}
    if unknown := sorted(keys - PAST_FEEDS.keys()):
        raise InputError(f"no past games come from {unknown[0]!r}; choose from {', '.join(sorted(PAST_FEEDS))}")
    if not any(PAST_FEEDS[key].has_prices for key in keys):
        keys.add(DEFAULT_FEED)
    return [feed for feed in PAST_FEEDS.values() if feed.name in keys]
