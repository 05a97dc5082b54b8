"""Games whose true probability is known, played through real books into an evidence log."""

from math import sqrt
from random import Random
from statistics import NormalDist

from models.books import Books, Conditions
from models.events import SECOND_NS, GameListed, GameState, MarketListed, Prices, Quote, Terms
from models.markets import TWO_WAY, Pick
from models.weights import EvidenceLog, Sample, ScoreLag

HOME = Pick(TWO_WAY, "home")
START_NS = 1_700_000_000 * SECOND_NS


def true_path(rng: Random, steps: int, edge: float = 0.0) -> list[float]:
    """The chance that a random walk ends above 0, at each step. The last is the result."""
    lead, path = edge * sqrt(steps), []
    for left in range(steps, 0, -1):
        path.append(NormalDist().cdf(lead / sqrt(left)))
        lead += rng.gauss(0, 1)
    return [*path, float(lead > 0)]


class Played:
    """One game's books and log."""

    def __init__(self, game="g", **listing):
        self.listing = GameListed(START_NS, game, "nba", **listing)
        self.books, self.log = Books(), EvidenceLog()
        self.state = GameState(START_NS, game, "live")
        self.venues = set()

    def tick(self, at_s, prices, samples=(), delay_s=0.0):
        """`prices` has each venue's probability of a home win. A venue named `book` has a margin."""
        now_ns = START_NS + int(at_s * SECOND_NS)
        for venue, p in prices.items():
            if venue not in self.venues:
                self.venues.add(venue)
                terms = Terms(exchange=venue != "book", delay_s=delay_s, stale_after_s=90)
                self.books.list_market(MarketListed(now_ns, self.listing.game, venue, TWO_WAY, terms=terms))
            p = min(max(p, 0.03), 0.97)
            quotes = [
                Quote(TWO_WAY, side, 1 / (q + 0.0225))
                if venue == "book"
                else Quote(TWO_WAY, side, 1 / (q + 0.005), 1 / (q - 0.005))
                for side, q in (("home", p), ("away", 1 - p))
            ]
            self.books.take_prices(Prices(now_ns, self.listing.game, venue, quotes), self.state)
        self.market = self.books.view(now_ns, Conditions(self.state, overround="additive"))
        self.log.follow(self.market)
        if samples and self.log.due(now_ns):
            self.log.observe(samples, self.market)

    def finish(self, home_won, lag=None, **flags):
        return self.log.finish(
            self.market.now_ns, self.listing, {"full": (1, 0) if home_won else (0, 1)}, lag or ScoreLag(), **flags
        )


def play(name, path, prices, opinions):
    """A price a minute. `prices(i)` is by venue, and `opinions(i)` gives (venue, ground, market, opinion)."""
    game = Played(name)
    for i in range(len(path) - 1):
        game.tick(60 * i, prices(i), [Sample(v, ground, HOME, p, o) for v, ground, p, o in opinions(i)])
    return game.finish(path[-1])
