"""Small made-up recordings. What the snapshots show of them does not depend on any fitted model."""

from datetime import UTC, datetime

from feeds.venues import terms_of
from models.events import SECOND_NS, Damage, GameListed, GameState, MarketListed, Prices, Quote, Terms
from models.markets import THREE_WAY, TWO_WAY, spread, total

START_NS = int(datetime(2030, 6, 1, 15, tzinfo=UTC).timestamp()) * SECOND_NS
MARKUP = "[bold]A[/] <b>"
WIDE = "北京 Atlético"


def at(seconds):
    return START_NS + int(seconds * SECOND_NS)


def prices(seconds, game, venue, *odds, market=TWO_WAY):
    quotes = [Quote(market, side, price) for side, price in zip(market.sides, odds, strict=True)]
    return Prices(at(seconds), game, venue, quotes)


def in_order(events):
    return [[event] for event in sorted(events, key=lambda event: event.ts_ns)]


def squash():
    """Ten minutes of a sport with no model. By the end one game is stale, one suspended and one only traded."""
    names = {"a": ("Abara", "Brandt"), "b": ("Costa", "Dufour"), "c": ("Eklund", "Farouk"), "d": ("Gao", "Hölzl")}
    events = [GameListed(at(-86_400), game, "squash", *sides, "open", at(0)) for game, sides in names.items()]
    events += [GameListed(at(-86_400), "e", "squash", "Ito", "Jansen", "cup", at(7800))]
    events += [Damage(at(-80_000), "odds.csv", 7, "not a price", "'x'"), prices(-80_000, "a", "north", 1.9, 1.9)]
    events += [GameState(at(0), game, "live", 0, 0) for game in names]
    events += [GameState(at(300), "a", "live", 1, 0), MarketListed(at(595), "c", "north", TWO_WAY, "suspended")]
    for second in range(0, 601, 10):
        home = 2.0 if second < 300 else 1.25
        events += [prices(second, "a", "north", home, home / (home - 1))]
        events += [prices(second, "a", "south", home - 0.05, home / (home - 1) + 0.05 * (second >= 300))]
        events += [prices(second, "b", "north", 4.0, 4 / 3)] * (second <= 400)
        events += [prices(second, "c", "north", 2.5, 5 / 3), prices(second, "e", "north", 2.0, 2.0)]
        events += [Prices(at(second), "d", "north", [Quote(TWO_WAY, side, last=2.0) for side in TWO_WAY.sides])]
    return in_order(events)


def arbitrage(home="Bees", away="Ants"):
    """From the second minute to the fourth, backing each side at 2.1 returns 5%. The home side then wins."""
    events = [GameListed(at(0), "g", "nba", home, away, start_ns=at(600))]
    for second in range(0, 301, 10):
        best = 2.1 if 60 <= second < 240 else 1.95
        events += [prices(second, "g", "north", best, 1.8), prices(second, "g", "south", 1.8, best)]
    return in_order([*events, GameState(at(310), "g", "final", 100, 90, 4, 2880)])


def even():
    """A game that has not started, at one venue that favours neither side."""
    listed = GameListed(at(0), "g", "nba", "Bees", "Ants", start_ns=at(600))
    return in_order([listed, *(prices(second, "g", "north", 1.9, 1.9) for second in range(0, 61, 10))])


def chiefs(size=None):
    """Kalshi asks 57¢ for the Chiefs, and bids 81¢ once they lead 14-0 at 600 s. It is suspended from 900 s.

    They win by 7 at 1,000 s. `size` is the number of contracts at each bid.
    """
    events = [GameListed(at(0), "kc", "nfl", "Chiefs", "Bills", start_ns=at(300))]
    events += [MarketListed(at(0), "kc", "kalshi", TWO_WAY, terms=terms_of("kalshi", TWO_WAY, sport="nfl"))]
    for second in range(0, 900, 10):
        lead = 14 * (second >= 600)
        tops = {"home": (0.81, 0.82), "away": (0.18, 0.2)} if lead else {"home": (0.56, 0.57), "away": (0.43, 0.45)}
        quotes = [
            Quote(TWO_WAY, side, 1 / ask, 1 / bid, lay_size=size and size * bid) for side, (bid, ask) in tops.items()
        ]
        events += [Prices(at(second), "kc", "kalshi", quotes)]
        events += [prices(second, "kc", "north", 1.9, 1.9, market=spread("home", -10.5 if lead else -2.5))]
        events += [GameState(at(second), "kc", "live", lead, 0, 1, second - 300.0)] * (second >= 300)
    events += [MarketListed(at(900), "kc", "kalshi", TWO_WAY, "suspended")]
    return in_order([*events, GameState(at(1000), "kc", "final", 24, 17, 4, 3600)])


def soccer(home="Northby", away="Southam", score_known=True):
    """Half an hour, with a home goal after twenty minutes."""
    events = [GameListed(at(-20), "s", "soccer", home, away, start_ns=at(0))]
    events += [MarketListed(at(0), "s", "north", THREE_WAY, terms=Terms(), in_play=True)]
    for second in range(-20, 1801, 20):
        scored = second >= 1200
        if second >= 0 and score_known:
            events += [GameState(at(second), "s", "live", int(scored), 0, 1, float(second))]
        events += [prices(second, "s", "north", *((1.35, 4.8, 10.0) if scored else (2.2, 3.3, 3.4)), market=THREE_WAY)]
        events += [prices(second, "s", "north", *((1.45, 2.75) if scored else (2.1, 1.75)), market=total(2.5))]
        events += [prices(second, "s", "south", *((1.08, 8.0) if scored else (1.55, 2.4)))]
    return in_order(events)
