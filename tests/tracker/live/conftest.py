import pytest

from feeds.live.clock import Clock
from tests.servers.base import point_at
from tests.servers.espn import Espn
from tests.servers.polymarket import Polymarket


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def polymarket(clock, monkeypatch):
    async with Polymarket(clock) as server:
        point_at(monkeypatch, server)
        yield server


@pytest.fixture
async def espn(clock, monkeypatch):
    async with Espn(clock) as server:
        point_at(monkeypatch, server)
        yield server
