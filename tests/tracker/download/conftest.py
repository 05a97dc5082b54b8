import pytest

from feeds.live.clock import Clock
from feeds.live.leagues import choose_leagues
from feeds.past.games import PriceChoice
from feeds.past.sources import choose_past_feeds
from models.events import SECOND_NS
from tests.servers.base import Heard, point_at
from tests.servers.past import PastServices
from tracker.download import stored_games
from tracker.download.run import Download, download_league
from tracker.download.tally import Tally
from tracker.replay import open_recordings


class SkippingClock(Clock):
    """Stands still, except that a sleep passes at once."""

    def __init__(self):
        self._now_ns = 1_800_000_000 * SECOND_NS

    def now_ns(self):
        return self._now_ns

    async def sleep(self, seconds):
        self._now_ns += round(seconds * SECOND_NS)


@pytest.fixture
async def server(monkeypatch):
    async with PastServices([], SkippingClock()) as services:
        point_at(monkeypatch, services)
        yield services


@pytest.fixture
def download(server, data_dir):
    """Download the days of the server's games, and return the tally."""

    async def run(*feeds, **choice):
        days, tally = [match.day for match in server.matches], Tally()
        job = Download(
            first=min(days),
            last=max(days),
            feeds=choose_past_feeds(feeds),
            data_dir=data_dir,
            choice=PriceChoice(**choice),
        )
        await download_league(job, choose_leagues([server.matches[0].league])[0], tally, clock=server.clock)
        return tally

    return run


@pytest.fixture
def replayed(data_dir):
    """The events that a replay of the stored games gives the engine."""

    def read(**options):
        recording = open_recordings([game.path for game in stored_games(data_dir)], **options)
        assert not recording.warnings
        return Heard(event for tick in recording for event in tick)

    return read
