"""Real payloads of these sports, and what a feed made of them."""

import json

from models.events import MarketListed
from models.times import HOUR_NS
from tests.feeds.tapes import NOW, captured

START = NOW - HOUR_NS


def real(shared, name):
    return json.loads(captured(shared, f"more-sports/{name}.json"))


def fields(state, names):
    return tuple(getattr(state, name) for name in names.split())


def markets(heard):
    return {listed.market for listed in heard.of(MarketListed)}
