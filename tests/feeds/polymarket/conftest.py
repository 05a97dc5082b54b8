import pytest

from models.times import HOUR_NS
from tests.feeds.polymarket.tape import ANTS, Feed
from tests.feeds.tapes import NOW
from tests.servers.polymarket import book, us_game


@pytest.fixture
def feed():
    feed = Feed(us_game(NOW - HOUR_NS))
    feed.play("market 1", book(ANTS, [0.39, 0.40], [0.42, 0.5]))
    return feed
