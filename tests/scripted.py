"""Scripted games for the engine's tests. Soccer prices come from scipy's Poisson, not from the product."""

import numpy as np
from scipy.stats import poisson

from models.events import SECOND_NS, GameListed, GameState, MarketListed, Prices, Quote, Terms
from models.markets import THREE_WAY, TWO_WAY, total
from models.signals.policy import Staking
from tracker.engine import Engine, EngineSetup

START = 1_700_000_000 * SECOND_NS
EXCHANGE = Terms(exchange=True)


def at(seconds):
    return START + int(seconds * SECOND_NS)


def two_sided(market, selection, chance, half_spread=0.004, size=None):
    return Quote(market, selection, 1 / (chance + half_spread), 1 / max(chance - half_spread, 1e-3), size, size)


def soccer_quotes(rate_home, rate_away, score=(0, 0), size=None):
    goals = np.arange(15)
    grid = np.outer(poisson.pmf(goals, rate_home), poisson.pmf(goals, rate_away))
    home, away = goals[:, None] + score[0], goals[None, :] + score[1]
    line = sum(score) + 1.5
    wins = {
        (THREE_WAY, "home"): home > away,
        (THREE_WAY, "draw"): home == away,
        (THREE_WAY, "away"): home < away,
        (total(line), "over"): home + away > line,
        (total(line), "under"): home + away < line,
    }
    return [two_sided(*pick, float(grid[cells].sum()), size=size) for pick, cells in wins.items()]


def moneyline(home, size=None):
    return [two_sided(TWO_WAY, "home", home, size=size), two_sided(TWO_WAY, "away", 1 - home, size=size)]


class Script:
    """One game, played tick by tick into an engine whose rows are kept."""

    def __init__(self, sport="soccer", game="g", terms=EXCHANGE, engine=None, **staking):
        self.engine = engine or Engine(EngineSetup(staking=Staking(**staking)))
        self.rows = self.engine.rows
        self.id, self.terms, self.listed = game, terms, set()
        self.send(GameListed(at(-3600), game, sport, "Ants", "Bees"))

    @property
    def game(self):
        return self.engine.snapshot_of(self.id)

    @property
    def staked(self):
        return [row for row in self.game.signals if row.stake]

    @property
    def at_risk(self):
        """As a share of the bankroll, orders in flight included."""
        game = self.game
        stakes = [held.stake for held in (*game.positions, *(leg for order in game.orders for leg in order.legs))]
        return sum(stakes) / self.engine.setup.staking.bankroll

    @property
    def reasons(self):
        return {row.reason for row in self.game.signals}

    @property
    def bets(self):
        return list({row.bet: row for row in self.rows.bets if row.game == self.id}.values())

    def send(self, *events):
        self.engine.process(events)

    def prices(self, seconds, quotes, venue="x"):
        new = [market for market in dict.fromkeys(q.market for q in quotes) if (venue, market) not in self.listed]
        self.listed |= {(venue, market) for market in new}
        listings = [MarketListed(at(seconds), self.id, venue, market, terms=self.terms) for market in new]
        return [*listings, Prices(at(seconds), self.id, venue, quotes)]

    def state(self, seconds, status="live", score=(0, 0), period=1, elapsed=None, **more):
        return GameState(at(seconds), self.id, status, *score, period, seconds if elapsed is None else elapsed, **more)

    def tick(self, seconds, quotes, venue="x", **state):
        self.send(self.state(seconds, **state), *self.prices(seconds, quotes, venue))

    def kick_off(self, rate_home=1.5, rate_away=1.2):
        self.send(*self.prices(-60, soccer_quotes(rate_home, rate_away)))
        self.tick(0, soccer_quotes(rate_home, rate_away))
        return self

    def drift(self, until=1200, tilt=0.3, since=0, size=None, **state):
        """Level soccer in which the market slowly comes to overrate the home side, by `tilt` goals each way."""
        for seconds in range(since + 20, until + 1, 20):
            self.tick(seconds, self.drifted(seconds, tilt, size), **state)
        return self

    @staticmethod
    def drifted(seconds, tilt=0.3, size=None, score=(0, 0)):
        left, lean = 1 - 0.85 * seconds / 5700, tilt * min(seconds / 900, 1)
        return soccer_quotes((1.5 + lean) * left, (1.2 - lean) * left, score, size)
