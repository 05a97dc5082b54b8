"""Made-up Betfair messages, and views of the events that they give."""

import json

from feeds.betfair.decoder import BetfairDecoder
from models.events import Prices

START_MS = 1_700_000_000_000


def runners(*entries):
    """Each entry is an id, or a dict of a runner's fields."""
    return [
        {"sortPriority": n, "status": "ACTIVE", **(entry if isinstance(entry, dict) else {"id": entry})}
        for n, entry in enumerate(entries, 1)
    ]


def define(market="1.1", *entries, rc=None, img=None, **fields):
    definition = {
        "eventId": "900", "eventTypeId": "1", "marketType": "MATCH_ODDS", "bettingType": "ODDS", "status": "OPEN",
        "inPlay": False, "betDelay": 0, "marketBaseRate": 5, "numberOfWinners": 1, "eventName": "Northby v Southam",
        "openDate": "2023-11-14T23:00:00.000Z", "runners": runners(*(entries or (7, 8, 58805))), **fields,
    }  # fmt: skip
    return {
        "id": market,
        "marketDefinition": {k: v for k, v in definition.items() if v is not None},
        "rc": rc,
        "img": img,
    }


def close(market="1.1", *statuses, ids=(7, 8, 58805), **fields):
    statuses = statuses or ("WINNER", "LOSER", "LOSER")
    entries = [{"id": runner, "status": status} for runner, status in zip(ids, statuses, strict=False)]
    return define(market, *entries, status="CLOSED", **fields)


def change(market="1.1", runner=7, **fields):
    return {"id": market, "rc": [{"id": runner, **fields}]}


def message(*changes, at=0, **fields):
    """One line, `at` seconds after the start."""
    body = {"op": "mcm", "pt": START_MS + round(at * 1000), **fields, **({"mc": changes} if changes else {})}
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def decode(*lines, decoder=None):
    decoder = decoder or BetfairDecoder()
    return [event for line in lines for event in decoder.feed(line, json.loads(line).get("pt", START_MS) * 1_000_000)]


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def quotes(events):
    return [quote for prices in only(Prices, events) for quote in prices.quotes]


def standing(events):
    """The last quote of each market and selection, unless it was withdrawn."""
    last = {(quote.market, quote.selection): quote for quote in quotes(events)}
    return {key: quote for key, quote in last.items() if quote.back or quote.lay or quote.last}
